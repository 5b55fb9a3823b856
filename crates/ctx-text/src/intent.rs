//! What a prompt asks for, from its wording alone.

use crate::lexicon::{Cue, Wording};
use crate::output::is_failure_line;
use crate::stop_words::StopWords;
use crate::terms::{self, Terms};
use crate::{prose, request, words};

/// A prompt says what it is about in this many bytes; the rest is detail or pasted text.
const GIST: usize = 600;

#[derive(Debug, PartialEq)]
pub enum Intent {
    /// "Don't search for this."
    Declined,
    /// "Run the tests", "yes", "/review".
    Plain,
    /// "What was I working on?"
    OpenThreads,
    /// "What do I think about X?"
    Thought(String),
    /// "Back to X."
    Return(String),
    /// "Moving on to X."
    Switch(String),
    /// "Should I X?"
    Decision(String),
    Subject,
}

impl Intent {
    pub fn of(prompt: &str) -> Self {
        let gist = &gist(prompt);
        let said = Wording::of(gist);
        // "To resume the upload, …" explains how; "time to resume the upload" asks for it.
        let leads_in = |(place, word): &(usize, &str)| {
            (Cue::LeadIn.is(word) || Cue::Asking.is(word)) && (*place > 0 || *word != "to")
        };
        let opening =
            |cue| after(gist, &said, cue, said.words().enumerate().take_while(leads_in).count() + 1);
        let anywhere = |cue| after(gist, &said, cue, usize::MAX);
        let tail = &prompt[prompt.ceil_char_boundary(prompt.len().saturating_sub(120))..];
        if declines(gist) || (prompt.len() > GIST && declines(tail)) {
            return Self::Declined;
        }
        let first_clause = |rest: String| rest.split([',', ';']).next().unwrap_or_default().to_owned();
        let has_subject = |rest: &String| !Terms::of(rest).is_empty();
        if let Some(rest) = anywhere(Cue::Thought).filter(|rest| !rest.is_empty()) {
            return Self::Thought(rest);
        }
        if let Some(rest) = anywhere(Cue::OpenThreads).filter(|_| said.words().count() <= 24) {
            let is_time = Wording::of(&rest).has(Cue::Earlier) && Terms::of(&rest).len() <= 2;
            return if has_subject(&rest) && !is_time { Self::Return(rest) } else { Self::OpenThreads };
        }
        match opening(Cue::Returning).map(first_clause) {
            Some(rest) if Wording::of(&rest).has(Cue::Above) => {}
            Some(rest) if has_subject(&rest) && !is_chore(&rest) => return Self::Return(rest),
            Some(rest) if rest.is_empty() && gist.contains("left off") => {
                return Self::OpenThreads;
            }
            _ => {}
        }
        if let Some(rest) =
            opening(Cue::Switching).map(first_clause).filter(|rest| has_subject(rest) && !is_chore(rest))
        {
            return Self::Switch(rest);
        }
        if let Some(rest) = anywhere(Cue::Deciding).filter(has_subject)
            && (!is_chore(&rest) || Wording::of(&rest).has(Cue::Choosing))
        {
            return Self::Decision(rest);
        }
        let is_slash_command = gist.starts_with(['/', '!', '$']) && said.words().count() <= 5;
        if is_slash_command || request::is_bare(gist) || is_chore(gist) { Self::Plain } else { Self::Subject }
    }
}

/// Whether a whole clause says not to search. In "the page shows no search results" the words are about something else.
fn declines(text: &str) -> bool {
    text.split(['\n', ',', ';', '.', '!', '?', ':', '(', ')', '-', '—', '，', '。']).any(|clause| {
        let Some(found) = Wording::of(clause).find(Cue::Declining, usize::MAX) else { return false };
        let (before, after) = (Wording::of(&clause[..found.start]), Wording::of(&clause[found.end..]));
        let is_filler = |word: &str| words::is_stop_word(word) || Cue::LeadIn.is(word) || Cue::Past.is(word);
        let opens = before.words().last().is_none_or(|word| Cue::Joining.is(word) || Cue::LeadIn.is(word));
        let ends = after.words().take_while(|word| !Cue::Joining.is(word)).all(is_filler);
        ends && (opens || words::spoken(&clause[found]).any(|(_, word)| Cue::Joining.is(&word)))
    })
}

/// The start of a prompt, without what makes unrelated prompts look alike: the leading parts of links and whole paths.
pub fn gist(prompt: &str) -> String {
    let prompt = prompt.trim();
    let words = prompt[..prompt.floor_char_boundary(GIST)].split_inclusive(char::is_whitespace);
    let is_address =
        |word: &str| word.contains("://") || (word.starts_with(['/', '~']) && word.matches('/').count() > 2);
    words
        .map(|word| if is_address(word) { word.rsplit(['/', '#']).next().unwrap_or(word) } else { word })
        .collect()
}

