//! What headings, labels and keys mean.

use Meaning::{Answered, Field, Files, Items, Prose, State};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{Kind, Outcome, Role};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Items(Role),
    /// Where things stand: labels and boxes give the roles, and anything else is `now`.
    State,
    /// Questions that have their answer.
    Answered,
    /// The files that were changed.
    Files,
    /// A field, by its usual name.
    Field(&'static str),
    /// Text that holds no items, whatever section it is in.
    Prose,
}

struct Heading {
    meaning: Meaning,
    /// The kinds of note in which it holds; all if empty.
    kinds: &'static [Kind],
    /// Whole headings, labels or keys.
    names: &'static str,
    /// Phrases that decide a longer heading.
    keywords: &'static str,
}

const fn term(
    meaning: Meaning,
    kinds: &'static [Kind],
    names: &'static str,
    keywords: &'static str,
) -> Heading {
    Heading { meaning, kinds, names, keywords }
}

const ALL: &[Kind] = &[];
const PROGRESS: &[Kind] = &[Kind::Handoff, Kind::Ledger, Kind::Session, Kind::Work];
const INTENT: &[Kind] = &[Kind::Handoff, Kind::Ledger, Kind::Session, Kind::Work, Kind::Plan];
const LESSONS: &[Kind] = &[Kind::Learning];

/// Spelled as [`normalize`] gives them. A keyword is also a name. Among keywords, the first row wins.
#[rustfmt::skip]
const TERMS: &[Heading] = &[
    term(Field("date"), ALL, "date|created|created at|timestamp|ts|started|data|fecha|datum|日期", ""),
    term(Field("updated"), ALL, "updated|last updated|updated at|last modified|更新时间", ""),
    term(Field("session"), ALL, "session|session name|stream", ""),
    term(Field("bead"), ALL, "bead|primary bead|bead id", ""),
    term(Field("branch"), ALL, "branch|git branch|分支", ""),
    term(Field("outcome"), ALL, "outcome|session outcome", ""),
    term(Field("tags"), ALL, "tags|tag|labels|标签", ""),
    term(Field("status"), ALL, "status|状态", ""),
    term(Prose, ALL,
        "notes|other notes|analysis|all user messages|key technical concepts|files and code sections|examples|related|sources\
         |see also|test|tests|verification|artifacts|commands|key files|consequences|alternatives|pros|cons",
        "references|related decisions|alternatives considered|considered options|decision drivers|definition of done"),
    term(Files, ALL,
        "files|files created|modified files|changed files|file changes|working set",
        "files modified|files changed|files touched"),
    term(Answered, ALL, "resolved|confirmed|answered", "resolved questions|answered questions|resolved during"),
    term(Items(Role::Failed), ALL,
        "failed|failures|last failure|didnt work|did not work|mistakes|o que falhou",
        "what failed|what didnt work|what did not work|what doesnt work|what went wrong|failed approaches|failed attempts\
         |approaches that failed|dead ends|tried and failed|tried and eliminated|失败的尝试|踩到的坑|踩坑"),
    term(Items(Role::Worked), ALL, "worked|successes|o que funcionou", "what worked|what went well|successful approaches"),
    term(Items(Role::Worked), LESSONS, "solution|solutions|fix|the fix|resolution|解决方案", "what to do instead"),
    term(Items(Role::Worked), PROGRESS, "final solutions", ""),
    term(Items(Role::Question), ALL,
        "questions|question|unconfirmed|perguntas|preguntas|疑问",
        "open questions|open question|outstanding questions|unresolved questions|unknowns|offene fragen|questions ouvertes|待确认|开放问题"),
    term(Items(Role::Blocker), INTENT, "blocked|blocked on|blocked by|blocking|bloqueios", "blockers|blocker|blocked items|阻塞"),
    term(Items(Role::Next), INTENT, "next|up next|next up|optional next step", "next steps|next step|next actions"),
    term(Items(Role::Next), PROGRESS,
        "todo|todos|to do|remaining|pending|planned|next session|acceptance|下一步",
        "action items|whats next|what next|how to resume|remaining work|remaining tasks|whats left|pending tasks|follow up|follow ups\
         |what remains|acceptance criteria|proximos passos|proximos pasos|nachste schritte|prochaines etapes|后续|待跟进|待办"),
    term(Items(Role::Decision), ALL,
        "decision|key decisions|decided|the decision|decision outcome|chosen option|decisoes|decisiones",
        "decisions|key decision|entscheidungen|决策|决定"),
    term(Items(Role::Learning), ALL,
        "learning|learned|finding|lesson|insights|discoveries|errors and fixes|key knowledge|aprendizados",
        "learnings|findings|prevention|lessons|gotchas|takeaways|key insights|critical learning|经验|教训"),
    term(Items(Role::Learning), LESSONS, "guidance|root cause|why this works|patterns", "how to avoid"),
    term(Items(Role::Constraint), ALL, "constraint|constraints assumptions|non goals|out of scope|restricoes|restricciones", "constraints|约束"),
    term(Items(Role::Done), INTENT, "done|completed", ""),
    term(Items(Role::Done), PROGRESS,
        "finished|changes|this session|recent actions|what works|feito|concluido|hecho|erledigt",
        "recent changes|what was done|what we did|what changed|changes made|key changes|done this session|work done|work completed\
         |completed work|completed tasks|tasks completed|completed this session|what i changed|accomplished|accomplishments|关键变更|已完成|变更"),
    term(Items(Role::Now), INTENT, "now", ""),
    term(Items(Role::Now), PROGRESS,
        "current|doing|in progress|work in progress|wip|agora|ahora|进行中",
        "current work|current focus|current task|resume context|where we left off|where i left off|currently working"),
    term(State, PROGRESS,
        "state|progress|current plan|estado|ledger",
        "current state|current status|phase status|where things stand|当前状态|进度"),
    term(Items(Role::Goal), INTENT,
        "goal|goals|task|tasks|summary|overview|objective|objectives|purpose|primary request and intent|mission|topic|objetivo|ziel|objectif|目标|摘要",
        "tl dr|tldr|primary request|overall goal|session goal|session summary|executive summary|goal capsule|工作摘要"),
];

