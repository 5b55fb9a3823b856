//! Paths as the index spells them: from the root, with `/`, and empty for the root itself.

pub(super) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(super) fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub(super) fn stem_of(path: &str) -> &str {
    name_of(path).split('.').next().unwrap_or_default()
}

/// From the file's own folder up to the root.
pub(super) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// With `.` and `..` worked out. A path that leaves the root keeps its `..`, and so names no file.
pub(super) fn join(folder: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The way from a folder to a path: how many folders up, and the rest.
pub(super) fn way<'a>(folder: &str, path: &'a str) -> (usize, &'a str) {
    let from = Vec::from_iter(folder.split('/').filter(|part| !part.is_empty()));
    let shared = from.iter().zip(folder_of(path).split('/')).take_while(|(one, other)| *one == other).count();
    (from.len() - shared, path.splitn(shared + 1, '/').last().unwrap_or_default())
}

/// How many leading folders two files share.
pub(super) fn shared_folders(one: &str, other: &str) -> usize {
    folder_of(one).split('/').zip(folder_of(other).split('/')).take_while(|(one, other)| one == other).count()
}
