//! The points under the headings of what an agent writes in passing: plans, summaries and replies.

use super::prose::{self, Wording};
use crate::note::Role;
use crate::text;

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
    let label = prose::without_list_mark(line);
    let is_label = label.len() < 60
        && !line.starts_with([' ', '-'])
        && (label.ends_with(':') || (label.starts_with("**") && label.ends_with("**")));
    (line.starts_with('#') || is_label).then(|| label.trim_matches(['#', '*', ':', ' ']))
}

/// The lines under the headings that name a role, without code and nested detail.
pub fn points(document: &str, role: Role) -> Vec<String> {
    let (mut points, mut inside, mut depth) = (Vec::new(), false, None);
    for line in prose::outside_code(document) {
        let words = line.trim_start();
        if words.starts_with(['|', '>']) || words.len() < 4 {
            continue;
        }
        if let Some(title) = heading(line) {
            (inside, depth) = (Wording::of(title).has(heading_cues(role)), None);
        } else if inside && line.len() - words.len() <= *depth.get_or_insert(line.len() - words.len()) {
            let point = text::summary(&prose::without_list_mark(words).replace("**", ""), 260);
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
    let title =
        plan.lines().find(|line| !line.trim().is_empty()).unwrap_or_default().trim_matches(['#', '*', ' ']);
    let title = title.strip_prefix("Plan: ").unwrap_or(title);
    let prose_lines = prose::outside_code(plan)
        .skip_while(|line| !line.contains(title))
        .skip(1)
        .filter(|line| line.len() > 40 && !line.starts_with(['#', '|']));
    let purpose =
        prose_lines.take(3).map(prose::without_list_mark).collect::<Vec<_>>().join(" ").replace("**", "");
    text::summary(&if purpose.is_empty() { title.to_owned() } else { format!("{title}. {purpose}") }, 480)
}

/// A plan's steps: its subheadings or, if it has none, its list.
pub fn steps(plan: &str) -> Vec<String> {
    let lines: Vec<_> = prose::outside_code(plan).collect();
    let subheadings: Vec<_> =
        lines.iter().filter_map(|line| line.strip_prefix("### ").or(line.strip_prefix("## Step"))).collect();
    let listed = lines
        .iter()
        .filter(|line| prose::without_list_mark(line) != **line)
        .map(|line| prose::without_list_mark(line));
    let steps = if subheadings.len() > 1 { subheadings } else { listed.collect() };
    steps.into_iter().take(12).map(|step| text::summary(&step.replace("**", ""), 110)).collect()
}
