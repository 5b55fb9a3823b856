//! The files that agents' own settings keep from them.
//!
//! All agents read one record, and a pack may be handed to any. So what is kept from one is kept from all.

pub mod flags;
mod opencode;
pub mod output;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ctx_code::Denied;
use serde_json::Value;

use crate::Env;
use crate::base::files;
use crate::base::git::Repo;
use crate::base::host::Host;
use flags::FlaggedAgent;

/// Those of Gemini CLI, Gemini Code Assist and Cursor.
const IGNORE_FILES: &[&str] = &[".geminiignore", ".aiexclude", ".cursorignore"];
const CLAUDE_MANAGED: &str =
    if cfg!(target_os = "macos") { "/Library/Application Support/ClaudeCode" } else { "/etc/claude-code" };
/// The setting that moves Claude Code's memory files.
pub(crate) const CLAUDE_MEMORY: &str = "autoMemoryDirectory";
pub(crate) const CODEX_MANAGED: &str = "/etc/codex/requirements.toml";
const SIZE_LIMIT: u64 = 2 << 20;

/// Fails if a file with denials cannot be understood, since what it denies is then unknown.
pub fn of(env: &Env, root: &Path, repo: Option<&Repo>) -> Result<Denied> {
    let reader = read(env, root, repo)?;
    let mut denied = Denied::default();
    for ((source, base), lines) in &reader.lines {
        denied.add(source, base, lines.iter().map(String::as_str));
    }
    Ok(denied)
}

/// Changes whenever the denials do, or the folder of the agent's memory. It compiles no pattern, so a hook can afford it.
pub fn fingerprint(env: &Env, root: &Path, repo: Option<&Repo>) -> Option<String> {
    read(env, root, repo).ok().map(|reader| format!("{:?} {:?}", reader.lines, reader.memory_folders))
}

fn read<'a>(env: &'a Env, root: &'a Path, repo: Option<&Repo>) -> Result<DenialReader<'a>> {
    let mut reader = DenialReader::new(env, root);
    let mut read = || {
        let flagged = reader.flagged_agents(repo)?;
        reader.claude(repo, &flagged)?;
        reader.codex(&flagged)?;
        reader.opencode()?;
        reader.ignore_files()
    };
    read().context("cannot tell which files are kept from agents").map(|()| reader)
}

struct DenialReader<'a> {
    env: &'a Env,
    root: &'a Path,
    home: PathBuf,
    /// Every folder in which the agent may have been started.
    starts: BTreeSet<PathBuf>,
    /// Lines as in an ignore file, by the file that states them and the folder that they start at.
    lines: BTreeMap<(PathBuf, PathBuf), Vec<String>>,
    memory_folders: Vec<String>,
}

impl<'a> DenialReader<'a> {
    fn new(env: &'a Env, root: &'a Path) -> Self {
        let within = env.cwd.ancestors().take_while(|folder| folder.starts_with(root)).map(Path::to_owned);
        let starts = within.chain([root.to_owned()]).chain(env.agent_folder()).collect();
        Self {
            env,
            root,
            home: files::resolve(&env.user_home),
            starts,
            lines: BTreeMap::new(),
            memory_folders: Vec::new(),
        }
    }

    /// The running agents whose flags bear on this folder.
    fn flagged_agents(&mut self, repo: Option<&Repo>) -> Result<Vec<(PathBuf, FlaggedAgent)>> {
        let mut flagged = flags::noted(self.env)?;
        let common_dir = |folder: &Path| Repo::discover(folder).map(|repo| repo.common_dir);
        flagged.retain(|(_, agent)| {
            Some(agent.client.pid) == self.env.agent.pid
                || agent.folder.starts_with(self.root)
                || self.root.starts_with(&agent.folder)
                || repo.is_some_and(|repo| common_dir(&agent.folder).as_ref() == Some(&repo.common_dir))
        });
        for (_, agent) in &flagged {
            ensure!(
                !agent.given.is_unknown,
                "ctx cannot read the --settings of the agent with process id {}; give it a plain file or JSON",
                agent.client.pid
            );
            self.starts.insert(agent.folder.clone());
        }
        Ok(flagged)
    }

