//! Pointing the definition's users at its new module.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, ensure};
use ctx_syntax::anatomy::{Condition, Form, Item, List, Taken};
use ctx_syntax::{Reference, Setting, Term, is_identifier};

use super::Mover;
use super::draft::Draft;
use super::imports::Import;
use crate::graph::EdgeKind;
use crate::graph::change::leftovers::Found;
use crate::graph::evaluate::{Space, Value};
use crate::graph::paths::name_of;
use crate::index::FileId;
use crate::index::source::is_notebook;

impl Mover<'_, '_> {
    pub(super) fn redirect_users(&mut self, found: &Found, is_kept: bool) -> Result<()> {
        let graph = self.graph;
        let mut files =
            BTreeSet::from_iter(found.files.iter().filter_map(|(path, _)| graph.index.find(path)));
        // A module that passes on all of another's names spells out none.
        let starring = graph.index.files_mentioning("*").into_iter();
        files.extend(starring.filter(|file| graph.imported_files(*file).contains(&self.id.file)));
        for file in files {
            let path = graph.path(file);
            if file == self.id.file || graph.family(file) != graph.family(self.id.file) || is_notebook(path) {
                continue;
            }
            if path == self.target.path {
                let mut target = std::mem::replace(
                    &mut self.target,
                    Draft::of(path.to_owned(), self.home.language, String::new()),
                );
                let redirected = self.redirect(file, &mut target, is_kept);
                self.target = target;
                redirected?;
            } else {
                let mut draft = Draft::open(graph, file)?;
                self.redirect(file, &mut draft, is_kept)?;
                self.others.insert(path.to_owned(), draft);
            }
        }
        Ok(())
    }

    fn redirect(&self, file: FileId, draft: &mut Draft, is_kept: bool) -> Result<()> {
        let is_target = draft.path == self.target.path;
        for list in draft.anatomy.lists.clone() {
            for item in &list.items {
                let is_from_home =
                    self.specifiers.resolve(&draft.path, &item.source).as_ref() == Some(&self.home.path);
                let is_ours = matches!(&item.taken, Taken::Name(name) if name == self.name);
                let respelt =
                    |draft: &Draft| self.specifiers.spell(draft, &self.target.path, Some(&item.source));
                if is_target && is_ours && self.leads_to_definition(&draft.path, item) {
                    ensure!(
                        item.given == self.name,
                        "that file imports it under another name, `{}`",
                        item.given
                    );
                    draft.drop_item(item);
                } else if is_from_home && is_ours && list.items.len() == 1 && !self.imports_target(draft) {
                    draft.replace(list.source.clone(), &respelt(draft)?);
                } else if is_from_home && is_ours {
                    draft.add_import(Some(&list), Import::like(&list, item, respelt(draft)?));
                    draft.drop_item(item);
                } else if is_from_home
                    && item.taken == Taken::All
                    && !is_target
                    && self.needs_beside_star(file, draft, is_kept)
                {
                    let import =
                        Import::named(self.name, respelt(draft)?, list.form, self.is_type() || item.is_type);
                    draft.add_import(Some(&list), import);
                }
            }
        }
        self.redirect_members(file, draft)
    }

    fn imports_target(&self, draft: &Draft) -> bool {
        let mut items = draft.anatomy.lists.iter().flat_map(|list| &list.items);
        items.any(|item| {
            self.specifiers.resolve(&draft.path, &item.source).as_ref() == Some(&self.target.path)
        })
    }

    /// Whether the item takes this very definition, directly or through other modules.
    pub(super) fn leads_to_definition(&self, from: &str, item: &Item) -> bool {
        let module =
            self.specifiers.resolve(from, &item.source).and_then(|path| self.graph.index.find(&path));
        matches!(&item.taken, Taken::Name(name) if name == self.name)
            && module.is_some_and(|module| {
                self.is_definition(self.graph.exported(module, 0, self.name, Space::Value))
            })
    }

    fn is_definition(&self, value: Option<Value>) -> bool {
        matches!(value, Some(Value::Symbol(id)) if self.graph.are_twins(id, self.id))
    }

    /// Whether a file with `*` from the old module would lose the name.
    fn needs_beside_star(&self, file: FileId, draft: &Draft, is_kept: bool) -> bool {
        let mut items = draft.anatomy.lists.iter().flat_map(|list| &list.items);
        let is_from_target = |item: &Item| {
            self.specifiers.resolve(&draft.path, &item.source).as_ref() == Some(&self.target.path)
        };
        let has_it_otherwise = items.any(|item| match item.taken {
            Taken::All => !self.is_python && is_from_target(item),
            _ => self.is_python && item.given == self.name,
        });
        let is_spelt_out =
            draft.anatomy.lists.iter().any(|list| {
                list.form == Form::Reexport && list.items.iter().any(|item| item.given == self.name)
            });
        let is_listed = self.home.listings(self.name).next().is_some();
        let is_public = match self.home.anatomy.lists.iter().any(|list| list.form == Form::Collection)
            && self.is_python
        {
            true => is_listed,
            false => self.is_exported() && !(self.is_python && self.name.starts_with('_')),
        };
        let is_wanted = !self.is_python
            || name_of(&draft.path) == "__init__.py"
            || draft.anatomy.uses.iter().any(|found| found.name == self.name)
            || !self.graph.importers(file).is_empty();
        is_public
            && is_wanted
            && !(has_it_otherwise || is_spelt_out || (self.is_python && is_kept && !is_listed))
            && self.is_definition(self.graph.exported(file, 0, self.name, Space::Value))
    }

