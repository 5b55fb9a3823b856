//! An agent writes work that other projects see only with a flag, for which the user is asked.

use anyhow::{Result, ensure};

use crate::Workspace;
use crate::base::scope;
use crate::store::work::Work;

/// For an item that would go to `home` although no flag says so. Every project lists the ambient scope's work.
pub fn check_new(here: &Workspace, home: &Workspace) -> Result<()> {
    ensure!(
        !scope::is_agent(&here.env) || (home.project.is_some() && home.id() == here.id()),
        "the item would go to {}, which reaches beyond this folder; run `ctx work add --project {} …`, so that the user is asked",
        home.name(),
        home.id()
    );
    Ok(())
}

/// For a change to an item whose place no flag names.
pub fn check_change(here: &Workspace, work: &Work) -> Result<()> {
    ensure!(
        !scope::is_agent(&here.env) || work.home.id() == here.id(),
        "{} is in {}, beyond this project; run `ctx work update` or `done` with `--project {}`, so that the user is asked",
        work.note.id,
        work.home.name(),
        work.home.id()
    );
    Ok(())
}