    fn claude(&mut self, repo: Option<&Repo>, flagged: &[(PathBuf, FlaggedAgent)]) -> Result<()> {
        let env = self.env;
        // A worktree also has the settings of its main checkout.
        let checkout = repo.and_then(|repo| repo.common_dir.parent()).map(Path::to_owned);
        let mut paths = BTreeMap::new();
        for folder in self.starts.iter().chain(&checkout) {
            let names = ["settings.json", "settings.local.json"];
            paths.extend(names.map(|name| (folder.join(".claude").join(name), folder.clone())));
        }
        for path in claude_managed(env).into_iter().chain([env.home_of(Host::Claude).join("settings.json")]) {
            paths.insert(path, files::resolve(env.home_of(Host::Claude)));
        }
        for (source, agent) in flagged {
            agent.given.claude.iter().for_each(|settings| self.add_claude(source, &agent.folder, settings));
            for path in &agent.given.claude_files {
                paths.entry(path.clone()).or_insert_with(|| path.parent().unwrap_or(path).to_owned());
            }
        }
        for (path, folder) in paths {
            self.add_claude(&path, &folder, &settings(&path)?);
        }
        Ok(())
    }

    /// A pattern that starts with one `/` starts at `folder`.
    fn add_claude(&mut self, source: &Path, folder: &Path, settings: &Value) {
        for pattern in read_patterns(settings) {
            match pattern.strip_prefix('/') {
                Some(whole) if whole.starts_with('/') => self.add_path(source, whole),
                Some(_) => {
                    self.add(source, folder, pattern);
                    self.add(source, self.root, pattern);
                }
                None => self.add_path(source, pattern),
            }
        }
        self.add_sandboxed(source, strings(&settings["sandbox"]["filesystem"]["denyRead"]));
        self.memory_folders.extend(settings[CLAUDE_MEMORY].as_str().map(str::to_owned));
    }

    /// Codex's sandbox enforces these in its shell, but its hooks and MCP servers run outside.
    fn codex(&mut self, flagged: &[(PathBuf, FlaggedAgent)]) -> Result<()> {
        let managed = Path::new(CODEX_MANAGED);
        self.add_sandboxed(managed, strings(&settings(managed)?["permissions"]["filesystem"]["deny_read"]));
        let paths = self.starts.iter().map(|folder| folder.join(".codex/config.toml"));
        let paths = paths.chain([self.env.home_of(Host::Codex).join("config.toml")]);
        let paths = paths.chain(flagged.iter().flat_map(|(_, agent)| agent.given.codex_files.clone()));
        let mut configs = paths.map(|path| Ok((settings(&path)?, path))).collect::<Result<Vec<_>>>()?;
        for (source, agent) in flagged {
            configs.extend(agent.given.codex.iter().map(|config| (config.clone(), source.clone())));
        }
        let mut profiles: Vec<_> =
            configs.iter().filter_map(|(config, _)| config["default_permissions"].as_str()).collect();
        let mut seen = BTreeSet::new();
        while let Some(name) = profiles.pop() {
            if !seen.insert(name) {
                continue;
            }
            for (config, path) in &configs {
                let profile = &config["permissions"][name];
                profiles.extend(profile["extends"].as_str());
                self.add_sandboxed(path, denied_keys(&profile["filesystem"]));
                self.add_sandboxed(path, denied_keys(&profile["filesystem"][":workspace_roots"]));
            }
        }
        Ok(())
    }

    fn ignore_files(&mut self) -> Result<()> {
        for folder in &self.starts {
            let mut names: Vec<_> = IGNORE_FILES.iter().map(|name| (*name).to_owned()).collect();
            for gemini in [self.env.home_of(Host::Gemini), &folder.join(".gemini")] {
                let settings = settings(&gemini.join("settings.json"))?;
                let custom = strings(&settings["context"]["fileFiltering"]["customIgnoreFilePaths"]);
                names.extend(custom.map(str::to_owned));
            }
            for path in names.iter().map(|name| folder.join(name)) {
                if let Some(text) = text(&path)? {
                    self.lines.insert((path, folder.clone()), text.lines().map(str::to_owned).collect());
                }
            }
        }
        Ok(())
    }

