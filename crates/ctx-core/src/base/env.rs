//! Everything that ctx learns from the process it runs in.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::Time;

/// The variables that name an agent's conversation.
const SESSION_IDS: &[&str] = &["CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "GEMINI_SESSION_ID"];
/// What agents set in their shells, and editors do not set in the user's terminal.
#[rustfmt::skip]
const SHELL_MARKS: &[&str] = &[
    "CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "COPILOT_CLI", "CURSOR_AGENT", "OPENCODE",
    "PI_CODING_AGENT", "AI_AGENT",
];

#[derive(Clone, Debug)]
pub struct Env {
    /// The private store, `$CTX_HOME`.
    pub store: PathBuf,
    pub user_home: PathBuf,
    pub cwd: PathBuf,
    /// The folder that holds `ctx` and its hooks.
    pub bin_dir: PathBuf,
    pub temp_dir: PathBuf,
    pub claude_dir: PathBuf,
    pub codex_dir: PathBuf,
    pub gemini_dir: PathBuf,
    /// `$CTX_MODEL_DIR`, which ctx only reads.
    pub given_model_dir: Option<PathBuf>,
    pub offline: bool,
    /// `$CTX_OFF` silences the hooks of one agent run.
    pub off: bool,
    pub agent: Agent,
    /// `$CTX_NOW` stops the clock, for tests and replays.
    pub fixed_time: Option<Time>,
}

/// What an agent tells the hooks and shell commands that it starts.
#[derive(Clone, Debug, Default)]
pub struct Agent {
    /// Whether this is a hook, or runs in an agent's shell. Not every agent names its session there.
    pub is_caller: bool,
    pub session: Option<String>,
    pub pid: Option<u32>,
    /// Where the agent was started; unlike the working folder, it does not follow `cd`.
    pub project_dir: Option<PathBuf>,
    /// Set when a hook was started from the plugin rather than from the agent's settings.
    pub plugin_root: Option<PathBuf>,
    pub temp_dir: Option<PathBuf>,
    /// Whether a script drives the agent, as with `claude -p`, so that nobody typed its prompts.
    pub scripted: bool,
    /// The window that the user gave Claude Code to compact in, in tokens.
    pub compact_window: Option<u64>,
}

impl Agent {
    pub fn is_present(&self) -> bool {
        self.is_caller || self.session.is_some()
    }
}

impl Env {
    pub fn new(cwd: PathBuf, exe: PathBuf, lookup: impl Fn(&str) -> Option<OsString>) -> Result<Self> {
        let var = |name: &str| lookup(name).filter(|value| !value.is_empty());
        let text = |name: &str| var(name).and_then(|value| value.into_string().ok());
        let path = |name: &str| var(name).map(|value| cwd.join(value));
        let flag =
            |name: &str| text(name).is_some_and(|value| value != "0" && !value.eq_ignore_ascii_case("false"));

        let user_home =
            path("HOME").or_else(dirs::home_dir).context("cannot find the home folder; set HOME")?;
        let data_dir = match cfg!(target_os = "macos") {
            true => user_home.join("Library/Application Support"),
            false => path("XDG_DATA_HOME").unwrap_or_else(|| user_home.join(".local/share")),
        };
        let is_hook = exe.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"ctx-"));
        Ok(Self {
            store: path("CTX_HOME").unwrap_or_else(|| data_dir.join("ctx-continuity")),
            bin_dir: exe.parent().map(PathBuf::from).unwrap_or_default(),
            temp_dir: path("TMPDIR").unwrap_or_else(|| "/tmp".into()),
            claude_dir: path("CLAUDE_CONFIG_DIR").unwrap_or_else(|| user_home.join(".claude")),
            codex_dir: path("CODEX_HOME").unwrap_or_else(|| user_home.join(".codex")),
            gemini_dir: path("GEMINI_CLI_HOME").unwrap_or_else(|| user_home.clone()).join(".gemini"),
            given_model_dir: path("CTX_MODEL_DIR"),
            offline: flag("CTX_OFFLINE"),
            off: flag("CTX_OFF"),
            agent: Agent {
                is_caller: is_hook || SHELL_MARKS.iter().copied().any(flag),
                session: SESSION_IDS.iter().copied().find_map(text),
                pid: text("CLAUDE_PID").and_then(|pid| pid.parse().ok()),
                project_dir: path("CLAUDE_PROJECT_DIR"),
                plugin_root: path("CLAUDE_PLUGIN_ROOT"),
                temp_dir: path("CLAUDE_CODE_TMPDIR"),
                scripted: is_scripted(
                    &text("CLAUDE_CODE_ENTRYPOINT").unwrap_or_default(),
                    text("CLAUDE_CODE_SESSION_ATTENDED").as_deref() == Some("0"),
                ),
                compact_window: text("CLAUDE_CODE_AUTO_COMPACT_WINDOW")
                    .and_then(|tokens| tokens.trim().parse().ok())
                    .filter(|tokens| *tokens > 0),
            },
            fixed_time: text("CTX_NOW")
                .map(|time| time.parse().with_context(|| format!("CTX_NOW is not an RFC 3339 time: {time}")))
                .transpose()?,
            user_home,
            cwd,
        })
    }

    pub fn now(&self) -> Time {
        self.fixed_time.unwrap_or_else(chrono::Utc::now)
    }

    /// The same settings in another working folder.
    pub fn at(&self, cwd: impl Into<PathBuf>) -> Self {
        Self { cwd: cwd.into(), ..self.clone() }
    }

    /// The folder in which the agent was started, if it tells. Claude Code tells its shell only through a file.
    pub fn agent_folder(&self) -> Option<PathBuf> {
        let noted = || {
            let path = self.claude_dir.join(format!("sessions/{}.json", self.agent.pid?));
            ctx_fs::files::read_json::<serde_json::Value>(&path).ok()??["cwd"].as_str().map(PathBuf::from)
        };
        self.agent.project_dir.clone().or_else(noted)?.canonicalize().ok()
    }

    /// Holds only what can be rebuilt.
    pub fn cache(&self) -> PathBuf {
        self.store.join("cache")
    }

    pub fn user_store(&self) -> PathBuf {
        self.store.join("user")
    }

    pub fn shared_store(&self) -> PathBuf {
        self.store.join("shared")
    }

    pub fn model_dir(&self) -> PathBuf {
        self.given_model_dir.clone().unwrap_or_else(|| self.cache().join("model"))
    }

    /// Where the model's converted weights go.
    pub fn model_cache(&self) -> PathBuf {
        self.cache().join("weights")
    }
}

