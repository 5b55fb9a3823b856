//! Whether the safety net holds: what is saved, how recently, and whether capture works.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ctx_text::text;
use serde::Serialize;

use crate::base::files;
use crate::index::cache::{Filter, Index};
use crate::index::model::{self, Availability};
use crate::state::{glimpse, unfinished};
use crate::store::note::Kind;
use crate::store::savings::Savings;
use crate::store::thread::{Conversation, ledger, recent};
use crate::store::{faults, journal};
use crate::view::review::{self, Review};
use crate::view::topic::OpenThread;
use crate::{Env, Time, Workspace};

/// A transcript may grow for this long after the last event, as the agent writes its closing rows.
const LAG: chrono::TimeDelta = chrono::TimeDelta::hours(1);

ctx_text::named_enum!(Health, "state" {
    Working = "working",
    /// Set up, and no conversation has started here since.
    Waiting = "waiting",
    NotInstalled = "not_installed",
    Off = "off",
    Failing = "failing",
});

#[derive(Debug, Serialize)]
pub struct Status {
    pub project: String,
    pub branch: Option<String>,
    pub store: PathBuf,
    pub capture: Capture,
    /// When the last event of a conversation here happened.
    pub last_saved: Option<Time>,
    pub notes: BTreeMap<Kind, usize>,
    /// The caller's thread, or the only one that could be meant.
    pub thread: Option<OpenThread>,
    pub ledger: Option<PathBuf>,
    pub open_threads: usize,
    pub dormant_threads: usize,
    #[serde(skip)]
    pub review: Review,
    /// How search goes: by words alone, or by meaning too.
    pub search: String,
    pub savings: Savings,
}

#[derive(Debug, Serialize)]
pub struct Capture {
    pub state: Health,
    /// The evidence, or what to do.
    pub detail: String,
}

/// `is_installed` is asked only if no hook has run here.
pub fn status(workspace: &Workspace, is_installed: fn(&Env) -> Result<bool>) -> Result<Status> {
    // The review brings the index up to date.
    let review = review::review(workspace, false)?;
    let index = Index::open(workspace)?;
    let latest = index.notes(&Filter { kinds: vec![Kind::Session], ..Filter::default() }, 1)?;
    let (notes, last_saved) = (index.kinds()?, latest.first().and_then(|note| note.date));
    let current = unfinished::current(workspace)?;
    let open = glimpse::of(workspace, current.clone()).pop();
    Ok(Status {
        project: workspace.name().to_owned(),
        branch: workspace.branch(),
        store: workspace.store(),
        capture: capture(workspace, is_installed)?,
        last_saved,
        notes,
        thread: open
            .map(|(thread, glimpse)| OpenThread::of(workspace, &thread, &glimpse).retitled(&index, &thread)),
        ledger: current.map(|thread| ledger::path(workspace, &thread)).filter(|path| path.exists()),
        open_threads: review.open.len(),
        dormant_threads: review.dormant.len() + review.abandoned,
        review,
        savings: Savings::load(&workspace.env),
        search: match (model::open(workspace), index.unembedded()?) {
            (Ok(_), 0) => "by words and meaning".to_owned(),
            (Ok(_), left) => format!("by words and meaning; {} to embed", text::count(left, "passage")),
            (Err(Availability::Missing(why)), _) => format!("by words only: {why}"),
            (Err(_), _) => "by words only".to_owned(),
        },
    })
}

fn capture(workspace: &Workspace, is_installed: fn(&Env) -> Result<bool>) -> Result<Capture> {
    let (env, now) = (&workspace.env, workspace.env.now());
    let say = |state, detail: String| Ok(Capture { state, detail });
    if env.off || !workspace.config.enabled || workspace.off_folder().is_some() {
        return say(
            Health::Off,
            "ctx is switched off here; `ctx doctor` tells how to switch it on".to_owned(),
        );
    }
    let hooked =
        recent::conversations(workspace).into_iter().filter(|conversation| conversation.transcript.hooked);
    let latest = hooked.max_by_key(|conversation| conversation.seen);
    let is_recent = |fault: &faults::Fault| {
        now - fault.at < chrono::TimeDelta::days(1)
            || latest.as_ref().is_none_or(|last| last.started <= fault.at)
    };
    if let Some(fault) = faults::pending(env).pop().filter(is_recent) {
        return say(
            Health::Failing,
            format!("{} failed {}; run `ctx doctor`", fault.hook, text::ago(fault.at, now)),
        );
    }
    match latest {
        Some(last) if last.forgotten && last.is_live(now) => say(
            Health::Off,
            "the open conversation was forgotten; recording starts again with /clear or a new one".to_owned(),
        ),
        Some(last) if has_run_unseen(workspace, &last) => say(
            Health::Failing,
            format!(
                "{} has gone on working since its last hook, {}; run `ctx doctor`",
                last.host,
                text::ago(last.seen, now)
            ),
        ),
        Some(last) => {
            say(Health::Working, format!("{} last called a hook {}", last.host, text::ago(last.seen, now)))
        }
        None if is_installed(env)? => {
            say(Health::Waiting, "the hooks are set up; start an agent in this folder".to_owned())
        }
        None => say(Health::NotInstalled, "no hook has run here; run `ctx init`".to_owned()),
    }
}

/// Whether the agent has written a later transcript beside this conversation's, of which no hook told.
fn has_run_unseen(workspace: &Workspace, last: &Conversation) -> bool {
    let modified =
        |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok().map(Time::from);
    let state = workspace.env.store.join("conversations").join(&last.id).join("state.json");
    let Some(hooked) = modified(&state).max(modified(&journal::path(workspace, &last.id))) else {
        return false;
    };
    let folder = last
        .transcript
        .path
        .as_deref()
        .and_then(Path::parent)
        .filter(|_| last.host.habits().files_transcripts_by_folder);
    let is_unseen = |path: &PathBuf| {
        let session = path.file_stem().unwrap_or_default().to_string_lossy();
        modified(path).is_some_and(|written| written > hooked + LAG)
            && Conversation::load(&workspace.env, &journal::id(&session)).is_none()
    };
    folder.is_some_and(|folder| files::list(folder, "jsonl").iter().any(is_unseen))
}
