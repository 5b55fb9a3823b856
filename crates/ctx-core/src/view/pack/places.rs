//! The files that a task's text names: by a path, a module path or a stack frame.

use std::sync::LazyLock;

use ctx_code::index::{CodeIndex, FileId};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

/// A module is more often named for being used than for being wrong.
const MODULE_PATH: f32 = 0.4;

#[derive(Debug, PartialEq)]
pub struct Mention {
    pub file: FileId,
    pub line: Option<u32>,
    /// The function of a stack frame. It outlasts the line number when the file has changed.
    pub function: Option<String>,
    /// From 0 to 1: lower for an ambiguous path, and for a frame far from the fault.
    pub strength: f32,
    /// Named by a path that fits no other file, and not as one frame of a trace.
    pub is_meant: bool,
}

/// A path or dotted name, then perhaps a line as Python, PHP, .NET and most other runtimes and compilers write it.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let path = r"((?:[^\x00-\x7f]|[0-9A-Za-z_@+\[\]./\\-])+)";
    let line = r#"(?:", line |:line | on line |#L|:|\()([0-9]{1,7})(?:, in ([0-9A-Za-z_]+))?"#;
    Regex::new(&format!("{path}(?:{line})?")).expect("the pattern is valid")
});

pub fn mentions(text: &str, index: &CodeIndex) -> Vec<Mention> {
    let is_place =
        |word: &str| word.trim_end_matches('.').contains(['.', '/', '\\']) || word.ends_with("file");
    if !text.split_whitespace().any(is_place) {
        return Vec::new();
    }
    let mut by_stem: FxHashMap<&str, Vec<FileId>> = FxHashMap::default();
    for file in index.files() {
        by_stem.entry(last_part(module_of(&file.path))).or_default().push(file.id);
    }
    let places: Vec<_> = PLACE.captures_iter(text).filter(|place| is_place(&place[1])).collect();
    let mut found = Vec::new();
    let mut frames = 0.0_f32;
    // Python prints the innermost frame last, and other runtimes print it first.
    let innermost_first: Vec<_> =
        if text.contains("\", line ") { places.iter().rev().collect() } else { places.iter().collect() };
    for place in innermost_first {
        let (files, is_path) = files_named(&place[1].replace('\\', "/"), &by_stem, index);
        let line = place.get(2).and_then(|line| line.as_str().parse().ok());
        let is_meant = is_path && files.len() == 1 && line.is_none();
        let mut strength = if is_path { 1.0 } else { MODULE_PATH } / files.len() as f32;
        if line.is_some() && !files.is_empty() {
            frames += 1.0;
            strength /= frames.sqrt();
        }
        let function = place.get(3).map(|name| name.as_str().to_owned());
        found.extend(files.into_iter().map(|file| Mention {
            file,
            line,
            function: function.clone(),
            strength,
            is_meant,
        }));
    }
    // A list of files, as in a pasted log or settings, says less about each.
    let listed: FxHashSet<_> =
        found.iter().filter(|mention| mention.line.is_none()).map(|mention| mention.file).collect();
    for mention in found.iter_mut().filter(|mention| mention.line.is_none()) {
        mention.strength /= (listed.len() as f32 / 2.0).sqrt().max(1.0);
    }
    found
}

/// The files that share the longest ending with a path, or else with a dotted module name, and whether it was a path.
fn files_named(
    written: &str,
    by_stem: &FxHashMap<&str, Vec<FileId>>,
    index: &CodeIndex,
) -> (Vec<FileId>, bool) {
    let written = written.trim_end_matches('.');
    let best = |wanted: &str, stem: &str, view: fn(&str) -> &str, least: usize| {
        let shared = |id: &FileId| {
            let parts = view(&index.file(*id).path).rsplit('/').zip(wanted.rsplit('/'));
            parts.take_while(|(a, b)| a == b).count()
        };
        let files = by_stem.get(stem).map_or(&[][..], Vec::as_slice);
        let most = files.iter().map(shared).max().filter(|most| *most >= least)?;
        let mut files: Vec<_> = files.iter().copied().filter(|id| shared(id) == most).collect();
        if let Some(exact) = files.iter().find(|id| view(&index.file(**id).path) == wanted) {
            files = vec![*exact];
        }
        // A longer path that shares only its file name is some other project's file.
        let is_whole = files.iter().any(|id| view(&index.file(*id).path).split('/').count() == most);
        (is_whole || most >= wanted.split('/').count().min(2)).then_some(files)
    };
    let module = written.replace('.', "/");
    let as_module = || {
        let mut prefixes =
            std::iter::successors(Some(module.as_str()), |path| Some(path.rsplit_once('/')?.0));
        prefixes.find_map(|prefix| best(prefix, last_part(prefix), without_extension, 2))
    };
    match best(written, last_part(module_of(written)), |path| path, 1) {
        Some(files) => (files, true),
        None => (as_module().unwrap_or_default(), false),
    }
}

/// The path by which code imports the file: without its extension, and without a name such as `index`.
pub fn module_of(path: &str) -> &str {
    let path = without_extension(path);
    match path.rsplit_once('/') {
        Some((folder, "index" | "mod" | "__init__")) => folder,
        _ => path,
    }
}

fn without_extension(path: &str) -> &str {
    let dot = last_part(path).rfind('.').filter(|dot| *dot > 0);
    dot.map_or(path, |dot| &path[..path.len() - last_part(path).len() + dot])
}

pub fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
