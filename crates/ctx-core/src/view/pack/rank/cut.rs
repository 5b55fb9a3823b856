//! Cuts a file into passages along its definitions, and long definitions along their paragraphs.

use ctx_syntax::{Outline, SymbolIndex, SymbolKind};
use serde::Serialize;

use super::signals::{OfPassage, PassageSignals};

/// The most lines in a passage.
const LONGEST: usize = 14;
/// A comment of this many lines above a definition is a passage of its own.
const LONG_COMMENT: u32 = 4;
/// In bytes.
const TAB: usize = 4;
const USUAL_LINE: f32 = 30.0;

#[derive(Serialize)]
pub struct CodePassage {
    /// Lines count from 1.
    pub start: u32,
    pub end: u32,
    pub bytes: usize,
    pub chance: f32,
    /// The definition that it is part of.
    pub symbol: Option<SymbolIndex>,
    /// It holds imports and defines nothing.
    #[serde(skip)]
    pub is_imports: bool,
    pub(super) signals: PassageSignals,
}

impl CodePassage {
    /// How surely a stack frame or a line number points at it, from 0 to 1.
    pub fn pointed(&self) -> f32 {
        self.signals[OfPassage::Pointed]
    }

    pub fn touches_task(&self) -> bool {
        self.signals[OfPassage::TextInFile] > 0.0 || self.pointed() > 0.0
    }
}

pub fn passages(text: &str, outline: Option<&Outline>) -> Vec<CodePassage> {
    let lines = lines(text);
    let owners = owners(&lines, outline);
    let comments = comment_lines(&lines);
    let mut passages = Vec::new();
    let mut start = 0;
    for run in owners.chunk_by(|a, b| a == b) {
        let run_end = start + run.len();
        while start < run_end {
            let end = start + first_piece(&lines[start..run_end]);
            let mut signals = shape(&lines[start..end], &comments[start..end]);
            signals[OfPassage::Preamble] = f32::from(start == 0 && signals[OfPassage::Comment] > 0.7);
            signals[OfPassage::PlaceInFile] = (start + 1) as f32 / lines.len() as f32;
            passages.push(CodePassage {
                start: start as u32 + 1,
                end: end as u32,
                bytes: lines[start..end].iter().map(|line| line.len() + 1).sum(),
                chance: 0.0,
                symbol: run[0].0,
                is_imports: false,
                signals,
            });
            start = end;
        }
    }
    passages
}

/// The signals that the look of the lines gives.
fn shape(lines: &[&str], comments: &[bool]) -> PassageSignals {
    let (mut filled, mut commented, mut depths, mut blocks, mut bytes) = (0, 0, 0, 0, 0);
    let mut last_depth = usize::MAX;
    for (line, is_comment) in lines.iter().zip(comments) {
        let code = line.trim_ascii_start();
        if code.is_empty() {
            continue;
        }
        filled += 1;
        if *is_comment {
            commented += 1;
            continue;
        }
        let indent = &line.as_bytes()[..line.len() - code.len()];
        let depth = indent.iter().map(|byte| if *byte == b'\t' { TAB } else { 1 }).sum();
        blocks += usize::from(depth > std::mem::replace(&mut last_depth, depth));
        depths += depth;
        bytes += code.len();
    }
    let filled = filled.max(1) as f32;
    let mut signals = PassageSignals::NONE;
    signals[OfPassage::Size] = filled.ln();
    signals[OfPassage::Comment] = commented as f32 / filled;
    signals[OfPassage::Depth] = (depths as f32 / filled / TAB as f32).ln_1p();
    signals[OfPassage::Blocks] = (blocks as f32).ln_1p();
    signals[OfPassage::Code] = (bytes as f32 / USUAL_LINE).ln_1p();
    signals
}

/// As [`str::lines`], which is several times slower.
fn lines(text: &str) -> Vec<&str> {
    let breaks = memchr::memchr_iter(b'\n', text.as_bytes());
    let mut lines = Vec::with_capacity(breaks.clone().count() + 1);
    let mut start = 0;
    for end in breaks {
        lines.push(text[start..end].strip_suffix('\r').unwrap_or(&text[start..end]));
        start = end + 1;
    }
    lines.extend((start < text.len()).then(|| &text[start..]));
    lines
}

/// For each line, its definition and whether it is in the long comment above it.
fn owners(lines: &[&str], outline: Option<&Outline>) -> Vec<(Option<SymbolIndex>, bool)> {
    let mut owners = vec![(None, false); lines.len()];
    for (number, symbol) in outline.iter().flat_map(|outline| &outline.symbols).enumerate() {
        let length = symbol.end_line.saturating_sub(symbol.start_line) + 1;
        // A row of constants, fields or one-line members reads as one passage.
        let least = if symbol.kind == SymbolKind::Function && !symbol.local { 2 } else { 5 };
        if length < least || (symbol.local && symbol.kind != SymbolKind::Function) {
            continue;
        }
        let has_long_comment = symbol.line >= symbol.start_line + LONG_COMMENT;
        for line in symbol.start_line.max(1)..=symbol.end_line.min(lines.len() as u32) {
            owners[line as usize - 1] = (Some(number as SymbolIndex), has_long_comment && line < symbol.line);
        }
    }
    // Blank lines and closing brackets go with what they follow.
    for line in 1..lines.len() {
        if lines[line].bytes().all(|byte| b" \t})];,".contains(&byte)) {
            owners[line] = owners[line - 1];
        }
    }
    owners
}

/// How many of the lines make the next passage: an even share, moved to a blank or shallow line nearby.
fn first_piece(lines: &[&str]) -> usize {
    if lines.len() <= LONGEST {
        return lines.len();
    }
    let even = lines.len().div_ceil(lines.len().div_ceil(LONGEST - 3));
    let awkwardness = |at: &usize| {
        let next = lines[*at].trim_ascii_start();
        let continues = next.is_empty() || next.starts_with(['}', ')', ']', '.']);
        let depth = lines[*at].len() - next.len();
        (continues, !lines[at - 1].trim_ascii_end().is_empty(), depth, at.abs_diff(even))
    };
    (even - 3..=(even + 3).min(lines.len() - 1)).min_by_key(awkwardness).unwrap_or(even)
}

fn comment_lines(lines: &[&str]) -> Vec<bool> {
    let mut in_docstring = false;
    let is_comment = |line: &&str| {
        let line = line.trim_ascii();
        let opens = line.strip_prefix('r').unwrap_or(line).starts_with("\"\"\"");
        let was_in_docstring = in_docstring;
        if (opens || in_docstring) && line.matches("\"\"\"").count() % 2 == 1 {
            in_docstring = !in_docstring && line != "\"\"\")";
        }
        was_in_docstring
            || opens
            || line == "*"
            || ["//", "/*", "* ", "*/", "# ", "#:"].iter().any(|mark| line.starts_with(mark))
    };
    lines.iter().map(is_comment).collect()
}
