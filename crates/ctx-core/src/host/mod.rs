//! One adapter for each agent.

crate::named_enum!(#[derive(Default)] Host, "host" { #[default] Claude = "claude", Codex = "codex", Gemini = "gemini" });
