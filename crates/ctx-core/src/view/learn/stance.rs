//! What a sentence is for and what it is against. Embeddings barely see "not", so it is read here.

use std::sync::LazyLock;

use ctx_text::stop_words::StopWords;
use ctx_text::terms::{self, Term};

use super::is_among;

/// Something that a text says to do, or not to do.
#[derive(Clone, Debug)]
pub struct Part {
    pub text: String,
    /// Sorted, without repeats.
    pub terms: Vec<Term>,
    pub affirmed: bool,
    /// Whether its stance is an order or a choice ("never X", "Y instead of X"), and no mere fact ("it has no X").
    pub is_firm: bool,
}

impl Part {
    fn new(words: &[Word], affirmed: bool, is_firm: bool) -> Option<Self> {
        let text = words.iter().map(|word| word.raw).collect::<Vec<_>>().join(" ");
        let text = text.trim_matches([',', ';', ':', '.', '!', ' ']).to_owned();
        let terms = whole_terms(&text);
        (!terms.is_empty()).then_some(Self { text, terms, affirmed, is_firm })
    }

    pub fn reversed(self) -> Self {
        Self { affirmed: !self.affirmed, ..self }
    }

    /// The share of its terms that are among these sorted ones.
    pub fn share_in(&self, terms: &[Term]) -> f32 {
        self.terms.iter().filter(|term| terms.binary_search(term).is_ok()).count() as f32
            / self.terms.len() as f32
    }
}

const NEGATIONS: &str = "not never no dont doesnt didnt wont cant cannot shouldnt mustnt isnt arent wasnt without neither nor \
    avoid avoids avoiding avoided unlike";
const REMOVALS: &str = "stop stopped stopping skip skips skipping skipped remove removes removing removed drop dropping \
    dropped delete deleting deleted abandon abandoned revert reverting reverted eliminate eliminating eliminated disable \
    disabling disabled omit omitting omitted bypass bypassing ditch retire deprecate forbid ban reject rejected prevent \
    prevents rid undo scrap";
const REPLACEMENTS: &str = "replace replaces replacing replaced swap swapped";
const MOVES: &str =
    "switch switched switching migrate migrated migrating move moved moving change changed convert converted";
const PREFERENCES: &str = "prefer prefers preferred chose choose chosen favor favour picked";
const REASONS: &str = "because since which otherwise although though unless whose";
const ACTIONS: &str = "use add call run keep switch create write make set put pass read go do rely parse store build implement \
    move try let always send return check load edit change update install prefer ask leave wait apply poll launch invoke";
const AUXILIARIES: &str = "do does did must should will would can is are was were we i you please lets to be";
/// Words that start to tell how an approach ended.
const VERDICTS: &str = "failed fails broke breaks hid hides masked masks caused causes led leads made makes crashed crashes \
    didnt doesnt wont cant couldnt isnt wasnt did does was were is are has had took takes gave gives left lost hung hangs \
    threw throws kept keeps got went ran became hit leaks deadlocks corrupts meant wasted still never only just but and";
const TRYING: &str =
    "i we tried try trying attempted attempting attempt initially first also to at started by the again then";
const BEFORE_ADJECTIVE: &str =
    "a an the of with for in on to from by as using use one all each its our their and or via";

