/// An enum whose variants have one name in files, JSON and arguments. It parses in any letter case.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident, $noun:literal { $($(#[$variant_meta:meta])* $variant:ident = $text:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$variant_meta])* #[serde(rename = $text)] $variant),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = anyhow::Error;

            fn from_str(text: &str) -> anyhow::Result<Self> {
                let wanted = text.trim().replace(['-', ' '], "_");
                let found = Self::ALL.iter().copied().find(|known| known.as_str().eq_ignore_ascii_case(&wanted));
                found.ok_or_else(|| anyhow::anyhow!("unknown {} `{text}`; use one of {}", $noun, [$($text),+].join(", ")))
            }
        }
    };
}
