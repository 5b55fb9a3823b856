//! Context packs: the lines that a task will need, with what is known about them, inside a budget of tokens.
//!
//! The task is read as evidence (`query`), passages get a chance of being needed (`rank`), and the budget is spent on
//! them (`compose`, `draft`) together with their neighbours in the graph (`related`) and past notes (`memory`).

mod compose;
mod draft;
mod history;
mod memory;
mod model;
mod pages;
mod places;
mod query;
mod rank;
mod rare;
mod related;
mod render;
mod request;
mod stretch;
mod task;
pub mod template;
#[cfg(test)]
mod tests;
mod tokens;
mod unshown;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ctx_code::Denied;
use ctx_code::index::{self, CodeIndex, FileId};
use ctx_text::redact::redact;
use ctx_text::text;

use crate::Workspace;
use crate::base::{ids, scope};
use crate::index::cache::Index;
use crate::state::unfinished;
use crate::store::outbox;
use history::History;
use query::Clues;
use rank::Candidate;
use rare::RareName;
use task::Assignment;
use tokens::Tokens;

pub use model::{Dependency, Excerpt, LeftOut, Pack, PackNote, PackSymbol, Page, Snippet, Suggestion};
pub use pages::PAGE_BYTES;
pub use rank::Explanation;
pub use request::{Format, Method, Pin, Request, Size, Task};
pub use task::named_in as bead_named_in;

/// Agents cut a hook's output at 10,000 bytes, and the hook may have more to say.
const PROMPT_BYTES: usize = 8_000;
const RECENT_FILES: usize = 12;

/// Builds a pack, and keeps it as the current thread's snapshot.
pub fn build(workspace: &Workspace, request: &Request) -> Result<Pack> {
    Packer::open(workspace)?.build_and_keep(request)
}

/// Keeps the pack for the current thread, if there is one. An empty pack does not replace an earlier one.
pub fn save_snapshot(workspace: &Workspace, pack: &Pack) -> Result<()> {
    match unfinished::current(workspace)? {
        Some(thread) if !pack.files.is_empty() => {
            outbox::save(workspace, &thread.pack_snapshot(workspace), &pack.render(Format::Xml))
        }
        _ => Ok(()),
    }
}

/// A quick pack for a bead that a prompt names.
///
/// It uses the code index as it was last left, and gives nothing while there is none: see [`warm`].
pub fn for_prompt(workspace: &Workspace, bead: &str) -> Result<Option<String>> {
    let worktree = scope::for_agent(workspace).worktree();
    let Some(index) = CodeIndex::open_as_is(&worktree)? else {
        crate::base::background::start_catch_up(workspace)?;
        return Ok(None);
    };
    let notes = Index::open(workspace).ok();
    let deadline = Instant::now() + Duration::from_millis(100);
    let notes = notes.filter(|notes| notes.refresh_until(deadline).is_ok());
    let (history, tokens) = (History::kept(&index), Tokens::load(&workspace.env)?);
    let packer = Packer {
        workspace: workspace.clone(),
        denied: worktree.denied,
        index,
        history,
        tokens,
        notes,
        in_hook: true,
    };
    let request = Request {
        task: Some(Task::Bead(bead.to_owned())),
        budget: Size::QUICK,
        most_bytes: Some(PROMPT_BYTES),
        ..Request::default()
    };
    Ok(Some(packer.build(&request)?.render(Format::Xml)))
}

/// Prepares all that [`for_prompt`] needs, in a project that has beads. For the catch-up process.
pub fn warm(workspace: &Workspace) -> Result<()> {
    if task::beads_file(workspace).is_some() { Packer::open(workspace).map(drop) } else { Ok(()) }
}

/// The worktree as it was when opened. Keep one to build many packs quickly, as an editor does.
pub struct Packer {
    workspace: Workspace,
    /// A pack is made for a model, whoever asks for it.
    denied: Denied,
    index: CodeIndex,
    history: History,
    tokens: Tokens,
    notes: Option<Index>,
    in_hook: bool,
}

/// A request, resolved and ranked.
struct Ranked {
    method: Method,
    assignment: Option<Assignment>,
    query: Clues,
    /// Each with its lines, if only some are wanted.
    pins: Vec<(FileId, Option<(u32, u32)>)>,
    refused: Vec<LeftOut>,
    /// For each file, whether it may be shown without being pinned.
    allowed: Vec<bool>,
    rare: Vec<RareName>,
    candidates: Vec<Candidate>,
}

impl Packer {
    pub fn open(workspace: &Workspace) -> Result<Self> {
        Self::open_reporting(workspace, &mut |_, _| {})
    }

    /// `progress` is as for [`CodeIndex::open_reporting`].
    pub fn open_reporting(workspace: &Workspace, progress: &mut dyn FnMut(u64, u64)) -> Result<Self> {
        let worktree = scope::for_agent(workspace).worktree();
        std::thread::scope(|scope| {
            let rest = scope.spawn(|| (Tokens::load(&workspace.env), Index::current(workspace).ok()));
            let index = CodeIndex::open_reporting(&worktree, progress)?;
            let history = History::current(workspace.repo.as_ref(), &index);
            let (tokens, notes) = rest.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok(Self {
                workspace: workspace.clone(),
                denied: worktree.denied,
                index,
                history,
                tokens: tokens?,
                notes,
                in_hook: false,
            })
        })
    }

    /// Leaves the code index to the end of the process, since freeing every outline takes a while.
    pub fn close_before_exit(self) {
        std::mem::forget(self.index);
    }

    pub fn index(&self) -> &CodeIndex {
        &self.index
    }

    /// The cl100k_base tokens in a text.
    pub fn count(&self, text: &str) -> usize {
        self.tokens.count(text)
    }

