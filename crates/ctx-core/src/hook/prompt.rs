//! The user has sent a prompt.

use std::time::SystemTime;

use anyhow::Result;
use ctx_text::request::{self, asks_what_is_open};

use super::visit::Visit;
use super::{learn, recall, warning};

use crate::store::journal::{Origin, What};
use crate::store::thread::Thread;

pub fn handle(visit: &mut Visit) -> Result<()> {
    let request = visit.payload.request().filter(|_| !visit.payload.from_subagent);
    let Some(request) = request else { return warning::check(visit, 0) };
    visit.catch_up();
    let now = visit.workspace.env.now();
    // A prompt typed during a turn, or after Esc, goes on with a turn whose shell changes are not yet noticed.
    if visit.conversation.turn_started.is_none() {
        visit.conversation.turn_started = Some(SystemTime::now());
    }
    visit.conversation.seen = now;
    leave_finished_thread(visit)?;

    let offered = visit
        .conversation
        .thread
        .clone()
        .filter(|_| !visit.conversation.joined && visit.conversation.forked_from.is_none());

    let is_first_after_unheard_clear = visit.conversation.brief_due && !visit.conversation.joined;
    let Some(stored) = visit.record(vec![request])?.pop() else { return Ok(()) };
    // A greeting needs no brief.
    let wants_brief = visit.conversation.joined
        || matches!(&stored.what, What::Request { text, .. } if asks_what_is_open(text));
    let is_unbriefed =
        offered.is_some() && offered == visit.conversation.thread && !visit.conversation.briefed;
    if visit.conversation.brief_due || (is_unbriefed && wants_brief) {
        visit.step(Visit::restore);
    }
    if is_first_after_unheard_clear {
        visit.step(|visit| recall::at_start(visit, recall::Upkeep::start(visit)));
    }
    visit.step(|visit| warning::check(visit, 0));
    if let What::Request { text, origin: Origin::Typed | Origin::Scripted } = &stored.what {
        let text = &request::parts(text).into_iter().map(|(part, _)| part).collect::<String>();
        visit.step(|visit| recall::on_prompt(visit, text));
        visit.step(|visit| learn::on_prompt(visit, text));
    }
    Ok(())
}

/// After `ledger done`, the next request in the same conversation starts a thread of its own.
fn leave_finished_thread(visit: &mut Visit) -> Result<()> {
    let (workspace, conversation) = (&visit.workspace, &mut visit.conversation);
    let thread = conversation
        .thread
        .as_ref()
        .filter(|_| conversation.joined)
        .map(|id| Thread::load(workspace, id))
        .transpose()?;
    if thread.is_some_and(|thread| thread.is_none_or(|thread| thread.done.is_some()))
        && !conversation.forgotten
    {
        let subject = visit
            .payload
            .request()
            .and_then(|request| Some(ctx_text::redact::redact(&request.searchable_text()?).into_owned()));
        let new = Thread::new(workspace, &subject.unwrap_or_default());
        new.save(workspace)?;
        crate::capture::thread::link::attach(workspace, conversation, &new.id, Some(conversation.seen))?;
    }
    Ok(())
}
