//! A project's beads: where they are kept, and what `bd` or its export says of them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ctx_text::redact::redact;
use ctx_text::text;
use tempfile::NamedTempFile;

use super::Faults;
use crate::Workspace;
use crate::base::git::Repo;
use crate::base::{files, scope};
use crate::store::note::{Note, beads};

const FOLDER: &str = ".beads";
const REDIRECT: &str = ".beads/redirect";
const EXPORT: &str = "issues.jsonl";
const PATIENCE: Duration = Duration::from_secs(15);
/// These outrank the repository's own settings, so that `bd` starts no server, writes no copy and stays on this machine.
const BD_SETTINGS: &[(&str, &str)] = &[
    ("BEADS_DOLT_AUTO_START", "0"),
    ("BEADS_DOLT_SERVER_HOST", "127.0.0.1"),
    ("BD_BACKUP_ENABLED", "false"),
    // Even with `--readonly`, beads 1.0.3 would write its export and `git add` it.
    ("BD_EXPORT_AUTO", "false"),
    ("BD_OTEL_METRICS_URL", ""),
    ("BD_OTEL_STDOUT", "false"),
    ("BD_DISABLE_METRICS", "1"),
];

pub struct Tracker<'a> {
    home: &'a Workspace,
    folder: PathBuf,
}

impl<'a> Tracker<'a> {
    /// As `bd` finds it: the worktree's own, the one that it redirects to, or the main worktree's.
    pub fn find(home: &'a Workspace) -> Result<Option<Self>> {
        let folder_in = |root: &Path| files::inside(root, FOLDER).ok().filter(|folder| folder.is_dir());
        let main = home.repo.as_ref().filter(|repo| repo.git_dir != repo.common_dir).and_then(|repo| {
            let root = repo.common_dir.parent().filter(|_| repo.common_dir.ends_with(".git"))?;
            folder_in(root)
        });
        let folder = match (redirect(home)?, folder_in(&home.root), main) {
            (Some(target), ..) => Some(target),
            // Git checks out the settings and the export in each worktree, but not the database.
            (None, Some(own), Some(main)) if !has_database(&own) && has_database(&main) => Some(main),
            (None, own, main) => own.or(main),
        };
        Ok(folder.map(|folder| Self { home, folder }))
    }

    /// The file that older versions of beads always keep, and newer ones if asked to.
    pub fn export(&self) -> Option<PathBuf> {
        let path = self.folder.join(EXPORT);
        files::inside(self.folder.parent()?, &path).ok().filter(|path| path.is_file())
    }

    /// From `bd` if it is installed and has any, else from the export.
    pub fn read(&self, faults: &mut Faults) -> Result<Vec<Note>> {
        self.refuse_denied()?;
        let has_export = self.export().is_some();
        match self.ask_bd(faults) {
            Ok(Some(notes)) if !notes.is_empty() || !has_export => return Ok(notes),
            Ok(None) if !has_export => {
                bail!("{} has no {EXPORT}, and `bd` is not installed", self.home.relative(&self.folder))
            }
            Ok(_) => {}
            Err(error) if has_export => {
                faults.0.push(format!("beads are read from {EXPORT}, which may be out of date: {error:#}"));
            }
            Err(error) => return Err(error),
        }
        self.read_export(faults)
    }

    /// For hooks, which cannot wait for `bd`.
    pub fn read_export(&self, faults: &mut Faults) -> Result<Vec<Note>> {
        self.refuse_denied()?;
        let Some(path) = self.export() else { return Ok(Vec::new()) };
        beads::read_rows(&path, &self.home.relative(&path), &path, &mut faults.0)
    }

    /// The beads are another tool's, and an agent's settings may keep them from it.
    fn refuse_denied(&self) -> Result<()> {
        if !scope::is_agent(&self.home.env) {
            return Ok(());
        }
        let denied = scope::denied(self.home)?;
        let folders = [&self.home.root.join(FOLDER), &self.folder];
        folders.iter().try_for_each(|folder| scope::refuse_denied(self.home, &denied, &folder.join(EXPORT)))
    }

    /// `None` if it is not installed.
    fn ask_bd(&self, faults: &mut Faults) -> Result<Option<Vec<Note>>> {
        let scratch =
            || NamedTempFile::new_in(&self.home.env.temp_dir).context("cannot keep what `bd` prints");
        let (rows, complaints) = (scratch()?, scratch()?);
        let mut bd = Command::new("bd");
        bd.args(["export", "--readonly", "--sandbox"]).current_dir(&self.home.root);
        bd.envs(BD_SETTINGS.iter().copied());
        bd.env("BEADS_DIR", &self.folder).env_remove("BEADS_DB").env_remove("BD_DB");
        let mut child =
            match bd.stdin(Stdio::null()).stdout(rows.reopen()?).stderr(complaints.reopen()?).spawn() {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                child => child.context("cannot run `bd`")?,
            };
        let deadline = Instant::now() + PATIENCE;
        while child.try_wait()?.is_none() {
            if Instant::now() > deadline {
                child.kill()?;
                child.wait()?;
                bail!("`bd export` gave no answer in {} seconds", PATIENCE.as_secs());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        let complaint = files::read_text(complaints.path())?.unwrap_or_default();
        ensure!(child.wait()?.success(), "`bd export` failed: {}", text::summary(&redact(&complaint), 300));
        beads::read_rows(rows.path(), "what `bd export` prints", &self.folder.join(EXPORT), &mut faults.0)
            .map(Some)
    }
}

fn has_database(folder: &Path) -> bool {
    ["embeddeddolt", "dolt", "beads.db"].iter().any(|name| folder.join(name).exists())
}

/// The folder that the worktree's redirect names. One that came with a clone may not lead out of the repository.
fn redirect(home: &Workspace) -> Result<Option<PathBuf>> {
    if !home.root.join(REDIRECT).is_file() {
        return Ok(None);
    }
    let text = files::read_text(&files::inside(&home.root, REDIRECT)?)?.unwrap_or_default();
    let Some(named) = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'))
    else {
        return Ok(None);
    };
    let target = home.root.join(named).canonicalize().ok().filter(|target| target.is_dir());
    let target = target.with_context(|| format!("{REDIRECT} names no folder"))?;
    // `bd` is given the target, and would follow one more redirect from there, unchecked.
    ensure!(!target.join("redirect").exists(), "{REDIRECT} names a folder that redirects again");
    let may_lead_there = |repo: &Repo| {
        Repo::discover(&target).is_some_and(|other| other.common_dir == repo.common_dir)
            || repo.line(["ls-files", "--others", "--", REDIRECT]).is_some()
    };
    ensure!(
        target.starts_with(&home.root) || home.repo.as_ref().is_some_and(may_lead_there),
        "{REDIRECT} leads outside the repository, which only one that git does not track may"
    );
    Ok(Some(target))
}
