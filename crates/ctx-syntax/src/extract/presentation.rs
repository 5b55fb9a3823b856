//! How a definition is shown: its extent, its signature and its documentation.

use super::{Extractor, Fact};
use crate::SymbolKind;
use crate::query::{Declaration, Mark, Part};
use crate::tree::{NodeId, ROOT};

const SIGNATURE_BYTES: usize = 240;
const DOCUMENTATION_BYTES: usize = 320;

pub(super) struct Presentation {
    /// The definition with its `export`, decorators or template head.
    pub outer: NodeId,
    pub start_line: u32,
    pub signature: String,
    pub documentation: Option<String>,
    pub test: bool,
}

impl Extractor<'_> {
    pub(super) fn present(&self, fact: &Fact<Declaration>, name: NodeId) -> Presentation {
        let tree = &self.tree;
        let mut outer = fact.node;
        while self.has(tree[outer].parent, Mark::Wrapper) && self.stands_alone(outer) {
            outer = tree[outer].parent;
        }

        let mut test = false;
        let mut first = outer;
        while first < name && (self.is_preamble(first) || tree[first].after > first + 1) {
            test |= self.has(first, Mark::Test);
            first = if self.is_preamble(first) { tree[first].after } else { first + 1 };
        }

        let mut start_line = tree.first_line(outer);
        let mut comments = Vec::new();
        let mut top = outer;
        while let Some(above) =
            self.preamble_above(top).filter(|above| tree.last_line(*above) + 1 >= start_line)
        {
            test |= self.has(above, Mark::Test);
            if self.has(above, Mark::Comment) {
                comments.push(tree.text(above));
            }
            (top, start_line) = (above, tree.first_line(above));
        }
        let documentation = match fact.part(Part::Documentation) {
            Some(string) => first_paragraph(tree.text(string).lines().map(str::trim)),
            None => first_paragraph(comments.iter().rev().flat_map(|comment| comment.lines()).map(uncomment)),
        };
        let signature = self.signature(fact, tree[first.min(name)].start, name);
        Presentation { outer, start_line, signature, documentation, test }
    }

    /// One of several in a group, such as Go's `const (…)`, does not own the group's lines.
    fn stands_alone(&self, node: NodeId) -> bool {
        let mut siblings = self.tree.children(self.tree[node].parent);
        let is_peer = |other: NodeId| other != node && self.tree[other].kind == self.tree[node].kind;
        node != ROOT && !siblings.any(|other| is_peer(other) || self.tree.text(other) == "(")
    }

    fn is_preamble(&self, node: NodeId) -> bool {
        self.has(node, Mark::Comment) || self.has(node, Mark::Attribute)
    }

    /// The comment or attribute that ends right before a node, unless it trails a line of other code.
    fn preamble_above(&self, node: NodeId) -> Option<NodeId> {
        let tree = &self.tree;
        // A grammar may hang the comment outside the block that the node begins, or inside the node before it.
        let last_token = (0..node).rev().find(|earlier| tree[*earlier].after <= node)?;
        let around = tree.ancestors(last_token).take_while(|ancestor| tree[*ancestor].after <= node);
        let above =
            std::iter::once(last_token).chain(around).filter(|found| self.is_preamble(*found)).last()?;
        let (start, column) = (tree[above].start, tree.position(tree[above].start).1);
        let begins_line =
            tree.slice(start - column..start).trim_start_matches('\u{feff}').trim_start().is_empty();
        let is_about_file = ["//!", "/*!", "#!"].iter().any(|opening| tree.text(above).starts_with(opening));
        ((begins_line || self.has(above, Mark::Attribute)) && !is_about_file).then_some(above)
    }

    fn signature(&self, fact: &Fact<Declaration>, start: u32, name: NodeId) -> String {
        let tree = &self.tree;
        let body_field =
            || tree.children(fact.node).find(|child| Some(tree[*child].field) == self.query.body_field);
        let body = fact.part(Part::Body).or_else(body_field).filter(|body| *body > name);
        let mut end = body.map_or(tree[fact.node].end, |body| tree[body].start);
        let is_function =
            matches!(fact.role, Declaration::Method | Declaration::Definition(SymbolKind::Function));
        if body.is_none() && !is_function {
            let rest = tree.slice(tree[name].end..end);
            end = rest
                .bytes()
                .take(SIGNATURE_BYTES * 4)
                .position(|byte| byte == b'\n')
                .map_or(end, |length| tree[name].end + length as u32);
        }
        let mut pieces = Vec::new();
        let mut from = start;
        let head = (fact.node..tree[fact.node].after)
            .take(SIGNATURE_BYTES * 2)
            .take_while(|node| tree[*node].start < end);
        for comment in head.filter(|node| self.has(*node, Mark::Comment) && tree[*node].start >= start) {
            pieces.push(tree.slice(from..tree[comment].start));
            from = tree[comment].end;
        }
        pieces.push(tree.slice(from..end));
        let line = one_line(pieces.into_iter(), SIGNATURE_BYTES);
        let line = line.replace("( ", "(").replace(", )", ")").replace(" )", ")");
        line.trim_end_matches([' ', '{', ':', ';', ',', '=']).to_owned()
    }
}

fn uncomment(line: &str) -> &str {
    line.trim().trim_end_matches("*/").trim_start_matches(['/', '*', '#']).trim()
}

fn first_paragraph<'a>(lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let lines = lines.map(|line| line.trim_start_matches("<summary>").trim_end_matches("</summary>"));
    let paragraph = lines
        .skip_while(|line| line.is_empty())
        .take_while(|line| !line.is_empty() && !line.starts_with('@'));
    Some(one_line(paragraph, DOCUMENTATION_BYTES)).filter(|text| !text.is_empty())
}

/// Cuts between words only: half of a secret would get past the redactor.
fn one_line<'a>(pieces: impl Iterator<Item = &'a str>, limit: usize) -> String {
    let mut line = String::new();
    for word in pieces.flat_map(str::split_whitespace) {
        if !line.is_empty() {
            line.push(' ');
        }
        if line.len() + word.len() > limit {
            line.push('…');
            break;
        }
        line.push_str(word);
    }
    line
}
