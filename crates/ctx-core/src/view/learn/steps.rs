//! The sentences in which a plan says what it will do.

use ctx_text::lexicon::{Cue, Wording};
use ctx_text::markdown::{self, Block};
use ctx_text::terms::Terms;
use ctx_text::words::is_among;

use crate::store::note;

pub struct Step {
    /// From 1.
    pub line: usize,
    pub text: String,
}

/// In words. A longer heading or label is a step itself.
const LABEL: usize = 5;

/// Whether it is a heading or a label over what a plan only tells of.
fn is_aside(label: &str) -> bool {
    let wording = Wording::of(label);
    wording.word_count() <= LABEL && (wording.opens_with(Cue::Aside) || is_ban(label))
}

/// Whether it is a heading such as "Never" or "What we're not doing", whose entries say the opposite of their words.
pub fn is_ban(label: &str) -> bool {
    let wording = Wording::of(label);
    let subject = wording.find(Cue::Negation, usize::MAX).map(|cue| Terms::of(&label[cue.end..]));
    wording.word_count() <= LABEL && subject.is_some_and(|subject| subject.is_empty())
}

pub fn of_plan(plan: &str) -> Vec<Step> {
    let front = plan[..plan.len() - note::body(plan).len()].lines().count();
    let mut steps: Vec<Step> = Vec::new();
    // The depth of the heading that is being passed over; a label is deeper than any heading.
    let (mut skipped, mut is_shell, mut is_wrapping) = (None::<usize>, false, false);
    for (index, line) in (front..).zip(markdown::lines(note::body(plan))) {
        let (words, entry) = (line.raw.trim(), line.text);
        let was_wrapping = std::mem::take(&mut is_wrapping);
        if line.block == Block::Fence {
            is_shell = entry.is_empty() || is_among(entry, "sh bash shell zsh console");
        }
        if line.is_code() {
            let command = words.trim_start_matches("$ ");
            if is_shell && skipped.is_none() && super::guard::is_command(command) {
                steps.push(Step { line: index + 1, text: format!("`{command}`") });
            }
            continue;
        }
        let depth = if let Block::Heading(level) = line.block { level } else { 0 };
        let entry = if depth > 0 { markdown::without_list_mark(entry) } else { entry };
        let is_listed = line.block == Block::Item || depth > 0;
        let text = entry.trim_start_matches("[ ] ").replace("**", "");
        let is_label = !is_listed && text.ends_with(':');
        let depth = if is_label && depth == 0 { 7 } else { depth };
        if depth > 0 && skipped.is_none_or(|skipped| depth <= skipped) {
            skipped = is_aside(&text).then_some(depth);
        } else if skipped == Some(7) && !is_listed && !words.is_empty() && line.indent() == 0 {
            skipped = None;
        }
        let is_told = text.split_once(": ").is_some_and(|(label, _)| is_aside(label));
        let is_done = entry.starts_with("[x]") || entry.starts_with("[X]") || entry.starts_with("~~");
        let is_title = depth == 1 || (is_label && Wording::of(&text).word_count() <= LABEL);
        if skipped.is_some()
            || is_title
            || is_told
            || is_done
            || text.is_empty()
            || words.starts_with(['>', '|', '<'])
        {
            continue;
        }
        is_wrapping = depth == 0;
        match steps
            .last_mut()
            .filter(|_| was_wrapping && !is_listed && depth == 0 && !text.starts_with(char::is_uppercase))
        {
            Some(step) => step.text += &format!(" {text}"),
            None => steps.push(Step { line: index + 1, text }),
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    #[test]
    fn leaves_out_what_is_only_told_of() {
        let plan = "---\na: b\n---\n# Cache\n## Precedent\n- Failed: polling\n### More\nx\n## Steps\n1. Do not\n   poll\n- [x] Old\n\
            Avoid:\n- locks\n\nThen test.\n```sh\n# note\nnpm ci\n```\n```rust\ngo run\n```";
        let steps: Vec<_> =
            super::of_plan(plan).into_iter().map(|step| format!("{} {}", step.line, step.text)).collect();
        assert_eq!(steps, ["9 Steps", "10 Do not poll", "16 Then test.", "19 `npm ci`"]);
    }
}
