//! What the best files import and the best passages use, among the files that were read. Names are matched as they are written,
//! which is enough for ranking and far quicker than the graph.

use ctx_code::index::{CodeIndex, FileId};
use ctx_syntax::{Outline, Reference};
use rustc_hash::FxHashMap;

use super::signals::{OfFile, OfPassage};
use super::{Candidate, CodePassage, Inputs};
use crate::view::pack::places::{last_part, module_of};

/// How many of the likeliest passages are followed.
const FOLLOWED: usize = 20;

pub fn add(Inputs { index, .. }: &Inputs, candidates: &mut [Candidate]) {
    add_imports(index, candidates);
    add_uses(index, candidates);
}

fn add_imports(index: &CodeIndex, candidates: &mut [Candidate]) {
    let mut chances = FxHashMap::<&str, Vec<(FileId, f32)>>::default();
    for Candidate { file, chance, .. } in candidates.iter().filter(|candidate| candidate.outlined) {
        for import in &index.outline(*file).imports {
            for name in import.source.rsplit(['.', '/']).take(1).chain([&*import.name]) {
                chances.entry(name).or_default().push((*file, *chance));
            }
        }
    }
    for Candidate { file, path, signals, .. } in candidates {
        let mut importers = chances.get(last_part(module_of(path))).cloned().unwrap_or_default();
        importers.dedup();
        signals[OfFile::Imported] =
            importers.iter().filter(|(from, _)| from != file).map(|(_, chance)| chance).sum();
    }
}

fn add_uses(index: &CodeIndex, candidates: &mut [Candidate]) {
    let mut best: Vec<_> = (candidates.iter().filter(|candidate| candidate.outlined))
        .flat_map(|candidate| candidate.passages.iter().map(|passage| (candidate.file, passage)))
        .collect();
    if best.len() > FOLLOWED {
        best.select_nth_unstable_by(FOLLOWED, |a, b| b.1.chance.total_cmp(&a.1.chance));
    }
    // For each name, the file and the chance of each best passage that uses it.
    let mut uses = FxHashMap::<&str, Vec<(FileId, f32)>>::default();
    for (file, passage) in best.into_iter().take(FOLLOWED) {
        let outline = index.outline(file);
        let mut names: Vec<_> =
            references(outline, passage).iter().map(|used| outline.name(used.name)).collect();
        names.sort_unstable();
        names.dedup();
        for name in names {
            let namesakes = index.files_defining(name).len().max(1);
            uses.entry(name).or_default().push((file, passage.chance / namesakes as f32));
        }
    }
    for Candidate { file, passages, signals, .. } in candidates {
        for passage in passages {
            let name = passage.symbol.map(|symbol| &*index.outline(*file).symbols[symbol as usize].name);
            let Some(uses) = name.and_then(|name| uses.get(name)) else { continue };
            let from_afar: f32 = uses.iter().filter(|(from, _)| from != file).map(|(_, chance)| chance).sum();
            passage.signals[OfPassage::UsedByBest] =
                uses.iter().map(|(_, chance)| chance).sum::<f32>().sqrt();
            signals.raise(OfFile::UsedByBest, from_afar.sqrt());
        }
    }
}

pub fn references<'a>(outline: &'a Outline, passage: &CodePassage) -> &'a [Reference] {
    let before = |line: u32| outline.references.partition_point(|reference| reference.line < line);
    outline.references.get(before(passage.start)..before(passage.end + 1)).unwrap_or_default()
}
