//! Which `ctx` commands an agent may run unasked. Each agent's folder puts this in its rule language.
//!
//! A command in neither list gets the agent's default treatment. So do `rename` and `move`, which can edit the code.

use ctx_text::shell;

/// These read this project's notes and code, or add to its notes.
#[rustfmt::skip]
pub const HARMLESS: &[&str] = &[
    "ledger", "resume", "resolve", "handoff", "query", "show", "index", "topic", "threads", "decisions", "review",
    "status", "why", "work add", "work list", "work show", "work update", "work done", "plan",
    "learnings list", "learnings compound", "rules list", "rules mark", "pack", "symbols", "impact", "doctor",
    "edges", "config list", "config get",
];

/// These decide on a rule, cross between projects, forget, or change how ctx runs. `remember` reaches every project
/// unless a flag says otherwise, and no rule can match a flag's absence.
#[rustfmt::skip]
pub const ASKED: &[&str] = &[
    "learnings accept", "learnings reject", "rules retire", "remember", "share", "work move", "project", "forget",
    "import", "config set", "config unset", "on", "off", "init", "uninstall", "mcp",
];

/// These take a harmless command beyond its project.
pub const ASKED_FLAGS: &[&str] = &["--all-projects", "--ambient", "--project", "--route", "--scope"];

/// Named one by one, so that a server that later takes the name `ctx` does not get all of its tools approved.
pub const MCP_TOOLS: &[&str] = &[
    "search",
    "show",
    "resume",
    "record",
    "topics",
    "work",
    "precedent",
    "pack",
    "symbols",
    "impact",
    "move",
];

pub const REASON: &str = "ctx leaves this decision to the user";

/// Whether the arguments start with the command's words, and have its flags anywhere.
pub fn is_command(args: &[&str], command: &str) -> bool {
    command.split(' ').enumerate().all(|(index, word)| match word.starts_with("--") {
        true => args.iter().any(|arg| arg.split('=').next() == Some(word)),
        false => args.get(index) == Some(&word),
    })
}

/// Whether the line is one harmless command and nothing else. An approval covers the whole line, so anything that a
/// shell would expand, redirect or chain rules it out.
pub fn is_harmless(line: &str) -> bool {
    let mut quote = None;
    let is_literal = line.trim().chars().all(|c| match quote {
        Some(open) if c == open => quote.take().is_some(),
        Some('"') => !"$`\\!".contains(c),
        Some(_) => true,
        None if c == '"' || c == '\'' => quote.replace(c).is_none(),
        None => c.is_alphanumeric() || " -_=.,/:@+%".contains(c),
    });
    let words = shlex::split(line).filter(|_| is_literal).unwrap_or_default();
    let Some((program, args)) = words.split_first() else { return false };
    program == "ctx" && is_any(args, HARMLESS) && !is_any(args, ASKED_FLAGS)
}

/// Whether a command anywhere in the line is one that the user decides on.
pub fn needs_consent(line: &str) -> bool {
    let is_asked = |call: &shell::Call| {
        call.program() == "ctx" && (is_any(&call.words[1..], ASKED) || is_any(&call.words[1..], ASKED_FLAGS))
    };
    line.contains("ctx") && shell::calls(line).iter().any(is_asked)
}

fn is_any(args: &[String], commands: &[&str]) -> bool {
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    commands.iter().any(|command| is_command(&args, command))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_harmless_command_is_approved() {
        for line in
            ["ctx resume", "ctx query 'a; $b' --limit=3\n", "ctx ledger update --next \"it's (nearly) dône\""]
        {
            assert!(is_harmless(line) && !needs_consent(line), "{line}");
        }
        let rest = [
            "; ls",
            "&& ls",
            "| cat",
            "> out",
            "\nls",
            "$(ls)",
            "\"$HOME\"",
            "`ls`",
            "*",
            "'open",
            "--all-{a,b}",
        ];
        for line in rest.map(|rest| format!("ctx query x {rest}")) {
            assert!(!is_harmless(&line), "{line}");
        }
        for line in
            ["", "./ctx resume", "CTX_HOME=/x ctx resume", "ctx rename a b", "ctx query '--all-projects' x"]
        {
            assert!(!is_harmless(line), "{line}");
        }
    }

    #[test]
    fn the_user_decides_wherever_the_command_stands() {
        for line in
            ["ctx forget a1", "ls && /bin/ctx off", "ctx query x --all-projects", "sh -c 'ctx share a1'"]
        {
            assert!(needs_consent(line) && !is_harmless(line), "{line}");
        }
        assert!(!needs_consent("echo ctx forget"));
    }

    #[test]
    fn an_approved_line_is_one_call_to_the_shell_reader_too() {
        let mut random = fastrand::Rng::with_seed(18);
        let pieces = [" ", "'", "\"", "\\", ";", "$(", ")", "\n", "#", "é", "x", ">"];
        let mut approved = 0;
        for _ in 0..5_000 {
            let rest: String = (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let line = format!("ctx query {rest}");
            if is_harmless(&line) {
                let calls = shell::calls(&line);
                assert!(calls.len() == 1 && calls[0].outputs.is_empty(), "{line}");
                approved += 1;
            }
        }
        assert!(approved > 500);
    }
}
