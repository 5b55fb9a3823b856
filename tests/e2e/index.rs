//! The index keeps up with the files, and outlives damage and crowds.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use ctx_core::index::cache::Index;
use ctx_core::index::search::{Filter, Query};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, run};
use crate::search::{first_id, found, note, say, workspace};

fn databases(sandbox: &Sandbox) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(&sandbox.store).into_iter().flatten().map(|entry| entry.into_path());
    paths.filter(|path| path.ends_with("index.db")).collect()
}

#[test]
fn what_git_adds_edits_and_deletes_is_in_the_next_answer() {
    let app = Sandbox::new();
    note(&app, "edited", "zebra alpha");
    note(&app, "deleted", "zebra beta");
    app.commit("Notes");
    app.git(&["checkout", "-q", "-b", "other"]);
    note(&app, "edited", "llama alpha");
    app.git(&["rm", "-q", "docs/handoffs/deleted.md"]);
    app.write("thoughts/shared/plans/added.md", "# added\n\nzebra gamma\n");
    app.commit("More");
    for _ in 0..2 {
        assert_eq!(found(&app, &["zebra"]), ["added"]);
        app.git(&["checkout", "-q", "main"]);
        assert_eq!((found(&app, &["zebra"]).len(), found(&app, &["llama gamma"]).len()), (2, 0));
        app.git(&["checkout", "-q", "other"]);
    }
    // An edit in place that keeps the size and the time.
    let path = app.cwd.join("docs/handoffs/edited.md");
    assert_eq!(found(&app, &["llama"]), ["edited"]);
    let time = path.metadata().unwrap().modified().unwrap();
    note(&app, "edited", "tapir alpha");
    std::fs::File::open(&path).unwrap().set_modified(time).unwrap();
    assert_eq!(found(&app, &["tapir"]), ["edited"]);
}

#[test]
fn each_worktree_sees_its_own_files_and_shares_the_rest() {
    let app = Sandbox::new();
    note(&app, "common", "zebra common");
    note(&app, "differs", "zebra original");
    app.commit("Notes");
    app.git(&["worktree", "add", "-q", "../side"]);
    let side = app.folder("side");
    note(&side, "differs", "zebra rewritten");
    say(&app, "one", "look at the okapi");
    for _ in 0..2 {
        assert_eq!((found(&app, &["original"]).len(), found(&app, &["rewritten"]).len()), (1, 0));
        assert_eq!((found(&side, &["original"]).len(), found(&side, &["rewritten"]).len()), (0, 1));
        assert_eq!(found(&side, &["okapi"]).len(), 1);
    }
    assert_eq!(side.json(&["query", "common"])[0]["path"], json!(side.cwd.join("docs/handoffs/common.md")));
    assert_eq!(app.json(&["index"])["passages"], 4);
    app.git(&["worktree", "remove", "--force", "../side"]);
    assert_eq!(app.json(&["index"])["passages"], 3);
}

#[test]
fn a_journal_is_read_on_from_its_offset_and_again_if_rewritten() {
    let app = Sandbox::new();
    say(&app, "one", "first the zebra");
    assert_eq!(found(&app, &["zebra"]).len(), 1);
    let path = say(&app, "one", "then the llama");
    assert_eq!(
        app.json(&["show", &first_id(&app, "llama")])["text"],
        "2026-03-01 10:00 UTC User:\n  first the zebra\n\n2026-03-01 10:00 UTC User:\n  then the llama"
    );
    app.write(&path, app.read(&path).replace("llama", "bactrian camel"));
    assert_eq!((found(&app, &["llama"]).len(), found(&app, &["camel"]).len()), (0, 1));
    assert_eq!(app.json(&["index"])["passages"], 2);
}

#[test]
fn a_hook_refreshes_within_its_deadline_and_gets_evidence() {
    let app = Sandbox::new();
    note(&app, "one", "zebra crossing");
    say(&app, "live", "zebra stripes");
    let index = Index::open(&workspace(&app)).unwrap();
    let query = Query { quick: true, ..Query::new("zebra crossing") };
    let now = std::time::Instant::now();
    assert!(index.refresh_quickly(now, None).unwrap());
    assert!(index.search(&query, None).unwrap().is_empty());
    assert!(!index.refresh_quickly(now + std::time::Duration::from_secs(60), None).unwrap());
    let hits = index.search(&query, None).unwrap();
    assert_eq!(hits.iter().map(|hit| hit.evidence.terms).collect::<Vec<_>>(), [2, 1]);
    assert!(hits[0].evidence.share > 0.99 && hits[1].evidence.share < 0.5);
    let others = Query { except_notes: vec![hits[0].note.id.clone()], ..query };
    assert_eq!(index.search(&others, None).unwrap().len(), 1);
    app.write("docs/plans/new.md", "# new\n\nzebra\n");
    app.write("src/main.rs", "// zebra\n");
    index.refresh_quickly(now + std::time::Duration::from_secs(60), None).unwrap();
    assert_eq!(index.frequencies(&["zebra", "okapi"]).unwrap(), (3, vec![3, 0]));
}

