//! Answering and closing open questions and blockers.

use std::collections::HashSet;

use anyhow::Result;
use crossterm::event::{Event, KeyCode};
use ctx_core::Workspace;
use ctx_core::index::cache::{Filter, Index};
use ctx_core::ops::resolve;
use ctx_core::store::note::{Item, Note, Role, State};
use ctx_text::text;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::{note, search};
use crate::cmd::ui::look::{self, BAD, DIM, WARN};
use crate::cmd::ui::task::{Context, Task};
use crate::cmd::ui::view::{Action, Keys, View, plain};
use crate::cmd::ui::widgets::{List, Preview};

pub struct Questions {
    context: Context,
    loading: Task<Vec<Question>>,
    questions: List<Question>,
    preview: Preview,
}

struct Question {
    item: Item,
    note: Note,
}

impl Questions {
    pub fn new(context: &Context) -> Self {
        let (loading, preview) = (Task::new(context), Preview::new(context));
        Self { context: context.clone(), loading, questions: List::default(), preview }
    }
}

/// Newest first, and once for each line of work, as a handoff repeats its ledger.
fn open_questions(workspace: &Workspace) -> Result<Vec<Question>> {
    let roles = [Role::Question, Role::Blocker];
    let notes =
        Index::current(workspace)?.items(&roles, Some(State::Open), &Filter::default(), usize::MAX)?;
    let (mut seen, mut questions) = (HashSet::new(), Vec::new());
    for mut note in notes {
        let line_of_work = note.thread.clone().or(note.stream.clone()).unwrap_or(note.id.clone());
        for item in std::mem::take(&mut note.items) {
            if seen.insert((line_of_work.clone(), item.text.clone())) {
                questions.push(Question { item, note: note.clone() });
            }
        }
    }
    Ok(questions)
}

fn close(item: Item, answer: String) -> Action {
    Action::write(move |workspace| {
        resolve::resolve(
            workspace,
            &item.id,
            Some(answer.as_str()).filter(|answer| !answer.is_empty()),
            None,
            false,
        )?;
        Ok(format!(
            "{}: {}",
            if answer.is_empty() { "Closed" } else { "Answered" },
            text::summary(&item.text, 60)
        ))
    })
}

impl View for Questions {
    fn refresh(&mut self) {
        self.loading.start(open_questions);
    }

    fn update(&mut self) {
        // A list that was overtaken by a closure would bring that question back.
        if let Some(questions) = self.loading.finished().filter(|_| !self.loading.is_busy()) {
            self.questions.set(questions, |a, b| a.item.id == b.item.id);
        }
        let page = |question: &Question| note::page(&question.note, &search::marks(&question.item.text));
        self.preview.follow(self.questions.selected(), |question| question.item.id.clone(), page);
    }

    fn is_busy(&self) -> bool {
        self.loading.is_busy() || self.preview.is_busy()
    }

    fn handle(&mut self, event: &Event) -> Option<Action> {
        match plain(event)? {
            KeyCode::Char('a') => {
                let item = self.questions.selected()?.item.clone();
                return Some(Action::ask("Answer", "", |answer| close(item, answer)));
            }
            KeyCode::Char('c') => return Some(close(self.questions.remove_selected()?.item, String::new())),
            KeyCode::Enter => return Some(Action::read(note::page(&self.questions.selected()?.note, &[]))),
            key @ (KeyCode::PageUp | KeyCode::PageDown) => self.preview.scroll(key),
            key => self.questions.navigate(key),
        }
        None
    }

    fn keys(&self) -> Keys {
        vec![("↑↓", "choose"), ("a", "answer"), ("c", "close"), ("enter", "read")]
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect) {
        let ([list, preview], now) = (look::beside(area), self.context.now());
        let empty = "No question is open. `ctx ledger update --question TEXT` notes one.";
        self.questions.draw(
            frame,
            list,
            ("Open questions and blockers", true),
            empty,
            |Question { item, note }, width| {
                let mark =
                    if item.role == Role::Blocker { Span::styled("!", BAD) } else { Span::styled("?", WARN) };
                [look::row(
                    mark,
                    &item.text,
                    Span::styled(format!("{:>4}", look::age(note.date, now)), DIM),
                    width,
                )]
            },
        );
        self.preview.draw(frame, preview, "");
    }
}
