//! Tells a rewind that the transcript does not show yet. The status line is then given the usage of an earlier reply.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::record::HOOK_TAIL;
use super::turns::Turns;
use crate::base::client::Client;
use crate::base::host::Host;
use crate::base::{files, lines};
use crate::capture::host::json::Object;
use crate::store::thread::{Conversation, Held};
use crate::{Env, Time, Workspace};

#[derive(Serialize, Deserialize)]
struct ShownUsage {
    client: Option<Client>,
    tokens: u64,
    /// When it fell to that.
    fell: Option<Time>,
}

/// Notes the tokens that the status line was told of: zero if the window holds no reply.
pub fn note(env: &Env, conversation: &Conversation, tokens: u64) -> Result<()> {
    let (path, client) = (conversation.usage_path(env), conversation.client);
    let before = files::read_json::<ShownUsage>(&path).ok().flatten().filter(|shown| shown.client == client);
    let before = before.map_or(0, |shown| shown.tokens);
    if tokens == before || conversation.ended.is_some() {
        return Ok(());
    }
    let fell = (tokens < before).then(|| env.now());
    files::replace_unsynced(&path, serde_json::to_vec(&ShownUsage { client, tokens, fell })?)
}

/// Takes back the turns since the reply whose usage the status line has fallen to. Only at the conversation's end is the
/// transcript sure to show any other cause.
pub fn follow(workspace: &Workspace, conversation: &mut Held) -> Result<()> {
    let path = conversation.usage_path(&workspace.env);
    let Ok(Some(ShownUsage { tokens, fell, .. })) = files::read_json(&path) else { return Ok(()) };
    files::remove(&path)?;
    let Some(fell) = fell.filter(|fell| *fell > conversation.seen) else { return Ok(()) };
    let transcript = conversation.transcript.path.as_deref();
    let undone = transcript.and_then(|transcript| undone_span(conversation.host, transcript, tokens, fell));
    if let Some((kept, first_undone)) = undone {
        let mut turns = Turns::new(conversation.turns_path(&workspace.env));
        turns.back_to_reply(kept, first_undone, fell);
        turns.finish(workspace, conversation)?;
    }
    Ok(())
}

/// The times of the last reply that stands and of the first that does not. `None` if something else made the usage fall.
fn undone_span(host: Host, transcript: &Path, tokens: u64, fell: Time) -> Option<(Time, Time)> {
    let adapter = host.adapter();
    let mut first_undone = None;
    let stop = lines::backward(transcript, HOOK_TAIL, |line| {
        adapter.usage_marks().iter().find(|mark| memchr::memmem::find(line, mark.as_bytes()).is_some())?;
        let line = String::from_utf8_lossy(line);
        let row = Object::records(&line).pop()?;
        let (used, at) = (adapter.usage_in_row(&row)?.0, row.text("timestamp").parse::<Time>().ok()?);
        // A compaction counts as no tokens, also one that is written after the fall that it caused.
        if used == 0 || (used == tokens && at <= fell) {
            return Some((used, at));
        }
        if at <= fell {
            first_undone = Some(at);
        }
        None
    });
    let is_whole = transcript.metadata().ok()?.len() <= HOOK_TAIL;
    let (used, kept) = stop.or(is_whole.then(|| (0, Time::default())))?;
    first_undone.filter(|_| used == tokens).map(|first_undone| (kept, first_undone))
}
