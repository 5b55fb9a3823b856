//! One call of a hook: its payload, its workspace, its conversation under lock, and its reply.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::Hook;
use super::runner::{SharedReply, guarded};
use crate::base::client::Client;
use crate::base::host::Host;
use crate::capture::host::{self, Payload};
use crate::capture::meter;
use crate::capture::thread::record;
use crate::ops::threads;
use crate::store::faults;
use crate::store::journal::{self, Event, What};
use crate::store::thread::{Conversation, Held, recent};
use crate::{Env, Workspace};

pub struct Visit<'a> {
    pub workspace: Workspace,
    pub payload: Payload<'a>,
    pub conversation: Held,
    hook: Hook,
    stage: SharedReply,
    started: Instant,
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
        // A conversation stays where it began, wherever the agent then changes folder to.
        let agent_dir = env.agent.project_dir.clone().filter(|_| payload.host != Host::Codex);
        let known = Conversation::load(env, &id).map(|known| known.folder).filter(|folder| folder.exists());
        let folder = known.or(agent_dir).or(payload.cwd.clone()).unwrap_or(env.cwd.clone());
        let Some(workspace) = Workspace::open_if_on(&env.at(folder))? else { return Ok(None) };
        if hook != Hook::PreTool
            && let Err(error) = threads::drain(&workspace)
        {
            faults::log(env, hook, &error)?;
        }
        let mut conversation =
            Held::take(env, &id, || Ok(Conversation::new(&workspace, payload.host, &payload.session)))?;
        if conversation.is_new()
            || hook == Hook::SessionStart
            || conversation.ended.is_some() && hook == Hook::PromptSubmit
        {
            (conversation.client, conversation.ended, conversation.replaced) =
                (Client::of_hook(env, payload.host), None, false);
            conversation.folder = workspace.root.clone();
            conversation.meter.compact_window =
                (payload.host == Host::Claude).then(|| meter::claude_compact_window(&workspace)).flatten();
            recent::note(&workspace, &id, env.now())?;
        }
        if !payload.from_subagent {
            payload.transcript.iter().for_each(|path| conversation.transcript.follow(path));
            let meter = &mut conversation.meter;
            (meter.model, meter.window) =
                (payload.model.clone().or(meter.model.take()), payload.window.or(meter.window));
        }
        Ok(Some(Self { workspace, payload, conversation, hook, stage, started }))
    }

    /// Runs a step whose failure is logged and does not stop the others.
    pub fn step<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        guarded(|| step(self))
            .inspect_err(|error| drop(faults::log(&self.workspace.env, self.hook, error)))
            .ok()
    }

    /// The moment at which this hook will have run for so many milliseconds.
    pub fn deadline(&self, milliseconds: u64) -> Instant {
        self.started + Duration::from_millis(milliseconds)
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
    pub fn record(&mut self, whats: Vec<What>) -> Result<Vec<Event>> {
        let now = self.workspace.env.now();
        let key = self.payload.key().unwrap_or_else(crate::base::ids::random);
        let events = whats.into_iter().map(|what| host::event(&key, now, what)).collect();
        record::record(&self.workspace, &mut self.conversation, events)
    }

    pub fn catch_up(&mut self) {
        self.step(|visit| {
            let tally = record::catch_up(&visit.workspace, &mut visit.conversation)?;
            anyhow::ensure!(tally.lines_too_long == 0, "skipped a transcript line over the limit of 32 MB");
            Ok(())
        });
    }

    /// After a compaction the window is empty again, and what was said in it may be said again.
    pub fn start_window(&mut self) {
        meter::reset(&mut self.conversation);
        self.conversation.told.clear();
        self.conversation.requests_in_window = 0;
    }
}