    /// A sandbox may deny a wide folder, such as the home, and allow the project inside it again.
    fn add_sandboxed<'b>(&mut self, source: &Path, paths: impl Iterator<Item = &'b str>) {
        for path in paths {
            let folder = path.trim_end_matches("/**");
            let folder =
                folder.strip_prefix('~').map_or(folder.into(), |rest| self.home.join(format!(".{rest}")));
            if !path.starts_with(':') && !self.root.starts_with(files::resolve(&folder)) {
                self.add_path(source, path);
            }
        }
    }

    /// A pattern that is absolute, starts at `~`, or else where the agent started.
    fn add_path(&mut self, source: &Path, pattern: &str) {
        if let Some(rest) = pattern.strip_prefix('~').filter(|rest| rest.starts_with('/')) {
            self.add(source, &self.home.clone(), rest);
        } else if pattern.starts_with('/') {
            self.add(source, Path::new("/"), pattern);
        } else {
            for start in self.starts.clone() {
                self.add(source, &start, &pattern.replacen("!./", "!", 1));
            }
        }
    }

    /// As in Claude Code, `name/**` is that folder at any depth.
    fn add(&mut self, source: &Path, base: &Path, pattern: &str) {
        let line = pattern.trim_start_matches("./");
        let line = line.strip_suffix("/**").filter(|folder| !folder.is_empty()).unwrap_or(line);
        let mut push = |base: &Path, line: String| {
            self.lines.entry((source.to_owned(), base.to_owned())).or_default().push(line);
        };
        push(base, line.to_owned());

        // Files are compared by their real paths, and the pattern may go through a link or `..`.
        let parts: Vec<_> = line.split('/').filter(|part| !part.is_empty()).collect();
        let plain = parts.iter().take_while(|part| !part.contains(['*', '?', '[', '{', '!'])).count();
        let written = base.join(parts[..plain].join("/"));
        let real = files::resolve(&written);
        if let (true, Some(folder), Some(name)) = (real != written, real.parent(), real.file_name()) {
            let name = ctx_code::index::literal_glob(&name.to_string_lossy());
            push(folder, [&["", &name], &parts[plain..]].concat().join("/"));
        }
    }
}

/// Claude Code's settings files that outrank the user's and the project's, the strongest first.
pub(crate) fn claude_managed(env: &Env) -> Vec<PathBuf> {
    let managed = Path::new(CLAUDE_MANAGED);
    let parts = files::list(&managed.join("managed-settings.d"), "json").into_iter().rev();
    let remote = env.home_of(Host::Claude).join("remote-settings.json");
    [remote].into_iter().chain(parts).chain([managed.join("managed-settings.json")]).collect()
}

/// What Claude Code would ask before reading, ctx must not print unasked.
fn read_patterns(settings: &Value) -> impl Iterator<Item = &str> {
    let rules = ["deny", "ask"].into_iter().flat_map(|list| strings(&settings["permissions"][list]));
    rules.filter_map(|rule| rule.trim().strip_prefix("Read(")?.strip_suffix(')'))
}

/// Null if the agent cannot read the file either. A running agent may still hold the denials of a file that is broken.
pub(crate) fn settings(path: &Path) -> Result<Value> {
    let Ok(Some(text)) = text(path) else { return Ok(Value::Null) };
    // The parsers' messages quote the file, which may hold keys.
    let value = match path.extension().is_some_and(|extension| extension == "toml") {
        true => toml::from_str(&text).ok(),
        false => jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok(),
    };
    ensure!(value.is_some() || !text.contains("deny"), "{} does not parse; correct it", path.display());
    Ok(value.unwrap_or_default())
}

/// Sandboxes put a device in the place of a protected file that does not exist.
fn text(path: &Path) -> Result<Option<String>> {
    if !path.is_file() {
        return Ok(None);
    }
    Ok(files::read_within(path, SIZE_LIMIT)?.map(|bytes| files::decode(&bytes)))
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn denied_keys(table: &Value) -> impl Iterator<Item = &str> {
    let entries = table.as_object().into_iter().flatten();
    entries.filter(|(_, access)| *access == "deny" || *access == "none").map(|(path, _)| path.as_str())
}
