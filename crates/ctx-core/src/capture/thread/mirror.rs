//! An agent in a plain folder may edit the repositories under it. Each gets a copy of the turns that worked on it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::record;
use crate::Workspace;
use crate::base::git::Repo;
use crate::store::journal::{self, Event, What};
use crate::store::thread::{Conversation, Held, recent};

/// Far more than the turns between two stops.
const REACH: u64 = 1 << 20;

/// Remembers the repository that an edit lies in.
pub(super) fn notice(workspace: &Workspace, conversation: &mut Conversation, path: &str) {
    if workspace.repo.is_some() || conversation.scripted {
        return;
    }
    let repo = Repo::discover(&workspace.root.join(path)).map(|repo| repo.worktree);
    let is_new =
        |repo: &PathBuf| repo.starts_with(&workspace.root) && !conversation.edited_repos.contains(repo);
    conversation.edited_repos.extend(repo.filter(is_new));
}

pub fn update(workspace: &Workspace, conversation: &Conversation) -> Result<()> {
    let path = journal::path(workspace, &conversation.id);
    if conversation.edited_repos.is_empty() || !path.exists() {
        return Ok(());
    }
    let mut events = Vec::new();
    journal::read(&path, record::length(&path).saturating_sub(REACH), |event| events.push(event))?;
    for (repo, events) in by_repo(workspace, conversation, &events) {
        if let Some(theirs) =
            Workspace::open_if_on(&workspace.env.at(repo))?.filter(|theirs| theirs.root == repo)
        {
            copy(&theirs, conversation, events)?;
        }
    }
    Ok(())
}

/// A turn with no edit goes with the last one that had any. The turn before the first edit is what led to it.
fn by_repo<'a>(
    workspace: &Workspace,
    conversation: &'a Conversation,
    events: &[Event],
) -> BTreeMap<&'a Path, Vec<Event>> {
    let place = |event: &Event| {
        let What::Edit { path } = &event.what else { return None };
        let path = workspace.root.join(path);
        let repo = conversation.edited_repos.iter().filter(|repo| path.starts_with(repo)).max()?;
        Some((repo.as_path(), path.to_string_lossy().into_owned()))
    };
    let (mut shares, mut repos, mut lead_in) = (BTreeMap::<_, Vec<_>>::new(), Vec::new(), &[][..]);
    for turn in events.chunk_by(|_, next| !matches!(next.what, What::Request { .. })) {
        let has_edits = turn.iter().any(|event| matches!(event.what, What::Edit { .. }));
        if has_edits {
            repos = turn.iter().filter_map(place).map(|(repo, _)| repo).collect();
            repos.sort_unstable();
            repos.dedup();
        }
        for repo in &repos {
            let share = lead_in.iter().chain(turn).filter_map(|event| match &event.what {
                What::Edit { .. } => {
                    let (_, path) = place(event).filter(|(edited, _)| edited == repo)?;
                    Some(Event { what: What::Edit { path }, ..event.clone() })
                }
                // These tell of the whole conversation.
                What::Summary { .. } | What::Title { .. } | What::Job { .. } => None,
                _ => Some(event.clone()),
            });
            shares.entry(*repo).or_default().extend(share);
        }
        lead_in = if shares.is_empty() && !has_edits { turn } else { &[] };
    }
    shares
}

fn copy(workspace: &Workspace, original: &Conversation, mut events: Vec<Event>) -> Result<()> {
    let session = original.mirror_session(&workspace.root);
    let id = journal::id(&session);
    let new = || {
        Ok(Conversation {
            started: original.started,
            ..Conversation::new(workspace, original.host, &session)
        })
    };
    let mut mirror = Held::take(&workspace.env, &id, new)?;
    if mirror.is_new() {
        recent::note(workspace, &id, original.seen)?;
    }
    let (path, mut copied) = (journal::path(workspace, &id), BTreeMap::new());
    let is_rewound = |event: &Event| matches!(event.what, What::Rewound { .. });
    if path.exists() {
        let from = record::length(&path).saturating_sub(2 * REACH);
        journal::read(&path, from, |event| copied.extend([(event.id.clone(), is_rewound(&event))]))?;
    }
    let undone: Vec<_> =
        events.iter().filter(|event| is_rewound(event) && copied.get(&event.id) == Some(&false)).collect();
    if !undone.is_empty() {
        record::amend(workspace, &mut mirror, |_, event| {
            if undone.iter().any(|undone| undone.id == event.id) {
                event.what.rewind();
            }
        })?;
    }
    events.retain(|event| !copied.contains_key(&event.id) && !is_rewound(event));
    record::record(workspace, &mut mirror, events)?;
    (mirror.seen, mirror.ended, mirror.client) = (original.seen, original.ended, original.client);
    mirror.save()
}
