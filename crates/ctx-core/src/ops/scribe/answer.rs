//! The model's answer as a ledger's lines.

use ctx_text::text;
use serde::Deserialize;

use crate::state::title;
use crate::store::note::Role;
use crate::store::thread::ledger;

const MOST_LINES: usize = 6;
const LINE: usize = 300;

#[derive(Deserialize)]
struct Notes {
    title: String,
    goal: String,
    decisions: Vec<String>,
    constraints: Vec<String>,
    dead_ends: Vec<String>,
    corrections: Vec<String>,
    next: Option<String>,
}

/// `None` unless the answer holds the whole object, with a title and a goal. A code fence around it does no harm.
pub fn lines(answer: &str) -> Option<Vec<(Role, String)>> {
    let notes: Notes = serde_json::from_str(answer.get(answer.find('{')?..=answer.rfind('}')?)?).ok()?;
    let clean = |words: &str, limit| text::summary(&ledger::as_line(words), limit);
    let (name, goal) =
        (clean(&notes.title, title::LENGTH).replace(title::BEFORE_GOAL, ": "), clean(&notes.goal, LINE));
    if name.is_empty() || goal.is_empty() {
        return None;
    }
    let mut lines = vec![(Role::Goal, format!("{name}{}{goal}", title::BEFORE_GOAL))];
    for (role, list) in [
        (Role::Decision, notes.decisions),
        (Role::Constraint, notes.constraints),
        (Role::Failed, notes.dead_ends),
        (Role::Learning, notes.corrections),
        (Role::Next, Vec::from_iter(notes.next)),
    ] {
        let list = list.iter().map(|words| clean(words, LINE)).filter(|words| !words.is_empty());
        lines.extend(list.take(MOST_LINES).map(|words| (role, words)));
    }
    Some(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: &str = r#"{"title": "Config", "goal": "Löad it", "decisions": ["TOML,\nnot INI", " "], "constraints": [],
        "dead_ends": [], "corrections": [], "next": ""}"#;

    #[test]
    fn only_a_whole_answer_gives_lines() {
        let expected =
            [(Role::Goal, "Config — Löad it".to_owned()), (Role::Decision, "TOML, not INI".to_owned())];
        assert_eq!(lines(&format!("Here:\n```json\n{WHOLE}\n```")).unwrap(), expected);
        for (end, _) in WHOLE.char_indices() {
            assert_eq!(lines(&WHOLE[..end]), None);
            assert_eq!(lines(&WHOLE[end..]).is_some(), end == 0);
        }
        for (right, wrong) in
            [("Löad it", ""), ("\"dead_ends\": [],", ""), ("[]", "\"none\""), (WHOLE, "} {")]
        {
            assert_eq!(lines(&WHOLE.replace(right, wrong)), None, "{wrong}");
        }
    }
}
