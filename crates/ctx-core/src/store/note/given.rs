//! A note that a command is given as a path, or on standard input.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ctx_text::redact;

use super::{SIZE_LIMIT, conflict};
use crate::Workspace;
use crate::base::git::Repo;
use crate::base::{files, scope};

/// The text of the file, or of `input` if the path is `-`. It is refused if any of it would be misread.
pub fn read_given(workspace: &Workspace, path: &Path, input: impl Read) -> Result<String> {
    let name = if path == "-" { "standard input".into() } else { path.to_string_lossy() };
    let context = || format!("cannot read {name}");
    let mut bytes = Vec::new();
    if path == "-" {
        input.take(SIZE_LIMIT + 1).read_to_end(&mut bytes).with_context(context)?;
    } else {
        // These are what the agent's shell has opened, under the agent's own rules.
        let is_stream = path == "/dev/stdin" || path.parent().is_some_and(|folder| folder == "/dev/fd");
        if scope::is_agent(&workspace.env) && !is_stream {
            check_for_agent(workspace, path)?;
        }
        let file = std::fs::File::open(workspace.env.cwd.join(path)).with_context(context)?;
        file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes).with_context(context)?;
    }
    ensure!(bytes.len() as u64 <= SIZE_LIMIT, "{name} is over the limit of 8 MB for a note");
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged {
        let line = 1 + text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count();
        bail!("line {line} of {name} is not UTF-8; save it as that and try again");
    }
    conflict::refuse(&name, &text)?;
    Ok(text.into_owned())
}

/// `init` lets these commands run unasked, so they read only what the agent could read unasked itself.
fn check_for_agent(workspace: &Workspace, path: &Path) -> Result<()> {
    scope::refuse_denied(workspace, &scope::denied(workspace)?, path)?;
    let real = files::resolve(&workspace.env.cwd.join(path));
    ensure!(!redact::is_secret_file(&real), "{} holds secrets", path.display());
    ensure!(
        is_agents_own(workspace, &real),
        "{} is outside this project, so ctx does not read it for an agent; the user can run the command",
        path.display()
    );
    Ok(())
}

/// Its worktree, this project's notes, its plans and its temporary files.
fn is_agents_own(workspace: &Workspace, real: &Path) -> bool {
    let env = &workspace.env;
    let is_in = |folder: &Path| real.starts_with(files::resolve(folder));
    if is_in(&env.store) {
        return is_in(&workspace.store());
    }
    let is_plan = env.is_agents_plan(real);
    // A home or another project may itself lie in a temporary folder.
    let is_scratch = |temp: &Path| {
        let temp = files::resolve(temp);
        let is_below = |folder: &Path| is_in(folder) && files::resolve(folder).starts_with(&temp);
        let repo = real.parent().and_then(Repo::discover);
        is_in(&temp) && !is_below(&env.user_home) && !repo.is_some_and(|repo| is_below(&repo.worktree))
    };
    let temps = [Some(env.temp_dir.as_path()), env.agent.temp_dir.as_deref(), Some(Path::new("/tmp"))];
    is_in(&workspace.root) || is_plan || temps.into_iter().flatten().any(is_scratch)
}
