//! From imports that are added and dropped to edits of the text.

use std::mem::discriminant;
use std::ops::Range;

use ctx_syntax::anatomy::{Condition, Form, Item, List, Role, Taken};

use super::{Draft, Import};

impl Draft {
    pub(super) fn import_splices(&self) -> Vec<(Range<usize>, String)> {
        let (mut splices, mut apart) = (Vec::new(), Vec::new());
        for (after, import) in &self.added {
            let model = self.anatomy.lists.iter().find(|list| Some(list.bytes.start) == *after);
            let is_at_top = model.is_none_or(|list| list.setting == Condition::Always);
            match self.joining(import) {
                Some(splice) if is_at_top => splices.push(splice),
                _ => apart.push((*after, import)),
            }
        }
        let placed = |place| {
            Vec::from_iter(apart.iter().filter(|(after, _)| *after == place).map(|(_, import)| *import))
        };
        splices.extend(self.head_splices(placed(None)));
        for list in &self.anatomy.lists {
            splices.extend(self.list_splices(list, &placed(Some(list.bytes.start))));
        }
        splices
    }

    /// Puts a name at the end of a statement that imports others from its module, and is not otherwise changed.
    fn joining(&self, import: &Import) -> Option<(Range<usize>, String)> {
        let takes_it = |list: &&List| {
            let is_placed = match &list.setting {
                Condition::Always => import.guard.is_none() && list.bytes.end <= self.head_end(),
                Condition::Checking(_) => import.guard.is_some(),
                _ => false,
            };
            let is_alike = |item: &Item| item.source == import.source && item.is_type == import.is_type;
            is_placed
                && list.form == import.form
                && !self.is_edited(list.source.start)
                && list.items.iter().all(|item| is_alike(item) && !self.is_dropped(item))
        };
        let last = self.anatomy.lists.iter().filter(takes_it).filter_map(|list| list.items.last());
        let last = last
            .into_iter()
            .find(|last| matches!((&last.taken, &import.taken), (Taken::Name(_), Taken::Name(_))))?;
        let indent = &self.text[self.lines_around(last.bytes.clone()).start..last.bytes.start];
        let joint =
            if indent.trim().is_empty() { format!("{}{indent}", self.style.newline) } else { " ".to_owned() };
        let marker =
            if last.is_type && self.text[last.bytes.clone()].starts_with("type ") { "type " } else { "" };
        Some((last.bytes.end..last.bytes.end, format!(",{joint}{marker}{}", import.item())))
    }

    fn head_splices(&self, imports: Vec<&Import>) -> Vec<(Range<usize>, String)> {
        let (futures, rest): (Vec<_>, Vec<_>) = imports.into_iter().partition(|import| import.is_future());
        let first = self.anatomy.statements.iter().find(|statement| statement.role != Role::Prologue);
        let first_import = first.filter(|first| first.role == Role::Import).map(|first| first.bytes.start);
        let (mut splices, mut block) = (Vec::new(), self.style.statements(&rest));
        match (first_import, self.style.statements(&futures)) {
            (_, futures) if futures.is_empty() => {}
            (Some(start), futures) => splices.push((start..start, futures.join("\n") + "\n\n")),
            (None, futures) => block.insert(0, futures.join("\n") + if block.is_empty() { "" } else { "\n" }),
        }
        if !block.is_empty() {
            let (end, block) = (self.head_end(), block.join("\n"));
            let next = self.text[end..].find('\n').map_or(self.text.len(), |length| end + length + 1);
            splices.push(match end {
                0 if self.text.trim().is_empty() => (0..0, block + "\n"),
                0 => (0..0, block + "\n" + self.style.gap()),
                _ => {
                    let open = if self.text[..next].ends_with('\n') { "" } else { "\n" };
                    (next..next, format!("{open}{}{block}\n", if first_import.is_some() { "" } else { "\n" }))
                }
            });
        }
        splices.into_iter().map(|(bytes, text)| (bytes, self.style.with_line_ends(&text))).collect()
    }

