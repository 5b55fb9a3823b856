//! The likeliest definitions of a name whose meaning could not be worked out.

use super::foreign::is_common_method;
use super::names::is_top_level;
use super::paths::shared_folders;
use super::{Family, Graph, SymbolId};
use crate::code::FileId;

/// With more equally likely candidates than this, an edge to each would mislead more than it helps.
const MAX_CANDIDATES: usize = 3;
/// Bounds the outlines that are read for one name.
const MAX_FILES: usize = 16;

impl<'a> Graph<'a> {
    pub(super) fn guess(&self, from: FileId, name: &'a str, is_member: bool) -> Vec<SymbolId> {
        self.guesses.get((from, name, is_member), || {
            let mut files = self.definers(name, from);
            files.retain(|file| *file == from || !self.index.file(*file).is_test() || self.index.file(from).is_test());
            if files.is_empty() {
                return Vec::new();
            }
            let imported = self.imported_files(from);
            let distance = |id: &SymbolId| {
                let is_near = id.file == from || imported.contains(&id.file);
                (self.is_test(*id) && id.file != from, !is_near)
            };
            if files.len() > MAX_FILES || (is_member && is_common_method(name)) {
                files.retain(|file| *file == from || imported.contains(file));
            }
            let mut found = self.named(name, files);
            let anything_goes = matches!(self.family(from), Family::ByName(_));
            found.retain(|id| match self.symbol(*id) {
                symbol if is_member => symbol.owner.is_some(),
                symbol => is_top_level(symbol) || (anything_goes && !symbol.local),
            });
            found.dedup_by(|later, first| self.are_twins(*later, *first));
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
