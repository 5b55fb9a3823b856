//! The dashboard.

mod charts;
mod health;
mod lines;

use std::time::{Duration, Instant};

use anyhow::Result;
use crossterm::event::{Event, KeyCode};
use ctx_core::index::search;
use ctx_core::ops::threads;
use ctx_core::setup::doctor::Check;
use ctx_core::state::standing::Standing;
use ctx_core::store::thread::{self, Thread};
use ctx_core::view::brief;
use ctx_core::view::topic::{self, DORMANT_DAYS, DYING_DAYS, OpenThread};
use ctx_core::{Time, Workspace};
use ctx_text::text;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::cmd::ui::look::{self, ACCENT, BAD, DIM, WARN};
use crate::cmd::ui::task::{Context, Task};
use crate::cmd::ui::view::{Action, Keys, View, plain};
use crate::cmd::ui::widgets::{List, Page};
use charts::Charts;
use lines::Lines;

/// The doctor runs every hook, which is too much for each glance at the tab.
const CHECKS_LAST: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
enum Panel {
    Active,
    Dormant,
    Health,
}

pub struct Home {
    context: Context,
    focus: Panel,
    counting: Task<Charts>,
    charts: Charts,
    listing: Task<Vec<OpenThread>>,
    active: List<OpenThread>,
    dormant: List<OpenThread>,
    checking: Task<Vec<Check>>,
    checked: Option<Instant>,
    checks: List<Check>,
    /// Shown in place of the panels.
    lines: Option<Lines>,
}

impl Home {
    pub fn new(context: &Context) -> Self {
        Self {
            context: context.clone(),
            focus: Panel::Active,
            counting: Task::new(context),
            charts: Charts::default(),
            listing: Task::new(context),
            active: List::default(),
            dormant: List::default(),
            checking: Task::new(context),
            checked: None,
            checks: List::default(),
            lines: None,
        }
    }

    fn threads(&mut self) -> &mut List<OpenThread> {
        if self.focus == Panel::Active { &mut self.active } else { &mut self.dormant }
    }

    fn handle_in_threads(&mut self, key: KeyCode) -> Option<Action> {
        let thread = self.threads().selected()?.clone();
        match key {
            KeyCode::Enter => Some(Action::read(move |workspace| brief_of(workspace, &thread))),
            KeyCode::Char('w') => {
                self.lines = Some(Lines::of(&self.context, thread));
                None
            }
            KeyCode::Char('d') => {
                let question = format!("Finish this thread? {}", thread.title);
                Some(Action::Confirm(
                    question,
                    Box::new(Action::write(move |workspace| finish(workspace, &thread))),
                ))
            }
            key => {
                self.threads().navigate(key);
                None
            }
        }
    }
}

impl View for Home {
    fn refresh(&mut self) {
        self.lines.iter_mut().for_each(Lines::refresh);
        self.listing.start(|workspace| topic::threads(workspace, 0));
    }

    fn update(&mut self) {
        self.lines.iter_mut().for_each(Lines::update);
        // If the index cannot be read, the other panels say so.
        if let Some(charts) = self.counting.finished() {
            self.charts = charts.unwrap_or_default();
            if self.checked.is_none_or(|checked| checked.elapsed() > CHECKS_LAST) {
                self.checked = Some(Instant::now());
                self.checking.start(health::checks);
            }
        }
        if let Some(mut threads) = self.listing.finished() {
            // Each panel waits for the one before, so as not to slow what is looked at first.
            self.counting.start(Charts::count);
            let is_dormant = |thread: &mut OpenThread| thread.idle_days >= DORMANT_DAYS;
            let dormant = threads.iter_mut().flat_map(|threads| threads.extract_if(.., is_dormant)).collect();
            self.active.set(threads, |a, b| a.id == b.id);
            self.dormant.set(Ok(dormant), |a, b| a.id == b.id);
        }
        if let Some(checks) = self.checking.finished() {
            self.checks.set(checks, |a, b| a.name == b.name);
        }
    }

    fn is_busy(&self) -> bool {
        self.counting.is_busy()
            || self.listing.is_busy()
            || self.checking.is_busy()
            || self.lines.as_ref().is_some_and(Lines::is_busy)
    }