/// The terms that tell one piece of advice from another: sorted, without repeats.
pub fn terms(text: &str) -> Vec<Term> {
    static LIGHT: LazyLock<Vec<Term>> = LazyLock::new(|| {
        let mut light = terms::in_order(StopWords::Advice.text());
        light.sort_unstable();
        light
    });
    let mut terms = terms::in_order(&text[..text.floor_char_boundary(1_000)]);
    terms.retain(|term| LIGHT.binary_search(term).is_err());
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// Like [`terms`], with identifiers whole: `BackupJob` is not about backups.
pub fn whole_terms(text: &str) -> Vec<Term> {
    terms(&text[..text.floor_char_boundary(1_000)].to_lowercase().replace('_', ""))
}

/// What an instruction, a decision or a step of a plan does and shuns. Reasons are left out.
pub fn parts(text: &str) -> Vec<Part> {
    parts_of(&words(&spaced(text)))
}

/// What was done, in an account of a failure: "not X" if it was to leave X out.
pub fn approach(account: &str) -> Option<Part> {
    let account = spaced(account);
    let words = words(&account);
    let opening = words.first()?.key.as_str();
    let second = words.get(1).map_or("", |word| &word.key);
    if is_among(opening, "never dont avoid cant cannot") || (opening, second) == ("do", "not") {
        return parts_of(&words).into_iter().next().map(Part::reversed);
    }
    let words = &words[words.iter().take_while(|word| is_among(&word.key, TRYING)).count()..];
    let words = if words.first()?.key == "reverted" { &words[1..] } else { words };
    let is_verdict = |at: usize| {
        let (word, before) = (&words[at].key, &words[at - 1].key);
        let is_past =
            word.len() > 4 && word.ends_with("ed") && !word.ends_with("eed") && !words[at].raw.contains('-');
        (is_among(word, VERDICTS)
            && (word != "and" || is_among(words.get(at + 1).map_or("", |next| &next.key), "it that")))
            || is_among(word, REASONS)
            || (is_past && !is_among(before, BEFORE_ADJECTIVE) && !(at == 1 && before.ends_with("ing")))
    };
    let end = (1..words.len()).find(|at| {
        words[at - 1].pause == Pause::Stop || (*at > 1 && words[*at].raw.starts_with('(')) || is_verdict(*at)
    });
    let words = &words[..end.unwrap_or(words.len()).min(16)];
    // "X without Y" is about X; what it left out counts only when that is all that was done.
    parts_of(words).into_iter().next().map(|part| Part { is_firm: true, ..part })
}

/// Whether one text asks for the very thing that the other shuns.
pub fn oppose(first: &[Part], second: &[Part]) -> bool {
    let says = |parts: &[Part], part: &Part, affirmed: bool| {
        let is_same = |other: &Part| {
            let (inner, outer) = (part.share_in(&other.terms), other.share_in(&part.terms));
            inner.min(outer) >= 0.6 || (inner.max(outer) >= 1.0 && inner.min(outer) >= 0.3)
        };
        parts.iter().any(|other| other.affirmed == affirmed && is_same(other))
    };
    let contradicts = |own: &[Part], other: &[Part]| {
        own.iter().any(|part| {
            !part.affirmed && says(other, part, true) && !says(other, part, false) && !says(own, part, true)
        })
    };
    contradicts(first, second) || contradicts(second, first)
}

#[derive(Clone, Copy, PartialEq)]
enum Pause {
    None,
    Comma,
    Stop,
}

struct Word<'a> {
    raw: &'a str,
    /// In lower case without punctuation; empty for code, which is never a cue.
    key: String,
    pause: Pause,
}

/// Gives Chinese cues and punctuation the form that the rest reads.
fn spaced(text: &str) -> std::borrow::Cow<'_, str> {
    const CUES: &[(&str, &str)] = &[
        ("不要", " not "),
        ("禁止", " not "),
        ("避免", " not "),
        ("不再", " not "),
        ("而不是", " not "),
        ("不用", " not "),
        ("导致", " caused "),
        ("行不通", " failed. "),
        ("因为", " because "),
        ("，", "; "),
        ("。", ". "),
        ("：", ": "),
        ("；", "; "),
        ("—", " — "),
    ];
    let text = &text[..text.floor_char_boundary(1_000)];
    match text.is_ascii() {
        true => text.into(),
        false => CUES.iter().fold(text.to_owned(), |text, (cue, word)| text.replace(cue, word)).into(),
    }
}

