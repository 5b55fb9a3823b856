//! Notes stay where they belong, and the user's links stay links.

use std::time::Duration;

use crate::agent::{Agent, UNINSTALLED, check};
use crate::sandbox::Sandbox;

const ASKED: &str = "What did we decide about the walrus invoice rounding?";

fn heard(sandbox: &Sandbox) -> String {
    let (mut agent, start) = Agent::start(sandbox);
    let heard = agent.turn(ASKED, "Looked.");
    agent.end("exit");
    start.model + &heard.model
}

#[test]
fn a_handoff_from_outside_any_project_is_recalled_only_in_its_own_folder() {
    let lines =
        ["--goal", "Fix the walrus invoice rounding", "--decision", "Round each walrus invoice to the krone"];
    for has_thread in [false, true] {
        let app = Sandbox::new();
        let (taxes, client) = (app.folder("taxes"), app.folder("client"));
        if has_thread {
            taxes.ctx(&["ledger", "new", "Do the books"]);
        }
        taxes.ctx(&[&["handoff", "create"][..], &lines].concat());
        client.write(".ctx/handoffs/.keep", "");
        check(&heard(&client), &["!krone", "!Fix the walrus"]);
        check(&Agent::start(&client).0.prompt("Back to the walrus invoice rounding").model, &["!krone"]);
        check(&heard(&taxes), &[if has_thread { "walrus" } else { "krone" }]);
        check(&client.ctx(&["query", "krone"]), &["walrus"]);
    }
}

#[test]
fn a_note_that_is_kept_from_agents_is_in_no_query_or_recall_until_it_is_allowed_again() {
    let app = Sandbox::new();
    let note = "# Walrus invoice rounding\n\n## Decisions\n- Round each walrus invoice to the krone\n";
    app.write("docs/handoffs/pay/h.md", note);
    let id = app.json(&["query", "krone"])[0]["id"].as_str().unwrap().to_owned();
    let rules = [
        (".claude/settings.json", r#"{"permissions": {"deny": ["Read(./docs/handoffs/pay/**)"]}}"#),
        (".geminiignore", "pay/\n"),
    ];
    for (file, rule) in rules {
        let settings = app.write(file, rule);
        check(&heard(&app), &["!krone"]);
        app.write("docs/handoffs/pay/later.md", note);
        assert_eq!(app.json(&["query", "krone"]), serde_json::json!([]));
        for reference in [&id, "docs/handoffs/pay/h.md"] {
            check(&app.try_ctx(&["show", reference]).stdout, &["!krone"]);
            check(&app.try_ctx(&["resume", reference]).stdout, &["!krone"]);
        }
        std::fs::remove_file(settings).unwrap();
        check(&app.ctx(&["show", &id]), &["krone"]);
    }
}

#[test]
fn a_ledger_that_is_a_link_stays_one_when_it_is_written_or_renamed() {
    let app = Sandbox::new();
    let ledgers = crate::search::workspace(&app).store().join("ledgers");
    let ledger = || std::fs::read_dir(&ledgers).unwrap().next().unwrap().unwrap().path();
    let (mut agent, _) = Agent::start(&app);
    agent.turn("Look into the login page timeout", "Looked.");
    agent.shell.ctx(&["ledger", "show"]);
    let (first, own) = (ledger(), app.home.join("vault.md"));
    std::fs::rename(&first, &own).unwrap();
    std::os::unix::fs::symlink(&own, &first).unwrap();
    agent.shell.ctx(&["ledger", "update", "--goal", "Ship the signup form"]);
    agent.shell.ctx(&["ledger", "update", "--next", "Reject spaces"]);
    assert!(ledger() != first && ledger().is_symlink());
    check(&app.read(&own), &["Ship the signup form", "Reject spaces"]);
}

#[test]
fn import_gives_a_reused_folder_nothing_of_what_was_there_before() {
    for (is_older, moved) in [(false, "work/app"), (true, "work/app"), (true, "work")] {
        let home = Sandbox::new();
        let app = home.repo("work/app");
        app.ctx(&["project", "list"]);
        if is_older {
            home.repo("new/work/app");
            // Longer than ctx allows for a disk's clock.
            std::thread::sleep(Duration::from_millis(1100));
        }
        let unseen = app.with(UNINSTALLED, 1);
        Agent::start(&unseen).0.turn("Port the walrus parser", "Ported.");
        if !is_older {
            home.repo("new/work/app");
        }
        std::fs::remove_dir_all(home.home.join(moved)).unwrap();
        std::fs::rename(home.home.join("new").join(moved), home.home.join(moved)).unwrap();
        check(&app.try_ctx(&["import"]).stderr, &["may have held another repository", "--here"]);
        assert_eq!(app.json(&["query", "walrus"]), serde_json::json!([]), "{is_older} {moved}");

        Agent::start(&unseen).0.turn("Port the numbat lexer", "Ported.");
        app.ctx(&["import"]);
        check(&app.ctx(&["query", "port"]), &["numbat", "!walrus"]);
    }
}

#[test]
fn typed_words_are_in_no_file_or_name_that_a_handoff_puts_in_the_repository() {
    let app = Sandbox::new();
    let (mut agent, _) = Agent::start(&app);
    agent.prompt("My boss is a numbat. Log in with swordfish and fix the form");
    agent.write("form.rs", "");
    agent.reply("Fixed the form.");
    let path = agent.shell.json(&["handoff", "create"])["path"].as_str().unwrap().to_owned();
    check(&(app.read(&path) + &path), &["form.rs", "!numbat", "!swordfish"]);

    let private = agent.shell.json(&["handoff", "create", "--private"]);
    check(&app.read(private["path"].as_str().unwrap()), &["numbat"]);
    let moved = app.json(&["share", private["id"].as_str().unwrap(), "--repo"]);
    check(&app.read(moved["path"].as_str().unwrap()), &["form.rs", "!numbat", "!swordfish"]);
}
