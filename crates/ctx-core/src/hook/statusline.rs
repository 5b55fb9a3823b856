//! The agent's status line: usage and the current task.

use anyhow::Result;

use crate::base::host::Host;
use crate::capture::host::Payload;
use crate::capture::meter;
use crate::capture::thread::fall;
use crate::store::journal;
use crate::store::thread::{Conversation, Reading};
use crate::{Env, Workspace};

/// The percentage used, once there is one, and the task. `None` where ctx is switched off.
pub fn statusline(env: &Env, json: &str) -> Result<Option<(Option<u64>, String)>> {
    let payload = Payload::parse(Host::default(), json)?;
    let known = Conversation::load(env, &journal::id(&payload.session));
    let folder =
        known.as_ref().map(|known| known.folder.clone()).or(payload.cwd.clone()).unwrap_or(env.cwd.clone());
    let Some(workspace) = Workspace::open_if_on(&env.at(folder))?.filter(|_| !env.off) else {
        return Ok(None);
    };
    let tokens = if payload.reports_no_reply() { Some(0) } else { payload.reported_usage() };
    if let Some((known, tokens)) = known.as_ref().zip(tokens) {
        // The line is drawn also where nothing can be written.
        let _ = fall::note(env, known, tokens);
    }
    let mut conversation = known.unwrap_or_default();
    let meter = &mut conversation.meter;
    (meter.model, meter.window) =
        (payload.model.clone().or(meter.model.take()), payload.window.or(meter.window));
    meter.compact_window = payload.host.adapter().compact_window(&workspace, &payload, meter);
    let reading = payload
        .reported_usage()
        .map(|used| Reading { used, point: meter::point(&workspace, &conversation, used) });
    Ok(Some((reading.map(|reading| reading.percent().min(100)), conversation.task)))
}
