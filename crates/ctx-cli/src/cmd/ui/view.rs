//! What the app needs of a tab, and what a tab may ask of the app.

use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyModifiers};
use ctx_core::Workspace;
use ctx_core::view::pack::Request;
use ratatui::Frame;
use ratatui::layout::Rect;

use super::task::Job;
use super::widgets::{Field, Page};

/// Keys and what they do, the most needed first: a narrow screen drops the last.
pub type Keys = Vec<(&'static str, &'static str)>;

pub trait View {
    /// Starts loading. It is called whenever the tab comes into sight.
    fn refresh(&mut self);

    /// Takes in what its tasks have finished.
    fn update(&mut self);

    fn is_busy(&self) -> bool;

    /// Whether letters and digits are text rather than commands.
    fn is_typing(&self) -> bool {
        false
    }

    fn handle(&mut self, event: &Event) -> Option<Action>;

    /// Called when the changes that it asked for are stored, or one has failed.
    fn written(&mut self, _has_failed: bool) {
        self.refresh();
    }

    fn keys(&self) -> Keys;

    fn draw(&mut self, frame: &mut Frame, area: Rect);
}

pub enum Action {
    /// Stores a change, in its turn, and shows what the job says of it.
    Write(Job<String>),
    /// Opens a page over the tab.
    Read(Job<Page>),
    /// Asks for a line of text.
    Ask(&'static str, Field, Box<dyn FnOnce(String) -> Action>),
    /// Asks for a yes before what cannot be undone.
    Confirm(String, Box<Action>),
    GoHome,
    /// Leaves the interface with this pack.
    Print(Request),
}

impl Action {
    pub fn write(job: impl FnOnce(&Workspace) -> Result<String> + Send + 'static) -> Self {
        Self::Write(Box::new(job))
    }

    pub fn ask(label: &'static str, draft: &str, then: impl FnOnce(String) -> Self + 'static) -> Self {
        Self::Ask(label, Field::new(draft), Box::new(then))
    }

    pub fn read(job: impl FnOnce(&Workspace) -> Result<Page> + Send + 'static) -> Self {
        Self::Read(Box::new(job))
    }
}

/// The key, if it was pressed without Control or Alt.
pub fn plain(event: &Event) -> Option<KeyCode> {
    let key = event.as_key_press_event()?;
    key.modifiers.difference(KeyModifiers::SHIFT).is_empty().then_some(key.code)
}

pub fn is_control(event: &Event, letter: char) -> bool {
    event
        .as_key_press_event()
        .is_some_and(|key| key.modifiers == KeyModifiers::CONTROL && key.code == KeyCode::Char(letter))
}
