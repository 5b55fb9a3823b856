//! The points under the headings of what an agent writes in passing: plans, summaries and replies.

use ctx_text::prose::{self, Wording};
use ctx_text::{markdown, text};

use super::excerpt;
use crate::store::note::Role;

fn heading_cues(role: Role) -> &'static [&'static str] {
    match role {
        Role::Goal => &["primary request", "goal", "objective", "context", "problem", "overview", "summary"],
        Role::Constraint => &["constraints", "non goals", "out of scope"],
        Role::Decision => &["decision", "decisions", "approach", "solution"],
        Role::Next => prose::NEXT,
        Role::Now => &["current work"],
        Role::Learning => &["problem solving", "root cause", "findings"],
        _ => &[],
    }
}

/// The title of a line that is a heading, a line in bold, or a short label that ends in a colon.
fn heading(line: &str) -> Option<&str> {
    let label = markdown::without_list_mark(line);
    let is_label = label.len() < 60
        && !line.starts_with([' ', '-'])
        && !label.contains(". ")
        && (label.ends_with(':') || (label.starts_with("**") && label.ends_with("**")));
    (line.starts_with('#') || is_label).then(|| label.trim_matches(['#', '*', ':', ' ']))
}

/// The lines under the headings that name a role, without code and nested detail.
pub fn points(document: &str, role: Role) -> Vec<String> {
    under(document, |title| title.has(heading_cues(role)))
}

/// The list with which a reply takes stock of what has been decided.
pub fn listed_decisions(reply: &str) -> Vec<String> {
    let is_listed = |point: &String| {
        !point.ends_with('?') && point.len() > 20 && !Wording::of(point).opens_with(&["let me"])
    };
    under(reply, |title| {
        title.has(&["decisions"]) && !title.has(&["make", "open", "need", "needed", "pending", "you"])
    })
    .into_iter()
    .filter(is_listed)
    .take(6)
    .collect()
}

fn under(document: &str, is_wanted: impl Fn(&Wording) -> bool) -> Vec<String> {
    let mut in_list = false;
    let (mut points, mut inside, mut depth) = (Vec::new(), false, None);
    for line in markdown::outside_code(document).map(|line| line.raw.trim_end()) {
        let words = line.trim_start();
        if words.starts_with(['|', '>']) || words.len() < 4 {
            continue;
        }
        if let Some(title) = heading(line) {
            // A lead-in straight under a heading introduces that heading's list.
            let leads_in = inside
                && depth.is_none()
                && !line.starts_with(['#', '*'])
                && markdown::without_list_mark(line) == line;
            (inside, depth) = (leads_in || is_wanted(&Wording::of(title)), None);
            in_list = false;
        } else if in_list && markdown::without_list_mark(line) == line && line == words {
            // A paragraph after the list has moved on.
            inside = false;
        } else if inside && line.len() - words.len() <= *depth.get_or_insert(line.len() - words.len()) {
            in_list |= markdown::without_list_mark(words) != words;
            let point = text::summary(&markdown::plain(markdown::without_list_mark(words)), 260);
            if !point.ends_with(':')
                && !Wording::of(&point).opens_with(&[
                    "none",
                    "n a",
                    "there are no",
                    "no pending",
                    "no explicit",
                ])
            {
                points.push(point);
            }
        }
    }
    points.truncate(12);
    points
}

/// A plan's title and what it is for.
pub fn aim(plan: &str) -> String {
    let first = plan.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let title = first.trim_matches(['#', '*', ' ']);
    let title = title.split_once("Plan: ").map_or(title, |(_, rest)| rest);
    let opening =
        sections(plan).into_iter().map(|(_, body)| body).find(|body| body.len() > 40).unwrap_or_default();
    let purpose = excerpt::gist(opening.trim_start().strip_prefix(first).unwrap_or(&opening), 380);
    text::summary(
        &if purpose.is_empty() {
            title.to_owned()
        } else {
            format!("{}. {purpose}", title.trim_end_matches('.'))
        },
        480,
    )
}

/// What a plan says to do: each part's title with its first words or, if it has no parts, its list.
pub fn steps(plan: &str) -> Vec<String> {
    #[rustfmt::skip]
    const BACKGROUND: &[&str] = &[
        "context", "goal", "problem", "overview", "summary", "background", "current", "verification", "testing", "files", "critical files",
        "key files", "edge cases", "scope",
    ];
    let step = |(title, body): (&str, String)| {
        if body.trim().is_empty() || Wording::of(title).opens_with(BACKGROUND) {
            return None;
        }
        let title = markdown::plain(title);
        let is_action = |sentence: &&str| {
            sentence.len() > 25 && !Wording::of(sentence).opens_with(&["file", "files", "new file"])
        };
        let sentences: Vec<_> = prose::sentences(&body).into_iter().filter(is_action).collect();
        let remedy = sentences.iter().find(|sentence| Wording::of(sentence).opens_with(&["fix", "solution"]));
        // A title that is a path, or a word or two, does not say what to do.
        let is_telling = title.split(' ').filter(|word| word.starts_with(char::is_alphabetic)).count() > 3;
        let detail = remedy.or(sentences.first().filter(|_| !is_telling));
        let detail = detail
            .map(|words| format!(": {}", text::summary(markdown::plain(words).trim_end_matches(':'), 150)));
        Some(format!("{}{}", text::summary(&title, 110), detail.unwrap_or_default()))
    };
    let mut steps: Vec<_> = sections(plan).into_iter().skip(2).filter_map(step).collect();
    if steps.len() < 2 {
        let listed = markdown::outside_code(plan)
            .map(|line| line.raw.trim_end())
            .filter(|line| markdown::without_list_mark(line) != *line);
        steps = listed
            .map(|line| text::summary(&markdown::plain(markdown::without_list_mark(line)), 140))
            .collect();
    }
    steps.truncate(12);
    steps
}

/// Each heading with the lines under it, after what stands before the first.
fn sections(document: &str) -> Vec<(&str, String)> {
    let mut sections = vec![("", String::new())];
    for line in markdown::outside_code(document).map(|line| line.raw.trim_end()) {
        match sections.last_mut() {
            Some((_, body)) if !line.starts_with('#') => body.extend([line, "\n"]),
            _ => sections.push((line.trim_matches(['#', ' ']), String::new())),
        }
    }
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_gives_its_aim_and_steps_that_say_what_to_do() {
        let plan = "# Plan: Faster export\n## Context\nThe export takes a minute for large accounts.\n## Changes\n\
            ### `src/export.rs`\nStream the rows to the socket as they arrive.\n### Add an index on the account column\nIn a migration.\n\
            ## Verification\nRun the whole suite twice to be sure of it.";
        assert_eq!(aim(plan), "Faster export. The export takes a minute for large accounts.");
        assert_eq!(
            steps(plan),
            [
                "`src/export.rs`: Stream the rows to the socket as they arrive.",
                "Add an index on the account column"
            ]
        );
    }

    #[test]
    fn a_reply_that_takes_stock_lists_decisions() {
        let reply = "## Decisions so far\nWhere we landed:\n1. **No retries** in the worker.\n\nBilling is the larger job by far.";
        assert_eq!(listed_decisions(reply), ["No retries in the worker."]);
    }
}
