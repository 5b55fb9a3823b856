//! One call of a hook: its payload, its workspace, its conversation under lock, and its reply.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::TimeDelta;

use super::Hook;
use super::runner::{SharedReply, guarded};
use crate::base::denials::flags;
use crate::base::files;
use crate::base::git::Repo;
use crate::capture::host::{self, Payload, Start};
use crate::capture::meter;
use crate::capture::thread::record;
use crate::ops::threads;
use crate::store::journal::{self, Event, Origin, What};
use crate::store::thread::{Conversation, Held, recent};
use crate::store::{faults, off};
use crate::{Env, Workspace};

pub struct Visit<'a> {
    pub workspace: Workspace,
    pub payload: Payload<'a>,
    pub conversation: Held,
    hook: Hook,
    /// The turn began while ctx was off.
    is_paused: bool,
    stage: SharedReply,
    started: Instant,
    recent: OnceCell<Vec<Conversation>>,
    memories: OnceCell<Option<String>>,
}

impl<'a> Visit<'a> {
    /// `None` where ctx is switched off.
    pub fn open(
        hook: Hook,
        env: &Env,
        payload: Payload<'a>,
        stage: SharedReply,
        started: Instant,
    ) -> Result<Option<Self>> {
        let id = journal::id(&payload.session);
        let known = Conversation::load(env, &id);
        let here = env.at(folder_of(env, &payload, known.as_ref()));
        let opened = if env.off { None } else { Workspace::open_if_on(&here)? };
        let Some(mut workspace) = opened else {
            let is_first = hook == Hook::SessionStart
                && known.is_none()
                && matches!(payload.start(), Start::Fresh | Start::Clear);
            off::pause(env, &id, known.map(|known| known.seen), is_first)?;
            return off::note_settings(env).map(|()| None);
        };
        if hook != Hook::PreTool
            && let Err(error) = threads::drain(&workspace)
        {
            faults::log(env, hook, &error)?;
        }
        let conversation =
            Held::take(env, &id, || Ok(Conversation::new(&workspace, payload.host, &payload.session)))?;
        // A clock that was set back stands just after the conversation's last event until it has caught up.
        let latest = journal::last_activity(&journal::path(&workspace, &id))
            .unwrap_or_default()
            .max(conversation.seen);
        if env.now() < latest {
            workspace.env.fixed_time = Some(latest + TimeDelta::milliseconds(1));
        }
        let is_paused = off::is_paused(env, &id)?;
        let (recent, memories) = Default::default();
        let mut visit =
            Self { workspace, payload, conversation, hook, is_paused, stage, started, recent, memories };
        visit.arrive(env)?;
        Ok(Some(visit))
    }

    /// Brings the conversation's state up to what any hook can see.
    fn arrive(&mut self, env: &Env) -> Result<()> {
        let (hook, is_main) = (self.hook, !self.payload.from_subagent);
        let is_prompt = hook == Hook::PromptSubmit && is_main;
        let is_start = hook == Hook::SessionStart && is_main && self.payload.start() != Start::Compact;
        if is_prompt || is_start {
            off::note_settings(env)?;
            flags::lift_ended(env);
        }
        if self.is_paused {
            self.conversation.turn_started = None;
            if is_start || (is_prompt && self.payload.request().is_some()) {
                off::end_pause(env, &self.conversation.id)?;
                self.is_paused = false;
            }
        }
        let begins =
            self.conversation.is_new() || is_start || (is_prompt && self.conversation.ended.is_some());
        let has_moved = self.conversation.folder != self.workspace.root;
        if has_moved {
            let left = std::mem::replace(&mut self.conversation.folder, self.workspace.root.clone());
            let (checkouts, entered) = (&mut self.conversation.checkouts, self.workspace.root.clone());
            checkouts.retain(|known| ![&left, &entered].contains(&known));
            checkouts.extend([left, entered]);
        }
        if begins {
            self.begin(env)?;
        }
        if (begins || has_moved || hook == Hook::SessionStart) && !self.conversation.scripted {
            recent::note(&self.workspace, &self.conversation.id, env.now())?;
        }
        if is_main {
            let (payload, conversation) = (&self.payload, &mut *self.conversation);
            payload.transcript.iter().for_each(|path| conversation.transcript.follow(path));
            let meter = &mut conversation.meter;
            let is_new_model = payload.model.is_some() && payload.model != meter.model;
            (meter.model, meter.window) =
                (payload.model.clone().or(meter.model.take()), payload.window.or(meter.window));
            let adapter = payload.host.adapter();
            if let Some((used, window)) = adapter.usage_in_payload(payload) {
                (meter.reported, meter.window) = (Some(used), window.or(meter.window));
            }
            if begins || is_prompt || is_new_model {
                meter.compact_window = adapter.compact_window(&self.workspace, payload, meter);
            }
        }
        Ok(())
    }