    fn handle(&mut self, event: &Event) -> Option<Action> {
        if let Some(lines) = &mut self.lines {
            let key = plain(event)?;
            if key != KeyCode::Esc {
                return lines.handle(key);
            }
            self.lines = None;
            return None;
        }
        let mut panels = [Panel::Active, Panel::Dormant, Panel::Health];
        panels.rotate_left(self.focus as usize);
        match (plain(event)?, self.focus) {
            (KeyCode::Right | KeyCode::Char('l'), _) => self.focus = panels[1],
            (KeyCode::Left | KeyCode::Char('h'), _) => self.focus = panels[2],
            (KeyCode::Enter, Panel::Health) => {
                let page = health::page(&self.checks.items);
                return Some(Action::read(|_| Ok(page)));
            }
            (key, Panel::Health) => self.checks.navigate(key),
            (key, _) => return self.handle_in_threads(key),
        }
        None
    }

    fn keys(&self) -> Keys {
        if self.lines.is_some() {
            return Lines::keys();
        }
        let own = if self.focus == Panel::Health {
            vec![("enter", "details")]
        } else {
            vec![("enter", "brief"), ("w", "lines"), ("d", "done")]
        };
        [vec![("↑↓", "choose"), ("←→", "panel")], own, vec![("/", "search")]].concat()
    }

    fn draw(&mut self, frame: &mut Frame, area: Rect) {
        if let Some(lines) = &mut self.lines {
            return lines.draw(frame, area);
        }
        let chart_height = if area.height < 20 { 0 } else { 7 };
        let heights = [Constraint::Length(chart_height), Constraint::Fill(4), Constraint::Fill(3)];
        let [charts, active, below] = area.layout(&Layout::vertical(heights));
        let ([dormant, health], now) = (below.layout(&columns()), self.context.now());
        if chart_height > 0 {
            self.charts.draw(frame, charts);
        }
        let empty = "No thread of this week is unfinished.";
        self.active.draw(frame, active, ("Threads", self.focus == Panel::Active), empty, |thread, width| {
            let next = thread
                .next_step
                .as_ref()
                .map_or("no next step is known".to_owned(), |step| format!("next: {step}"));
            [thread_row(thread, now, width), Line::styled(format!("  {}", look::fit(&next, width - 2)), DIM)]
        });
        let heading = ("Dormant", self.focus == Panel::Dormant);
        self.dormant.draw(frame, dormant, heading, "No thread has been idle for a week.", |thread, width| {
            [thread_row(thread, now, width)]
        });
        self.checks.draw(frame, health, ("Health", self.focus == Panel::Health), "", |check, width| {
            [health::row(check, width)]
        });
    }
}

fn columns() -> Layout {
    Layout::horizontal([Constraint::Percentage(58), Constraint::Fill(1)])
}

fn thread_row(thread: &OpenThread, now: Time, width: usize) -> Line<'static> {
    let mark = match thread.idle_days {
        ..DORMANT_DAYS => Span::styled("●", ACCENT),
        DORMANT_DAYS..DYING_DAYS => Span::styled("◐", WARN),
        _ => Span::styled("○", BAD),
    };
    let mut facts =
        Vec::from_iter(thread.branch.as_ref().filter(|_| width > 70).map(|branch| look::fit(branch, 20)));
    facts.extend((width > 50 && !thread.open.is_empty()).then(|| format!("{} open", thread.open.len())));
    let facts = format!("{} {:>4}", facts.join(" · "), look::age(Some(thread.active), now));
    look::row(mark, &thread.title, Span::styled(facts, DIM), width)
}

/// What an agent would be told, without the wrapper that is meant for it.
fn brief_of(workspace: &Workspace, open: &OpenThread) -> Result<Page> {
    let framed = match Thread::load(workspace, &open.id)? {
        Some(thread) => brief::full(workspace, &Standing::of(workspace, &thread)?, Default::default()),
        None => brief::of_note(workspace, &search::find(workspace, &open.id, false)?.0.note),
    };
    let lines: Vec<_> = framed.lines().collect();
    let heading =
        Page::default().title(&open.title).text(&format!("To carry it on: ctx resume {}", open.id), DIM);
    Ok(heading.gap().markdown(&lines[1..lines.len() - 1].join("\n")))
}

fn finish(workspace: &Workspace, open: &OpenThread) -> Result<String> {
    let thread = lines::load(workspace, &open.id)?;
    threads::act(workspace, Some(&thread), thread::Action::Done)?;
    Ok(format!("Finished: {}", text::summary(&open.title, 60)))
}
