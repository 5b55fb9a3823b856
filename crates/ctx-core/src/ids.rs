//! Ids: twelve hexadecimal digits, either random or a hash that is the same on every machine.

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
    hash(&[note_id, &crate::text::one_line(text).to_lowercase()])
}

#[cfg(test)]
mod tests {
    #[test]
    fn item_ids_ignore_spacing_and_case_only() {
        assert_eq!(super::item("n", "Use  pnpm\nhere"), super::item("n", "use pnpm here"));
        assert_ne!(super::item("n", "use pnpm"), super::item("m", "use pnpm"));
    }
}
