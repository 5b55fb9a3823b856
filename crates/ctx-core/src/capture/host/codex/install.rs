//! What ctx puts in Codex's settings.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use ctx_text::text;
use serde_json::json;

use super::{Codex, instructions, trust};
use crate::Env;
use crate::base::denials;
use crate::base::document::Document;
use crate::base::host::Host;
use crate::capture::host::install::{
    Hooks, HooksLock, HooksSwitch, Installer, Obstacle, Policy, Registered, Site, SlashCommand, Wanted,
};
use crate::capture::host::permissions::{ASKED, ASKED_FLAGS, HARMLESS, REASON};

/// The subcommands of the harmless groups, between which and a flag Codex needs a rule of its own.
const SUBCOMMANDS: &[&str] = &["add", "check", "list", "precedent", "recap", "show", "switch"];

impl Installer for Codex {
    fn hooks(&self) -> Hooks {
        Hooks::Listed { file: "hooks.json", events: include_str!("../../../../hooks/codex.json") }
    }

    fn files(&self, site: &Site) -> Result<Vec<(PathBuf, Wanted)>> {
        let mut files = Vec::new();
        if !site.by_plugin {
            // Codex starts a server with only the variables that are named.
            let passed = ["CTX_HOME", "CTX_MODEL_DIR", "CTX_OFFLINE", "XDG_DATA_HOME"];
            let server = site
                .server("mcp_servers", json!({"default_tools_approval_mode": "approve", "env_vars": passed}));
            files.push((site.folder.join("config.toml"), Wanted::Entries(vec![server])));
        }
        files.push((site.folder.join("rules/ctx.rules"), Wanted::Whole(rules())));
        Ok(files)
    }

    /// Codex uses the login shell, which may not be a POSIX one.
    fn script_line(&self, script: String) -> String {
        format!("sh -c '{}'", script.replace('\'', r"'\''"))
    }

    /// Codex has no commands. A skill that only the user can start is the same thing.
    fn command_files(&self, command: &SlashCommand) -> Vec<(PathBuf, String)> {
        if command.is_skill {
            return Vec::new();
        }
        let folder = Path::new("skills").join(command.name);
        vec![
            (folder.join("SKILL.md"), command.as_skill("")),
            (folder.join("agents/openai.yaml"), "policy:\n  allow_implicit_invocation: false\n".to_owned()),
        ]
    }

    fn has_plugin(&self, env: &Env) -> bool {
        let plugin = &Document::peek(&env.home_of(Host::Codex).join("config.toml"))["plugins"]["ctx@ctx"];
        *plugin == true || plugin["enabled"] == true
    }

    fn hooks_switch(&self) -> Option<HooksSwitch> {
        Some(HooksSwitch { files: &["config.toml"], setting: "features.hooks", off: false })
    }

    fn policy(&self, _env: &Env) -> Policy {
        Policy {
            managed: vec![denials::CODEX_MANAGED.into(), "/etc/codex/managed_config.toml".into()],
            defaults: vec!["/etc/codex/config.toml".into()],
            locks: &[HooksLock { setting: "allow_managed_hooks_only", spares_plugins: false }],
        }
    }

    fn overriding_instructions(&self, file: &Path) -> Option<PathBuf> {
        instructions::overriding(file)
    }

    fn instructions_limit(&self, env: &Env, root: &Path) -> Option<u64> {
        Some(instructions::limit(env, root))
    }

    fn obstacle(&self, env: &Env, folder: &Path, hooks: &[Registered]) -> Option<Obstacle> {
        let untrusted = trust::untrusted(env, folder, hooks);
        (untrusted > 0).then(|| Obstacle {
            what: format!("{} not trusted", text::count(untrusted, "hook")),
            fix: trust::HOW,
        })
    }

    fn check_command(&self, env: &Env, args: &[String]) -> Result<()> {
        let is_calling =
            ["CODEX_SESSION_ID", "CODEX_THREAD_ID"].iter().any(|name| env.agent.variable(name).is_some());
        if is_calling { check_order(args) } else { Ok(()) }
    }
}

/// Codex runs any other command unasked inside its sandbox, and an `allow` rule would take it out of there.
fn rules() -> String {
    let rule = |pattern| {
        format!("prefix_rule(pattern = {pattern}, decision = \"prompt\", justification = \"{REASON}\")\n")
    };
    let commands =
        ASKED.iter().map(|command| json!(["ctx"].into_iter().chain(command.split(' ')).collect::<Vec<_>>()));
    let (groups, subcommands) = words();
    let flags = [json!(["ctx", groups, ASKED_FLAGS]), json!(["ctx", groups, subcommands, ASKED_FLAGS])];
    format!("# Written by `ctx init`.\n{}", commands.chain(flags).map(rule).collect::<String>())
}

fn words() -> (Vec<&'static str>, Vec<&'static str>) {
    let mut groups: Vec<_> = HARMLESS.iter().filter_map(|command| command.split(' ').next()).collect();
    groups.dedup();
    let named = HARMLESS.iter().filter_map(|command| command.split(' ').nth(1));
    let subcommands: std::collections::BTreeSet<_> = named.chain(SUBCOMMANDS.iter().copied()).collect();
    (groups, subcommands.into_iter().collect())
}

/// Codex's rules see only how a command starts. So under Codex, a flag that needs the user's consent must come right
/// after the command's name, where they see it. `args` is without the program.
fn check_order(args: &[String]) -> Result<()> {
    let args: Vec<_> = args.iter().map(String::as_str).take_while(|arg| *arg != "--").collect();
    let asked = |arg: &&str| ASKED_FLAGS.iter().find(|flag| arg.split('=').next() == Some(flag));
    let (groups, subcommands) = words();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn under_codex_a_flag_that_needs_consent_comes_first() {
        let passes = |line: &str| check_order(&shlex::split(line).unwrap()).is_ok();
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
