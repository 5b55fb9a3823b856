//! What a change reaches: the users of what changed, their users, and so on.

mod changes;
mod distant;
mod render;
mod revision;

use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::paths::stem_of;
use super::{EdgeKind, Graph, Selection, SymbolId, SymbolKind, shown};
use crate::Worktree;
use crate::index::{FileId, Language};

/// Past this many affected symbols the answer is "nearly everything", and the search stops.
pub const MAX_AFFECTED: usize = 5000;
/// Many changed symbols with a common name would each have all the same files searched.
const MAX_SEARCHES: usize = 500_000;
pub const DEFAULT_DEPTH: usize = 3;
const CONSTRUCTORS: [&str; 6] = ["__init__", "__new__", "constructor", "initialize", "init", "__construct"];

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// A symbol, file or folder, as [`Graph::select`] reads it.
    Named(&'a str),
    /// The working tree against a revision.
    Diff(&'a str),
}

#[derive(Clone, Copy)]
pub struct Options {
    /// Without one, symbols are followed for [`DEFAULT_DEPTH`] steps, and tests are sought at any distance.
    pub depth: Option<usize>,
    pub follow_guesses: bool,
}

/// Everything in it is fit to print.
#[derive(Debug, Default, Serialize)]
pub struct Impact {
    /// What changed, at depth 0, and then what that affects, each once and by its shortest, surest way.
    pub nodes: Vec<Node>,
    /// The files with something affected in them, tests aside.
    pub files: Vec<String>,
    /// The files with a changed or affected test, the distant ones last.
    pub tests: Vec<String>,
    /// Those of `tests` that no node leads to.
    pub distant_tests: Vec<String>,
    /// The search stopped at a limit, such as [`MAX_AFFECTED`].
    pub truncated: bool,
}

#[derive(Debug, Serialize)]
pub struct Node {
    /// `None` for a file's top level.
    pub name: Option<String>,
    pub kind: Option<SymbolKind>,
    pub file_path: String,
    /// Where it is defined, at depth 0; else where it uses its cause.
    pub line: u32,
    pub depth: usize,
    /// The place in `nodes` of what it is affected through.
    pub cause: Option<usize>,
    pub relation: Option<EdgeKind>,
    /// Some step on the way here is a guess.
    pub guess: bool,
    pub test: bool,
    /// The diff takes it away.
    pub removed: bool,
}

/// Something that can change.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Item {
    Symbol(SymbolId),
    /// Code outside any symbol.
    TopLevel(FileId),
    /// A whole file, which affects all that import it.
    File(FileId),
    Removed(changes::Removed),
}

/// An item that depends on another.
struct Step {
    item: Item,
    line: u32,
    relation: EdgeKind,
    guess: bool,
}

pub fn impact(graph: &Graph, worktree: &Worktree, subject: Subject, options: Options) -> Result<Impact> {
    let changed = match subject {
        Subject::Diff(revision) => changes::since(graph, worktree, revision)?,
        Subject::Named(text) => match graph.select(worktree, text)? {
            Selection::Symbols(symbols) => {
                symbols.into_iter().flat_map(|id| with_members(graph, id)).collect()
            }
            Selection::Files(files) => files.into_iter().flat_map(|file| whole_file(graph, file)).collect(),
        },
    };
    Ok(spread(graph, changed, options))
}

fn with_members(graph: &Graph, id: SymbolId) -> Vec<Item> {
    let is_member = |member: &SymbolId| {
        graph.symbol(*member).container.as_ref() == Some(&graph.symbol(id).name)
            && graph.owner(*member) == Some(id)
    };
    let members = graph.symbols_in(id.file).map(|(member, _)| member).filter(is_member);
    std::iter::once(id).chain(members).map(Item::Symbol).collect()
}

fn whole_file(graph: &Graph, file: FileId) -> Vec<Item> {
    let symbols = graph.symbols_in(file).filter(|(_, symbol)| !symbol.local).map(|(id, _)| Item::Symbol(id));
    symbols.chain([Item::File(file)]).collect()
}

fn spread(graph: &Graph, mut items: Vec<Item>, options: Options) -> Impact {
    let mut seen = FxHashSet::default();
    items.retain(|item| seen.insert(item.clone()));
    let mut impact =
        Impact { nodes: items.iter().map(|item| node(graph, item)).collect(), ..Impact::default() };
    let (changed, mut level) = (items.len(), 0..items.len());
    for depth in 1..=options.depth.unwrap_or(DEFAULT_DEPTH) {
        let mut steps = Vec::new();
        for cause in level.clone() {
            let is_spent = cause - level.start == MAX_AFFECTED || graph.searches.get() > MAX_SEARCHES;
            if steps.len() > 4 * MAX_AFFECTED || is_spent {
                impact.truncated = true;
                break;
            }
            let found =
                dependants(graph, &items[cause]).into_iter().filter(|step| !seen.contains(&step.item));
            steps.extend(
                found.map(|step| (cause, Step { guess: step.guess || impact.nodes[cause].guess, ..step })),
            );
        }
        steps.sort_by_key(|(_, step)| (step.guess, step.relation == EdgeKind::Imports));
        let mut reached: FxHashSet<_> = items.iter().filter_map(Item::file).collect();
        for (cause, step) in steps.into_iter().filter(|(_, step)| options.follow_guesses || !step.guess) {
            // An import says nothing new about a file that is affected in another way.
            let is_new_file = step.item.file().is_some_and(|file| reached.insert(file));
            if (step.relation == EdgeKind::Imports && !is_new_file) || !seen.insert(step.item.clone()) {
                continue;
            }
            if items.len() - changed == MAX_AFFECTED {
                impact.truncated = true;
                break;
            }
            let (line, relation, guess) = (step.line, Some(step.relation), step.guess);
            impact.nodes.push(Node {
                line,
                depth,
                cause: Some(cause),
                relation,
                guess,
                ..node(graph, &step.item)
            });
            items.push(step.item);
        }
        level = level.end..items.len();
        if level.is_empty() || impact.truncated {
            break;
        }
    }
    let paths = |is_listed: fn(&Node) -> bool| {
        let paths: BTreeSet<_> =
            impact.nodes.iter().filter(|node| is_listed(node)).map(|node| node.file_path.clone()).collect();
        Vec::from_iter(paths)
    };
    (impact.files, impact.tests) =
        (paths(|node| node.depth > 0 && !node.test), paths(|node| node.test && !node.removed));
    if options.depth.is_none() && !impact.truncated {
        let (files, truncated) = distant::tests(graph, items, options);
        let paths = files.into_iter().map(|file| shown(graph.path(file)));
        impact.distant_tests = paths.filter(|path| impact.tests.binary_search(path).is_err()).collect();
        impact.tests.extend_from_slice(&impact.distant_tests);
        impact.truncated = truncated;
    }
    impact
}

