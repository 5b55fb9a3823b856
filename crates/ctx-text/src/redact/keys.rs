//! Password hashes, and private keys in PEM, OpenSSH, PGP and PuTTY form: whole, cut short, numbered by line, or inside
//! a string.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::Spans;
use super::shape::looks_random;

/// An encoded line is at least this long, unless it is the last.
const LINE: usize = 40;
/// Room for headers such as `Proc-Type`, or for the quotes, escapes and numbers between two lines.
const GAP: usize = 160;

/// How bcrypt and its relatives start.
const HASHES: &[&str] =
    &["$2a$", "$2b$", "$2y$", "$1$", "$5$", "$6$", "$y$", "$apr1$", "$argon2", "$scrypt$", "$pbkdf2"];
const PUTTY: &str = "Private-Lines:";

pub fn find(text: &str, spans: &mut Spans) {
    let mut covered = 0;
    for at in memchr::memchr_iter(b'$', text.as_bytes()) {
        if at >= covered && HASHES.iter().any(|start| text[at..].starts_with(start)) {
            covered = text[at..]
                .find(|c| !is_encoded(c) && !"$.,-".contains(c))
                .map_or(text.len(), |length| at + length);
            spans.extend(text[at..covered].split('$').any(looks_random).then_some(at..covered));
        }
    }
    static FINDERS: LazyLock<[Finder; 2]> = LazyLock::new(|| [PUTTY, "PRIVATE KEY"].map(Finder::new));
    spans.extend(FINDERS[0].find(text.as_bytes()).and_then(|at| body(text, at + PUTTY.len())));
    let mut covered = 0;
    for at in FINDERS[1].find_iter(text.as_bytes()) {
        let Some(rest) = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"]
            .iter()
            .find_map(|end| text[at..].strip_prefix(end))
        else {
            continue;
        };
        let label = super::shape::line_before(text, at).rsplit("-----").next().unwrap_or_default();
        let span = match label.split(' ').next() {
            Some("BEGIN") => body(text, text.len() - rest.len()),
            Some("END") if at > covered + GAP => tail(text, covered, at.saturating_sub(label.len() + 5)),
            _ => None,
        };
        covered = span.as_ref().map_or(at, |span| span.end);
        spans.extend(span);
    }
}

/// Code that only names the armour has nothing encoded after it.
fn body(text: &str, start: usize) -> Option<Range<usize>> {
    let window = |from: usize| &text[from..text.floor_char_boundary(from + GAP)];
    let mut span: Option<Range<usize>> = None;
    let mut at = start;
    loop {
        let armour = window(at).find("-----");
        let gap = &window(at)[..armour.unwrap_or(window(at).len())];
        let Some(line) = gap.split(|c| !is_encoded(c)).find(|run| run.len() >= LINE) else {
            let last = trim_breaks(gap);
            let is_short_key = !last.is_empty()
                && last.split("\\n").flat_map(str::lines).all(|line| line.trim().chars().all(is_encoded));
            let is_closed = armour.is_some_and(|armour| text[at + armour..].starts_with("-----END"));
            if is_closed && (span.is_some() || is_short_key) && !last.is_empty() {
                let from = at + gap.find(last)?;
                return Some(span.map_or(from, |span| span.start)..from + last.len());
            }
            return span;
        };
        let from = at + gap.find(line)?;
        let from = from + usize::from(text[..from].ends_with('\\'));
        at = text[from..].find(|c| !is_encoded(c)).map_or(text.len(), |length| from + length);
        span = Some(span.map_or(from, |span| span.start)..at);
    }
}

/// The end of a key whose start was cut off.
fn tail(text: &str, floor: usize, end: usize) -> Option<Range<usize>> {
    let before = text.get(floor..end)?.trim_end();
    let encoded =
        before.rsplit('\n').take_while(|line| !line.is_empty() && line.trim_end().chars().all(is_encoded));
    let length =
        encoded.map(|line| line.len() + 1).sum::<usize>().checked_sub(1).filter(|length| *length >= LINE)?;
    Some(floor + before.len() - length..floor + before.len())
}

fn trim_breaks(text: &str) -> &str {
    text.trim().trim_start_matches("\\n").trim_end_matches("\\n")
}

fn is_encoded(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}
