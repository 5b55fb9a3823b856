//! The answers that `ctx resolve --answer` has given to questions.

use ctx_text::text;

use crate::Workspace;
use crate::base::ids;
use crate::store::records::{Records, Verdict};

/// For each question, "question → answer" if it has one. `owners` are the notes that may hold a copy of it: the
/// answer is kept only with the copy that was named.
pub fn answered(workspace: &Workspace, questions: &[&str], owners: &[&str]) -> Vec<Option<String>> {
    if questions.is_empty() {
        return Vec::new();
    }
    let copies = |question: &str| owners.iter().map(|owner| ids::item(owner, question)).collect::<Vec<_>>();
    let records = Records::load_for(workspace, questions.iter().flat_map(|question| copies(question)));
    let line = |question: &&str| {
        let copies = copies(question);
        if copies.iter().any(|copy| records.is_forgotten(copy)) {
            return None;
        }
        let given = copies.iter().filter_map(|copy| records.0.get(copy)).flatten();
        let answers = given.filter_map(|record| match &record.verdict {
            Verdict::Closed { answer } => Some((record.at, answer.as_ref()?)),
            _ => None,
        });
        Some(decision(question, answers.max_by_key(|(at, _)| *at)?.1))
    };
    questions.iter().map(line).collect()
}

pub fn decision(question: &str, answer: &str) -> String {
    format!("{} → {answer}", text::summary(question, 120))
}
