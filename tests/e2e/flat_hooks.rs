//! Setting up the agents whose hooks are flat lists in a file with a version.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const AGENTS: [(&str, &str, &str, &str); 2] = [
    ("copilot", "Copilot CLI", ".copilot/hooks/ctx.json", ".github/hooks/ctx.json"),
    ("cursor", "Cursor", ".cursor/hooks.json", ".cursor/hooks.json"),
];

fn status(sandbox: &Sandbox, name: &str) -> Value {
    let checks: Vec<Value> = serde_json::from_str(&sandbox.try_ctx(&["doctor", "--json"]).stdout).unwrap();
    checks.iter().find(|check| check["name"] == name).map_or(Value::Null, |check| check["status"].clone())
}

#[test]
fn init_passes_doctor_and_uninstall_leaves_nothing() {
    for (host, title, file, shared) in AGENTS {
        let app = Sandbox::new();
        let home = app.folder("");
        app.ctx(&["init", "--yes", "--host", host]);
        app.ctx(&["init", "--yes", "--host", host, "--project"]);
        for text in [home.read(file), app.read(shared)] {
            let hooks: Value = serde_json::from_str(&text).unwrap();
            assert_eq!(hooks["version"], 1);
            assert!(
                hooks["hooks"]["sessionStart"][0]["command"]
                    .as_str()
                    .unwrap()
                    .contains(&format!("--host {host}"))
            );
        }
        for name in [title.to_owned(), format!("{title} (project)"), format!("{title} hooks")] {
            assert_eq!(status(&app, &name), "ok", "{name}");
        }
        app.ctx(&["uninstall", "--yes"]);
        app.ctx(&["uninstall", "--yes", "--project"]);
        assert!(!home.home.join(format!(".{host}")).exists());
        assert!(!app.cwd.join(shared.split('/').next().unwrap()).exists());
    }
}

#[test]
fn the_users_own_hooks_stay_with_their_version() {
    let (home, file) = (Sandbox::new().folder(""), ".cursor/hooks.json");
    let own = "{\"version\": 1, \"hooks\": {\"stop\": [{\"command\": \"./audit.sh\"}]}}\n";
    home.write(file, own);
    home.ctx(&["init", "--yes", "--host", "cursor"]);
    home.ctx(&["uninstall", "--yes"]);
    assert_eq!(home.read(file), own);

    std::fs::remove_file(home.home.join(file)).unwrap();
    home.ctx(&["init", "--yes", "--host", "cursor"]);
    let mut hooks: Value = serde_json::from_str(&home.read(file)).unwrap();
    hooks["hooks"]["stop"] = json!([{ "command": "./audit.sh" }]);
    home.write(file, hooks.to_string());
    assert_eq!(status(&home, "Cursor"), "fail");
    home.ctx(&["uninstall", "--yes"]);
    assert_eq!(
        serde_json::from_str::<Value>(&home.read(file)).unwrap(),
        serde_json::from_str::<Value>(own).unwrap()
    );
}

#[test]
fn copilot_approves_no_tool_of_another_server_named_ctx_and_its_switch_is_found() {
    let home = Sandbox::new().folder("");
    let matcher = || {
        home.ctx(&["init", "--yes", "--host", "copilot"]);
        let hooks: Value = serde_json::from_str(&home.read(".copilot/hooks/ctx.json")).unwrap();
        hooks["hooks"]["permissionRequest"][0]["matcher"].clone()
    };
    assert_eq!(matcher(), "bash|ctx/.*");
    home.write(".copilot/mcp-config.json", r#"{"mcpServers": {"ctx": {"command": "other"}}}"#);
    assert_eq!(matcher(), "bash");
    home.write(".copilot/settings.json", r#"{"disableAllHooks": true}"#);
    assert_eq!(status(&home, "Copilot CLI"), "fail");
}
