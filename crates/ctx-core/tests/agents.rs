//! Holds an agent to its row in `base/host.rs` and its folder in `capture/host/`.

use std::path::Path;

use ctx_core::base::host::Host;

/// These read one agent's files on behalf of all, in a layer that cannot reach the agents' folders.
const READERS: &[&str] = &["base/denials", "base/env.rs", "store/note/agent_memory.rs", "store/outbox.rs"];

#[test]
fn nothing_else_matches_on_an_agents_name() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let (mut read, mut found) = (0, Vec::new());
    for root in ["ctx-core/src", "ctx-cli/src"].map(|folder| crates.join(folder)) {
        for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
            if entry.path().extension().is_some_and(|extension| extension == "rs") {
                let path = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
                found.extend(matches(path, &std::fs::read_to_string(entry.path()).unwrap()));
                read += 1;
            }
        }
    }
    assert!(read > 100);
    assert_eq!(found, [""; 0]);
}

#[test]
fn a_match_is_found_by_variant_or_by_text() {
    assert_eq!(matches("hook/a.rs", "if host == Host::Codex {}"), ["hook/a.rs names codex"]);
    assert_eq!(matches("view/a.rs", r#"host.as_str() == "gemini""#), ["view/a.rs names gemini"]);
    assert_eq!(matches("capture/host/codex/a.rs", "Host::Codex | Host::Claude").len(), 1);
    assert_eq!(matches("hook/a.rs", "use Host::*;").len(), Host::ALL.len());
}

fn matches(path: &str, source: &str) -> Vec<String> {
    if path == "base/host.rs" || READERS.iter().any(|reader| path.starts_with(reader)) {
        return Vec::new();
    }
    let code = source.split("#[cfg(test)]").next().unwrap();
    let is_named = |host: &&Host| {
        let forms = [format!("Host::{host:?}"), format!("\"{host}\""), "Host::*".into(), "Host::{".into()];
        !path.starts_with(&format!("capture/host/{host}/")) && forms.iter().any(|form| code.contains(form))
    };
    Host::ALL.iter().filter(is_named).map(|host| format!("{path} names {host}")).collect()
}
