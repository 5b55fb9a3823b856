//! A tool's declaration. Its schema and the check of its arguments both come from that, so they cannot disagree.
//!
//! Every word of a schema is paid for in every conversation, which is why they are not derived from types.

use std::collections::HashMap;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use ctx_core::Workspace;
use ctx_text::text;
use serde_json::{Map, Value, json};

const MOST_ARGUMENT_BYTES: usize = 256 << 10;

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: &'static [Parameter],
    /// Whether it changes notes or threads.
    pub writes: bool,
    pub run: fn(&Workspace, &Arguments) -> Result<String>,
}

/// A name, a shape, and a description where the name does not say it all.
pub struct Parameter(pub &'static str, pub Shape, pub &'static str);

pub enum Shape {
    RequiredText,
    Text,
    Texts,
    Count,
    Flag,
    /// The tool parses it, in any letter case.
    OneOf(fn() -> Vec<String>),
}

/// The names of an enum's variants, for [`Shape::OneOf`].
pub fn names(all: &[impl ToString]) -> Vec<String> {
    all.iter().map(ToString::to_string).collect()
}

impl Tool {
    pub fn schema(&self) -> Map<String, Value> {
        let mut properties = Map::new();
        for Parameter(name, shape, description) in self.parameters {
            let mut property = match shape {
                Shape::RequiredText | Shape::Text => json!({ "type": "string" }),
                Shape::Texts => json!({ "type": "array", "items": { "type": "string" } }),
                Shape::Count => json!({ "type": "integer" }),
                Shape::Flag => json!({ "type": "boolean" }),
                Shape::OneOf(names) => json!({ "type": "string", "enum": names() }),
            };
            if !description.is_empty() {
                property["description"] = json!(description);
            }
            properties.insert((*name).to_owned(), property);
        }
        let required: Vec<_> = self.required().collect();
        let fields = [("type", json!("object")), ("properties", properties.into())].into_iter();
        let fields = fields.chain((!required.is_empty()).then(|| ("required", json!(required))));
        fields.map(|(key, value)| (key.to_owned(), value)).collect()
    }

    fn required(&self) -> impl Iterator<Item = &'static str> {
        let required = self.parameters.iter().filter(|parameter| matches!(parameter.1, Shape::RequiredText));
        required.map(|parameter| parameter.0)
    }

    /// Models quote numbers, give one string for a list, and fill what they do not need with null or "". None of that is
    /// worth a second call. An unknown name is, since dropping it would lose what it holds.
    pub fn read(&self, given: Map<String, Value>) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        for (name, value) in given {
            let Some(Parameter(name, shape, _)) = self.parameters.iter().find(|known| known.0 == name) else {
                let known: Vec<_> = self.parameters.iter().map(|parameter| parameter.0).collect();
                bail!("{} takes no `{}`; use {}", self.name, text::summary(&name, 80), known.join(", "));
            };
            let values = match (value, shape) {
                (Value::Array(values), Shape::Texts) => values,
                (value, _) => vec![value],
            };
            for value in values {
                let text = match value {
                    Value::Null => continue,
                    Value::String(text) => text,
                    Value::Bool(_) | Value::Number(_) => value.to_string(),
                    Value::Array(_) | Value::Object(_) => {
                        bail!("`{name}` cannot hold a list or an object there")
                    }
                };
                if !text.trim().is_empty() {
                    arguments.0.entry(name).or_default().push(text.trim().to_owned());
                }
            }
        }
        let bytes: usize = arguments.0.values().flatten().map(String::len).sum();
        ensure!(bytes <= MOST_ARGUMENT_BYTES, "the arguments are over the limit of 256 KB; send less");
        match self.required().find(|name| arguments.text(name).is_none()) {
            Some(name) => bail!("{} needs `{name}`", self.name),
            None => Ok(arguments),
        }
    }
}

/// The values that a call gave, none of them blank.
#[derive(Default)]
pub struct Arguments(HashMap<&'static str, Vec<String>>);

impl Arguments {
    pub fn texts(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.texts(name).first().map(String::as_str)
    }

    pub fn owned(&self, name: &str) -> Option<String> {
        self.text(name).map(str::to_owned)
    }

    /// A [`Shape::RequiredText`], which is known to be there.
    pub fn required(&self, name: &str) -> &str {
        self.text(name).unwrap_or_default()
    }

    pub fn parsed<T: FromStr<Err: Into<anyhow::Error>>>(&self, name: &str) -> Result<Option<T>> {
        let parsed = self.text(name).map(|text| text.parse().map_err(Into::into));
        parsed.transpose().with_context(|| format!("cannot understand `{name}`"))
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        Ok(self.parsed(name)?.unwrap_or(false))
    }

    /// A [`Shape::Count`], held between 1 and `most`.
    pub fn count(&self, name: &str, default: usize, most: usize) -> Result<usize> {
        Ok(self.parsed(name)?.unwrap_or(default).clamp(1, most))
    }
}
