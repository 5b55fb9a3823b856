//! A JSON or TOML settings file, edited without disturbing its comments and layout.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::base::files;

const BOM: &str = "\u{feff}";

/// Gemini CLI reads comments. No agent reads the parser's other leniencies.
const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub struct Document {
    tree: Tree,
    has_bom: bool,
}

enum Tree {
    Json(CstRootNode),
    Toml { document: DocumentMut, crlf: bool },
}

impl Document {
    /// The path's extension gives the format.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let body = text.trim_start_matches(BOM);
        let parse = || -> Result<Tree> {
            if path.extension().is_some_and(|extension| extension == "toml") {
                return Ok(Tree::Toml { document: body.parse()?, crlf: body.contains("\r\n") });
            }
            let root = CstRootNode::parse(body, &JSON_WITH_COMMENTS)?;
            ensure!(root.object_value_or_create().is_some(), "it is not a JSON object");
            Ok(Tree::Json(root))
        };
        let tree = parse().with_context(|| format!("cannot understand {}", path.display()))?;
        Ok(Self { tree, has_bom: text.starts_with(BOM) })
    }

    /// The file's content as a value; null if it is missing or broken.
    pub fn peek(path: &Path) -> Value {
        let text = files::read_text(path).ok().flatten();
        text.and_then(|text| Self::parse(path, &text).ok()).map_or(Value::Null, |document| document.get(&[]))
    }

    /// Null if there is nothing at these keys.
    pub fn get(&self, keys: &[String]) -> Value {
        match &self.tree {
            Tree::Json(root) => {
                json_node(root, keys).and_then(|node| node.to_serde_value()).unwrap_or_default()
            }
            Tree::Toml { document, .. } => {
                let whole: Value = toml::from_str(&document.to_string()).unwrap_or_default();
                keys.iter().fold(&whole, |value, key| &value[key]).clone()
            }
        }
    }

    pub fn set(&mut self, keys: &[String], value: &Value) -> Result<()> {
        let (name, parents) = keys.split_last().context("a setting needs a name")?;
        match &mut self.tree {
            Tree::Json(root) => {
                let parent = json_object(root, parents)?;
                match parent.get(name) {
                    Some(property) => property.set_value(json_input(value)),
                    None => drop(parent.append(name, json_input(value))),
                }
            }
            Tree::Toml { document, .. } => {
                let (parent, mut item) = (toml_table(document, parents)?, toml_item(value)?);
                match parent.get_mut(name) {
                    Some(old) => {
                        if let (Some(old), Some(new)) = (old.as_value(), item.as_value_mut()) {
                            *new.decor_mut() = old.decor().clone();
                        }
                        *old = item;
                    }
                    None => drop(parent.insert(name, item)),
                }
            }
        }
        Ok(())
    }

    /// Appends to a list in a JSON file.
    pub fn push(&mut self, keys: &[String], value: &Value) -> Result<()> {
        let (Tree::Json(root), Some((name, parents))) = (&self.tree, keys.split_last()) else {
            bail!("only a list in a JSON file can be added to");
        };
        let list = json_object(root, parents)?.array_value_or_create(name);
        let list = list.with_context(|| format!("`{}` is not a list", keys.join(".")))?;
        if list.elements().is_empty() {
            list.ensure_multiline();
        }
        list.append(json_input(value));
        Ok(())
    }

    /// In a JSON list, the key is the element's index.
    pub fn remove(&mut self, keys: &[String]) {
        let Some((name, parents)) = keys.split_last() else { return };
        match &mut self.tree {
            Tree::Json(root) => {
                let Some(node) = json_node(root, keys) else { return };
                match node.parent().and_then(|parent| parent.as_object_prop()) {
                    Some(property) => property.remove(),
                    None => node.remove(),
                }
            }
            Tree::Toml { document, .. } => {
                let root: &mut dyn TableLike = document.as_table_mut();
                let parent =
                    parents.iter().try_fold(root, |table, key| table.get_mut(key)?.as_table_like_mut());
                parent.and_then(|parent| parent.remove(name));
            }
        }
    }
}

impl std::fmt::Display for Document {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(if self.has_bom { BOM } else { "" })?;
        match &self.tree {
            Tree::Json(root) => root.fmt(f),
            Tree::Toml { document, crlf: false } => document.fmt(f),
            Tree::Toml { document, crlf: true } => {
                f.write_str(&document.to_string().replace("\r\n", "\n").replace('\n', "\r\n"))
            }
        }
    }
}

pub fn keys(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| (*name).to_owned()).collect()
}

/// The file's exact text, byte-order mark included, so that it can be written back.
pub fn read(path: &Path) -> Result<Option<String>> {
    let text = files::read(path)?.map(String::from_utf8).transpose();
    text.with_context(|| format!("{} is not UTF-8", path.display()))
}

/// Replaces a file that belongs to the user, keeping its links and its mode.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let real = real_path(path);
    let context = || format!("cannot write {}", path.display());
    let Ok(metadata) = real.metadata() else { return files::replace(&real, text) };
    if metadata.nlink() > 1 {
        return fs::write(&real, text).with_context(context);
    }
    files::replace(&real, text)?;
    // The umask has narrowed the mode of the new file.
    fs::set_permissions(&real, metadata.permissions()).with_context(context)
}

/// Where the path leads, also through a link to a file that does not exist yet.
pub fn real_path(path: &Path) -> PathBuf {
    let dangling = |_| Ok::<_, std::io::Error>(path.with_file_name("").join(path.read_link()?));
    path.canonicalize().or_else(dangling).unwrap_or_else(|_| path.to_owned())
}

fn json_node(root: &CstRootNode, keys: &[String]) -> Option<CstNode> {
    keys.iter().try_fold(root.value()?, |node, key| match node.as_array() {
        Some(list) => list.elements().into_iter().nth(key.parse().ok()?),
        None => node.as_object()?.get(key)?.value(),
    })
}

fn json_object(root: &CstRootNode, keys: &[String]) -> Result<CstObject> {
    // One that exists may be inside a list.
    if let Some(object) = json_node(root, keys).and_then(|node| node.as_object()) {
        return Ok(object);
    }
    keys.iter().try_fold(root.object_value_or_set(), |object, key| {
        object.object_value_or_create(key).with_context(|| format!("`{key}` is not an object"))
    })
}

fn json_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(list) => CstInputValue::Array(list.iter().map(json_input).collect()),
        Value::Object(map) => {
            CstInputValue::Object(map.iter().map(|(key, value)| (key.clone(), json_input(value))).collect())
        }
    }
}

fn toml_table<'a>(document: &'a mut DocumentMut, keys: &[String]) -> Result<&'a mut dyn TableLike> {
    let root: &mut dyn TableLike = document.as_table_mut();
    keys.iter().try_fold(root, |table, key| {
        if !table.contains_key(key) {
            let mut new = Table::new();
            new.set_implicit(true);
            table.insert(key, Item::Table(new));
        }
        table
            .get_mut(key)
            .and_then(Item::as_table_like_mut)
            .with_context(|| format!("`{key}` is not a table"))
    })
}

fn toml_item(value: &Value) -> Result<Item> {
    Ok(match value {
        Value::Object(map) => {
            Item::Table(map.iter().map(|(key, value)| Ok((key, toml_item(value)?))).collect::<Result<_>>()?)
        }
        _ => Item::Value(toml::Value::try_from(value)?.to_string().parse()?),
    })
}
