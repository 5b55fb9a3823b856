//! What an agent's rules cannot see in a command's text, and so ctx checks as the command starts.

use std::time::Duration;

use anyhow::{Result, ensure};

use crate::base::denials::flags;
use crate::base::host::Host;
use crate::base::workspace::repo_around;
use crate::base::{files, scope};
use crate::capture::host::permissions;
use crate::store::journal;
use crate::store::thread::Conversation;
use crate::{Env, Workspace};

/// The commands that write, and run unasked or by a rule of the user's own. A flag among the words may stand anywhere.
#[rustfmt::skip]
const WRITING: &[&str] = &[
    "ledger update", "ledger new", "ledger done", "handoff create", "handoff mark", "resolve", "topic add",
    "topic switch", "work add", "work update", "work done", "rules mark", "pack --save-template",
    "rename --apply", "move --apply",
];
/// The commands that run unasked and show nothing of a project's notes.
const WITHOUT_NOTES: &[&str] = &["symbols", "impact", "edges", "doctor", "config"];

/// How far a transcript may be behind the conversation.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(200);

/// Refuses what an agent would do unasked beyond its own limits. `args` is without the program.
pub fn check(env: &Env, args: &[String]) -> Result<()> {
    Host::ALL.iter().try_for_each(|host| host.installer().check_command(env, args))?;
    follow_flags(env, args.first().is_some_and(|command| command == "mcp"))?;
    let args: Vec<_> = args.iter().map(String::as_str).take_while(|arg| *arg != "--").collect();
    let is = |command: &&str| permissions::is_command(&args, command);
    if !scope::is_agent(env) || permissions::ASKED_FLAGS.iter().any(is) {
        return Ok(());
    }
    if WRITING.iter().any(is) && is_planning(env) {
        // The user may have accepted the plan a moment ago.
        std::thread::sleep(TRANSCRIPT_LAG);
        ensure!(!is_planning(env), "this command writes, and plan mode is read-only; run it after the plan");
    }
    let is_unasked = args.is_empty() || permissions::HARMLESS.iter().any(is);
    if is_unasked && !WITHOUT_NOTES.iter().any(is) { ensure_own_project(env) } else { Ok(()) }
}

/// The hooks see to this, but they may be off or not installed.
fn follow_flags(env: &Env, is_server: bool) -> Result<()> {
    if !is_server && !scope::is_agent(env) {
        flags::lift_ended(env);
        return Ok(());
    }
    let known = env.agent.session.as_ref().and_then(|session| Conversation::load(env, &journal::id(session)));
    if known.is_some_and(|known| known.is_live(env.now())) { Ok(()) } else { flags::note(env) }
}

fn is_planning(env: &Env) -> bool {
    Host::ALL.iter().any(|host| host.installer().is_planning(env))
}

/// A change of folder must not do what `--all-projects` has to ask for.
fn ensure_own_project(env: &Env) -> Result<()> {
    let conversation = || Conversation::load(env, &journal::id(env.agent.session.as_ref()?));
    let began_in = conversation().map(|known| known.folder).or_else(|| env.agent_folder());
    let Some(began_in) = began_in.filter(|folder| folder.exists()) else { return Ok(()) };
    let cwd = files::resolve(&env.cwd);
    let repository = |folder| repo_around(env, folder).map(|repo| repo.common_dir);
    if cwd.starts_with(&began_in) || repository(&cwd).is_some_and(|here| Some(here) == repository(&began_in))
    {
        return Ok(());
    }
    let (own, here) = (Workspace::open(&env.at(began_in))?, Workspace::open(env)?);
    let is_linked = own.project.as_ref().is_some_and(|own| own.links.iter().any(|id| id == here.id()));
    ensure!(
        own.id() == here.id() || is_linked,
        "this conversation belongs to {}, and this folder does not; run ctx there, or ask the user to link the two \
         with `ctx project link`",
        own.root.display()
    );
    Ok(())
}
