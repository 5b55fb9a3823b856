//! Turns a cluster of lessons into a draft: its words, its kind, its guard and the paths that it is about.

use std::collections::BTreeMap;
use std::path::Path;

use ctx_text::lexicon::Wording;
use ctx_text::text;

use super::cluster::Field;
use super::guard::{self, Guard};
use super::lesson::{Lesson, LessonKind, instructs};
use super::{ProposalKind, is_among};

pub const FAILED_BEFORE: &str = "Do not repeat this failed approach: ";

pub struct RuleDraft {
    pub kind: ProposalKind,
    pub text: String,
    pub guard: Option<Guard>,
    pub paths: Vec<String>,
}

/// `None` if the lessons only state facts. The words come from the members in `own`.
pub fn draft(field: &Field, members: &[usize], own: &[usize], root: &Path) -> Option<RuleDraft> {
    const WEIGHED: usize = 50;
    let latest = |members: &[usize]| {
        members.iter().rev().take(WEIGHED).map(|at| &field.lessons[*at]).collect::<Vec<_>>()
    };
    let lessons = latest(members);
    let most = |test: &dyn Fn(&Lesson) -> bool| {
        2 * lessons.iter().filter(|lesson| test(lesson)).count() > lessons.len()
    };
    let advises =
        |lesson: &Lesson| lesson.is_setback() || lesson.kind == LessonKind::Worked || instructs(&lesson.text);
    let is_skill = most(&|lesson| is_procedure(lesson));
    if !is_skill && !most(&advises) {
        return None;
    }
    let sum = field.sum(members);
    let merit = |at: &usize| {
        let lesson = &field.lessons[*at];
        let fits = if is_skill { is_procedure(lesson) } else { instructs(&lesson.text) };
        // Numbers and asides tie an account to the day on which it was written.
        let anecdotal = lesson.fix.is_none()
            && (lesson.text.split(' ').any(|word| word.starts_with(|c: char| c.is_ascii_digit()))
                || Wording::of(&lesson.text).has_any(&["thats fine", "this file", "let me", "update the"]));
        let excess =
            0.15 * f32::from(anecdotal && !is_skill) + lesson.text.len().saturating_sub(160) as f32 / 1_000.0;
        field.points[*at].likeness(&sum) + 0.15 * f32::from(fits) + 0.1 * f32::from(advises(lesson)) - excess
    };
    let best =
        &field.lessons[*own.iter().rev().take(WEIGHED).max_by(|a, b| merit(a).total_cmp(&merit(b)))?];
    let guard = shared_guard(&lessons).filter(|guard| latest(own).iter().any(|lesson| names(lesson, guard)));
    let kind = match &guard {
        _ if is_skill => ProposalKind::Skill,
        Some(guard) if guard.is_narrow() => ProposalKind::Hook,
        _ => ProposalKind::Rule,
    };
    let text = if is_skill { procedure(&best.text) } else { wording(best) };
    let is_local = own.len() == members.len() && kind == ProposalKind::Rule;
    Some(RuleDraft { kind, text, guard, paths: if is_local { paths(&lessons, root) } else { Vec::new() } })
}

fn wording(lesson: &Lesson) -> String {
    let text = text::summary(&lesson.text, 500);
    let mut rest = text.as_str();
    while let Some((word, after)) = rest.split_once(' ') {
        let filler = word.trim_end_matches([',', '.', '!', ':']).to_lowercase();
        let is_filler = is_among(&filler, "ok okay please also and but again actually nope note")
            || (filler.len() < word.len() && is_among(&filler, "no wrong"));
        if !is_filler {
            break;
        }
        rest = after;
    }
    let end = if rest.ends_with(['.', '!', '…', '。']) { "" } else { "." };
    let wording = Wording::of(rest);
    let is_order = wording.opens_with_any(&["never", "dont", "do not", "avoid", "always", "use"])
        || wording.has_any(&["cant use", "cannot use"]);
    match lesson.kind {
        LessonKind::Failed if !is_order => format!("{FAILED_BEFORE}{rest}{end}"),
        LessonKind::Worked if !is_order => format!("Do what has worked here before: {rest}{end}"),
        LessonKind::Correction => format!("{}{end}", capitalised(rest)),
        _ => format!("{rest}{end}"),
    }
}

fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

fn is_procedure(lesson: &Lesson) -> bool {
    let steps = steps(&lesson.text);
    let commands =
        ctx_text::markdown::code_spans(&lesson.text).filter(|span| guard::is_command(span)).count();
    !matches!(lesson.kind, LessonKind::Failed | LessonKind::Fix)
        && (steps.len() >= 3 || (steps.len() == 2 && commands >= 2))
}