fn dependants(graph: &Graph, item: &Item) -> Vec<Step> {
    let id = match item {
        Item::Symbol(id) => *id,
        // A component's top level is what its importers show.
        Item::TopLevel(file) if graph.index.file(*file).language.is_some_and(Language::is_component) => {
            return importers(graph, *file);
        }
        Item::TopLevel(_) => return Vec::new(),
        Item::File(file) => return importers(graph, *file),
        Item::Removed(removed) => return removed.users(graph),
    };
    let symbol = graph.symbol(id);
    let mut edges = graph.edges_to(id);
    // A call of the method that it overrides may end up here.
    edges.extend(graph.overridden_by(id).into_iter().flat_map(|upper| graph.edges_to(upper)));
    let is_constructor =
        CONSTRUCTORS.contains(&symbol.name.as_str()) || symbol.container.as_ref() == Some(&symbol.name);
    if let Some(class) = graph.owner(id).filter(|_| is_constructor) {
        edges.extend(graph.edges_to(class).into_iter().filter(|edge| edge.kind != EdgeKind::Uses));
    }
    let uses = edges.into_iter().map(|edge| Step {
        item: Item::at(graph, edge.file, edge.from),
        line: edge.line,
        relation: edge.kind,
        guess: edge.guess,
    });
    let overriding = graph.overriding(id).into_iter().map(|lower| Step {
        item: Item::Symbol(lower),
        line: graph.symbol(lower).line,
        relation: EdgeKind::Implements,
        guess: false,
    });
    let autousing = graph.files_autousing(id).into_iter().map(|file| Step {
        item: Item::TopLevel(file),
        line: 1,
        relation: EdgeKind::Uses,
        guess: false,
    });
    uses.chain(overriding).chain(autousing).collect()
}

fn importers(graph: &Graph, file: FileId) -> Vec<Step> {
    let step = |importer: FileId| {
        let imports = &graph.outline(importer).imports;
        let import = imports
            .iter()
            .find(|import| import.source.contains(stem_of(graph.path(file))))
            .or(imports.first());
        let line = import.map_or(1, |import| import.line);
        Step { item: Item::TopLevel(importer), line, relation: EdgeKind::Imports, guess: false }
    };
    graph.importers(file).iter().copied().map(step).collect()
}

impl Item {
    /// The symbol that other code can name: a function's inner helpers and constants count as the function.
    fn at(graph: &Graph, file: FileId, symbol: Option<SymbolId>) -> Self {
        let outer = |id: &SymbolId| graph.symbol(*id).parent.map(|index| SymbolId { file, index });
        let around: Vec<_> = std::iter::successors(symbol, outer).collect();
        let outermost_local = around.iter().rposition(|id| graph.symbol(*id).local);
        around
            .get(outermost_local.map_or(0, |local| local + 1))
            .map_or(Self::TopLevel(file), |id| Self::Symbol(*id))
    }

    fn file(&self) -> Option<FileId> {
        match self {
            Self::Symbol(id) => Some(id.file),
            Self::TopLevel(file) | Self::File(file) => Some(*file),
            Self::Removed(_) => None,
        }
    }
}

fn node(graph: &Graph, item: &Item) -> Node {
    let (name, kind, path, line, test) = match item {
        Item::Symbol(id) => {
            let symbol = graph.symbol(*id);
            (
                Some(graph.shown_name(*id)),
                Some(symbol.kind),
                graph.path(id.file),
                symbol.line,
                graph.is_test(*id),
            )
        }
        Item::TopLevel(file) | Item::File(file) => {
            (None, None, graph.path(*file), 1, graph.index.file(*file).is_test())
        }
        Item::Removed(removed) => (
            Some(removed.qualified_name.clone()),
            Some(removed.kind),
            removed.path.as_str(),
            removed.line,
            false,
        ),
    };
    Node {
        name: name.as_deref().map(shown),
        kind,
        file_path: shown(path),
        line,
        depth: 0,
        cause: None,
        relation: None,
        guess: false,
        test,
        removed: matches!(item, Item::Removed(_)),
    }
}
