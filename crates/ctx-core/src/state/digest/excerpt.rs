//! Shortens what an agent wrote to its most telling sentences. A point keeps the label that it stands under, since
//! "Missing:" and "Covered:" lists read alike without one, and a gap is marked.

use ctx_text::markdown::{self, Block};
use ctx_text::prose::{self, Wording};
use ctx_text::text;

const GAP: &str = "[…]";

#[rustfmt::skip]
const PLEASANTRIES: &[&str] = &[
    "good", "great", "perfect", "excellent", "youre right", "youre absolutely", "you raise", "ah", "done", "all done", "i see",
    "i can see", "i understand", "this is a great", "thats a good", "thats a great", "sure", "got it", "understood", "found it",
    "right", "exactly", "fair", "sorry", "there it is", "interesting", "thinking", "thats an important", "that clarifies",
    "that makes sense", "heres the full", "heres what",
];
#[rustfmt::skip]
const NARRATION: &[&str] = &[
    "let me", "lets", "ill start", "ill check", "ill look", "i have a clear", "i have a good", "i have all", "i have enough",
    "i have the full", "i have a thorough", "im checking", "im reading", "im looking", "first let me",
];
/// Labels that only say that something follows.
const EMPTY_LABELS: &[&str] = &["summary", "changes made", "heres", "here is", "here are", "overview"];
const CONCLUSIONS: &[&str] =
    &["verdict", "bottom line", "in short", "recommend", "recommendation", "fixed", "the fix"];

const CAVEATS: &[&str] = &["but", "not", "missing", "gaps", "caveats", "remaining", "still", "open"];

struct Piece {
    text: String,
    line: usize,
    /// The piece that it stands under.
    label: Option<usize>,
    /// Absent for a label, which is shown only with a point.
    score: Option<i32>,
}

/// How a reply came out, on one line of about `limit` characters.
pub fn gist(reply: &str, limit: usize) -> String {
    let mut pieces = pieces(reply, false);
    pieces.iter_mut().filter(|piece| piece.text.ends_with('?')).for_each(|piece| piece.score = None);
    let mut gist = String::new();
    for line in choose(&pieces, limit) {
        if !gist.is_empty() {
            gist.push_str(if gist.ends_with(['.', ':', '!', '?', ']', '…']) { " " } else { "; " });
        }
        gist.push_str(markdown::without_list_mark(&line));
    }
    gist
}

/// The lines of a reply within about `limit` characters, with its end: there the agent says what is open.
pub fn lines(reply: &str, limit: usize) -> Vec<String> {
    choose(&pieces(reply, true), limit)
}

/// The whole sentences of a gist that fit `limit`.
pub fn opening(gist: &str, limit: usize) -> String {
    let mut kept = String::new();
    for sentence in prose::split(gist) {
        if kept.len() > 40 && kept.len() + sentence.len() > limit {
            break;
        }
        kept = format!("{kept} {sentence}");
    }
    text::clip(kept.trim_start().trim_end_matches(':'), limit + 60).into_owned()
}

/// Whether a remark does no more than announce a step.
pub fn only_narrates(remark: &str) -> bool {
    remark.len() < 200 && gist(remark, 200).len() < 90 && !Wording::of(remark).has(prose::FINDING)
}

fn choose(pieces: &[Piece], limit: usize) -> Vec<String> {
    let mut order: Vec<_> = (0..pieces.len()).filter(|index| pieces[*index].score.is_some()).collect();
    order.sort_by_key(|index| std::cmp::Reverse(pieces[*index].score));
    let (mut kept, mut spent) = (vec![false; pieces.len()], 0);
    for index in order {
        let needed: Vec<_> = std::iter::successors(Some(index), |index| pieces[*index].label)
            .filter(|index| !kept[*index])
            .collect();
        let cost: usize = needed.iter().map(|index| pieces[*index].text.len() + 4).sum();
        if spent > 0 && spent + cost > limit {
            // Scraps that happen to fit would displace nothing and say nothing.
            if spent > limit * 2 / 3 {
                break;
            }
            continue;
        }
        spent += cost;
        needed.into_iter().for_each(|index| kept[index] = true);
    }
    let (mut lines, mut last_line) = (Vec::<String>::new(), None);
    for (piece, is_kept) in pieces.iter().zip(kept) {
        let words = text::clip(&piece.text, limit.max(200));
        match lines.last_mut() {
            Some(line) if is_kept && last_line == Some(piece.line) => *line += &format!(" {words}"),
            Some(line) if !is_kept && piece.score.is_some() && !line.ends_with(GAP) => {
                *line += &format!(" {GAP}")
            }
            _ if is_kept => {
                lines.push(words.into_owned());
                last_line = Some(piece.line);
            }
            _ => {}
        }
    }
    lines
}

