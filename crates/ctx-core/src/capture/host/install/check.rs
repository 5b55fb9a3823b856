//! One line of `ctx doctor`.

use anyhow::Result;
use serde::Serialize;

ctx_text::named_enum!(Grade, "status" { Ok = "ok", Warn = "warn", Fail = "fail" });

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub status: Grade,
    pub detail: String,
    /// What to do about it.
    pub fix: Option<String>,
}

impl Check {
    pub fn ok(name: &str, detail: impl ToString) -> Self {
        Self { name: name.to_owned(), status: Grade::Ok, detail: detail.to_string(), fix: None }
    }

    pub fn warn(name: &str, detail: impl ToString, fix: impl ToString) -> Self {
        Self { status: Grade::Warn, fix: Some(fix.to_string()), ..Self::ok(name, detail) }
    }

    pub fn fail(name: &str, detail: impl ToString, fix: impl ToString) -> Self {
        Self { status: Grade::Fail, ..Self::warn(name, detail, fix) }
    }

    pub fn of(name: &str, result: Result<String>, fix: &str) -> Self {
        result
            .map_or_else(|error| Self::fail(name, format!("{error:#}"), fix), |detail| Self::ok(name, detail))
    }
}
