//! Renaming a definition everywhere that it is used.
//!
//! The graph alone cannot show that nothing was missed. So every place where the old name stands as a word is
//! judged, and whatever is neither surely the definition nor surely something else is a doubt for the user to settle.

mod apply;
mod clashes;
mod edit;
mod judge;
mod leftovers;

use std::sync::atomic::AtomicBool;

use anyhow::{Result, bail, ensure};
use ctx_fs::files;
use ctx_syntax::{Language, Occurrence};
use ctx_text::{redact, text};
use serde::Serialize;

use super::paths::join;
use super::{Graph, Selection, SymbolId, shown};
use crate::Worktree;
use crate::index::source::is_notebook;
pub use apply::recover;
use edit::FileEdit;
use judge::{Judge, Verdict};
use leftovers::Reach;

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
    pub sites: Vec<Site>,
    pub doubtful: Vec<Site>,
    /// Comments and strings that have the old name among their words. They are left alone.
    pub mentions: Vec<Site>,
    pub patch: String,
    /// A secret near a site, or a file that may not be shown, was left out of the patch, so only [`Rename::apply`] can apply it.
    pub patch_is_redacted: bool,
    #[serde(skip)]
    edits: Vec<FileEdit>,
}

#[derive(Debug, Serialize)]
pub struct Site {
    pub file_path: String,
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<&'static str>,
}

pub fn plan(graph: &Graph, worktree: &Worktree, request: &Request) -> Result<Rename> {
    let targets = targets(graph, worktree, request.old)?;
    let (old, new) = (graph.symbol(targets[0]).name.as_str(), request.new);
    clashes::check_name(graph, &targets, new)?;
    let found = leftovers::search(graph, worktree, old)?;
    let judge = Judge::new(graph, &targets, &found.links);
    let mut choices = Choices::new(worktree, request);
    let mut rename = Rename {
        old: shown(old),
        new: shown(new),
        sites: Vec::new(),
        doubtful: Vec::new(),
        mentions: Vec::new(),
        patch: String::new(),
        patch_is_redacted: false,
        edits: Vec::new(),
    };
    let family = graph.index.file(targets[0].file).language.map(Language::family);
    for (path, reach) in &found.files {
        let path = path.as_str();
        if *reach == Reach::Outside {
            if choices.settle(path, &leftovers::WHOLE_FILE) != Some(Verdict::Unrelated) {
                let reason =
                    "denied to agents or behind a link out of the repository: skip it, and change it by hand";
                rename.doubtful.push(describer(path, "")(&leftovers::WHOLE_FILE, Some(reason)));
            }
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
                None => leftovers::verdict(path, *reach, &occurrence),
            };
            let verdict = match verdict {
                Verdict::Doubtful(_) => choices.settle(path, &occurrence).unwrap_or(verdict),
                sure => sure,
            };
            match verdict {
                Verdict::Rename | Verdict::KeepKey => {
                    let text =
                        if verdict == Verdict::KeepKey { format!("{old}: {new}") } else { new.to_owned() };
                    replacements.push((occurrence, text));
                    rename.sites.push(site(&occurrence, None));
                }
                Verdict::Doubtful(reason) => rename.doubtful.push(site(&occurrence, Some(reason))),
                Verdict::Mention => rename.mentions.push(site(&occurrence, None)),
                Verdict::Unrelated => {}
            }
        }
        if !replacements.is_empty() {
            let edit = FileEdit::new(path, bytes, old, &replacements)?;
            if let Some(file) = file {
                clashes::check_file(graph, &targets, file, &replacements, new, &edit.new_text())?;
            }
            let (patch, is_redacted) =
                if *reach == Reach::Shown { edit.patch() } else { (String::new(), true) };
            rename.patch += &patch;
            rename.patch_is_redacted |= is_redacted;
            rename.edits.push(edit);
        }
    }
    choices.check_all_used()?;
    Ok(rename)
}

impl Rename {
    pub fn file_count(&self) -> usize {
        self.edits.len()
    }

    /// Changes every file or none. Once `stop` is set, it puts back those that it has changed.
    pub fn apply(&self, worktree: &Worktree, stop: &AtomicBool) -> Result<()> {
        ensure!(
            self.doubtful.is_empty(),
            "nothing was changed, because of {}; settle each with --include PATH:LINE or --skip PATH:LINE",
            text::count(self.doubtful.len(), "doubtful site")
        );
        apply::all(worktree, &self.edits, stop)
    }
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
        let line = |id: &SymbolId| {
            let definition = graph.describe(*id);
            format!("\n  {}:{}  {}", definition.file_path, definition.line, definition.signature)
        };
        let list: String = named.iter().take(20).map(line).collect();
        bail!("`{}` has {} definitions; name one as PATH:LINE or TYPE.NAME{list}", shown(old), named.len());
    }
    Ok(targets)
}

/// Redacts the file as a whole, because a secret may span lines.
fn describer(path: &str, source: &str) -> impl Fn(&Occurrence, Option<&'static str>) -> Site {
    let lines = Vec::from_iter(redact::redact(source).lines().map(str::to_owned));
    move |occurrence, reason| Site {
        file_path: shown(path),
        line: occurrence.line,
        column: occurrence.column + 1,
        text: lines
            .get(occurrence.line as usize - 1)
            .map(|line| text::summary(line, 160))
            .unwrap_or_default(),
        reason,
    }
}

/// What the user said about doubtful sites.
struct Choices<'a>(Vec<Choice<'a>>);

struct Choice<'a> {
    written: &'a str,
    /// As the index spells it, if it was written from the working folder.
    from_root: String,
    verdict: Verdict,
    used: bool,
}

impl<'a> Choices<'a> {
    fn new(worktree: &Worktree, request: &Request<'a>) -> Self {
        let choices = |places: &'a [String], verdict| {
            places.iter().map(move |written| {
                let from_root = join("", &worktree.relative(&worktree.cwd.join(written)));
                Choice { written, from_root, verdict, used: written == "all" }
            })
        };
        Self(
            choices(request.skip, Verdict::Unrelated)
                .chain(choices(request.include, Verdict::Rename))
                .collect(),
        )
    }

    fn settle(&mut self, path: &str, occurrence: &Occurrence) -> Option<Verdict> {
        let line = format!("{path}:{}", occurrence.line);
        let exact = format!("{line}:{}", occurrence.column + 1);
        let mut verdict = None;
        for place in [exact.as_str(), &line, path, "all"] {
            for choice in
                self.0.iter_mut().filter(|choice| choice.written == place || choice.from_root == place)
            {
                choice.used = true;
                verdict = verdict.or(Some(choice.verdict));
            }
        }
        verdict
    }

    fn check_all_used(&self) -> Result<()> {
        match self.0.iter().find(|choice| !choice.used) {
            Some(choice) => bail!(
                "there is no doubtful site at {}; run the command without it to list them",
                shown(choice.written)
            ),
            None => Ok(()),
        }
    }
}
