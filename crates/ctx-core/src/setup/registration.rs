//! The hooks that each agent should run, from `hooks/<agent>.json`, and those that its settings really hold.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::document::Document;
use super::entry::Addition;
use super::{Target, hook_line};
use crate::Env;
use crate::base::host::Host;

pub struct RegisteredHook {
    pub event: String,
    pub program: String,
    group: Value,
}

/// A hook as found in an agent's settings.
pub struct Registered {
    pub event: String,
    pub group: usize,
    pub index: usize,
    pub matcher: Value,
    pub handler: Value,
}

/// In the order of a conversation.
pub fn hooks(host: Host) -> Vec<RegisteredHook> {
    let text = match host {
        Host::Claude => include_str!("../../hooks/claude.json"),
        Host::Codex => include_str!("../../hooks/codex.json"),
        Host::Gemini => include_str!("../../hooks/gemini.json"),
    };
    let file: Value = serde_json::from_str(text).expect("the embedded registrations are JSON");
    let hook = |(event, groups): (&String, &Value)| RegisteredHook {
        event: event.clone(),
        program: groups[0]["hooks"][0]["command"].as_str().unwrap_or_default().to_owned(),
        group: groups[0].clone(),
    };
    file["hooks"].as_object().into_iter().flatten().map(hook).collect()
}

pub fn entries(env: &Env, target: &Target) -> Result<Vec<Addition>> {
    let entry = |RegisteredHook { event, program, mut group }| {
        let (handler, host) = (&mut group["hooks"][0], target.host);
        let path = env.bin_dir.join(&program).to_string_lossy().into_owned();
        match (&target.project, host) {
            (Some(_), _) => handler["command"] = json!(portable_command(host, &program)),
            // Only Claude Code honours `args`, which spares a shell.
            (None, Host::Claude) => {
                (handler["command"], handler["args"]) = (json!(path), json!(["--host", host]))
            }
            (None, _) => handler["command"] = json!(format!("{} --host {host}", shlex::try_quote(&path)?)),
        }
        Ok(Addition::Hook { event, program, group })
    };
    hooks(target.host).into_iter().map(entry).collect()
}

/// A project's hook is committed. It does nothing for a teammate who lacks ctx or whose own settings run it already.
fn portable_command(host: Host, program: &str) -> String {
    let own = match host {
        Host::Claude => "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json",
        Host::Codex => "${CODEX_HOME:-$HOME/.codex}/hooks.json",
        Host::Gemini => "${GEMINI_CLI_HOME:-$HOME}/.gemini/settings.json",
    };
    let script = format!(
        "command -v {program} >/dev/null && ! grep -qs {program} \"{own}\" && exec {program} --host {host} || cat >/dev/null"
    );
    // Codex uses the login shell, which may not be a POSIX one.
    if host == Host::Codex { format!("sh -c '{script}'") } else { script }
}

pub fn registered(env: &Env, target: &Target) -> Vec<Registered> {
    let settings = Document::peek(&target.hooks_file(env));
    let find = |RegisteredHook { event, program, .. }| {
        let groups = &settings["hooks"][&event];
        let (group, index) = position(groups, &program)?;
        let (matcher, handler) = (groups[group]["matcher"].clone(), groups[group]["hooks"][index].clone());
        Some(Registered { event, group, index, matcher, handler })
    };
    hooks(target.host).into_iter().filter_map(find).collect()
}

/// The group, and the place in it, of the handler that runs `program`.
pub fn position(groups: &Value, program: &str) -> Option<(usize, usize)> {
    let runs = |handler: &Value| hook_line::runs(handler["command"].as_str().unwrap_or_default(), program);
    let mut groups = groups.as_array()?.iter().enumerate();
    groups.find_map(|(index, group)| Some((index, group["hooks"].as_array()?.iter().position(runs)?)))
}

/// The absolute path that a handler starts, if it names one.
pub fn executable(handler: &Value) -> Option<PathBuf> {
    let command = handler["command"].as_str()?;
    let first =
        if handler["args"].is_array() { command.to_owned() } else { shlex::Shlex::new(command).next()? };
    Some(PathBuf::from(first)).filter(|path| path.is_absolute())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_plugin_registers_what_init_does() {
        let plugin = include_str!("../../hooks/hooks.json")
            .replace(r#"exec \"${CLAUDE_PLUGIN_ROOT}/hooks/launch\" "#, "");
        assert_eq!(plugin, include_str!("../../hooks/claude.json"));
    }
}
