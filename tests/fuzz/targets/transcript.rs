//! Any bytes read as each agent's transcript and hook payload, and what comes of them is fit for a journal.
#![no_main]

use std::path::Path;

use ctx_core::base::host::Host;
use ctx_core::capture::host::{self, Payload, TranscriptReader};
use ctx_core::state::digest;
use ctx_core::store::journal::{Header, JournalWriter, VERSION};
use ctx_core::{Env, Time};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (folder, started) = (Path::new("/app"), Time::default());
    let env =
        Env::new(folder.into(), "ctx".into(), |name| (name == "HOME").then(|| "/nowhere".into())).unwrap();
    for host in Host::ALL.iter().copied() {
        let (mut reader, mut events) = (TranscriptReader::new(host, folder, false), Vec::new());
        for line in bytes.split_inclusive(|byte| *byte == b'\n') {
            reader.line(line, &mut events);
            if let Ok(payload) = Payload::parse(host, &String::from_utf8_lossy(line)) {
                let _ = (payload.compaction(), payload.reported_usage(), payload.result_tokens());
                let whats =
                    payload.tool_events().into_iter().chain(payload.request()).chain(payload.closing_reply());
                events.extend(whats.map(|what| host::event("key", started, what)));
            }
        }
        reader.finish(true, &mut events);

        // The writer is never flushed, so it touches no file.
        let header = Header {
            journal: VERSION,
            host,
            session: String::new(),
            folder: folder.into(),
            branch: None,
            started,
        };
        let mut writer = JournalWriter::open(&env, "/nowhere/journal".into(), header, 0).unwrap();
        let mut digest = digest::Digest::default();
        for event in events {
            if let Some(stored) = writer.add(event).unwrap() {
                digest.absorb(stored);
            }
        }
    }
});
