//! Lists the files that a thread changed, in few characters.

use std::collections::BTreeMap;

use ctx_text::budget::Section;

use super::git_check::{Checked, Fate};
use crate::state::digest::Digest;

const LINE: usize = 400;
/// Past this many characters, the list gives way to the rest of the brief.
const ASSURED: usize = 2_600;

pub fn sections(digest: &Digest, checked: &Checked) -> Vec<Section> {
    let headings = [
        (None, "Files changed:"),
        (Some(Fate::Uncommitted), "Files changed, not committed:"),
        (Some(Fate::Committed), "Files changed and committed:"),
    ];
    let mut spent = 0;
    let sections = headings.map(|(fate, heading)| {
        let paths = digest.files.keys().filter(|path| checked.fates.get(*path).copied() == fate);
        let lines = grouped(paths.map(String::as_str)).into_iter().map(|line| {
            spent += line.len();
            (if spent <= ASSURED { 6 } else { 40 }, line)
        });
        Section::new(heading, lines)
    });
    let all = (spent > ASSURED).then(|| {
        Section::new("", [(6, format!("{} files in all; the ledger lists more.", digest.files.len()))])
    });
    sections.into_iter().chain(all).collect()
}

/// One line a folder: `- src/auth/{login.rs, token.rs}`.
pub fn grouped<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut folders: BTreeMap<&str, Vec<Vec<&str>>> = BTreeMap::new();
    for path in paths {
        let (folder, name) =
            path.split_at(path.trim_end_matches('/').rfind('/').map_or(0, |slash| slash + 1));
        let lines = folders.entry(folder).or_default();
        match lines.last_mut() {
            Some(names) if names.iter().map(|name| name.len() + 2).sum::<usize>() < LINE => names.push(name),
            _ => lines.push(vec![name]),
        }
    }
    let line = |folder: &str, names: Vec<&str>| match names.len() == 1 || folder.is_empty() {
        true => format!("- {folder}{}", names.join(", ")),
        false => format!("- {folder}{{{}}}", names.join(", ")),
    };
    folders
        .into_iter()
        .flat_map(|(folder, lines)| lines.into_iter().map(move |names| line(folder, names)))
        .collect()
}

pub fn some_of(paths: &[&str], most: usize) -> String {
    let more = if paths.len() > most { format!(" and {} more", paths.len() - most) } else { String::new() };
    paths[..paths.len().min(most)].join(", ") + &more
}
