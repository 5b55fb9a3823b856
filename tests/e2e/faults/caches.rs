//! Everything under `cache/` can be lost or damaged.

use std::path::Path;

use serde_json::json;

use super::{assert_no_fault, brief, capped, files_under, hook, size, stored_text, turn};
use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

fn noise(path: &Path, keep: impl Fn(usize) -> usize) {
    let mut bytes = std::fs::read(path).unwrap();
    let kept = keep(bytes.len());
    fastrand::Rng::with_seed(3).fill(&mut bytes[kept..]);
    std::fs::write(path, bytes).unwrap();
}

fn cut(path: &Path, keep: impl Fn(u64) -> u64) {
    let file = std::fs::File::options().write(true).open(path).unwrap();
    file.set_len(keep(file.metadata().unwrap().len())).unwrap();
}

type Damage = (&'static str, fn(&Path));

const DAMAGE: [Damage; 5] = [
    ("deleted", |path| std::fs::remove_file(path).unwrap()),
    ("halved", |path| cut(path, |length| length / 2)),
    ("all noise", |path| noise(path, |_| 0)),
    ("emptied", |path| cut(path, |_| 0)),
    ("half noise", |path| noise(path, |length| length / 2)),
];

#[test]
fn a_damaged_cache_changes_no_answer() {
    let plain = Sandbox::new().at("2026-03-10T00:00:00Z");
    let sandbox = plain.with_model().unwrap_or(plain);
    sandbox.write(
        "src/zoo.py",
        "def feed_zebra(hay):\n    return weigh(hay)\n\ndef weigh(hay):\n    return len(hay)\n",
    );
    sandbox
        .write("docs/handoffs/2026-03-01-zoo.md", "# Zoo\n## Key Decisions\n- Feed the zebra twice a day\n");
    sandbox.commit("Feed the zebra");
    sandbox.ctx(&["remember", "The zebra bites"]);
    let agent = Agent::new(&sandbox);
    // Only the digest of a long conversation is kept.
    turn(
        &agent,
        &format!("Feed the zebra. {}", "It is hungry. ".repeat(1400)),
        &"It has eaten. ".repeat(1400),
    );
    sandbox.ctx(&["index"]);
    let commands: [&[&str]; 5] = [
        &["query", "zebra", "--json"],
        &["symbols", "weigh"],
        &["impact", "weigh"],
        &["pack", "feed zebra"],
        &["resume"],
    ];
    let answers = || commands.map(|args| capped(&sandbox, args).success());
    let (before, told) = (answers(), brief(&agent));
    check(&before.concat(), &["twice a day", "The zebra bites", "def feed_zebra", "Feed the zebra."]);

    let caches = || files_under(&sandbox.store.join("cache"));
    check(&format!("{:?}", caches()), &["index.db", "personal", "index.sqlite", "digests", "cl100k"]);
    for (name, damage) in &DAMAGE[..size(3, 5)] {
        caches().iter().for_each(|path| damage(path));
        assert_eq!(brief(&agent), told, "all {name}");
        hook(&Agent::new(&sandbox.folder("app/src")), "ctx-pre-tool", json!({}));
        assert_eq!(answers(), before, "all {name}");
        for path in caches().iter().take(size(0, usize::MAX)).filter(|path| path.exists()) {
            damage(path);
            assert_eq!(answers(), before, "{} {name}", path.display());
        }
    }
    assert_no_fault(&sandbox);
}

#[test]
fn hooks_go_on_recording_beside_a_damaged_or_locked_index() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/handoffs/zoo.md", "# Zoo\n## Key Decisions\n- Feed the zebra twice a day\n");
    sandbox.ctx(&["index"]);
    let index = files_under(&sandbox.store).into_iter().find(|path| path.ends_with("index.db")).unwrap();
    let mut agent = Agent::new(&sandbox);
    noise(&index, |_| 0);
    turn(&agent, "How often do we feed the zebra?", "Twice.");
    let lock = std::fs::File::open(index.parent().unwrap()).unwrap();
    lock.lock().unwrap();
    agent.prompt("And the zebra's foal?");
    drop(lock);
    turn(&agent, "Thanks", "Welcome.");
    assert_eq!(stored_text(&sandbox, "journals").matches("zebra").count(), 2);
    check(&sandbox.ctx(&["query", "zebra"]), &["twice a day"]);
}

#[test]
fn outcomes_and_conversations_outlive_the_index_and_the_transcripts() {
    let sandbox = Sandbox::new();
    let broken = "---\ntitle: \"Zoo\" notes\nfiles: [app/[id]/page.tsx\n---\n## Next\n- Feed the zebra\n";
    sandbox.write("docs/plans/zoo.md", broken);
    sandbox.commit("Plan");
    sandbox.ctx(&["handoff", "mark", "docs/plans/zoo.md", "failed"]);
    let agent = Agent::new(&sandbox);
    turn(&agent, "Port the parser to Rust", "The lexer is ported.");
    hook(&agent, "ctx-session-end", json!({}));

    std::fs::remove_dir_all(sandbox.home.join(".claude")).unwrap();
    std::fs::remove_dir_all(sandbox.store.join("cache")).unwrap();
    sandbox.ctx(&["index", "--rebuild"]);
    assert_eq!(sandbox.json(&["show", "docs/plans/zoo.md"])["outcome"], "FAILED");
    check(&sandbox.ctx(&["resume"]), &["Port the parser to Rust", "The lexer is ported."]);
    check(&sandbox.ctx(&["query", "lexer"]), &["The lexer is ported."]);
    assert_eq!(sandbox.git(&["status", "--porcelain", "--ignored"]), "");
}
