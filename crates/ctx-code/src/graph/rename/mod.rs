//! Renaming a definition everywhere that it is used.
//!
//! The graph alone cannot show that nothing was missed. So every place where the old name stands as a word is
//! judged, and whatever is neither surely the definition nor surely something else is a doubt for the user to settle.

mod clashes;
mod judge;

use anyhow::{Result, bail, ensure};
use ctx_fs::files;
use ctx_syntax::Language;
use serde::Serialize;

use super::change::leftovers::{self, Reach};
use super::change::{Change, Choice, Choices, FileEdit, describer};
use super::{Graph, Selection, SymbolId, shown};
use crate::Worktree;
use crate::index::source::is_notebook;
use judge::{Judge, Verdict};

pub struct Request<'a> {
    /// As [`Graph::select`] reads it.
    pub old: &'a str,
    pub new: &'a str,
    /// Doubtful sites to rename, each `all`, `PATH`, `PATH:LINE` or `PATH:LINE:COLUMN`.
    pub include: &'a [String],
    /// Doubtful sites to leave. Where both lists match a site, the more exact entry wins.
    pub skip: &'a [String],
}

/// Its public fields are fit to print.
#[derive(Serialize)]
pub struct Rename {
    pub old: String,
    pub new: String,
    #[serde(flatten)]
    pub change: Change,
}

pub fn plan(graph: &Graph, worktree: &Worktree, request: &Request) -> Result<Rename> {
    let targets = targets(graph, worktree, request.old)?;
    let (old, new) = (graph.symbol(targets[0]).name.as_str(), request.new);
    clashes::check_name(graph, &targets, new)?;
    let found = leftovers::search(graph, worktree, old)?;
    let judge = Judge::new(graph, &targets, &found.links);
    let mut choices = Choices::new(worktree, request.include, request.skip);
    let mut change = Change::default();
    let family = graph.index.file(targets[0].file).language.map(Language::family);
    for (path, reach) in &found.files {
        let path = path.as_str();
        if *reach == Reach::Outside {
            change.doubt_unreachable(path, &mut choices);
            continue;
        }
        let Some(bytes) = files::read(&files::inside(&worktree.root, path)?)? else { continue };
        let source = files::decode(&bytes);
        let indexed = graph.index.find(path).filter(|_| !is_notebook(path));
        let analysed = indexed.and_then(|file| Some((file, graph.index.file(file).language?)));
        let occurrences = match analysed {
            Some((file, language)) => {
                ensure!(
                    graph.index.file(file).is_indexed_as(&source),
                    "{path} has just changed; run the command again"
                );
                ctx_syntax::occurrences(language, &source, old)
            }
            None => leftovers::occurrences(&source, old),
        };
        let file = analysed.filter(|(_, language)| Some(language.family()) == family).map(|(file, _)| file);
        let site = describer(path, if *reach == Reach::Shown { &source } else { "" });
        let mut replacements = Vec::new();
        for occurrence in occurrences {
            let verdict = match file {
                Some(file) => judge.verdict(file, &source, &occurrence),
                None => judge::unanalysed(path, *reach, &occurrence),
            };
            let verdict = match verdict {
                Verdict::Doubtful(_) => match choices.settle(path, &occurrence) {
                    Some(Choice::Include) => Verdict::Rename,
                    Some(Choice::Skip) => Verdict::Unrelated,
                    None => verdict,
                },
                sure => sure,
            };
            match verdict {
                Verdict::Rename | Verdict::KeepKey => {
                    let text =
                        if verdict == Verdict::KeepKey { format!("{old}: {new}") } else { new.to_owned() };
                    replacements.push((occurrence, text));
                    change.sites.push(site(&occurrence, None));
                }
                Verdict::Doubtful(reason) => change.doubtful.push(site(&occurrence, Some(reason))),
                Verdict::Mention => change.mentions.push(site(&occurrence, None)),
                Verdict::Unrelated => {}
            }
        }
        if !replacements.is_empty() {
            let edit = FileEdit::replacing(path, bytes, old, &replacements)?;
            if let Some(file) = file {
                clashes::check_file(graph, &targets, file, &replacements, new, &edit.new_text())?;
            }
            change.add(edit, *reach);
        }
    }
    choices.check_all_used()?;
    Ok(Rename { old: shown(old), new: shown(new), change })
}

/// The definition that the user named, and all that must keep the same name as it.
fn targets(graph: &Graph, worktree: &Worktree, old: &str) -> Result<Vec<SymbolId>> {
    let Selection::Symbols(named) = graph.select(worktree, old)? else {
        bail!("`{}` is a file or folder; name a symbol in it, as PATH:NAME", shown(old));
    };
    let mut targets = vec![named[0]];
    let mut next = 0;
    while let Some(&id) = targets.get(next) {
        next += 1;
        let constructors = if graph.symbol(id).kind.is_type() {
            graph.own_members(id, &graph.symbol(id).name)
        } else {
            Vec::new()
        };
        let constructors =
            constructors.into_iter().filter(|_| matches!(graph.family(id.file), super::Family::ByName(_)));
        for relative in [graph.twins(id), graph.overridden_by(id), graph.overriding(id)]
            .concat()
            .into_iter()
            .chain(constructors)
        {
            if !targets.contains(&relative) {
                targets.push(relative);
            }
        }
    }
    if !named.iter().all(|id| targets.contains(id)) {
        bail!("{}", graph.explain_ambiguity(old, &named));
    }
    Ok(targets)
}
