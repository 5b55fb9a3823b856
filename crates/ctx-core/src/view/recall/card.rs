//! A past conversation in a few lines: what was asked, how it ended, and what became of its changes.

use std::time::{Duration, Instant};

use ctx_code::index::Purpose;
use ctx_text::quote::Quote;
use ctx_text::terms::Terms;
use ctx_text::{redact, text};

use crate::Workspace;
use crate::base::git::{Commit, Log};
use crate::index::related::Sources;
use crate::index::search::Hit;
use crate::state::digest::commands::Committed;
use crate::state::digest::{self, Digest, Turn};
use crate::state::worktree::MOST_PATHS;
use crate::view::topic::talk;

const ASKED_BYTES: usize = 150;
const CLOSING_BYTES: usize = 220;
const COMPARED_BYTES: usize = 500;
const FILES: usize = 3;
const COMMITS: usize = 2;
const REVERTS: usize = 100;
const REVERTING: &str = "This reverts commit";
const GIT_TIME: Duration = Duration::from_millis(400);

/// The lines under a conversation's title, each with its rank. Those of another project have only its matching words.
pub fn lines(sources: &Sources, hit: &Hit) -> Vec<(u32, String)> {
    let workspace = sources.workspace;
    let digest = (hit.origin == workspace.name()).then(|| digest::of_conversation(workspace, &hit.note.id));
    let Some(Ok(digest)) = digest else {
        return [(4, format!("\"{}\"", text::summary(&hit.snippet, 200)))]
            .into_iter()
            .chain(files(&hit.note.files))
            .collect();
    };
    let mut lines = Vec::new();
    let turn = nearest_turn(&digest, &hit.passage);
    if let Some(turn) = turn {
        let own = sources.index().own_words_in(&hit.note.id, turn.words.opening()).ok().flatten();
        let own = own.map(|own| Quote::of(&text::clip(&own, COMPARED_BYTES)));
        let asked = own.as_ref().unwrap_or(&turn.words).cut(ASKED_BYTES);
        if !asked.is_empty() && asked != hit.note.title {
            lines.push((7, format!("{}: {asked}", talk::speaker(turn))));
        }
        lines.extend(turn.reply().map(|reply| (3, format!("Agent: {}", reply.cut(CLOSING_BYTES)))));
    }
    let last = digest.turns().iter().rfind(|later| later.reply().is_some());
    if let Some(reply) = last.filter(|last| turn.is_none_or(|turn| last.at > turn.at)).and_then(Turn::reply) {
        lines.push((6, format!("Agent, at the end: {}", reply.cut(ASKED_BYTES))));
    }
    lines.extend(files(&hit.note.files));
    let since = |commit: &&Committed| turn.is_none_or(|turn| commit.at >= turn.at);
    let commits: Vec<_> = digest.commits.iter().filter(since).take(COMMITS).collect();
    if !commits.is_empty() {
        let labels: Vec<_> =
            commits.iter().map(|commit| commit.label(commit.subject != hit.note.title)).collect();
        lines.push((5, format!("Committed: {}", labels.join(", "))));
    }
    lines.extend(reverts(workspace, &digest, &commits).map(|line| (1, line)));
    lines
}

/// The turn that the passage is from, or the latest that is as like it.
fn nearest_turn<'a>(digest: &'a Digest, passage: &str) -> Option<&'a Turn> {
    let (wanted, turns) = (Terms::all_of(passage), digest.turns());
    let nearness = |turn: &Turn| {
        let quotes = [&turn.words].into_iter().chain(turn.reply());
        quotes.map(|quote| wanted.shared(&Terms::all_of(&quote.cut(COMPARED_BYTES)))).max()
    };
    if let [only] = turns { Some(only) } else { turns.iter().max_by_key(|turn| nearness(turn)) }
}

/// Source files come first.
pub fn files(paths: &[String]) -> Option<(u32, String)> {
    let mut sorted: Vec<_> = paths.iter().collect();
    sorted.sort_by_cached_key(|path| Purpose::of(path) != Purpose::Source);
    let shown: Vec<_> = sorted.iter().take(FILES).map(|path| text::clip_middle(path, 60)).collect();
    let more = if paths.len() > FILES { format!(" and {} more", paths.len() - FILES) } else { String::new() };
    (!paths.is_empty()).then(|| (4, format!("Files: {}{more}", shown.join(", "))))
}

/// The later commits that say that they revert its own or, if it made none, that revert something in its files.
fn reverts(workspace: &Workspace, digest: &Digest, commits: &[&Committed]) -> Option<String> {
    let repo = workspace.repo.as_ref().filter(|repo| repo.head().is_some())?.until(Instant::now() + GIT_TIME);
    let (mut saying, mut paths) = (Vec::new(), Vec::new());
    for Committed { hash, subject, .. } in commits {
        saying.extend((!hash.is_empty()).then(|| format!("{REVERTING} {hash}")));
        // A rebase changes the hash.
        saying.extend(["Revert", "Reapply"].map(|verb| format!("{verb} \"{subject}\"")));
    }
    if commits.is_empty() {
        saying.push(REVERTING.to_owned());
        paths.extend(digest.own_files().take(MOST_PATHS).map(|(path, _)| path.as_str()));
    }
    let lead = match commits {
        [] if paths.is_empty() => return None,
        [] => "A later revert changed its files:",
        _ => "Later reverted by",
    };
    let since = Some(digest.started?);
    let log =
        Log { limit: REVERTS, since, paths: &paths, saying: &saying, without_paths: true, ..Log::default() };
    let Ok(found) = repo.log(log) else {
        return (!commits.is_empty()).then(|| "Not checked against git.".to_owned());
    };
    let label = |Commit { hash, subject, .. }: &Commit| {
        text::summary(&redact::redact(&format!("{hash} \"{subject}\"")), 70)
    };
    let (first, later) = found.split_last()?;
    let then = later.first().map_or(String::new(), |last| format!(", then {}", label(last)));
    Some(format!("{lead} {}{then}", label(first)))
}
