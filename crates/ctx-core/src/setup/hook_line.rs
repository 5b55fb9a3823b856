//! The command line of one of ctx's hooks, to which the user may have added commands of their own.

use std::path::Path;

use crate::capture::host::install::fallback;

/// What is left of the line without the command that runs `program`; empty if that was all of it. `None` if the rest
/// depends on that command, as in a pipe, and so would not mean the same alone.
pub fn without(line: &str, program: &str) -> Option<String> {
    let line = fallback::strip(line, program);
    let mut commands = commands(&line);
    let index = commands.iter().position(|(_, command)| runs(command, program))?;
    let (joint, own) = commands.remove(index);
    let is_entangled = own.contains(['|', ';', '(', ')', '`']) || own.replace(">&", "").contains('&');
    let is_in_block = |(_, command): &(&str, &str)| {
        command.split_whitespace().any(|word| ["if", "for", "while", "case", "{", "||"].contains(&word))
    };
    if is_entangled || is_in_block(&(joint, own)) || commands[..index].iter().any(is_in_block) {
        return None;
    }
    if let Some((next_joint, _)) = commands.get_mut(index).filter(|_| joint != "&&") {
        *next_joint = joint;
    }
    let line: String = commands.into_iter().flat_map(|(joint, command)| [joint, command]).collect();
    Some(line.trim().to_owned())
}

pub fn runs(command: &str, program: &str) -> bool {
    let mut words = command.split(|c: char| c.is_whitespace() || "'\";&|()".contains(c));
    words.any(|word| Path::new(word).ends_with(program))
}

/// What the line starts first, also through `sh -c`.
pub fn first_program(line: &str) -> Option<String> {
    match &shlex::Shlex::new(line).take(3).collect::<Vec<_>>()[..] {
        [shell, flag, script] if shell == "sh" && flag == "-c" => shlex::Shlex::new(script).next(),
        words => words.first().cloned(),
    }
}

/// Each command with the `&&`, `;` or line break before it.
fn commands(line: &str) -> Vec<(&str, &str)> {
    let (mut commands, mut joint, mut start) = (Vec::new(), "", 0);
    let (mut quote, mut is_escaped) = (None, false);
    for (at, c) in line.char_indices() {
        let found = ["&&", ";", "\n"].into_iter().find(|joint| at >= start && line[at..].starts_with(joint));
        match (c, quote, found) {
            _ if is_escaped => is_escaped = false,
            ('\\', None | Some('"'), _) => is_escaped = true,
            ('\'' | '"', None, _) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            (_, None, Some(found)) => {
                commands.push((joint, &line[start..at]));
                (joint, start) = (found, at + found.len());
            }
            _ => {}
        }
    }
    commands.push((joint, &line[start..]));
    commands
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ctxs_command_is_taken_out() {
        for (line, left) in [
            ("'/a b/ctx-stop' --host codex", Some("")),
            ("CTX_HOME=/x ctx-stop 2>&1", Some("")),
            ("/bin/ctx-stop --host claude && my-lint 'a && b'", Some("my-lint 'a && b'")),
            ("first; ctx-stop&&last", Some("first;last")),
            ("first && ctx-stop; last", Some("first ; last")),
            ("first && ctx-stop", Some("first")),
            (
                &format!("{} && my-lint", fallback::hook("/a b/ctx-stop", Default::default()).unwrap()),
                Some("my-lint"),
            ),
            ("ctx-stop | tee log", None),
            ("ctx-stop || notify", None),
            ("sh -c 'ctx-stop && my-lint'", None),
            ("if true; then ctx-stop; fi", None),
        ] {
            assert_eq!(without(line, "ctx-stop").as_deref(), left, "{line}");
        }
    }

    #[test]
    fn splitting_loses_nothing() {
        let mut random = fastrand::Rng::with_seed(20);
        let pieces = ["&", "&&", ";", "\n", "'", "\"", "\\", " ", "é", "ctx-stop", "|"];
        for _ in 0..2000 {
            let line: String = (0..10).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let joined: String =
                commands(&line).into_iter().flat_map(|(joint, text)| [joint, text]).collect();
            assert_eq!(joined, line);
        }
    }
}
