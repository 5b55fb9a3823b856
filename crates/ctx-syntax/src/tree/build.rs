//! Runs tree-sitter, a second time over the parts that it could not read at first, and flattens the result.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{ParseOptions, ParseState, Parser};

use super::{Node, NodeId, ROOT};
use crate::Language;

/// Ordinary source parses at several megabytes a second. Only error recovery on hostile text comes near this.
const PARSE_TIME: Duration = Duration::from_secs(4);
const MAX_CUTS: usize = 2000;
/// Each level of macros inside macros parses their text once more.
const MAX_MACRO_DEPTH: usize = 3;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

pub(super) struct Builder<'a> {
    language: Language,
    code: &'a [u8],
    named_kinds: &'a [bool],
    /// The kinds of a Rust macro call and of its unparsed arguments.
    macro_kinds: Option<[u16; 2]>,
    deadline: Instant,
}

impl<'a> Builder<'a> {
    pub fn new(language: Language, code: &'a [u8], named_kinds: &'a [bool]) -> Self {
        let kind = |name| (language.row().grammar)().id_for_node_kind(name, true);
        let macro_kinds = (language == Language::Rust).then(|| ["macro_invocation", "token_tree"].map(kind));
        Self { language, code, named_kinds, macro_kinds, deadline: Instant::now() + PARSE_TIME }
    }

    /// Fills in `nodes`, which holds the root. Returns whether the whole text parsed without an error.
    pub fn build(&self, nodes: &mut Vec<Node>) -> bool {
        let Some(whole) = self.parse(self.code) else { return false };
        let is_clean = !whole.root_node().has_error();
        nodes[0].kind = whole.root_node().kind_id();
        nodes.reserve(whole.root_node().descendant_count());
        let cuts = if is_clean { Vec::new() } else { cuts(self.language, whole.root_node(), self.code) };
        let bounds = [&[0], &cuts[..], &[self.code.len()]].concat();
        let piece = |bounds: &[usize]| Some((bounds[0], self.parse(&self.code[bounds[0]..bounds[1]])?));
        let pieces =
            if cuts.is_empty() { None } else { bounds.windows(2).map(piece).collect::<Option<Vec<_>>>() };
        for (offset, piece) in pieces.unwrap_or_else(|| vec![(0, whole)]) {
            self.append(nodes, ROOT, &piece, offset as u32, 0);
        }
        is_clean
    }

    fn parse(&self, code: &[u8]) -> Option<tree_sitter::Tree> {
        PARSER.with_borrow_mut(|parser| {
            // Setting the language also clears what a parse that ran out of time left behind.
            parser.set_language(&(self.language.row().grammar)()).ok()?;
            let mut checks = 0_u32;
            let mut in_time = |_: &ParseState| {
                checks += 1;
                let late = checks.is_multiple_of(16) && Instant::now() > self.deadline;
                if late { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            let options = ParseOptions::new().progress_callback(&mut in_time);
            parser.parse_with_options(
                &mut |offset, _| code.get(offset..).unwrap_or_default(),
                None,
                Some(options),
            )
        })
    }

    /// Adds everything below the root of `tree`, whose text begins at `offset`, to the node `under`.
    fn append(
        &self,
        nodes: &mut Vec<Node>,
        under: NodeId,
        tree: &tree_sitter::Tree,
        offset: u32,
        depth: usize,
    ) {
        let mut cursor = tree.walk();
        let (mut parent, limit) = (under, nodes[under as usize].end);
        if !cursor.goto_first_child() {
            return;
        }
        loop {
            let (node, id) = (cursor.node(), nodes.len() as NodeId);
            let kind = node.kind_id();
            nodes.push(Node {
                kind,
                field: cursor.field_id().map_or(0, u16::from),
                named: self.named_kinds.get(usize::from(kind)).is_none_or(|named| *named),
                start: limit.min(offset + node.start_byte() as u32),
                end: limit.min(offset + node.end_byte() as u32),
                parent,
                after: id + 1,
            });
            let is_macro =
                self.macro_kinds == Some([nodes[parent as usize].kind, kind]) && depth < MAX_MACRO_DEPTH;
            if let Some((start, arguments)) =
                is_macro.then(|| self.parse_macro(&nodes[id as usize])).flatten()
            {
                nodes[id as usize].kind = arguments.root_node().kind_id();
                self.append(nodes, id, &arguments, start, depth + 1);
            } else if cursor.goto_first_child() {
                parent = id;
                continue;
            }
            while !cursor.goto_next_sibling() {
                nodes[parent as usize].after = nodes.len() as NodeId;
                if parent == under {
                    return;
                }
                cursor.goto_parent();
                parent = nodes[parent as usize].parent;
            }
        }
    }

    /// A macro's arguments as ordinary Rust, if they are that and may declare something. Simpler ones are read as
    /// tokens, which costs no second parse.
    fn parse_macro(&self, arguments: &Node) -> Option<(u32, tree_sitter::Tree)> {
        let (start, text) = match self.code.get(arguments.start as usize..arguments.end as usize)? {
            [b'{', items @ .., b'}'] => (arguments.start + 1, items),
            list if memchr::memchr2(b'|', b';', list).is_some() => (arguments.start, list),
            _ => return None,
        };
        let tree = self.parse(&[text, b";"].concat())?;
        (!tree.root_node().has_error()).then_some((start, tree))
    }
}

/// A syntax error can swallow all the definitions after it. A `}` on a line of its own almost always ends a
/// top-level item, so where one lies inside a broken item the text is cut there, and the pieces are parsed apart.
fn cuts(language: Language, root: tree_sitter::Node, code: &[u8]) -> Vec<usize> {
    let is_broken = |offset: &usize| {
        let item = root.first_child_for_byte(*offset).filter(|item| item.start_byte() < *offset);
        root.is_error()
            || item.is_some_and(|item| match language.family() {
                // Macros leave small errors everywhere, and an include guard makes the whole file one item.
                Language::C => item.is_error(),
                _ => item.has_error(),
            })
    };
    let line_end = |brace: usize| {
        let rest = &code[brace + 2..];
        let length = rest.iter().take(3).position(|byte| *byte == b'\n')?;
        rest[..length].iter().all(|byte| b";\r".contains(byte)).then_some(brace + 2 + length)
    };
    // A piece of PHP without its opening tag would be text.
    let braces = memchr::memmem::find_iter(code, b"\n}").filter(|_| language != Language::Php);
    braces.filter_map(line_end).take(MAX_CUTS).filter(is_broken).collect()
}
