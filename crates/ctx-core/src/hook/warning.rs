//! Warns as the window fills, once a tier, and asks the agent to write down what only it can judge.

use anyhow::Result;
use ctx_text::text;

use super::visit::Visit;
use crate::capture::meter;
use crate::state::digest::commands::Run;
use crate::store::journal::{Event, What};

/// Below this percentage only the user is told.
const WRITING_TIER: u64 = 70;
/// The agent is asked to write at most once in so many turns.
const TURNS_BETWEEN: u32 = 10;
const REQUEST: &str = "If the goal, live decisions, constraints, dead ends or next step have changed, record them with \
    `ctx ledger update` (`--replace ID` drops a stale line), then carry on.";

/// A commit ends a piece of work, and the agent still knows what it came to.
pub fn after_tool(visit: &mut Visit, stored: &[Event]) {
    let is_commit = |event: &Event| match &event.what {
        What::Command { command, ok, output } if command.contains("commit") => {
            Run { at: event.at, command: command.clone(), ok: *ok, output: output.clone() }.commit().is_some()
        }
        _ => false,
    };
    if visit.workspace.config.warnings
        && !visit.payload.from_subagent
        && !visit.conversation.scripted
        && stored.iter().any(is_commit)
        && let Some(request) = request_to_write(visit)
    {
        visit.tell_model(text::framed("ledger", request));
    }
}

fn request_to_write(visit: &mut Visit) -> Option<&'static str> {
    let (asked, requests) = (visit.conversation.asked_to_write, visit.conversation.requests);
    let is_due = asked.is_none_or(|asked| requests >= asked + TURNS_BETWEEN);
    if is_due {
        visit.conversation.asked_to_write = Some(requests);
    }
    is_due.then_some(REQUEST)
}

pub fn check(visit: &mut Visit, unreported: u64) -> Result<()> {
    if visit.payload.from_subagent {
        return Ok(());
    }
    let Some(reading) = meter::read(&visit.workspace, &mut visit.conversation, unreported) else {
        return Ok(());
    };
    if visit.payload.host.habits().is_silent_after_compaction && visit.conversation.meter.has_dropped(reading)
    {
        visit.start_window();
        return visit.restore();
    }
    let Some(tier) = visit.conversation.meter.advance(reading).filter(|_| visit.workspace.config.warnings)
    else {
        return Ok(());
    };
    let (percent, used, point) = (reading.percent().min(100), reading.used / 1000, reading.point / 1000);
    let fact =
        format!("{percent}% of the room before auto-compaction is used ({used}k of about {point}k tokens)");
    if tier < WRITING_TIER {
        visit.tell_user(fact);
        return Ok(());
    }
    let request = request_to_write(visit).map(|request| format!(" {request}")).unwrap_or_default();
    let near = if tier > WRITING_TIER { " Compaction is near." } else { "" };
    visit.tell_model(text::framed("warning", &format!("{fact}.{near}{request}")));
    visit.catch_up();
    let is_saved = visit.step(Visit::save_ledger).flatten().is_some();
    visit.tell_user(if is_saved { format!("{fact}; the ledger is saved, so /clear is safe") } else { fact });
    Ok(())
}
