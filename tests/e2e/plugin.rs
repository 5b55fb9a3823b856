//! The folder from which agents install the plugin.
//!
//! They copy a plugin's whole folder, so the repository's root would bring `target/`. Codex leaves out links.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const FOLDER: &str = ".claude-plugin/ctx";
const SOURCES: [&str; 5] =
    [".claude-plugin/plugin.json", "hooks/hooks.json", "hooks/launch", "skills", "commands"];

fn files(root: &Path, parts: &[&str]) -> BTreeMap<PathBuf, String> {
    let entries = parts.iter().flat_map(|part| walkdir::WalkDir::new(root.join(part))).flatten();
    let read = |entry: walkdir::DirEntry| {
        (entry.path().strip_prefix(root).unwrap().to_owned(), fs::read_to_string(entry.path()).unwrap())
    };
    entries.filter(|entry| entry.file_type().is_file()).map(read).collect()
}

#[test]
fn its_folder_is_a_copy_of_the_sources() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let (folder, sources) = (repository.join(FOLDER), files(&repository, &SOURCES));
    if std::env::var_os("UPDATE").is_some() {
        let _ = fs::remove_dir_all(&folder);
        for path in sources.keys() {
            fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
            fs::copy(repository.join(path), folder.join(path)).unwrap();
        }
    }
    assert!(
        files(&folder, &[""]) == sources,
        "{FOLDER} is stale: run `UPDATE=1 cargo test --test e2e plugin`"
    );
}

/// An agent updates a plugin only when its version changes.
#[test]
fn its_version_is_the_programs() {
    let manifest: serde_json::Value =
        serde_json::from_str(include_str!("../../.claude-plugin/plugin.json")).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}
