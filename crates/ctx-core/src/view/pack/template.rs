//! Requests saved by name in `.ctx/templates/`, or outside a project in the private store.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use ctx_text::redact::redact;
use serde::{Deserialize, Serialize};

use super::request::{Method, Request, Size};
use crate::Workspace;
use crate::base::{config, files};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Template {
    #[serde(skip_serializing_if = "String::is_empty")]
    query: String,
    /// A number of tokens or a name, as for `--budget`.
    #[serde(skip_serializing_if = "Option::is_none")]
    budget: Option<toml::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    method: Option<Method>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    globs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    exclude: Vec<String>,
}

/// Saves all of the request but its task and format, in place of any template of that name.
pub fn save(workspace: &Workspace, name: &str, request: &Request) -> Result<PathBuf> {
    let template = Template {
        query: redact(&request.query).into_owned(),
        budget: Some(toml::Value::Integer(request.budget.0 as i64)),
        method: request.method,
        files: request.files.iter().map(ToString::to_string).collect(),
        globs: request.globs.clone(),
        exclude: request.exclude.clone(),
    };
    let path = path(workspace, name)?;
    workspace.replace(&path, toml::to_string(&template)?)?;
    Ok(path)
}

pub fn load(workspace: &Workspace, name: &str) -> Result<Request> {
    let path = path(workspace, name)?;
    let Some(text) = files::read_text(&path)? else {
        let known = names(workspace).join(", ");
        ensure!(known.is_empty(), "there is no template `{name}`; use one of {known}");
        bail!("there is no template `{name}`; save one with `ctx pack … --save-template {name}`");
    };
    let parse = || {
        let template: Template = config::parse(&text)?;
        let budget = template.budget.map(|budget| budget.to_string().trim_matches('"').parse::<Size>());
        anyhow::Ok(Request {
            query: template.query,
            budget: budget.transpose()?.unwrap_or_default(),
            method: template.method,
            files: template.files.iter().map(|pin| pin.parse()).collect::<Result<_>>()?,
            globs: template.globs,
            exclude: template.exclude,
            ..Request::default()
        })
    };
    parse().with_context(|| format!("cannot understand {}", path.display()))
}

pub fn names(workspace: &Workspace) -> Vec<String> {
    let paths = inner(workspace, "").map(|folder| files::list(&folder, "toml")).unwrap_or_default();
    paths
        .iter()
        .filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned()))
        .filter(|name| is_name(name))
        .collect()
}

fn path(workspace: &Workspace, name: &str) -> Result<PathBuf> {
    ensure!(is_name(name), "`{name}` cannot name a template; use letters, digits, hyphens and underscores");
    let known = names(workspace).into_iter().find(|known| known.to_lowercase() == name.to_lowercase());
    inner(workspace, &format!("{}.toml", known.as_deref().unwrap_or(name)))
}

fn is_name(name: &str) -> bool {
    (1..=100).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_')
}

fn inner(workspace: &Workspace, file: &str) -> Result<PathBuf> {
    match workspace.project {
        Some(_) => files::inside(&workspace.root, format!(".ctx/templates/{file}")),
        None => Ok(workspace.store().join("templates").join(file)),
    }
}
