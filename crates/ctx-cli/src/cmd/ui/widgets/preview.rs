//! A panel that loads a page and scrolls through it.

use anyhow::Result;
use crossterm::event::KeyCode;
use ctx_core::Workspace;
use ratatui::Frame;
use ratatui::layout::{Margin, Rect};
use ratatui::widgets::{Paragraph, Scrollbar, ScrollbarState};

use super::Page;
use crate::cmd::ui::look::{self, BAD, DIM};
use crate::cmd::ui::task::{Context, Task};

pub struct Preview {
    task: Task<Page>,
    page: Page,
    /// What the page is of, to tell when another is wanted.
    subject: Option<String>,
    /// `None` until the page is first drawn, at its best match.
    top: Option<usize>,
    height: usize,
}

impl Preview {
    pub fn new(context: &Context) -> Self {
        Self { task: Task::new(context), page: Page::default(), subject: None, top: None, height: 0 }
    }

    /// The old page stays until the new one is ready, so that nothing flickers.
    pub fn load(&mut self, job: impl FnOnce(&Workspace) -> Result<Page> + Send + 'static) {
        self.task.start(job);
    }

    /// Loads the page of what is selected, unless `subject` says that it is there already.
    pub fn follow<T, Job>(
        &mut self,
        selected: Option<&T>,
        subject: impl FnOnce(&T) -> String,
        job: impl FnOnce(&T) -> Job,
    ) where
        Job: FnOnce(&Workspace) -> Result<Page> + Send + 'static,
    {
        let subject = selected.map(subject);
        if subject != self.subject {
            self.subject = subject;
            match selected {
                Some(selected) => self.load(job(selected)),
                None => self.load(|_| Ok(Page::default())),
            }
        }
        self.update();
    }

    /// Makes the next [`Self::follow`] load its page again.
    pub fn expire(&mut self) {
        self.subject.iter_mut().for_each(String::clear);
    }

    pub fn update(&mut self) {
        if let Some(page) = self.task.finished() {
            self.page = page.unwrap_or_else(|error| Page::default().text(&format!("{error:#}"), BAD));
            self.top = None;
        }
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_busy()
    }

    pub fn scroll(&mut self, key: KeyCode) {
        let (top, screenful) = (self.top.unwrap_or(0), self.height.saturating_sub(1).max(1));
        self.top = Some(match key {
            KeyCode::Up | KeyCode::Char('k') => top.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => top.saturating_add(1),
            KeyCode::PageUp | KeyCode::Char('b') => top.saturating_sub(screenful),
            KeyCode::PageDown | KeyCode::Char(' ') => top.saturating_add(screenful),
            KeyCode::Home | KeyCode::Char('g') => 0,
            KeyCode::End | KeyCode::Char('G') => usize::MAX,
            _ => top,
        });
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, title: &str) {
        let block = look::panel(title, false);
        let inner = block.inner(area);
        self.height = usize::from(inner.height);
        let last_top = self.page.wrap(usize::from(inner.width)).saturating_sub(self.height);
        let at_best_match = || match self.page.best_row() {
            row if row < self.height => 0,
            row => row - self.height / 3,
        };
        let top = self.top.unwrap_or_else(at_best_match).min(last_top);
        self.top = Some(top);
        frame.render_widget(Paragraph::new(self.page.lines(top, self.height)).block(block), area);
        if last_top > 0 && self.height > 0 {
            let bar =
                Scrollbar::default().begin_symbol(None).end_symbol(None).track_symbol(None).thumb_symbol("┃");
            let mut state =
                ScrollbarState::new(last_top + 1).position(top).viewport_content_length(self.height);
            frame.render_stateful_widget(
                bar.thumb_style(DIM.not_dim()),
                area.inner(Margin::new(0, 1)),
                &mut state,
            );
        }
    }
}
