//! Whose call it is, and so which workspace it is answered from.

use std::path::PathBuf;

use anyhow::{Context, Result};
use ctx_core::store::journal;
use ctx_core::store::thread::{Conversation, recent};
use ctx_core::{Env, Workspace};

/// Stands for a session that cannot be named. The core then knows that a model is asking, and goes by the process.
const UNNAMED_SESSION: &str = "mcp";

/// How the server was started.
#[derive(Clone)]
pub struct Launch {
    pub env: Env,
    pub folder: Option<PathBuf>,
}

impl Launch {
    /// `session` is what the client says with the call, as Codex does.
    pub fn workspace(&self, session: Option<String>) -> Result<Workspace> {
        let known = |session: &str| Conversation::load(&self.env, &journal::id(session));
        // The server outlives the session that started it, whether by a clear or by resuming another.
        let is_current = |session: &String| known(session).is_some_and(|known| known.ended.is_none());
        let session = session.or_else(|| self.env.agent.session.clone().filter(is_current));
        let successor = || self.env.agent.session.as_ref().and_then(|_| recent::of_ancestor(&self.env));
        let session = session.or_else(|| successor().map(|conversation| conversation.session));

        // A call is answered where the hooks have the conversation.
        let its_folder =
            session.as_deref().and_then(known).map(|known| known.folder).filter(|path| path.exists());
        let folder = self.folder.clone().or(its_folder).or(self.env.agent.project_dir.clone());
        let mut env = self.env.at(folder.unwrap_or(self.env.cwd.clone()));
        env.agent.session = session.or(Some(UNNAMED_SESSION.to_owned()));
        Workspace::open_if_on(&env)?.context("the user has turned ctx off here; carry on without it")
    }
}
