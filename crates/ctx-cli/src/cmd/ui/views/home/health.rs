//! Whether capture works, and what `ctx doctor` finds.

use anyhow::Result;
use ctx_core::Workspace;
use ctx_core::ops::status::{Health, status};
use ctx_core::setup::doctor::{self, Check, Grade};
use ratatui::text::{Line, Span};

use crate::cmd::ui::look::{self, BAD, DIM, GOOD, PLAIN, WARN};
use crate::cmd::ui::widgets::Page;

/// The worst first.
pub fn checks(workspace: &Workspace) -> Result<Vec<Check>> {
    let mut checks = doctor::run(&workspace.env, &crate::cmd::setup::search_path());
    // Whatever keeps the status from being read is among the doctor's findings.
    if let Ok(capture) = status(workspace, ctx_core::setup::is_installed).map(|status| status.capture) {
        let status = match capture.state {
            Health::Working | Health::Waiting => Grade::Ok,
            Health::Failing => Grade::Fail,
            _ => Grade::Warn,
        };
        checks.insert(0, Check { name: "capture".to_owned(), status, detail: capture.detail, fix: None });
    }
    checks.sort_by_key(|check| std::cmp::Reverse(check.status));
    Ok(checks)
}

fn mark(check: &Check) -> Span<'static> {
    match check.status {
        Grade::Ok => Span::styled("✓", GOOD),
        Grade::Warn => Span::styled("!", WARN),
        Grade::Fail => Span::styled("✗", BAD),
    }
}

pub fn row(check: &Check, width: usize) -> Line<'static> {
    let name = Span::raw(format!(" {} ", check.name));
    // Where a thing is matters only once it is broken.
    let is_routine = check.status == Grade::Ok && check.detail.contains('/');
    let detail =
        look::fit(if is_routine { "" } else { &check.detail }, width.saturating_sub(name.width() + 1));
    Line::from(vec![mark(check), name, Span::styled(detail, DIM)])
}

pub fn page(checks: &[Check]) -> Page {
    checks.iter().fold(Page::default().title("Health"), |page, check| {
        let lead = mark(check).content(format!("{} ", mark(check).content));
        let page = page.gap().led(lead, &check.name).text(&check.detail, DIM);
        check.fix.iter().fold(page, |page, fix| page.text(fix, PLAIN))
    })
}
