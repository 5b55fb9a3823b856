//! `ctx forget`.

use std::path::PathBuf;

use ctx_core::store::journal;
use serde_json::json;

use crate::sandbox::Sandbox;
use crate::search::{first_id, found, item_id, note, say, workspace};

#[track_caller]
fn assert_gone(sandbox: &Sandbox, word: &str) {
    let paths = walkdir::WalkDir::new(&sandbox.store).into_iter().flatten().map(|entry| entry.into_path());
    let mut left: Vec<_> = paths.filter(|path| path.to_string_lossy().contains(word)).collect();
    left.extend(sandbox.files_holding(word).into_iter().filter(|path| path.starts_with(&sandbox.store)));
    assert_eq!(left, Vec::<PathBuf>::new());
}

fn id_from(sandbox: &Sandbox, args: &[&str]) -> String {
    sandbox.json(args)["id"].as_str().unwrap().to_owned()
}

#[test]
fn forgetting_a_note_in_the_repository_hides_it_and_says_so() {
    let plain = Sandbox::new();
    let app = plain.with_model().unwrap_or(plain);
    let path = note(&app, "wrong", "The quagga is the answer.");
    let id = first_id(&app, "quagga");
    app.write(
        workspace(&app).store().join("packs/p.json"),
        json!({"notes": [{"id": id, "text": "quagga"}]}).to_string(),
    );
    assert!(app.ctx(&["forget", &id]).contains("only hidden"));
    assert_eq!(app.files_holding("quagga"), [path]);
    std::fs::remove_dir_all(app.store.join("cache")).unwrap();
    assert_eq!(found(&app, &["quagga"]), [""; 0]);
    assert_eq!(app.try_ctx(&["show", &id]).code, 1);
}

#[test]
fn forgetting_an_item_leaves_the_rest_of_its_note() {
    let app = Sandbox::new();
    let text = "# choices\n\n## Decisions\n- Feed the **quagga**\n  at night\n- Keep the zebra\n";
    let private = app.write(workspace(&app).store().join("handoffs/h.md"), text);
    let public = app.write("docs/handoffs/h.md", text);
    for path in [&private, &public] {
        app.ctx(&["forget", &item_id(&app, path.to_str().unwrap(), "quagga")]);
        assert_eq!(app.json(&["show", path.to_str().unwrap()])["items"].as_array().unwrap().len(), 1);
    }
    assert_eq!(app.read(&private), "# choices\n\n## Decisions\n- Keep the zebra\n");
    assert_eq!((app.files_holding("quagga"), app.read(&public).as_str()), (vec![public], text));
    assert!(found(&app, &["quagga"]).is_empty() && !found(&app, &["zebra"]).is_empty());
}

#[test]
fn forgetting_a_conversation_or_a_private_note_leaves_no_trace() {
    let app = Sandbox::new();
    say(&app, "one", "Rename the quagga service everywhere");
    say(&app, "two", "Feed the zebra");
    app.write(app.store.join("user/memories/m.md"), "My okapi lives upstairs\n");
    for word in ["quagga", "okapi"] {
        app.ctx(&["forget", &first_id(&app, word)]);
        assert_eq!(app.files_holding(word), Vec::<PathBuf>::new());
    }
    assert_eq!(found(&app, &["zebra"]).len(), 1);
}

#[test]
fn what_the_hooks_recorded_is_found_and_can_be_forgotten() {
    let app = Sandbox::new();
    let turn = |session: &str, prompt: &str, reply: &str| {
        let event = |name: &str| json!({"session_id": session, "hook_event_name": name, "prompt": prompt, "last_assistant_message": reply});
        app.hook("ctx-prompt-submit", &[], event("UserPromptSubmit"));
        app.hook("ctx-stop", &[], event("Stop"));
    };
    turn("two", "Rename the quagga service in every module", "Renamed the quagga service.");
    assert_eq!(app.json(&["query", "quagga", "--kind", "session"])[0]["id"], journal::id("two"));
    app.ctx(&["forget", &journal::id("two")]);
    assert_eq!(app.files_holding("quagga"), Vec::<PathBuf>::new());
}

#[test]
fn shared_copies_go_with_what_they_were_copied_from() {
    let app = Sandbox::new();
    let shop = app.repo("shop");
    let kept = id_from(&app, &["ledger", "new", "Feed the zebra"]);
    let id = id_from(&app, &["ledger", "new", "Limit the quagga", "--decision", "Count each okapi twice"]);
    let item = item_id(&app, &id, "Count each");
    for shared in [&kept, &id, &item] {
        app.ctx(&["share", shared]);
    }
    assert_eq!(found(&shop, &["quagga"]), ["Limit the quagga"]);
    assert!(shop.ctx(&["query", "quagga"]).contains("app"));
    assert_eq!(app.json(&["forget", &item])["copies"].as_array().unwrap().len(), 2);
    assert_gone(&app, "okapi");
    app.ctx(&["share", &id]);
    assert_eq!(found(&shop, &["quagga"]).len(), 1);
    app.ctx(&["forget", &id]);
    assert_gone(&app, "quagga");
    assert_eq!(found(&shop, &["zebra"]).len(), 1);
}

#[test]
fn a_forgotten_goal_leaves_the_names_of_files() {
    let app = Sandbox::new();
    let writers: [&[&str]; 2] = [&["handoff", "create", "--private", "--goal"], &["ledger", "new"]];
    for writer in writers {
        for goal in ["Talk to numbatcorp about pricing", "Ask numbatcorp"] {
            let id = id_from(&app, &[writer, &[goal, "--next", "Book a room"]].concat());
            app.ctx(&["forget", &item_id(&app, &id, goal)]);
            assert_gone(&app, "numbatcorp");
            assert!(app.ctx(&["resume", &id]).contains("Book a room"));
        }
    }
}

#[test]
fn forgetting_an_open_conversation_says_what_stops_and_what_stays() {
    let app = Sandbox::new();
    let (mut agent, _) = crate::agent::Agent::start(&app);
    agent.turn("Rename the wombat service", "Renamed the service.");
    let handoff = id_from(&agent.shell, &["handoff", "create", "--private"]);
    let said = app.ctx(&["forget", &journal::id(&agent.session)]);
    assert!(said.contains("no more of it is recorded") && said.contains(&handoff), "{said}");
    assert_eq!(app.json(&["status"])["capture"]["state"], "off");
    app.ctx(&["forget", &handoff]);
    assert_gone(&app, "wombat");
    agent.clear();
    assert_eq!(app.json(&["status"])["capture"]["state"], "working");
}
