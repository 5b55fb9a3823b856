//! The simple commands in a shell line, with their quoted words whole.

use crate::words::is_among;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The `NAME=value` words before the program.
    pub settings: Vec<String>,
    /// The program and its arguments, without redirections. Never empty.
    pub words: Vec<String>,
    /// Whether it reads the output of the call before it.
    pub is_piped: bool,
    /// The files into which its output is redirected.
    pub outputs: Vec<String>,
    /// What joins it to the call after it.
    pub join: Join,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Join {
    /// A `;` or a line feed, or anything else that hides how the calls so far ended.
    #[default]
    Then,
    And,
    Or,
    Pipe,
    Background,
    /// The next call is a substitution in this one.
    Into,
}

impl Call {
    pub fn program(&self) -> &str {
        self.words[0].rsplit('/').next().unwrap_or_default()
    }

    pub fn flags(&self) -> impl Iterator<Item = &String> {
        self.words.iter().filter(|word| is_flag(word))
    }

    /// The program and its subcommands: `git push`, `npm run build`.
    pub fn name(&self) -> String {
        let is_verb = |word: &&String| {
            word.starts_with(char::is_alphabetic)
                && word.chars().all(|c| c.is_alphanumeric() || "-:".contains(c))
        };
        let has_two =
            self.program() == "gh" || self.words.get(1).is_some_and(|word| is_among(word, "run mod compose"));
        // `git -C folder push` is a push.
        let options =
            self.words[1..].chunks_exact(2).take_while(|pair| pair[0].eq_ignore_ascii_case("-c")).count();
        let verbs = self.words[1 + 2 * options..].iter().take_while(is_verb).take(1 + usize::from(has_two));
        [self.program()].into_iter().chain(verbs.map(String::as_str)).collect::<Vec<_>>().join(" ")
    }
}

pub fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word.contains(char::is_alphabetic)
}

/// Here-documents and comments are left out; substitutions and `sh -c` are read too.
pub fn calls(line: &str) -> Vec<Call> {
    let mut calls = Vec::new();
    read(line, 0, &mut calls);
    calls
}

