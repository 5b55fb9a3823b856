//! Rows to choose among. Only those in sight are drawn, so its length costs nothing.

use anyhow::Result;
use crossterm::event::KeyCode;
use ctx_text::text;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Paragraph, Wrap};

use crate::cmd::ui::look::{self, ACCENT, BAD, BOLD, DIM};

pub struct List<T> {
    pub items: Vec<T>,
    /// `None` until the first items come.
    loaded: Option<Result<(), String>>,
    selected: usize,
    top: usize,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { items: Vec::new(), loaded: None, selected: 0, top: 0 }
    }
}

impl<T> List<T> {
    /// Takes new items, or the reason why there are none. The selection follows its item if that is still there.
    pub fn set(&mut self, items: Result<Vec<T>>, is_same: impl Fn(&T, &T) -> bool) {
        self.loaded = Some(items.as_ref().map(drop).map_err(|error| format!("{error:#}")));
        let items = items.unwrap_or_default();
        let followed = self.selected().and_then(|old| items.iter().position(|new| is_same(old, new)));
        self.items = items;
        self.select(followed.unwrap_or(self.selected));
    }

    pub fn selected(&self) -> Option<&T> {
        self.items.get(self.selected)
    }

    pub fn selected_mut(&mut self) -> Option<&mut T> {
        self.items.get_mut(self.selected)
    }

    pub fn select(&mut self, place: usize) {
        self.selected = place.min(self.items.len().saturating_sub(1));
    }

    pub fn remove_selected(&mut self) -> Option<T> {
        let removed = (self.selected < self.items.len()).then(|| self.items.remove(self.selected));
        self.select(self.selected);
        removed
    }

    pub fn navigate(&mut self, key: KeyCode) {
        self.select(match key {
            KeyCode::Up | KeyCode::Char('k') => self.selected.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => self.selected + 1,
            KeyCode::Home | KeyCode::Char('g') => 0,
            KeyCode::End | KeyCode::Char('G') => usize::MAX,
            _ => self.selected,
        });
    }

    /// `row` gives an item's lines for a width; every item must have as many.
    pub fn draw<const LINES: usize>(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        (title, has_focus): (&str, bool),
        empty: &str,
        row: impl Fn(&T, usize) -> [Line<'static>; LINES],
    ) {
        let block = look::panel(title, has_focus);
        if self.items.is_empty() {
            return self.draw_absence(frame, area, block, empty);
        }
        let inner = block.inner(area);
        let count = (usize::from(inner.height) / LINES).max(1);
        self.top = self.top.min(self.items.len().saturating_sub(count));
        self.top = self.top.clamp((self.selected + 1).saturating_sub(count), self.selected);
        let place = format!(" {} of {} ", look::number(self.selected + 1), look::number(self.items.len()));
        let place = Line::styled(if self.items.len() > count { place } else { String::new() }, DIM);
        frame.render_widget(block.title_bottom(place.right_aligned()), area);

        let mut lines = Vec::new();
        for (place, item) in self.items.iter().enumerate().skip(self.top).take(count) {
            let is_selected = has_focus && place == self.selected;
            for (number, mut line) in row(item, usize::from(inner.width)).into_iter().enumerate() {
                line.spans.insert(0, Span::styled(if is_selected { "▌" } else { " " }, ACCENT.not_dim()));
                lines.push(if is_selected && number == 0 { line.style(BOLD) } else { line });
            }
        }
        // The selection's bar stands in the padding.
        frame.render_widget(Paragraph::new(lines), Rect { x: inner.x - 1, width: inner.width + 1, ..inner });
    }

    fn draw_absence(&self, frame: &mut Frame, area: Rect, block: Block, empty: &str) {
        let message = match &self.loaded {
            None => Span::styled("Loading…", DIM),
            Some(Ok(())) => Span::styled(empty, DIM),
            Some(Err(error)) => Span::styled(text::summary(error, 1000), BAD),
        };
        frame.render_widget(Paragraph::new(message).wrap(Wrap { trim: true }).block(block), area);
    }
}
