//! What a move may break that no import shows: names in strings and other files, and code that depends on its place.

use anyhow::Result;
use ctx_fs::files;
use ctx_syntax::anatomy::Taken;
use ctx_syntax::{Occurrence, Setting, unparsed_occurrences};

use super::Mover;
use super::draft::{Draft, place};
use crate::Worktree;
use crate::graph::change::leftovers::{self, Found, Reach};
use crate::graph::change::{Change, Choice, Choices, FileEdit, describer};
use crate::graph::meaning::Meaning;
use crate::graph::paths::{folder_of, name_of, stem_of};
use crate::graph::{EdgeKind, Family};

pub(super) type Doubt = (Occurrence, &'static str);

impl Mover<'_, '_> {
    /// Returns the edits of the unanalysed files in which the user has included a site.
    pub(super) fn list_doubts(
        &mut self,
        worktree: &Worktree,
        found: &Found,
        is_kept: bool,
        choices: &mut Choices,
        change: &mut Change,
    ) -> Result<Vec<(FileEdit, Reach)>> {
        let (old, new) =
            (self.specifiers.absolute(&self.home.path), self.specifiers.absolute(&self.target.path));
        let mut doubts = Vec::new();
        // A patch of the old module no longer reaches the code, and so may be in a file that does not name the definition.
        let patching = if self.is_python {
            leftovers::search(self.graph, worktree, self.module_word())?.files
        } else {
            Vec::new()
        };
        let mut paths = Vec::from_iter(
            found.files.iter().chain(patching.iter().filter(|(_, reach)| *reach == Reach::Shown)),
        );
        paths.sort_by_key(|(path, _)| path);
        paths.dedup();
        for (path, reach) in paths {
            if *reach == Reach::Outside {
                change.doubt_unreachable(path, choices);
                continue;
            }
            let Some(bytes) = files::read(&files::inside(&worktree.root, path)?)? else { continue };
            let text = files::decode(&bytes);
            let mut sites = match self.draft(path) {
                Some(draft) => self.in_module(draft, found, is_kept),
                None => self.in_other_file(&text),
            };
            if self.is_python
                && self.graph.index.find(path).is_some_and(|file| self.graph.family(file) == Family::Python)
            {
                sites.extend(self.patches(&text));
            }
            sites.sort_by_key(|(site, _)| site.offset);
            sites.dedup_by_key(|(site, _)| site.offset);
            doubts.push((path, *reach, bytes, text, sites));
        }

        let mut edits = Vec::new();
        for (path, reach, bytes, text, sites) in doubts.into_iter().filter(|(.., sites)| !sites.is_empty()) {
            let describe = describer(path, if reach == Reach::Shown { &text } else { "" });
            let mut respelt = Vec::new();
            for (site, reason) in sites {
                if leftovers::is_prose(path) || site.setting == Setting::Comment {
                    change.mentions.push(describe(&site, None));
                    continue;
                }
                match (choices.settle(path, &site), self.module_before(&text, site.offset, &old)) {
                    (Some(Choice::Skip), _) => {}
                    (Some(Choice::Include), Some(start)) => respelt.push((place(&text, start), new.clone())),
                    (Some(Choice::Include), None) => {
                        change.doubtful.push(describe(
                            &site,
                            Some("ctx cannot rewrite this: skip it, and change it by hand"),
                        ));
                    }
                    (None, _) => change.doubtful.push(describe(&site, Some(reason))),
                }
            }
            let mut drafts = [&mut self.home, &mut self.target].into_iter().chain(self.others.values_mut());
            if let Some(draft) = drafts.find(|draft| draft.path == *path) {
                respelt
                    .iter()
                    .for_each(|(site, new)| draft.replace(site.offset..site.offset + old.len(), new));
            } else if !respelt.is_empty() {
                change.sites.extend(respelt.iter().map(|(site, _)| describe(site, None)));
                edits.push((FileEdit::replacing(path, bytes, &old, &respelt)?, reach));
            }
        }
        Ok(edits)
    }

    fn draft(&self, path: &str) -> Option<&Draft> {
        [&self.home, &self.target].into_iter().find(|draft| draft.path == path).or(self.others.get(path))
    }

    /// The word by which other files name the old module.
    fn module_word(&self) -> &str {
        match stem_of(&self.home.path) {
            "index" | "__init__" => {
                Some(name_of(folder_of(&self.home.path))).filter(|name| !name.is_empty()).unwrap_or("index")
            }
            stem => stem,
        }
    }

    /// Where the `a.b` of `a.b.name`, `a.b:name` or `from a.b import name` starts.
    fn module_before(&self, text: &str, offset: usize, module: &str) -> Option<usize> {
        let is_alone = !text[offset..].strip_prefix(self.name).is_some_and(|rest| rest.starts_with(','));
        let before = &text[..offset];
        let path =
            before.strip_suffix(['.', ':']).or(before.strip_suffix(" import ").filter(|_| is_alone))?;
        let rest = path.strip_suffix(module).filter(|_| self.is_python)?;
        (!rest.ends_with(|last: char| last == '.' || last == '_' || last.is_alphanumeric())
            || rest.ends_with("\\n"))
        .then_some(rest.len())
    }

    fn is_qualified(&self, text: &str, offset: usize) -> bool {
        let before = &text[..offset];
        let line = before.rsplit('\n').next().unwrap_or_default();
        let module = before.strip_suffix(['.', ':']).or_else(|| Some(line.rsplit_once(" import ")?.0));
        module.is_some_and(|module| module.ends_with(self.module_word()))
    }

    /// Whether the text ends as `setattr(old, "` does.
    fn follows_module(&self, before: &str) -> bool {
        let object = before.strip_suffix(['"', '\'']).and_then(|rest| rest.trim_end().strip_suffix(','));
        object.is_some_and(|object| object.ends_with(self.module_word()))
    }

    /// Nothing is known of such a file but its words.
    fn in_other_file(&self, text: &str) -> Vec<Doubt> {
        let mut sites = leftovers::occurrences(text, self.name);
        let names_module = !leftovers::occurrences(text, self.module_word()).is_empty();
        sites.retain(|_| names_module);
        // Where some uses spell out the module, the others lean on those.
        if sites.iter().any(|site| self.is_qualified(text, site.offset)) {
            sites.retain(|site| self.is_qualified(text, site.offset));
        }
        sites
            .into_iter()
            .map(|site| (site, "in a file that is not analysed, and names the old module"))
            .collect()
    }

    fn in_module(&self, draft: &Draft, found: &Found, is_kept: bool) -> Vec<Doubt> {
        if draft.path == self.home.path {
            return self.at_home(is_kept);
        }
        let Some(file) = self.graph.index.find(&draft.path) else { return Vec::new() };
        let is_home = |path: Option<String>| path.as_ref() == Some(&self.home.path);
        let items = || draft.anatomy.lists.iter().flat_map(|list| &list.items);
        let holds_module = items().any(|item| is_home(self.specifiers.whole_module(&draft.path, item)));
        let mut links =
            found.links.iter().filter(|link| std::path::Path::new(&self.home.path).starts_with(&link.target));
        let is_linked = links.any(|link| !unparsed_occurrences(&draft.text, stem_of(&link.path)).is_empty());
        let is_unfound = |offset: usize| {
            let item = items()
                .find(|item| item.bytes.contains(&offset) && item.taken == Taken::Name(self.name.to_owned()));
            item.is_some_and(|item| {
                // The search path, or a bundler's alias, can make a module of any end of the path.
                let is_alike = match self.is_python {
                    true => format!("/{}", self.home.path)
                        .contains(&format!("/{}", item.source.replace('.', "/"))),
                    false => item.source.rsplit(['/', '.']).take(2).any(|part| part == self.module_word()),
                };
                (is_alike || is_linked) && self.specifiers.resolve(&draft.path, &item.source).is_none()
            })
        };

        let loading = draft.anatomy.paths.iter().filter(|path| {
            !draft.anatomy.lists.iter().any(|list| list.source == **path)
                && is_home(self.specifiers.resolve(&draft.path, &draft.text[(*path).clone()]))
        });
        let mut doubts = Vec::from_iter(
            loading.map(|path| (place(&draft.text, path.start), "loads or mocks the old module")),
        );
        let references = &self.graph.outline(file).references;
        for site in ctx_syntax::occurrences(draft.language, &draft.text, self.name) {
            let (before, after) = (&draft.text[..site.offset], &draft.text[site.offset + self.name.len()..]);
            let reference =
                references.iter().find(|found| (found.line, found.column) == (site.line, site.column));
            let is_member =
                before.ends_with('.') && !before.ends_with("...") && !draft.is_edited(site.offset - 1);
            let is_whole_string = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
            let reason = match (site.setting, reference) {
                _ if draft.is_edited(site.offset) => continue,
                _ if is_unfound(site.offset) => "imported from a module that was not found",
                (_, Some(reference)) if is_member && self.is_member_of_home(file, reference) => {
                    "reached through the old module"
                }
                (_, Some(reference)) if is_member && reference.kind != EdgeKind::Imports => {
                    match self.graph.meaning(file, reference) {
                        Meaning::Unsure(_) if holds_module && self.is_module_passed(draft) => {
                            "may be reached through the old module"
                        }
                        Meaning::Other if is_linked => "may be reached through a link",
                        _ => continue,
                    }
                }
                (Setting::String | Setting::Comment, _) if self.is_qualified(&draft.text, site.offset) => {
                    "a string that names its old place"
                }
                (Setting::String, _)
                    if is_whole_string && (self.follows_module(before) || self.is_module_passed(draft)) =>
                {
                    "a string that may name it in the old module"
                }
                (Setting::Local | Setting::Other | Setting::Shorthand, _)
                    if holds_module && !self.is_python && self.is_module_passed(draft) =>
                {
                    "may be taken from the old module"
                }
                _ => continue,
            };
            let is_prose = site.setting == Setting::String && !is_code_in_string(before);
            let setting = if is_prose { Setting::Comment } else { site.setting };
            doubts.push((Occurrence { setting, ..site }, reason));
        }
        doubts
    }

    /// Whether the old module is used as a value, and not only before a dot.
    fn is_module_passed(&self, draft: &Draft) -> bool {
        let items = draft.anatomy.lists.iter().flat_map(|list| &list.items);
        let mut modules = items
            .filter(|item| self.specifiers.whole_module(&draft.path, item).as_ref() == Some(&self.home.path));
        modules.any(|item| {
            let mut uses =
                draft.anatomy.uses.iter().filter(|found| found.name == item.given && !found.is_quoted);
            uses.any(|found| !draft.text[found.offset + found.name.len()..].starts_with('.'))
        })
    }

    /// `patch("old.need")` and `setattr(old, "need", …)`, of what the definition uses.
    fn patches(&self, text: &str) -> Vec<Doubt> {
        let is_patch = |site: &Occurrence| {
            let before = &text[..site.offset];
            let is_by_path = before.strip_suffix('.').is_some_and(|path| path.ends_with(self.module_word()));
            (is_by_path && ends_in_quoted_path(before)) || self.follows_module(before)
        };
        let sites = self.needed_names().into_iter().flat_map(|name| unparsed_occurrences(text, &name));
        sites
            .filter(is_patch)
            .map(|site| (site, "patches, in the old module, a name that the moved code uses"))
            .collect()
    }
}

/// Whether a string is a dotted path, a doc test or an import, given the text before a name in it.
fn is_code_in_string(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default();
    ends_in_quoted_path(line) || [">>> ", "... ", " import "].iter().any(|cue| line.contains(cue))
}

fn ends_in_quoted_path(text: &str) -> bool {
    text.trim_end_matches(|last: char| "._:/".contains(last) || last.is_alphanumeric()).ends_with(['"', '\''])
}
