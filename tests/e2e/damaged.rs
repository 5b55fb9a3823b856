//! A note that a merge, a copy or another encoding has damaged is named with the cause, and keeps its bytes.

use crate::agent::check;
use crate::sandbox::Sandbox;

fn conflict(ours: &str, theirs: &str) -> String {
    format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> other\n")
}

#[track_caller]
fn failure(sandbox: &Sandbox, args: &[&str]) -> String {
    let ran = sandbox.try_ctx(args);
    assert_eq!(ran.code, 1, "{ran:#?}");
    ran.stderr
}

#[test]
fn a_work_item_with_conflict_markers_shows_both_sides_and_is_not_changed() {
    let sandbox = Sandbox::new();
    let text = format!("---\nid: abc123\n{}---\n# Export\n", conflict("status: done", "status: blocked"));
    sandbox.write(".ctx/work/a.md", &text);
    let message = ".ctx/work/a.md has conflict markers at line 3";
    check(&sandbox.ctx(&["work", "list"]), &["abc123", "conflict in .ctx/work/a.md"]);
    check(&sandbox.ctx(&["work", "show", "abc123"]), &[message, "status: done", "status: blocked"]);
    for args in [&["work", "done", "abc123"][..], &["work", "move", "abc123", "ambient"]] {
        check(&failure(&sandbox, args), &[message]);
    }
    assert_eq!(sandbox.read(".ctx/work/a.md"), text);
}

#[test]
fn neither_side_of_a_handoffs_conflict_passes_for_the_handoff() {
    let sandbox = Sandbox::new();
    let text = format!("---\nid: abc123\n---\n# Export\n\n## Next\n{}", conflict("- Use CSV", "- Use XLSX"));
    sandbox.write(".ctx/handoffs/a.md", &text);
    let message = ".ctx/handoffs/a.md has conflict markers at line 7";
    check(&sandbox.ctx(&["resume", "abc123"]), &[message]);
    check(&sandbox.ctx(&["show", "abc123"]), &[message, "Use CSV", "Use XLSX"]);
    assert_eq!(sandbox.json(&["show", "abc123"])["items"].as_array().unwrap().len(), 1);
    check(&failure(&sandbox, &["handoff", "create", "--from", ".ctx/handoffs/a.md"]), &[message]);
    sandbox.write(".ctx/handoffs/a.md", "---\nid: abc123\n---\n# Export\n\n## Next\n- Use XLSX\n");
    check(&sandbox.ctx(&["resume", "abc123"]), &["Use XLSX", "!conflict"]);
}

#[test]
fn a_copied_work_item_is_finished_only_by_its_path() {
    let sandbox = Sandbox::new();
    let text = "---\nid: abc123\nstatus: open\n---\n# Export\n";
    sandbox.write(".ctx/work/a.md", text);
    sandbox.write(".ctx/work/b.md", text);
    let message = ".ctx/work/a.md and .ctx/work/b.md have the same id";
    check(&failure(&sandbox, &["work", "done", "abc"]), &[message]);
    check(&sandbox.try_ctx(&["work", "list"]).stderr, &[message]);
    sandbox.ctx(&["work", "done", ".ctx/work/b.md"]);
    assert_eq!(sandbox.read(".ctx/work/a.md"), text);
    check(&sandbox.read(".ctx/work/b.md"), &["status: done"]);
}

#[test]
fn a_line_of_beads_that_cannot_be_read_is_named() {
    let sandbox = Sandbox::new();
    let row = |id: &str, title: &str| format!(r#"{{"id":"{id}","title":"{title}","status":"open"}}"#);
    let sides = conflict(&row("bd-3", "Ours"), &row("bd-3", "Theirs"));
    sandbox.write(".beads/issues.jsonl", format!("{}\n{{\"id\":\"bd-2\",\n\n{sides}", row("bd-1", "Sound")));
    let faults =
        ["line 2 of .beads/issues.jsonl is left out: it is not valid JSON", "markers at line 4", "!line 3"];
    let listed = sandbox.try_ctx(&["work", "list"]);
    check(&listed.stdout, &["Sound", "bd-3", "!Theirs"]);
    check(&listed.stderr, &faults);
    check(&failure(&sandbox, &["work", "show", "bd-2"]), &faults);
    check(&failure(&sandbox, &["pack", "--bead", "bd-2"]), &faults);
}

#[test]
fn a_note_in_another_encoding_is_refused_and_not_damaged() {
    let sandbox = Sandbox::new();
    let bytes = b"## Next\n- Ask the caf\xe9\n";
    sandbox.write("note.md", bytes);
    for args in [&["handoff", "create", "--from", "note.md"][..], &["plan", "check", "note.md"]] {
        check(&failure(&sandbox, args), &["line 2 of note.md is not UTF-8"]);
    }
    assert!(!sandbox.cwd.join(".ctx").exists());
    let item = sandbox.write(".ctx/work/a.md", bytes);
    check(&failure(&sandbox, &["work", "done", ".ctx/work/a.md"]), &[".ctx/work/a.md is not UTF-8"]);
    assert_eq!(std::fs::read(item).unwrap(), bytes);
}