fn words(text: &str) -> Vec<Word<'_>> {
    let mut words: Vec<Word> = Vec::new();
    let mut in_code = false;
    let is_gap = move |c: char| {
        in_code ^= c == '`';
        c.is_whitespace() && !in_code
    };
    for raw in text.split(is_gap).filter(|raw| !raw.is_empty()) {
        let is_dash = is_among(raw, "- -- — – → -> =>");
        if let Some(last) = words.last_mut().filter(|_| is_dash || raw.starts_with('(')) {
            last.pause = if is_dash { Pause::Stop } else { Pause::Comma };
        }
        if is_dash {
            continue;
        }
        let core = raw.trim_matches(|c: char| !c.is_alphanumeric() && !matches!(c, '`' | '-'));
        let is_plain = core.chars().all(|c| c.is_alphabetic() || matches!(c, '\'' | '’'));
        let key = ctx_text::words::spoken(core).next().filter(|_| is_plain).unwrap_or_default().1;
        let pause = match raw.trim_end_matches(['*', '"', '_']).chars().next_back() {
            Some(',') => Pause::Comma,
            Some(')') if !raw.contains('(') || raw.starts_with('(') => Pause::Comma,
            Some(';' | ':' | '.' | '!' | '?') if !is_among(raw, "e.g. i.e. vs.") => Pause::Stop,
            _ => Pause::None,
        };
        words.push(Word { raw, key, pause });
    }
    words
}

/// What a word does to the clause around it.
enum Shift {
    /// Starts a part with the opposite stance, after so many words.
    Against(usize),
    /// Starts a part that is affirmed, after so many words.
    Anew(usize),
    Reason,
    /// The words before it name something that failed.
    Verdict,
}

