//! Styles and small shapes. The colours are the terminal's own, and nothing is told by colour alone.

use ctx_core::Time;
use ctx_core::store::note::Outcome;
use ctx_text::text;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dim();
pub const ACCENT: Style = Style::new().cyan();
pub const GOOD: Style = Style::new().green();
pub const WARN: Style = Style::new().yellow();
pub const BAD: Style = Style::new().red();
pub const MATCH: Style = Style::new().yellow().bold();

pub fn panel(title: &str, has_focus: bool) -> Block<'static> {
    let (border, heading) = if has_focus { (ACCENT, ACCENT.bold()) } else { (DIM, BOLD.not_dim()) };
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(border)
        .padding(Padding::horizontal(1));
    if title.is_empty() {
        block
    } else {
        block.title(Span::styled(format!(" {} ", fit(title, 200)), heading))
    }
}

/// A key and what it does.
pub fn hint((key, meaning): (&str, &str)) -> Line<'static> {
    Line::from(vec![
        Span::styled(format!(" {key}"), ACCENT.bold().not_dim()),
        Span::styled(format!(" {meaning} "), DIM),
    ])
}

/// Room for a list and for its preview: side by side if both can then be read, else one above the other.
pub fn beside(area: Rect) -> [Rect; 2] {
    match area.width >= 100 {
        true => area.layout(&Layout::horizontal([Constraint::Percentage(48), Constraint::Fill(1)])),
        false => area.layout(&Layout::vertical([Constraint::Percentage(50), Constraint::Fill(1)])),
    }
}

/// Stored text as one printable line of at most `width` columns.
pub fn fit(stored: &str, width: usize) -> String {
    let line = text::summary(stored, 4 * width + 20);
    if line.width() <= width {
        return line;
    }
    let kept: String = within(line.graphemes(true), width.saturating_sub(1)).collect();
    if width == 0 { kept } else { format!("{}…", kept.trim_end()) }
}

/// Like [`fit`], but keeps the end, where a path has its file's name.
pub fn fit_path(path: &str, width: usize) -> String {
    let path = text::one_line(&text::printable(path));
    if path.width() <= width {
        return path;
    }
    let kept: usize = within(path.graphemes(true).rev(), width.saturating_sub(1)).map(str::len).sum();
    format!("…{}", &path[path.len() - kept..])
}

/// As many of the graphemes as fit in `width` columns.
pub fn within<'a>(graphemes: impl Iterator<Item = &'a str>, width: usize) -> impl Iterator<Item = &'a str> {
    let mut room = ctx_text::budget::Budget::new(width);
    graphemes.take_while(move |grapheme| room.take(grapheme.width()))
}

/// A row of `width` columns: a mark, stored text that gives way, and facts at the right edge.
pub fn row(mark: Span<'static>, stored: &str, facts: Span<'static>, width: usize) -> Line<'static> {
    let room = width.saturating_sub(mark.width() + facts.width() + 2);
    let middle = fit(stored, room);
    let gap = " ".repeat(room.saturating_sub(middle.width()) + 1);
    Line::from(vec![mark, Span::raw(format!(" {middle}{gap}")), facts])
}

/// An outcome's mark, its name for people, and its colour.
pub fn outcome(outcome: Outcome) -> (&'static str, &'static str, Style) {
    match outcome {
        Outcome::Succeeded => ("✓", "succeeded", GOOD),
        Outcome::PartialPlus => ("+", "partial +", ACCENT),
        Outcome::PartialMinus => ("-", "partial -", WARN),
        Outcome::Failed => ("✗", "failed", BAD),
        Outcome::Unknown => ("·", "unmarked", DIM),
    }
}

/// "3d": [`text::ago`] for a narrow column.
pub fn age(then: Option<Time>, now: Time) -> String {
    match then.map(|then| (now - then).num_minutes()) {
        None => String::new(),
        Some(..1) => "now".to_owned(),
        Some(minutes @ ..60) => format!("{minutes}m"),
        Some(minutes @ ..1440) => format!("{}h", minutes / 60),
        Some(minutes) => format!("{}d", minutes / 1440),
    }
}

/// "12,500".
pub fn number(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", self::number(number / 1000), number % 1000),
    }
}

/// How many of `width` cells stand for `part` of `whole`. Anything at all gets one.
pub fn share(part: usize, whole: usize, width: usize) -> usize {
    (part * width).div_ceil(whole.max(1)).min(width)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_by_columns() {
        assert_eq!(fit("修复登录超时", 8), "修复登…");
        assert_eq!(fit("a\x1b[31m\nb", 8), "a b");
        assert_eq!(fit_path("src/登录/form.ts", 12), "…录/form.ts");
        assert_eq!(row("✓".into(), "修复登录超时", "3d".into(), 14).width(), 14);
        assert_eq!([number(999), number(1_002_003)], ["999", "1,002,003"]);
    }
}
