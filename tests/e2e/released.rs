//! What a release stored opens whole. `stores/N` was written by the last release of format N, in `HOME_FOLDER/app`.

use std::path::Path;

use serde_json::json;

use crate::agent::{Agent, check};
use crate::sandbox::Sandbox;

fn with_store(version: &str) -> Sandbox {
    let sandbox = Sandbox::new().at("2027-01-02T09:00:00Z");
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/e2e/stores").join(version);
    for file in
        walkdir::WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        let mut path = sandbox.store.join(file.path().strip_prefix(&source).unwrap());
        // A worktree's log is named after its folder.
        if path.parent().unwrap().ends_with("recent") {
            path.set_file_name(ctx_core::base::ids::hash(&[sandbox.cwd.to_str().unwrap()]));
        }
        sandbox.write(path, sandbox.read(file.path()).replace("HOME_FOLDER", sandbox.home.to_str().unwrap()));
    }
    sandbox.write("signup.rs", "x");
    sandbox
}

#[test]
fn a_store_of_format_1_opens_whole() {
    let sandbox = with_store("1");
    let (mut agent, start) = Agent::start(&sandbox);
    check(&start.model, &["Ship the signup form", "I use pnpm, never npm"]);
    let brief = [
        "Goal:\n- Ship the signup form",
        "Standing instructions:\n- No new services",
        "Next:\n- Write the docs",
        "- Validate on the server",
        "- Allow plus signs? → Yes, as Gmail does",
        "Dead ends:\n- A strict regex refused quoted names",
        "Done:\n- Reject spaces",
        "User: Add email validation to the signup form. Never touch the users table.",
        "Agent: I went with the email_address crate.",
        "[ ] Trim the address",
        "`cargo test signup` FAILED",
        "not committed:\n- signup.rs",
        "!Use a regex",
        "!Validate emails",
        "!okapi",
    ];
    check(&agent.prompt("continue").model, &brief);
    agent.shell.ctx(&["ledger", "update", "--done", "Write the docs"]);
    check(&agent.clear().model, &["!\nNext:", "Validate on the server"]);

    assert_eq!(sandbox.json(&["project", "list"]).as_array().unwrap().len(), 1);
    assert_eq!(sandbox.json(&["handoff", "list"])[0]["outcome"], "PARTIAL_PLUS");
    check(&sandbox.ctx(&["work", "list"]), &["Renew the certificate"]);
    check(&sandbox.ctx(&["query", "users table", "--kind", "session"]), &["Add email validation"]);
    assert_eq!(sandbox.json(&["query", "okapi"]), json!([]));
}
