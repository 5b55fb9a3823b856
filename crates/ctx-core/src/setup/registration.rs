//! The hooks that each agent should run, from `hooks/<agent>.json`, and those that its settings really hold.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Target, hook_line};
use crate::Env;
use crate::base::document::Document;
use crate::base::files;
use crate::base::host::Host;
use crate::capture::host::install::{Addition, Hooks, Registered, Site, fallback};

pub struct RegisteredHook {
    pub event: String,
    pub program: String,
    group: Value,
}

/// What a file that is all ctx's starts, each with the usual name of its event.
const OWN_FILES_HOOKS: [(&str, &str); 7] = [
    ("SessionStart", "ctx-session-start"),
    ("UserPromptSubmit", "ctx-prompt-submit"),
    ("PreToolUse", "ctx-pre-tool"),
    ("PostToolUse", "ctx-post-write"),
    ("Stop", "ctx-stop"),
    ("PreCompact", "ctx-pre-compact"),
    ("SessionEnd", "ctx-session-end"),
];

/// In the order of a conversation.
pub fn hooks(host: Host) -> Vec<RegisteredHook> {
    let Hooks::Listed { events: text, .. } = host.installer().hooks() else {
        let hook = |(event, program): (&str, &str)| RegisteredHook {
            event: event.into(),
            program: program.into(),
            group: Value::Null,
        };
        return OWN_FILES_HOOKS.map(hook).into();
    };
    let file: Value = serde_json::from_str(text).expect("the embedded registrations are JSON");
    let hook = |(event, groups): (&String, &Value)| RegisteredHook {
        event: event.clone(),
        program: handlers(&groups[0])[0]["command"].as_str().unwrap_or_default().to_owned(),
        group: groups[0].clone(),
    };
    file["hooks"].as_object().into_iter().flatten().map(hook).collect()
}

pub fn entries(site: &Site, target: &Target) -> Result<Vec<Addition>> {
    let Hooks::Listed { file, events } = target.host.installer().hooks() else { return Ok(Vec::new()) };
    let entry = |RegisteredHook { event, program, mut group }| {
        let host = target.host;
        let handler = if is_flat(&group) { &mut group } else { &mut group["hooks"][0] };
        let path = site.program(&program);
        match &target.project {
            Some(_) => handler["command"] = json!(portable_command(host, file, &program)),
            None => handler["command"] = json!(host.installer().script_line(fallback::hook(&path, host)?)),
        }
        host.installer().fit_hook(site, &event, &mut group)?;
        Ok(Addition::Hook { event, program, group })
    };
    let version =
        serde_json::from_str::<Value>(events)?["version"].as_u64().map(|number| Addition::Version { number });
    hooks(target.host).into_iter().map(entry).chain(version.map(Ok)).collect()
}

/// A project's hook is committed. It does nothing for a teammate who lacks ctx or whose own settings run it already.
fn portable_command(host: Host, file: &str, program: &str) -> String {
    let own = format!("{}/{file}", host.profile().home.in_shell());
    let script = format!(
        "command -v {program} >/dev/null && ! grep -qs {program} \"{own}\" && exec {program} --host {host} || cat >/dev/null"
    );
    host.installer().script_line(script)
}

pub fn registered(env: &Env, target: &Target) -> Vec<Registered> {
    if let Hooks::OwnFile { .. } = target.host.installer().hooks() {
        let text = files::read_text(&target.hooks_file(env)).ok().flatten().unwrap_or_default();
        let found = |hook: RegisteredHook| Registered { event: hook.event, ..Registered::default() };
        let is_ours = text.contains("ctx-session-start");
        return if is_ours { hooks(target.host).into_iter().map(found).collect() } else { Vec::new() };
    }
    let settings = Document::peek(&target.hooks_file(env));
    let find = |RegisteredHook { event, program, .. }| {
        let groups = &settings["hooks"][&event];
        let (group, index) = position(groups, &program)?;
        let (matcher, handler) = (groups[group]["matcher"].clone(), handlers(&groups[group])[index].clone());
        Some(Registered { event, group, index, matcher, handler })
    };
    hooks(target.host).into_iter().filter_map(find).collect()
}

/// The group, and the place in it, of the handler that runs `program`.
pub fn position(groups: &Value, program: &str) -> Option<(usize, usize)> {
    let runs = |handler: &Value| hook_line::runs(handler["command"].as_str().unwrap_or_default(), program);
    let mut groups = groups.as_array()?.iter().enumerate();
    groups.find_map(|(index, group)| Some((index, handlers(group).iter().position(runs)?)))
}

/// Whether an entry of an event's list is a handler itself, and not a group of them.
pub fn is_flat(group: &Value) -> bool {
    group.get("hooks").is_none()
}

pub fn handlers(group: &Value) -> &[Value] {
    group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice)
}

/// The absolute path that a handler starts, if it names one.
pub fn executable(handler: &Value) -> Option<PathBuf> {
    let command = handler["command"].as_str()?;
    let first =
        if handler["args"].is_array() { command.to_owned() } else { hook_line::first_program(command)? };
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
