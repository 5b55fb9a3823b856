//! What a prompt asks for, from its wording alone.

use ctx_text::output::is_failure_line;
use ctx_text::prose::{self, Wording};
use ctx_text::stop_words::StopWords;
use ctx_text::terms::{self, Terms};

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

const DECLINING: &str = "dont search,do not search,no need to search,without searching,no search,dont recall,do not recall,\
    no recall,skip recall,without recall,dont look up,do not look up,dont look anything up,dont check history,\
    dont check the history,dont use memory,dont use your memory,do not use memory,ignore previous work,\
    ignore past work,ignore earlier work,ignore the history,no history,no past context,fresh eyes,不要搜索,不用搜索";
const OPEN_THREADS: &str = "what was i working on,what were we working on,what was i doing,what were we doing,\
    what have i been working on,what have we been working on,what am i working on,what are we working on,\
    what i was working on,what we were working on,what did i work on,what did we work on,where was i,where were we,\
    where did i leave off,where did we leave off,open threads,my loose ends,what did i leave unfinished,我之前在做什么";
const THOUGHT: &str = "what do i think about,what do i think of,what do we think about,what did i think about,\
    what did i think of,what did we think about,what are my thoughts on,what were my thoughts on,my thinking on,\
    my thinking about,our thinking on,what is my take on,whats my take on,what have i said about,what did i say about,\
    where do i stand on,where do we stand on,what do we know about,what do i know about,what have we learned about,\
    what did we learn about,what did i learn about";
const RETURNING: &str = "back to,back on,go back to,going back to,get back to,getting back to,come back to,\
    coming back to,circle back to,circling back to,switch back to,switching back to,return to,returning to,\
    picking up,pick up,picking back up,pick back up,resume,resuming,revisit,revisiting,continue with,continuing with,\
    continue on,continuing on,continue working on,continue the work on,carry on with,回到";
const SWITCHING: &str = "moving on to,move on to,moving onto,move onto,moving on,switching to,switch over to,\
    switching over to,switching gears to,switching gears,switch gears to,switch gears,switching topics to,\
    switching topics,switch topics to,changing topics,change of topic,shifting to,pivoting to,turning to,on to,onto";
const DECIDING: &str = "should i,should we,shall we,do we want to,do i want to,is it better to,would it be better to,\
    is it worth,is it a good idea to,does it make sense to,which is better,whats better,im thinking of,\
    im thinking about,i am thinking of,thinking about using,thinking of using,im considering,i am considering,\
    were considering,we are considering,im torn between,deciding between,decide between,decide whether,\
    pros and cons of,what did we decide,what did i decide,did we decide,did i decide,why did we choose,\
    why did i choose,why did we pick,why did we go with,wondering whether,wondering if we should,要不要,应该用";
/// What may come before a phrase that opens a prompt.
const LEAD_IN: &str = "ok,okay,alright,right,so,now,and,well,anyway,good,great,cool,thanks,hi,hey,please,then,next,\
    lets,let,us,me,im,i,am,we,are,were,want,would,id,like,need,time,to,can,could,you,just";
/// What may come between such a phrase and its subject.
const LEAD_OUT: &str =
    "where,i,we,left,off,on,with,about,the,that,my,our,work,working,from,yesterday,to,for,regarding";

