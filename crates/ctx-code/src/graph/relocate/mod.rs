//! Moving a top-level definition to another module, in Python, JavaScript and TypeScript.
//!
//! Each file that has a part in it is a [`Draft`]. The definition goes from `home` to `target` with the imports that it
//! needs, its users are pointed there, and the result is checked for cycles. A plain search has the last word.

mod cycles;
mod definition;
mod doubts;
mod draft;
mod imports;
mod needs;
mod specifiers;
mod ties;
mod users;

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use ctx_fs::files;
use ctx_syntax::Language;
use serde::Serialize;

use super::change::leftovers::{self, Reach};
use super::change::{Change, Choices, describer};
use super::paths::join;
use super::{Family, Graph, Selection, SymbolId, shown};
use crate::Worktree;
use crate::index::{self, FOREIGN, Skip};
use draft::Draft;
use specifiers::Specifiers;

pub struct Request<'a> {
    /// As [`Graph::select`] reads it.
    pub symbol: &'a str,
    /// From the working folder.
    pub file: &'a str,
    /// As in a [rename](super::rename::Request).
    pub include: &'a [String],
    pub skip: &'a [String],
}

/// Its public fields are fit to print.
#[derive(Serialize)]
pub struct Move {
    pub symbol: String,
    pub from: String,
    pub to: String,
    #[serde(flatten)]
    pub change: Change,
}

struct Mover<'g, 'a> {
    graph: &'g Graph<'a>,
    id: SymbolId,
    name: &'a str,
    is_python: bool,
    specifiers: Specifiers<'g, 'a>,
    home: Draft,
    target: Draft,
    /// The definition's statements in `home`: more than one if it has overloads.
    extent: Range<usize>,
    /// The other files that may use it, by path.
    others: BTreeMap<String, Draft>,
}

pub fn plan(graph: &Graph, worktree: &Worktree, request: &Request) -> Result<Move> {
    let id = chosen(graph, worktree, request.symbol)?;
    let name = graph.symbol(id).name.as_str();
    let home = Draft::open(graph, id.file)?;
    let target = open_target(graph, worktree, request.file, &home)?;
    let mut mover = Mover {
        graph,
        id,
        name,
        is_python: graph.family(id.file) == Family::Python,
        specifiers: Specifiers::new(graph, &home, &target),
        extent: definition::extent(&home, name)?,
        home,
        target,
        others: BTreeMap::new(),
    };
    let (from, to) = (shown(&mover.home.path), shown(&mover.target.path));
    let found = leftovers::search(graph, worktree, name)?;
    let is_kept =
        mover.carry_out(&found).with_context(|| format!("cannot move `{}` to {to}", shown(name)))?;

    let mut choices = Choices::new(worktree, request.include, request.skip);
    let mut change = Change::default();
    let unanalysed = mover.list_doubts(worktree, &found, is_kept, &mut choices, &mut change)?;
    choices.check_all_used()?;
    // The new copy is written before the old one is taken away.
    for draft in [&mover.target].into_iter().chain(mover.others.values()).chain([&mover.home]) {
        let site = describer(&draft.path, &draft.text);
        change.sites.extend(draft.sites().map(|place| site(&place, None)));
        draft.edit()?.into_iter().for_each(|edit| change.add(edit, Reach::Shown));
    }
    unanalysed.into_iter().for_each(|(edit, reach)| change.add(edit, reach));
    Ok(Move { symbol: shown(name), from, to, change })
}

impl Mover<'_, '_> {
    /// Returns whether the old module still has the name, by an import.
    fn carry_out(&mut self, found: &leftovers::Found) -> Result<bool> {
        self.check_target()?;
        self.bring_needs()?;
        self.place_definition()?;
        let is_kept = self.leave_home()?;
        self.redirect_users(found, is_kept)?;
        self.refuse_cycles()?;
        Ok(is_kept)
    }
}

fn chosen(graph: &Graph, worktree: &Worktree, text: &str) -> Result<SymbolId> {
    let Selection::Symbols(mut named) = graph.select(worktree, text)? else {
        bail!("`{}` is a file or folder; name a symbol in it, as PATH:NAME", shown(text));
    };
    let is_top_level = |id: &SymbolId| super::names::is_top_level(graph.symbol(*id));
    ensure!(
        named.iter().any(is_top_level),
        "`{}` is not at the top level of its file, so it cannot be moved",
        shown(text)
    );
    named.retain(is_top_level);
    let [id] = named[..] else { bail!("{}", graph.explain_ambiguity(text, &named)) };
    let file = graph.index.file(id.file);
    ensure!(
        file.language.is_some_and(|language| is_module(&file.path, language)),
        "ctx moves definitions between Python, TypeScript and JavaScript modules, and {} is none",
        shown(&file.path)
    );
    ensure!(!graph.is_private(id), "it is in a <private> span, which a move would take it out of");
    Ok(id)
}

fn is_module(path: &str, language: Language) -> bool {
    matches!(language, Language::Python | Language::TypeScript | Language::Tsx | Language::JavaScript)
        && !index::source::is_notebook(path)
        && ![".pyi", ".d.ts", ".d.mts", ".d.cts"].iter().any(|ending| path.ends_with(ending))
}

fn open_target(graph: &Graph, worktree: &Worktree, written: &str, home: &Draft) -> Result<Draft> {
    let whole = files::inside(&worktree.root, files::resolve(&worktree.cwd.join(written)))?;
    let path = join("", &worktree.relative(&whole));
    let name = shown(&path);
    ensure!(path != home.path, "it is in {name} already");
    let language = Language::of(path.as_ref()).filter(|language| is_module(&path, *language));
    let is_typed = |language| matches!(language, Language::TypeScript | Language::Tsx);
    let fits = |language: &Language| {
        language.family() == home.language.family() && is_typed(*language) == is_typed(home.language)
    };
    let Some(language) = language.filter(fits) else {
        bail!(
            "{name} is no {} module; name a file with an extension like that of {}",
            home.language.name(),
            shown(&home.path)
        );
    };
    if let Some(file) = graph.index.find(&path) {
        return Draft::open(graph, file);
    }
    let is_left_out = worktree.withholds(&path)
        || Skip::by_name(&path, 0).is_some()
        || path.split('/').any(|name| FOREIGN.contains(&name))
        || index::globs(&worktree.excluded)?.is_match(&path);
    ensure!(
        !is_left_out && whole.symlink_metadata().is_err(),
        "{name} is left out of the index: it is ignored, denied, secret, generated or too large"
    );
    Ok(Draft::new_beside(home, path, language))
}
