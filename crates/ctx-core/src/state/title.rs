//! The best name that exists for what a digest shows.

use ctx_text::quote::Quote;
use ctx_text::text;

use crate::Time;
use crate::state::digest::{Digest, Opener, Said, Turn};

pub const LENGTH: usize = 80;
/// The scribe writes its title and its goal in one line, with this between them.
pub const BEFORE_GOAL: &str = " — ";

/// The plan's title, a commit's subject, the agent's own title, or the request that led to the edits. While there is
/// work since the last commit, only what names that work counts.
pub fn of(digest: &Digest) -> Option<String> {
    observed(digest).or_else(|| {
        let leading = leading(digest, last_commit_before_more(digest));
        // An agent names a conversation after its first prompt, which may have been a warm-up.
        let is_current =
            |title: &&Said| digest.files.is_empty() || leading.is_none_or(|turn| turn.at <= title.at);
        let given = digest.title.as_ref().filter(is_current).map(|title| title.text.as_str());
        Some(text::summary(given.or(leading.map(|turn| turn.words.opening()))?, LENGTH))
    })
}

/// The same without what the user typed.
pub fn observed(digest: &Digest) -> Option<String> {
    let since = last_commit_before_more(digest);
    let plan =
        digest.plan.as_ref().filter(|plan| Some(plan.at) > since || digest.open_todos().next().is_some());
    let plan = plan.and_then(|plan| plan.text.lines().find(|line| line.contains(char::is_alphanumeric)));
    let commit = digest.commits.iter().rev().max_by_key(|commit| commit.edits).filter(|_| since.is_none());
    let name = plan
        .map(|line| line.trim_start_matches(['#', ' ']))
        .or(commit.map(|commit| commit.subject.as_str()))?;
    Some(text::summary(name, LENGTH))
}

/// For what is left of a request without its boilerplate.
pub fn of_own_words(words: &str) -> String {
    text::summary(Quote::of(words.lines().next().unwrap_or_default()).opening(), LENGTH)
}

/// When the last commit was made, if a later turn has edited something.
fn last_commit_before_more(digest: &Digest) -> Option<Time> {
    let committed = digest.commits.last()?.at;
    digest.turns().iter().any(|turn| turn.at > committed && turn.edits > 0).then_some(committed)
}

/// The request behind the first turn that did a fair share of the edits or, without edits, the first with a subject.
fn leading(digest: &Digest, since: Option<Time>) -> Option<&Turn> {
    let turns = digest.turns();
    let edits = |turn: &Turn| if Some(turn.at) > since { turn.edits } else { 0 };
    let is_request = |turn: &&Turn| matches!(turn.opener, Opener::Request(_));
    let has_subject = |turn: &&Turn| is_request(turn) && !turn.is_short;
    let most = turns.iter().map(edits).max().filter(|most| *most > 0);
    let working = most.and_then(|most| turns.iter().position(|turn| 3 * edits(turn) >= most));
    let behind = working.and_then(|working| turns[..=working].iter().rfind(has_subject));
    behind.or_else(|| turns.iter().find(has_subject)).or_else(|| turns.iter().find(is_request))
}
