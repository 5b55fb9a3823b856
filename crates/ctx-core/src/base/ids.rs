//! Ids: twelve hexadecimal digits, either random or a hash that is the same on every machine.

use anyhow::{Result, bail};
use xxhash_rust::xxh3::Xxh3Default;

pub fn random() -> String {
    format!("{:012x}", fastrand::u64(..) >> 16)
}

pub fn hash(parts: &[&str]) -> String {
    let mut hasher = Xxh3Default::new();
    for part in parts {
        hasher.update(part.as_bytes());
        hasher.update(&[0]);
    }
    format!("{:012x}", hasher.digest() >> 16)
}

/// An item keeps its id when it is moved, rewrapped or changes letter case.
pub fn item(note_id: &str, text: &str) -> String {
    hash(&[note_id, &ctx_text::text::one_line(text).to_lowercase()])
}

/// Whether it has the form of an id that ctx made, and so is safe in a file's name.
pub fn is_own(id: &str) -> bool {
    id.chars().all(|c| c.is_ascii_hexdigit())
}

/// The start of an id, as it is shown in briefs and the names of files.
pub fn short(id: &str) -> &str {
    const DIGITS: usize = 6;
    &id[..id.floor_char_boundary(DIGITS)]
}

/// A shorter start of an id is more likely a slip than an abbreviation.
pub const SHORTEST: usize = 3;

/// The one candidate that a user means: the one that `is_named` or has this whole id, or else the one whose id starts
/// so. An id such as `shop-a3f8` is also known without its prefix. `describe` gives a candidate's id and title.
pub fn resolve<T>(
    reference: &str,
    candidates: impl IntoIterator<Item = T>,
    describe: impl Fn(&T) -> (&str, &str),
    is_named: impl Fn(&T) -> bool,
) -> Result<Option<T>> {
    let wanted = reference.trim().to_lowercase();
    let fit = |candidate: &T| {
        let id = describe(candidate).0.to_lowercase();
        let short = id.rsplit_once('-').map(|(_, short)| short);
        let starts = (wanted.len() >= SHORTEST && id.starts_with(&wanted))
            || short.is_some_and(|short| !wanted.is_empty() && short.starts_with(&wanted));
        [id == wanted, is_named(candidate), short == Some(&wanted), starts].iter().position(|fits| *fits)
    };
    let mut fitting: Vec<_> =
        candidates.into_iter().filter_map(|candidate| Some((fit(&candidate)?, candidate))).collect();
    let best = fitting.iter().map(|(fit, _)| *fit).min();
    fitting.retain(|(fit, _)| Some(*fit) == best);
    if fitting.len() > 1 {
        let lines = fitting.iter().take(6).map(|(_, candidate)| describe(candidate));
        let lines: String =
            lines.map(|(id, title)| format!("\n  {id}  {}", ctx_text::text::summary(title, 70))).collect();
        bail!("`{reference}` is ambiguous; give one of these ids:{lines}");
    }
    Ok(fitting.pop().map(|(_, candidate)| candidate))
}

#[cfg(test)]
mod tests {
    #[test]
    fn item_ids_ignore_spacing_and_case_only() {
        assert_eq!(super::item("n", "Use  pnpm\nhere"), super::item("n", "use pnpm here"));
        assert_ne!(super::item("n", "use pnpm"), super::item("m", "use pnpm"));
    }
}
