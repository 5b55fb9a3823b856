//! `ctx forget`.

use std::path::PathBuf;

use ctx_core::store::journal;
use serde_json::json;

use crate::agent::{Agent, UNINSTALLED, check};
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
    let (mut agent, _) = Agent::start(&app);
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

#[test]
fn an_item_goes_with_its_copies_and_no_line_that_only_reads_alike() {
    let app = Sandbox::new();
    let (step, order) = ("Update the API docs", "Do not update the API docs until the release");
    let (mut agent, _) = Agent::start(&app);
    agent.turn(order, "Understood.");
    let other = id_from(&app, &["ledger", "new", "Release it", "--constraint", order, "--next", step]);
    let own = id_from(&app, &["ledger", "new", "Add paging", "--constraint", order, "--next", step]);
    let private = id_from(&app, &["handoff", "create", "--private", "--thread", &own]);
    let public = id_from(&app, &["handoff", "create", "--thread", &own]);
    let shared = id_from(&app, &["share", &private]);

    let said = app.ctx(&["forget", &item_id(&app, &own, step)]);
    check(&said, &[&private, &shared, "A copy is only hidden", &other, &journal::id(&agent.session)]);
    for id in [&own, &private, &public, &shared] {
        check(&app.json(&["show", id])["items"].to_string(), &[order, "!Update the"]);
    }
    let ledger = app.read(app.json(&["show", &own])["path"].as_str().unwrap());
    check(&ledger, &["!Next:"]);
    assert_eq!(ledger.matches("<!-- 2").count(), 2, "{ledger}");
    check(&app.json(&["show", &other])["items"].to_string(), &[order, step]);
    check(&app.ctx(&["show", &journal::id(&agent.session)]), &[order]);
    app.ctx(&["ledger", "update", "--thread", &own, "--next", step]);
    check(&app.ctx(&["resume", &own]), &[step]);
}

#[test]
fn a_password_that_an_item_leaves_behind_is_named_and_then_erased_everywhere() {
    // One is as long as the mark that takes its place, so that no file changes its size.
    for password in ["Quagga.Fish", "quagga\"Яя\\9"] {
        let app = Sandbox::new();
        let shop = app.repo("shop");
        let (mut agent, _) = Agent::start(&app);
        agent.prompt(&format!("Try {password} on staging"));
        agent.ran(&format!("./login {password}"), 1, &format!("{password} refused"));
        agent.reply(&format!("Staging refuses {password}. {}", "It may have expired. ".repeat(20)));
        let (decision, question) = (format!("Keep {password} for now"), format!("Who set {password}?"));
        let thread =
            id_from(&agent.shell, &["ledger", "update", "--decision", &decision, "--question", &question]);
        let said = app.ctx(&["forget", &item_id(&app, &thread, "Keep")]);
        check(&said, &["still in", &journal::id(&agent.session), "forget --text"]);

        app.ctx(&[
            "resolve",
            &item_id(&app, &thread, "Who set"),
            "--answer",
            &format!("Ops chose {password}"),
        ]);
        let goal = format!("{password} must go");
        let handoff = id_from(&agent.shell, &["handoff", "create", "--private", "--goal", &goal]);
        app.ctx(&["share", &handoff]);
        app.ctx(&["remember", &goal]);
        app.ctx(&["work", "add", &goal, "--private"]);
        app.ctx(&["topic", "add", &goal]);
        shop.ctx(&["ledger", "new", &goal, "--next", "Feed the zebra"]);
        let public = app.write("docs/handoffs/h.md", format!("# Okapi\n\n## Next\n- Rotate {password}\n"));
        app.write("login.py", format!("def login():\n    return '{password}'\n"));
        for sandbox in [&app, &shop] {
            sandbox.ctx(&["query", password]);
            sandbox.ctx(&["pack", &format!("login {password}")]);
        }
        Agent::start(&app.with(UNINSTALLED, 1)).0.turn(&format!("Mail {password} to the gnu"), "Sent.");

        let listed = app.try_ctx(&["forget", "--text", password]);
        check(&(listed.stdout + &listed.stderr), &["journals", "ledgers", "login.py", "h.md", "--yes"]);
        check(&app.ctx(&["show", &handoff]), &["uagga"]);
        check(&app.ctx(&["forget", "--text", password, "--yes"]), &["Erased it", "!It is left"]);
        agent.ran(&format!("ctx forget --text {password} --yes"), 0, "");
        app.ctx(&["import"]);
        check(&app.ctx(&["query", "gnu"]), &["[forgotten]"]);
        check(&app.ctx(&["query", "okapi"]), &["Okapi"]);
        assert_gone(&app, "uagga");
        check(&app.read(&public), &[password]);
        check(&app.ctx(&["resume", &thread]), &["Ops chose [forgotten]", "Try [forgotten] on staging"]);
        check(&app.ctx(&["show", &handoff]), &["must go"]);
        check(&app.ctx(&["work", "list"]), &["must go"]);
        check(&shop.ctx(&["resume"]), &["Feed the zebra"]);
    }
}

