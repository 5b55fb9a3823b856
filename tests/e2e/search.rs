//! `ctx query` and `show`.

use std::path::PathBuf;

use ctx_core::index::cache::Index;
use ctx_core::index::search::Filter;
use ctx_core::store::journal;
use ctx_core::store::note::{Role, State};
use ctx_core::store::records::{self, Verdict};
use ctx_core::{Env, Workspace};
use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub fn note(sandbox: &Sandbox, name: &str, body: &str) -> PathBuf {
    sandbox.write(format!("docs/handoffs/{name}.md"), format!("# {name}\n\n{body}\n"))
}

/// The titles of the hits.
#[track_caller]
pub fn found(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    titles(&sandbox.json(&[&["query"], args].concat()))
}

fn titles(hits: &Value) -> Vec<String> {
    hits.as_array().unwrap().iter().map(|hit| hit["title"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
pub fn first_id(sandbox: &Sandbox, query: &str) -> String {
    sandbox.json(&["query", query])[0]["id"].as_str().unwrap().to_owned()
}

pub fn item_id(sandbox: &Sandbox, note: &str, text: &str) -> String {
    let shown = sandbox.json(&["show", note]);
    let item =
        shown["items"].as_array().unwrap().iter().find(|item| item["text"].as_str().unwrap().contains(text));
    item.unwrap_or_else(|| panic!("{shown:#}"))["id"].as_str().unwrap().to_owned()
}

pub fn workspace(sandbox: &Sandbox) -> Workspace {
    let lookup = |name: &str| match name {
        "HOME" => Some(sandbox.home.clone().into()),
        "CTX_HOME" => Some(sandbox.store.clone().into()),
        _ => None,
    };
    Workspace::open(&Env::new(sandbox.cwd.clone(), env!("CARGO_BIN_EXE_ctx").into(), lookup).unwrap())
        .unwrap()
}

/// Adds a request to a conversation's journal.
pub fn say(sandbox: &Sandbox, session: &str, text: &str) -> PathBuf {
    let path = journal::path(&workspace(sandbox), &journal::id(session));
    let at = "2026-03-01T10:00:00Z";
    let header =
        json!({"journal": 1, "host": "claude", "session": session, "folder": sandbox.cwd, "started": at});
    let earlier = std::fs::read_to_string(&path).unwrap_or(format!("{header}\n"));
    let event = json!({"id": ctx_core::base::ids::hash(&[text]), "at": at, "type": "request", "text": text});
    sandbox.write(path, format!("{earlier}{event}\n"))
}

#[test]
fn identifiers_punctuation_and_unspaced_scripts_find_their_literal_matches() {
    let app = Sandbox::new();
    let cases = [
        ("登录", "修复登录超时问题"),
        ("超", "修复登录超时问题"),
        ("don't", "We don't retry."),
        ("ENG-358", "Closes ENG-358."),
        ("src/a.rs", "Edited src/a.rs today."),
        ("a::b", "Moved it to a::b instead."),
        ("C++", "Ported the C++ core."),
        ("\"", "A stray \" broke the parser."),
        ("github", "Pushed to GitHub."),
        ("cafe", "Met at the Café."),
        ("NOT NEAR(x) *", "The query NOT NEAR(x) * is text."),
    ];
    note(&app, "decoy", "Don knows ENG-3581, eng 358, rs in src, plan b and plan c.");
    for (number, (_, body)) in cases.iter().enumerate().filter(|(number, _)| *number != 1) {
        note(&app, &format!("case{number}"), body);
    }
    for sandbox in [Some(app.clone()), app.with_model()].into_iter().flatten() {
        for (query, body) in cases {
            let hits = sandbox.json(&["query", query]);
            assert!(hits[0]["snippet"].as_str().is_some_and(|text| text.contains(body)), "{query}: {hits:#}");
        }
        for nothing in ["banana bread recipe", "天气预报", "", "%"] {
            assert_eq!(found(&sandbox, &[nothing]), [""; 0], "{nothing}");
        }
    }
}

#[test]
fn meaning_finds_a_note_that_shares_no_word_and_its_absence_is_told() {
    let app = Sandbox::new();
    note(&app, "monday", "Users could not log in: the password check rejected valid credentials.");
    note(&app, "tuesday", "The invoice table now has an index on its due date.");
    let without = app.try_ctx(&["query", "authentication issues"]);
    assert!(without.stderr.contains("ctx index") && without.stderr.contains("Nothing found"), "{without:#?}");
    assert!(app.ctx(&["index"]).ends_with("by words.\n"));
    let Some(app) = app.with_model() else { return };
    assert_eq!(found(&app, &["authentication issues"]), ["monday"]);
    assert_eq!(app.json(&["index", "--rebuild"])["unembedded"], 0);
    assert_eq!(found(&app, &["authentication issues"]), ["monday"]);
}

#[test]
fn a_hit_shows_the_passage_that_matched() {
    let app = Sandbox::new();
    let filler = "Nothing of interest happened in this part of the work.\n".repeat(60);
    note(&app, "long", &format!("{filler}The \x1b[31mquasar cache overflowed.\n{filler}"));
    let text = app.ctx(&["query", "quasar"]);
    assert!(text.contains("The quasar cache overflowed.") && text.len() < 500, "{text}");
    let whole = app.read("docs/handoffs/long.md").replace("\x1b[31m", "");
    assert!(app.ctx(&["show", "docs/handoffs/long.md"]).ends_with(&format!("{}\n", whole.trim())));
}

#[test]
fn filters_narrow_by_kind_outcome_and_date() {
    let app = Sandbox::new().at("2026-03-10T00:00:00Z");
    let front = |date, outcome| format!("---\ndate: {date}\noutcome: {outcome}\n---\n");
    app.write("docs/handoffs/a.md", front("2026-01-05", "FAILED") + "# old\n\nredis queue\n");
    app.write("docs/handoffs/b.md", front("2026-03-08", "SUCCEEDED") + "# new\n\nredis cache\n");
    app.write("docs/plans/2026-02-01-c.md", "# plan\n\nredis cluster\n");
    assert_eq!(found(&app, &["redis", "--outcome", "failed"]), ["old"]);
    assert_eq!(found(&app, &["redis", "--kind", "plan"]), ["plan"]);
    assert_eq!(found(&app, &["redis", "--since", "1w"]), ["new"]);
    assert_eq!(found(&app, &["redis", "--since", "2026-02-01"]).len(), 2);
    assert_eq!(found(&app, &["redis", "--limit", "1"]).len(), 1);
    assert_eq!(app.try_ctx(&["query", "redis", "--since", "soon"]).code, 2);

    let outcome = Verdict::Outcome { outcome: "failed".parse().unwrap() };
    records::save(&workspace(&app), &first_id(&app, "cluster"), outcome, false).unwrap();
    app.ctx(&["index", "--rebuild"]);
    assert_eq!(found(&app, &["redis", "--outcome", "FAILED", "--kind", "plan"]), ["plan"]);
}

#[test]
fn duplicates_collapse_and_superseded_notes_rank_lower() {
    let app = Sandbox::new();
    let handoff = |word| format!("# {word}\n\n## Next Steps\n- Migrate the billing tables\n- Tell {word}\n");
    app.write("docs/handoffs/billing/2026-03-01.md", handoff("earlier"));
    app.write("docs/handoffs/billing/2026-03-02.md", handoff("later"));
    app.write("docs/handoffs/copy/2026-03-02.md", handoff("later"));
    assert_eq!(found(&app, &["billing"]), ["later", "earlier"]);
    assert_eq!(app.json(&["show", "docs/handoffs/billing/2026-03-01.md"])["items"][0]["state"], "superseded");
    let index = Index::current(&workspace(&app)).unwrap();
    let filter = Filter { stream: Some("Billing".into()), ..Filter::default() };
    let open = index.items(&[Role::Next], Some(State::Open), &filter, 10).unwrap();
    assert_eq!(
        open.iter().map(|note| (note.title.as_str(), note.items.len())).collect::<Vec<_>>(),
        [("later", 2)]
    );
    assert_eq!(index.streams().unwrap(), [("billing".to_owned(), 2), ("copy".to_owned(), 1)]);
}

#[test]
fn other_projects_are_searched_only_when_linked_or_asked_for() {
    let app = Sandbox::new();
    let other = app.repo("other");
    note(&other, "theirs", "zebra elsewhere");
    other.ctx(&["index"]);
    app.write(app.store.join("user/memories/m.md"), "I like a zebra crossing\n");
    let origins = |args: &[&str]| {
        let hits = app.json(&[&["query", "zebra"], args].concat());
        let mut names: Vec<_> =
            hits.as_array().unwrap().iter().map(|hit| hit["project"].to_string()).collect();
        names.sort();
        names.concat()
    };
    assert_eq!(origins(&[]), r#""user""#);
    assert_eq!(origins(&["--all-projects"]), r#""other""user""#);
    assert_eq!(app.try_ctx(&["show", &first_id(&other, "elsewhere")]).code, 1);
    let (ours, theirs) = (workspace(&app), workspace(&other));
    ctx_core::base::project::Registry::update(&ours.env, |registry| {
        registry.projects.iter_mut().for_each(|project| project.links.push(theirs.id().to_owned()));
        Ok(())
    })
    .unwrap();
    assert_eq!(origins(&[]), r#""other""user""#);
}

#[test]
fn conversations_outside_projects_can_be_kept_to_their_folder() {
    let home = Sandbox::new();
    let (desk, garage) = (home.folder("desk"), home.folder("garage"));
    say(&desk, "one", "order a zebra lamp");
    say(&garage, "two", "paint zebra stripes");
    assert_eq!((found(&desk, &["zebra"]).len(), found(&desk, &["zebra", "--here"]).len()), (2, 1));
    assert_eq!((found(&home, &["zebra"]).len(), found(&home, &["zebra", "--all-projects"]).len()), (0, 2));
}

#[test]
fn show_takes_an_id_its_start_a_path_or_an_item() {
    let app = Sandbox::new();
    for name in ["abcd01", "abcd02"] {
        app.write(
            format!("docs/plans/{name}.md"),
            format!("---\nid: {name}\n---\n# {name}\n\n## Decisions\n- Use Redis\n"),
        );
    }
    let ambiguous = app.try_ctx(&["show", "abcd"]);
    assert!(
        ambiguous.code == 1 && ambiguous.stderr.contains("abcd01") && ambiguous.stderr.contains("abcd02")
    );
    assert_eq!(app.folder("app/docs").json(&["show", "../docs/plans/abcd02.md"])["id"], "abcd02");
    let item = item_id(&app, "abcd01", "Redis");
    assert!(app.ctx(&["show", &item[..8].to_uppercase()]).contains("decision    Use Redis"));
    assert!(app.try_ctx(&["show", "nothing"]).stderr.contains("ctx query"));
}

#[test]
fn queries_are_remembered_privately() {
    let app = Sandbox::new();
    app.ctx(&["query", "first"]);
    app.ctx(&["query", "second"]);
    assert_eq!(app.json(&["query", "--history"])[0]["text"], "second");
    assert_eq!(app.git(&["status", "--porcelain"]), "");
}
