//! The decisions, dead ends and rules about the task or the packed lines.

use ctx_code::index::{self, Purpose, terms};
use ctx_syntax::SymbolKind;
use ctx_text::{markdown, text, words};

use super::draft::{PackDraft, Presentation};
use super::model::PackNote;
use super::places::{last_part, module_of};
use super::{Packer, Ranked};
use crate::index::cache::Filter;
use crate::store::note::{self, Kind, Note, Role, State};
use crate::view::learn::{Rule, rules};

const ROLES: &[Role] = &[Role::Failed, Role::Decision, Role::Constraint, Role::Learning];
/// How many of the first files have their notes looked up, and how many notes are read for each.
const FILES: usize = 8;
const NOTES_A_FILE: usize = 12;
/// How many of the newest notes are searched for a packed file's name.
const RECENT_NOTES: usize = 150;
const MOST: usize = 12;
const LONGEST: usize = 320;
/// The least relevance of a file that the task is likely to change.
const LIKELY: f64 = 0.5;
/// The least weight of a word that the task really uses, as against a respelling or a word such as "fix".
const SAID: f32 = 0.9;

/// A packed file, as a reason to give a note.
struct PackedFile<'a> {
    path: &'a str,
    /// The functions and types of which something is shown.
    definitions: Vec<&'a str>,
    /// It shows more than imports and exports, which all kinds of work change.
    has_substance: bool,
    is_likely: bool,
    is_mostly_shown: bool,
}

impl<'a> PackedFile<'a> {
    fn new(packer: &'a Packer, draft: &PackDraft, standing: &Presentation) -> Self {
        let file = packer.index.file(standing.file);
        let definitions: Vec<_> = (packer.index.outline(file.id).symbols.iter())
            .filter(|symbol| !symbol.local && (symbol.kind == SymbolKind::Function || symbol.kind.is_type()))
            .filter(|symbol| (symbol.line..=symbol.end_line).any(|line| draft.shows(file.id, line)))
            .map(|symbol| symbol.name.as_str())
            .collect();
        let is_likely = standing.relevance >= LIKELY;
        let is_hub = || is_entry_of_folder(&file.path) || !packer.index.outline(file.id).imports.is_empty();
        let has_substance = standing.pinned || !definitions.is_empty() || (is_likely && !is_hub());
        let is_mostly_shown = draft.share_shown(file.id) >= 0.5;
        Self { path: &file.path, definitions, has_substance, is_likely, is_mostly_shown }
    }
}