fn parts_of(words: &[Word]) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let (mut start, mut at, mut affirmed, mut in_reason) = (0, 0, true, false);
    // The words that end what a "replace" or a "switch from" leaves behind, and where the clause began.
    let (mut until, mut clause) = ("", 0);
    let mut is_firm = false;
    while at < words.len() {
        let key = |offset: usize| words.get(at + offset).map_or("", |word| word.key.as_str());
        let opened = |cues: &str| words[clause..at].iter().any(|word| is_among(&word.key, cues));
        let is_fresh = words[start..at].iter().all(|word| terms(word.raw).is_empty());
        let turn = match (key(0), key(1)) {
            ("no", _) if words[at].pause != Pause::None => Some(Shift::Anew(1)),
            ("not", "only") | ("dont" | "not" | "never", "forget") => Some(Shift::Anew(2)),
            ("instead", "of") | ("rather", "than") | ("away", "from") | ("roll" | "rolled", "back") => {
                Some(Shift::Against(2))
            }
            ("rip" | "take" | "leave" | "back", "out") | ("turn", "off") => Some(Shift::Against(2)),
            ("in", "favor" | "favour") => Some(Shift::Anew(3)),
            ("so", "that") | ("as", "it" | "that" | "they" | "we") => Some(Shift::Reason),
            ("failed" | "broke" | "fails" | "crashed", next)
                if words[at].pause != Pause::None
                    || at + 1 == words.len()
                    || is_among(next, "before last because with in when on previously again earlier the") =>
            {
                Some(Shift::Verdict)
            }
            ("caused" | "hid" | "proved", _) if key(1) != "by" => Some(Shift::Verdict),
            ("is" | "was" | "are" | "were", next)
                if is_among(next, "unreliable broken rejected ruled forbidden banned flaky")
                    || is_among(next, REMOVALS) =>
            {
                Some(Shift::Verdict)
            }
            (word, _) if is_among(word, REASONS) => Some(Shift::Reason),
            (word, _) if !affirmed && is_among(word, until) => Some(Shift::Anew(1)),
            (word, _) if is_among(word, REPLACEMENTS) && !is_among(key(1), "with by") => {
                until = "with by for";
                Some(Shift::Against(1))
            }
            ("from" | "off", _) if affirmed && is_fresh_move(&words[clause..at]) => {
                until = "to onto";
                Some(Shift::Against(1))
            }
            ("than", next)
                if !next.is_empty()
                    || words.get(at + 1).is_some_and(|word| word.raw.starts_with(['`', '-'])) =>
            {
                Some(Shift::Against(1))
            }
            ("by", next) if !affirmed && next.ends_with("ing") => Some(Shift::Anew(1)),
            ("over", next) if opened(PREFERENCES) || (next.ends_with("ing") && next != "existing") => {
                Some(Shift::Against(1))
            }
            (word, _) if is_among(word, NEGATIONS) => Some(Shift::Against(1)),
            (word, "or") if !affirmed && is_among(word, REMOVALS) => None,
            (_, _) if at > 0 && is_among(&words[at - 1].key, "the a an") && is_among(key(0), REMOVALS) => {
                None
            }
            (word, _)
                if is_among(word, REMOVALS) && (is_fresh || is_among(&words[at - 1].key, "to and then")) =>
            {
                Some(Shift::Against(1))
            }
            ("but" | "then" | "so" | "instead", _) => Some(Shift::Anew(1)),
            ("and", next) if [ACTIONS, NEGATIONS, REMOVALS].iter().any(|cues| is_among(next, cues)) => {
                Some(Shift::Anew(1))
            }
            _ => None,
        };
        let was_firm = is_firm || (affirmed && orders(&words[start..at]));
        let mut close = |end: usize, affirmed: bool| {
            let kept = words[start..end].iter().rposition(|word| !is_among(&word.key, AUXILIARIES));
            let part = Part::new(&words[start..start + kept.map_or(0, |last| last + 1)], affirmed, was_firm);
            parts.extend(part.filter(|_| !in_reason));
        };
        let last = match turn {
            None => at,
            Some(Shift::Against(skip)) => {
                let rest = &words[(at + skip).min(words.len())..];
                let rest = &rest[..rest
                    .iter()
                    .position(|word| word.pause != Pause::None)
                    .map_or(rest.len(), |end| end + 1)];
                let says_nothing =
                    |word: &Word| terms(word.raw).is_empty() || is_among(&word.key, "help option viable");
                // "Polling is not used" shuns what came before.
                let looks_back =
                    !is_fresh && (is_among(key(1), "be work used") || rest.iter().all(says_nothing));
                close(at, affirmed && !looks_back);
                // "Never skip X" asks for X, while "never X without Y" asks for Y.
                affirmed = !affirmed && (is_fresh || key(0) == "without") && !is_among(key(0), "nor not no");
                in_reason |= looks_back;
                let before = words[clause..at].last().map_or("", |word| &word.key);
                is_firm = match key(0) {
                    "instead" | "rather" | "over" | "from" | "avoid" | "shouldnt" | "mustnt" => true,
                    "not"
                        if words[at].raw.starts_with('(')
                            || words[..at].last().is_some_and(|word| word.pause == Pause::Comma) =>
                    {
                        true
                    }
                    "without" | "than" | "doesnt" | "didnt" | "isnt" | "arent" | "wasnt" | "unlike" => false,
                    _ => is_fresh || is_among(before, "must should"),
                };
                start = at + skip;
                start - 1
            }
            Some(Shift::Anew(skip)) => {
                close(at, affirmed);
                (start, affirmed, is_firm, until, clause) = (at + skip, true, false, "", at);
                in_reason &= !is_among(key(0), "so but instead");
                start - 1
            }
            Some(turn @ (Shift::Reason | Shift::Verdict)) => {
                close(at, affirmed && matches!(turn, Shift::Reason));
                (start, in_reason) = (at + 1, true);
                at
            }
        }
        .min(words.len() - 1);
        at = last + 1;
        start = start.min(at);
        let next = &words[at..];
        // "Not A, B or C" goes on past its commas.
        let is_listing =
            next.iter().take(4).any(|word| word.pause != Pause::None || is_among(&word.key, "or nor"));
        let goes_on = words[last].pause == Pause::Comma
            && !next.first().is_some_and(|word| {
                [ACTIONS, NEGATIONS, REMOVALS].iter().any(|cues| is_among(&word.key, cues))
            })
            && (is_listing || next.len() <= 3 || next[0].raw.starts_with('('))
            && next.iter().take(4).all(|word| word.key != "instead");
        if next.is_empty() || (words[last].pause != Pause::None && !goes_on) {
            let is_order = is_firm || (affirmed && orders(&words[start..at]));
            parts.extend(Part::new(&words[start..at], affirmed, is_order).filter(|_| !in_reason));
            (start, affirmed, is_firm, in_reason, until, clause) = (at, true, false, false, "", at);
        }
    }
    parts
}

