//! Each worktree's log of its latest conversations.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::TimeDelta;

use crate::base::client::Client;
use crate::base::{files, ids, lines};
use crate::store::journal;
use crate::store::thread::Conversation;
use crate::{Time, Workspace};

pub const RECENT: TimeDelta = TimeDelta::days(14);

const RECENT_LIMIT: usize = 60;

fn recent_log(workspace: &Workspace) -> PathBuf {
    workspace.store().join("recent").join(ids::hash(&[&workspace.root.to_string_lossy()]))
}

/// Adds a conversation, or a thread that has none, to the worktree's log. A start reads that log's end, so its cost does
/// not grow with the project's history.
pub fn note(workspace: &Workspace, id: &str, active: Time) -> Result<()> {
    if workspace.env.now() - active > RECENT {
        return Ok(());
    }
    let log = recent_log(workspace);
    let append = || {
        files::create_folder(&workspace.store().join("recent"))?;
        std::fs::File::options().create(true).append(true).open(&log)?.write_all(format!("{id}\n").as_bytes())
    };
    append().with_context(|| format!("cannot write {}", log.display()))
}

pub fn ids(workspace: &Workspace) -> Vec<String> {
    let mut ids = Vec::new();
    lines::backward(&recent_log(workspace), 16 << 10, |line| {
        let id = String::from_utf8_lossy(line).into_owned();
        if !id.is_empty() && !ids.contains(&id) {
            ids.push(id);
        }
        (ids.len() == RECENT_LIMIT).then_some(())
    });
    ids
}

/// This worktree's latest conversations, the last started first.
pub fn conversations(workspace: &Workspace) -> Vec<Conversation> {
    ids(workspace).iter().filter_map(|id| Conversation::load(&workspace.env, id)).collect()
}

/// The conversation whose agent runs this command or this MCP server.
pub fn caller(workspace: &Workspace) -> Option<Conversation> {
    let env = &workspace.env;
    let named = env.agent.session.as_ref().and_then(|session| Conversation::load(env, &journal::id(session)));
    if let Some(named) = named.filter(|named| !named.replaced && named.folder == workspace.root) {
        return Some(named);
    }
    // A long-lived child of the agent keeps the session id that it started with, so go by the process.
    let open: Vec<_> = conversations(workspace)
        .into_iter()
        .filter(|other| other.client.is_some() && other.ended.is_none() && !other.replaced)
        .collect();
    let of_client = |client: Client| {
        open.iter()
            .filter(|other| other.client.is_some_and(|known| known.is(client)))
            .max_by_key(|other| other.seen)
    };
    (!open.is_empty()).then(|| Client::ancestors().find_map(of_client).cloned()).flatten()
}
