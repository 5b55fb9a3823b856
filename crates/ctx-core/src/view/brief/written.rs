//! The lines that someone wrote down, under their roles' headings. No other text ever stands under these.

use ctx_text::budget::Section;
use ctx_text::text;

use super::day;
use super::observed::requests_ago;
use crate::Time;
use crate::base::ids;
use crate::state::standing::Standing;
use crate::store::note::{Item, Role};

/// Each with the rank of its best line, and the step by which the next falls. So under pressure every list keeps some.
const ROLES: &[(Role, &str, u32, u32)] = &[
    (Role::Goal, "Goal:", 1, 1),
    (Role::Constraint, "Standing instructions:", 2, 1),
    (Role::Now, "In progress:", 2, 3),
    (Role::Next, "Next:", 3, 3),
    (Role::Blocker, "Blocked by:", 4, 3),
    (Role::Decision, "Decisions:", 5, 3),
    (Role::Failed, "Dead ends:", 6, 3),
    (Role::Question, "Open questions:", 7, 3),
    (Role::Done, "Done:", 12, 6),
    (Role::Worked, "Worked:", 14, 6),
    (Role::Learning, "Learnt:", 14, 6),
];
const LINE: usize = 600;
const MOST_LINES: usize = 200;

/// `tag` gives what follows an item's id.
pub fn sections(items: &[Item], tag: impl Fn(&Item) -> String) -> Vec<Section> {
    let section = |&(role, heading, first, step): &(Role, &str, u32, u32)| {
        let mut items: Vec<_> = items.iter().filter(|item| item.role == role).collect();
        // The first steps matter most, and of all else the latest.
        if role != Role::Next {
            items.reverse();
        }
        let line = |item: &Item| {
            format!("- {} [{}{}]", text::summary(&item.text, LINE), ids::short(&item.id), tag(item))
        };
        let ranks = (first..).step_by(step as usize);
        let mut lines: Vec<_> = ranks.zip(items.into_iter().take(MOST_LINES).map(line)).collect();
        if role != Role::Next {
            lines.reverse();
        }
        Section::new(heading, lines)
    };
    ROLES.iter().map(section).collect()
}

pub fn of_thread(standing: &Standing, now: Time) -> Vec<Section> {
    let tag = |item: &Item| {
        let date = item.date.map(|date| format!(", {}", day(date, now)));
        // The work may have moved past a step since.
        let is_step = matches!(item.role, Role::Now | Role::Next | Role::Blocker | Role::Question);
        let since = item.date.filter(|_| is_step).map(|date| requests_ago(&standing.digest, date));
        let source = item.source.as_ref().map(|source| format!(", from {}", text::summary(source, 80)));
        [date, since, source].into_iter().flatten().collect()
    };
    let mut sections = sections(&standing.written, tag);
    for lines in standing.aside.chunk_by(|a, b| a.0 == b.0) {
        let heading = format!("In the ledger under \"{}\":", text::summary(&lines[0].0, 60));
        let lines = lines.iter().take(MOST_LINES).map(|(_, line)| format!("- {}", text::summary(line, LINE)));
        sections.push(Section::new(heading, (8..).step_by(3).zip(lines)));
    }
    sections
}
