//! Finds an item's text in the note that it came from, however it is wrapped, marked up or punctuated there.

use std::borrow::Cow;
use std::ops::Range;

use ctx_text::text::one_line;

use crate::store::note::{Role, dateline};

/// The reader may put an item together from several places, such as the keys of a YAML map. Runs of this many words
/// are then taken to be its parts.
const PART_WORDS: usize = 4;

/// Whether the text has the whole statement.
pub fn is_in(text: &str, statement: &str) -> bool {
    !runs(text, statement, usize::MAX).is_empty()
}

/// The text without the statements. A line that they leave without a word goes too.
pub fn without<'a>(text: &'a str, statements: &[String]) -> Cow<'a, str> {
    let mut text = Cow::Borrowed(text);
    for statement in statements {
        let mut found = runs(&text, statement, usize::MAX);
        let is_in_parts = found.is_empty();
        if is_in_parts {
            found = runs(&text, statement, PART_WORDS);
        }
        // The same words inside another sentence are not the statement, if it has a better place.
        let found: Vec<_> = found.into_iter().map(|run| fit(&text, run, statement)).collect();
        let best = found.iter().map(|(fit, _)| *fit).max();
        let cuts = found.into_iter().filter(|(fit, _)| is_in_parts || Some(*fit) == best).map(|(_, cut)| cut);
        let (mut kept, mut copied) = (String::new(), 0);
        for cut in cuts {
            kept.push_str(&text[copied..cut.start.max(copied)]);
            copied = cut.end;
        }
        if copied > 0 {
            text = Cow::Owned(kept + &text[copied..]);
        }
    }
    text
}

/// Where the text has `length` words of the statement in a row, or all of them if it has fewer.
fn runs(text: &str, statement: &str, length: usize) -> Vec<Range<usize>> {
    let wanted: Vec<_> = words(statement).into_iter().map(|(_, word)| word).collect();
    let length = length.min(wanted.len()).max(1);
    let mut runs: Vec<Range<usize>> = Vec::new();
    for window in words(text).windows(length) {
        if wanted.windows(length).any(|part| part.iter().eq(window.iter().map(|(_, word)| word))) {
            let run = window[0].0.start..window[length - 1].0.end;
            match runs.last_mut().filter(|last| last.end >= run.start) {
                Some(last) => last.end = run.end,
                None => runs.push(run),
            }
        }
    }
    runs
}

/// How surely a run of the statement's words is the statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Inside,
    OpensLine,
    FillsLine,
    /// Also with the same punctuation.
    Exact,
}

/// Also what to cut: whole lines, if they hold nothing else but a bullet, a box, a role's label and a dateline.
fn fit(text: &str, run: Range<usize>, statement: &str) -> (Fit, Range<usize>) {
    let start = text[..run.start].rfind('\n').map_or(0, |end| end + 1);
    let end = text[run.end..].find('\n').map_or(text.len(), |end| run.end + end + 1);
    let after = &text[run.end..end];
    let after = dateline::split(after).map_or(after, |(words, ..)| words);
    let before = text[start..run.start].replace("[x]", "");
    let label = before.trim_matches(|c: char| !c.is_alphabetic());
    let is_bare = label.is_empty() || (before.contains("- ") && label.parse::<Role>().is_ok());
    if !label.is_empty()
        && !before.trim_end_matches(|c: char| c != ':' && !c.is_alphanumeric()).ends_with(':')
    {
        return (Fit::Inside, run);
    }
    if after.contains(char::is_alphanumeric) {
        return (Fit::OpensLine, run);
    }
    let is_exact = is_bare && one_line(&text[start..run.end + after.len()]).ends_with(&one_line(statement));
    (if is_exact { Fit::Exact } else { Fit::FillsLine }, if is_bare { start..end } else { run })
}

fn words(text: &str) -> Vec<(Range<usize>, String)> {
    ctx_text::words::runs(text, &[]).map(|(at, word)| (at..at + word.len(), word.to_lowercase())).collect()
}

#[cfg(test)]
mod tests {
    fn check(text: &str, statement: &str, expected: &str) {
        assert_eq!(super::without(text, &[statement.to_owned()]), expected);
    }

    #[test]
    fn removes_a_statement_however_it_is_written_and_nothing_else() {
        check(
            "1. **Use** the\r\n  blue key.\r\n2. use the blue keys",
            "use the blue key",
            "2. use the blue keys",
        );
        check("goal: use the blue key\n", "Use the blue key", "goal: \n");
        check("- Use C#\n- Use C++\n", "Use C++", "- Use C#\n");
        check(
            "- Next: Fix the docs <!-- 2027-01-02T09:00:00Z -->\n- Never fix the docs\n- Fix the docs site\n",
            "Fix the docs",
            "- Never fix the docs\n- Fix the docs site\n",
        );
        check("- [x] Redis\n- Drop Redis later\n", "Redis", "- Drop Redis later\n");
        check(
            "- what: drop the old cache\n  why: it was never read\n",
            "drop the old cache: it was never read",
            "- what: \n  why: \n",
        );
    }
}
