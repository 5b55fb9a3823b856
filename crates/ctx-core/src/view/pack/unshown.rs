//! Says where the task's rare names stand in lines that the pack does not show.

use ctx_text::text;

use super::draft::PackDraft;
use super::model::LeftOut;
use super::rare::RareName;

pub struct Unshown<'a> {
    rare: &'a RareName,
    files: Vec<(&'a str, Vec<u32>)>,
}

impl<'a> Unshown<'a> {
    pub fn all(names: &'a [RareName], draft: &PackDraft) -> Vec<Self> {
        let of = |rare: &'a RareName| {
            let files = rare.files.iter().map(|found| {
                let lines = found.lines.iter().copied().filter(|line| !draft.shows(found.file, *line));
                (found.path.as_str(), lines.collect::<Vec<_>>())
            });
            Self { rare, files: files.filter(|(_, lines)| !lines.is_empty()).collect() }
        };
        names.iter().map(of).filter(|unshown| !unshown.files.is_empty()).collect()
    }

    /// One line for each name, within `room`. Line numbers give way first, and then the last files of the last names.
    pub fn lines(all: &[Self], draft: &PackDraft, mut room: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for unshown in all {
            let count = unshown.files.len();
            let mut shorter = (0..=count).rev().map(|files| unshown.line(files, false));
            let Some(line) = shorter.find(|line| draft.cost_of_line(line) <= room) else { break };
            room -= draft.cost_of_line(&line);
            lines.push(line);
        }
        for (line, unshown) in lines.iter_mut().zip(all) {
            let full = unshown.line(unshown.files.len(), true);
            if let Some(left) = (room + draft.cost_of_line(line)).checked_sub(draft.cost_of_line(&full)) {
                (*line, room) = (full, left);
            }
        }
        lines
    }

    pub fn left_out(&self) -> impl Iterator<Item = LeftOut> {
        let file = |path| LeftOut::new(path, format!("has {} in lines that are not shown", self.rare.name));
        self.files.iter().map(move |(path, lines)| LeftOut { lines: lines.clone(), ..file(path) })
    }

    fn line(&self, files: usize, numbered: bool) -> String {
        let place = |(path, lines): &(&str, Vec<u32>)| match numbered {
            true => format!("{path}:{}", lines.iter().map(u32::to_string).collect::<Vec<_>>().join(",")),
            false => (*path).to_owned(),
        };
        let mut places: Vec<_> = self.files[..files].iter().map(place).collect();
        if files < self.files.len() {
            places.push(text::count(self.files.len() - files, "more file"));
        }
        let verb = if self.rare.is_common { "is defined in" } else { "is also in" };
        format!("{} {verb} {}", self.rare.name, places.join(", "))
    }
}