/// The steps of "first A, B, then C", of "A → B → C" or of a numbered list; one step if it is none of these.
fn steps(text: &str) -> Vec<String> {
    let is_ordered = Wording::of(text).has_any(&["then", "finally", "afterwards"])
        || text.contains(" → ")
        || text.contains("2. ");
    let (mut steps, mut in_code) = (vec![String::new()], false);
    for word in text.split_whitespace() {
        let is_number = word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
        let is_link =
            is_number || is_among(&word.trim_end_matches(',').to_lowercase(), "then finally afterwards → ->");
        let is_break = is_ordered && !in_code && is_link;
        in_code ^= word.matches('`').count() % 2 == 1;
        if let Some(step) = steps.last_mut().filter(|_| !is_break) {
            *step += &format!(" {word}");
        }
        if is_break || (is_ordered && !in_code && word.ends_with([',', ';'])) {
            steps.push(String::new());
        }
    }
    let tidy = |step: &String| {
        let step = step.trim_end_matches(" and").trim_start_matches(" and ");
        step.trim_matches([' ', ',', ';', '.']).to_owned()
    };
    steps.iter().map(tidy).filter(|step| !step.is_empty()).collect()
}

/// A title line, then numbered steps.
fn procedure(text: &str) -> String {
    let heading = text.split_once(": ").filter(|(title, _)| title.len() < 80 && !title.contains('`'));
    let (title, body) =
        heading.map_or_else(|| (text::summary(text, 70), text), |(title, body)| (title.to_owned(), body));
    let numbered =
        steps(body).into_iter().zip(1..).map(|(step, number)| format!("\n{number}. {}", capitalised(&step)));
    format!("{}\n{}", capitalised(&title), numbered.collect::<String>())
}

fn names(lesson: &Lesson, guard: &Guard) -> bool {
    let (Guard::Command(pattern) | Guard::Path(pattern)) = guard;
    pattern.split(' ').all(|word| lesson.text.contains(word))
}

/// The narrowest pattern that stops what most of the lessons warn against.
fn shared_guard(lessons: &[&Lesson]) -> Option<Guard> {
    let mut votes: BTreeMap<Guard, usize> = BTreeMap::new();
    for guard in lessons.iter().filter_map(|lesson| lesson.guard()) {
        let widened = match &guard {
            Guard::Command(pattern) => {
                pattern.match_indices(' ').map(|(at, _)| Guard::Command(pattern[..at].to_owned())).collect()
            }
            Guard::Path(path) => Vec::from_iter(
                path.rsplit_once('/')
                    .filter(|(_, name)| !name.is_empty())
                    .map(|(_, name)| Guard::Path(name.to_owned())),
            ),
        };
        widened.into_iter().chain([guard]).for_each(|guard| *votes.entry(guard).or_default() += 1);
    }
    let agreed =
        votes.into_iter().filter(|(guard, votes)| 2 * votes > lessons.len() && guard.validate().is_ok());
    agreed.map(|(guard, _)| guard).max_by_key(|guard| guard.to_string().len())
}

/// The one folder that holds the evidence, if nearly all of it names or changed files there.
fn paths(lessons: &[&Lesson], root: &Path) -> Vec<String> {
    let evidence = |lesson: &&Lesson| {
        let named: Vec<_> = guard::paths_in(&lesson.text)
            .filter(|path| root.join(path).exists())
            .map(str::to_owned)
            .collect();
        Some(if named.is_empty() { lesson.files.clone() } else { named }).filter(|files| !files.is_empty())
    };
    let placed: Vec<_> =
        lessons.iter().filter(|lesson| lesson.kind != LessonKind::Fix).filter_map(evidence).collect();
    let Some(first) = placed.first().filter(|_| 4 * placed.len() >= 3 * lessons.len()) else {
        return Vec::new();
    };
    // Advice about a tool holds wherever the tool is run.
    if lessons.iter().any(|lesson| matches!(lesson.guard(), Some(Guard::Command(_)))) {
        return Vec::new();
    }
    let holds_all = |folder: &&str| placed.iter().flatten().all(|file| file.starts_with(folder));
    let folder = first[0].rmatch_indices('/').map(|(at, _)| &first[0][..=at]).find(holds_all);
    let is_plain = |folder: &&str| !folder.contains(['*', '[', '{', '?']) && root.join(folder).is_dir();
    folder.filter(is_plain).map(|folder| format!("{folder}**")).into_iter().collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_procedure_becomes_numbered_steps() {
        assert_eq!(
            super::procedure("to release: bump the version, run `make a, b`, and then push the tag."),
            "To release\n\n1. Bump the version\n2. Run `make a, b`\n3. Push the tag"
        );
    }
}