#[test]
fn a_string_that_is_part_of_ctxs_own_structure_damages_nothing() {
    let app = Sandbox::new().at("2027-01-02T09:00:00Z");
    let (mut agent, _) = Agent::start(&app);
    agent.turn("The door opens on request with 2027", "Noted.");
    let thread = id_from(&agent.shell, &["ledger", "update", "--next", "Change 2027 at the door"]);
    for string in ["2027", "request", "ledger"] {
        app.ctx(&["forget", "--text", string, "--yes"]);
    }
    let kept = ["Change [forgotten] at the door", "opens on [forgotten] with [forgotten]"];
    check(&app.ctx(&["resume", &thread]), &kept);
    check(&app.try_ctx(&["forget", "--text", " a ", "--yes"]).stderr, &["at least 4"]);
}

#[test]
fn the_other_bytes_of_a_note_in_another_encoding_are_kept() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let western = |text: &str| text.chars().map(|c| c as u8).collect();
    let encodings: [fn(&str) -> Vec<u8>; 2] = [western, utf16];
    for encode in encodings {
        let app = Sandbox::new();
        let text =
            "# Café\r\n\r\n## Decisions\r\n- Feed the quagga at the café\r\n- Déjà vu for the okapi\r\n";
        let path = app.write(workspace(&app).store().join("handoffs/h.md"), encode(text));
        app.ctx(&["forget", &item_id(&app, path.to_str().unwrap(), "quagga")]);
        app.ctx(&["forget", "--text", "OKAPI", "--yes"]);
        let kept = "# Café\r\n\r\n## Decisions\r\n- Déjà vu for the [forgotten]\r\n";
        assert_eq!(std::fs::read(path).unwrap(), encode(kept));
    }
}

#[test]
fn a_conversation_goes_with_its_copy_in_the_repository_that_it_edited_from_above() {
    let app = Sandbox::new();
    let (above, inner) = (app.folder("code"), app.repo("code/inner"));
    let (mut agent, _) = Agent::start(&above);
    agent.prompt("Rename the quagga service everywhere");
    agent.write("inner/a.rs", "");
    agent.reply("Renamed.");
    check(&inner.ctx(&["query", "quagga"]), &["quagga"]);
    above.ctx(&["forget", &journal::id(&agent.session)]);
    assert_gone(&app, "quagga");
}

#[test]
fn what_another_worktree_has_indexed_goes_too() {
    let app = Sandbox::new();
    app.git(&["worktree", "add", "-q", "../side"]);
    let side = app.folder("side");
    let id = id_from(&app, &["ledger", "new", "Ask the quagga", "--question", "Who feeds the zebra?"]);
    app.ctx(&["resolve", &item_id(&app, &id, "Who feeds"), "--answer", "The okapi"]);
    assert_eq!(found(&side, &["zebra"]).len(), 1);
    app.ctx(&["forget", &item_id(&app, &id, "Who feeds")]);
    assert_gone(&app, "okapi");
    app.ctx(&["ledger", "update", "--thread", &id, "--next", "Count the gnus"]);
    assert_eq!(found(&side, &["gnus"]).len(), 1);
    app.ctx(&["forget", "--text", "quagga", "--yes"]);
    assert_gone(&app, "quagga");
    assert_eq!(found(&side, &["gnus"]).len(), 1);
}
