//! Negation, which a plain cosine barely sees: what follows a cue, to the end of its clause, is turned down.

use ctx_text::lexicon::{Cue, Wording};
use ctx_text::shell::{self, Call};
use ctx_text::terms::Terms;
use ctx_text::{markdown, prose};

use super::position;

/// How many bytes of a text are read.
const READ: usize = 600;

/// The clauses of a text. Marks inside code end none.
pub fn clauses(text: &str, marks: &'static [char]) -> Vec<String> {
    let text = text[..text.floor_char_boundary(READ)].replace(" - ", "—").replace(" -- ", "—");
    let mut in_code = false;
    let mut is_end = |c: char| {
        in_code ^= c == '`';
        !in_code && (marks.contains(&c) || ";:—→；：".contains(c))
    };
    let pieces = prose::split(&text).flat_map(|sentence| sentence.split(&mut is_end).collect::<Vec<_>>());
    pieces
        .map(|piece| piece.trim_matches([' ', '.']))
        .filter(|piece| !piece.is_empty())
        .map(str::to_owned)
        .collect()
}

/// What a text affirms, and each thing that it turns down.
#[derive(Default)]
pub struct Sides {
    pub affirmed: String,
    pub negated: Vec<String>,
}

impl Sides {
    pub fn of(text: &str) -> Self {
        let mut sides = Self::default();
        for clause in clauses(text, &[',', '(', ')', '，']) {
            // `--no-verify` negates nothing.
            let is_prose = |start: usize| {
                clause[..start].matches('`').count() % 2 == 0 && !clause[..start].ends_with(['-', '_'])
            };
            let cue = Wording::of(&clause).find(Cue::Negation, usize::MAX).filter(|cue| is_prose(cue.start));
            let Some(cue) = cue else {
                sides.affirmed.extend([&clause, " "]);
                continue;
            };
            sides.affirmed.extend([&clause[..cue.start], " "]);
            let rest = clause[..cue.end].trim_end_matches(['`', '-', '.', '"']).len();
            sides.negated.extend((rest < clause.len()).then(|| clause[rest..].to_owned()));
        }
        sides
    }

    /// The commands that it affirms.
    pub fn calls(&self) -> Vec<Call> {
        markdown::code_spans(&self.affirmed).flat_map(shell::calls).collect()
    }

    /// The terms that it turns down and nowhere affirms.
    pub fn shunned(&self) -> Terms {
        let affirmed = position::terms(&self.affirmed);
        position::terms(&self.negated.join(" ")).iter().filter(|term| !affirmed.has(*term)).collect()
    }
}

/// The cosine of two texts; `None` without the model.
type Cosine<'a> = &'a mut dyn FnMut(&str, &str) -> Option<f32>;

/// Whether a text with no cue does away with what it shares with another: "take the ping out of the probe".
pub fn takes_away(text: &str, other: &str, cosine: Cosine) -> bool {
    const MARGIN: f32 = 0.015;
    let theirs = position::terms(other);
    let shared: Vec<_> =
        text.split_whitespace().filter(|word| position::terms(word).shared(&theirs) > 0).collect();
    lean_to_removal(text, &shared.join(" "), cosine) > MARGIN
}

/// The same for an account, whose later words tell of harm and so sound like a removal themselves.
pub fn opens_with_removal(account: &str, cosine: Cosine) -> bool {
    const MARGIN: f32 = 0.2;
    let verb = account.split_whitespace().next().unwrap_or_default();
    lean_to_removal(&format!("{verb} it"), "it", cosine) > MARGIN
}

/// How much nearer a text is to removing a thing than to adding it. The two differ in nothing else, so the thing cancels out.
fn lean_to_removal(text: &str, thing: &str, cosine: Cosine) -> f32 {
    let mut nearness = |verb: &str| cosine(text, &format!("{verb} {thing}")).unwrap_or(0.0);
    nearness("Remove") - nearness("Add")
}

/// What a text's first sentence is for and against.
pub struct Stance {
    affirmed: Terms,
    shunned: Terms,
}

impl Stance {
    pub fn of(text: &str) -> Self {
        let sides = Sides::of(prose::split(text).next().unwrap_or_default());
        Self { affirmed: position::terms(&sides.affirmed), shunned: sides.shunned() }
    }

    /// Whether one turns down what the other affirms.
    pub fn opposes(&self, other: &Self) -> bool {
        const SHARED: f32 = 0.75;
        let denied = self.shunned.share_in(&other.affirmed).max(other.shunned.share_in(&self.affirmed));
        denied >= SHARED && self.shunned.shared(&other.shunned) == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cue_turns_down_the_rest_of_its_clause() {
        for (text, negated) in [
            ("no, use pnpm", ""),
            ("Use pnpm, not npm", "npm"),
            ("Don't use npm; use pnpm", "use npm"),
            ("Use a webhook instead of polling. It is cheaper", "polling"),
            ("Never `git push -f, now`", "`git push -f, now`"),
            ("Run `git push --no-verify`", ""),
            ("不要使用轮询", "使用轮询"),
        ] {
            assert_eq!(Sides::of(text).negated.concat(), negated, "{text}");
        }
    }

    #[test]
    fn only_the_same_thing_wanted_and_shunned_is_a_conflict() {
        let oppose = |one, other| Stance::of(one).opposes(&Stance::of(other));
        assert!(oppose("Use Redis for sessions", "Never use Redis for sessions"));
        assert!(oppose("Use tabs, not spaces", "Use spaces, not tabs"));
        assert!(!oppose("Use pnpm, not npm", "Never use npm"));
        assert!(!oppose("Use pnpm", "Never use npm"));
    }

    #[test]
    fn any_text_is_parted_into_pieces_of_itself() {
        let mut random = fastrand::Rng::with_seed(6);
        let pieces: Vec<_> = "not |no, |instead of |—|(|x) |`a b`|`|. |-|不要|é|İ|skip".split('|').collect();
        for _ in 0..2_000 {
            let text: String = (0..random.usize(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(Sides::of(&text).negated.iter().all(|part| text.contains(part)), "{text}");
        }
    }
}
