//! Background jobs. They belong to the agent's process, so one may end after the conversation that started it.

use anyhow::Result;

use super::record;
use crate::capture::host;
use crate::store::journal::{Event, What};
use crate::store::thread::{Conversation, Held};
use crate::{Time, Workspace};

/// False for the end of a job that is unknown, or that goes to the journal which has its start.
pub(super) fn is_own(workspace: &Workspace, conversation: &mut Held, event: &Event) -> Result<bool> {
    let What::Job { key, running: false, .. } = &event.what else { return Ok(true) };
    let Some(starter) = conversation.jobs.remove(key) else { return Ok(false) };
    if starter == conversation.id {
        return Ok(true);
    }
    if let Some(known) = Conversation::load(&workspace.env, &starter)
        && let Some(theirs) = Workspace::open_if_on(&workspace.env.at(&known.folder))?
    {
        let mut starter = Held::known(&workspace.env, &known)?;
        starter.jobs.insert(key.clone(), known.id);
        record::record(&theirs, &mut starter, vec![event.clone()])?;
        starter.save()?;
    }
    Ok(false)
}

pub fn ended(conversation: &Conversation, is_running: impl Fn(&str) -> bool) -> Vec<What> {
    conversation.jobs.keys().filter(|key| !is_running(key)).map(|key| host::job_ended(key)).collect()
}

/// An agent that quits takes its jobs with it.
pub fn end_all(workspace: &Workspace, conversation: &mut Held, at: Time) -> Result<()> {
    let events = ended(conversation, |_| false).into_iter().map(|what| host::event("", at, what)).collect();
    record::record(workspace, conversation, events).map(drop)
}
