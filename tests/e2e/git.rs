//! Git never fetches for ctx, runs no command of a repository's, and takes no lock.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use ctx_core::base::git::{Log, Repo};

use crate::agent::{Agent, check};
use crate::sandbox::{Sandbox, run};

fn script(sandbox: &Sandbox, path: &str, body: &str) -> PathBuf {
    let path = sandbox.write(path, format!("#!/bin/sh\n{body}\n"));
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    path
}

/// A command that leaves the file `ran` in the home folder.
fn telltale(sandbox: &Sandbox) -> String {
    format!("'{}'", script(sandbox, "../telltale", "echo \"$@\" >> \"$HOME/ran\"; exit 1").display())
}

fn touch(sandbox: &Sandbox, path: &str) {
    let file = std::fs::File::options().write(true).open(sandbox.cwd.join(path)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(1000)).unwrap();
}

fn add_code(sandbox: &Sandbox, value: u32) {
    sandbox.write("shop.py", format!("def total():\n    return {value}\n"));
    sandbox.write("docs/plans/cart.md", format!("# Cart\n\n## Next\n\n- Round to {value} cents\n"));
    sandbox.commit("Change the total");
}

fn use_everything(sandbox: &Sandbox) {
    let (mut agent, _) = Agent::start(sandbox);
    agent.prompt("Fix the total of the cart");
    agent.write("shop.py", "def total():\n    return 7\n");
    agent.ran("sed -i s/a/b/ README.md", 0, "");
    agent.reply("Fixed.");
    check(&agent.clear().model, &["Fix the total"]);
    for line in
        ["query cart", "pack total", "impact --diff", "impact --diff HEAD~1", "rename total sum", "review"]
    {
        sandbox.try_ctx(&line.split(' ').collect::<Vec<_>>());
    }
}

#[test]
fn no_command_of_the_repositorys_is_run_and_its_index_is_left_alone() {
    let app = Sandbox::new();
    let inner = app.repo("app/inner");
    for repo in [&inner, &app] {
        repo.write(".gitattributes", "*.py filter=a diff=a\n*.md filter=b\n");
        (1..3).for_each(|value| add_code(repo, value));
    }
    let signed = app.git(&["cat-file", "commit", "HEAD"]).replacen(
        "\n\n",
        "\ngpgsig -----BEGIN PGP SIGNATURE-----\n \n -----END PGP SIGNATURE-----\n\n",
        1,
    );
    let signed = run(app.command("git").args(["hash-object", "-wt", "commit", "--stdin"]), signed.as_bytes());
    app.git(&["update-ref", "HEAD", signed.success().trim()]);
    let command = telltale(&app);
    for repo in [&inner, &app] {
        for key in ["core.fsmonitor", "diff.a.textconv", "diff.a.command", "diff.external", "core.pager"] {
            repo.git(&["config", key, &command]);
        }
        repo.git(&["config", "gpg.program", command.trim_matches('\'')]);
        repo.git(&["config", "log.showSignature", "true"]);
        repo.git(&["config", "include.path", "more"]);
        repo.git(&["config", "-f", ".git/more", "filter.b.process", &command]);
        repo.git(&["config", "-f", ".git/more", "filter.b.required", "true"]);
        script(repo, ".git/hooks/post-index-change", &command);
        ["shop.py", "README.md", "docs/plans/cart.md"].iter().for_each(|path| touch(repo, path));
    }
    app.git(&["config", "filter.a.clean", &command]);
    inner.git(&["config", "filter.a.process", &command]);
    let index =
        || app.cwd.join(".git/index").metadata().map(|found| (found.ino(), found.mtime_nsec())).unwrap();
    let before = index();

    use_everything(&app);
    check(&app.ctx(&["impact", "--diff"]), &["total", "!README.md"]);
    assert!(!app.home.join("ran").exists(), "{}", app.read("../ran"));
    assert_eq!(index(), before);
    run(app.command("git").arg("status"), b"");
    assert!(app.home.join("ran").exists(), "plain git runs it");
}

#[test]
fn a_partial_clone_is_not_filled_even_by_an_older_git() {
    let app = Sandbox::new();
    (1..4).for_each(|value| add_code(&app, value));
    app.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = app.folder("clone");
    clone.git(&["clone", "-q", "--filter=tree:0", &format!("file://{}", app.cwd.display()), "."]);
    clone.git(&["config", "remote.origin.uploadpack", &telltale(&clone)]);
    clone.git(&["config", "protocol.file.allow", "always"]);
    let real = run(app.command("sh").args(["-c", "command -v git"]), b"").success();
    script(&clone, "../old/git", &format!("unset GIT_NO_LAZY_FETCH; exec '{}' \"$@\"", real.trim()));
    let bin = std::path::Path::new(env!("CARGO_BIN_EXE_ctx")).parent().unwrap();
    let old = clone.with("PATH", format!("{}/old:{}:/usr/bin:/bin", app.home.display(), bin.display()));

    use_everything(&old);
    assert!(!app.home.join("ran").exists());
    run(old.command("git").args(["log", "--name-only"]), b"");
    assert!(app.home.join("ran").exists(), "plain git fetches");
}

#[test]
fn git_is_stopped_at_its_deadline() {
    let app = Sandbox::new();
    // Git waits for ever for settings that are a pipe.
    app.git(&["config", "include.path", "pipe"]);
    run(app.command("mkfifo").arg(".git/pipe"), b"").success();
    let repo = || Repo::discover(&app.cwd).unwrap().until(Instant::now() + Duration::from_millis(50));
    assert_eq!(repo().run(["status"]).unwrap_err().to_string(), "git took too long");
    assert!(repo().log(Log { limit: 1, ..Log::default() }).is_err());
}
