//! A note as a row and as a page.

use anyhow::Result;
use ctx_core::index::search;
use ctx_core::store::note::{self, Note, Outcome};
use ctx_core::{Time, Workspace};
use ratatui::text::{Line, Span};

use crate::cmd::ui::look::{self, DIM, PLAIN};
use crate::cmd::ui::widgets::Page;

pub fn row(note: &Note, marks: &[String], now: Time, width: usize) -> Line<'static> {
    let (mark, _, style) = look::outcome(note.outcome);
    let facts = format!("{} {:>4}", note.kind, look::age(note.date, now));
    let mut row = look::row(Span::styled(mark, style), &note.title, Span::styled(facts, DIM), width);
    let title = Page::marked(&row.spans[1].content, marks, PLAIN);
    row.spans.splice(1..2, title);
    row
}

/// A job that reads the note, with `marks` highlighted.
pub fn page(note: &Note, marks: &[String]) -> impl FnOnce(&Workspace) -> Result<Page> + Send + use<> {
    let (note, marks) = (note.clone(), marks.to_vec());
    move |workspace| {
        let indexes = search::indexes(workspace, false)?;
        let text = indexes.iter().find_map(|index| index.text(&note.id).transpose()).transpose()?;
        let body = note::body(text.as_deref().unwrap_or_default()).trim_start();
        let repeats_title = |(first, _): &(&str, &str)| first.trim_start_matches('#').trim() == note.title;
        let body = body.split_once('\n').filter(repeats_title).map_or(body, |(_, rest)| rest);
        Ok(heading(workspace, &note).gap().markdown(body).marking(marks))
    }
}

fn heading(workspace: &Workspace, note: &Note) -> Page {
    let mut facts = vec![note.id.clone(), note.kind.to_string()];
    facts.extend(note.date.map(|date| date.format("%Y-%m-%d").to_string()));
    facts.extend((note.outcome != Outcome::Unknown).then(|| note.outcome.to_string()));
    facts.extend((!note.path.starts_with(&workspace.env.store)).then(|| workspace.relative(&note.path)));
    Page::default().title(&note.title).text(&facts.join(" · "), DIM)
}