    /// Whether it is `module.name`, where the module is the old one.
    pub(super) fn is_member_of_home(&self, file: FileId, reference: &Reference) -> bool {
        let Term::Member(object, _) = self.graph.outline(file).term(reference.term) else { return false };
        self.graph.settle(self.graph.evaluate(file, object, Space::Value)) == Value::Module(self.id.file, 0)
    }

    fn members_of_home(&self, file: FileId, name: &str) -> impl Iterator<Item = &Reference> {
        let outline = self.graph.outline(file);
        let named = outline.references.iter().filter(move |reference| outline.name(reference.name) == name);
        named.filter(move |reference| self.is_member_of_home(file, reference))
    }

    pub(super) fn takes_from_home(&self, file: FileId, name: &str) -> bool {
        let has_star = self.graph.outline(file).imports.iter().any(|import| import.name == "*");
        has_star || self.members_of_home(file, name).next().is_some()
    }

    /// Turns `module.name` into `name`, and imports that. What cannot be turned is left to be doubted.
    fn redirect_members(&self, file: FileId, draft: &mut Draft) -> Result<()> {
        let members =
            self.members_of_home(file, self.name).filter(|reference| reference.kind != EdgeKind::Imports);
        let places = Vec::from_iter(members.map(|reference| (reference.line, reference.column)));
        if places.is_empty() {
            return Ok(());
        }
        let occurrences = ctx_syntax::occurrences(draft.language, &draft.text, self.name);
        let is_target = draft.path == self.target.path;
        let is_bound = draft.bindings().any(|(list, item)| {
            item.given == self.name && list.setting == Condition::Always && !item.is_type
        });
        let is_ours = self.origin(&draft.path, self.name).is_some_and(|id| self.graph.are_twins(id, self.id));
        let is_taken = occurrences.iter().any(|found| found.setting == Setting::Local)
            || self
                .graph
                .symbols_in(file)
                .any(|(_, symbol)| symbol.name == self.name && symbol.owner.is_none())
            || (!is_ours
                && (is_bound
                    || draft.anatomy.uses.iter().any(|found| found.name == self.name && !found.is_quoted)));
        if is_taken {
            return Ok(());
        }
        let mut spent: Vec<(List, Item)> = Vec::new();
        for found in occurrences.iter().filter(|found| places.contains(&(found.line, found.column))) {
            let after = draft.text[found.offset + self.name.len()..].trim_start_matches(' ');
            let is_assigned =
                after.trim_start_matches(['+', '-', '|']).starts_with('=') && !after.starts_with("==");
            let Some(path) = qualifier(&draft.text, found.offset).filter(|_| !is_assigned) else { continue };
            let head = draft.text[path.clone()].split('.').next().unwrap_or_default();
            let Some((list, item)) = binder(draft, head, found.offset) else { continue };
            if !is_target && !is_bound {
                let model = (self.specifiers.resolve(&draft.path, &item.source).is_some())
                    .then_some(item.source.as_str());
                let source = self.specifiers.spell(draft, &self.target.path, model)?;
                draft.add_import(
                    Some(&list),
                    Import::named(self.name, source, list.form, self.is_type() || item.is_type),
                );
            }
            draft.replace(path, "");
            spent.push((list, item));
        }
        for (list, item) in spent {
            let mut words = ctx_syntax::unparsed_occurrences(&draft.text, &item.given).into_iter();
            let is_in_import = |offset| {
                draft.anatomy.lists.iter().any(|list| !list.source.is_empty() && list.bytes.contains(&offset))
            };
            let is_used = words.any(|word| {
                !list.bytes.contains(&word.offset)
                    && !is_in_import(word.offset)
                    && !draft.is_edited(word.offset)
            });
            // A Python package's imports are its exports.
            if !is_used && name_of(&draft.path) != "__init__.py" {
                draft.drop_item(&item);
            }
        }
        Ok(())
    }
}

/// The `a.b.` before a name.
fn qualifier(text: &str, name: usize) -> Option<Range<usize>> {
    let before = text[..name]
        .trim_end_matches(|last: char| last == '.' || last == '_' || last == '$' || last.is_alphanumeric());
    let path = text[before.len()..name].trim_start_matches("...");
    path.strip_suffix('.')?.split('.').all(is_identifier).then(|| name - path.len()..name)
}

/// The import that gives a name at a place: the module's own, or else the last before it.
fn binder(draft: &Draft, name: &str, offset: usize) -> Option<(List, Item)> {
    let lists = draft.anatomy.lists.iter().filter(|list| matches!(list.form, Form::Import | Form::Require));
    let items = lists
        .flat_map(|list| list.items.iter().map(move |item| (list, item)))
        .filter(|(_, item)| item.given == name);
    let is_global = draft.anatomy.uses.iter().any(|found| {
        found.name == name && qualifier(&draft.text, offset).is_some_and(|path| path.start == found.offset)
    });
    let fits = |(list, _): &(&List, &Item)| {
        if is_global {
            list.setting != Condition::Called
        } else {
            list.setting == Condition::Called && list.bytes.start < offset
        }
    };
    let best = items
        .filter(fits)
        .max_by_key(|(list, _)| (list.setting == Condition::Always, list.bytes.start < offset));
    best.map(|(list, item)| (list.clone(), item.clone()))
}