impl Intent {
    pub fn of(prompt: &str) -> Self {
        let gist = &gist(prompt);
        let said = Phrasing::of(gist);
        let tail = &prompt[prompt.ceil_char_boundary(prompt.len().saturating_sub(120))..];
        if said.after(DECLINING).is_some()
            || (prompt.len() > GIST && Phrasing::of(tail).after(DECLINING).is_some())
        {
            return Self::Declined;
        }
        let first_clause = |rest: String| rest.split([',', ';']).next().unwrap_or_default().to_owned();
        let has_subject = |rest: &String| !Terms::of(rest).is_empty();
        if let Some(rest) = said.after(THOUGHT).filter(|rest| !rest.is_empty()) {
            return Self::Thought(rest);
        }
        if let Some(rest) = said.after(OPEN_THREADS).filter(|_| said.words.len() <= 24) {
            const TIMES: &[&str] =
                &["yesterday", "week", "night", "before", "lately", "recently", "today", "morning"];
            let is_time = Wording::of(&rest).has(TIMES) && Terms::of(&rest).len() <= 2;
            return if has_subject(&rest) && !is_time { Self::Return(rest) } else { Self::OpenThreads };
        }
        match said.opening(RETURNING).map(first_clause) {
            // "Back to the findings before" stays within this conversation.
            Some(rest) if Wording::of(&rest).has(&["before", "above", "previous"]) => {}
            Some(rest) if has_subject(&rest) && !is_chore(&rest) => return Self::Return(rest),
            Some(rest) if rest.is_empty() && Wording::of(gist).has(&["left off"]) => {
                return Self::OpenThreads;
            }
            _ => {}
        }
        if let Some(rest) =
            said.opening(SWITCHING).map(first_clause).filter(|rest| has_subject(rest) && !is_chore(rest))
        {
            return Self::Switch(rest);
        }
        if let Some(rest) = said.after(DECIDING).filter(has_subject)
            && (!is_chore(&rest) || Wording::of(&rest).has(&["use", "or", "using"]))
        {
            return Self::Decision(rest);
        }
        let is_slash_command = gist.starts_with(['/', '!', '$']) && said.words.len() <= 5;
        if is_slash_command || prose::is_bare(gist) || is_chore(gist) { Self::Plain } else { Self::Subject }
    }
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
    const POINTING_BACK: &[&str] = &[
        "it", "that", "those", "them", "this", "these", "still", "same", "instead", "above", "also", "its",
        "thats",
    ];
    let is_new = |stem: &&String| !StopWords::Chore.has(stem) && !subject.has(terms::of_stem(stem));
    let (known, new) = (terms.share_in(subject), prose::subject_terms(gist).iter().filter(is_new).count());
    let points_back =
        Phrasing::of(gist).words.iter().take(4).any(|(_, word)| POINTING_BACK.contains(&word.as_str()));
    new < 2
        || known >= 0.5
        || (points_back && (known >= 0.25 || new < 4))
        || (new <= 4 && crate::state::digest::corrects_manner(gist))
}

fn is_chore(text: &str) -> bool {
    prose::subject_terms(text).iter().all(|stem| StopWords::Chore.has(stem))
}

/// The first line that reads like a program's error.
pub fn error_line(prompt: &str) -> Option<&str> {
    let head = &prompt[..prompt.floor_char_boundary(8_000)];
    head.lines().map(str::trim).find(|line| is_failure_line(line) && Terms::of(line).len() >= 2)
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

/// A prompt's words in lower case without apostrophes, each with where it starts in the text.
struct Phrasing<'a> {
    text: &'a str,
    words: Vec<(usize, String)>,
}

impl<'a> Phrasing<'a> {
    fn of(text: &'a str) -> Self {
        Self { text, words: ctx_text::words::spoken(text).collect() }
    }

    /// What follows the first of the phrases, wherever it is.
    fn after(&self, phrases: &str) -> Option<String> {
        self.first(phrases, self.words.len())
    }

    /// What follows one of the phrases, if the prompt opens with it.
    fn opening(&self, phrases: &str) -> Option<String> {
        // "To resume the upload, …" explains how; "time to resume the upload" asks for it.
        let is_lead_in = |(place, (_, word)): &(usize, &(usize, String))| {
            is_in(LEAD_IN, word) && (*place > 0 || word != "to")
        };
        self.first(phrases, self.words.iter().enumerate().take_while(is_lead_in).count() + 1)
    }

    fn first(&self, phrases: &str, starts: usize) -> Option<String> {
        let ends = phrases.split(',').filter_map(|phrase| {
            if !phrase.is_ascii() {
                let start =
                    self.text.find(phrase).filter(|start| *start == 0 || starts >= self.words.len())?;
                return Some((0, std::cmp::Reverse(start + phrase.len())));
            }
            let (head, length) = (phrase.split(' ').next()?, phrase.split(' ').count());
            let is_phrase = |window: &[(usize, String)]| {
                window[0].1 == head && window.iter().map(|(_, word)| word.as_str()).eq(phrase.split(' '))
            };
            let start = self.words.windows(length).take(starts).position(is_phrase)?;
            let subject = self.words[start + length..].iter().find(|(_, word)| !is_in(LEAD_OUT, word));
            Some((start, std::cmp::Reverse(subject.map_or(self.text.len(), |(at, _)| *at))))
        });
        let (_, std::cmp::Reverse(rest)) = ends.min()?;
        let sentence = prose::sentences(&self.text[rest..]).first().copied().unwrap_or_default();
        Some(sentence.trim_end_matches(['.', '?', '!', '。', '？']).to_owned())
    }
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(',').any(|known| known == word)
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