/// An IDE or the desktop app drives Claude Code as a script does, but for somebody who types.
fn is_scripted(entrypoint: &str, is_unattended: bool) -> bool {
    let has_window = ["vscode", "jetbrains", "desktop"].iter().any(|host| entrypoint.contains(host));
    entrypoint == "sdk-cli" || (is_unattended && !has_window)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agent(exe: &str, vars: &[(&str, &str)]) -> Agent {
        let vars = [vars, &[("HOME", "/home/dev")]].concat();
        let lookup = |name: &str| vars.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into());
        Env::new("/".into(), exe.into(), lookup).unwrap().agent
    }

    #[test]
    fn a_script_is_told_from_somebody_who_types() {
        let cases = [("sdk-cli", "1", true), ("sdk-ts", "0", true), ("", "0", true), ("cli", "1", false)];
        let hosted = [("claude-vscode", "0", false), ("claude-desktop", "0", false), ("", "", false)];
        for (entrypoint, attended, scripted) in cases.into_iter().chain(hosted) {
            let vars = [("CLAUDE_CODE_ENTRYPOINT", entrypoint), ("CLAUDE_CODE_SESSION_ATTENDED", attended)];
            assert_eq!(agent("ctx", &vars).scripted, scripted, "{vars:?}");
        }
    }

    #[test]
    fn the_compaction_window_is_a_number_of_tokens() {
        let window = |value| agent("ctx", &[("CLAUDE_CODE_AUTO_COMPACT_WINDOW", value)]).compact_window;
        assert_eq!(["150000", "0", "auto"].map(window), [Some(150_000), None, None]);
    }

    #[test]
    fn a_hook_or_a_marked_shell_is_an_agents() {
        assert!(agent("/bin/ctx-stop", &[]).is_caller && agent("/bin/ctx", &[("GEMINI_CLI", "1")]).is_caller);
        assert!(!agent("/bin/ctx", &[("GEMINI_CLI_HOME", "/x"), ("CLAUDECODE", "0")]).is_caller);
    }
}
