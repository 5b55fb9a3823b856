//! An impact as a tree and as a Mermaid chart.

use std::fmt::Write;

use ctx_text::text::{count, one_line};

use super::{Impact, Node};

impl Impact {
    /// Shows at most `limit` affected symbols: the nearest and surest, and code before tests.
    pub fn tree(&self, limit: usize) -> String {
        let (children, hidden) = self.shown_children(limit);
        let mut tree = String::new();
        let roots = Vec::from_iter((0..self.nodes.len()).filter(|index| self.nodes[*index].depth == 0));
        let (branching, bare): (Vec<_>, Vec<_>) =
            roots.into_iter().partition(|root| !children[*root].is_empty());
        let mut pending = Vec::from_iter(
            branching.iter().chain(bare.iter().take(limit)).map(|root| (*root, String::new(), "")),
        );
        pending.reverse();
        while let Some((index, indent, branch)) = pending.pop() {
            let _ = writeln!(tree, "{indent}{branch}{}", self.nodes[index].line_of_tree());
            let indent = indent
                + match branch {
                    "" => "",
                    "└─ " => "   ",
                    _ => "│  ",
                };
            let below = children[index].iter().rev().enumerate();
            pending.extend(
                below.map(|(place, child)| (*child, indent.clone(), if place == 0 { "└─ " } else { "├─ " })),
            );
        }
        let hidden = hidden + bare.len().saturating_sub(limit);
        if hidden > 0 {
            let _ = writeln!(tree, "… and {hidden} more; raise --limit to see them");
        }
        if self.nodes.iter().all(|node| node.depth == 0) && self.distant_tests.is_empty() {
            tree += "\nNothing else in the repository is known to use this.\n";
        }
        let near = &self.tests[..self.tests.len() - self.distant_tests.len()];
        let lists = [
            ("Affects", &self.files[..]),
            ("Tests in", near),
            ("More distant tests in", &self.distant_tests),
        ];
        for (title, paths) in lists.into_iter().filter(|(_, paths)| !paths.is_empty()) {
            let _ = writeln!(tree, "\n{title} {}:", count(paths.len(), "file"));
            paths.iter().take(limit).for_each(|path| tree += &format!("  {}\n", one_line(path)));
            if paths.len() > limit {
                let _ = writeln!(tree, "  … and {} more", paths.len() - limit);
            }
        }
        if self.truncated {
            tree += "\nThe search stopped at its limit, so more may be affected; lower --depth for a complete answer.\n";
        }
        tree
    }

    /// Arrows point from a user to what it uses. Guesses are dotted, and tests have round boxes.
    pub fn mermaid(&self, limit: usize) -> String {
        let (children, hidden) = self.shown_children(limit);
        let mut chart = String::from("flowchart RL\n");
        let is_drawn = |index: usize, node: &Node| match node.cause {
            Some(cause) => children[cause].contains(&index),
            None => !children[index].is_empty() || index < limit,
        };
        for (index, node) in self.nodes.iter().enumerate().filter(|(index, node)| is_drawn(*index, node)) {
            let place = escape(&format!("{}:{}", node.file_path, node.line));
            let label = node
                .name
                .as_ref()
                .map_or_else(|| place.clone(), |name| format!("{}<br>{place}", escape(name)));
            let (open, close) = if node.test { ("([", "])") } else { ("[", "]") };
            let _ = writeln!(chart, "  n{index}{open}\"{label}\"{close}");
            let _ = match (node.cause, node.relation) {
                (Some(cause), Some(relation)) => {
                    writeln!(
                        chart,
                        "  n{index} {}|{}| n{cause}",
                        if node.guess { "-.->" } else { "-->" },
                        relation.name()
                    )
                }
                _ => writeln!(chart, "  style n{index} stroke-width:3px"),
            };
        }
        if hidden > 0 {
            let _ = writeln!(chart, "  more[\"and {hidden} more\"]");
        }
        chart
    }

    /// Each node's children, and how many nodes are left out.
    fn shown_children(&self, limit: usize) -> (Vec<Vec<usize>>, usize) {
        let mut affected = Vec::from_iter(
            self.nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node, node.cause?))),
        );
        affected.sort_by_key(|(_, node, _)| (node.depth, node.guess, node.test));
        let mut children = vec![Vec::new(); self.nodes.len()];
        affected.iter().take(limit).for_each(|(index, _, cause)| children[*cause].push(*index));
        (children, affected.len().saturating_sub(limit))
    }
}

impl Node {
    fn line_of_tree(&self) -> String {
        let flags = [(self.test, "test"), (self.guess, "guess"), (self.removed, "removed")];
        let flags = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag));
        let notes = Vec::from_iter(self.relation.map(|relation| relation.name()).into_iter().chain(flags));
        let notes = if notes.is_empty() { String::new() } else { format!("  ({})", notes.join(", ")) };
        let name = self.name.as_deref().unwrap_or("top level");
        format!("{}  {}:{}{notes}", one_line(name), one_line(&self.file_path), self.line)
    }
}

/// Mermaid reads `#60;` as a character, and then gives it no meaning.
fn escape(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " ./:-".contains(c);
    text.chars()
        .map(|c| if is_plain(c) || c == '_' { c.to_string() } else { format!("#{};", c as u32) })
        .collect()
}