#[test]
fn a_note_past_the_limit_is_named_and_the_rest_is_indexed() {
    let app = Sandbox::new();
    note(&app, "huge", &"x".repeat(9 << 20));
    note(&app, "small", "zebra");
    let ran = app.try_ctx(&["index"]);
    assert!(
        ran.stderr.contains("huge.md") && ran.stderr.contains("8 MB") && ran.stdout.starts_with("1 note"),
        "{ran:#?}"
    );
}

#[test]
fn a_damaged_database_is_rebuilt_and_answers_as_before() {
    let plain = Sandbox::new().at("2026-03-10T00:00:00Z");
    let app = plain.with_model().unwrap_or(plain);
    for number in 0..12 {
        note(
            &app,
            &format!("2026-03-01-n{number}"),
            &format!("zebra number{number} {}", "stripe ".repeat(number)),
        );
    }
    say(&app, "one", "feed the zebra");
    app.write(app.store.join("user/memories/m.md"), "zebra fan\n");
    let before = app.ctx(&["query", "zebra", "--json"]);
    fn noise(path: &Path, keep: usize) {
        let mut bytes = std::fs::read(path).unwrap();
        fastrand::Rng::with_seed(1).fill(&mut bytes[keep..]);
        std::fs::write(path, bytes).unwrap();
    }
    fn cut(path: &Path, length: u64) {
        std::fs::File::options().write(true).open(path).unwrap().set_len(length).unwrap();
    }
    let faults: [fn(&Path); 7] = [
        |path| std::fs::remove_file(path).unwrap(),
        |path| cut(path, 0),
        |path| cut(path, 100),
        |path| cut(path, path.metadata().unwrap().len() / 2),
        |path| noise(path, 0),
        |path| noise(path, 8192),
        |path| ["db-wal", "db-shm"].iter().for_each(|end| noise(&path.with_extension(end), 0)),
    ];
    for (number, fault) in faults.iter().enumerate() {
        databases(&app).iter().for_each(|path| fault(path));
        assert_eq!(app.ctx(&["query", "zebra", "--json"]), before, "fault {number}");
    }
}

#[test]
fn an_index_from_a_newer_ctx_is_left_alone() {
    let app = Sandbox::new();
    app.ctx(&["index"]);
    let path = &databases(&app)[0];
    let mut bytes = std::fs::read(path).unwrap();
    // SQLite keeps `user_version` in these bytes.
    bytes[60..64].copy_from_slice(&999_u32.to_be_bytes());
    std::fs::write(path, &bytes).unwrap();
    std::fs::write(path.with_extension("db-wal"), "").unwrap();
    for args in [&["query", "zebra"][..], &["index", "--rebuild"]] {
        let ran = app.try_ctx(args);
        assert!(ran.code == 1 && ran.stderr.contains("newer ctx"), "{ran:#?}");
    }
    assert!(std::fs::read(path).unwrap() == bytes);
}

#[test]
fn many_processes_share_a_store_from_its_creation() {
    let app = Sandbox::new();
    std::thread::scope(|scope| {
        for number in 0..32 {
            let app = &app;
            scope.spawn(move || {
                let name = format!("note{number}");
                note(app, &name, &format!("zebra word{number}"));
                if number % 4 == 0 {
                    app.ctx(&["index", "--rebuild"]);
                }
                assert_eq!(found(app, &[&format!("word{number}")]), [name]);
            });
        }
    });
    assert_eq!(found(&app, &["zebra", "--limit", "99"]).len(), 32);
    assert_eq!(app.json(&["index"])["passages"], 32);
    assert_eq!(app.json(&["query", "--history", "--limit", "99"]).as_array().unwrap().len(), 33);
}

