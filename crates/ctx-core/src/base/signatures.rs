//! Which checkout wrote each private note, so that the note can go with it if the project is split.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::workspace::Workspace;
use crate::base::{files, ids};

/// In a project's store: lines of a signature and a checkout's id.
pub const SIGNATURES: &str = "signatures";

impl Workspace {
    /// Notes that this checkout has written a file. Any outside the project's private store is passed over.
    pub fn sign(&self, path: &Path) -> Result<()> {
        let checkout =
            self.project.as_ref().zip(self.repo.as_ref()).and_then(|(own, repo)| own.checkout(repo));
        let Some(checkout) = checkout.filter(|_| path.starts_with(self.store())) else { return Ok(()) };
        self.append_signature(path, &checkout.id)
    }

    /// Gives a file that was renamed the author that it had.
    pub(crate) fn sign_as(&self, path: &Path, former: &Path) -> Result<()> {
        let (text, former) = (files::read_text(&log(self))?.unwrap_or_default(), self.signature_of(former));
        let author = text.lines().find_map(|line| line.strip_prefix(&former)?.strip_prefix(' '));
        author.map_or(Ok(()), |author| self.append_signature(path, author))
    }

    fn append_signature(&self, path: &Path, checkout: &str) -> Result<()> {
        let (log, line) = (log(self), format!("{} {checkout}\n", self.signature_of(path)));
        let file = std::fs::File::options().create(true).append(true).open(&log);
        file.and_then(|mut file| file.write_all(line.as_bytes()))
            .with_context(|| format!("cannot write {}", log.display()))
    }

    /// A hash, since a file's name may have words that are later forgotten.
    pub(crate) fn signature_of(&self, path: &Path) -> String {
        ids::hash(&[&files::relative(&self.store(), path)])
    }

    /// Notes that this checkout has linked its project with another.
    pub(crate) fn sign_link(&self, other: &str) -> Result<()> {
        files::create_folder(&self.store())?;
        self.sign(&self.link_path(other))
    }

    /// What stands for a link among the signatures.
    pub(crate) fn link_path(&self, other: &str) -> PathBuf {
        self.store().join("links").join(other)
    }

    /// The checkouts that have written each file, by its signature, the first one first.
    pub(crate) fn authors(&self) -> Result<HashMap<String, Vec<String>>> {
        let (text, mut authors) = (files::read_text(&log(self))?.unwrap_or_default(), HashMap::new());
        for (signature, checkout) in text.lines().filter_map(|line| line.split_once(' ')) {
            authors.entry(signature.to_owned()).or_insert_with(Vec::new).push(checkout.to_owned());
        }
        Ok(authors)
    }
}

fn log(workspace: &Workspace) -> PathBuf {
    workspace.store().join(SIGNATURES)
}
