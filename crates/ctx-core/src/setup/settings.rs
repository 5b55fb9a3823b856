//! Reading and changing the user's `config.toml`, one setting at a time.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::target::project_root;
use crate::Env;
use crate::base::config::{self, Config};
use crate::base::document::{self, Document};
use crate::base::files;

/// Every setting with its value for this user.
pub fn list(env: &Env) -> Result<Value> {
    Ok(serde_json::to_value(Config::load(env)?)?)
}

/// Null for an entry that a table lacks.
pub fn get(env: &Env, name: &str) -> Result<Value> {
    Ok(Setting::named(name)?.keys.iter().fold(&list(env)?, |value, key| &value[key]).clone())
}

/// Whether the user's file has the setting, even at its default.
pub fn is_chosen(env: &Env, name: &str) -> Result<bool> {
    let text = files::read_text(&Config::path(env))?.unwrap_or_default();
    Ok(config::parse::<toml::Table>(&text)?.contains_key(name))
}

/// A list takes any number of values; every other setting takes one.
pub fn set(env: &Env, name: &str, words: &[String]) -> Result<()> {
    let setting = Setting::named(name)?;
    let value = match (&setting.default, words) {
        (Value::Array(_), _) if setting.keys == ["off_in"] => {
            json!(
                words
                    .iter()
                    .map(|folder| existing_folder(env, folder.as_ref()))
                    .collect::<Result<Vec<_>>>()?
            )
        }
        (Value::Array(_), [list]) if let Ok(list @ toml::Value::Array(_)) = list.parse() => json!(list),
        (Value::Array(_), _) => json!(words),
        (Value::Object(_), _) => bail!("`{name}` is a table; set one entry, such as `{name}.default`"),
        (Value::Bool(_), [word]) => match word.to_lowercase().as_str() {
            "true" | "on" | "yes" | "1" => json!(true),
            "false" | "off" | "no" | "0" => json!(false),
            _ => bail!("`{name}` is true or false, not `{word}`"),
        },
        (Value::String(_), [word]) => json!(word),
        (_, [word]) => json!(word.parse::<toml::Value>().unwrap_or_else(|_| word.as_str().into())),
        _ => bail!("`{name}` takes one value"),
    };
    edit(env, |document| document.set(&setting.as_spelled_in(document), &value))
}

pub fn unset(env: &Env, name: &str) -> Result<()> {
    // An unknown key stops every command, so it must be possible to remove one.
    let is_in_file = !Document::peek(&Config::path(env))[name].is_null();
    let setting = match is_in_file {
        true => Setting { keys: vec![name.to_owned()], default: Value::Null },
        false => Setting::named(name)?,
    };
    edit(env, |document| {
        document.remove(&setting.as_spelled_in(document));
        Ok(())
    })
}

/// Turns the hooks on or off everywhere. Folders that are off stay off.
pub fn switch(env: &Env, on: bool) -> Result<()> {
    if on { unset(env, "enabled") } else { set(env, "enabled", &["false".to_owned()]) }
}

/// Turns the hooks on or off in the repository or folder at hand, and returns it.
pub fn switch_here(env: &Env, on: bool) -> Result<PathBuf> {
    let (folder, setting) = (project_root(env), Setting::named("off_in")?);
    edit(env, |document| {
        let keys = setting.as_spelled_in(document);
        let mut off_in = config::parse::<Config>(&document.to_string())?.off_in;
        off_in.retain(|off| !off.starts_with(&folder));
        if !on {
            off_in.push(folder.clone());
        }
        if off_in.is_empty() {
            document.remove(&keys);
            return Ok(());
        }
        document.set(&keys, &serde_json::to_value(off_in)?)
    })?;
    Ok(folder)
}

struct Setting {
    keys: Vec<String>,
    /// Null for an entry of a table.
    default: Value,
}

impl Setting {
    /// All that follows the first dot is one key, as a model's name may hold dots.
    fn named(name: &str) -> Result<Self> {
        let (first, entry) = name.split_once('.').map_or((name, None), |(first, entry)| (first, Some(entry)));
        let (defaults, key) = (serde_json::to_value(Config::default())?, normalised(first));
        let Some(default) = defaults.get(&key) else {
            let known: Vec<_> =
                defaults.as_object().into_iter().flatten().map(|(key, _)| key.as_str()).collect();
            bail!("unknown setting `{first}`; use one of {}", known.join(", "));
        };
        ensure!(entry.is_none() || default.is_object(), "`{first}` is not a table");
        let default = if entry.is_some() { Value::Null } else { default.clone() };
        Ok(Self { keys: [key].into_iter().chain(entry.map(str::to_owned)).collect(), default })
    }

    fn as_spelled_in(&self, document: &Document) -> Vec<String> {
        let (whole, mut keys) = (document.get(&[]), self.keys.clone());
        if let Some((key, _)) =
            whole.as_object().into_iter().flatten().find(|(key, _)| normalised(key) == keys[0])
        {
            keys[0] = key.clone();
        }
        keys
    }
}

fn normalised(key: &str) -> String {
    key.to_lowercase().replace('-', "_")
}

fn existing_folder(env: &Env, folder: &Path) -> Result<PathBuf> {
    env.cwd.join(folder).canonicalize().with_context(|| format!("cannot open {}", folder.display()))
}

/// Refuses a change that would break a sound file.
fn edit(env: &Env, change: impl FnOnce(&mut Document) -> Result<()>) -> Result<()> {
    let (_lock, path) = (files::lock(&env.store)?, Config::path(env));
    let old = document::read(&path)?.unwrap_or_default();
    let mut document = Document::parse(&path, &old)?;
    change(&mut document)?;
    let new = document.to_string();
    if config::parse::<Config>(&old).is_ok() {
        config::parse::<Config>(&new).context("that value does not fit the setting")?;
    }
    if new == old { Ok(()) } else { document::write(&path, &new) }
}
