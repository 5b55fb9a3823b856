//! A lazy view of agents' JSON. Only what is asked for is decoded, and a missing or odd value reads as empty, because
//! payloads are large and change shape between versions.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// Of a longer string only the ends are read. A journal keeps far less of it, and a hook has no room for a copy.
const STRING_LIMIT: usize = 1 << 20;
const END_LENGTH: usize = STRING_LIMIT / 8;
/// Of an array or an object, no more entries than this are read.
const ENTRY_LIMIT: usize = 10_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a>(pub &'a str);

#[derive(Debug, Default)]
pub struct Object<'a>(pub Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Json<'a> {
    pub fn object(self) -> Object<'a> {
        if self.is_object() { serde_json::from_str(self.0).unwrap_or_default() } else { Object::default() }
    }

    pub fn get(self, key: &str) -> Self {
        self.object().get(key)
    }

    pub fn items(self) -> Vec<Self> {
        let items = self.0.starts_with('[').then(|| serde_json::from_str::<Items>(self.0).ok()).flatten();
        items.map(|items| items.0).unwrap_or_default()
    }

    pub fn text(self) -> Cow<'a, str> {
        if self.0.len() > STRING_LIMIT && self.0.starts_with('"') {
            return ends(self.0).into();
        }
        let text = self.0.starts_with('"').then(|| serde_json::from_str::<Text>(self.0).ok()).flatten();
        text.map_or(Cow::Borrowed(""), |text| text.0)
    }

    pub fn string(self) -> Option<String> {
        Some(self.text().into_owned()).filter(|text| !text.is_empty())
    }

    /// A string, or the `text` of each block of an array.
    pub fn blocks_text(self) -> Cow<'a, str> {
        if !self.0.starts_with('[') {
            return self.text();
        }
        let texts: Vec<_> = self
            .items()
            .into_iter()
            .map(|block| block.get("text").text())
            .filter(|text| !text.is_empty())
            .collect();
        texts.join("\n").into()
    }

    pub fn number(self) -> Option<u64> {
        self.0.parse().ok()
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }
}

/// The start and the end of a long quoted string, decoded.
fn ends(quoted: &str) -> String {
    // No cut may fall inside an escape, which has at most six bytes.
    let cut_after = |at: usize| {
        let is_clear =
            |at: &usize| quoted.is_char_boundary(*at) && !quoted.as_bytes()[at - 6..*at].contains(&b'\\');
        let starts_escape =
            |at: &usize| quoted.as_bytes()[*at] == b'\\' && quoted.as_bytes()[at - 1] != b'\\';
        (at..at + END_LENGTH / 2).find(|at| is_clear(at) || starts_escape(at))
    };
    let decoded = |quoted: String| Json(&quoted).text().into_owned();
    let Some(head) = cut_after(END_LENGTH) else { return String::new() };
    let mut text = decoded(format!("{}\"", &quoted[..head])) + "\n…\n";
    // A private span or key that opens in the part left out would not be known for one.
    let is_safe = |tail: &usize| {
        let cut = &quoted.as_bytes()[head - 32..tail + 32];
        let opens = |at: usize| {
            let is_there = |mark: &str| {
                cut[at.saturating_sub(3)..]
                    .get(..mark.len())
                    .is_some_and(|own| own.eq_ignore_ascii_case(mark.as_bytes()))
            };
            ["private>", "private\\u003e", "private key"].into_iter().any(is_there)
        };
        // Its rarest letter.
        !memchr::memchr2_iter(b'v', b'V', cut).any(opens)
    };
    if let Some(tail) = cut_after(quoted.len() - END_LENGTH).filter(is_safe) {
        text += &decoded(format!("\"{}", &quoted[tail..]));
    }
    text
}

