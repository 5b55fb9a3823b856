//! Tells an agent, once, that it is about to edit or commit what another live agent has edited.

use anyhow::Result;
use ctx_text::{command, shell, text};

use super::visit::Visit;
use crate::base::ids;
use crate::capture::host::Use;
use crate::state::neighbours;
use crate::store::journal::{Event, What};

const TOLD: &str = "neighbours";
const NAMED: usize = 6;

pub fn before_tool(visit: &mut Visit, intent: &Use) -> Result<()> {
    let workspace = &visit.workspace;
    let edited: Option<Vec<_>> = match intent {
        Use::Edit(paths) => Some(paths.iter().map(|path| workspace.relative(&visit.locate(path))).collect()),
        Use::Run(line) if line.contains("git") && takes_every_change(line) => None,
        _ => return Ok(()),
    };
    let mut told: Vec<String> = visit.conversation.told(TOLD);
    let before = told.len();
    for other in neighbours::of(workspace, Some(&visit.conversation.id)) {
        let mut is_news = |path: &&String| {
            let key = ids::hash(&[&other.conversation, if edited.is_some() { path } else { "" }]);
            let is_news =
                edited.as_ref().is_none_or(|edited| edited.contains(path)) && !told[..before].contains(&key);
            told.extend(is_news.then_some(key));
            is_news
        };
        let paths: Vec<_> = other.files.iter().filter(&mut is_news).take(NAMED).map(String::as_str).collect();
        if !paths.is_empty() {
            let advice = match edited {
                Some(_) => "Read it again before you edit, and keep its changes.",
                None => "This command takes in its changes too; name your own files instead.",
            };
            let fact = format!(
                "Another live agent ({}) in this worktree has edited {}.",
                other.host,
                paths.join(", ")
            );
            visit.tell_model(text::framed("agents", &format!("{fact} {advice}")));
            visit.tell_user(fact);
        }
    }
    if told.len() > before { visit.conversation.set_told(TOLD, &told) } else { Ok(()) }
}

pub fn after_tool(visit: &mut Visit, stored: &[Event]) -> Result<()> {
    let has_edited = stored.iter().any(|event| matches!(event.what, What::Edit { .. }));
    if has_edited { neighbours::note_edit(&visit.workspace, &visit.conversation.id) } else { Ok(()) }
}

/// `git commit -a`, `git add -A` and `git stash` do not ask whose a change is.
fn takes_every_change(line: &str) -> bool {
    let has_flag = |flags: &[&str], short: char| {
        flags.iter().any(|flag| {
            *flag == "--all"
                || (flag.starts_with('-')
                    && !flag.starts_with("--")
                    && flag.contains(short)
                    && !flag.contains(' '))
        })
    };
    command::steps(&shell::calls(line)).any(|words| match &words[..] {
        ["git", "commit", flags @ ..] => has_flag(flags, 'a'),
        ["git", "add", flags @ ..] => has_flag(flags, 'A') || has_flag(flags, 'u') || flags.contains(&"."),
        ["git", "stash"] | ["git", "stash", "-u"] | ["git", "reset", "--hard", ..] => true,
        _ => false,
    })
}
