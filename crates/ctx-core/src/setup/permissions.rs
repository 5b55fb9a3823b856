//! Which `ctx` commands an agent may run unasked, in each agent's own rule language.
//!
//! A command in neither list gets the agent's default treatment. So do `rename` and `move`, which can edit the code.

use anyhow::{Result, bail};
use serde_json::json;

use super::document::keys;
use super::entry::Addition;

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

/// A rule of Gemini CLI's that names no modes would also lift plan mode's ban on the shell.
const GEMINI_MODES: &str = r#"modes = ["default", "autoEdit", "yolo"]"#;

/// The subcommands of the harmless groups, between which and a flag Codex needs a rule of its own.
const SUBCOMMANDS: &[&str] = &["add", "check", "list", "precedent", "recap", "show", "switch"];

const REASON: &str = "ctx leaves this decision to the user";

/// Whether the arguments start with the command's words, and have its flags anywhere.
pub(super) fn is_command(args: &[&str], command: &str) -> bool {
    command.split(' ').enumerate().all(|(index, word)| match word.starts_with("--") {
        true => args.iter().any(|arg| arg.split('=').next() == Some(word)),
        false => args.get(index) == Some(&word),
    })
}

/// In Claude Code, `ask` wins over `allow`. `mcp_server` is the name of the server to approve.
pub(super) fn claude(mcp_server: Option<&str>) -> Vec<Addition> {
    let allowed = HARMLESS.iter().map(|command| format!("Bash(ctx {command} *)"));
    let tools = mcp_server
        .into_iter()
        .flat_map(|server| MCP_TOOLS.iter().map(move |tool| format!("mcp__{server}__{tool}")));
    let allowed = allowed.chain(tools).map(|rule| ("allow", rule));
    let flags = ASKED_FLAGS.iter().map(|flag| format!("Bash(ctx *{flag}*)"));
    let asked =
        ASKED.iter().map(|command| format!("Bash(ctx {command} *)")).chain(flags).map(|rule| ("ask", rule));
    allowed
        .chain(asked)
        .map(|(list, rule)| Addition::Rule { list: keys(&["permissions", list]), rule })
        .collect()
}

/// Codex runs any other command unasked inside its sandbox, and an `allow` rule would take it out of there.
pub(super) fn codex() -> String {
    let rule = |pattern| {
        format!("prefix_rule(pattern = {pattern}, decision = \"prompt\", justification = \"{REASON}\")\n")
    };
    let commands =
        ASKED.iter().map(|command| json!(["ctx"].into_iter().chain(command.split(' ')).collect::<Vec<_>>()));
    let (groups, subcommands) = codex_words();
    let flags = [json!(["ctx", groups, ASKED_FLAGS]), json!(["ctx", groups, subcommands, ASKED_FLAGS])];
    format!("# Written by `ctx init`.\n{}", commands.chain(flags).map(rule).collect::<String>())
}

fn codex_words() -> (Vec<&'static str>, Vec<&'static str>) {
    let mut groups: Vec<_> = HARMLESS.iter().filter_map(|command| command.split(' ').next()).collect();
    groups.dedup();
    let named = HARMLESS.iter().filter_map(|command| command.split(' ').nth(1));
    let subcommands: std::collections::BTreeSet<_> = named.chain(SUBCOMMANDS.iter().copied()).collect();
    (groups, subcommands.into_iter().collect())
}

/// Codex's rules see only how a command starts. So under Codex, a flag that needs the user's consent must come right
/// after the command's name, where they see it. `args` is without the program.
pub fn check_codex_order(args: &[String]) -> Result<()> {
    let args: Vec<_> = args.iter().map(String::as_str).take_while(|arg| *arg != "--").collect();
    let asked = |arg: &&str| ASKED_FLAGS.iter().find(|flag| arg.split('=').next() == Some(flag));
    let (groups, subcommands) = codex_words();
    let is_seen = match args.as_slice() {
        [group, ..] if !groups.contains(group) => true,
        [_, flag, ..] if ASKED_FLAGS.contains(flag) => true,
        [_, subcommand, flag, ..] => subcommands.contains(subcommand) && ASKED_FLAGS.contains(flag),
        _ => false,
    };
    match args.iter().find_map(asked) {
        Some(flag) if !is_seen => {
            bail!(
                "put `{flag}` right after the command's name, as a word of its own, so that Codex can ask the user"
            )
        }
        _ => Ok(()),
    }
}

pub(super) fn gemini(approves_server: bool) -> String {
    let shell = |condition: String, decision: &str, priority: u32| {
        format!(
            "[[rule]]\ntoolName = \"run_shell_command\"\n{condition}\ndecision = \"{decision}\"\npriority = {priority}\n{GEMINI_MODES}\n"
        )
    };
    let prefixes = |commands: &[&str]| {
        format!(
            "commandPrefix = {}",
            json!(commands.iter().map(|command| format!("ctx {command}")).collect::<Vec<_>>())
        )
    };
    let mut rules = vec![
        shell(prefixes(HARMLESS), "allow", 100),
        shell(prefixes(ASKED), "ask_user", 900),
        shell(format!("commandRegex = 'ctx .*({})'", ASKED_FLAGS.join("|")), "ask_user", 900),
    ];
    if approves_server {
        let tools = json!(MCP_TOOLS);
        rules.push(format!("[[rule]]\ntoolName = {tools}\nmcpName = \"ctx\"\ndecision = \"allow\"\npriority = 100\n{GEMINI_MODES}\n"));
    }
    format!("# Written by `ctx init`.\n\n{}", rules.join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn under_codex_a_flag_that_needs_consent_comes_first() {
        let passes = |line: &str| check_codex_order(&shlex::split(line).unwrap()).is_ok();
        for line in
            ["query x", "query --all-projects x", "work list --scope user", "query -- --all-projects", ""]
        {
            assert!(passes(line), "{line}");
        }
        for line in [
            "query x --all-projects",
            "query --json --all-projects x",
            "work add x --ambient",
            "work add --project=api x",
        ] {
            assert!(!passes(line), "{line}");
        }
    }
}