    fn list_splices(&self, list: &List, following: &[&Import]) -> Vec<(Range<usize>, String)> {
        let kept = Vec::from_iter(list.items.iter().filter(|item| !self.is_dropped(item)));
        let is_swallowed = self
            .splices
            .iter()
            .any(|(bytes, _)| bytes.start <= list.bytes.start && list.bytes.end <= bytes.end);
        if is_swallowed || (kept.len() == list.items.len() && following.is_empty()) {
            return Vec::new();
        }
        let line = self.lines_around(list.bytes.clone());
        let indent = &self.text[line.start..list.bytes.start];
        let joint = if indent.trim().is_empty() {
            format!("{}{indent}", self.style.newline)
        } else {
            "; ".to_owned()
        };
        let mut statements = self.style.statements(following);
        let is_mixed =
            list.items.iter().any(|item| discriminant(&item.taken) != discriminant(&list.items[0].taken));
        if list.form != Form::Collection && kept.len() < list.items.len() && (kept.is_empty() || is_mixed) {
            let kept =
                Vec::from_iter(kept.into_iter().map(|item| Import::like(list, item, item.source.clone())));
            statements.splice(..0, self.style.statements(&Vec::from_iter(&kept)));
            return vec![match statements.is_empty() {
                true => self.removal(list),
                false => (list.bytes.clone(), statements.join(&joint)),
            }];
        }
        let dropped = list.items.iter().filter(|item| self.is_dropped(item));
        let mut splices = Vec::from_iter(dropped.map(|item| (self.item_removal(item, &kept), String::new())));
        let end = if self.stands_alone(list.bytes.clone()) {
            self.text[..line.end].trim_end().len()
        } else {
            list.bytes.end
        };
        splices.extend(statements.iter().map(|statement| (end..end, format!("{joint}{statement}"))));
        splices
    }

    fn removal(&self, list: &List) -> (Range<usize>, String) {
        let is_alone = self.stands_alone(list.bytes.clone());
        if let Condition::Checking(test) = &list.setting
            && is_alone
            && self.ends_emptied_block(list)
        {
            let block = self.lines_around(test.start..list.bytes.end);
            let is_whole = self.text[block.clone()].starts_with("if ")
                && !["else:", "elif "]
                    .iter()
                    .any(|next| self.text[block.end..].trim_start().starts_with(next));
            if is_whole {
                let above = self.text[..block.start].trim_end().len();
                return (self.lines_around(above..above).end.min(block.start)..block.end, String::new());
            }
        }
        if self.style.is_python && (!is_alone || self.ends_emptied_block(list)) {
            (list.bytes.clone(), "pass".to_owned())
        } else {
            (if is_alone { self.lines_around(list.bytes.clone()) } else { list.bytes.clone() }, String::new())
        }
    }

    /// Whether a Python block ends with this statement, and would have nothing left in it.
    fn ends_emptied_block(&self, list: &List) -> bool {
        let depth = |line: &str| line.len() - line.trim_start().len();
        let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
        let line = self.lines_around(list.bytes.clone());
        let own = list.bytes.start - line.start;
        let mut above = self.text[..line.start].to_owned();
        let is_emptied = |other: &&List| {
            other.bytes.end <= line.start && other.items.iter().all(|item| self.is_dropped(item))
        };
        let is_replaced =
            |other: &List| self.added.iter().any(|(after, _)| *after == Some(other.bytes.start));
        for other in self.anatomy.lists.iter().rev().filter(is_emptied).filter(|other| !is_replaced(other)) {
            above.replace_range(other.bytes.clone(), "");
        }
        let neighbours = [above.lines().rfind(is_code), self.text[line.end..].lines().find(is_code)];
        own > 0 && neighbours.iter().all(|line| line.is_none_or(|line| depth(line) < own))
    }

    /// The item with its comma, or with its line if it has one to itself.
    fn item_removal(&self, item: &Item, kept: &[&Item]) -> Range<usize> {
        let after = self.text[item.bytes.end..].trim_start_matches(' ');
        let rest = after.strip_prefix(',').map(|rest| rest.trim_start_matches(' '));
        let with_comma = item.bytes.start..rest.map_or(item.bytes.end, |rest| self.text.len() - rest.len());
        let is_continued = self.text[..item.bytes.start].trim_end().ends_with('\\');
        match kept.last() {
            _ if self.stands_alone(with_comma.clone()) && !is_continued => self.lines_around(with_comma),
            Some(last)
                if last.bytes.end < item.bytes.start
                    && !self.text[last.bytes.end..item.bytes.start].contains(['#', '/', ':']) =>
            {
                last.bytes.end..item.bytes.end
            }
            _ => with_comma,
        }
    }
}
