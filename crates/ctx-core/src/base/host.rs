//! The table of the agents that ctx works in. A row holds an agent's names and places; what it does is in its folder
//! under `capture/host/`.

use std::path::PathBuf;

pub struct Profile {
    pub title: &'static str,
    /// The program that starts it.
    pub program: &'static str,
    pub home: Home,
    /// Its folder of settings in a project.
    pub project_folder: &'static str,
    /// What it sets in its shell, and an editor does not set in the user's terminal.
    pub shell_marks: &'static [&'static str],
    /// The variable that names its conversation.
    pub session_variable: Option<&'static str>,
    /// The other variables that its adapter reads.
    pub variables: &'static [&'static str],
    /// The files of instructions that it loads in a project. A rule goes into the first.
    pub instructions: &'static [&'static str],
    /// The same in its home.
    pub user_instructions: Option<&'static str>,
    /// Whether it also loads each file in `rules/`.
    pub loads_rules: bool,
    /// The folder of a project that takes the skills which the user accepts.
    pub skills_folder: &'static str,
    /// What in a project shows that it is used there.
    pub signs: &'static [&'static str],
    /// The folder in its home under which it keeps plans, in folders named `plans`.
    pub plans: Option<&'static str>,
}

/// An agent's own folder is `inside` the one that `variable` names, or else inside `~/fallback`.
pub struct Home {
    pub variable: Option<&'static str>,
    pub fallback: &'static str,
    pub inside: &'static str,
}

macro_rules! agents {
    ($($(#[$meta:meta])* $host:ident = $name:literal $profile:tt)+) => {
        ctx_text::named_enum!(#[derive(Default)] Host, "host" { $($(#[$meta])* $host = $name),+ });

        impl Host {
            pub fn profile(self) -> &'static Profile {
                match self { $(Self::$host => &Profile $profile),+ }
            }
        }
    };
}

agents! {
    #[default]
    Claude = "claude" {
        title: "Claude Code",
        program: "claude",
        home: Home { variable: Some("CLAUDE_CONFIG_DIR"), fallback: ".claude", inside: "" },
        project_folder: ".claude",
        shell_marks: &["CLAUDECODE"],
        session_variable: Some("CLAUDE_CODE_SESSION_ID"),
        variables: &["CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"],
        instructions: &["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"],
        user_instructions: Some("CLAUDE.md"),
        loads_rules: true,
        skills_folder: ".claude",
        signs: &[".claude", "CLAUDE.md"],
        plans: Some("plans"),
    }
    Codex = "codex" {
        title: "Codex",
        program: "codex",
        home: Home { variable: Some("CODEX_HOME"), fallback: ".codex", inside: "" },
        project_folder: ".codex",
        shell_marks: &["CODEX_THREAD_ID", "CODEX_SANDBOX"],
        session_variable: Some("CODEX_SESSION_ID"),
        variables: &[],
        instructions: &["AGENTS.md", "AGENTS.override.md"],
        user_instructions: Some("AGENTS.md"),
        loads_rules: false,
        skills_folder: ".agents",
        signs: &["AGENTS.md"],
        plans: None,
    }
    Gemini = "gemini" {
        title: "Gemini CLI",
        program: "gemini",
        home: Home { variable: Some("GEMINI_CLI_HOME"), fallback: "", inside: ".gemini" },
        project_folder: ".gemini",
        shell_marks: &["GEMINI_CLI"],
        session_variable: Some("GEMINI_SESSION_ID"),
        variables: &["GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH"],
        instructions: &["GEMINI.md"],
        user_instructions: Some("GEMINI.md"),
        loads_rules: false,
        skills_folder: ".gemini",
        signs: &["GEMINI.md"],
        plans: Some("tmp"),
    }
    Copilot = "copilot" {
        title: "Copilot CLI",
        program: "copilot",
        home: Home { variable: Some("COPILOT_HOME"), fallback: ".copilot", inside: "" },
        project_folder: ".github",
        shell_marks: &["COPILOT_CLI"],
        session_variable: Some("COPILOT_AGENT_SESSION_ID"),
        variables: &["COPILOT_PROJECT_DIR"],
        instructions: &["AGENTS.md", ".github/copilot-instructions.md"],
        user_instructions: Some("copilot-instructions.md"),
        loads_rules: false,
        skills_folder: ".agents",
        signs: &[".github/copilot-instructions.md"],
        plans: None,
    }
    Cursor = "cursor" {
        title: "Cursor",
        program: "cursor-agent",
        home: Home { variable: None, fallback: ".cursor", inside: "" },
        project_folder: ".cursor",
        shell_marks: &["CURSOR_AGENT"],
        session_variable: None,
        variables: &[],
        instructions: &["AGENTS.md"],
        user_instructions: None,
        loads_rules: false,
        skills_folder: ".agents",
        signs: &[".cursor"],
        plans: None,
    }
    OpenCode = "opencode" {
        title: "OpenCode",
        program: "opencode",
        home: Home { variable: Some("XDG_CONFIG_HOME"), fallback: ".config", inside: "opencode" },
        project_folder: ".opencode",
        shell_marks: &["OPENCODE"],
        session_variable: Some("CTX_OPENCODE_SESSION"),
        variables: &["CTX_OPENCODE_AGENT", "OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT", "OPENCODE_CONFIG_DIR", "OPENCODE_DB", "OPENCODE_PERMISSION", "XDG_DATA_HOME"],
        instructions: &["AGENTS.md"],
        // The plug-in loads this. A new AGENTS.md would hide the user's CLAUDE.md.
        user_instructions: Some("ctx-rules.md"),
        loads_rules: false,
        skills_folder: ".agents",
        signs: &[".opencode", "opencode.json", "opencode.jsonc"],
        plans: None,
    }
    Pi = "pi" {
        title: "Pi",
        program: "pi",
        home: Home { variable: Some("PI_CODING_AGENT_DIR"), fallback: ".pi/agent", inside: "" },
        project_folder: ".pi",
        shell_marks: &["PI_CODING_AGENT"],
        session_variable: Some("PI_SESSION_ID"),
        variables: &["PI_CODING_AGENT_SESSION_DIR"],
        instructions: &["AGENTS.md"],
        user_instructions: Some("AGENTS.md"),
        loads_rules: false,
        skills_folder: ".agents",
        signs: &[".pi"],
        plans: None,
    }
}

impl Host {
    pub fn profiles() -> impl Iterator<Item = &'static Profile> {
        Self::ALL.iter().map(|host| host.profile())
    }
}

impl Home {
    pub(super) fn under(&self, base: PathBuf) -> PathBuf {
        if self.inside.is_empty() { base } else { base.join(self.inside) }
    }

    /// The folder as a shell would find it.
    pub fn in_shell(&self) -> String {
        let join =
            |base: &str, name: &str| if name.is_empty() { base.into() } else { format!("{base}/{name}") };
        let fallback: String = join("$HOME", self.fallback);
        join(&self.variable.map_or(fallback.clone(), |name| format!("${{{name}:-{fallback}}}")), self.inside)
    }
}
