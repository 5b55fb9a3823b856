//! Search by words and by meaning, over one index or over all that a workspace may see.

mod candidates;
mod forms;
mod literal;
mod rank;
mod snippet;

use std::cell::LazyCell;
use std::path::PathBuf;

use anyhow::{Context, Result};
use ctx_embed::{Embedder, MAX_TOKENS, Vector};
use serde::Serialize;

use crate::base::background;
use crate::base::project::Registry;
use crate::index::cache::{Found, Index};
use crate::index::model::{self, Availability};
use crate::store::note::{Kind, Note, Outcome};
use crate::{Time, Workspace};

pub use crate::index::cache::Filter;
pub use rank::rank;

/// A query embeds this many new passages itself, in about a second at worst, and leaves more to the catch-up process.
const EMBED_AT_ONCE: usize = 200;

#[derive(Clone, Debug)]
pub struct Query {
    pub text: String,
    pub limit: usize,
    pub filter: Filter,
    /// Also searches the projects that are not linked to this one, and the ambient scope.
    pub all_projects: bool,
    /// The ids of notes to leave out.
    pub except_notes: Vec<String>,
    pub except_thread: Option<String>,
    /// For hooks: weighs fewer candidates, so that the time hardly grows with the prompt or the index.
    pub quick: bool,
}

impl Query {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            limit: 10,
            filter: Filter::default(),
            all_projects: false,
            except_notes: Vec::new(),
            except_thread: None,
            quick: false,
        }
    }
}

/// A note and its best passage. It serializes as a [`Listing`].
#[derive(Clone, Debug)]
pub struct Hit {
    /// With its items and without its text.
    pub note: Note,
    /// The project's name, or `ambient`, `user` or `shared`.
    pub origin: String,
    /// From 0 to 1. It orders the hits of one query; [`Evidence`] tells whether they are any good.
    pub score: f32,
    pub passage: String,
    /// The part of the passage that matched, as one printable line.
    pub snippet: String,
    pub evidence: Evidence,
    pub is_superseded: bool,
}

/// How well a passage matches, on scales that do not depend on the other hits.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Evidence {
    /// `None` if the query or the passage has no vector.
    pub cosine: Option<f32>,
    /// The same for the note's first passage.
    pub opening: Option<f32>,
    /// How many passages were searched.
    pub among: usize,
    /// The share of the query's idf weight that the passage holds, from 0 to 1.
    pub share: f32,
    /// That weight itself: a term that one passage in a thousand holds adds about 7.
    pub weight: f32,
    /// How many different terms of the query it holds.
    pub terms: usize,
    /// Whether it holds, letter for letter, the whole query or an identifier or quotation in it.
    pub exact: bool,
}

/// The fields that `--json` gives for a note.
#[derive(Debug, Serialize)]
pub struct Listing<'a> {
    pub id: &'a str,
    pub kind: Kind,
    pub title: &'a str,
    pub path: &'a PathBuf,
    pub project: &'a str,
    pub date: Option<Time>,
    pub outcome: Outcome,
    pub score: f64,
    pub snippet: &'a str,
}

impl<'a> Listing<'a> {
    pub fn new(note: &'a Note, project: &'a str, score: f32, snippet: &'a str) -> Self {
        let Note { id, kind, title, path, date, outcome, .. } = note;
        let score = (f64::from(score) * 1e4).round() / 1e4;
        Self { id, kind: *kind, title, path, project, date: *date, outcome: *outcome, score, snippet }
    }
}

impl Serialize for Hit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Listing::new(&self.note, &self.origin, self.score, &self.snippet).serialize(serializer)
    }
}

#[derive(Debug)]
pub struct Answer {
    pub hits: Vec<Hit>,
    pub meaning: Availability,
}

/// The best notes for a query, current with every file.
pub fn search(workspace: &Workspace, query: &Query) -> Result<Vec<Hit>> {
    Ok(answer(workspace, query)?.hits)
}

