//! Adding one thing to a settings file, knowing it again, and taking it out.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::{hook_line, registration};
use crate::base::document::{Document, keys};
use crate::capture::host::install::Addition;

pub enum Presence {
    Absent,
    Present,
    /// A hook whose executable is gone.
    Broken,
    /// The user has something else in its place.
    Taken,
}

impl Addition {
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Hook { .. } => "hook",
            Self::Version { .. } => "version",
            Self::Rule { .. } => "permission",
            Self::Command { keys, .. } if keys.len() == 1 => "status line",
            Self::Command { .. } => "MCP server",
        }
    }

    /// The objects and lists that hold the entry, outermost first.
    pub(crate) fn containers(&self) -> Vec<Vec<String>> {
        let innermost = match self {
            Self::Hook { event, .. } => keys(&["hooks", event]),
            Self::Version { .. } => Vec::new(),
            Self::Rule { list, .. } => list.clone(),
            Self::Command { keys, .. } => keys[..keys.len().saturating_sub(1)].to_vec(),
        };
        (1..=innermost.len()).map(|depth| innermost[..depth].to_vec()).collect()
    }

    pub(crate) fn presence(&self, document: &Document) -> Presence {
        let is_gone = |path: PathBuf| !path.exists();
        match (self, self.locate(document)) {
            (Self::Hook { .. }, Some(place))
                if registration::executable(&document.get(&place)).is_some_and(is_gone)
                    && self.users_part(&document.get(&place)).is_some() =>
            {
                Presence::Broken
            }
            (_, Some(_)) => Presence::Present,
            (Self::Command { keys, .. }, None) if !document.get(keys).is_null() => Presence::Taken,
            (_, None) => Presence::Absent,
        }
    }

    pub(crate) fn add(&self, document: &mut Document) -> Result<()> {
        match self {
            Self::Hook { event, group, .. } => document.push(&keys(&["hooks", event]), group),
            Self::Version { number } => document.set(&keys(&["version"]), &(*number).into()),
            Self::Rule { list, rule } => document.push(list, &rule.as_str().into()),
            Self::Command { keys, value } => document.set(keys, value),
        }
    }

    /// Whether it was removed. Commands that the user added to a hook stay, and so does a hook that they depend on.
    pub(crate) fn remove(&self, document: &mut Document) -> bool {
        let Some(place) = self.locate(document) else { return false };
        // The user's own hooks need the version too.
        if matches!(self, Self::Version { .. }) && has_hooks(document) {
            return false;
        }
        let Some(added) = self.users_part(&document.get(&place)) else { return false };
        if !added.is_empty() {
            let key = |name: &str| [&place[..], &[name.to_owned()]].concat();
            // With `args`, Claude Code would take the whole line for a program's name.
            document.remove(&key("args"));
            return document.set(&key("command"), &added.into()).is_ok();
        }
        document.remove(&place);
        if let (Self::Hook { .. }, [group @ .., _, _]) = (self, place.as_slice())
            && group.len() > 1
            && document.get(group)["hooks"].as_array().is_some_and(Vec::is_empty)
        {
            document.remove(group);
        }
        true
    }

    /// What the user added to a hook's command. `None` if ctx's part cannot be taken out.
    fn users_part(&self, found: &Value) -> Option<String> {
        let Self::Hook { program, group, .. } = self else { return Some(String::new()) };
        let (line, written) =
            (found["command"].as_str()?, registration::handlers(group)[0]["command"].as_str()?);
        let is_one_path = found["args"].is_array()
            && line.starts_with('/')
            && line.ends_with(program)
            && !line.contains(['&', ';']);
        if is_one_path {
            Some(String::new())
        } else {
            hook_line::without(&line.replace(written, program), program)
        }
    }

    fn locate(&self, document: &Document) -> Option<Vec<String>> {
        match self {
            Self::Hook { event, program, .. } => {
                let groups = document.get(&keys(&["hooks", event]));
                let (group, index) = registration::position(&groups, program)?;
                let depth = if registration::is_flat(&groups[group]) { 3 } else { 5 };
                Some(keys(&["hooks", event, &group.to_string(), "hooks", &index.to_string()][..depth]))
            }
            Self::Version { .. } => Some(keys(&["version"])).filter(|keys| !document.get(keys).is_null()),
            Self::Rule { list, rule } => {
                let index = document.get(list).as_array()?.iter().position(|found| found == rule)?;
                Some([list.clone(), vec![index.to_string()]].concat())
            }
            Self::Command { keys, value } => {
                let found = document.get(keys);
                ["command", "args"].iter().all(|key| found[key] == value[key]).then(|| keys.clone())
            }
        }
    }
}

fn has_hooks(document: &Document) -> bool {
    let events = document.get(&keys(&["hooks"]));
    events
        .as_object()
        .into_iter()
        .flatten()
        .any(|(_, list)| list.as_array().is_none_or(|list| !list.is_empty()))
}
