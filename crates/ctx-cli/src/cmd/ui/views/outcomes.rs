//! Marking how handoffs turned out.

use crossterm::event::{Event, KeyCode};
use ctx_core::index::cache::{Filter, Index};
use ctx_core::ops::handoff;
use ctx_core::store::note::{Kind, Note, Outcome};
use ctx_text::text;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::note;
use crate::cmd::ui::look::{self, DIM};
use crate::cmd::ui::task::{Context, Task};
use crate::cmd::ui::view::{Action, Keys, View, plain};
use crate::cmd::ui::widgets::{List, Preview};

pub struct Outcomes {
    context: Context,
    loading: Task<Vec<Note>>,
    handoffs: List<Note>,
    preview: Preview,
    shows_marked: bool,
}

impl Outcomes {
    pub fn new(context: &Context) -> Self {
        let (loading, preview) = (Task::new(context), Preview::new(context));
        Self { context: context.clone(), loading, handoffs: List::default(), preview, shows_marked: false }
    }

    /// The handoff stays in the list, so that a slip can be put right.
    fn mark(&mut self, outcome: Outcome) -> Option<Action> {
        let note = self.handoffs.selected_mut()?;
        note.outcome = outcome;
        let note = note.clone();
        self.handoffs.navigate(KeyCode::Down);
        Some(Action::write(move |workspace| {
            handoff::mark(workspace, &note, outcome)?;
            Ok(format!("Marked {outcome}: {}", text::summary(&note.title, 50)))
        }))
    }
}

impl View for Outcomes {
    fn refresh(&mut self) {
        let shows_marked = self.shows_marked;
        self.loading.start(move |workspace| {
            let filter = Filter { kinds: vec![Kind::Handoff], ..Filter::default() };
            let mut notes = Index::current(workspace)?.notes(&filter, usize::MAX)?;
            notes.retain(|note| shows_marked || note.outcome == Outcome::Unknown);
            Ok(notes)
        });
    }

    fn update(&mut self) {
        if let Some(notes) = self.loading.finished() {
            self.handoffs.set(notes, |a, b| a.id == b.id);
            self.preview.expire();
        }
        let subject = |note: &Note| format!("{} {}", note.id, note.outcome);
        self.preview.follow(self.handoffs.selected(), subject, |note| note::page(note, &[]));
    }

    fn is_busy(&self) -> bool {
        self.loading.is_busy() || self.preview.is_busy()
    }

    fn handle(&mut self, event: &Event) -> Option<Action> {
        match plain(event)? {
            KeyCode::Char('s') => return self.mark(Outcome::Succeeded),
            KeyCode::Char('+' | '=') => return self.mark(Outcome::PartialPlus),
            KeyCode::Char('-') => return self.mark(Outcome::PartialMinus),
            KeyCode::Char('f') => return self.mark(Outcome::Failed),
            KeyCode::Char('u') => return self.mark(Outcome::Unknown),
            KeyCode::Enter => return Some(Action::read(note::page(self.handoffs.selected()?, &[]))),
            KeyCode::Char('a') => {
                self.shows_marked = !self.shows_marked;
                self.refresh();
            }
            key @ (KeyCode::PageUp | KeyCode::PageDown) => self.preview.scroll(key),
            key => self.handoffs.navigate(key),
        }
        None
    }

    fn written(&mut self, has_failed: bool) {
        if has_failed {
            self.refresh();
        }
    }

    fn keys(&self) -> Keys {
        let others = ("a", if self.shows_marked { "unmarked" } else { "all" });
        vec![
            ("s", "succeeded"),
            ("+ -", "partial"),
            ("f", "failed"),
            ("u", "unmark"),
            others,
            ("enter", "read"),
        ]
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect) {
        let ([list, preview], now) = (look::beside(area), self.context.now());
        let (title, empty) = match self.shows_marked {
            true => ("All handoffs", "No handoffs yet. `ctx handoff create` writes one."),
            false => ("Handoffs to mark", "No handoff waits for an outcome. Press a to see the marked ones."),
        };
        self.handoffs.draw(frame, list, (title, true), empty, |note, width| {
            let (mark, _, style) = look::outcome(note.outcome);
            let facts = format!("{:>4}", look::age(note.date, now));
            [look::row(Span::styled(mark, style), &note.title, Span::styled(facts, DIM), width)]
        });
        self.preview.draw(frame, preview, "");
    }
}
