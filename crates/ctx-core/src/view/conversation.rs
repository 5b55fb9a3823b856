//! A conversation or a thread in full, with speakers and times.

use anyhow::Result;
use ctx_text::text;

use crate::Workspace;
use crate::base::ids;
use crate::store::journal::{self, Event, Origin, What};
use crate::store::note::{self, Kind, Note};
use crate::store::thread::{Span, Thread, ledger};

/// What there is to read of a conversation, or of a thread: its ledger, and then its conversations.
pub fn of_note(workspace: &Workspace, note: &Note) -> Result<Option<String>> {
    if note.kind == Kind::Session {
        return text(workspace, &[Span::whole(&note.id)]).map(Some);
    }
    let is_ledger = note.path.starts_with(ledger::folder(workspace)) && ids::is_own(&note.id);
    let Some(thread) = is_ledger.then(|| Thread::load(workspace, &note.id)).transpose()?.flatten() else {
        return Ok(None);
    };
    let written = if note.items.is_empty() { "" } else { note::body(&note.text).trim() };
    Ok(Some(format!("{written}\n\n{}", text(workspace, &thread.spans)?).trim().to_owned()))
}

/// Every message, oldest first, with the edits and commands between them. Quotes are indented, so that none passes for
/// a speaker.
fn text(workspace: &Workspace, spans: &[Span]) -> Result<String> {
    let mut all = String::new();
    for span in spans {
        let (path, mut entries) = (journal::path(workspace, &span.conversation), Vec::new());
        if path.exists() {
            journal::read(&path, 0, |event| {
                entries.extend(span.holds(event.at).then(|| entry(event)).flatten())
            })?;
        }
        entries.sort_by_key(|(at, _)| *at);
        entries.dedup_by(|(_, later), (_, earlier)| later == earlier);
        all.extend(entries.into_iter().map(|(_, entry)| entry));
    }
    Ok(text::printable(all.trim()).into_owned())
}

fn entry(Event { at, what, .. }: Event) -> Option<(crate::Time, String)> {
    let (speaker, words) = match what {
        What::Request { text, origin: Origin::Typed } => ("User", text),
        What::Request { text, origin: Origin::Scheduled } => ("Scheduled prompt", text),
        What::Request { text, origin: Origin::Scripted } => ("Script", text),
        What::Answer { question, answer } => ("User chose", format!("{question}\n→ {answer}")),
        What::Reply { text } => ("Agent", text),
        What::Remark { text } => ("Agent, midway", text),
        What::Plan { text } => ("User accepted the plan", text),
        What::Proposal { text } => ("Agent proposed a plan", text),
        What::Interrupted => return Some((at, "(the user stopped the turn)\n".to_owned())),
        What::Summary { text } => ("Compacted", text),
        What::Edit { path } => return Some((at, format!("(edited {})\n", text::one_line(&path)))),
        What::Command { command, ok, output } => {
            let failed = if ok == Some(false) {
                format!("; it failed: {}", text::summary(&output, 400))
            } else {
                String::new()
            };
            return Some((at, format!("(ran `{}`{failed})\n", text::summary(&command, 200))));
        }
        _ => return None,
    };
    let lines: String =
        words.trim().lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n").collect();
    Some((at, format!("\n{} {speaker}:\n{lines}", at.format("%Y-%m-%d %H:%M UTC"))))
}
