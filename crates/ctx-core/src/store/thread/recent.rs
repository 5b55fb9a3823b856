//! Each worktree's log of its latest conversations.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::TimeDelta;

use crate::base::client::Client;
use crate::base::git::Repo;
use crate::base::{files, ids, lines};
use crate::store::journal;
use crate::store::thread::Conversation;
use crate::{Env, Time, Workspace};

pub const RECENT: TimeDelta = TimeDelta::days(14);

const RECENT_LIMIT: usize = 60;
const CLIENT_LIMIT: usize = 4;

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

/// The folder that has a short log for each agent's process.
pub fn clients(env: &Env) -> PathBuf {
    env.store.join("clients")
}

fn client_log(env: &Env, client: Client) -> PathBuf {
    clients(env).join(client.pid.to_string())
}

/// Makes it the latest conversation of its agent's process.
pub fn note_client(env: &Env, conversation: &Conversation) -> Result<()> {
    let Some(client) = conversation.client else { return Ok(()) };
    let earlier =
        of_client(env, client).into_iter().map(|known| known.id).filter(|id| *id != conversation.id);
    let ids: Vec<_> = [conversation.id.clone()].into_iter().chain(earlier).take(CLIENT_LIMIT).collect();
    files::replace_unsynced(&client_log(env, client), ids.join("\n"))
}

/// The latest conversations of an agent's process, in any folder, the last started first.
pub fn of_client(env: &Env, client: Client) -> Vec<Conversation> {
    let ids = files::read_text(&client_log(env, client)).ok().flatten().unwrap_or_default();
    let known = ids.lines().filter_map(|id| Conversation::load(env, id));
    known.filter(|known| known.client.is_some_and(|known| known.is(client))).collect()
}

/// The open conversation of the agent that this process descends from. A long-lived child of the agent keeps the
/// session id and the folder that it started with.
pub fn of_ancestor(env: &Env) -> Option<Conversation> {
    let is_open = |other: &Conversation| other.ended.is_none() && !other.replaced;
    Client::ancestors().find_map(|client| of_client(env, client).into_iter().find(is_open))
}

/// The conversation whose agent runs this command or this MCP server, in any worktree of the repository.
pub fn caller(workspace: &Workspace) -> Option<Conversation> {
    let env = &workspace.env;
    let is_here = |known: &Conversation| {
        let is_checkout = |repo: &Repo| {
            Repo::discover(&known.folder).is_some_and(|other| other.common_dir == repo.common_dir)
        };
        !known.replaced
            && (known.folder == workspace.root || workspace.repo.as_ref().is_some_and(is_checkout))
    };
    let named = env.agent.session.as_ref().and_then(|session| Conversation::load(env, &journal::id(session)));
    named.filter(is_here).or_else(|| of_ancestor(env).filter(is_here))
}