impl<'a> Object<'a> {
    pub fn get(&self, key: &str) -> Json<'a> {
        self.0.iter().find(|(name, _)| name == key).map_or_else(Json::default, |(_, value)| *value)
    }

    pub fn text(&self, key: &str) -> Cow<'a, str> {
        self.get(key).text()
    }

    /// Gives a field another name. It keeps the old one too.
    pub fn alias(&mut self, key: &str, name: &'static str) {
        let value = self.get(key);
        if !value.0.is_empty() {
            self.set(name, value);
        }
    }

    pub fn set(&mut self, key: &'static str, value: Json<'a>) {
        self.0.insert(0, (key.into(), value));
    }

    /// The records on a transcript's line: usually one, but writers that race leave two, or half of one and a whole.
    pub fn records(line: &'a str) -> Vec<Self> {
        let (mut records, mut rest) = (Vec::new(), line);
        for _ in 0..4 {
            let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<Self>();
            records.extend(stream.by_ref().map_while(Result::ok));
            let torn = rest[stream.byte_offset()..].trim_start();
            let starts = ["{\"parentUuid\":", "{\"timestamp\":"]
                .into_iter()
                .filter_map(|start| torn.get(1..)?.find(start));
            let Some(next) = starts.min() else { break };
            rest = &torn[next + 1..];
        }
        records
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;
        impl<'de> Visitor<'de> for Fields {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a JSON object")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                let mut fields = Vec::with_capacity(16);
                while let Some((key, value)) = map.next_entry::<Text, &RawValue>()? {
                    fields.extend((fields.len() < ENTRY_LIMIT).then(|| (key.0, Json(value.get()))));
                }
                Ok(Object(fields))
            }
        }
        deserializer.deserialize_map(Fields)
    }
}

struct Items<'a>(Vec<Json<'a>>);

impl<'de> Deserialize<'de> for Items<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = Items<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a JSON array")
            }

            fn visit_seq<S: SeqAccess<'de>>(self, mut sequence: S) -> Result<Self::Value, S::Error> {
                let mut items = Vec::new();
                while let Some(item) = sequence.next_element::<&RawValue>()? {
                    items.extend((items.len() < ENTRY_LIMIT).then(|| Json(item.get())));
                }
                Ok(Items(items))
            }
        }
        deserializer.deserialize_seq(Entries)
    }
}

/// Read as bytes, because JavaScript agents cut strings in the middle of a surrogate pair.
struct Text<'a>(Cow<'a, str>);

impl<'de> Deserialize<'de> for Text<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl<'de> Visitor<'de> for Bytes {
            type Value = Text<'de>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(Text(String::from_utf8_lossy(bytes)))
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(Text(String::from_utf8_lossy(bytes).into_owned().into()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_joined_and_torn_records_and_half_surrogates() {
        let line =
            r#"{"n":1}{"n":2}{"parentUuid":null,"n":3,"te{"parentUuid":null,"n":4,"text":"cut \ud83d"}"#;
        let records = Object::records(line);
        assert_eq!(
            records.iter().map(|record| record.get("n").number().unwrap()).collect::<Vec<_>>(),
            [1, 2, 4]
        );
        assert!(records[2].text("text").starts_with("cut "));
    }

    #[test]
    fn a_long_string_gives_its_ends_and_no_private_part() {
        let read = |text: String| Json(&serde_json::Value::from(text).to_string()).text().into_owned();
        for filler in ["a", "é\n", "\u{1}", "\\ \"", "登"] {
            let filler = filler.repeat(STRING_LIMIT);
            let text = read(format!("start{filler}end"));
            assert!(text.starts_with("start") && text.ends_with("end") && text.len() < STRING_LIMIT);
            assert!(!read(format!("start{filler}<PRIVATE>{filler}salary</private>")).contains("salary"));
        }
    }

    #[test]
    fn an_endless_list_gives_its_start() {
        let list = format!("[{}0]", "7,".repeat(2 * ENTRY_LIMIT));
        let items = Json(&list).items();
        assert_eq!((items.len(), items[0].number()), (ENTRY_LIMIT, Some(7)));
    }

    #[test]
    fn nesting_does_not_exhaust_the_stack() {
        let line = format!(r#"{{"deep":{}{},"n":1}}"#, "[".repeat(200_000), "]".repeat(200_000));
        assert_eq!(Object::records(&line)[0].get("n").number(), Some(1));
    }
}
