//! The decisions, dead ends and rules that touch the packed files.

use ctx_code::index::{self, terms};
use ctx_text::{markdown, text};

use super::model::PackNote;
use super::query::last_part;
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

/// Most telling first. `paths` has the likeliest file first.
pub fn about(packer: &Packer, paths: &[&str], ranked: &Ranked) -> Vec<PackNote> {
    let Some(index) = packer.notes.as_ref().filter(|_| !paths.is_empty()) else { return Vec::new() };
    let items =
        |filter: Filter, limit| index.items(ROLES, Some(State::Open), &filter, limit).unwrap_or_default();
    let mut notes = items(Filter::default(), RECENT_NOTES);
    for path in paths.iter().take(FILES) {
        notes.extend(items(Filter { file: Some((*path).to_owned()), ..Filter::default() }, NOTES_A_FILE));
    }
    let weight = |place: Option<usize>| place.map_or(0.0, |place| 1.0 / (1.0 + place as f32 / 2.0));
    let naming = |text: &str| weight(paths.iter().position(|path| names(text, path, packer)));
    let on_topic = |text: &str| {
        let mut shared = 0.0_f32;
        terms::each(text, |term| {
            shared += ranked.query.place(term).map_or(0.0, |at| ranked.query.weights[at].all)
        });
        shared / (shared + 2.0)
    };

    let workspace = &packer.workspace;
    let may_show = |note: &&Note| packer.denied.source(&workspace.root.join(&note.path)).is_none();
    // Anybody may have written a file of the repository, so its orders are given as the file's.
    let file_of =
        |note: &Note| (!note.path.starts_with(&workspace.env.store)).then(|| workspace.relative(&note.path));

    let mut found = Vec::new();
    for note in notes.iter().filter(may_show).filter(|note| note.kind != Kind::Rule) {
        // The more files a piece of work changed, the less its notes say about any one.
        let changed = weight(paths.iter().position(|path| note.files.iter().any(|file| file == path)));
        let changed = changed / (note.files.len().max(1) as f32).sqrt();
        for item in &note.items {
            let touches = changed + naming(&item.text);
            let score =
                touches * (0.3 + on_topic(&item.text)) * if item.role == Role::Failed { 1.3 } else { 1.0 };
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

fn is_retired(rule: &Note) -> bool {
    rule.fields.get("status").is_some_and(|status| status.eq_ignore_ascii_case("retired"))
}

/// The files and globs that a rule is for.
fn patterns(rule: &Note, accepted: &[Rule]) -> Vec<String> {
    let listed = rule.fields.get("paths").into_iter().flat_map(|paths| paths.split(", "));
    let accepted = accepted.iter().filter(|known| known.id == rule.id).flat_map(|known| &known.paths);
    listed.map(str::to_owned).chain(rule.files.iter().chain(accepted).cloned()).collect()
}
