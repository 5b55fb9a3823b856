//! Writes that wait for the next hook.
//!
//! Inside an agent's sandbox the private store is read-only but the temporary folder is not, and hooks run outside the
//! sandbox. Whatever runs in the sandbox can fill the outbox, so it carries only what `init` lets the agent do unasked.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::Workspace;
use crate::base::{files, ids};
use crate::store::thread::Action;

const PROJECT_FOLDERS: &[&str] = &["handoffs", "records", "work", "memories", "packs", "topics", "templates"];
const PERSONAL_FOLDERS: &[&str] = &["user/memories", "user/work", "ambient/work"];

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Waiting {
    /// `path` starts at the private store.
    File {
        path: PathBuf,
        text: String,
    },
    Thread(Queued),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Queued {
    pub conversation: Option<String>,
    pub thread: Option<String>,
    pub action: Action,
}

/// Writes a file of the private store. Inside an agent's sandbox, the write waits for the next hook.
pub fn save(workspace: &Workspace, path: &Path, text: &str) -> Result<()> {
    match files::replace(path, text) {
        Err(error) if files::is_read_only(&error) && may_carry(workspace, path) => {
            let path = path.strip_prefix(&workspace.env.store)?.to_owned();
            queue(workspace, &Waiting::File { path, text: text.to_owned() }).context(error)
        }
        written => written.and_then(|()| workspace.sign(path)),
    }
}

pub fn queue(workspace: &Workspace, entry: &Waiting) -> Result<()> {
    let outbox = outbox(workspace, &workspace.env.temp_dir);
    files::create_folder(&outbox).with_context(|| format!("cannot create {}", outbox.display()))?;
    ensure!(is_own(&outbox), "{} belongs to someone else", outbox.display());
    let order = chrono::Utc::now().timestamp_nanos_opt().unwrap_or_default();
    files::write_json(&outbox.join(format!("{order:020}-{}.json", ids::random())), entry)
}

fn may_carry(workspace: &Workspace, path: &Path) -> bool {
    let own = PROJECT_FOLDERS.iter().map(|folder| workspace.store().join(folder));
    let mut allowed = own.chain(PERSONAL_FOLDERS.iter().map(|folder| workspace.env.store.join(folder)));
    allowed.any(|folder| {
        path.strip_prefix(folder)
            .is_ok_and(|rest| rest.components().all(|part| matches!(part, Component::Normal(_))))
    })
}

fn outbox(workspace: &Workspace, temp_dir: &Path) -> PathBuf {
    temp_dir.join(format!(
        "ctx-outbox-{}",
        ids::hash(&[&workspace.env.store.to_string_lossy(), &workspace.root.to_string_lossy()])
    ))
}

fn is_own(folder: &Path) -> bool {
    folder
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir() && metadata.uid() == uid() && metadata.mode() & 0o077 == 0)
}

fn uid() -> u32 {
    rustix::process::getuid().as_raw()
}

/// Carries out the waiting writes of this worktree, in order. `perform` does those that act on a thread.
pub fn drain(workspace: &Workspace, perform: impl Fn(Queued) -> Result<()>) -> Result<()> {
    let env = &workspace.env;
    // Claude Code gives its sandbox a temporary folder of its own.
    let bases = [Some(env.temp_dir.as_path()), env.agent.temp_dir.as_deref(), Some(Path::new("/tmp"))];
    let inner = [String::new(), format!("claude-{}", uid()), "claude".to_owned()];
    let outboxes = bases
        .into_iter()
        .flatten()
        .flat_map(|base| inner.iter().map(|inner| outbox(workspace, &base.join(inner))));
    for outbox in outboxes.filter(|outbox| is_own(outbox)) {
        let _lock = files::lock(&outbox)?;
        for path in files::list(&outbox, "json") {
            let delivered = deliver(workspace, &path, &perform);
            // An entry that the store cannot take yet stays; one that is wrong would block all later ones.
            if !delivered.as_ref().is_err_and(|error| error.chain().any(|cause| cause.is::<std::io::Error>()))
            {
                files::remove(&path)?;
            }
            delivered?;
        }
        files::sweep(&outbox, 1)?;
        let _ = fs::remove_dir(&outbox);
    }
    Ok(())
}

fn deliver(workspace: &Workspace, entry: &Path, perform: impl Fn(Queued) -> Result<()>) -> Result<()> {
    ensure!(entry.symlink_metadata()?.is_file(), "{} is not a plain file", entry.display());
    match files::read_json(entry)? {
        Some(Waiting::File { path, text }) => {
            let path = workspace.env.store.join(path);
            ensure!(may_carry(workspace, &path), "the outbox may not write {}", path.display());
            files::replace(&path, text)?;
            workspace.sign(&path)
        }
        Some(Waiting::Thread(queued)) => perform(queued),
        None => Ok(()),
    }
}
