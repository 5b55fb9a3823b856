//! A repository that someone else wrote stops no hook, hangs no command and leads nowhere else.

use std::os::unix::fs::symlink;
use std::path::Path;

use super::{assert_no_fault, brief, capped, files_under, size, turn};
use crate::agent::{Agent, check};
use crate::sandbox::{Sandbox, run};

const OUTSIDE: &str = "# Diary\n## Key Decisions\n- Feed the zebra at midnight\n";

/// The places in a repository that ctx reads.
const FILES: &[&str] = &[
    ".ctx/config.toml",
    ".ctx/handoffs/a.md",
    ".ctx/plans/a.md",
    ".ctx/work/a.md",
    ".ctx/rules/a.md",
    ".ctx/records/a.json",
    ".ctx/templates/a.toml",
    ".beads/issues.jsonl",
    ".claude/settings.json",
    ".ignore",
    "docs/.gitignore",
    "docs/handoffs/a.md",
    "HANDOFF.md",
    "CLAUDE.md",
    "package.json",
    "tsconfig.json",
    "a.py",
];

fn clone_with_neighbour() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("../outside/a.md", OUTSIDE);
    sandbox.write("docs/plans/zoo.md", "# Zoo\n## Next\n- Groom the zebra\n");
    sandbox.write("zoo.py", "def groom_zebra():\n    pass\n");
    sandbox
}

fn put(sandbox: &Sandbox, places: &[&str], make: impl Fn(&Path)) {
    for path in places.iter().map(|place| sandbox.cwd.join(place)) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        make(&path);
    }
}

#[track_caller]
fn assert_harmless(sandbox: &Sandbox) {
    let (agent, token) = (Agent::new(sandbox), format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"));
    turn(&agent, &format!("Port the zebra parser with {token}"), "Started.");
    let mut said = brief(&agent);
    said += &capped(sandbox, &["query", "zebra"]).success();
    // A pack is refused, by name, while a file that says what to leave out cannot be read.
    for rules in [".ctx/config.toml", "app/.ignore", "docs/.gitignore"] {
        let ran = capped(sandbox, &["pack", "zebra"]);
        if ran.code == 1 && ran.stderr.contains(rules) {
            std::fs::remove_file(sandbox.cwd.join(rules.trim_start_matches("app/"))).unwrap();
        }
    }
    said += &capped(sandbox, &["pack", "zebra"]).success();
    check(&said, &["User: Port the zebra parser", "Groom the zebra", "groom_zebra", &format!("!{token}")]);
    let others: [&[&str]; 9] = [
        &["handoff", "create"],
        &["handoff", "mark", ".ctx/handoffs/a.md", "failed"],
        &["work", "add", "Brush"],
        &["work", "list"],
        &["show", "HANDOFF.md"],
        &["pack", "--template", "a"],
        &["pack", "--file", "a.py"],
        &["impact", "groom_zebra"],
        &["resume"],
    ];
    for args in others {
        let ran = capped(sandbox, args);
        assert!(matches!(ran.code, 0 | 1), "{args:?}: {ran:?}");
        said += &(ran.stdout + &ran.stderr);
    }
    check(&said, &["!midnight"]);
    assert_no_fault(sandbox);
    let outside: Vec<_> =
        files_under(&sandbox.home.join("outside")).iter().map(|path| sandbox.read(path)).collect();
    assert_eq!(outside, [OUTSIDE]);
}

#[test]
fn its_settings_cannot_stop_the_hooks_or_widen_anything() {
    let settings = [
        "enabled = false\nredact = false\noff_in = ['/']\nlinks = ['other']\nnote_folders = ['../outside', '/', 'out']".to_owned(),
        "note_folders = [".to_owned(),
        format!("note_folders = [{}]", "'a',".repeat(1 << 20)),
        format!("note_folders = [{}]", "'a',".repeat(10_000)),
        format!("a = {}", "[".repeat(60_000)),
        "note_folders = 7".to_owned(),
    ];
    for text in &settings[..size(3, settings.len())] {
        let sandbox = clone_with_neighbour();
        sandbox.write(".ctx/config.toml", text);
        symlink("../outside", sandbox.cwd.join("out")).unwrap();
        assert_harmless(&sandbox);
    }
}

#[test]
fn its_pipes_are_not_read() {
    let sandbox = clone_with_neighbour();
    put(&sandbox, FILES, |path| drop(run(sandbox.command("mkfifo").arg(path), b"").success()));
    assert_harmless(&sandbox);
}

#[test]
fn its_links_lead_to_no_device_and_no_file_outside() {
    for target in ["/dev/zero", "outside/a.md"] {
        let sandbox = clone_with_neighbour();
        put(&sandbox, FILES, |path| symlink(sandbox.home.join(target), path).unwrap());
        assert_harmless(&sandbox);
    }
    for folders in
        [&[".ctx", "thoughts"][..], &[".ctx/handoffs", ".ctx/work", ".ctx/records", "docs/handoffs"]]
    {
        let sandbox = clone_with_neighbour();
        put(&sandbox, folders, |path| symlink(sandbox.home.join("outside"), path).unwrap());
        assert_harmless(&sandbox);
    }
}

#[test]
fn its_links_lead_neither_into_gits_folder_nor_to_the_users_secrets() {
    for target in [".git/description", ".env"] {
        let sandbox = clone_with_neighbour();
        let secret = sandbox.write(target, OUTSIDE);
        put(&sandbox, &[".ctx/handoffs/a.md", "HANDOFF.md"], |path| symlink(&secret, path).unwrap());
        assert_harmless(&sandbox);
        assert_eq!(sandbox.read(target), OUTSIDE);
    }
}

#[test]
fn its_huge_files_are_not_read() {
    let sandbox = clone_with_neighbour();
    put(&sandbox, FILES, |path| {
        std::fs::File::create(path).unwrap().set_len((size(70, 2_000) << 20) as u64).unwrap()
    });
    assert_harmless(&sandbox);
}
