//! The one place where git is started. It never fetches, runs no command that a repository names, takes no lock and is
//! stopped at a deadline.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use super::Repo;
use crate::files;

/// For callers that set no deadline of their own.
const PATIENCE: Duration = Duration::from_secs(30);

const SETTINGS: &[&str] = &[
    // Commands. Older gits would take `false` for the name of the monitor.
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "gpg.program=false",
    "gpg.ssh.program=false",
    "gpg.x509.program=false",
    "log.showSignature=false",
    // A submodule has settings of its own.
    "diff.submodule=short",
    "status.submoduleSummary=false",
    "submodule.recurse=false",
    // `git diff` would lock the index in spite of `--no-optional-locks`.
    "diff.autoRefreshIndex=false",
    // The form of the output.
    "color.ui=false",
    "core.quotePath=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showRoot=true",
    "status.branch=false",
];

/// Set when ctx is started from one of git's own hooks, and then about another repository.
const INHERITED: &[&str] =
    &["GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG"];

/// What git prints for arguments that start with its verb, given `input` to read.
pub(super) fn output(
    repo: &Repo,
    args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    input: Option<String>,
) -> Result<Vec<u8>> {
    let deadline = repo.deadline.unwrap_or_else(|| Instant::now() + PATIENCE);
    let mut args = args.into_iter();
    let verb = args.next().context("git was given nothing to do")?;
    let mut git = command(repo);
    for mut setting in filter_settings(repo, deadline)? {
        setting.push("=");
        git.arg("-c").arg(setting);
    }
    git.arg(&verb).args(guards(verb.as_ref())).args(args);
    finish(git, input, deadline)
}

fn command(repo: &Repo) -> Command {
    let mut git = Command::new("git");
    git.args(["--no-pager", "--no-optional-locks", "--literal-pathspecs", "-C"]).arg(&repo.worktree);
    git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    for name in INHERITED {
        git.env_remove(name);
    }
    // A git too old for the first still cannot reach a remote, since the second allows no transport.
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
    git
}

/// What no setting can switch off. To tell whether a submodule is dirty, git would run in it.
fn guards(verb: &OsStr) -> &'static [&'static str] {
    match verb.to_str().unwrap_or_default() {
        "diff" | "diff-files" | "diff-index" | "diff-tree" | "log" | "show" => {
            &["--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"]
        }
        "blame" => &["--no-textconv"],
        "status" => &["--ignore-submodules=dirty"],
        _ => &[],
    }
}

/// The repository's own settings that name a filter's command. They can only be emptied one by one. The user's own
/// filters stay, since without Git LFS its files would look edited.
fn filter_settings(repo: &Repo, deadline: Instant) -> Result<Vec<OsString>> {
    let mut settings = Vec::new();
    for config in [repo.common_dir.join("config"), repo.git_dir.join("config.worktree")] {
        let text = files::read_text(&config)?.unwrap_or_default().to_ascii_lowercase();
        if !["[filter", "[lfs", "[include"].iter().any(|section| text.contains(section)) {
            continue;
        }
        let mut git = command(repo);
        git.args(["config", "-z", "--name-only", "--includes", "--list", "--file"]).arg(&config);
        for name in finish(git, None, deadline)?.split(|byte| *byte == 0) {
            if name.starts_with(b"filter.") || name.starts_with(b"lfs.extension.") {
                ensure!(!name.contains(&b'='), "{} has a filter with = in its name", config.display());
                settings.push(OsString::from_vec(name.to_vec()));
            }
        }
    }
    Ok(settings)
}

fn finish(mut git: Command, input: Option<String>, deadline: Instant) -> Result<Vec<u8>> {
    ensure!(Instant::now() < deadline, "git took too long");
    git.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
    git.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = git.spawn().context("cannot run git")?;
    if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
        std::thread::spawn(move || stdin.write_all(input.as_bytes()));
    }
    let (pid, (sender, receiver)) = (Pid::from_child(&child), mpsc::channel());
    std::thread::spawn(move || sender.send(child.wait_with_output()));
    let waited = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    let output =
        waited.inspect_err(|_| _ = kill_process(pid, Signal::KILL)).context("git took too long")??;
    ensure!(output.status.success(), "git failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
