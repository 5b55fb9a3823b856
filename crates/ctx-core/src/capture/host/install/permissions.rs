//! Which `ctx` commands an agent may run unasked. Each agent's folder puts this in its rule language.
//!
//! A command in neither list gets the agent's default treatment. So do `rename` and `move`, which can edit the code.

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

/// Whether the arguments start with the command's words, and have its flags anywhere.
pub fn is_command(args: &[&str], command: &str) -> bool {
    command.split(' ').enumerate().all(|(index, word)| match word.starts_with("--") {
        true => args.iter().any(|arg| arg.split('=').next() == Some(word)),
        false => args.get(index) == Some(&word),
    })
}
