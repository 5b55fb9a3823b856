//! The likeliest definitions of a name whose meaning could not be worked out.

use ctx_text::words;

use super::foreign::is_common_method;
use super::names::is_top_level;
use super::paths::shared_folders;
use super::{Family, Graph, SymbolId};
use crate::index::FileId;

/// With more equally likely candidates than this, an edge to each would mislead more than it helps.
pub(super) const MAX_CANDIDATES: usize = 3;
/// Bounds the outlines that are read for one name.
const MAX_FILES: usize = 16;

/// What stands before the dot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Receiver<'a> {
    None,
    Named(&'a str),
    Expression,
}

impl Receiver<'_> {
    /// Variables are often called after their type: `user_store` for a `Store`, `req` for a `HttpRequest`.
    fn hints_at(self, class: Option<&str>) -> bool {
        let (Self::Named(variable), Some(class)) = (self, class) else { return false };
        let last_word = |name| {
            let mut last = String::new();
            words::split(name, |word| word.clone_into(&mut last));
            last
        };
        let (hint, noun) = (last_word(variable), last_word(class));
        class.to_lowercase().starts_with(&variable.to_lowercase())
            || (hint.len() > 1 && noun.starts_with(&hint))
    }
}

impl<'a> Graph<'a> {
    pub(super) fn guess(&self, from: FileId, name: &'a str, receiver: Receiver<'a>) -> Vec<SymbolId> {
        self.guesses.get((from, name, receiver), || {
            let mut files = self.definers(name, from);
            files.retain(|file| {
                *file == from || !self.index.file(*file).is_test() || self.index.file(from).is_test()
            });
            if files.is_empty() {
                return Vec::new();
            }
            let imported = self.imported_files(from);
            let is_near = |file: FileId| file == from || imported.contains(&file);
            let is_crowded = files.len() > MAX_FILES;
            files.retain(|file| !is_crowded || is_near(*file));
            let mut found = self.named(name, files);
            let anything_goes = matches!(self.family(from), Family::ByName(_));
            found.retain(|id| match self.symbol(*id) {
                symbol if receiver != Receiver::None => symbol.owner.is_some(),
                symbol => is_top_level(symbol) || (anything_goes && !symbol.local),
            });
            found.dedup_by(|later, first| self.are_twins(*later, *first));
            let is_hinted = |id: &SymbolId| receiver.hints_at(self.symbol(*id).container.as_deref());
            if found.iter().any(is_hinted)
                || (receiver != Receiver::None && (is_crowded || is_common_method(name)))
            {
                found.retain(is_hinted);
            }
            let distance = |id: &SymbolId| (self.is_test(*id) && id.file != from, !is_near(id.file));
            let nearest = found.iter().map(distance).min();
            found.retain(|id| Some(distance(id)) == nearest);
            // A call that reaches any of a method's overrides is written against the method itself.
            if found.len() > 1 && found.len() <= MAX_FILES {
                let all = found.clone();
                found.retain(|id| !all.iter().any(|upper| upper != id && self.overrides(*id, *upper)));
            }
            if found.len() > MAX_CANDIDATES { Vec::new() } else { found }
        })
    }

    /// At most a few of the files, those closest to `from` first.
    pub(super) fn nearest(&self, from: FileId, mut files: Vec<FileId>) -> Vec<FileId> {
        self.sort_by_closeness(from, &mut files);
        files.truncate(MAX_FILES);
        files
    }

    pub(super) fn sort_by_closeness(&self, from: FileId, files: &mut [FileId]) {
        files.sort_by_cached_key(|file| {
            let shared = shared_folders(self.path(from), self.path(*file));
            (*file != from, self.index.file(*file).is_test(), std::cmp::Reverse(shared))
        });
    }
}
