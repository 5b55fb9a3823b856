//! Memories, sharing, work items and projects.

use serde_json::{Value, json};

use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

fn each<'a>(listing: &'a Value, key: &str) -> Vec<&'a str> {
    listing.as_array().unwrap().iter().map(|entry| entry[key].as_str().unwrap()).collect()
}

fn add(sandbox: &Sandbox, args: &[&str]) -> String {
    sandbox.json(&[&["work", "add"], args].concat())["id"].as_str().unwrap().to_owned()
}

#[track_caller]
fn refuses(sandbox: &Sandbox, args: &[&str], reason: &str) {
    let ran = sandbox.try_ctx(args);
    assert!(ran.code == 1 && ran.stderr.contains(reason), "{ran:#?}");
}

const PRIVATE_HANDOFF: &str = "---\nctx: 1\nid: aaaa11112222\ntitle: Queue\n---\n## Key Decisions\n- Retry with jitter\n## Next\n- Tune the walrus\n";

fn private_store(sandbox: &Sandbox) -> std::path::PathBuf {
    let projects = sandbox.json(&["project", "list"]);
    let current = projects.as_array().unwrap().iter().find(|project| project["current"] == true).unwrap();
    sandbox.store.join("projects").join(current["id"].as_str().unwrap())
}

#[test]
fn memories_reach_their_scope_and_no_further() {
    let app = Sandbox::new();
    let outside = app.folder("outside");
    app.at("2027-01-01T00:00:00Z").ctx(&["remember", "I use pnpm"]);
    app.at("2027-01-02T00:00:00Z").ctx(&["remember", "Deploy on Fridays", "--scope", "Project"]);
    app.at("2027-01-03T00:00:00Z").ctx(&["remember", "Be brief", "--scope", "ambient"]);
    assert!(app.ctx(&["remember", "i use  PNPM"]).starts_with("Already"));
    assert_eq!(each(&app.json(&["remember"]), "text"), ["Deploy on Fridays", "I use pnpm"]);
    assert_eq!(each(&outside.json(&["remember"]), "text"), ["Be brief", "I use pnpm"]);
    assert_eq!(each(&app.repo("api").json(&["remember"]), "text"), ["I use pnpm"]);
    assert_eq!(app.git(&["status", "--porcelain"]), "");
    refuses(&outside, &["remember", "x", "--scope", "project"], "ctx project add");
    refuses(&app, &["remember", "<private>all of it"], "nothing to remember");
}

#[test]
fn secrets_reach_no_file() {
    let app = Sandbox::new();
    let token = format!("ghp_{}", "a1B2c3".repeat(6));
    let text = format!("Deploy with {token}");
    app.ctx(&["remember", &text]);
    let id = add(&app, &[&text, "--description", &text, "--accept", &text]);
    app.ctx(&["work", "done", &id, "--note", &text]);
    assert_eq!(app.files_holding("a1B2c3").len() + app.files_holding("a1b2c3").len(), 0);
}

#[test]
fn sharing_an_item_copies_only_that_item_and_names_its_origin() {
    let app = Sandbox::new();
    app.write(private_store(&app).join("handoffs/queue.md"), PRIVATE_HANDOFF);
    let shared = app.json(&["share", &ctx_core::base::ids::item("aaaa11112222", "Retry with jitter")[..6]]);
    let copy = app.read(shared["path"].as_str().unwrap());
    assert!(
        copy.contains("origin: app\n") && copy.contains("- Retry with jitter\n") && !copy.contains("walrus"),
        "{copy}"
    );
    refuses(&app.repo("api"), &["share", shared["id"].as_str().unwrap()], "every project sees already");
    refuses(&app.repo("web"), &["share", "aaaa11"], "no note or item");
}

#[test]
fn a_private_handoff_goes_in_the_repository_with_its_verdicts() {
    let app = Sandbox::new();
    let store = private_store(&app);
    let private = app.write(store.join("handoffs/queue.md"), PRIVATE_HANDOFF);
    let record = json!({"target": "aaaa11112222", "at": "2027-01-01T00:00:00Z", "verdict": "outcome", "outcome": "FAILED"});
    app.write(store.join("records/1.json"), record.to_string());
    assert!(app.try_ctx(&["share", "aaaa11"]).stderr.contains("--repo"));
    assert_eq!(app.git(&["status", "--porcelain"]), "");
    assert_eq!(app.json(&["share", "aaaa11", "--repo"])["records"], 1);
    assert_eq!(app.read(".ctx/handoffs/queue.md"), PRIVATE_HANDOFF);
    assert!(!private.exists());
    refuses(&app, &["share", "aaaa11", "--repo"], "in the repository already");
}

