//! The rules that the user accepted on this machine.
//!
//! A rule's words are a private note, which search finds and `forget` erases. The rest is one small file for each
//! scope, outside every repository and out of the outbox's reach: only it can arm a guard.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ctx_text::command;
use ctx_text::shell;
use serde::{Deserialize, Serialize};

use super::guard::Guard;
use super::install::{self, RuleFile};
use super::{Mark, ProposalKind, news};
use crate::base::files;
use crate::base::scope::{self, Scope};
use crate::capture::host::Use;
use crate::store::note::{self, Outcome};
use crate::store::records::{self, Verdict};
use crate::{Time, Workspace};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    pub id: String,
    pub kind: ProposalKind,
    /// Read from the note, and never stored beside the rest.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    pub scope: Scope,
    pub paths: Vec<String>,
    pub guard: Option<Guard>,
    /// The ids of the lessons that it was made from.
    pub sources: Vec<String>,
    pub accepted: Time,
    pub retired: Option<Time>,
    /// Where the agents load it from.
    pub files: Vec<RuleFile>,
    #[serde(skip)]
    pub(super) note: PathBuf,
}

impl Rule {
    /// Whether the file is this rule's alone.
    pub(super) fn owns(&self, workspace: &Workspace, path: &Path) -> bool {
        self.files.iter().any(|file| file.hash.is_some() && workspace.root.join(&file.path) == path)
    }

    /// `None` if its note has been forgotten.
    fn with_text(mut self, store: &Path) -> Option<Self> {
        self.note = note_path(store, &self.id);
        self.text = note::body(&files::read_text(&self.note).ok()??).trim().to_owned();
        Some(self)
    }
}

pub(super) fn note_path(store: &Path, id: &str) -> PathBuf {
    note::private_folder(store, note::Kind::Rule).join(format!("{id}.md"))
}

fn stores(workspace: &Workspace) -> impl Iterator<Item = PathBuf> {
    workspace.project.as_ref().map(|_| workspace.store()).into_iter().chain([workspace.env.user_store()])
}

fn stored(store: &Path) -> Result<Vec<Rule>> {
    Ok(files::read_json(&store.join("accepted.json"))?.unwrap_or_default())
}

/// This project's rules and the user's, retired ones included.
pub(crate) fn load(workspace: &Workspace) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    for store in stores(workspace) {
        rules.extend(stored(&store)?.into_iter().filter_map(|rule| rule.with_text(&store)));
    }
    Ok(rules)
}

/// Adds the rule, or replaces the one with its id.
pub(super) fn save(workspace: &Workspace, rule: &Rule) -> Result<()> {
    let store = scope::store(workspace, rule.scope)?;
    let _lock = files::lock(&note::private_folder(&store, note::Kind::Rule))?;
    let mut rules = stored(&store)?;
    rules.retain(|known| known.id != rule.id && note_path(&store, &known.id).exists());
    rules.push(Rule { text: String::new(), ..rule.clone() });
    files::write_json(&store.join("accepted.json"), &rules)
}

/// The first rule whose guard stops this tool call. An edit's paths start at the project's root, and `from_root` makes
/// a command's do so.
pub(crate) fn stopping(
    workspace: &Workspace,
    intent: &Use,
    from_root: impl Fn(&str) -> String,
) -> Result<Option<Rule>> {
    for store in stores(workspace) {
        let mut armed = stored(&store)?;
        armed.retain(|rule| rule.kind == ProposalKind::Hook && rule.retired.is_none());
        let (calls, paths) = match intent {
            Use::Edit(paths) => (Vec::new(), paths.clone()),
            Use::Run(line) if !armed.is_empty() => {
                let changed = command::changed_paths(line);
                (shell::calls(line), changed.iter().map(|path| from_root(&path.to_string_lossy())).collect())
            }
            _ => continue,
        };
        let stops =
            |guard: &Guard| guard.stops_command(&calls) || paths.iter().any(|path| guard.stops_edit(path));
        let matching = armed.into_iter().filter(|rule| rule.guard.as_ref().is_some_and(stops));
        if let Some(rule) = matching.into_iter().find_map(|rule| rule.with_text(&store)) {
            return Ok(Some(rule));
        }
    }
    Ok(None)
}

fn find(workspace: &Workspace, reference: &str) -> Result<Rule> {
    let path = workspace.env.cwd.join(reference);
    crate::base::ids::resolve(
        reference,
        load(workspace)?,
        |rule| (&rule.id, &rule.text),
        |rule| rule.owns(workspace, &path),
    )?
    .with_context(|| format!("no rule is `{reference}`; `ctx rules list` shows them"))
}

/// Notes that a rule helped, or did harm.
pub fn mark(workspace: &Workspace, reference: &str, mark: Mark) -> Result<Rule> {
    let rule = find(workspace, reference)?;
    let outcome = if mark == Mark::Helpful { Outcome::Succeeded } else { Outcome::Failed };
    records::save(workspace, &rule.id, Verdict::Outcome { outcome }, false)?;
    Ok(rule)
}

/// Disarms a rule and takes it out of the agents' files. Also returns the files that stay because the user edited them.
pub fn retire(workspace: &Workspace, reference: &str) -> Result<(Rule, Vec<PathBuf>)> {
    let mut rule = find(workspace, reference)?;
    rule.retired = rule.retired.or(Some(workspace.env.now()));
    save(workspace, &rule)?;
    let text = files::read_text(&rule.note)?.unwrap_or_default();
    files::replace(&rule.note, note::set_field(&text, "status", "retired"))?;
    news::withdraw(workspace, &rule.id);
    let kept = install::remove(workspace, &rule)?;
    Ok((rule, kept))
}
