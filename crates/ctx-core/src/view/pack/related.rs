//! The callers, callees and types around the code that was chosen.

use ctx_code::graph::{Edge, EdgeKind, Graph, SymbolId, SymbolKind};
use ctx_code::index::CodeIndex;
use ctx_text::redact;
use rustc_hash::FxHashMap;

use super::Ranked;
use super::draft::{ListLine, PackDraft};
use super::model::{Dependency, Pack, PackSymbol};
use super::rank::Candidate;
use super::request::Method;

/// How many passages have their references followed.
const FOLLOWED: usize = 12;
/// How many definitions have their callers sought, and in how many files each.
const CALLED: usize = 2;
const CALLER_FILES: usize = 4;
/// The longest neighbour that is shown whole, and how many are.
const LONGEST_BODY: u32 = 40;
const BODIES: usize = 8;
const SIGNATURES: usize = 40;

pub struct Neighbours<'a> {
    index: &'a CodeIndex,
    graph: Graph<'a>,
    ranked: &'a Ranked,
    /// The definitions that were chosen, then those of pinned files. Likeliest first.
    own: Vec<SymbolId>,
    /// Those that they use or are used by, most important first.
    neighbours: Vec<SymbolId>,
    edges: Vec<Edge>,
}

impl<'a> Neighbours<'a> {
    /// `core` is the passages chosen so far, each as its file and its place in it.
    pub fn find(
        index: &'a CodeIndex,
        ranked: &'a Ranked,
        core: impl Iterator<Item = (&'a Candidate, usize)>,
    ) -> Self {
        let graph = Graph::new(index);
        let mut core: Vec<_> =
            core.filter(|(file, _)| file.outlined).map(|(c, place)| (c.file, &c.passages[place])).collect();
        core.sort_by(|a, b| b.1.chance.total_cmp(&a.1.chance));
        let mut own = Vec::new();
        let chosen = core.iter().flat_map(|&(file, passage)| {
            let inside = graph
                .symbols_in(file)
                .filter(|(_, s)| !s.local && (passage.start..=passage.end).contains(&s.line));
            passage.symbol.map(|index| SymbolId { file, index }).into_iter().chain(inside.map(|(id, _)| id))
        });
        let whole_pins =
            ranked.candidates.iter().filter(|c| c.outlined && ranked.pins.contains(&(c.file, None)));
        let pinned =
            whole_pins.flat_map(|c| graph.symbols_in(c.file)).filter(|(_, s)| !s.local).map(|(id, _)| id);
        let is_public = |id: SymbolId| graph.symbol(id).signature != redact::PRIVATE;
        for id in chosen.chain(pinned).filter(|id| is_public(*id)).take(1000) {
            own.extend((!own.contains(&id)).then_some(id));
        }

        let (mut edges, mut weights) = (Vec::new(), FxHashMap::<SymbolId, f32>::default());
        for &(file, passage) in core.iter().take(FOLLOWED) {
            let mut found = graph.edges_between(file, passage.start, passage.end);
            found.sort_by_key(|edge| edge.to);
            found.dedup_by_key(|edge| (edge.to, edge.kind));
            for edge in found.iter().filter(|edge| !edge.guess) {
                *weights.entry(edge.to).or_default() += passage.chance;
            }
            edges.extend(found);
        }
        let functions = own.iter().filter(|id| graph.symbol(**id).kind == SymbolKind::Function);
        for id in functions.take(if ranked.method == Method::Codegraph { CALLED } else { 0 }) {
            let mut found = graph.edges_to_from_nearest(*id, CALLER_FILES);
            found.retain(|edge| !edge.guess && edge.from.is_some_and(|from| !graph.is_test(from)));
            found.dedup_by_key(|edge| edge.from);
            let chance = core.first().map_or(0.0, |(_, best)| best.chance) / found.len().max(1) as f32;
            found
                .iter()
                .filter_map(|edge| edge.from)
                .for_each(|from| *weights.entry(from).or_default() += chance);
            edges.extend(found);
        }
        let may_show = |id: SymbolId| is_public(id) && (ranked.allowed[id.file] || own.contains(&id));
        edges.retain(|edge| may_show(edge.to) && edge.from.is_none_or(may_show));
        let is_current = |id: &SymbolId| index.is_current(id.file);
        let mut neighbours: Vec<_> = weights
            .keys()
            .copied()
            .filter(|id| ranked.allowed[id.file] && is_public(*id) && is_current(id))
            .collect();
        neighbours.sort_by(|a, b| weights[b].total_cmp(&weights[a]).then(a.cmp(b)));
        Self { index, graph, ranked, own, neighbours, edges }
    }

    /// The definitions of the small types that the code uses.
    pub fn add_types(&self, reserve: usize, draft: &mut PackDraft) {
        self.show(
            self.neighbours.iter().take(BODIES).filter(|id| self.graph.symbol(**id).kind.is_type()),
            reserve,
            draft,
        );
    }

    pub fn add_bodies(&self, reserve: usize, draft: &mut PackDraft) {
        self.show(self.neighbours.iter().take(BODIES), reserve, draft);
    }

    fn show<'b>(&self, ids: impl Iterator<Item = &'b SymbolId>, reserve: usize, draft: &mut PackDraft) {
        for id in ids {
            let symbol = self.graph.symbol(*id);
            if symbol.end_line < symbol.line + LONGEST_BODY {
                draft.show(id.file, (symbol.line, symbol.end_line), reserve);
            }
        }
    }

