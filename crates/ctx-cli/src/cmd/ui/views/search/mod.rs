//! Search as you type.

mod vocabulary;

use anyhow::Result;
use crossterm::event::{Event, KeyCode};
use ctx_core::Workspace;
use ctx_core::index::cache::Index;
use ctx_core::index::model::Availability;
use ctx_core::index::search::{self, Filter, Query};
use ctx_core::store::note::{Kind, Note};
use ctx_text::{text, words};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::note;
use crate::cmd::ui::look::{self, ACCENT, DIM};
use crate::cmd::ui::task::{Context, Task};
use crate::cmd::ui::view::{Action, Keys, View, is_control, plain};
use crate::cmd::ui::widgets::{Field, List, Page, Preview};
use vocabulary::Vocabulary;

const HITS: usize = 40;
const LATEST: usize = 200;
/// The characters shown before a match.
const LEAD_IN: usize = 16;

pub struct Search {
    context: Context,
    field: Field,
    kind: Option<Kind>,
    vocabulary: Vocabulary,
    reading: Task<Vocabulary>,
    searching: Task<Found>,
    /// What the hits were found for.
    query: String,
    is_by_words_only: bool,
    marks: Vec<String>,
    hits: List<Hit>,
    preview: Preview,
}

struct Hit {
    note: Note,
    snippet: String,
}

struct Found {
    query: String,
    hits: Vec<Hit>,
    is_by_words_only: bool,
}

impl Search {
    pub fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            field: Field::default(),
            kind: None,
            vocabulary: Vocabulary::default(),
            reading: Task::new(context),
            searching: Task::new(context),
            query: String::new(),
            is_by_words_only: false,
            marks: Vec::new(),
            hits: List::default(),
            preview: Preview::new(context),
        }
    }

    fn search(&mut self) {
        let query = self.vocabulary.complete(self.field.text().trim_start());
        let filter = Filter { kinds: self.kind.into_iter().collect(), ..Filter::default() };
        self.searching.start(move |workspace| find(workspace, query, filter));
    }

    fn show(&mut self, found: Result<Found>) {
        let found = match found {
            Ok(found) => found,
            Err(error) => return self.hits.set(Err(error), |_, _| false),
        };
        self.hits.set(Ok(found.hits), |a, b| a.note.id == b.note.id);
        if found.query != self.query {
            self.hits.select(0);
        }
        (self.marks, self.query, self.is_by_words_only) =
            (marks(&found.query), found.query, found.is_by_words_only);
        self.preview.expire();
    }
}

/// With no query, the latest notes.
fn find(workspace: &Workspace, query: String, filter: Filter) -> Result<Found> {
    if query.is_empty() {
        let hit = |note: Note| {
            let lead = note.items.iter().find(|item| item.text != note.title);
            Hit { snippet: lead.map(|item| text::summary(&item.text, 240)).unwrap_or_default(), note }
        };
        let hits = Index::current(workspace)?.notes(&filter, LATEST)?.into_iter().map(hit).collect();
        return Ok(Found { query, hits, is_by_words_only: false });
    }
    let answer = search::answer(workspace, &Query { limit: HITS, filter, ..Query::new(&query) })?;
    let marks = marks(&query);
    let hit =
        |hit: search::Hit| Hit { snippet: from_match(&hit.snippet, &hit.note.title, &marks), note: hit.note };
    let hits = answer.hits.into_iter().map(hit).collect();
    Ok(Found { query, hits, is_by_words_only: matches!(answer.meaning, Availability::Missing(_)) })
}

/// A row has room only for a snippet's start, so that should be near the match, and not the title over again.
fn from_match(snippet: &str, title: &str, marks: &[String]) -> String {
    let snippet = snippet.strip_prefix(title).unwrap_or(snippet).trim_start();
    let lower = snippet.to_ascii_lowercase();
    let first = marks.iter().filter_map(|mark| lower.find(mark)).min().unwrap_or(0);
    let Some((start, _)) = snippet[..first].char_indices().nth_back(LEAD_IN) else {
        return snippet.to_owned();
    };
    let word_start = snippet[start..first].find(' ').map_or(start, |space| start + space + 1);
    format!("…{}", &snippet[word_start..])
}