    /// An agent's process takes the conversation up.
    fn begin(&mut self, env: &Env) -> Result<()> {
        flags::note(&self.workspace.env)?;
        let (is_new, start) = (self.conversation.is_new(), self.payload.start());
        let conversation = &mut *self.conversation;
        (conversation.client, conversation.ended, conversation.replaced) =
            (self.payload.host.adapter().client(env), None, false);
        conversation.scripted_run = self.payload.host.adapter().is_scripted(env, &self.payload);
        conversation.scripted = conversation.scripted_run && (is_new || conversation.scripted);
        if is_new && start == Start::Fork {
            off::inherit(env, &conversation.id, None)?;
        }
        let earlier = conversation.client.map(|client| recent::of_client(env, client)).unwrap_or_default();
        if let Some(previous) = earlier.into_iter().next().filter(|previous| previous.id != conversation.id) {
            // However many conversations came between, the start hook finds this one among the recent.
            if previous.folder == conversation.folder && !previous.scripted && start != Start::Fresh {
                recent::note(&self.workspace, &previous.id, env.now())?;
            }
            conversation.jobs.extend(previous.jobs);
            conversation.scheduled = previous.scheduled;
        }
        recent::note_client(env, conversation)
    }

    /// Runs a step whose failure is logged and does not stop the others.
    pub fn step<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        guarded(|| step(self))
            .inspect_err(|error| drop(faults::log(&self.workspace.env, self.hook, error)))
            .ok()
    }

    /// The worktree's latest conversations, read once.
    pub fn recent(&self) -> &[Conversation] {
        self.recent.get_or_init(|| recent::conversations(&self.workspace))
    }

    pub fn update_recent(&mut self, changed: &Conversation) {
        let known = self.recent.get_mut().into_iter().flatten();
        known.filter(|known| known.id == changed.id).for_each(|known| known.clone_from(changed));
    }

    /// The user's memories, framed and read once.
    pub fn memories(&self) -> Option<&String> {
        self.memories.get_or_init(|| crate::view::recall::memories(&self.workspace)).as_ref()
    }

    /// The moment at which this hook will have run for so many milliseconds.
    pub fn deadline(&self, milliseconds: u64) -> Instant {
        self.started + Duration::from_millis(milliseconds)
    }

    /// The file that an agent means, also through a link, `..` or its own working folder.
    pub fn locate(&self, path: &str) -> PathBuf {
        files::resolve(&self.payload.cwd.as_ref().unwrap_or(&self.workspace.root).join(path))
    }

    pub fn tell_model(&self, framed: String) {
        self.stage.lock().reply.context.push(framed);
    }

    pub fn tell_user(&self, notice: impl Into<String>) {
        self.stage.lock().reply.notices.push(notice.into());
    }

    pub fn tell_summariser(&self, instructions: String) {
        self.stage.lock().reply.summariser = Some(instructions);
    }

    /// Holds up the tool call until the user agrees. Only for guards that the user approved.
    pub fn ask_user(&self, reason: String) {
        self.stage.lock().reply.ask = Some(reason);
    }

    /// Stores what this hook saw, and returns it as stored: redacted, and without what was known.
    pub fn record(&mut self, mut whats: Vec<What>) -> Result<Vec<Event>> {
        if self.is_paused {
            return Ok(Vec::new());
        }
        for what in &mut whats {
            let is_scheduled =
                what.fingerprint().is_some_and(|words| self.conversation.scheduled.contains(&words));
            match what {
                What::Request { origin, .. } if is_scheduled => *origin = Origin::Scheduled,
                What::Request { origin, .. } if self.conversation.scripted_run => *origin = Origin::Scripted,
                What::Summary { text } if off::has_missed(&self.workspace.env, &self.conversation.id)? => {
                    text.clear()
                }
                _ => {}
            }
        }
        let now = self.workspace.env.now();
        let key = self.payload.key().unwrap_or_else(crate::base::ids::random);
        let events = whats.into_iter().map(|what| host::event(&key, now, what)).collect();
        record::record(&self.workspace, &mut self.conversation, events)
    }

    pub fn catch_up(&mut self) {
        self.step(|visit| {
            let tally = record::catch_up(&visit.workspace, &mut visit.conversation)?;
            anyhow::ensure!(tally.lines_too_long == 0, "skipped a transcript line over the limit of 32 MB");
            let (rows, are_new) =
                (std::mem::take(&mut visit.payload.rows), visit.payload.start() != Start::Resume);
            record::read_sent_rows(&visit.workspace, &mut visit.conversation, &rows, are_new)
        });
    }

    /// After a compaction the window is empty again, and what was said in it may be said again.
    pub fn start_window(&mut self) {
        meter::reset(&mut self.conversation);
        self.conversation.told.clear();
        self.conversation.requests_in_window = 0;
    }
}

/// A conversation stays where it began, wherever the agent then changes folder to, unless that is another worktree of
/// the same repository.
fn folder_of(env: &Env, payload: &Payload, known: Option<&Conversation>) -> PathBuf {
    let agent_dir = env.agent.project_dir.clone().filter(|_| !payload.host.habits().shares_process);
    let known = known.map(|known| known.folder.clone()).filter(|folder| folder.exists());
    let home = known.or(agent_dir).or(payload.cwd.clone()).unwrap_or(env.cwd.clone());
    let entered = || {
        let cwd = payload.cwd.as_ref().filter(|cwd| **cwd != home && !payload.from_subagent)?;
        let (there, here) =
            (Repo::discover(&cwd.canonicalize().ok()?)?, Repo::discover(&home.canonicalize().ok()?)?);
        (there.common_dir == here.common_dir && there.worktree != here.worktree).then_some(there.worktree)
    };
    entered().unwrap_or(home)
}
