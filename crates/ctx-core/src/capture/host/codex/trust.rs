//! Whether the user has told Codex to trust ctx's hooks. Until then it skips them.

use std::path::Path;

use ring::digest::{SHA256, digest};
use serde_json::json;

use crate::Env;
use crate::base::document::{self, Document};
use crate::base::host::Host;
use crate::capture::host::install::Registered;

pub const HOW: &str =
    "Start Codex and trust ctx's hooks when it asks, or with /hooks. Until then it skips them.";

/// How many of the hooks in this folder Codex will not run.
pub fn untrusted(env: &Env, folder: &Path, hooks: &[Registered]) -> usize {
    let config = Document::peek(&env.home_of(Host::Codex).join("config.toml"));
    // Codex names the file by the path that it found it at, which may or may not be through a link.
    let name = "hooks.json";
    let files = [folder.join(name), document::real_path(folder).join(name)];
    let is_trusted = |hook: &Registered| {
        files.iter().any(|file| {
            let key = format!("{}:{}:{}:{}", file.display(), snake_case(&hook.event), hook.group, hook.index);
            let state = &config["hooks"]["state"][key];
            state["enabled"] != false && state["trusted_hash"] == fingerprint(hook)
        })
    };
    hooks.iter().filter(|hook| !is_trusted(hook)).count()
}

/// Codex trusts a hook as it was: by a hash of its definition, with defaults filled in and keys sorted.
fn fingerprint(hook: &Registered) -> String {
    let mut handler = hook.handler.clone();
    if let Some(handler) = handler.as_object_mut() {
        handler.entry("async").or_insert(json!(false));
        handler.entry("timeout").or_insert(json!(if hook.event == "SessionEnd" { 1 } else { 600 }));
    }
    let mut definition = json!({"event_name": snake_case(&hook.event), "hooks": [handler]});
    if !hook.matcher.is_null() {
        definition["matcher"] = hook.matcher.clone();
    }
    definition.sort_all_objects();
    let hash = digest(&SHA256, definition.to_string().as_bytes());
    format!("sha256:{}", hash.as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

fn snake_case(event: &str) -> String {
    let spaced =
        event.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    spaced.skip(1).collect()
}
