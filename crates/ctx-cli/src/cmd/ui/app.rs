//! The tabs, and what lies over them: a page being read, a question, a notice and the keys.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::ValueEnum;
use crossterm::event::{Event, KeyCode};
use ctx_core::view::pack::Request;
use ctx_text::text;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph, Wrap};

use super::look::{self, ACCENT, BAD, BOLD, DIM, GOOD};
use super::task::{Context, Job, Task};
use super::view::{Action, Keys, View, is_control, plain};
use super::views;
use super::widgets::Preview;

const SMALLEST: (u16, u16) = (60, 16);
const SPINNER: [&str; 8] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧"];
const SPIN: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Tab {
    Home,
    Search,
    Outcomes,
    Questions,
    Proposals,
    Pack,
}

pub struct App {
    context: Context,
    /// In the order of [`Tab`].
    views: [Box<dyn View>; 6],
    tab: usize,
    reader: Option<Preview>,
    /// An [`Action::Ask`] or an [`Action::Confirm`] that waits for the user.
    question: Option<Action>,
    notice: Option<(Style, String)>,
    writer: Task<String>,
    unwritten: VecDeque<Job<String>>,
    started: Instant,
    is_leaving: bool,
    to_print: Option<Request>,
}

impl App {
    pub fn new(context: &Context, tab: Tab, pack: Request) -> Self {
        let mut app = Self {
            context: context.clone(),
            views: [
                Box::new(views::Home::new(context)),
                Box::new(views::Search::new(context)),
                Box::new(views::Outcomes::new(context)),
                Box::new(views::Questions::new(context)),
                Box::new(views::Proposals::new(context)),
                Box::new(views::PackEditor::new(context, pack)),
            ],
            tab: 0,
            reader: None,
            question: None,
            notice: None,
            writer: Task::new(context),
            unwritten: VecDeque::new(),
            started: Instant::now(),
            is_leaving: false,
            to_print: None,
        };
        app.go_to(tab as usize);
        app
    }

    pub fn is_leaving(&self) -> bool {
        self.is_leaving
    }

    pub fn is_busy(&self) -> bool {
        self.views[self.tab].is_busy()
            || self.writer.is_busy()
            || self.reader.as_ref().is_some_and(Preview::is_busy)
    }

    /// Stores what is not yet stored, so that quitting at once loses nothing.
    pub fn finish(mut self) -> Result<Option<Request>> {
        let running = self.writer.wait();
        let rest: Vec<_> = self.unwritten.into_iter().map(|write| write(&self.context.workspace)).collect();
        running.into_iter().chain(rest).try_for_each(|written| written.map(drop))?;
        Ok(self.to_print)
    }

    pub fn update(&mut self) {
        if let Some(written) = self.writer.finished() {
            if written.is_err() || self.unwritten.is_empty() {
                self.views[self.tab].written(written.is_err());
            }
            // A later success must not hide a failure.
            if self.notice.as_ref().is_none_or(|(style, _)| *style != BAD) {
                self.notice =
                    Some(written.map_or_else(|error| (BAD, format!("{error:#}")), |done| (GOOD, done)));
            }
        }
        if !self.writer.is_busy()
            && let Some(write) = self.unwritten.pop_front()
        {
            self.writer.start(write);
        }
        self.views[self.tab].update();
        self.reader.iter_mut().for_each(Preview::update);
    }

    pub fn handle(&mut self, event: &Event) {
        match event {
            Event::FocusGained => return self.views[self.tab].refresh(),
            Event::Key(_) | Event::Paste(_) => self.notice = None,
            _ => return,
        }
        if is_control(event, 'c') {
            self.is_leaving = true;
        } else if let Some(question) = self.question.take() {
            self.answer(question, event);
        } else if let Some(reader) = &mut self.reader {
            match plain(event) {
                Some(KeyCode::Esc | KeyCode::Enter | KeyCode::Char('q')) => self.reader = None,
                Some(key) => reader.scroll(key),
                None => {}
            }
        } else {
            self.handle_in_tab(event);
        }
    }

    fn answer(&mut self, question: Action, event: &Event) {
        match (question, plain(event)) {
            (Action::Confirm(_, action), Some(KeyCode::Char('y' | 'Y'))) => self.act(*action),
            (Action::Ask(_, field, then), Some(KeyCode::Enter)) => {
                self.act(then(field.text().trim().to_owned()))
            }
            (Action::Ask(label, mut field, then), key) if key != Some(KeyCode::Esc) => {
                field.edit(event);
                self.question = Some(Action::Ask(label, field, then));
            }
            _ => {}
        }
    }

    fn handle_in_tab(&mut self, event: &Event) {
        let (count, takes_commands) = (self.views.len(), !self.views[self.tab].is_typing());
        match plain(event) {
            Some(KeyCode::Tab) => self.go_to((self.tab + 1) % count),
            Some(KeyCode::BackTab) => self.go_to((self.tab + count - 1) % count),
            Some(KeyCode::Char(digit @ '1'..='6')) if takes_commands => {
                self.go_to(digit as usize - '1' as usize)
            }
            Some(KeyCode::Char('/')) if takes_commands && self.tab != Tab::Pack as usize => {
                self.go_to(Tab::Search as usize)
            }
            Some(KeyCode::Char('q')) if takes_commands => self.is_leaving = true,
            _ if is_control(event, 'r') => self.go_to(self.tab),
            _ => {
                if let Some(action) = self.views[self.tab].handle(event) {
                    self.act(action);
                }
            }
        }
    }

