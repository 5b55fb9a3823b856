//! Writes a rule where the agents load it, and takes it out again. It never writes over a file of the user's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ctx_text::text;
use serde::{Deserialize, Serialize};

use super::ProposalKind;
use super::draft::FAILED_BEFORE;
use super::rules::Rule;
use crate::Workspace;
use crate::base::host::Host;
use crate::base::scope::Scope;
use crate::base::{files, ids};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RuleFile {
    /// From the project's root, or whole for a rule of the user's.
    pub path: PathBuf,
    /// Of the whole file as it was written; none for a marked block in a file that holds more.
    pub hash: Option<String>,
    /// Of each line of a marked block as it was written, since the rule's note may be edited later.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<String>,
}

/// The agents that the user or the project shows signs of, or else Claude Code.
pub fn hosts_in_use(workspace: &Workspace) -> Vec<Host> {
    let env = &workspace.env;
    let is_used = |host: &Host| {
        env.home_of(*host).exists()
            || host.profile().signs.iter().any(|name| workspace.root.join(name).exists())
    };
    let hosts: Vec<_> = Host::ALL.iter().copied().filter(is_used).collect();
    if hosts.is_empty() { vec![Host::default()] } else { hosts }
}

/// Checks every target before it writes any.
pub fn write(workspace: &Workspace, rule: &Rule, hosts: &[Host]) -> Result<Vec<RuleFile>> {
    let title = rule.text.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']);
    let subject =
        title.strip_prefix(FAILED_BEFORE).map_or(title.to_owned(), |approach| format!("avoid {approach}"));
    let slug = text::slug(&subject.replace(|c: char| !c.is_ascii(), " ").replace('\'', ""), 40);
    let (mut changes, mut taken) = (Vec::new(), std::collections::HashSet::new());
    for host in hosts {
        let (folder, memory) = places(workspace, rule.scope, *host);
        let file = |name: &str| match rule.kind {
            ProposalKind::Skill => folder.join(format!("skills/{name}/SKILL.md")),
            _ => folder.join(format!("rules/{name}.md")),
        };
        if !host.profile().loads_rules && rule.kind != ProposalKind::Skill {
            // An override is one person's, so the usual file gets the rule too. Several agents may load one file.
            let overriding = memory.as_ref().and_then(|memory| {
                let path = host.installer().overriding_instructions(&workspace.root.join(memory))?;
                Some(memory.with_file_name(path.file_name()?))
            });
            for memory in memory.into_iter().chain(overriding).filter(|memory| taken.insert(memory.clone())) {
                let path = resolve(workspace, rule, &memory)?;
                let old = read_exactly(&path)?;
                changes.push((
                    RuleFile { path: memory, hash: None, lines: line_hashes(&block_text(rule)) },
                    path,
                    with_block(&without_block(&old, rule), rule),
                ));
            }
            continue;
        }
        if !taken.insert(folder.clone()) {
            continue;
        }
        let names =
            [slug.clone(), format!("{slug}-{}", ids::short(&rule.id)), format!("{slug}-{}", ids::random())];
        let is_free = |name: &&str| {
            let path = workspace.root.join(file(name));
            let taken = if rule.kind == ProposalKind::Skill { path.parent().unwrap_or(&path) } else { &path };
            !name.is_empty() && taken.symlink_metadata().is_err()
        };
        let name = names
            .iter()
            .map(|name| name.trim_start_matches('-'))
            .find(is_free)
            .context("no file name is free")?;
        let content =
            if rule.kind == ProposalKind::Skill { skill(rule, name, title) } else { rule_file(rule) };
        let written = RuleFile { path: file(name), hash: Some(ids::hash(&[&content])), lines: Vec::new() };
        changes.push((written, resolve(workspace, rule, &file(name))?, content));
    }
    changes
        .into_iter()
        .map(|(written, path, content)| files::replace(&path, content).map(|()| written))
        .collect()
}

/// Returns the files that stay because they were edited since.
pub fn remove(workspace: &Workspace, rule: &Rule) -> Result<Vec<PathBuf>> {
    let mut kept = Vec::new();
    for written in &rule.files {
        let path = resolve(workspace, rule, &written.path)?;
        let old = read_exactly(&path)?;
        let new = without_block(&old, rule);
        match &written.hash {
            _ if old.is_empty() => {}
            Some(hash) if *hash != ids::hash(&[&old]) => kept.push(path),
            Some(_) => {
                files::remove(&path)?;
                if let Some(folder) = path.parent().filter(|_| rule.kind == ProposalKind::Skill) {
                    // It stays if the user has put more in it.
                    let _ = std::fs::remove_dir(folder);
                }
            }
            // A link to the file would be left dangling.
            None if new.is_empty() && !workspace.root.join(&written.path).is_symlink() => {
                files::remove(&path)?
            }
            None if new != old => files::replace(&path, new)?,
            None => {}
        }
    }
    Ok(kept)
}

