//! Whether the move would make modules load one another in a circle.

use std::collections::{BTreeSet, VecDeque};

use anyhow::{Result, bail};
use ctx_syntax::Language;
use ctx_syntax::anatomy::{Condition, Item};
use rustc_hash::FxHashMap;

use super::Mover;
use super::draft::Draft;
use crate::graph::paths::{folders_above, join};
use crate::graph::shown;

impl Mover<'_, '_> {
    /// A circle that was there before is left to be. Any new import that closes one is refused.
    pub(super) fn refuse_cycles(&self) -> Result<()> {
        let drafts = Vec::from_iter([&self.target, &self.home].into_iter().chain(self.others.values()));
        let mut loads = FxHashMap::default();
        for draft in &drafts {
            let after = Draft::of(draft.path.clone(), draft.language, draft.new_text());
            loads.insert(draft.path.clone(), self.loaded_by(&after));
        }
        for draft in drafts {
            let before = self.loaded_by(draft);
            for added in Vec::from_iter(loads[&draft.path].difference(&before).cloned()) {
                if let Some(way) = self.way_between(&added, &draft.path, &mut loads) {
                    let circle = format!("{} → {}", draft.path, way.join(" → "));
                    bail!("that would make an import cycle: {}{}", shown(&circle), self.advice());
                }
            }
        }
        Ok(())
    }

    fn advice(&self) -> String {
        let mut left = self.needed_names();
        left.retain(|name| self.home.definitions(name).next().is_some());
        if left.is_empty() {
            String::new()
        } else {
            format!("; first move what it needs: {}", shown(&left.join(", ")))
        }
    }

    /// The shortest chain of imports, with both its ends.
    fn way_between(
        &self,
        from: &str,
        to: &str,
        loads: &mut FxHashMap<String, BTreeSet<String>>,
    ) -> Option<Vec<String>> {
        let mut ways = VecDeque::from([vec![from.to_owned()]]);
        let mut seen = BTreeSet::from([from.to_owned()]);
        while let Some(way) = ways.pop_front() {
            let last = way.last()?;
            if last == to {
                return Some(way);
            }
            let next = loads.entry(last.clone()).or_insert_with(|| {
                let draft = self.graph.index.find(last).and_then(|file| {
                    let (language, text) =
                        (self.graph.index.file(file).language?, self.graph.index.text(file).ok()?);
                    Some(Draft::of(last.clone(), language, text))
                });
                draft.map(|draft| self.loaded_by(&draft)).unwrap_or_default()
            });
            let unseen = next.iter().filter(|path| seen.insert((*path).clone()));
            ways.extend(unseen.map(|path| [&way[..], std::slice::from_ref(path)].concat()));
        }
        None
    }

    /// The files that loading this one loads. Imports of types and those in functions do not count.
    fn loaded_by(&self, draft: &Draft) -> BTreeSet<String> {
        let is_erased = |item: &&Item| {
            let mut uses = draft.anatomy.uses.iter().filter(|found| found.name == item.given).peekable();
            let is_typed = matches!(draft.language, Language::TypeScript | Language::Tsx);
            item.is_type || (is_typed && uses.peek().is_some() && uses.all(|found| found.is_type))
        };
        let mut loaded = BTreeSet::new();
        let is_run = |setting: &Condition| matches!(setting, Condition::Always | Condition::Sometimes);
        for list in draft.anatomy.lists.iter().filter(|list| is_run(&list.setting)) {
            let resolve = |source: &str| self.specifiers.resolve(&draft.path, source);
            if list.items.is_empty() {
                loaded.extend(resolve(&draft.text[list.source.clone()]));
            }
            for item in list.items.iter().filter(|item| !is_erased(item)) {
                loaded.extend(
                    self.specifiers.whole_module(&draft.path, item).or_else(|| resolve(&item.source)),
                );
            }
        }
        if self.is_python {
            // A package is loaded before its modules. The importer's own have been begun already.
            let is_entered = |folder: &&str| folders_above(&draft.path).all(|own| own != *folder);
            let packages = loaded.iter().flat_map(|path| folders_above(path).filter(is_entered));
            let packages = Vec::from_iter(packages.map(|folder| join(folder, "__init__.py")));
            loaded.extend(packages.into_iter().filter(|path| self.graph.index.find(path).is_some()));
        }
        loaded.remove(&draft.path);
        loaded
    }
}
