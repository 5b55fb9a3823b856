//! Denials on an agent's command line. They are noted in a file while the agent runs, since a sandbox hides its process.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::settings;
use crate::Env;
use crate::base::client::Client;
use crate::base::host::Host;
use crate::base::{files, ids};

#[derive(Serialize, Deserialize)]
pub(super) struct FlaggedAgent {
    pub client: Client,
    /// Where it works.
    pub folder: PathBuf,
    #[serde(flatten)]
    pub given: GivenSettings,
}

/// Only what bears on reading is kept of the settings, as the rest may hold keys.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct GivenSettings {
    pub claude: Vec<Value>,
    /// Claude Code reads these again when they change.
    pub claude_files: Vec<PathBuf>,
    pub codex: Vec<Value>,
    pub codex_files: Vec<PathBuf>,
    /// Settings were given that ctx cannot read, as through a pipe.
    pub is_unknown: bool,
}

fn folder(env: &Env) -> PathBuf {
    env.store.join("agent-flags")
}

/// Notes what the flags of the agent that started this process deny. Inside a sandbox that is left to the hooks.
pub fn note(env: &Env) -> Result<()> {
    let named = env.agent.pid.and_then(Client::with_pid);
    let Some(client) = named.or_else(Client::parent) else { return Ok(()) };
    let works_in = env.agent_folder().unwrap_or_else(|| files::resolve(&env.cwd));
    let path = folder(env).join(format!("{}-{}.json", client.pid, ids::hash(&[&works_in.to_string_lossy()])));
    if files::read_json::<FlaggedAgent>(&path).ok().flatten().is_some_and(|known| known.client.is(client)) {
        return Ok(());
    }
    let started_in = || client.working_folder().unwrap_or_else(|| works_in.clone());
    let mut given = GivenSettings::of(&client.arguments(), started_in, env.home_of(Host::Codex));
    // Any other program may have a flag of the same name.
    given.is_unknown &= named.is_some();
    if given == GivenSettings::default() {
        return Ok(());
    }
    match files::write_json(&path, &FlaggedAgent { client, folder: works_in, given }) {
        Err(error) if files::is_read_only(&error) => Ok(()),
        written => written,
    }
}

/// Lifts the denials of agents that have ended. The caller must be in no sandbox, where all seem to have.
pub fn lift_ended(env: &Env) {
    for path in files::list(&folder(env), "json") {
        if !files::read_json::<FlaggedAgent>(&path)
            .ok()
            .flatten()
            .is_some_and(|known| known.client.is_running())
        {
            let _ = files::remove(&path);
        }
    }
}

/// Each agent with the file that tells of it.
pub(super) fn noted(env: &Env) -> Result<Vec<(PathBuf, FlaggedAgent)>> {
    let read = |path: PathBuf| files::read_json(&path).map(|agent| Some((path, agent?))).transpose();
    files::list(&folder(env), "json").into_iter().filter_map(read).collect()
}

impl GivenSettings {
    fn of(arguments: &[String], started_in: impl Fn() -> PathBuf, codex_home: &Path) -> Self {
        let (mut given, mut flag) = (Self::default(), "");
        for word in arguments.iter().skip(1).take_while(|word| *word != "--") {
            let mut value = word.as_str();
            if word.starts_with('-') {
                // `--settings=…` and `-c…` carry their value.
                let end = if word.starts_with("--") { word.find('=') } else { word.get(..2).map(str::len) };
                (flag, value) = word.split_at(end.unwrap_or(word.len()));
                value = value.strip_prefix('=').unwrap_or(value);
            }
            if value.is_empty() {
                continue;
            }
            match flag {
                // These two take every word up to the next flag.
                "--disallowedTools" | "--disallowed-tools" => {
                    given.add_claude(&json!({ "permissions": { "deny": rules(value) } }));
                    continue;
                }
                "--deny-tool" => {
                    let rules: Vec<_> = rules(value).into_iter().filter_map(copilot_rule).collect();
                    given.add_claude(&json!({ "permissions": { "deny": rules } }));
                    continue;
                }
                "--settings" | "--managed-settings" => given.add_claude_settings(value, &started_in),
                "-c" | "--config" => given.add_codex(value),
                "-p" | "--profile" => {
                    let path = codex_home.join(format!("{value}.config.toml"));
                    given.codex_files.extend(path.is_file().then_some(path));
                }
                _ => {}
            }
            flag = "";
        }
        given
    }