    /// The heads that excerpts lack, then neighbours, then with room to spare a short guide to what is shown.
    pub fn add_signatures(&self, draft: &mut PackDraft) {
        let is_shown = |id: &SymbolId| draft.shows(id.file, self.graph.symbol(*id).line);
        let (shown, unseen): (Vec<_>, Vec<_>) = self.own.iter().copied().partition(is_shown);
        let (first, later) = unseen.split_at(unseen.len().min(3));
        let neighbours =
            self.neighbours.iter().filter(|id| !is_shown(id) && !unseen.contains(id)).take(SIGNATURES);
        let guide = shown.iter().take(if self.ranked.method == Method::Manual { 0 } else { BODIES });
        let order: Vec<_> = first.iter().chain(neighbours).chain(later).chain(guide).collect();
        let mut misses = 0;
        for id in order {
            misses += usize::from(!draft.add(ListLine::Symbol(self.symbol(*id, true)), 0));
            if misses > 3 {
                break;
            }
        }
    }

    /// What only the JSON says: the symbols in the excerpts, and the edges that were followed.
    pub fn describe(&self, draft: &PackDraft, pack: &mut Pack) {
        let all = self.own.iter().chain(self.neighbours.iter().filter(|id| !self.own.contains(id)));
        let shown = all.filter(|id| draft.shows(id.file, self.graph.symbol(**id).line));
        pack.symbols.extend(shown.map(|id| self.symbol(*id, false)));
        for edge in self.edges.iter().filter(|edge| edge.from != Some(edge.to)) {
            let to = self.graph.describe(edge.to);
            let from_symbol = match edge.from.filter(|_| edge.kind != EdgeKind::Imports) {
                Some(from) => self.graph.describe(from).name,
                None => self.index.file(edge.file).path.clone(),
            };
            let dependency =
                Dependency { from_symbol, to_symbol: to.name, kind: edge.kind, guess: edge.guess };
            pack.dependencies.extend((!pack.dependencies.contains(&dependency)).then_some(dependency));
        }
    }

    fn symbol(&self, id: SymbolId, listed: bool) -> PackSymbol {
        let found = self.graph.describe(id);
        let (name, kind, line) = (found.name, found.kind, found.line);
        let (file_path, signature, documentation) = (found.file_path, found.signature, found.documentation);
        PackSymbol { name, kind, file_path, line, signature, documentation, listed }
    }
}