/// Whether a later prompt goes on with the subject in hand: it brings few new words, or leans on what came before.
pub fn goes_on(gist: &str, terms: &Terms, subject: &Terms) -> bool {
    let is_new = |stem: &&String| !StopWords::Chore.has(stem) && !subject.has(terms::of_stem(stem));
    let (known, new) = (terms.share_in(subject), prose::subject_terms(gist).iter().filter(is_new).count());
    let said = Wording::of(gist);
    let points_back = [Cue::PointingBack, Cue::Pointing].into_iter().any(|cue| said.find(cue, 4).is_some());
    new < 2
        || known >= 0.5
        || (points_back && (known >= 0.25 || new < 4))
        || (new <= 4 && (said.opens_with(Cue::Lasting) || said.opens_with(Cue::Nod)))
}

fn is_chore(text: &str) -> bool {
    prose::subject_terms(text).iter().all(|stem| StopWords::Chore.has(stem))
}

/// The first line that reads like a program's error.
pub fn error_line(prompt: &str) -> Option<&str> {
    let head = &prompt[..prompt.floor_char_boundary(8_000)];
    // The name of an error's type alone fits many errors.
    let has_message = |line: &str| line.split_whitespace().count() >= 3 && Terms::of(line).len() >= 2;
    head.lines().map(str::trim).find(|line| is_failure_line(line) && has_message(line))
}

/// The words that are written like names in code: in backticks, in mixed case, with underscores or with brackets.
pub fn code_names(gist: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for word in gist.split(|c: char| c.is_whitespace() || ",;?!\"'".contains(c)) {
        let word = word.trim_end_matches(['.', ':']).trim_start_matches('(');
        let is_marked = word.starts_with('`') || word.contains("()");
        let name = word.trim_matches('`').split(['(', ')', '`']).next().unwrap_or_default();
        let last = name.rsplit(['.', ':']).next().unwrap_or_default();
        let has_hump = last
            .as_bytes()
            .windows(2)
            .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let is_name =
            last.len() >= 4 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.:$".contains(c));
        if is_name
            && (is_marked || has_hump || last.trim_matches('_').contains('_'))
            && !names.contains(&name)
        {
            names.push(name);
        }
    }
    names
}

/// The rest of the sentence after the first of the cue's phrases that starts among the first `starts` words.
fn after(gist: &str, said: &Wording, cue: Cue, starts: usize) -> Option<String> {
    let rest = &gist[said.find(cue, starts)?.end..];
    let subject =
        words::spoken(rest).find(|(_, word)| !Cue::LeadOut.is(word)).map_or(rest.len(), |(at, _)| at);
    let sentence = prose::sentences(&rest[subject..]).first().copied().unwrap_or_default();
    Some(sentence.trim_end_matches(['.', '?', '!', '。', '？']).to_owned())
}

#[cfg(test)]
mod tests {
    use super::Intent::*;
    use super::*;

    #[test]
    fn reads_what_a_prompt_asks_for() {
        let cases = [
            ("Picking up the rate limiter work", Return("rate limiter work".into())),
            ("OK, let's get back to billing. What's left?", Return("billing".into())),
            ("where was I on the CSV export?", Return("CSV export".into())),
            ("回到登录超时问题", Return("登录超时问题".into())),
            ("Change the timeout back to thirty seconds", Subject),
            ("go back to main", Plain),
            ("go back to the current code, the cart total is wrong", Subject),
            ("What was I working on yesterday?", OpenThreads),
            ("pick up where we left off", OpenThreads),
            ("What do I think about GraphQL?", Thought("GraphQL".into())),
            ("Moving on to the invoice emails", Switch("invoice emails".into())),
            ("Should I use Redis for sessions?", Decision("use Redis for sessions".into())),
            ("should we use npm?", Decision("use npm".into())),
            ("should I commit this?", Plain),
            ("Don’t search, just fix the login redirect", Declined),
            ("Fix the login redirect without searching the history", Declined),
            ("The page shows no search results", Subject),
            ("No search results appear for shoes", Subject),
            ("A new account has no history", Subject),
            ("Don't search archived orders in the admin list", Subject),
            ("run the tests and push", Plain),
            ("git status", Plain),
            ("reply to https://example.com/shop/cart/pull/112", Plain),
            ("To resume the upload, press R", Subject),
            ("/code-review high", Plain),
            ("yes, go on", Plain),
            ("The login page loops after a redirect", Subject),
        ];
        for (prompt, expected) in cases {
            assert_eq!(Intent::of(prompt), expected, "{prompt}");
        }
    }

    #[test]
    fn finds_names_of_code_and_leaves_words_and_paths() {
        let prompt = "Why does parseHeader() call `close`, Store::save_all and src/a_b.rs? See HTTP.";
        assert_eq!(code_names(prompt), ["parseHeader", "close", "Store::save_all"]);
    }

    #[test]
    fn any_text_is_read_without_a_panic() {
        let pieces = [
            "back to", "should I", " ", "İ", "回到", "`", "()", ".", "\n", "’", "é", "error: ", "```", "a_b",
        ];
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..300 {
            let prompt: String =
                (0..random.usize(..200)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let (_, line, names) = (Intent::of(&prompt), error_line(&prompt), code_names(&prompt));
            assert!(line.into_iter().chain(names).all(|part| prompt.contains(part)));
        }
    }
}