    fn go_to(&mut self, tab: usize) {
        self.tab = tab;
        self.views[tab].refresh();
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Write(job) => self.unwritten.push_back(job),
            Action::Read(job) => self.reader.insert(Preview::new(&self.context)).load(job),
            Action::Ask(..) | Action::Confirm(..) => self.question = Some(action),
            Action::GoHome => self.go_to(Tab::Home as usize),
            Action::Print(request) => (self.to_print, self.is_leaving) = (Some(request), true),
        }
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        let whole = frame.area();
        if whole.width < SMALLEST.0 || whole.height < SMALLEST.1 {
            let message = format!("Make the window at least {}×{}, or press Ctrl-C.", SMALLEST.0, SMALLEST.1);
            return frame.render_widget(Paragraph::new(message).wrap(Wrap { trim: true }), whole);
        }
        let notice = self.notice.as_ref().map(|(style, notice)| {
            let notice = text::summary(notice, 3 * usize::from(whole.width) - 20);
            let rows = Span::raw(&notice).width().div_ceil(usize::from(whole.width) - 6).min(3);
            (rows as u16, Paragraph::new(notice).style(*style).wrap(Wrap { trim: true }))
        });
        let below = if self.question.is_some() { 3 } else { notice.as_ref().map_or(0, |(rows, _)| *rows) };
        let [tabs, body, keys] = whole.layout(&Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(1),
        ]));
        self.draw_tabs(frame, tabs);
        match &mut self.reader {
            Some(reader) => reader.draw(frame, body, ""),
            None => self.views[self.tab].draw(frame, body),
        }
        // Laid over the tab, so that nothing jumps.
        let strip = Rect { y: body.bottom() - below, height: below, ..body };
        frame.render_widget(Clear, strip);
        if let Some(Action::Ask(label, field, _)) = &self.question {
            field.draw(frame, strip, look::panel(label, true), "", true);
        } else if let Some(Action::Confirm(question, _)) = &self.question {
            let question = Span::styled(look::fit(question, usize::from(strip.width) - 4), BOLD);
            frame.render_widget(Paragraph::new(question).block(look::panel("", true)), strip);
        } else if let Some((_, notice)) = notice {
            frame.render_widget(notice, Rect { x: 1, width: strip.width - 1, ..strip });
        }
        self.draw_keys(frame, keys);
    }

    fn draw_tabs(&self, frame: &mut Frame, area: Rect) {
        let has_room = area.width >= 76;
        let mut line = Line::from(Span::styled(if has_room { " ctx " } else { "" }, ACCENT.bold()));
        for (place, tab) in Tab::value_variants().iter().enumerate() {
            let number = if has_room { format!(" {}", place + 1) } else { String::new() };
            line.extend(match place == self.tab {
                true => vec![Span::styled(format!("{number} {tab:?} "), ACCENT.reversed().bold())],
                false => vec![Span::styled(number, DIM), Span::raw(format!(" {tab:?} "))],
            });
        }
        let turns = (self.started.elapsed().as_millis() / SPIN.as_millis()) as usize;
        let spinner = if self.is_busy() { SPINNER[turns % SPINNER.len()] } else { " " };
        let room = usize::from(area.width).saturating_sub(line.width() + 4);
        let name = look::fit(self.context.workspace.name(), room);
        let name = if room < 8 && name.ends_with('…') { String::new() } else { name };
        let right = vec![Span::styled(spinner, ACCENT), Span::styled(format!(" {name} "), DIM)];
        frame.render_widget(line, area);
        frame.render_widget(Line::from(right).right_aligned(), area);
    }

    fn draw_keys(&self, frame: &mut Frame, area: Rect) {
        let view = &self.views[self.tab];
        let (own, general): (Keys, Keys) = match (&self.question, &self.reader) {
            (Some(Action::Confirm(..)), _) => (vec![("y", "yes"), ("n", "no")], vec![]),
            (Some(_), _) => (vec![("enter", "confirm"), ("esc", "cancel")], vec![]),
            (_, Some(_)) => {
                (vec![("↑↓", "scroll"), ("space", "page"), ("g G", "ends")], vec![("esc", "back")])
            }
            _ if view.is_typing() => (view.keys(), vec![("tab", "next"), ("^c", "quit")]),
            _ => ([view.keys(), vec![("tab", "next"), ("^r", "reload")]].concat(), vec![("q", "quit")]),
        };
        let right = Line::from_iter(general.into_iter().flat_map(look::hint));
        let mut room = ctx_text::budget::Budget::new(usize::from(area.width).saturating_sub(right.width()));
        let left = own.into_iter().map(look::hint).take_while(|hint| room.take(hint.width()));
        frame.render_widget(Line::from_iter(left.flatten()), area);
        frame.render_widget(right.right_aligned(), area);
    }
}