/// Like [`search`], and tells whether meaning had its part.
pub fn answer(workspace: &Workspace, query: &Query) -> Result<Answer> {
    std::thread::scope(|scope| {
        let embed = || model::open(workspace).map(|embedder| (embedder.embed(&query.text), embedder));
        let embedding = scope.spawn(embed);
        let model =
            LazyCell::new(|| embedding.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        let indexes = indexes(workspace, query.all_projects)?;
        indexes[1..].iter().try_for_each(Index::refresh)?;
        indexes[0].refreshed(|| match &*model {
            Ok((vector, embedder)) => answer_by_meaning(&indexes, query, vector, embedder),
            Err(meaning) => Ok(Answer { hits: rank(&indexes, query, None)?, meaning: meaning.clone() }),
        })
    })
}

fn answer_by_meaning(
    indexes: &[Index],
    query: &Query,
    vector: &Vector,
    embedder: &Embedder,
) -> Result<Answer> {
    let (mut hits, is_embedded) = rank_embedded(indexes, query, vector, embedder)?;
    let meaning = match is_embedded {
        true => Availability::Ready,
        false => Availability::Missing("some notes are not embedded yet; run `ctx index`".to_owned()),
    };
    if is_unfamiliar(&query.text, embedder) {
        hits.retain(|Hit { evidence, .. }| {
            evidence.exact || evidence.share >= 0.5 || evidence.cosine.is_none_or(|cosine| cosine >= 0.45)
        });
    }
    Ok(Answer { hits, meaning })
}

/// For commands: first embeds the passages that are new, if they are few. Also tells whether all have their vectors.
pub(crate) fn rank_embedded(
    indexes: &[Index],
    query: &Query,
    vector: &Vector,
    embedder: &Embedder,
) -> Result<(Vec<Hit>, bool)> {
    let attempt = || {
        // Words are current, so a failure here only makes the answer less good.
        let behind =
            indexes.iter().filter(|index| !index.embed_few(embedder, EMBED_AT_ONCE).unwrap_or(false));
        let behind = behind.inspect(|index| drop(background::start_catch_up(index.workspace()))).count();
        anyhow::Ok((rank(indexes, query, Some(vector))?, behind == 0))
    };
    let first = attempt()?;
    // A search that meets damage goes on in a new index, which has no vectors yet.
    if indexes.iter().any(Index::was_replaced) { attempt() } else { Ok(first) }
}

/// Whether the model has to spell the text out in pieces, as it does a code or a typo. Such a text is fairly close to
/// any other that it spells out.
fn is_unfamiliar(text: &str, embedder: &Embedder) -> bool {
    embedder.tokens(text, MAX_TOKENS).len() >= 2 + 3 * text.split_whitespace().count()
}

/// The indexes that a workspace sees, not yet refreshed: its own, then that of the user and shared scopes, then those
/// of linked projects or of all.
pub fn indexes(workspace: &Workspace, all_projects: bool) -> Result<Vec<Index>> {
    let mut indexes = vec![Index::open(workspace)?];
    indexes.extend(Index::open_personal(workspace)?);
    let links = workspace.project.as_ref().map_or(&[][..], |project| &project.links);
    if all_projects || !links.is_empty() {
        for other in others(workspace, |id| all_projects || links.iter().any(|link| link == id))? {
            indexes.push(Index::open(&other)?);
        }
    }
    Ok(indexes)
}

/// The wanted ones among the other projects and the ambient scope.
pub(crate) fn others(workspace: &Workspace, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Workspace>> {
    let is_wanted = |id: &str| id != workspace.id() && is_wanted(id);
    let ambient = crate::base::scope::ambient(workspace);
    let ambient = Some(ambient).filter(|ambient| is_wanted(ambient.id()) && ambient.store().exists());
    let projects =
        Registry::load(&workspace.env)?.projects.into_iter().filter(|project| is_wanted(&project.id));
    projects.map(|project| Workspace::of_project(&workspace.env, &project)).chain(ambient.map(Ok)).collect()
}

/// The note or item that an id, the start of one, or a path stands for, and the index that has it.
pub fn find(workspace: &Workspace, reference: &str, all_projects: bool) -> Result<(Found, Index)> {
    let mut begun: Vec<(Found, Index)> = Vec::new();
    for index in indexes(workspace, all_projects)? {
        index.refresh()?;
        let Some(found) = index.find(reference)? else { continue };
        let id = found.describe().0;
        if id == reference || !id.starts_with(reference) {
            return Ok((found, index));
        }
        if begun.iter().all(|(other, _)| other.describe().0 != id) {
            begun.push((found, index));
        }
    }
    let hint = if all_projects { "" } else { ", and add --all-projects if it is another project's" };
    crate::base::ids::resolve(reference, begun, |(found, _)| found.describe(), |_| false)?
        .with_context(|| format!("no note or item is `{reference}`; look for it with `ctx query`{hint}"))
}

impl Index {
    /// Searches this index as it is, by words and, given the query's vector, by meaning.
    pub fn search(&self, query: &Query, vector: Option<&Vector>) -> Result<Vec<Hit>> {
        rank(std::slice::from_ref(self), query, vector)
    }
}