/// Whether any agent still loads the rule.
pub fn is_installed(workspace: &Workspace, rule: &Rule) -> bool {
    rule.files.iter().any(|written| {
        let text = files::read_text(&workspace.root.join(&written.path)).ok().flatten();
        text.is_some_and(|text| written.hash.is_some() || text.contains(&markers(&rule.id)[0]))
    })
}

/// An agent's folder, and its file of instructions if it has one.
pub(super) fn places(workspace: &Workspace, scope: Scope, host: Host) -> (PathBuf, Option<PathBuf>) {
    let (home, profile) = (workspace.env.home_of(host), host.profile());
    match scope {
        Scope::User => (home.to_owned(), profile.user_instructions.map(|name| home.join(name))),
        _ => {
            let (usual, exists) =
                (profile.instructions.first().copied(), |name: &str| workspace.root.join(name).exists());
            // A new file must not hide the one that the agent loads now.
            let loaded = host
                .installer()
                .fallback_instructions()
                .filter(|name| exists(name) && !usual.is_some_and(exists));
            (profile.skills_folder.into(), loaded.or(usual).map(PathBuf::from))
        }
    }
}

/// The file behind any link, so that the link stays one. A project's links must not lead out of it.
fn resolve(workspace: &Workspace, rule: &Rule, path: &Path) -> Result<PathBuf> {
    let path =
        if rule.scope == Scope::User { path.to_owned() } else { files::inside(&workspace.root, path)? };
    Ok(path.canonicalize().unwrap_or(path))
}

/// Decoding would change bytes that are the user's.
fn read_exactly(path: &Path) -> Result<String> {
    String::from_utf8(files::read(path)?.unwrap_or_default())
        .with_context(|| format!("{} is not UTF-8; save it as that and try again", path.display()))
}

fn rule_file(rule: &Rule) -> String {
    let globs: String = rule.paths.iter().map(|glob| format!("  - {}\n", serde_json::json!(glob))).collect();
    let front = if globs.is_empty() { globs } else { format!("---\npaths:\n{globs}---\n\n") };
    format!("{front}{}\n", rule.text)
}

fn skill(rule: &Rule, name: &str, title: &str) -> String {
    let description = serde_json::json!(format!(
        "{}. Use when the task calls for this procedure.",
        title.trim_end_matches('.')
    ));
    format!("---\nname: {name}\ndescription: {description}\n---\n\n{}\n", rule.text)
}

pub(super) fn markers(id: &str) -> [String; 2] {
    [format!("<!-- ctx:rule {id} -->"), format!("<!-- /ctx:rule {id} -->")]
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// What ctx writes between the markers.
fn block_text(rule: &Rule) -> String {
    let place =
        if rule.paths.is_empty() { String::new() } else { format!("In `{}`: ", rule.paths.join("`, `")) };
    format!("{place}{}", rule.text.replace("<!--", "<!-"))
}

fn line_hashes(text: &str) -> Vec<String> {
    text.lines().map(|line| ids::hash(&[line.trim()])).collect()
}

fn with_block(text: &str, rule: &Rule) -> String {
    let [open, close] = markers(&rule.id);
    let gap = if text.is_empty() { "" } else { "\n" };
    let block = format!("{gap}{open}\n{}\n{close}\n", block_text(rule));
    format!("{text}{}", block.replace('\n', line_end(text)))
}

/// The lines between the markers that ctx did not write, or that have been edited since.
fn added_lines(block: &str, rule: &Rule) -> String {
    let written = rule.files.iter().map(|file| file.lines.clone()).find(|lines| !lines.is_empty());
    let mut own = written.unwrap_or_else(|| line_hashes(&block_text(rule)));
    let is_added = |line: &&str| {
        let found = own.iter().position(|own| *own == ids::hash(&[line.trim()]));
        found.map(|at| own.remove(at)).is_none()
    };
    let added: String =
        block.trim_start_matches(['\r', '\n']).split_inclusive('\n').filter(is_added).collect();
    if added.trim().is_empty() { String::new() } else { added }
}

/// Undoes [`with_block`] byte for byte, and leaves what the user has put in the block.
fn without_block(text: &str, rule: &Rule) -> String {
    let ([open, close], end) = (markers(&rule.id), line_end(text));
    let Some((before, (block, after))) =
        text.split_once(&open).and_then(|(before, rest)| Some((before, rest.split_once(&close)?)))
    else {
        return text.to_owned();
    };
    let added = added_lines(block, rule);
    let rest = after.strip_prefix(end).unwrap_or(after);
    if !added.is_empty() {
        return [before, &added, if added.ends_with('\n') { rest } else { after }].concat();
    }
    let shorter = before.strip_suffix(end).unwrap_or(before);
    let joins_lines = !shorter.ends_with('\n') && !rest.is_empty() && !rest.starts_with(end);
    [if joins_lines { before } else { shorter }, rest].concat()
}