/// What to highlight: the query's words, and their stems, with which their other forms start.
pub(super) fn marks(query: &str) -> Vec<String> {
    let mut marks = Vec::new();
    words::split(query, |word| {
        if word.len() > 1 && !words::is_stop_word(word) {
            marks.push(
                Some(words::stem(word)).filter(|stem| word.starts_with(stem)).unwrap_or(word.to_owned()),
            );
        }
    });
    marks.truncate(30);
    marks
}

impl View for Search {
    fn refresh(&mut self) {
        self.search();
        self.reading.start(Vocabulary::read);
    }

    fn update(&mut self) {
        if let Some(found) = self.searching.finished() {
            self.show(found);
        }
        // If the index cannot be read, the search itself says so.
        if let Some(Ok(vocabulary)) = self.reading.finished() {
            self.vocabulary = vocabulary;
            if !self.field.text().is_empty() {
                self.search();
            }
        }
        self.preview.follow(
            self.hits.selected(),
            |hit| hit.note.id.clone(),
            |hit| note::page(&hit.note, &self.marks),
        );
    }

    fn is_busy(&self) -> bool {
        self.searching.is_busy() || self.reading.is_busy() || self.preview.is_busy()
    }

    fn is_typing(&self) -> bool {
        true
    }

    fn handle(&mut self, event: &Event) -> Option<Action> {
        match plain(event) {
            Some(key @ (KeyCode::Up | KeyCode::Down)) => self.hits.navigate(key),
            Some(key @ (KeyCode::PageUp | KeyCode::PageDown)) => self.preview.scroll(key),
            Some(KeyCode::Enter) => {
                return Some(Action::read(note::page(&self.hits.selected()?.note, &self.marks)));
            }
            Some(KeyCode::Esc) if self.field.text().is_empty() => return Some(Action::GoHome),
            Some(KeyCode::Esc) => {
                self.field = Field::default();
                self.search();
            }
            _ if is_control(event, 't') => {
                self.kind = Kind::ALL.iter().copied().find(|kind| Some(*kind) > self.kind);
                self.search();
            }
            _ if self.field.edit(event) => self.search(),
            _ => {}
        }
        None
    }

    fn keys(&self) -> Keys {
        let escape = ("esc", if self.field.text().is_empty() { "home" } else { "clear" });
        vec![("↑↓", "choose"), ("enter", "read"), ("^t", "kind"), escape, ("pgdn", "scroll")]
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect) {
        let [field, rest] = area.layout(&Layout::vertical([Constraint::Length(3), Constraint::Fill(1)]));
        let kind = Line::styled(self.kind.map(|kind| format!(" only {kind} ")).unwrap_or_default(), ACCENT);
        let way = Line::styled(
            if self.is_by_words_only { " `ctx index` adds search by meaning " } else { "" },
            DIM,
        );
        let block = look::panel("Search", true).title(kind.right_aligned()).title_bottom(way.right_aligned());
        let hint =
            if self.field.text().is_empty() { "Type to search notes and past conversations" } else { "" };
        self.field.draw(frame, field, block, hint, true);

        let ([list, preview], now) = (look::beside(rest), self.context.now());
        let (title, empty) = match (self.query.is_empty(), self.kind) {
            (true, None) => ("Latest", "No notes yet. `ctx import` adds past conversations."),
            (_, Some(_)) => ("Matches", "Nothing of this kind. Ctrl-T tries the next."),
            (false, None) => ("Matches", "Nothing found. Try other words."),
        };
        self.hits.draw(frame, list, (title, true), empty, |hit, width| {
            let snippet = Page::marked(&look::fit(&hit.snippet, width.saturating_sub(2)), &self.marks, DIM);
            [
                note::row(&hit.note, &self.marks, now, width),
                Line::from_iter([Span::raw("  ")].into_iter().chain(snippet)),
            ]
        });
        self.preview.draw(frame, preview, "");
    }
}