fn orders(words: &[Word]) -> bool {
    words.first().is_some_and(|word| is_among(&word.key, "always use"))
        || words.iter().any(|word| is_among(&word.key, "must"))
}

/// "Switch from X" leaves X behind; "move the file from X" does not.
fn is_fresh_move(before: &[Word]) -> bool {
    before.last().is_some_and(|word| is_among(&word.key, MOVES))
        || before.iter().any(|word| is_among(&word.key, "switch switched migrate migrated"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(parts: impl IntoIterator<Item = Part>) -> String {
        let sign = |part: Part| format!("{}{}", if part.affirmed { '+' } else { '-' }, part.text);
        parts.into_iter().map(sign).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn reads_what_is_wanted_and_what_is_shunned() {
        for (text, expected) in [
            ("no, use pnpm", "+use pnpm"),
            ("Use pnpm, not npm", "+Use pnpm -npm"),
            ("Don't use npm, use pnpm", "-use npm +use pnpm"),
            ("Never use npm, yarn or bun", "-use npm, yarn or bun"),
            ("Replace polling with a webhook", "-polling +a webhook"),
            ("Switch from polling to a webhook", "+Switch -polling +a webhook"),
            ("Remove the mock and use Postgres", "-the mock +use Postgres"),
            ("Polling failed before, so use a webhook", "-Polling +use a webhook"),
            ("Use a webhook because polling is slow", "+Use a webhook"),
            ("Polling is not used", "-Polling"),
            ("Never skip the linter", "+the linter"),
            ("Retry failed uploads", "+Retry failed uploads"),
            ("Run `git push --no-verify`", "+Run `git push --no-verify`"),
            ("不要使用轮询", "-使用轮询"),
        ] {
            assert_eq!(shown(parts(text)), expected, "{text}");
        }
    }

    #[test]
    fn finds_the_approach_in_an_account_of_a_failure() {
        for (text, expected) in [
            ("Mocking the database hid a broken migration", "+Mocking the database"),
            ("I tried a global lock, but it deadlocked", "+a global lock"),
            ("Status polling: port conflicts. Replaced with logs", "+Status polling"),
            ("Skipping validation corrupted the table", "-validation"),
            ("Don't cache tokens on disk", "+cache tokens on disk"),
        ] {
            assert_eq!(shown(approach(text)), expected, "{text}");
        }
    }

    #[test]
    fn only_the_same_thing_wanted_and_shunned_is_a_conflict() {
        let oppose = |first, second| oppose(&parts(first), &parts(second));
        assert!(oppose("Use Redis for sessions", "Never use Redis for sessions"));
        assert!(oppose("Use tabs, not spaces", "Use spaces, not tabs"));
        assert!(!oppose("Use pnpm, not npm", "Never use npm"));
        assert!(!oppose("Use pnpm", "Never use npm"));
    }

    #[test]
    fn any_run_of_cues_is_read() {
        let mut random = fastrand::Rng::with_seed(6);
        let pieces = "not no, instead of in favor — ( x) `a b` ` failed. replace with , and use 不要 é rather than forget skip";
        let pieces: Vec<_> = pieces.split(' ').collect();
        for _ in 0..2_000 {
            let text: Vec<_> = (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let text = text.join(" ");
            assert!(parts(&text).into_iter().chain(approach(&text)).all(|part| !part.terms.is_empty()));
        }
    }
}
