//! Installing ctx into agents, and checking its health.
//!
//! `wanted` says what each of an agent's files should hold. A [`Plan`] is the difference between that and the disk.
//! Applying it leaves a receipt of what was added, which is all that a later plan may change or take back.

mod assets;
pub mod doctor;
mod document;
mod entry;
pub mod permissions;
mod plan;
mod probe;
mod receipt;
mod registration;
pub mod settings;
mod target;
mod trust;
mod wanted;

pub use plan::{Action, Change, Plan};
pub use target::{Target, find_program};

use crate::Workspace;
use crate::index::{self, Meaning};

/// Downloads the model if it is wanted, missing and allowed, and prepares it for the hooks. It embeds nothing.
pub fn fetch_model(workspace: &Workspace, progress: &mut dyn FnMut(u64, u64)) -> Meaning {
    let env = &workspace.env;
    if workspace.config.meaning
        && !env.offline
        && env.given_model_dir.is_none()
        && let Err(error) = ctx_embed::download(&env.model_dir(), progress)
    {
        return Meaning::Missing(format!("{error:#}"));
    }
    index::embedder(workspace).err().unwrap_or(Meaning::Ready)
}
