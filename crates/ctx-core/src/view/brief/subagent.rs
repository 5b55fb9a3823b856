//! What a subagent is told: what the user wants kept in mind, and nothing of the task.

use ctx_text::budget::{self, Section};
use ctx_text::text;

use super::{WRAPPER, size};
use crate::Workspace;
use crate::state::standing::Standing;
use crate::store::memory;
use crate::store::note::Role;

const LIMIT: usize = 2_000;
const LINE: usize = 300;

/// The memories, the thread's written constraints and the user's words that may still hold. Under pressure each list
/// keeps its latest.
pub fn for_subagent(workspace: &Workspace, standing: Option<&Standing>) -> Option<String> {
    let ranked = |first: u32, latest_first: Vec<String>| {
        let mut lines: Vec<_> = (first..).step_by(3).zip(latest_first).collect();
        lines.reverse();
        lines
    };
    let line = |words: &str| format!("- {}", text::summary(words, LINE));
    let memories = memory::memories(workspace).iter().map(|note| line(&note.text)).collect();
    let written = standing.iter().flat_map(|standing| standing.written(Role::Constraint)).rev().map(|item| {
        line(&item.text)
            + &item
                .source
                .as_ref()
                .map(|source| format!(" [from {}]", text::summary(source, 80)))
                .unwrap_or_default()
    });
    let turns = standing.iter().flat_map(|standing| standing.digest.turns()).rev();
    let lasting = turns.filter(|turn| turn.is_typed() && turn.words.lasting_len() > 0);
    let said = lasting.map(|turn| format!("  User: {}", turn.words.lasting().cut(LINE)));
    let sections = [
        Section::new("The user asked every agent to keep these in mind:", ranked(1, memories)),
        Section::new("Standing instructions:", ranked(0, written.collect())),
        Section::new(
            "From what the user told the main agent, in order; later lines outrank earlier ones:",
            ranked(2, said.collect()),
        ),
    ];
    let body = budget::fit(&sections, LIMIT - WRAPPER, size);
    (!body.is_empty()).then(|| text::framed("keep", &body))
}
