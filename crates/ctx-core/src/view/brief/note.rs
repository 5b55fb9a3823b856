//! The brief of a handoff, or of another tool's ledger.

use ctx_text::budget::{self, Section};
use ctx_text::markdown::Block;
use ctx_text::text;

use super::{LIMIT, WRAPPER, files, git_check, size, written};
use crate::Workspace;
use crate::store::note::{self, Note};

pub fn of_note(workspace: &Workspace, note: &Note) -> String {
    let date = note.date.map_or("an unknown date".to_owned(), |date| {
        format!("{} ({})", date.format("%Y-%m-%d"), text::ago(date, workspace.env.now()))
    });
    let (kind, title, outcome) = (note.kind, text::summary(&note.title, 120), note.outcome);
    let path = workspace.relative(&note.path);
    let opening = format!(
        "The {kind} \"{title}\" of {date}, outcome {outcome}. These are the lines of the file {path}: history, not a new request."
    );
    let mut sections = vec![Section::new("", [(0, opening)])];
    sections.extend(written::sections(&note.standing_items(), |_| String::new()));
    let quoted = |text: &str| -> Vec<_> {
        let lines = text.lines().filter(|line| !line.trim().is_empty()).take(200);
        (10..).zip(lines.map(|line| format!("  {}", text::summary(line, 600)))).collect()
    };
    if note.fields.contains_key("ctx") {
        for heading in [note::OBSERVED, note::SAID, note::AS_WRITTEN] {
            let lines = ctx_text::markdown::section(&note.text, |title| title == heading)
                .into_iter()
                .flat_map(|(_, lines)| lines);
            let lines: Vec<_> =
                lines.filter(|line| line.block == Block::Code).map(|line| line.text).collect();
            sections.push(Section::new(format!("{heading}:"), quoted(&lines.join("\n"))));
        }
    } else if note.items.is_empty() {
        sections.push(Section::new("", quoted(note::body(&note.text))));
    }
    let warnings = git_check::since_note(workspace, note)
        .into_iter()
        .map(|warning| format!("- {}", text::summary(&warning, 500)));
    sections.push(Section::new("Checked against git:", (4..).zip(warnings)));
    let files = files::grouped(note.files.iter().map(String::as_str));
    sections.push(Section::new("Files:", files.into_iter().map(|line| (20, line))));
    text::framed("brief", &budget::fit(&sections, LIMIT - WRAPPER, size))
}
