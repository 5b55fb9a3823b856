//! Beads, from `bd` and from its export.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

/// Takes the call of beads 1.0.5, and prints the rows that stand for its database. Like 1.0.3, it then writes
/// its export unless told not to.
const BD: &str = r#"#!/bin/sh
[ "$*" = "export --readonly --sandbox" ] && [ "$BEADS_DOLT_AUTO_START" = 0 ] && [ "$BD_DISABLE_METRICS" = 1 ] || exit 2
cat "$BEADS_DIR/embeddeddolt/rows" 2>/dev/null || { echo "Error: no beads database found" >&2; exit 1; }
[ "$BD_EXPORT_AUTO" = false ] || cp "$BEADS_DIR/embeddeddolt/rows" "$BEADS_DIR/issues.jsonl"
"#;

fn row(status: &str) -> String {
    format!(
        "{}\n",
        json!({ "_type": "issue", "id": "shop-a1", "title": "Round the total", "status": status })
    )
}

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cart.py", "def total(prices):\n    return sum(prices)\n");
    sandbox.write(".beads/metadata.json", r#"{"backend": "dolt"}"#);
    sandbox.commit("Add the cart");
    sandbox
}

fn with_bd(sandbox: &Sandbox) -> Sandbox {
    let bd = sandbox.write(sandbox.home.join("bin/bd"), BD);
    std::fs::set_permissions(&bd, PermissionsExt::from_mode(0o755)).unwrap();
    let ours = std::path::Path::new(env!("CARGO_BIN_EXE_ctx")).parent().unwrap().display();
    sandbox
        .with("PATH", format!("{}:{ours}:{}", bd.parent().unwrap().display(), std::env::var("PATH").unwrap()))
}

fn worktree(sandbox: &Sandbox) -> Sandbox {
    sandbox.git(&["worktree", "add", "-q", "../side"]);
    sandbox.folder("side")
}

#[test]
fn bd_is_asked_and_outranks_an_old_export() {
    let sandbox = with_bd(&shop());
    sandbox.write(".beads/embeddeddolt/rows", row("open"));
    check(&sandbox.ctx(&["pack", "--bead", "shop-a1"]), &["Round the total", "sum(prices)"]);
    check(&sandbox.ctx(&["work", "list"]), &["shop-a1"]);
    assert!(!sandbox.cwd.join(".beads/issues.jsonl").exists());

    sandbox.write(".beads/issues.jsonl", row("open"));
    sandbox.write(".beads/embeddeddolt/rows", row("closed"));
    check(&sandbox.ctx(&["work", "list"]), &["!shop-a1"]);
    assert_eq!(sandbox.json(&["work", "show", "shop-a1"])["status"], "done");
    check(&sandbox.try_ctx(&["work", "done", "shop-a1"]).stderr, &["bd update shop-a1"]);
}

#[test]
fn when_bd_fails_the_export_is_read_and_the_cause_is_told() {
    let sandbox = with_bd(&shop());
    let ran = sandbox.try_ctx(&["pack", "--bead", "shop-a1"]);
    assert!(ran.code == 1 && ran.stderr.contains("no beads database found"), "{ran:#?}");
    sandbox.write(".beads/issues.jsonl", row("open"));
    let ran = sandbox.try_ctx(&["work", "list"]);
    check(&ran.stdout, &["shop-a1"]);
    check(&ran.stderr, &["may be out of date", "no beads database found"]);
    check(&sandbox.ctx(&["pack", "--bead", "shop-a1"]), &["Round the total", "may be out of date"]);
}

#[test]
fn a_worktree_shares_the_main_ones_database() {
    let sandbox = with_bd(&shop());
    sandbox.write(".beads/embeddeddolt/rows", row("open"));
    check(&worktree(&sandbox).ctx(&["pack", "--bead", "shop-a1"]), &["Round the total"]);
}

#[test]
fn a_redirect_is_followed_also_at_the_prompt() {
    let sandbox = with_bd(&shop());
    sandbox.write(".beads/issues.jsonl", row("in_progress"));
    let side = worktree(&sandbox);
    side.write(".beads/issues.jsonl", row("open"));
    side.write(".beads/redirect", "# shared\n../app/.beads\n");
    assert_eq!(side.json(&["work", "show", "shop-a1"])["status"], "in_progress");
    std::fs::remove_file(side.cwd.join(".beads/issues.jsonl")).unwrap();
    side.ctx(&["pack", "total"]);
    check(&Agent::start(&side).0.prompt("Start on shop-a1").model, &["Round the total"]);
    side.write(".beads/redirect", "../gone\n");
    check(&side.try_ctx(&["pack", "--bead", "shop-a1"]).stderr, &[".beads/redirect names no folder"]);
}

#[test]
fn a_cloned_redirect_cannot_lead_to_another_projects_beads() {
    let sandbox = with_bd(&shop());
    sandbox.repo("client").write(".beads/embeddeddolt/rows", row("open"));
    sandbox.write(".beads/redirect", "../client/.beads\n");
    check(&sandbox.ctx(&["work", "list"]), &["shop-a1"]);
    sandbox.commit("Track the redirect");
    let ran = sandbox.try_ctx(&["work", "list"]);
    check(&ran.stdout, &["!shop-a1"]);
    check(&ran.stderr, &["leads outside the repository"]);

    sandbox.write(".beads/redirect", "inner\n");
    sandbox.write("inner/redirect", "../client/.beads\n");
    sandbox.commit("Redirect twice");
    check(&sandbox.try_ctx(&["work", "list"]).stderr, &["redirects again"]);
}
