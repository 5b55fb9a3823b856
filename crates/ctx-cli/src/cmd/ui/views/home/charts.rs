//! How much happened each day, and how the handoffs turned out.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::Local;
use ctx_core::index::cache::{Filter, Index};
use ctx_core::store::note::{Kind, Outcome};
use ctx_core::{Time, Workspace};
use ctx_text::text;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Sparkline};

use crate::cmd::ui::look::{self, ACCENT, DIM};

const DAYS: usize = 90;

#[derive(Default)]
pub struct Charts {
    notes: usize,
    /// Notes and conversations a day, from today back.
    activity: Vec<usize>,
    outcomes: BTreeMap<Outcome, usize>,
}

impl Charts {
    pub fn count(workspace: &Workspace) -> Result<Self> {
        let notes = Index::current(workspace)?.notes(&Filter::default(), usize::MAX)?;
        let day = |time: Time| time.with_timezone(&Local).date_naive();
        let today = day(workspace.env.now());
        let mut charts = Self { notes: notes.len(), activity: vec![0; DAYS], ..Self::default() };
        for note in &notes {
            let days_ago = note.date.and_then(|date| usize::try_from((today - day(date)).num_days()).ok());
            if let Some(count) = days_ago.and_then(|days| charts.activity.get_mut(days)) {
                *count += 1;
            }
            if note.kind == Kind::Handoff {
                *charts.outcomes.entry(note.outcome).or_default() += 1;
            }
        }
        Ok(charts)
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect) {
        let [activity, outcomes] = area.layout(&super::columns());
        self.draw_activity(frame, activity);
        self.draw_outcomes(frame, outcomes);
    }

    fn draw_activity(&self, frame: &mut Frame, area: Rect) {
        let total =
            if self.notes == 0 { String::new() } else { format!(" {} in all ", look::number(self.notes)) };
        let block = look::panel("Notes a day", false).title(Line::styled(total, DIM).right_aligned());
        let [bars, axis] =
            block.inner(area).layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]));
        frame.render_widget(block, area);
        // A column for each day, and one between days.
        let days = &self.activity[..self.activity.len().min(usize::from(bars.width).div_ceil(2))];
        let Some(&most) = days.iter().max() else { return };
        if most == 0 {
            let message = format!("Nothing in the last {}.", text::count(days.len(), "day"));
            return frame.render_widget(Span::styled(message, DIM), bars);
        }
        let eighths = 8 * usize::from(bars.height);
        let heights = days.iter().rev().flat_map(|count| [look::share(*count, most, eighths) as u64, 0]);
        let width = 2 * days.len() as u16 - 1;
        let [bars, axis] = [bars, axis].map(|area| Rect { x: area.right() - width, width, ..area });
        frame.render_widget(Sparkline::default().data(heights).max(eighths as u64).style(ACCENT), bars);
        frame.render_widget(Line::styled(format!("{}d ago", days.len() - 1), DIM), axis);
        frame.render_widget(Line::styled(format!("peak {}", look::number(most)), DIM).centered(), axis);
        frame.render_widget(Line::styled("today", DIM).right_aligned(), axis);
    }

    fn draw_outcomes(&self, frame: &mut Frame, area: Rect) {
        let block = look::panel("Handoff outcomes", false);
        let most = self.outcomes.values().copied().max().unwrap_or(0);
        let digits = look::number(most).len();
        let room = usize::from(block.inner(area).width).saturating_sub(11 + digits);
        let bar = |outcome: &Outcome| {
            let ((_, name, style), count) =
                (look::outcome(*outcome), self.outcomes.get(outcome).copied().unwrap_or(0));
            let label = Span::raw(format!("{name:<9} {:>digits$} ", look::number(count)));
            Line::from(vec![label, Span::styled("━".repeat(look::share(count, most, room)), style)])
        };
        frame.render_widget(Paragraph::new(Vec::from_iter(Outcome::ALL.iter().map(bar))).block(block), area);
    }
}
