//! What the hooks do with the conversation's thread.

use anyhow::Result;

use super::visit::Visit;
use crate::index::titles::Titles;
use crate::ops::threads;
use crate::state::neighbours;
use crate::state::standing::Standing;
use crate::store::thread::{Thread, ledger};
use crate::view::brief::{self, Audience};

use std::time::Instant;

/// The bytes of a hook's output that a brief and the memories may fill.
const OUTPUT: usize = 9_700;
/// The milliseconds into a hook after which it goes on without git.
const GIT_PATIENCE: u64 = 450;

impl Visit<'_> {
    pub fn git_deadline(&self) -> Instant {
        self.deadline(GIT_PATIENCE)
    }

    /// The thread that the conversation has joined or been offered.
    pub fn standing(&self) -> Result<Option<Standing>> {
        let thread = self
            .conversation
            .thread
            .as_ref()
            .map(|id| Thread::load(&self.workspace, id))
            .transpose()?
            .flatten();
        thread.map(|thread| Standing::of(&self.workspace, &thread)).transpose()
    }

    pub fn save_ledger(&mut self) -> Result<Option<Standing>> {
        let Some(mut standing) = self.standing()?.filter(|_| self.conversation.joined) else {
            return Ok(None);
        };
        let branch = self.workspace.branch();
        if standing.thread.branch != branch || standing.thread.folder != self.workspace.root {
            let follow =
                |thread: &mut Thread| (thread.branch, thread.folder) = (branch, self.workspace.root.clone());
            standing.thread =
                Thread::update(&self.workspace, &standing.thread.id, follow)?.unwrap_or(standing.thread);
        }
        let title = Titles::new(&self.workspace).of(&standing);
        standing.thread = threads::name_after(&self.workspace, &standing.thread, &title)?;
        threads::regenerate(&self.workspace, &standing)?;
        Ok(Some(standing))
    }

    /// Gives the model the whole brief, and tells the user so.
    pub fn restore(&mut self) -> Result<()> {
        self.give_brief(false)
    }

    /// The same after an instant compaction, which leaves the conversation in the window.
    pub fn restore_beside_talk(&mut self) -> Result<()> {
        self.give_brief(true)
    }

    fn give_brief(&mut self, has_talk: bool) -> Result<()> {
        self.conversation.brief_due = false;
        let Some(standing) = self.standing()? else { return Ok(()) };
        let (conversation, deadline) = (Some(self.conversation.id.as_str()), Some(self.git_deadline()));
        // What else this hook says must fit under the agent's cap too.
        let memories = self.memories().map_or(0, String::len);
        let limit = brief::limit_for_bytes(OUTPUT - memories);
        self.tell_model(brief::full(
            &self.workspace,
            &standing,
            Audience { conversation, deadline, limit, has_talk },
        ));
        self.tell_user(format!("ledger restored: {}", Titles::new(&self.workspace).of(&standing)));
        self.conversation.briefed = true;
        // The thread's edits are now this conversation's.
        if !standing.digest.files.is_empty() {
            neighbours::note_edit(&self.workspace, &self.conversation.id)?;
        }
        if !ledger::path(&self.workspace, &standing.thread).exists() {
            threads::regenerate(&self.workspace, &standing)?;
        }
        Ok(())
    }
}
