//! A file's text as the index reads it, and the language that it is in.

use std::path::Path;

use ctx_syntax::Language;
use serde::Deserialize;
use serde_json::value::RawValue;

pub struct Source {
    pub text: String,
    /// The program that a `#!` line names, or a notebook's language.
    pub interpreter: Option<String>,
}

impl Source {
    /// `None` for a notebook that cannot be understood.
    pub fn of(path: &str, text: String) -> Option<Self> {
        if is_notebook(path) {
            return notebook(&text);
        }
        Some(Self { interpreter: interpreter(&text).map(str::to_owned), text })
    }

    pub fn language(&self, path: &str) -> Option<Language> {
        language(path, self.interpreter.as_deref())
    }
}

pub fn language(path: &str, interpreter: Option<&str>) -> Option<Language> {
    Language::of(Path::new(path)).or_else(|| Language::run_by(interpreter?))
}

pub fn is_notebook(path: &str) -> bool {
    path.ends_with(".ipynb")
}

fn interpreter(text: &str) -> Option<&str> {
    let words = text.strip_prefix("#!")?.lines().next()?.split_whitespace();
    let mut programs = words.filter(|word| !word.starts_with('-') && !word.contains('='));
    programs.find_map(|word| word.rsplit('/').next().filter(|name| *name != "env"))
}

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
    #[serde(default)]
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: String,
    #[serde(borrow)]
    source: &'a RawValue,
}

/// The cells as a script, with prose and magics as comments. In a notebook as Jupyter saves it, each line stays on the
/// line that it has in the file.
fn notebook(json: &str) -> Option<Source> {
    let Notebook { cells, metadata } = serde_json::from_str(json).ok()?;
    let named = [&metadata["kernelspec"]["language"], &metadata["language_info"]["name"]];
    let language = named.iter().find_map(|name| name.as_str()).unwrap_or("python").to_lowercase();
    let comment = match Language::run_by(&language) {
        None | Some(Language::Python | Language::Ruby) => "# ",
        Some(_) => "// ",
    };
    let (mut text, mut written) = (String::new(), 0);
    let (mut read, mut line) = (0, 0);
    for cell in cells {
        let pieces = serde_json::from_str(cell.source.get()).unwrap_or_else(|_| vec![cell.source]);
        let mut is_open = false;
        for piece in pieces {
            let offset = piece.get().as_ptr().addr() - json.as_ptr().addr();
            line += json[std::mem::replace(&mut read, offset)..offset].matches('\n').count();
            for code in serde_json::from_str::<String>(piece.get()).ok()?.split_inclusive('\n') {
                if !is_open {
                    text += &"\n".repeat(line.saturating_sub(written));
                    written = written.max(line) + 1;
                    if cell.cell_type != "code" || code.trim_start().starts_with(['%', '!']) {
                        text += comment;
                    }
                }
                text += code;
                is_open = !code.ends_with('\n');
            }
        }
        if is_open {
            text.push('\n');
        }
    }
    Some(Source { text, interpreter: Some(language) })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_script_is_in_the_language_of_its_first_line() {
        for (line, language) in [
            ("#!/usr/bin/python3.12 -u", Some(Language::Python)),
            ("#!/usr/bin/env -S A=b uv run --script", Some(Language::Python)),
            ("#! /usr/bin/env node\r", Some(Language::JavaScript)),
            ("#!/usr/bin/env ruby", Some(Language::Ruby)),
            ("#!/bin/sh", None),
            ("# python", None),
        ] {
            assert_eq!(Source::of("run", format!("{line}\n")).unwrap().language("run"), language, "{line}");
        }
    }

    #[test]
    fn a_notebooks_code_keeps_its_lines() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..100 {
            let mut names = Vec::new();
            let cells = Vec::from_iter((0..random.usize(..5)).map(|cell| {
                let lines = Vec::from_iter((0..random.usize(..4)).map(|line| format!("é_{cell}_{line}")));
                let source = lines.join("\n");
                names.extend(lines);
                let outputs = vec!["shown"; random.usize(..3)];
                json!({"cell_type": "code", "outputs": outputs, "source": Vec::from_iter(source.split_inclusive('\n'))})
            }));
            let saved = format!("{:#}", json!({ "cells": cells }));
            let text = notebook(&saved).unwrap().text;
            assert_eq!(Vec::from_iter(text.split_whitespace()), names);
            assert!(text.lines().zip(saved.lines()).all(|(code, line)| line.contains(code)), "{saved}");
            assert!(notebook(&saved[..saved.floor_char_boundary(random.usize(..saved.len()))]).is_none());
        }
    }
}