    /// Builds a pack, and keeps it as the current thread's snapshot.
    pub fn build_and_keep(&self, request: &Request) -> Result<Pack> {
        let pack = self.build(request)?;
        // The pack is what was asked for, and is no worse for a snapshot that cannot be kept.
        let _ = save_snapshot(&self.workspace, &pack);
        Ok(pack)
    }

    /// Builds a pack and stores nothing.
    pub fn build(&self, request: &Request) -> Result<Pack> {
        let least = Size::LEAST.0;
        ensure!(
            request.budget.0 >= least,
            "a budget of {} tokens holds nothing; give {least} or more",
            request.budget.0
        );
        let ranked = self.rank(request)?;
        let query = redact(request.query.trim()).into_owned();
        let mut blank = Pack {
            id: ids::random(),
            created_at: self.workspace.env.now(),
            project_id: self.workspace.id().to_owned(),
            bead_id: ranked.assignment.as_ref().map(|assignment| assignment.id.clone()),
            query: ranked
                .assignment
                .as_ref()
                .map(|task| format!("{query}\n{}", task.text))
                .or(Some(query))
                .map(|query| text::printable(query.trim()).into_owned())
                .filter(|query| !query.is_empty()),
            generation_method: ranked.method,
            budget: request.budget.0,
            ..Pack::default()
        };
        let Some(most) = request.most_bytes.filter(|_| request.format == Format::Json) else {
            return Ok(compose::compose(self, request, &ranked, blank));
        };
        // JSON holds what the XML would and more, so the XML has to be smaller.
        blank.clip_query();
        let mut room = most * 2 / 3;
        loop {
            let request = Request { most_bytes: Some(room), ..request.clone() };
            let pack = compose::compose(self, &request, &ranked, blank.clone());
            let bytes = pack.render(Format::Json).len();
            room = room * most / bytes * 9 / 10;
            if bytes <= most || room < most / 10 {
                return Ok(pack);
            }
        }
    }

    /// The signals behind the ranking.
    pub fn explain(&self, request: &Request) -> Result<Explanation> {
        let ranked = self.rank(request)?;
        Ok(Explanation::new(ranked.rare, ranked.candidates))
    }

    fn rank(&self, request: &Request) -> Result<Ranked> {
        let index = &self.index;
        let assignment = request.task.as_ref().map(|task| task::load(self, task)).transpose()?;
        let text = format!("{}\n{}", request.query, assignment.as_ref().map_or("", |task| &task.search_text));
        let query = Clues::new(&text, index);
        let (only, except) = (index::globs(&request.globs)?, index::globs(&request.exclude)?);
        let is_allowed = |path: &str| (only.is_empty() || only.is_match(path)) && !except.is_match(path);
        let (mut pins, mut refused) = (Vec::new(), Vec::new());
        for pin in &request.files {
            pin.resolve(self, &except, &mut pins, &mut refused)?;
        }
        refused
            .extend(request::skipped_but_wanted(index, &text, |path| !only.is_empty() && is_allowed(path)));

        let fault = assignment.as_ref().and_then(|task| task.fault.as_ref());
        refused.extend(fault.map(|fault| LeftOut::new(".beads", format!("has a fault: {fault}"))));

        let has_task = !text.trim().is_empty();
        let only_pins = !has_task && !request.files.is_empty() && only.is_empty();
        let mut method = request.method.unwrap_or(match (only_pins, has_task) {
            (true, _) => Method::Manual,
            (false, true) => Method::Codegraph,
            (false, false) => Method::Heuristic,
        });
        let is_manual = method == Method::Manual;
        ensure!(
            !is_manual || !request.files.is_empty(),
            "the manual method packs only what is named; add --file PATH"
        );
        let allowed: Vec<_> = index.files().iter().map(|file| !is_manual && is_allowed(&file.path)).collect();
        let touched = assignment.iter().flat_map(|task| &task.files).filter_map(|path| index.find(path));
        let counts = index.term_counts(&query.terms);
        let rare = rare::find(index, &query, &counts, &allowed);
        let candidates = rank::rank(&rank::Inputs {
            index,
            query: &query,
            counts: &counts,
            rare: &rare,
            history: &self.history,
            touched: &touched.collect::<Vec<_>>(),
            recent: &self.recently_changed(),
            pinned: &pins.iter().map(|(file, _)| *file).collect::<Vec<_>>(),
            allowed: &allowed,
            takes_all: !only.is_empty(),
            takes_recent: method == Method::Heuristic,
            has_room: request.budget.0 > Size::default().0,
            by_symbols: method != Method::Heuristic,
        });
        let has_graph = |candidate: &Candidate| index.file(candidate.file).language.is_some();
        if request.method.is_none() && method == Method::Codegraph && !candidates.iter().any(has_graph) {
            method = Method::Heuristic;
        }
        Ok(Ranked { method, assignment, query, pins, refused, allowed, rare, candidates })
    }

    /// The files written since most others were, and since `HEAD` last moved. Asking git would take far longer.
    fn recently_changed(&self) -> Vec<FileId> {
        let mut files: Vec<_> = self.index.files().iter().map(|file| (file.modified, file.id)).collect();
        let middle = files.len() / 2;
        let moved =
            || self.workspace.repo.as_ref()?.git_dir.join("logs/HEAD").metadata().ok()?.modified().ok();
        let since = moved().or_else(|| {
            files.sort_unstable_by(|a, b| b.cmp(a));
            files.get(middle)?.0
        });
        files.retain(|(modified, _)| *modified > since);
        files.sort_unstable_by(|a, b| b.cmp(a));
        files.into_iter().take(RECENT_FILES).map(|(_, id)| id).collect()
    }
}
