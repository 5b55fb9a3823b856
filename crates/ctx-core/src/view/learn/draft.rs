//! Turns a cluster of lessons into a draft: its words, its kind, its guard and the paths that it is about.

use std::collections::BTreeMap;
use std::path::Path;

use ctx_text::lexicon::{Cue, Wording};
use ctx_text::text;

use super::cluster::Field;
use super::guard::{self, Guard};
use super::lesson::{Lesson, LessonKind};
use super::{ProposalKind, negation};

pub const FAILED_BEFORE: &str = "Do not repeat this failed approach: ";

pub struct RuleDraft {
    pub kind: ProposalKind,
    pub text: String,
    pub guard: Option<Guard>,
    pub paths: Vec<String>,
}

/// How many of a group's latest lessons are weighed.
const WEIGHED: usize = 50;
/// How many of the user's replies a draft quotes.
const QUOTED: usize = 3;
const LEAST_STEPS: usize = 3;
/// In bytes. A longer lesson is tied to the day on which it was written.
const TERSE: usize = 160;

/// The words come from the members in `own`, as they were written or said.
pub fn draft(field: &Field, members: &[usize], own: &[usize], root: &Path) -> RuleDraft {
    let latest = |members: &[usize]| {
        members.iter().rev().take(WEIGHED).map(|at| &field.lessons[*at]).collect::<Vec<_>>()
    };
    let (lessons, sum) = (latest(members), field.sum(members));
    let is_skill = 2 * lessons.iter().filter(|lesson| procedure(lesson).is_some()).count() > lessons.len();
    let merit = |at: &&usize| {
        let lesson = &field.lessons[**at];
        let fits =
            if is_skill { procedure(lesson).is_some() } else { Wording::of(&lesson.text).has(Cue::Lasting) };
        (lesson.is_item(), fits, lesson.text.len() <= TERSE, field.points[**at].closeness(&sum).to_bits())
    };
    let best = &field.lessons[*own.iter().rev().take(WEIGHED).max_by_key(merit).unwrap_or(&own[0])];
    let guard = shared_guard(&lessons).filter(|guard| {
        // Much else has the shape of a file's name.
        let is_real = !matches!(guard, Guard::Path(path) if !path.contains('/') && !root.join(path).exists());
        is_real && latest(own).iter().any(|lesson| names(lesson, guard))
    });
    let (kind, text) = match (procedure(best), &guard) {
        (Some(steps), _) if is_skill => (ProposalKind::Skill, steps),
        (_, Some(guard)) if guard.is_narrow() => (ProposalKind::Hook, wording(best, &latest(own))),
        _ => (ProposalKind::Rule, wording(best, &latest(own))),
    };
    let is_local = own.len() == members.len() && kind == ProposalKind::Rule;
    RuleDraft { kind, text, guard, paths: if is_local { paths(&lessons, root) } else { Vec::new() } }
}

fn wording(best: &Lesson, all: &[&Lesson]) -> String {
    let words = text::summary(&best.line(), 500);
    let end = if words.ends_with(['.', '!', '…', '。']) { "" } else { "." };
    match (&best.remedy, best.kind) {
        (Some(remedy), _) => remedy.advice.clone(),
        (_, LessonKind::Failed | LessonKind::Revert) => format!("{FAILED_BEFORE}{words}{end}"),
        (_, LessonKind::Worked) => format!("Do what has worked here before: {words}{end}"),
        _ if best.is_users() => {
            let replies = all.iter().filter(|lesson| lesson.is_users()).take(QUOTED);
            let quotes: Vec<_> = replies.map(|lesson| format!("\"{}\"", lesson.text)).collect();
            format!("Heed what the user has said: {}", quotes.join("; "))
        }
        _ => format!("{words}{end}"),
    }
}

/// A title line and numbered steps, if it is written as "title: A, B, then C" or as "A → B → C".
fn procedure(lesson: &Lesson) -> Option<String> {
    let words = &lesson.text;
    if !lesson.is_item()
        || lesson.is_setback()
        || !(words.contains(" → ") || Wording::of(words).has(Cue::Sequel))
    {
        return None;
    }
    let heading = words.split_once(": ").filter(|(title, _)| title.len() < 80 && !title.contains('`'));
    let (title, body) =
        heading.map_or((text::summary(words, 70), &**words), |(title, body)| (title.to_owned(), body));
    let steps = negation::clauses(body, &[',']);
    let numbered: String =
        steps.iter().zip(1..).map(|(step, number)| format!("\n{number}. {step}")).collect();
    (steps.len() >= LEAST_STEPS).then(|| format!("{title}\n{numbered}"))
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
