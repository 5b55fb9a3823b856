//! A thread's written lines, to read and correct.

use anyhow::{Context as _, Result};
use crossterm::event::KeyCode;
use ctx_core::Workspace;
use ctx_core::ops::threads;
use ctx_core::state::standing::Standing;
use ctx_core::store::note::{Item, Role};
use ctx_core::store::thread::{self, Thread};
use ctx_core::view::topic::OpenThread;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

use crate::cmd::ui::look::{self, ACCENT, DIM};
use crate::cmd::ui::task::{Context, Task};
use crate::cmd::ui::view::{Action, Keys};
use crate::cmd::ui::widgets::List;

pub struct Lines {
    context: Context,
    thread: OpenThread,
    loading: Task<Vec<Item>>,
    items: List<Item>,
}

impl Lines {
    pub fn of(context: &Context, thread: OpenThread) -> Self {
        let mut lines =
            Self { context: context.clone(), thread, loading: Task::new(context), items: List::default() };
        lines.refresh();
        lines
    }

    pub fn refresh(&mut self) {
        let id = self.thread.id.clone();
        self.loading.start(move |workspace| Ok(Standing::of(workspace, &load(workspace, &id)?)?.written));
    }

    pub fn update(&mut self) {
        if let Some(items) = self.loading.finished() {
            self.items.set(items, |a, b| a.id == b.id);
        }
    }

    pub fn is_busy(&self) -> bool {
        self.loading.is_busy()
    }

    pub fn handle(&mut self, key: KeyCode) -> Option<Action> {
        let thread = self.thread.id.clone();
        let (draft, replaced) = match (key, self.items.selected()) {
            (KeyCode::Char('a'), _) => ("next: ".to_owned(), None),
            (KeyCode::Char('e'), Some(item)) => {
                (format!("{}: {}", item.role, item.text), Some(item.id.clone()))
            }
            (KeyCode::Char('x'), Some(item)) => return Some(write(thread, None, Some(item.id.clone()))),
            _ => {
                self.items.navigate(key);
                return None;
            }
        };
        Some(Action::ask("Line", &draft, move |line| write(thread, Some(line), replaced)))
    }

    pub fn keys() -> Keys {
        vec![("↑↓", "choose"), ("e", "edit"), ("a", "add"), ("x", "drop"), ("esc", "back")]
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect) {
        let (title, now) =
            (format!("Written lines: {}", look::fit(&self.thread.title, 50)), self.context.now());
        self.items.draw(
            frame,
            area,
            (&title, true),
            "Nothing is written down in this thread.",
            |item, width| {
                let age = Span::styled(format!("{:>4}", look::age(item.date, now)), DIM);
                [look::row(
                    Span::styled(format!("{:10}", item.role.as_str()), ACCENT),
                    &item.text,
                    age,
                    width,
                )]
            },
        );
    }
}

pub fn load(workspace: &Workspace, id: &str) -> Result<Thread> {
    Thread::load(workspace, id)?
        .context("this is a handoff, not a thread of this machine; close its steps with `ctx resolve`")
}

/// `line` is typed as `role: text`.
fn write(thread: String, line: Option<String>, replaced: Option<String>) -> Action {
    Action::write(move |workspace| {
        let read = |line: &String| {
            let (role, words) = line
                .split_once(':')
                .filter(|(_, words)| !words.trim().is_empty())
                .context("write it as `role: text`, such as `decision: Use TOML`")?;
            anyhow::Ok((role.trim().parse::<Role>()?, words.trim().to_owned()))
        };
        let lines = line.iter().map(read).collect::<Result<_>>()?;
        let action = thread::Action::Update { lines, replaced: Vec::from_iter(replaced) };
        threads::act(workspace, Some(&load(workspace, &thread)?), action)?;
        Ok(line.map_or("Dropped the line".to_owned(), |line| format!("Wrote {line}")))
    })
}
