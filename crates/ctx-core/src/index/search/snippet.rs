//! The part of a passage that shows why it matched.

use ctx_text::{terms, text};

use super::literal::{Literal, folded};
use super::rank::Weights;

const CHARACTERS: usize = 240;
/// A longer sentence is weighed in parts, so that a match at its end is still shown.
const PART_BYTES: usize = 120;

/// Starts at the part from which most of the query is in sight. `skip` bytes of front matter are shown only for a
/// match that is nowhere else.
pub fn snippet(passage: &str, skip: usize, weights: &Weights, literals: &[Literal]) -> String {
    let (front, body) = passage.split_at_checked(skip).unwrap_or(("", passage));
    let (weight, mut shown) = best_part(body, weights, literals);
    if weight == 0.0
        && let (0.001.., matched) = best_part(front.trim_matches(['-', '\n']), weights, literals)
    {
        shown = matched;
    }
    shown
}

fn best_part(passage: &str, weights: &Weights, literals: &[Literal]) -> (f32, String) {
    let lines: Vec<_> =
        passage.lines().map(|line| line.trim_start_matches("##").trim_start_matches("# ").trim()).collect();
    let line = text::one_line(&text::printable(&lines.join("\n")));
    let starts = starts(&lines.iter().map(|line| text::one_line(&text::printable(line))).collect::<Vec<_>>());
    let ends = starts.iter().skip(1).copied().chain([line.len()]);
    let matched = |(start, end): (&usize, usize)| -> Vec<usize> {
        terms::in_order(line.get(*start..end).unwrap_or_default())
            .iter()
            .filter_map(|term| weights.position(term))
            .collect()
    };
    let matched: Vec<_> = starts.iter().zip(ends).map(matched).collect();
    let mut best = (0.0, 0);
    for (part, start) in starts.iter().enumerate() {
        let rest = line.get(*start..).unwrap_or_default();
        let shown = text::clip(rest, CHARACTERS);
        let in_sight = starts[part + 1..].iter().take_while(|next| **next - start < shown.len()).count();
        let in_sight = if shown.len() == rest.len() { in_sight + 1 } else { in_sight.max(1) };
        let mut terms = matched[part..part + in_sight].concat();
        terms.sort_unstable();
        terms.dedup();
        let folded = std::cell::LazyCell::new(|| folded(&shown));
        let weight = terms.iter().map(|term| weights.idf[*term]).sum::<f32>()
            + 100.0 * literals.iter().filter(|literal| literal.is_in(&folded)).count() as f32;
        if weight > best.0 {
            best = (weight, *start);
        }
    }
    let shown = text::clip(line.get(best.1..).unwrap_or_default(), CHARACTERS);
    (best.0, format!("{}{shown}", if best.1 > 0 { "…" } else { "" }))
}

/// Where lines, sentences and the parts of long ones begin, once the lines are joined by spaces.
fn starts(lines: &[String]) -> Vec<usize> {
    let (mut starts, mut offset) = (Vec::new(), 0);
    for line in lines.iter().filter(|line| !line.is_empty()) {
        let (mut start, mut ends_sentence) = (offset, false);
        starts.push(start);
        for word in line.split_inclusive([' ', '。', '，']) {
            if ends_sentence || offset - start > PART_BYTES {
                start = offset;
                starts.push(start);
            }
            ends_sentence = word.ends_with(". ") || word.ends_with('。');
            offset += word.len();
        }
        offset += 1;
    }
    starts
}