#[test]
fn a_read_only_store_still_gives_current_answers() {
    let app = Sandbox::new();
    note(&app, "before", "zebra one");
    app.ctx(&["index"]);
    note(&app, "after", "zebra two");
    let set_modes = |folders: u32| {
        for entry in walkdir::WalkDir::new(&app.store).into_iter().flatten() {
            let mode = if entry.file_type().is_dir() { folders } else { folders & 0o666 };
            std::fs::set_permissions(entry.path(), std::fs::Permissions::from_mode(mode)).unwrap();
        }
    };
    // Modes do not bind root, so root runs a copy of ctx as a user with no rights.
    let is_root = app.home.metadata().unwrap().uid() == 0;
    let mut program = PathBuf::from(env!("CARGO_BIN_EXE_ctx"));
    if is_root {
        std::fs::set_permissions(app.home.parent().unwrap(), std::fs::Permissions::from_mode(0o755)).unwrap();
        // Copied by another process: a file that this one holds open for writing while a test forks cannot be run.
        let built = std::mem::replace(&mut program, app.home.join("ctx"));
        assert!(app.command("cp").args([&built, &program]).status().unwrap().success());
    }
    let ctx = |args: &[&str]| {
        set_modes(0o555);
        let mut command = app.command(program.to_str().unwrap());
        if is_root {
            command.uid(65534);
        }
        let ran = run(command.args(args).arg("--json"), b"");
        set_modes(0o755);
        serde_json::from_str::<Value>(&ran.success()).unwrap()
    };
    for _ in 0..2 {
        assert_eq!(ctx(&["query", "zebra"]).as_array().unwrap().len(), 2);
        assert_eq!(ctx(&["show", "docs/handoffs/after.md"])["title"], "after");
        let _ = std::fs::remove_dir_all(app.store.join("cache"));
    }
}

#[test]
fn catch_up_embeds_what_is_pending() {
    let Some(app) = Sandbox::new().with_model() else { return };
    note(&app, "one", "## Decisions\n- Keep sessions in Redis\n\n## Next Steps\n- Ship it");
    assert_eq!(app.ctx(&["catch-up"]), "");
    let index = Index::open(&workspace(&app)).unwrap();
    let notes = index.notes(&Filter::default(), 9).unwrap();
    let vectors = index.item_vectors(notes[0].items.iter().map(|item| &*item.text)).unwrap();
    assert_eq!(vectors.iter().map(Option::is_some).collect::<Vec<_>>(), [true, false]);
    assert!(!index.has_pending().unwrap());
}

#[test]
fn an_index_kept_up_through_random_changes_answers_like_a_new_one() {
    let plain = Sandbox::new().at("2026-03-10T00:00:00Z");
    let app = plain.with_model().unwrap_or(plain);
    let words = ["zebra", "llama", "okapi", "tapir", "bison", "lemur", "otter", "gecko"];
    let mut random = fastrand::Rng::with_seed(7);
    for step in 0..40 {
        let text: Vec<_> = (0..random.usize(1..9)).map(|_| words[random.usize(..words.len())]).collect();
        let name = format!("stream{}/2026-03-0{}", random.u8(..2), random.u8(1..5));
        let folder = app.cwd.join("docs/handoffs");
        match random.u8(..8) {
            0 => drop(std::fs::remove_file(folder.join(format!("{name}.md")))),
            1 => drop(std::fs::rename(folder.join("stream0"), folder.join(format!("moved{step}")))),
            2 => drop(say(&app, &format!("talk{}", step % 2), &format!("{} {step}", text.join(" ")))),
            _ => drop(note(&app, &name, &format!("## Next Steps\n- {}", text.join(" ")))),
        }
        app.ctx(&["query", text[0]]);
    }
    let answers = || words.map(|word| app.ctx(&["query", word, "--json", "--limit", "50"]));
    let kept_up = answers();
    std::fs::remove_dir_all(app.store.join("cache/projects")).unwrap();
    assert_eq!(kept_up, answers());
    assert!(kept_up.iter().all(|answer| answer.contains("snippet")));
}

#[test]
fn the_catch_up_in_a_large_store_sees_new_files_at_once_and_edits_in_place_in_time() {
    let app = Sandbox::new();
    for number in 0..4_200 {
        app.write(format!("docs/plans/{}/{number}.md", number % 2), "# Plain\n");
    }
    let holding = |word: &str| {
        app.ctx(&["catch-up"]);
        Index::open(&workspace(&app)).unwrap().frequencies(&[word]).unwrap().1[0]
    };
    assert_eq!(holding("plain"), 4_200);
    app.write("docs/plans/0/new.md", "# Zebra\n");
    app.write("docs/plans/0/998.md", "# Zebra\n");
    assert_eq!(holding("zebra"), 2);
    app.write("docs/plans/1/1.md", "# Okapi\n");
    let marker = std::fs::File::open(workspace(&app).cache().join("checked")).unwrap();
    marker.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!((holding("okapi"), holding("plain")), (1, 4_198));
}

#[test]
fn a_note_that_the_agent_rewrites_in_place_is_seen_by_the_next_hook() {
    let app = Sandbox::new();
    note(&app, "one", "zebra crossing");
    std::thread::sleep(std::time::Duration::from_millis(30));
    let (mut agent, _) = crate::agent::Agent::start(&app);
    agent.prompt("Update the handoff");
    agent.write("docs/handoffs/one.md", "# one\n\nokapi crossing\n");
    let index = Index::open(&workspace(&app)).unwrap();
    index.refresh_quickly(std::time::Instant::now() + std::time::Duration::from_secs(60), None).unwrap();
    assert_eq!(index.frequencies(&["zebra", "okapi"]).unwrap().1, [0, 1]);
}
