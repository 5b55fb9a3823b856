//! The one way into a journal: each event is redacted, trimmed and stored once.

use std::cell::OnceCell;
use std::fs::OpenOptions;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ctx_code::Denied;
use ctx_text::redact::{PRIVATE, SECRET, prints_secret, redact};
use ctx_text::{command, output, text};
use rustc_hash::FxHashSet;
use serde::de::IgnoredAny;

use super::{Echoes, Event, Header, What};
use crate::Workspace;
use crate::base::denials::output::{named_paths, without_guarded_lines};
use crate::base::{files, lines, scope};
use crate::store::tombstone::ErasedStrings;

const EVENT_START: &[u8] = br#"{"id":""#;
const ID_LENGTH: usize = 12;
const WORDS_LIMIT: usize = 20_000;

/// Its caller holds the conversation's lock.
pub struct JournalWriter<'a> {
    workspace: &'a Workspace,
    /// `None` if the agents' settings do not parse.
    denied: OnceCell<Option<Denied>>,
    path: PathBuf,
    header: Header,
    erased: ErasedStrings,
    echoes: Echoes,
    known: FxHashSet<u64>,
    unwritten: Vec<u8>,
}

impl<'a> JournalWriter<'a> {
    /// Events stored from `offset` on are known, and will not be stored again.
    pub fn open(workspace: &'a Workspace, path: PathBuf, header: Header, offset: u64) -> Result<Self> {
        let env = &workspace.env;
        let erased = ErasedStrings::load(env)?;
        let echoes = Echoes::load(env, &path.file_stem().unwrap_or_default().to_string_lossy());
        let mut writer = Self {
            workspace,
            denied: OnceCell::new(),
            path: path.clone(),
            header,
            erased,
            echoes,
            known: FxHashSet::default(),
            unwritten: Vec::new(),
        };
        let reached = writer.know(&path, offset)?;
        if path.metadata().is_ok_and(|metadata| metadata.len() > reached) {
            mend(&path).with_context(|| format!("cannot write {}", path.display()))?;
            writer.know(&path, reached)?;
        }
        Ok(writer)
    }

    /// Takes the events of a journal as stored, and returns where its last whole line ends.
    pub fn know(&mut self, path: &Path, offset: u64) -> Result<u64> {
        if !path.exists() {
            return Ok(0);
        }
        lines::forward(path, offset, |line| {
            let id = line
                .filter(|line| line.ends_with(b"}\n"))
                .and_then(|line| line.strip_prefix(EVENT_START)?.get(..ID_LENGTH));
            self.known.extend(id.map(xxhash_rust::xxh3::xxh3_64));
            ControlFlow::Continue(())
        })
    }

    /// The event as it will be stored, or `None` if it is known or holds nothing worth keeping.
    pub fn add(&mut self, mut event: Event) -> Result<Option<Event>> {
        if !self.known.insert(xxhash_rust::xxh3::xxh3_64(event.id.as_bytes())) {
            return Ok(None);
        }
        let given = users_words(&event.what).map(str::to_owned);
        if !self.clean(&mut event.what) {
            return Ok(None);
        }
        let hides_any = |words: &str| words.contains(SECRET) || words.contains(PRIVATE);
        if let Some(given) = given.filter(|_| users_words(&event.what).is_some_and(hides_any)) {
            self.echoes.learn(&given)?;
            event.what.texts_mut().into_iter().for_each(|text| self.echoes.hide_in(text));
        }
        serde_json::to_writer(&mut self.unwritten, &event)?;
        self.unwritten.push(b'\n');
        if self.unwritten.len() > 1 << 20 {
            self.flush()?;
        }
        Ok(Some(event))
    }

    /// The fingerprint that words would have once stored.
    pub fn fingerprint(&self, what: &What) -> Option<String> {
        what.fingerprint()?;
        let mut what = what.clone();
        self.clean(&mut what);
        what.fingerprint()
    }

    fn clean(&self, what: &mut What) -> bool {
        // Redaction comes first, since an erased string may be its cue.
        let is_kept = clean(what, &self.header.folder);
        if let What::Command { command, output, .. } = what
            && is_kept
            && !output.is_empty()
        {
            *output = self.open_to_all(command, output);
        }
        what.texts_mut().into_iter().for_each(|text| self.echoes.hide_in(text));
        self.erased.erase_from(what.texts_mut());
        is_kept
    }

