//! The dead ends, findings and decisions that an agent reports in passing.

use ctx_text::prose::{self, Wording};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reported {
    DeadEnd,
    Finding,
    Decision,
}

const UNSURE: &[&str] = &[
    "could", "would", "might", "may", "consider", "if", "whether", "let me", "should", "probably", "option",
    "either",
];
const RETHINKING: &[&str] = &["different approach", "another approach", "rethink", "change of approach"];
/// "X instead of Y" describes a bug as often as a choice. These tell that it was done on purpose.
const ACTS: &[&str] =
    &["i", "ill", "ive", "now uses", "now use", "now calls", "now returns", "well use", "we use", "we keep"];
#[rustfmt::skip]
const ACT_OPENINGS: &[&str] = &[
    "use", "used", "using", "changed", "replaced", "replace", "switched", "moved", "kept", "keep", "made", "went", "chose", "decided",
    "opted", "settled", "instead of", "rather than", "decision",
];
const REMEDIES: &[&str] = &[
    "the fix is to",
    "the fix was to",
    "the solution is",
    "the approach is",
    "simplest fix",
    "cleanest fix",
    "right fix",
    "simplest approach",
    "cleanest approach",
    "决定",
    "改用",
];

pub fn reports(words: &str) -> Vec<(Reported, String)> {
    let sentences = prose::sentences(words);
    let mut reports = Vec::new();
    for (index, sentence) in
        sentences.iter().enumerate().filter(|(_, sentence)| (25..500).contains(&sentence.len()))
    {
        let wording = Wording::of(sentence);
        if wording.has(RETHINKING)
            && index > 0
            && wording.opens_with(&["let me", "i need", "ill"])
            && !wording.has(&["know"])
        {
            reports.push((Reported::DeadEnd, format!("{} {sentence}", sentences[index - 1])));
        } else if !sentence.trim_end_matches('*').ends_with(['?', ':']) && !wording.has(UNSURE) {
            reports.extend(report(sentence, &wording).map(|report| (report, (*sentence).to_owned())));
        }
    }
    reports
}

fn report(sentence: &str, wording: &Wording) -> Option<Reported> {
    let is_chosen = || {
        wording.has(prose::DECISION)
            && !wording.opens_with(&["im"])
            && !sentence.starts_with(char::is_lowercase)
            && (wording.has(ACTS) || wording.opens_with(ACT_OPENINGS))
    };
    let (report, terms) =
        if wording.has(prose::DEAD_END) || wording.opens_with(&["reverted the", "tried", "rolled back"]) {
            (Reported::DeadEnd, 1)
        } else if wording.has(prose::FINDING) || wording.opens_with(&["root cause", "the root cause"]) {
            (Reported::Finding, 3)
        } else if wording.has(REMEDIES)
            || (wording.opens_with(&["the fix"]) && sentence.contains(": "))
            || is_chosen()
        {
            (Reported::Decision, 2)
        } else {
            return None;
        };
    // "The bug is in the design" tells nobody anything.
    (prose::subject_terms(sentence).len() >= terms && !wording.opens_with(&["i see"])).then_some(report)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_a_report_from_a_description() {
        for (words, expected) in [
            ("I kept the totals in cents rather than floats.", Some(Reported::Decision)),
            ("The fix is to flush the writer before renaming.", Some(Reported::Decision)),
            ("The exporter writes two rows instead of one.", None),
            ("The fix is fully backward-compatible with old clients.", None),
            ("Caching the socket didn't help with the latency.", Some(Reported::DeadEnd)),
            ("That makes an import cycle. Let me take a different approach.", Some(Reported::DeadEnd)),
            ("Symbolic links do not work on some file systems.", None),
            ("The root cause is a stale lock in the upload worker.", Some(Reported::Finding)),
            ("Those warnings are pre-existing and unrelated.", None),
        ] {
            assert_eq!(reports(words).first().map(|(report, _)| *report), expected, "{words}");
        }
    }
}