#[test]
fn a_work_item_is_one_evolving_document() {
    let app = Sandbox::new().at("2027-01-01T09:00:00Z");
    let id = add(
        &app,
        &["Export: CSV", "--description", "For finance.", "--accept", "Opens in Excel", "--due", "monday"],
    );
    app.ctx(&[
        "work",
        "update",
        &id[..5],
        "--status",
        "in-progress",
        "--check",
        "excel",
        "--note",
        "Quoting works",
    ]);
    app.ctx(&["work", "update", &id, "--accept", "Has a header", "--due", "none", "--title", "Export: TSV"]);
    assert!(app.try_ctx(&["work", "done", &id]).stderr.contains("not ticked: 1"));
    let text = app.read(format!(".ctx/work/export-csv-{id}.md"));
    let expected = "kind: work\ntitle: \"Export: TSV\"\ndate: 2027-01-01T09:00:00Z\nstatus: done\n---\n\n# Export: TSV\n\nFor finance.\n\n\
        ## Acceptance Criteria\n\n- [x] Opens in Excel\n- [ ] Has a header\n\n\
        ## Log\n\n- 2027-01-01: Quoting works\n- 2027-01-01: in progress\n- 2027-01-01: done\n";
    assert_eq!(&text[text.find("kind").unwrap()..], expected);
    assert_eq!(app.json(&["work", "list"]), json!([]));
    assert_eq!(each(&app.json(&["work", "list", "--all"]), "status"), ["done"]);
}

#[test]
fn an_edit_keeps_the_rest_of_a_file_written_by_hand() {
    let app = Sandbox::new();
    let text = "\u{feff}---\r\nTitle: [draft: x\r\n---\r\n## acceptance criteria\r\n* [ ] Été\r\n\r\n## Ideas\r\nKeep.";
    app.write(".ctx/work/mine.md", text);
    refuses(&app, &["work", "update", ".ctx/work/mine.md", "--check", "1", "--due", "someday"], "which day");
    app.ctx(&["work", "update", ".ctx/work/mine.md", "--check", "1"]);
    assert_eq!(app.read(".ctx/work/mine.md"), text.replace("[ ]", "[x]"));
}

#[test]
fn updates_at_the_same_time_all_count() {
    let app = Sandbox::new();
    let id = add(&app, &["Export"]);
    std::thread::scope(|threads| {
        for _ in 0..6 {
            threads.spawn(|| app.ctx(&["work", "update", &id, "--note", "Progress"]));
        }
    });
    assert_eq!(app.ctx(&["work", "show", &id]).matches("Progress").count(), 6);
}

#[test]
fn recurring_work_comes_due_again() {
    let outside = Sandbox::new().folder("outside");
    let id = add(
        &outside.at("2027-01-20T09:00:00Z"),
        &["Send invoices", "--every", "month", "--due", "2027-01-31", "--accept", "Sent"],
    );
    let due_on = |day: &str| {
        let lookup = |name: &str| match name {
            "HOME" => Some(outside.home.clone().into()),
            "CTX_HOME" => Some(outside.store.clone().into()),
            "CTX_NOW" => Some(format!("{day}T12:00:00Z").into()),
            _ => None,
        };
        let env = ctx_core::Env::new(outside.home.join("app"), "ctx".into(), lookup).unwrap();
        ctx_core::store::work::due(&ctx_core::Workspace::open(&env).unwrap()).len()
    };
    assert_eq!((due_on("2027-01-29"), due_on("2027-02-02")), (0, 1));
    outside.ctx(&["work", "update", &id, "--check", "1"]);
    let next = outside.at("2027-02-02T09:00:00Z").json(&["work", "done", &id]);
    assert_eq!(
        (&next["due"], &next["status"], &next["acceptance"][0]["met"]),
        (&json!("2027-02-28"), &json!("open"), &json!(false))
    );
    assert_eq!(outside.at("2027-02-28T09:00:00Z").json(&["work", "done", &id])["due"], "2027-03-31");
}

#[test]
fn routed_work_gets_a_suggestion_and_stays_put() {
    let app = Sandbox::new();
    let (billing, outside) = (app.repo("billing"), app.folder("outside"));
    billing.write("docs/plans/refunds.md", "# Refunds\nPartial refunds round the invoice total twice.\n");
    billing.ctx(&["project", "list"]);
    app.ctx(&["project", "list"]);
    let routed = outside.json(&["work", "add", "Fix rounding of partial refunds"]);
    assert_eq!(
        (&routed["project"], &routed["suggestion"]["project"]),
        (&json!("ambient"), &json!("billing"))
    );
    assert_eq!(outside.json(&["work", "add", "Book the dentist"])["suggestion"], Value::Null);

    let agent = app.with("CLAUDE_CODE_SESSION_ID", "s1");
    assert_eq!(agent.json(&["work", "add", "Round partial refunds", "--route"])["suggestion"], Value::Null);
    let unlinked = add(&billing, &["Audit"]);
    refuses(&agent, &["work", "show", &unlinked], "no work item");
    assert!(app.ctx(&["work", "show", &unlinked]).contains("Audit"));
}

