//! A line of text that the user types.

use crossterm::event::Event;
use ctx_text::text;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Paragraph};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use crate::cmd::ui::look::DIM;

/// Enough for a pasted stack trace.
const MOST_CHARACTERS: usize = 8000;

#[derive(Default)]
pub struct Field(Input);

impl Field {
    pub fn new(text: &str) -> Self {
        Self(Input::new(text::summary(text, MOST_CHARACTERS)))
    }

    pub fn text(&self) -> &str {
        self.0.value()
    }

    /// Returns whether the text changed.
    pub fn edit(&mut self, event: &Event) -> bool {
        let Event::Paste(pasted) = event else {
            return self.0.handle_event(event).is_some_and(|changed| changed.value);
        };
        let (mut chars, cursor) = (self.text().chars(), self.0.cursor());
        let mut start: String = chars.by_ref().take(cursor).collect();
        // Terminals paste a line break as a carriage return.
        start += &text::summary(&pasted.replace('\r', " "), MOST_CHARACTERS);
        let cursor = start.chars().count();
        self.0 = Input::new(start + chars.as_str()).with_cursor(cursor);
        true
    }

    /// `hint` follows the text, faintly.
    pub fn draw(&self, frame: &mut Frame, area: Rect, block: Block, hint: &str, has_focus: bool) {
        let inner = block.inner(area);
        let scroll =
            if has_focus { self.0.visual_scroll(usize::from(inner.width.saturating_sub(1))) } else { 0 };
        let line = Line::from(vec![Span::raw(text::printable(self.text())), Span::styled(hint, DIM)]);
        frame.render_widget(Paragraph::new(line).scroll((0, scroll as u16)).block(block), area);
        if has_focus {
            frame.set_cursor_position((
                inner.x + self.0.visual_cursor().saturating_sub(scroll) as u16,
                inner.y,
            ));
        }
    }
}