/// Whole statements that say that there is nothing to say.
const PLACEHOLDERS: &str = "|none|n a|na|nil|null|nothing|tbd|todo|unknown|empty|no|none yet|nothing yet|none so far|none currently\
    |none at this time|none this session|none identified|none known|none recorded|not applicable|not set|nothing failed|无|暂无|nenhum|nenhuma";
/// With "no" before, and maybe one of [`ABSENT`] after, these are placeholders too.
const THINGS: &str = "failures|blockers|questions|open questions|decisions|learnings|errors|issues|changes|next steps|tasks|major failures";
const ABSENT: &str =
    "recorded|captured|detected|identified|noted|yet|so far|this session|currently|at this time";
/// States that tell nothing about the work.
const BARE_STATES: &str = "done|complete|completed|in progress|work in progress|partial|active|draft|validated|pending|blocked|open|closed|committed|released";

#[rustfmt::skip]
const OUTCOMES: &[(&str, Outcome)] = &[
    ("succeeded|success|successful", Outcome::Succeeded),
    ("partial_plus|partial-plus|partial plus|partial+", Outcome::PartialPlus),
    ("partial_minus|partial-minus|partial minus|partial-", Outcome::PartialMinus),
    ("failed|failure", Outcome::Failed),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Checkbox {
    Unticked,
    Ticked,
    Current,
    Problem,
}

#[rustfmt::skip]
pub const MARKS: &[(&str, Checkbox)] = &[
    ("[ ]|[]|⬜|⏳|☐|🔲|[TODO]", Checkbox::Unticked),
    ("[x]|[X]|[✓]|[✔]|[DONE]|✅|☑|✔|✓", Checkbox::Ticked),
    ("[→]|[->]|[>]|[~]|[/]|[IN PROGRESS]|🔄|🚧", Checkbox::Current),
    ("[!]", Checkbox::Problem),
];

/// The meaning of a label or a key, which must match as a whole.
pub fn of_name(name: &str, kind: Kind) -> Option<Meaning> {
    let name = normalize(name);
    let is_known = |term: &&Heading| has(term.names, &name) || has(term.keywords, &name);
    terms(kind).filter(|_| !name.is_empty()).find(is_known).map(|term| term.meaning)
}

/// The meaning of a heading, for which a keyword in a short one is enough.
pub fn of_heading(heading: &str, kind: Kind) -> Option<Meaning> {
    of_name(heading, kind).or_else(|| {
        let padded = format!(" {} ", normalize(heading));
        let holds = |keyword: &str| match keyword.is_ascii() {
            true => padded
                .match_indices(keyword)
                .any(|(at, _)| padded[..at].ends_with(' ') && padded[at + keyword.len()..].starts_with(' ')),
            false => padded.contains(keyword),
        };
        let is_short = padded.split_whitespace().count() <= 8;
        let mut candidates = terms(kind).filter(|term| is_short && !term.keywords.is_empty());
        candidates.find(|term| term.keywords.split('|').any(holds)).map(|term| term.meaning)
    })
}

pub fn is_placeholder(text: &str, role: Role) -> bool {
    if text.len() > 60 {
        return false;
    }
    let bracketed = text.starts_with(['(', '[', '_', '*']);
    let text = normalize(&text.replace(['(', ')'], " "));
    let nothing_of = |rest: &str| {
        let is_absent = |tail: &str| tail.is_empty() || has(ABSENT, tail.trim_start());
        THINGS.split('|').any(|thing| rest.strip_prefix(thing).is_some_and(is_absent))
            || (bracketed && ABSENT.split('|').any(|end| rest.ends_with(end)))
            || rest.ends_with(" captured")
    };
    has(PLACEHOLDERS, &text)
        || text.strip_prefix("no ").is_some_and(nothing_of)
        || (role == Role::Now && has(BARE_STATES, &text))
}

/// A grade, perhaps with a remark after it.
pub fn outcome(text: &str) -> Option<Outcome> {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let stands_alone = |rest: &str| !rest.trim_start().starts_with(|c: char| c.is_alphanumeric() || c == '|');
    let names = |names: &str| names.split('|').any(|name| text.strip_prefix(name).is_some_and(stands_alone));
    OUTCOMES.iter().find(|(known, _)| names(known)).map(|(_, outcome)| *outcome)
}

fn terms(kind: Kind) -> impl Iterator<Item = &'static Heading> {
    TERMS.iter().filter(move |term| term.kinds.is_empty() || term.kinds.contains(&kind))
}

fn has(names: &str, name: &str) -> bool {
    // One substring search rules out nearly every row faster than splitting it.
    names.contains(name) && names.split('|').any(|known| known == name)
}

/// Lower-case words, without accents, numbering, emoji, punctuation or remarks in brackets.
fn normalize(text: &str) -> String {
    let mut depth = 0_usize;
    let outside_brackets = text.nfkd().filter(|c| {
        let was_outside = depth == 0;
        depth = (depth + usize::from(*c == '(')).saturating_sub(usize::from(*c == ')'));
        was_outside && !matches!(c, '(' | ')') && !is_combining_mark(*c)
    });
    let text: String = outside_brackets.skip_while(|c| !c.is_alphabetic()).collect();
    ctx_text::words::spoken(&text).map(|(_, word)| word).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_spelled_as_it_will_be_looked_up() {
        let names = TERMS.iter().flat_map(|term| term.names.split('|').chain(term.keywords.split('|')));
        for name in names {
            assert_eq!(normalize(name), name);
        }
    }
}
