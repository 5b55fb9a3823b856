//! What a user means by `name`, `Type.name`, `path`, `path:name` or `path:line`.

use anyhow::{Result, bail};

use super::paths::join;
use super::{Graph, SymbolId, shown};
use crate::Worktree;
use crate::index::FileId;

pub enum Selection {
    Files(Vec<FileId>),
    /// One of each set of twins.
    Symbols(Vec<SymbolId>),
}

impl Graph<'_> {
    pub fn select(&self, worktree: &Worktree, text: &str) -> Result<Selection> {
        let text = text.trim();
        let in_file = text.match_indices(':').find_map(|(colon, _)| {
            Some((self.find_file(worktree, &text[..colon])?, text[colon..].trim_start_matches(':')))
        });
        let mut symbols = match in_file {
            Some((file, rest)) => match rest.parse() {
                Ok(line) => self.defined_or_around(file, line).into_iter().collect(),
                Err(_) => self.definitions(rest).into_iter().filter(|id| id.file == file).collect(),
            },
            None => match self.find_file(worktree, text) {
                Some(file) => return Ok(Selection::Files(vec![file])),
                None => self.definitions(text),
            },
        };
        if symbols.is_empty() {
            let is_inside = |folder: &String| !text.is_empty() && !self.files_under(folder).is_empty();
            let Some(folder) = self.spellings(worktree, text).into_iter().find(is_inside) else {
                bail!("{}", self.explain_absence(worktree, text));
            };
            let code = self.files_under(&folder).iter().filter(|file| file.language.is_some());
            return Ok(Selection::Files(code.map(|file| file.id).collect()));
        }
        // A constructor that has the name of its class is a part of that class.
        if symbols.iter().any(|id| self.symbol(*id).kind.is_type()) {
            symbols.retain(|id| self.symbol(*id).container.as_ref() != Some(&self.symbol(*id).name));
        }
        let mut distinct: Vec<SymbolId> = Vec::new();
        for id in symbols {
            if !distinct.iter().any(|known| self.are_twins(*known, id)) {
                distinct.push(id);
            }
        }
        Ok(Selection::Symbols(distinct))
    }

    /// A path from the working folder, from the root, or whole.
    pub fn find_file(&self, worktree: &Worktree, path: &str) -> Option<FileId> {
        self.spellings(worktree, path).iter().find_map(|path| self.index.find(path))
    }

    fn spellings(&self, worktree: &Worktree, path: &str) -> [String; 2] {
        let whole = worktree.cwd.join(path);
        [join("", &worktree.relative(&whole.canonicalize().unwrap_or(whole))), join("", path)]
    }

    fn defined_or_around(&self, file: FileId, line: u32) -> Option<SymbolId> {
        let defined = self.symbols_in(file).find(|(_, symbol)| symbol.line == line);
        defined.map(|(id, _)| id).or_else(|| self.symbol_at(file, line))
    }

    pub(super) fn explain_ambiguity(&self, text: &str, named: &[SymbolId]) -> String {
        let line = |id: &SymbolId| {
            let definition = self.describe(*id);
            format!("\n  {}:{}  {}", definition.file_path, definition.line, definition.signature)
        };
        let list: String = named.iter().take(20).map(line).collect();
        format!("`{}` has {} definitions; name one as PATH:LINE or TYPE.NAME{list}", shown(text), named.len())
    }

    fn explain_absence(&self, worktree: &Worktree, text: &str) -> String {
        if !text.is_empty() && worktree.cwd.join(text).exists() {
            return format!(
                "{} is not indexed: it is ignored, secret, generated, too large or outside the project",
                shown(text)
            );
        }
        format!(
            "no symbol or file is called `{}`; look for it with `ctx symbols`",
            shown(&ctx_text::text::clip(text, 200))
        )
    }
}