fn pieces(reply: &str, with_end: bool) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let (mut heading, mut lead_in, mut parent, mut listed, mut points) = (None, None, None, 0, 0);
    for (number, read) in
        markdown::outside_code(reply).enumerate().filter(|(_, read)| read.raw.contains(char::is_alphanumeric))
    {
        let (raw, trimmed, line) = (read.raw.trim_end(), read.raw.trim(), markdown::plain(read.raw.trim()));
        let (is_row, is_header) =
            (matches!(read.block, Block::Header | Block::Row), read.block == Block::Header);
        let is_bold =
            trimmed.starts_with("**") && trimmed.ends_with("**") && trimmed.matches("**").count() == 2;
        let is_title = read.is_heading() || (is_bold && line.len() < 70);
        let line = line.trim_matches(['#', '|', '>', ' ']);
        let body = markdown::without_list_mark(line);
        let (is_item, is_nested) = (is_row || body != line, raw.len() - trimmed.len() > 1);
        if is_title || is_header {
            let is_empty = is_title && line.len() < 40 && Wording::of(line).has(EMPTY_LABELS);
            let text = format!("{}:", line.trim_end_matches([':', '.']));
            // A title that states something is a point too.
            let score = (is_title && line.split(' ').count() > 5).then_some(10);
            let label = if is_header { lead_in.or(heading) } else { None };
            let index = (!is_empty).then_some(pieces.len());
            pieces.extend((!is_empty).then_some(Piece { text, line: number, label, score }));
            (heading, lead_in) = if is_header { (heading, index) } else { (index, None) };
            (parent, listed) = (None, 0);
            continue;
        }
        let label = if is_item { parent.filter(|_| is_nested).or(lead_in).or(heading) } else { heading };
        (lead_in, listed) = if is_item { (lead_in, listed + 1) } else { (None, 0) };
        let first = pieces.len();
        for sentence in prose::split(body) {
            let wording = Wording::of(sentence);
            let (words, leads) = (wording.word_count(), sentence.ends_with(':'));
            let is_idle = (wording.opens_with(PLEASANTRIES)
                && (words < 6
                    || (words < 13 && prose::subject_terms(sentence).len() < 5 && !sentence.contains('`'))))
                || (leads && words < 12 && wording.has(EMPTY_LABELS));
            if is_idle || (wording.opens_with(NARRATION) && !with_end) {
                continue;
            }
            let is_first = pieces.len() == first;
            let penalty =
                5 * i32::from(is_nested) + 4 * i32::from(is_row) + 3 * i32::from(!is_first) + listed.min(6);
            let score = match () {
                () if leads && words < 9 && !wording.opens_with(NARRATION) => None,
                () if wording.opens_with(NARRATION) || reports_checks(&wording) => Some(-10),
                () => {
                    // The first list must not use up the opening's advantage on details.
                    let is_main = listed < 2 && !is_nested;
                    points += i32::from(is_main);
                    let early = (16 - 4 * points).max(0) / if is_main { 1 } else { 3 };
                    let is_caveat = is_main
                        && (wording.opens_with(&["however", "caveat"])
                            || sentence.starts_with("But ")
                            || label
                                .is_some_and(|label: usize| Wording::of(&pieces[label].text).has(CAVEATS)));
                    let tells =
                        [prose::FINDING, prose::DECISION, CONCLUSIONS].iter().any(|cues| wording.has(cues));
                    let is_open = with_end && wording.announces_next();
                    Some(10 + early + 7 * i32::from(tells || is_open || is_caveat) - penalty)
                }
            };
            let mark = if is_first { &line[..line.len() - body.len()] } else { "" };
            let label = if is_item && !is_first { Some(first) } else { label };
            if leads && !is_item {
                lead_in = Some(pieces.len());
            }
            pieces.push(Piece {
                text: format!("{mark}{}", text::summary(sentence, 360)),
                line: number,
                label,
                score,
            });
        }
        if !is_nested {
            parent = (is_item && pieces.len() > first).then_some(first);
        }
    }
    if with_end {
        // A closing lead-in announced the tool call that followed it.
        if let [.., last] = &mut pieces[..] {
            last.score = Some(30);
        }
    }
    pieces
}

/// "All tests pass": the brief has the last test run itself.
fn reports_checks(wording: &Wording) -> bool {
    wording.word_count() < 12
        && wording.has(&["test", "tests", "lint", "linter", "build", "checks", "all"])
        && wording.has(&["pass", "passes", "passed", "passing", "green", "clean", "0 issues"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gist_leaves_out_pleasantries_narration_and_offers() {
        let reply = "Great question! Let me look. Here's a summary:\n\n- The cache was never cleared.\n\nShall I go on?";
        assert_eq!(gist(reply, 200), "The cache was never cleared.");
        assert_eq!(gist("Moved it to [pool.rs](/home/a/pool.rs:12).", 200), "Moved it to pool.rs.");
    }

    #[test]
    fn a_point_keeps_its_label_and_a_gap_is_marked() {
        let list = |word| (1..9).map(|n| format!("- {word} route number {n}\n")).collect::<String>();
        let reply = format!("Covered:\n{}\n**Not covered**\n{}\nAdd those?", list("billing"), list("admin"));
        let shown = lines(&reply, 220).join("\n");
        assert!(shown.starts_with("Covered:\n- billing route number 1\n"), "{shown}");
        assert!(
            shown.contains(" […]\nNot covered:\n- admin route") && shown.ends_with("Add those?"),
            "{shown}"
        );
    }

    #[test]
    fn a_lead_in_to_dropped_code_is_dropped_too() {
        assert_eq!(
            lines("It works now.\nThe output:\n```\n42\n```\nShip it?", 500),
            ["It works now.", "Ship it?"]
        );
    }

    #[test]
    fn any_text_gives_a_bounded_excerpt() {
        const PARTS: &[&str] = &[
            "\n", "\n- ", "\n  1. ", "\n## ", "**", "|", "```", "[é](", ")", ": ", ". ", "? ", "词",
            "let me ", "word ",
        ];
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let reply: String =
                (0..random.usize(..200)).map(|_| PARTS[random.usize(..PARTS.len())]).collect();
            assert!(gist(&reply, 200).chars().count() < 900, "{reply}");
            assert!(lines(&reply, 200).concat().chars().count() < 900, "{reply}");
        }
    }
}
