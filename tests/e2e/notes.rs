//! Finding and reading the notes in a real repository.

use std::os::unix::fs::symlink;

use ctx_core::store::note::{self, Note, Role, State};
use ctx_core::{Env, Workspace};

use crate::sandbox::Sandbox;

fn workspace(sandbox: &Sandbox) -> Workspace {
    let lookup = |name: &str| match name {
        "HOME" => Some(sandbox.home.clone().into()),
        "CTX_HOME" => Some(sandbox.store.clone().into()),
        _ => None,
    };
    Workspace::open(&Env::new(sandbox.cwd.clone(), "ctx".into(), lookup).unwrap()).unwrap()
}

fn found(sandbox: &Sandbox) -> Vec<String> {
    let workspace = workspace(sandbox);
    let describe = |source: note::Source| {
        assert_eq!(note::classify(&workspace, &source.path).as_ref(), Some(&source));
        format!("{} {}", source.kind, workspace.relative(&source.path))
    };
    note::discover(&workspace).into_iter().map(describe).collect()
}

fn notes(sandbox: &Sandbox) -> Vec<Note> {
    let workspace = workspace(sandbox);
    note::discover(&workspace).iter().flat_map(|source| note::read(&workspace, source).unwrap()).collect()
}

#[test]
fn other_tools_notes_are_found_in_place() {
    let app = Sandbox::new();
    let expected = [
        "work .beads/issues.jsonl",
        "learning .claude/cache/learnings/a.md",
        "ledger .ring/ledgers/CONTINUITY-a.md",
        "ledger CONTINUITY.md",
        "plan Docs/Plans/A.MD",
        "handoff HANDOFF.md",
        "ledger memory-bank/activeContext.md",
        "learning my notes/été/a.md",
        "decision packages/ui/docs/adr/0001-a.md",
        "handoff thoughts/shared/handoffs/auth/a.yaml",
    ];
    let others =
        ["thoughts/handoffs/README.md", "thoughts/handoffs/a.pdf", "node_modules/adr/a.md", "src/a.md"];
    for path in expected.iter().map(|line| line.split_once(' ').unwrap().1).chain(others) {
        app.write(path, "text");
    }
    app.write(".ctx/config.toml", "Note-Folders = [\"./my notes/\", \"..\"]");
    assert_eq!(found(&app), expected);
}

#[test]
fn links_count_only_while_they_stay_in_the_repository() {
    let app = Sandbox::new();
    let outside = app.write("../outside/plans/a.md", "text");
    app.write("design/b.md", "text");
    app.write("docs/plans/c.md", "text");
    symlink(app.home.join("outside"), app.cwd.join("thoughts")).unwrap();
    symlink(&outside, app.cwd.join("HANDOFF.md")).unwrap();
    symlink(&outside, app.cwd.join("docs/plans/a.md")).unwrap();
    symlink("..", app.cwd.join("docs/plans/loop")).unwrap();
    symlink("../design", app.cwd.join("docs/adr")).unwrap();
    assert_eq!(found(&app), ["decision docs/adr/b.md", "plan docs/plans/c.md"]);
    let workspace = workspace(&app);
    for path in ["HANDOFF.md", "thoughts/plans/a.md"] {
        let source = note::classify(&workspace, &app.cwd.join(path)).unwrap();
        assert!(note::read(&workspace, &source).unwrap_err().to_string().contains("leads outside"));
    }
}

#[test]
fn a_clone_has_the_same_ids_dates_and_streams() {
    let app = Sandbox::new();
    app.write("docs/handoffs/auth/notes.md", "## Next\n- Add logout\n");
    app.with("GIT_AUTHOR_DATE", "2024-05-06T07:08:09Z").commit("Add a handoff");
    app.git(&["clone", "-q", ".", "../clone"]);
    let (original, cloned) = (notes(&app).remove(0), notes(&app.folder("clone")).remove(0));
    assert_eq!((cloned.id, cloned.stream.unwrap()), (original.id, "auth".to_owned()));
    assert_eq!(cloned.date, "2024-05-06T07:08:09Z".parse().ok());
}

#[test]
fn beads_become_work_and_a_bad_line_costs_only_itself() {
    let app = Sandbox::new();
    let rows = [
        r#"{"id":"bd-a3f8","title":"Login","status":"open","acceptance_criteria":"- Has a form","labels":["auth"]}"#,
        "<<<<<<< HEAD",
        r#"{"id":"bd-a3f8.1","title":"Form","status":"closed","acceptance_criteria":"- Validates"}"#,
        r#"{"id":"bd-e1","title":"Closed","issue_type":"event"}"#,
    ];
    app.write(".beads/issues.jsonl", rows.join("\r\n"));
    let [login, form] = &notes(&app)[..] else { panic!("{:#?}", notes(&app)) };
    assert_eq!(login.open_items(Role::Next).next().unwrap().text, "Has a form");
    assert_eq!((&*form.fields["parent"], form.items[1].state), ("bd-a3f8", State::Closed));
}

#[test]
fn a_note_past_the_limit_is_refused_by_name() {
    let app = Sandbox::new();
    let path = app.write("HANDOFF.md", "");
    std::fs::File::create(path).unwrap().set_len(note::SIZE_LIMIT + 1).unwrap();
    let workspace = workspace(&app);
    let error = note::read(&workspace, &note::discover(&workspace)[0]).unwrap_err().to_string();
    assert!(error.contains("HANDOFF.md") && error.contains("8 MB"), "{error}");
}