    fn add_claude_settings(&mut self, value: &str, started_in: impl Fn() -> PathBuf) {
        if value.trim_start().starts_with('{') {
            match serde_json::from_str(value) {
                Ok(inline) => self.add_claude(&inline),
                Err(_) => self.is_unknown = true,
            }
            return;
        }
        let path = started_in().join(value);
        // A descriptor's path means another file in each process.
        if !path.is_file() || path.starts_with("/dev") {
            self.is_unknown = true;
            return;
        }
        self.add_claude(&settings(&path).unwrap_or_default());
        self.claude_files.push(files::resolve(&path));
    }

    fn add_claude(&mut self, settings: &Value) {
        let rules: Vec<_> =
            super::read_patterns(settings).map(|pattern| format!("Read({pattern})")).collect();
        let sandboxed = &settings["sandbox"]["filesystem"]["denyRead"];
        if !rules.is_empty() || sandboxed.is_array() {
            self.claude.push(
                json!({ "permissions": { "deny": rules }, "sandbox": { "filesystem": { "denyRead": sandboxed } } }),
            );
        }
    }

    /// `key=value`, where the key's parts are taken as they are, and a value that is no TOML is a string.
    fn add_codex(&mut self, setting: &str) {
        let Some((key, value)) = setting.split_once('=') else { return };
        if !matches!(key.trim().split('.').next(), Some("permissions" | "default_permissions")) {
            return;
        }
        let parsed =
            toml::from_str::<Value>(&format!("value = {value}")).map(|mut table| table["value"].take());
        let value = parsed.unwrap_or_else(|_| value.trim().into());
        let nest = |inner, part: &str| json!({ part.trim_matches(['"', '\'']): inner });
        self.codex.push(key.trim().rsplit('.').fold(value, nest));
    }
}

/// The rules of a list that commas or spaces divide, though not inside brackets.
fn rules(list: &str) -> Vec<&str> {
    let mut depth = 0_usize;
    let divides = |c: char| {
        depth = (depth + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
        depth == 0 && matches!(c, ',' | ' ')
    };
    list.split(divides).collect()
}

/// Copilot CLI's `read(PATH)` as Claude Code would put it. A relative path matches the end of any.
fn copilot_rule(rule: &str) -> Option<String> {
    let path = rule.strip_prefix("read(")?.strip_suffix(')').filter(|path| !path.is_empty())?;
    let start = match path.chars().next() {
        Some('/') => "/",
        Some('~') => "",
        _ => "**/",
    };
    Some(format!("Read({start}{})", path.trim_start_matches("./")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn given(words: &[&str]) -> GivenSettings {
        let words: Vec<_> = ["agent"].iter().chain(words).map(|word| (*word).to_owned()).collect();
        GivenSettings::of(&words, || "/nowhere".into(), Path::new("/nowhere"))
    }

    #[test]
    fn rules_are_found_in_any_form_of_the_list() {
        let patterns = |words: &[&str]| {
            let layers = given(words).claude;
            layers.iter().flat_map(super::super::read_patterns).map(str::to_owned).collect::<Vec<_>>()
        };
        let list = ["--disallowedTools", "Bash(git *),Read(a b)", "Edit Read(c(1))", "-p", "Read(d)"];
        assert_eq!(patterns(&list), ["a b", "c(1)"]);
        assert_eq!(patterns(&["--disallowed-tools=Read(a)", "--", "Read(b)"]), ["a"]);
        assert_eq!(patterns(&["--deny-tool=write(a),read(b/c)", "read(/d)", "read"]), ["**/b/c", "//d"]);
        assert_eq!(
            given(&["--disallowedTools", "Bash", "-c", "model=x", "--settings", "{}"]),
            Default::default()
        );
    }

    #[test]
    fn any_command_line_is_read() {
        let pieces = [
            "--settings",
            "--disallowedTools",
            "-c",
            "-é",
            "=",
            "permissions.",
            "{",
            "Read(",
            ")",
            "\"",
            "-",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..3_000 {
            let mut word =
                || (0..random.usize(..4)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>();
            let read = given(&[&word(), &word(), &word()]);
            assert!(read.claude_files.is_empty() && read.codex.iter().all(Value::is_object));
        }
    }
}
