//! Everything that ctx learns from the process it runs in.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::Time;
use crate::base::host::{Host, Profile};

/// What other agents set in their shells.
const OTHER_SHELL_MARKS: &[&str] = &["AI_AGENT"];

#[derive(Clone, Debug)]
pub struct Env {
    /// The private store, `$CTX_HOME`.
    pub store: PathBuf,
    pub user_home: PathBuf,
    pub cwd: PathBuf,
    /// The folder that holds `ctx` and its hooks.
    pub bin_dir: PathBuf,
    pub temp_dir: PathBuf,
    /// Each agent's own folder, in the order of the table.
    pub agent_homes: Vec<PathBuf>,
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
    /// Those of the table's variables that are set.
    variables: Vec<(&'static str, String)>,
}

impl Agent {
    /// The value of a variable that the table of agents names.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.as_str())
    }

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
        let home = |Profile { home, .. }: &Profile| {
            home.under(home.variable.and_then(path).unwrap_or_else(|| user_home.join(home.fallback)))
        };
        let marks = Host::profiles().flat_map(|agent| agent.shell_marks);
        let named = Host::profiles().flat_map(|agent| {
            let places = agent.session_variable.iter().chain(&agent.home.variable);
            places.chain(agent.shell_marks).chain(agent.variables)
        });
        Ok(Self {
            store: path("CTX_HOME").unwrap_or_else(|| data_dir.join("ctx-continuity")),
            bin_dir: exe.parent().map(PathBuf::from).unwrap_or_default(),
            temp_dir: path("TMPDIR").unwrap_or_else(|| "/tmp".into()),
            agent_homes: Host::profiles().map(home).collect(),
            given_model_dir: path("CTX_MODEL_DIR"),
            offline: flag("CTX_OFFLINE"),
            off: flag("CTX_OFF"),
            agent: Agent {
                is_caller: is_hook || marks.chain(OTHER_SHELL_MARKS).copied().any(flag),
                session: Host::profiles().find_map(|agent| text(agent.session_variable?)),
                pid: text("CLAUDE_PID").and_then(|pid| pid.parse().ok()),
                project_dir: path("CLAUDE_PROJECT_DIR"),
                plugin_root: path("CLAUDE_PLUGIN_ROOT"),
                temp_dir: path("CLAUDE_CODE_TMPDIR"),
                variables: named.filter_map(|name| Some((*name, text(name)?))).collect(),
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

    /// The folder of the user's settings for an agent.
    pub fn home_of(&self, host: Host) -> &Path {
        &self.agent_homes[host as usize]
    }

    /// Whether the file is where an agent keeps its plans.
    pub fn is_agents_plan(&self, path: &Path) -> bool {
        let real = ctx_fs::files::resolve(path);
        let folders =
            Host::ALL.iter().filter_map(|host| Some(self.home_of(*host).join(host.profile().plans?)));
        let is_filed = real.parent().is_some_and(|folder| folder.ends_with("plans"));
        let mut folders = folders.filter(|folder| is_filed || folder.ends_with("plans"));
        folders.any(|folder| real.starts_with(ctx_fs::files::resolve(&folder)))
    }

    /// The folder in which the agent was started, if it tells. Claude Code tells its shell only through a file.
    pub fn agent_folder(&self) -> Option<PathBuf> {
        let noted = || {
            let path = self.home_of(Host::Claude).join(format!("sessions/{}.json", self.agent.pid?));
            ctx_fs::files::read_json::<serde_json::Value>(&path).ok()??["cwd"].as_str().map(PathBuf::from)
        };
        self.agent.project_dir.clone().or_else(noted)?.canonicalize().ok()
    }

    /// Holds only what can be rebuilt.
    pub fn cache(&self) -> PathBuf {
        self.store.join("cache")
    }

    pub fn ambient_store(&self) -> PathBuf {
        self.store.join("ambient")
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

#[cfg(test)]
mod tests {
    use super::*;

    fn agent(exe: &str, vars: &[(&str, &str)]) -> Agent {
        let vars = [vars, &[("HOME", "/home/dev")]].concat();
        let lookup = |name: &str| vars.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into());
        Env::new("/".into(), exe.into(), lookup).unwrap().agent
    }

    #[test]
    fn a_hook_or_a_marked_shell_is_an_agents() {
        assert!(agent("/bin/ctx-stop", &[]).is_caller && agent("/bin/ctx", &[("GEMINI_CLI", "1")]).is_caller);
        assert!(!agent("/bin/ctx", &[("GEMINI_CLI_HOME", "/x"), ("CLAUDECODE", "0")]).is_caller);
    }
}
