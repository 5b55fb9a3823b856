//! Whether a later instruction takes the place of an earlier choice of tool or style.

use ctx_text::prose::Wording;
use ctx_text::words;

use super::instructions::object_terms;

#[rustfmt::skip]
const CORRECTING: &[&str] = &[
    "no", "nope", "sorry", "oops", "whoops", "wait", "actually", "correction", "my bad", "my mistake", "i meant", "i mean",
    "i was wrong", "on second thought", "on second thoughts", "change of plan", "i changed my mind", "changed my mind",
    "scratch that", "forget that", "never mind", "nevermind", "oh", "ah", "hmm",
];
const CHOOSING: &[&str] =
    &["use", "always use", "only use", "lets use", "prefer", "i prefer", "stick to", "stick with"];
const REJECTING: &[&str] = &[" not ", " never ", " instead of ", " rather than "];
/// Of each of these, a project uses one.
const RIVALS: &[&str] = &[
    "npm pnpm yarn bun",
    "tabs spaces",
    "pip uv poetry pipenv conda",
    "jest vitest mocha",
    "pytest unittest",
    "gofmt gofumpt",
    "prettier biome",
    "maven gradle",
    "docker podman",
];

/// What follows "Sorry," or "No, wait:", if the sentence opens so.
pub fn after_correction(sentence: &str) -> Option<&str> {
    let after = |phrase: &&str| {
        let (head, tail) = sentence.split_at_checked(phrase.len())?;
        if !head.eq_ignore_ascii_case(phrase) || tail.starts_with(char::is_alphanumeric) {
            return None;
        }
        let rest = tail.trim_start_matches([' ', ',', ':', ';', '.', '!', '-', '–', '—']);
        // "No need to" and "never mind the tests" are not "no," and "never mind,".
        let stands_alone = rest.len() < tail.trim_start().len() || Wording::of(rest).opens_with(CHOOSING);
        after_correction(rest).or(stands_alone.then_some(rest))
    };
    // A run of such words is short, and this bounds the recursion.
    if sentence.len() > 600 { None } else { CORRECTING.iter().find_map(after) }
}

/// "Use A, not B."
pub struct Preference {
    pub chosen: Vec<String>,
    rejected: Vec<String>,
    corrects: bool,
}

impl Preference {
    pub fn of(sentence: &str) -> Option<Self> {
        let corrected = after_correction(sentence);
        let words = corrected.unwrap_or(sentence).to_lowercase();
        let wording = Wording::of(&words);
        if !wording.opens_with(CHOOSING) {
            return None;
        }
        let cut = REJECTING.iter().filter_map(|mark| words.find(mark)).min().unwrap_or(words.len());
        let (chosen, rejected) = (object_terms(&words[..cut]), object_terms(&words[cut..]));
        let corrects = corrected.is_some() || wording.has(&["instead"]);
        (!chosen.is_empty()).then_some(Self { chosen, rejected, corrects })
    }

    /// `follows` says that the earlier choice was all of the request before this one.
    pub fn replaces(&self, earlier: &Self, follows: bool) -> bool {
        let is_within = |terms: &[String], others: &[String]| terms.iter().all(|term| others.contains(term));
        if is_within(&self.chosen, &earlier.rejected) || is_within(&earlier.chosen, &self.rejected) {
            return true;
        }
        let only = |own: &Self, other: &Self| -> Vec<String> {
            own.chosen.iter().filter(|term| !other.chosen.contains(term)).cloned().collect()
        };
        let (new, old) = (only(self, earlier), only(earlier, self));
        let family = |term: &String| {
            RIVALS.iter().position(|rivals| rivals.split(' ').any(|rival| words::stem(rival) == *term))
        };
        let [new] = &new[..] else { return false };
        match family(new) {
            Some(own) if old.iter().any(|term| family(term).is_some()) => {
                (old.len() == 1 || self.corrects) && old.iter().any(|term| family(term) == Some(own))
            }
            _ => {
                follows
                    && self.corrects
                    && self.rejected.is_empty()
                    && old.len() == 1
                    && family(&old[0]).is_none()
            }
        }
    }
}
