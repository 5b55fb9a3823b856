//! The words that a saved prompt or a script puts around every task. They tell nothing of any one.

use crate::terms::{self, Term};
use crate::{prose, words};

/// So many other requests must hold a line before it counts as boilerplate.
pub const SHARED_BY: usize = 3;
const OPENING_WORDS: usize = 6;
/// A shorter value after a shared label is an id or a setting.
const LEAST_WORDS: usize = 3;

/// The term under which requests that open alike are found.
pub fn opening(request: &str) -> Term {
    let line = request.trim_start().lines().next().unwrap_or_default();
    let line = line[..line.floor_char_boundary(200)].split(": ").next().unwrap_or_default();
    let spoken = words::spoken(prose::split(line).next().unwrap_or_default()).take(OPENING_WORDS);
    terms::of_stem(&spoken.fold("opens".to_owned(), |all, (_, word)| all + " " + &word))
}

/// The request without the lines, labels and leading sentences that the others have too. `None` if that is all of it, or
/// none of it.
pub fn without(request: &str, others: &[impl AsRef<str>]) -> Option<String> {
    let is_shared =
        |part: &str| others.iter().filter(|other| other.as_ref().contains(part)).count() >= SHARED_BY;
    let own = |line| {
        let mut rest: &str = line;
        while let Some(sentence) = prose::split(rest).next().filter(|sentence| is_shared(sentence)) {
            rest = rest[sentence.len()..].trim_start();
        }
        match rest.split_once(": ") {
            Some((label, value)) if is_shared(&rest[..=label.len()]) => {
                (value.split_whitespace().count() >= LEAST_WORDS || !value.is_ascii()).then(|| value.trim())
            }
            _ => (!rest.is_empty()).then_some(rest),
        }
    };
    let lines: Vec<_> = request.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let kept: Vec<_> = lines.iter().copied().filter_map(own).collect();
    (!kept.is_empty() && kept != lines).then(|| kept.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_several_requests_share_is_dropped() {
        let wrap =
            |id: u32, task: &str| format!("Solve this ticket. Be brief.\n  id: T-{id}\n  task: {task}");
        let others = [1, 2, 3].map(|id| wrap(id, &format!("Paint wall number {id}")));
        let request = wrap(9, "Round the cart total\nIt is a cent off.");
        assert_eq!(opening(&request), opening("Solve this ticket."));
        assert_eq!(without(&request, &others).unwrap(), "Round the cart total\nIt is a cent off.");
        assert_eq!(without(&request, &others[..2]), None);
        assert_eq!(without("Solve this ticket.", &others), None);
    }

    #[test]
    fn what_is_left_of_any_text_is_part_of_it() {
        let pieces = ["a", ": ", ". ", "\n", " ", "\u{a0}", "é", "。", "`", "one two three"];
        let mut random = fastrand::Rng::with_seed(8);
        let mut text = || -> String { (0..random.usize(..30)).map(|_| pieces[random.usize(..10)]).collect() };
        for _ in 0..500 {
            let (request, others) = (text(), [text(), text(), text(), text()]);
            opening(&request);
            assert!(
                without(&request, &others).unwrap_or_default().lines().all(|line| request.contains(line))
            );
        }
    }
}
