//! The terms in which an agent says how it is set up. `setup/` does the rest, and no hook links any of this.

pub mod bridge;
mod check;
pub mod fallback;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::document::keys;
use crate::{Env, Workspace};
pub use check::{Check, Grade};

/// The offer of a setting that holds for every agent that allows it.
pub const INSTANT_COMPACTION: (&str, &str) = (
    "instant_compaction",
    "Compact at once in Claude Code and Pi, by keeping every word and dropping old tool output, instead of waiting for a summary?",
);

pub trait Installer: Sync {
    fn hooks(&self) -> Hooks;

    /// All that ctx wants besides listed hooks, skills and commands. Entries for the hooks' file follow the hooks.
    fn files(&self, site: &Site) -> Result<Vec<(PathBuf, Wanted)>>;

    /// Fits a listed hook to the place where it is installed.
    fn fit_hook(&self, _site: &Site, _event: &str, _group: &mut Value) -> Result<()> {
        Ok(())
    }

    /// The command line that runs a POSIX shell script.
    fn script_line(&self, script: String) -> String {
        script
    }

    /// One of ctx's commands as files, each by its path from the agent's folder.
    fn command_files(&self, command: &SlashCommand) -> Vec<(PathBuf, String)> {
        vec![(format!("commands/{}.md", command.name).into(), command.source.to_owned())]
    }

    /// Whether the user has enabled ctx's marketplace plugin, which brings the skills, commands and MCP server.
    fn has_plugin(&self, _env: &Env) -> bool {
        false
    }

    /// The MCP servers named `ctx` in the settings of the user or of a project, whose folder that is.
    fn servers(&self, _env: &Env, _folder: &Path, _project: Option<&Path>) -> Vec<Value> {
        Vec::new()
    }

    /// Whether the agent goes on to keep credentials in this file.
    fn is_private(&self, _path: &Path) -> bool {
        false
    }

    fn hooks_switch(&self) -> Option<HooksSwitch> {
        None
    }

    fn policy(&self, _env: &Env) -> Policy {
        Policy::default()
    }

    /// The file that the agent loads in place of this file of instructions, if there is one.
    fn overriding_instructions(&self, _file: &Path) -> Option<PathBuf> {
        None
    }

    /// The file of instructions that it loads in a project only while the usual one is missing.
    fn fallback_instructions(&self) -> Option<&'static str> {
        None
    }

    /// How many bytes of a project's instructions it loads.
    fn instructions_limit(&self, _env: &Env, _root: &Path) -> Option<u64> {
        None
    }

    /// Why the agent will not run the hooks that are in this folder of its settings.
    fn obstacle(&self, _env: &Env, _folder: &Path, _hooks: &[Registered]) -> Option<Obstacle> {
        None
    }

    /// What else `doctor` reports.
    fn checks(&self, _workspace: &Workspace) -> Vec<Check> {
        Vec::new()
    }

    /// Turns a payload that `doctor` made up, in the usual form, into one that the agent would send.
    fn disguise(&self, _payload: &mut Value) {}

    /// The settings that only work with this agent's help, each with the question that offers it.
    fn offers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// What the user must still do for those settings, once they are on.
    fn step_for_offers(&self, _env: &Env) -> Option<&'static str> {
        None
    }

    /// Refuses a `ctx` command from this agent's shell that its rules would misjudge. `args` is without the program.
    fn check_command(&self, _env: &Env, _args: &[String]) -> Result<()> {
        Ok(())
    }

    /// Whether this agent calls from a read-only mode in which its rules still allow ctx's commands.
    fn is_planning(&self, _env: &Env) -> bool {
        false
    }
}

/// How an agent comes to run the hooks. `file` is a path from its folder.
pub enum Hooks {
    /// They are added to a file of the user's. `events` is the text of `hooks/<agent>.json`.
    Listed { file: &'static str, events: &'static str },
    /// One of [`Installer::files`] is all ctx's and starts them, as a plug-in does. It must name `ctx-session-start`.
    OwnFile { file: &'static str },
}

/// The settings that are being written: the user's, or a project's.
pub struct Site<'a> {
    pub env: &'a Env,
    /// The agent's folder there.
    pub folder: PathBuf,
    pub project: Option<&'a Path>,
    pub by_plugin: bool,
    /// Whether another program's MCP server is also called `ctx`.
    pub has_namesake: &'a dyn Fn() -> Result<bool>,
}

