//! Before and after each tool call.

use anyhow::Result;

use super::visit::Visit;
use super::{learn, neighbours, warning};
use crate::capture::host::{Payload, Reply, Use, permissions};

/// Stands in for the rules that other agents keep in their settings.
pub fn permit(payload: &Payload) -> Reply {
    if payload.event_name.as_deref() == Some("PermissionRequest") {
        return Reply { approves: payload.host.adapter().approves(payload), ..Reply::default() };
    }
    let asks = payload.host.habits().leaves_consent_to_hooks
        && matches!(payload.tool_use(), Use::Run(line) if permissions::needs_consent(&line));
    Reply { ask: asks.then(|| permissions::REASON.to_owned()), ..Reply::default() }
}

pub fn before(visit: &mut Visit) -> Result<()> {
    let intent = visit.payload.tool_use();
    visit.step(|visit| neighbours::before_tool(visit, &intent));
    learn::before_tool(visit, &intent)
}

pub fn after(visit: &mut Visit) -> Result<()> {
    // Work that no prompt started: a plan accepted with a clear, or a conversation older than ctx.
    if !visit.conversation.joined {
        visit.catch_up();
    }
    if visit.conversation.turn_started.is_none() && !visit.payload.from_subagent {
        visit.conversation.turn_started = Some(std::time::SystemTime::now());
    }
    let stored = visit.step(|visit| visit.record(visit.payload.tool_events())).unwrap_or_default();
    visit.step(|visit| warning::check(visit, visit.payload.result_tokens()));
    warning::after_tool(visit, &stored);
    visit.step(|visit| neighbours::after_tool(visit, &stored));
    // An edit has shown which thread this is, or a compaction has come in the middle of a turn.
    let may_brief = visit.conversation.edits_compared > 0
        || (visit.conversation.joined && visit.payload.host.habits().is_silent_after_compaction);
    if visit.conversation.brief_due && may_brief && !visit.payload.from_subagent {
        visit.step(Visit::restore);
    }
    learn::after_tool(visit, &stored)
}