#[test]
fn work_moves_with_its_children_also_into_a_new_project() {
    let outside = Sandbox::new().folder("outside");
    let parent = add(&outside, &["Write a book"]);
    let child = add(&outside, &["Outline", "--parent", &parent[..6]]);
    refuses(&outside, &["work", "update", &parent, "--parent", &child], "under itself");
    assert_eq!(outside.json(&["work", "move", &parent, "--new", "../book"])["project"], "book");
    assert_eq!(outside.json(&["work", "list"]), json!([]));
    let book = outside.folder("book/chapters");
    assert_eq!(each(&book.json(&["work", "show", &parent])["children"], "id"), [&child]);
    book.ctx(&["work", "move", &child, "ambient"]);
    assert_eq!(each(&outside.json(&["work", "list"]), "id"), [&child]);
}

#[test]
fn beads_are_listed_and_never_written() {
    let app = Sandbox::new();
    app.write(".beads/issues.jsonl", r#"{"id":"bd-a3f8","title":"Login","status":"in_progress"}"#);
    assert_eq!(each(&app.json(&["work", "list"]), "status"), ["in_progress"]);
    assert_eq!(app.json(&["work", "add", "Form", "--parent", "a3f8"])["parent"], "bd-a3f8");
    refuses(&app, &["work", "done", "bd-a3f8"], "bd update");
}

#[test]
fn projects_are_named_linked_and_unlinked() {
    let app = Sandbox::new();
    app.folder("thesis").ctx(&["project", "add"]);
    app.repo("other/app").ctx(&["project", "list"]);
    refuses(&app, &["project", "link", "app"], "several projects");
    refuses(&app, &["project", "rename", "Thesis"], "already");
    app.ctx(&["project", "rename", "shop"]);
    app.ctx(&["project", "link", "THESIS"]);
    app.ctx(&["project", "link", "../other/app", "--one-way"]);
    let links = || {
        app.json(&["project", "list"])
            .as_array()
            .unwrap()
            .iter()
            .map(|project| project["links"].clone())
            .collect::<Value>()
    };
    assert_eq!(links(), json!([[], ["app", "thesis"], ["shop"]]));
    app.ctx(&["project", "unlink", "thesis", "shop"]);
    assert_eq!(links(), json!([[], ["app"], []]));
}

#[test]
fn forgetting_a_project_erases_its_private_notes_and_index() {
    let app = Sandbox::new();
    let api = app.repo("api");
    app.write(private_store(&app).join("handoffs/queue.md"), PRIVATE_HANDOFF);
    api.ctx(&["project", "link", "app"]);
    api.ctx(&["work", "add", "Anything", "--route"]);
    assert!(app.files_holding("walrus").len() > 1, "the note and the index");
    refuses(&api, &["project", "forget", "app"], "--yes");
    api.ctx(&["project", "forget", "app", "--yes"]);
    assert_eq!(app.files_holding("walrus").len(), 0);
    assert_eq!(each(&api.json(&["project", "list"]), "name"), ["api"]);
    assert_eq!(app.read("README.md"), "# app\n");
}

#[test]
fn a_forgotten_project_is_not_quoted_by_a_conversation_without_a_request() {
    let app = Sandbox::new();
    let (mut agent, _) = Agent::start(&app);
    agent.turn("Write a haiku about the sea", "Written.");
    let transcript = agent.transcript();
    agent.clear();
    app.ctx(&["project", "forget", "app", "--yes"]);
    assert_eq!(app.files_holding("haiku"), [transcript]);
}

#[test]
fn a_moved_repository_is_attached_on_request_and_keeps_both_histories() {
    let app = Sandbox::new();
    let (mut agent, _) = Agent::start(&app);
    agent.turn("Port the walrus parser to Rust", "Ported the grammar.");
    agent.end("exit");
    refuses(&app.repo("shop"), &["project", "attach", "app"], "is still in");
    // A copy that keeps neither inodes nor times cannot be known again.
    assert!(app.command("cp").args(["-R", ".", "../moved"]).status().unwrap().success());
    std::fs::remove_dir_all(&app.cwd).unwrap();
    let moved = app.folder("moved");
    assert_eq!(moved.json(&["query", "walrus"]), json!([]));
    let (mut agent, _) = Agent::start(&moved);
    agent.turn("Draw a narwhal logo", "Drawn.");
    agent.end("exit");
    refuses(&moved, &["project", "add", "--name", "app"], "ctx project attach");

    moved.ctx(&["project", "attach", "app"]);
    check(&moved.ctx(&["project", "list"]), &["app", "moved", "!(gone)"]);
    check(&moved.ctx(&["ledger", "list"]), &["walrus", "narwhal"]);
    for word in ["walrus", "narwhal"] {
        assert_eq!(moved.json(&["query", word, "--kind", "session"]).as_array().unwrap().len(), 1);
    }
}
