//! The agents that ctx works in.

ctx_text::named_enum!(#[derive(Default)] Host, "host" { #[default] Claude = "claude", Codex = "codex", Gemini = "gemini" });
