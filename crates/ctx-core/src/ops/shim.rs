//! What all calls from an agent's shim share. The shim runs inside the agent, and sends JSON to `ctx shim`.

use anyhow::Result;

use crate::store::savings::Savings;
use crate::store::thread::Conversation;
use crate::store::{journal, off};
use crate::{Env, Workspace};

/// Notes that the shim runs, for `ctx doctor`.
pub fn note_seen(env: &Env) -> Result<()> {
    Savings::update(env, |savings| savings.shim_seen = Some(env.now()))
}

/// `None` unless the hooks are recording the conversation.
pub(super) fn open(env: &Env, session: &str) -> Result<Option<(Workspace, Conversation)>> {
    let Some(conversation) = Conversation::load(env, &journal::id(session)) else { return Ok(None) };
    if env.off || conversation.forgotten || off::is_paused(env, &conversation.id)? {
        return Ok(None);
    }
    Ok(Workspace::open_if_on(&env.at(&conversation.folder))?.map(|workspace| (workspace, conversation)))
}