fn read(line: &str, depth: usize, calls: &mut Vec<Call>) {
    let (mut words, mut word) = (Vec::new(), None::<String>);
    let (mut is_piped, mut is_target, mut opens_document) = (false, false, false);
    let (mut is_output, mut outputs) = (false, Vec::new());
    let mut document_end: Option<String> = None;
    let mut chars = line.chars().chain(['\n']).peekable();
    while let Some(c) = chars.next() {
        match c {
            '\\' => {
                word = chars
                    .next()
                    .filter(|c| *c != '\n')
                    .map(|c| format!("{}{c}", word.take().unwrap_or_default()))
                    .or(word)
            }
            '\'' | '"' => {
                let word = word.get_or_insert_default();
                while let Some(next) = chars.next().filter(|next| *next != c) {
                    word.extend(if next == '\\' && c == '"' { chars.next() } else { Some(next) });
                }
            }
            '#' if word.is_none() => while chars.next_if(|c| *c != '\n').is_some() {},
            '&' if chars.peek() == Some(&'>') => words.extend(word.take()),
            c if c.is_whitespace() || ";&|()`<>".contains(c) => {
                let is_redirection = matches!(c, '<' | '>');
                match word.take() {
                    Some(end) if std::mem::take(&mut opens_document) => {
                        (document_end, is_target) = (Some(end), false)
                    }
                    Some(target) if std::mem::take(&mut is_target) => {
                        if is_output && !target.starts_with("/dev/") && target.parse::<u8>().is_err() {
                            outputs.push(target);
                        }
                    }
                    Some(number) if is_redirection && number.parse::<u8>().is_ok() => {}
                    done => words.extend(done),
                }
                if is_redirection {
                    opens_document =
                        c == '<' && chars.next_if_eq(&'<').is_some() && chars.next_if_eq(&'<').is_none();
                    chars.next_if(|c| matches!(c, '>' | '&' | '|') || (*c == '-' && opens_document));
                    (is_target, is_output) = (true, c == '>');
                } else if c == '\n' || !c.is_whitespace() {
                    let (words, outputs) = (std::mem::take(&mut words), std::mem::take(&mut outputs));
                    let join = match (c, chars.next_if(|next| "&|".contains(c) && "&|".contains(*next))) {
                        ('&', Some(_)) => Join::And,
                        ('&', None) => Join::Background,
                        ('|', Some('|')) => Join::Or,
                        ('|', _) => Join::Pipe,
                        ('(' | '`', _) if !words.is_empty() => Join::Into,
                        _ => Join::Then,
                    };
                    // A line may break after a pipe.
                    let goes_on = is_piped && words.is_empty();
                    finish(Call { words, is_piped, outputs, join, ..Call::default() }, depth, calls);
                    (is_piped, is_target) = (join == Join::Pipe || goes_on, false);
                }
                if let Some(end) = document_end.take_if(|_| c == '\n') {
                    while chars.peek().is_some()
                        && chars.by_ref().take_while(|c| *c != '\n').collect::<String>().trim() != end
                    {
                    }
                }
            }
            c => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    finish(Call { words, is_piped, outputs, ..Call::default() }, depth, calls);
}

fn finish(mut call: Call, depth: usize, calls: &mut Vec<Call>) {
    const PREFIXES: &str = "env time timeout nice nohup exec command xargs if then else do while until ! {";
    let is_setting = |word: &str| {
        word.split_once('=')
            .is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
    };
    let is_prefix = |word: &&String| {
        is_setting(word)
            || is_among(word, PREFIXES)
            || word.starts_with(|c: char| c.is_ascii_digit() || c == '-')
    };
    let start = call.words.iter().take_while(is_prefix).count();
    call.settings = call.words.drain(..start).filter(|word| is_setting(word)).collect();
    if call.words.is_empty() {
        return close_group(&call, calls);
    }
    let script = call.words.iter().skip_while(|word| !is_among(word, "-c -lc -ec")).nth(1);
    match script.filter(|_| depth < 3 && is_among(call.program(), "sh bash zsh dash")) {
        Some(script) => {
            read(script, depth + 1, calls);
            close_group(&call, calls);
        }
        None => calls.push(call),
    }
}

/// What follows a group or a script bears on its last call. A pipe there hides how all of its calls ended.
fn close_group(end: &Call, calls: &mut [Call]) {
    let Some(last) = calls.last_mut() else { return };
    last.outputs.extend_from_slice(&end.outputs);
    match end.join {
        Join::Then | Join::Into => {}
        Join::Pipe => last.join = Join::Then,
        join => last.join = join,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_program_and_no_quoted_one() {
        let shown =
            |line| calls(line).iter().map(|call| call.words.join("·")).collect::<Vec<_>>().join(" | ");
        assert_eq!(shown("cd a && CI=1 npm i 2>&1 | tail -3"), "cd·a | npm·i | tail·-3");
        assert_eq!(shown("git commit -m 'npm i; x' >out # npm i"), "git·commit·-m·npm i; x");
        assert_eq!(shown("cat <<'E' >f\nnpm i\nE\nbash -lc \"npm ci\""), "cat | npm·ci");
        assert_eq!(shown("echo $(npm \\\n bin)"), "echo·$ | npm·bin");
    }

    #[test]
    fn any_line_is_read() {
        let mut random = fastrand::Rng::with_seed(6);
        let pieces = ["'", "\"", "\\", "<<", ">", "\n", " ", "a", "é", "|", "#", "sh -c ", "A=1", "("];
        for _ in 0..3_000 {
            let line: String =
                (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            assert!(calls(&line).iter().all(|call| !call.words.is_empty()));
        }
    }
}
