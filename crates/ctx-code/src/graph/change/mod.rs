//! What a rename and a move share: a patch over many files, the sites in doubt, and applying all of it or none.

mod apply;
mod edit;
pub(super) mod leftovers;
mod sites;

use std::sync::atomic::AtomicBool;

use anyhow::{Result, ensure};
use ctx_text::text;
use serde::Serialize;

use crate::Worktree;
pub use apply::recover;
pub(super) use edit::FileEdit;
use leftovers::Reach;
pub use sites::Site;
pub(super) use sites::{Choice, Choices, describer};

/// Its public fields are fit to print.
#[derive(Default, Serialize)]
pub struct Change {
    pub sites: Vec<Site>,
    pub doubtful: Vec<Site>,
    /// Comments and prose that speak of what is changed. They are left alone.
    pub mentions: Vec<Site>,
    pub patch: String,
    /// A secret near a site, or a file that may not be shown, was left out of the patch, so only [`Change::apply`] can apply it.
    pub patch_is_redacted: bool,
    #[serde(skip)]
    edits: Vec<FileEdit>,
}

impl Change {
    pub fn file_count(&self) -> usize {
        self.edits.len()
    }

    /// Changes every file or none. Once `stop` is set, it puts back those that it has changed.
    pub fn apply(&self, worktree: &Worktree, stop: &AtomicBool) -> Result<()> {
        ensure!(
            self.doubtful.is_empty(),
            "nothing was changed, because of {}; settle each with --include PATH:LINE or --skip PATH:LINE",
            text::count(self.doubtful.len(), "doubtful site")
        );
        apply::all(worktree, &self.edits, stop)
    }

    pub(super) fn add(&mut self, edit: FileEdit, reach: Reach) {
        let (patch, is_redacted) = if reach == Reach::Shown { edit.patch() } else { (String::new(), true) };
        self.patch += &patch;
        self.patch_is_redacted |= is_redacted;
        self.edits.push(edit);
    }

    /// For a file that is [`Reach::Outside`].
    pub(super) fn doubt_unreachable(&mut self, path: &str, choices: &mut Choices) {
        if choices.settle(path, &leftovers::WHOLE_FILE) != Some(Choice::Skip) {
            let reason =
                "denied to agents or behind a link out of the repository: skip it, and change it by hand";
            self.doubtful.push(describer(path, "")(&leftovers::WHOLE_FILE, Some(reason)));
        }
    }
}