    /// One agent's shell may print a file that is kept from another. Where the shell stood is unknown, so a line that
    /// shows any file may have shown that one.
    fn open_to_all(&self, line: &str, output: &str) -> String {
        let workspace = self.workspace;
        let Some(denied) = self.denied.get_or_init(|| scope::denied(workspace).ok()) else {
            return String::new();
        };
        if denied.is_empty() {
            return output.to_owned();
        }
        let is_denied =
            |path: &PathBuf| scope::refuse_denied(workspace, denied, &workspace.root.join(path)).is_err();
        if command::shows_files(line) || named_paths(line, &workspace.env.user_home).iter().any(is_denied) {
            return String::new();
        }
        without_guarded_lines(output, &workspace.root, denied)
    }

    pub fn flush(&mut self) -> Result<()> {
        if self.unwritten.is_empty() {
            return Ok(());
        }
        // A power cut may leave the file empty.
        if !self.path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            files::replace_unsynced(&self.path, serde_json::to_string(&self.header)? + "\n")?;
        }
        let append = || {
            let mut file = OpenOptions::new().append(true).open(&self.path)?;
            file.write_all(&self.unwritten).inspect_err(|_| drop(mend(&self.path)))
        };
        append().with_context(|| format!("cannot write {}", self.path.display()))?;
        self.unwritten.clear();
        Ok(())
    }
}

fn users_words(what: &What) -> Option<&str> {
    match what {
        What::Request { text, .. } | What::Answer { answer: text, .. } => Some(text),
        _ => None,
    }
}

/// Ends a last line that has no line feed: an editor left it off, or a kill or a full disk tore the line.
fn mend(path: &Path) -> std::io::Result<()> {
    let last = |line: &[u8]| Some((line.len() as u64, serde_json::from_slice::<IgnoredAny>(line).is_ok()));
    let mut file = OpenOptions::new().append(true).open(path)?;
    match lines::backward(path, lines::LINE_LIMIT, last) {
        Some((length, false)) => file.set_len(file.metadata()?.len().saturating_sub(length)),
        _ => file.write_all(b"\n"),
    }
}

/// Redacts before it trims, so that no cut leaves half a secret unrecognised. False if nothing is left to keep.
fn clean(what: &mut What, folder: &Path) -> bool {
    let limit = match what {
        What::Edit { path } => return relocate(path, folder),
        What::Command { command, ok, output } => {
            if command::only_looks(command) {
                return false;
            }
            *output = if prints_secret(command) {
                String::new()
            } else {
                redact(&text::printable(output)).into_owned()
            };
            let is_test = command::is_test(command);
            let evidence = output::test_evidence(command, *ok, output).filter(|_| is_test).map(str::to_owned);
            if is_test {
                // A line that failed is kept as failed, even if it may not have been its tests that did.
                *ok = output::test_result(command, *ok, output).or(ok.filter(|ok| !ok));
            }
            *output =
                text::clip_middle(&output::telling_part(output, *ok == Some(false)), 1_250).into_owned();
            if let Some(line) =
                evidence.filter(|line| !output.lines().any(|kept| kept == text::one_line(line)))
            {
                *output = format!("{output}\n{line}");
            }
            1_500
        }
        What::Request { text, .. } if text.contains("<pasted>") => {
            *text = with_pastes_clipped(&redact(&text::printable(text)));
            2 * WORDS_LIMIT
        }
        What::Job { .. } | What::Title { .. } => 300,
        What::Remark { text } if text.len() < 12 => return false,
        What::Remark { .. } | What::Proposal { .. } => 4_000,
        What::Summary { .. } | What::Plan { .. } => 40_000,
        _ => WORDS_LIMIT,
    };
    for piece in what.texts_mut() {
        *piece = text::clip_middle(redact(&text::printable(piece)).trim(), limit).into_owned();
    }
    !matches!(what, What::Request { text, .. } | What::Reply { text } if text.is_empty())
}

/// Long pastes are cut one by one, so that the typed words between them and their tags stay.
fn with_pastes_clipped(request: &str) -> String {
    let share = WORDS_LIMIT / request.matches("<pasted>").count().max(1);
    let mut pieces = request.split("<pasted>");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.split_once("</pasted>") {
            Some((paste, typed)) => {
                kept.extend(["<pasted>", &text::clip_middle(paste, share), "</pasted>", typed])
            }
            None => kept.extend(["<pasted>", piece]),
        }
    }
    kept
}

/// Makes a path relative to the folder, also when the agent reached it through a link.
fn relocate(path: &mut String, folder: &Path) -> bool {
    let given = PathBuf::from(&path);
    let whole = if given.is_relative() || given.starts_with(folder) { given } else { files::resolve(&given) };
    let relative: PathBuf =
        whole.strip_prefix(folder).or(whole.strip_prefix(".")).unwrap_or(&whole).components().collect();
    let slash = if path.ends_with('/') && relative != Path::new("") { "/" } else { "" };
    *path = text::printable(&relative.to_string_lossy()).replace('\n', " ") + slash;
    !path.is_empty()
}