impl Site<'_> {
    /// How to start one of ctx's executables. A project's settings are committed, so they go by `PATH`.
    pub fn program(&self, name: &str) -> String {
        match self.project {
            Some(_) => name.to_owned(),
            None => self.env.bin_dir.join(name).to_string_lossy().into_owned(),
        }
    }

    /// ctx's entry in a table of MCP servers, with the fields of `more`.
    pub fn server(&self, table: &str, more: Value) -> Addition {
        let mut value = json!({"command": self.program("ctx"), "args": ["mcp"]});
        for (key, field) in more.as_object().into_iter().flatten() {
            value[key] = field.clone();
        }
        if self.project.is_none() {
            fallback::wrap_server(&mut value);
        }
        Addition::Command { keys: keys(&[table, "ctx"]), value }
    }
}

pub enum Wanted {
    /// Added to a file that is the user's.
    Entries(Vec<Addition>),
    /// A file that is all ctx's.
    Whole(String),
}

/// One thing that ctx adds to a settings file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Addition {
    /// Known by its event and program, so that the user may change its timeout or move it to another group.
    /// In a flat list, a group is its one handler.
    Hook { event: String, program: String, group: Value },
    /// The version that a file of hooks must state.
    Version { number: u64 },
    /// A permission rule in a list.
    Rule { list: Vec<String>, rule: String },
    /// The status line or the MCP server, known by the command that it runs.
    Command { keys: Vec<String>, value: Value },
}

/// A file in `commands/`.
pub struct SlashCommand<'a> {
    pub name: &'a str,
    pub description: &'a str,
    /// With `$ARGUMENTS` for what the user adds.
    pub body: &'a str,
    pub source: &'a str,
    /// Whether a skill has the same name.
    pub is_skill: bool,
}

impl SlashCommand<'_> {
    /// With only the front matter that every agent knows.
    pub fn as_template(&self) -> String {
        format!("---\ndescription: {}\n---\n{}", json!(self.description), self.body)
    }

    /// The text of a `SKILL.md` that does the same, with more lines of front matter.
    pub fn as_skill(&self, front: &str) -> String {
        let body = self.body.replace("$ARGUMENTS", "(see the user's message)");
        format!("---\nname: {}\ndescription: {}\n{front}---\n{body}", self.name, json!(self.description))
    }

    /// For an agent with no commands, a skill that only the user can start, unless one has that name.
    pub fn as_users_skill(&self) -> Option<(PathBuf, String)> {
        let path = format!("skills/{}/SKILL.md", self.name).into();
        (!self.is_skill).then(|| (path, self.as_skill("disable-model-invocation: true\n")))
    }
}

/// A hook as found in an agent's settings.
#[derive(Default)]
pub struct Registered {
    pub event: String,
    pub group: usize,
    pub index: usize,
    pub matcher: Value,
    pub handler: Value,
}

/// The setting with which an agent runs no hooks at all.
pub struct HooksSwitch {
    /// In its folder, nearest first.
    pub files: &'static [&'static str],
    pub setting: &'static str,
    pub off: bool,
}

/// The settings of the whole machine or organisation. Files are listed by rank, highest first.
#[derive(Default)]
pub struct Policy {
    /// These outrank the user's and the project's.
    pub managed: Vec<PathBuf>,
    pub defaults: Vec<PathBuf>,
    pub locks: &'static [HooksLock],
}

/// A managed setting that leaves only managed hooks, when it is true or a list with `hooks` in it.
pub struct HooksLock {
    pub setting: &'static str,
    pub spares_plugins: bool,
}

pub struct Obstacle {
    pub what: String,
    pub fix: &'static str,
}
