//! Marks the conversations that were erased.

use std::path::PathBuf;

use anyhow::Result;

use crate::Env;
use crate::base::files;

pub(crate) fn mark_forgotten(env: &Env, journal_id: &str) -> Result<()> {
    files::replace_unsynced(&tombstone(env, journal_id), "")
}

/// Whether a conversation, by its journal's id, was erased. No import or hook may bring it back.
pub fn was_forgotten(env: &Env, journal_id: &str) -> bool {
    tombstone(env, journal_id).exists()
}

/// It lies outside the project's store, because the project gets a new id if ctx runs there again.
fn tombstone(env: &Env, journal_id: &str) -> PathBuf {
    env.store.join("forgotten").join(journal_id)
}