/// Most telling first. `standings` has the likeliest file first.
pub fn about(
    packer: &Packer,
    ranked: &Ranked,
    draft: &PackDraft,
    standings: &[Presentation],
) -> Vec<PackNote> {
    let Some(index) = packer.notes.as_ref().filter(|_| !standings.is_empty()) else { return Vec::new() };
    let paths: Vec<_> = standings.iter().map(|standing| &*packer.index.file(standing.file).path).collect();
    let items =
        |filter: Filter, limit| index.items(ROLES, Some(State::Open), &filter, limit).unwrap_or_default();
    let mut notes = items(Filter::default(), RECENT_NOTES);
    for path in paths.iter().take(FILES) {
        notes.extend(items(Filter { file: Some((*path).to_owned()), ..Filter::default() }, NOTES_A_FILE));
    }
    let weight = |place: Option<usize>| place.map_or(0.0, |place| 1.0 / (1.0 + place as f32 / 2.0));
    let naming = |text: &str| weight(paths.iter().position(|path| names(text, path, packer)));
    let packed: Vec<_> = standings.iter().map(|standing| PackedFile::new(packer, draft, standing)).collect();
    let first = |fits: &dyn Fn(&PackedFile) -> bool| weight(packed.iter().position(fits));
    let shared_words = |text: &str| {
        let mut places = Vec::new();
        terms::each(text, |term| places.extend(ranked.query.place(term)));
        places.sort_unstable();
        places.dedup();
        places.iter().filter(|place| ranked.query.weights[**place].all >= SAID).count()
    };
    // How surely an item is about the packed lines or the task. That its work changed a packed file is not enough.
    let bearing = |note: &Note, text: &str| {
        let changed = |file: &PackedFile| note.files.iter().any(|path| path == file.path);
        let identifiers: Vec<_> = terms::identifiers(text).filter(|name| reads_as_code(name, text)).collect();
        let by_name = match ranked.rare.iter().any(|rare| identifiers.contains(&&*rare.name)) {
            true => 1.0,
            false => first(&|file| file.definitions.iter().any(|name| identifiers.contains(name))),
        };
        let by_path = first(&|file| {
            file.has_substance && (file.is_likely || file.is_mostly_shown) && names(text, file.path, packer)
        });
        let is_elsewhere = |path: &String| Purpose::of(path) == Purpose::Source && !paths.contains(&&**path);
        let shared = shared_words(text);
        let by_work = match shared {
            0 if note.files.iter().any(is_elsewhere) => 0.0,
            0 => first(&|file| file.has_substance && file.is_likely && file.is_mostly_shown && changed(file)),
            1 => first(&|file| file.has_substance && file.is_likely && changed(file)),
            _ => first(&|file| changed(file) || names(text, file.path, packer)),
        };
        // The more files a piece of work changed, the less its notes say about any one.
        let by_work = by_work / (note.files.len().max(1) as f32).sqrt();
        (by_name + by_path + by_work) * (0.3 + shared as f32 / (shared as f32 + 2.0))
    };

    let workspace = &packer.workspace;
    let may_show = |note: &&Note| packer.denied.source(&workspace.root.join(&note.path)).is_none();
    // Anybody may have written a file of the repository, so its orders are given as the file's.
    let file_of =
        |note: &Note| (!note.path.starts_with(&workspace.env.store)).then(|| workspace.relative(&note.path));

    let mut found = Vec::new();
    for note in notes.iter().filter(may_show).filter(|note| note.kind != Kind::Rule) {
        for item in &note.items {
            let score = bearing(note, &item.text) * if item.role == Role::Failed { 1.3 } else { 1.0 };
            let text = match (item.role, file_of(note)) {
                (Role::Constraint, Some(file)) => format!("{file} says: {}", item.text),
                _ => item.text.clone(),
            };
            found.push((score, item.id.clone(), item.role, text, note.date));
        }
    }
    // The paths of a rule that the user accepted are kept beside its note.
    let accepted = rules::load(workspace).unwrap_or_default();
    let rules = index.notes(&Filter { kinds: vec![Kind::Rule], ..Filter::default() }, RECENT_NOTES);
    for rule in rules.unwrap_or_default().iter().filter(may_show).filter(|rule| !is_retired(rule)) {
        let whole = index.text(&rule.id).ok().flatten().unwrap_or_default();
        let body = note::body(&whole);
        let statement = markdown::outside_code(body).find(|line| !line.text.is_empty() && !line.is_heading());
        let statement = statement.map_or(&*rule.title, |line| line.raw).to_owned();
        let covered = index::globs(&patterns(rule, &accepted))
            .ok()
            .and_then(|set| paths.iter().position(|path| set.is_match(path)));
        let (standing, role, text) = match file_of(rule) {
            Some(file) => {
                (1.0, Role::Learning, format!("{file}, which the user has not accepted, says: {statement}"))
            }
            None => (2.0, Role::Constraint, statement),
        };
        found.push((standing * (weight(covered) + naming(body)), rule.id.clone(), role, text, rule.date));
    }
    found.retain(|(score, ..)| *score > 0.05);
    found.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.4.cmp(&a.4)));
    let mut kept: Vec<PackNote> = Vec::new();
    for (_, id, role, text, date) in found {
        let text = text::summary(&text, LONGEST);
        if kept.len() < MOST && !kept.iter().any(|known| known.text.eq_ignore_ascii_case(&text)) {
            kept.push(PackNote { id, role, text, date });
        }
    }
    kept
}

/// Whether the text has the path, or the file's name if no other file has that name.
fn names(text: &str, path: &str, packer: &Packer) -> bool {
    let name = last_part(path);
    let stands_alone = |wanted: &str| {
        let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
        let mut places = text.match_indices(wanted).map(|(at, _)| (&text[..at], &text[at + wanted.len()..]));
        places.any(|(before, after)| !before.ends_with(is_part) && !after.starts_with(is_part))
    };
    let is_unique = || packer.index.files().iter().filter(|file| last_part(&file.path) == name).count() == 1;
    path.contains(['.', '/']) && stands_alone(name) && (stands_alone(path) || is_unique())
}

/// Whether it is the `__init__.py`, `index.ts` or the like that stands for its folder.
fn is_entry_of_folder(path: &str) -> bool {
    path.rsplit_once('/').is_some_and(|(folder, _)| folder == module_of(path))
}

/// A definition may be called `open` or `total`, and a note that has such a word need not mean it.
fn reads_as_code(name: &str, text: &str) -> bool {
    let mut parts = 0;
    words::split(name, |_| parts += 1);
    parts > 1 || text.contains(&format!("`{name}`")) || text.contains(&format!("{name}("))
}

fn is_retired(rule: &Note) -> bool {
    rule.fields.get("status").is_some_and(|status| status.eq_ignore_ascii_case("retired"))
}

/// The files and globs that a rule is for.
fn patterns(rule: &Note, accepted: &[Rule]) -> Vec<String> {
    let listed = rule.fields.get("paths").into_iter().flat_map(|paths| paths.split(", "));
    let accepted = accepted.iter().filter(|known| known.id == rule.id).flat_map(|known| &known.paths);
    listed.map(str::to_owned).chain(rule.files.iter().chain(accepted).cloned()).collect()
}
