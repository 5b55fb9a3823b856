//! Before and after each tool call.

use anyhow::Result;

use super::visit::Visit;
use super::{learn, neighbours, warning};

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
    // An edit has shown which thread this is.
    if visit.conversation.brief_due && visit.conversation.edits_compared > 0 && !visit.payload.from_subagent {
        visit.step(Visit::restore);
    }
    learn::after_tool(visit, &stored)
}
