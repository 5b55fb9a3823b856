//! What the editor shows of a pack and of the worktree. All of it runs as tasks.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use ctx_core::Workspace;
use ctx_core::view::pack::{Packer, Request};
use ctx_text::redact::redact;
use ctx_text::text;

use crate::cmd::ui::look::DIM;
use crate::cmd::ui::widgets::Page;

const MOST_FOUND: usize = 30;

/// Opens the worktree once for many packs. A new one sees the files afresh.
#[derive(Clone, Default)]
pub struct Worktree(Arc<Mutex<Option<Packer>>>);

#[derive(Clone, Default)]
pub struct File {
    pub path: String,
    pub tokens: usize,
    pub is_pinned: bool,
    /// In the pack, but not all of it.
    pub is_partial: bool,
    /// Why it is not all there, although it was asked for.
    pub trouble: Option<String>,
    /// Each with its first line. None for a file that is not in the pack.
    pub excerpts: Vec<(u32, String)>,
}

pub struct Contents {
    pub included: Vec<File>,
    pub suggested: Vec<File>,
    pub tokens: usize,
}

impl Worktree {
    fn with<T>(&self, workspace: &Workspace, read: impl FnOnce(&Packer) -> Result<T>) -> Result<T> {
        let mut packer = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let opened = packer.take().map_or_else(|| Packer::open(workspace), Ok)?;
        read(packer.insert(opened))
    }

    pub fn pack(&self, workspace: &Workspace, request: &Request) -> Result<Contents> {
        self.with(workspace, |packer| {
            let pack = packer.build(request)?;
            let mut included = Vec::new();
            for excerpt in pack.files {
                let file = entry(&mut included, excerpt.path);
                file.tokens += excerpt.tokens;
                (file.is_pinned, file.is_partial) = (excerpt.pinned, excerpt.excerpt_only);
                file.excerpts.push((excerpt.line_start, excerpt.content));
            }
            for snippet in pack.config.into_iter().chain(pack.docs) {
                let whole = packer.index().find(&snippet.path).map(|id| (1, packer.index().file(id).lines));
                let file = entry(&mut included, snippet.path);
                file.tokens += packer.count(&snippet.content);
                file.is_partial = whole != Some((snippet.line_start, snippet.line_end));
                file.excerpts.push((snippet.line_start, snippet.content));
            }
            for left_out in pack.left_out.into_iter().filter(|file| file.lines.is_empty()) {
                let is_pinned = request.files.iter().any(|pin| pin.path == left_out.path);
                let file = entry(&mut included, left_out.path);
                (file.trouble, file.is_pinned) = (Some(left_out.reason), file.is_pinned || is_pinned);
            }
            let suggested = pack.suggested.iter().map(|file| whole(packer, &file.path)).collect();
            Ok(Contents { included, suggested, tokens: pack.total_tokens })
        })
    }

    /// The files that define the name, and then those whose path holds every word, best in the file's own name.
    pub fn find(&self, workspace: &Workspace, wanted: &str) -> Result<Vec<File>> {
        self.with(workspace, |packer| {
            let (index, lower) = (packer.index(), wanted.to_lowercase());
            let (defining, mentioning) =
                (index.files_defining(wanted.trim()), index.files_mentioning(wanted.trim()));
            let holds_all = |text: &str| lower.split_whitespace().all(|word| text.contains(word));
            let rank = |file: &ctx_code::index::File| {
                let path = file.path.to_lowercase();
                let name = path.rsplit('/').next().unwrap_or(&path);
                let ways = [
                    holds_all(name),
                    defining.contains(&file.id),
                    holds_all(&path),
                    mentioning.contains(&file.id),
                ];
                Some((ways.iter().position(|matches| *matches)?, path.len(), file.id))
            };
            let mut ranked: Vec<_> = index.files().iter().filter_map(rank).collect();
            ranked.sort_unstable();
            Ok(ranked.iter().take(MOST_FOUND).map(|(.., id)| whole(packer, &index.file(*id).path)).collect())
        })
    }

    /// What the pack holds of the file or, if nothing, all of it.
    pub fn page(&self, file: &File) -> impl FnOnce(&Workspace) -> Result<Page> + Send + use<> {
        let (worktree, file) = (self.clone(), file.clone());
        move |workspace| {
            let page = Page::default().title(&file.path);
            if let Some(trouble) = file.trouble.as_ref().filter(|_| file.excerpts.is_empty()) {
                return Ok(page.text(&format!("The file {trouble}."), DIM));
            }
            if file.excerpts.is_empty() {
                let source = worktree.with(workspace, |packer| source(packer, &file.path))?;
                return Ok(page.code(1, &redact(&text::printable(&source))));
            }
            Ok(file.excerpts.iter().fold(page, |page, (first, content)| {
                if *first == 1 { page } else { page.text("   ⋮", DIM) }.code(*first, content)
            }))
        }
    }
}

fn entry(files: &mut Vec<File>, path: String) -> &mut File {
    let place = files.iter().position(|file| file.path == path).unwrap_or_else(|| {
        files.push(File { path, ..File::default() });
        files.len() - 1
    });
    &mut files[place]
}

fn whole(packer: &Packer, path: &str) -> File {
    let tokens = source(packer, path).map_or(0, |source| packer.count(&source));
    File { path: path.to_owned(), tokens, ..File::default() }
}

fn source(packer: &Packer, path: &str) -> Result<String> {
    packer.index().text(packer.index().find(path).with_context(|| format!("{path} is gone"))?)
}
