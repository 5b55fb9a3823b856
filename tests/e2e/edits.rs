//! Edits to the user's files miss nothing, are all or nothing, and keep what the user added.

use std::os::unix::fs::symlink;
use std::process::Stdio;

use serde_json::json;

use crate::agent::check;
use crate::sandbox::{Sandbox, run};

const DEFINITION: &str = "def old_total():\n    return 1\n";
const USE: &str = "from shop import old_total\nold_total()\n";
const RENAME: [&str; 4] = ["rename", "old_total", "new_total", "--apply"];

#[test]
fn a_use_that_the_graph_cannot_see_is_doubtful() {
    let app = Sandbox::new();
    let notebook =
        json!({"cells": [{"cell_type": "code", "source": "import shop\nold_total()"}]}).to_string();
    let uses = [
        ("bin/report", format!("#!/usr/bin/env python3\n{USE}")),
        ("excluded/job.py", format!("{USE}hidden_word = old_total\n")),
        ("logo.py", format!("{USE}SVG = '{}'\n", "M0 0 ".repeat(2000))),
        ("plot.ipynb", notebook),
        ("pyproject.toml", "[project.scripts]\ntotal = \"shop:old_total\"\n".to_owned()),
        ("page.html", "{{ old_total() }}\n".to_owned()),
        ("bridge.js", "python.old_total()\n".to_owned()),
        ("local_settings.py", USE.to_owned()),
        ("by_link.py", "import store\nstore.old_total()\n".to_owned()),
        ("by_path.py", "from elsewhere import old_total\nold_total()\n".to_owned()),
        ("doc.py", "'''\n>>> old_total()\n1\n'''\n".to_owned()),
    ];
    app.write("shop.py", DEFINITION);
    app.write("README.md", "Call old_total.\n");
    app.write(".gitignore", "local_settings.py\nbuild/\n");
    app.write("build/shop.py", DEFINITION);
    app.write(".ctx/config.toml", "pack_exclude = [\"excluded\"]\n");
    symlink("shop.py", app.cwd.join("store.py")).unwrap();
    symlink(app.write("../outside.py", USE), app.cwd.join("linked.py")).unwrap();
    uses.iter().for_each(|(path, text)| drop(app.write(path, text)));

    let refused = app.try_ctx(&RENAME);
    assert_eq!((refused.code, app.read("shop.py")), (1, DEFINITION.to_owned()));
    check(&refused.stderr, &["linked.py:1", "!hidden_word", "!build/"]);
    let plan = app.json(&RENAME[..3]);
    let listed = format!("{}{}", plan["sites"], plan["doubtful"]);
    uses.iter().for_each(|(path, _)| check(&listed, &[path, "!README.md"]));
    check(&app.ctx(&[&RENAME[..3], &["--include", "all"]].concat()), &["pyproject.toml", "!hidden_word"]);

    app.ctx(&[&RENAME[..], &["--include", "all", "--skip", "linked.py"]].concat());
    for (path, text) in uses {
        assert_eq!(app.read(path), text.replace("old_total", "new_total"));
    }
    assert_eq!(app.read("../outside.py"), USE);
}

#[test]
fn an_agents_rename_neither_names_nor_changes_a_denied_file_and_says_that_one_is_left() {
    let app = Sandbox::new().with("GEMINI_CLI", 1);
    app.write("shop.py", DEFINITION);
    app.write("private/pay.py", USE);
    app.write(".geminiignore", "private/\n");
    check(
        &app.try_ctx(&[&RENAME[..], &["--include", "all"]].concat()).stderr,
        &["(denied files)", "!pay.py"],
    );
    app.ctx(&[&RENAME[..], &["--skip", "all"]].concat());
    assert_eq!(app.read("private/pay.py"), USE);
}

#[test]
fn a_fixtures_parameter_and_a_rust_doc_test_are_doubtful() {
    let app = Sandbox::new();
    app.write("conftest.py", "import pytest\n\n@pytest.fixture\ndef cart():\n    return []\n");
    app.write("test_cart.py", "def test_empty(cart):\n    assert not cart\n");
    app.write(
        "src/lib.rs",
        "/// Use spin.\n/// ```\n/// app::spin();\n/// ```\n/// Do spin.\npub fn spin() {}\n",
    );
    check(&app.try_ctx(&["rename", "spin", "turn", "--apply"]).stderr, &["1 doubtful site", "src/lib.rs:3"]);
    check(&app.try_ctx(&["rename", "cart", "basket", "--apply"]).stderr, &["2 doubtful sites"]);
    app.ctx(&["rename", "cart", "basket", "--apply", "--include", "all"]);
    assert_eq!(app.read("test_cart.py"), "def test_empty(basket):\n    assert not basket\n");
}

#[test]
fn a_rename_that_is_stopped_changes_all_or_none() {
    const USERS: usize = 400;
    for signal in ["INT", "TERM", "KILL"] {
        let app = Sandbox::new();
        app.write("shop.py", DEFINITION);
        let names = Vec::from_iter((0..USERS).map(|number| format!("a{number:03}.py")));
        names.iter().for_each(|name| drop(app.write(name, USE)));
        let changed = || names.iter().filter(|name| app.read(name) != USE).count();
        let mut rename =
            app.command("ctx").args(RENAME).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while app.read(&names[0]) == USE {
            assert!(rename.try_wait().unwrap().is_none_or(|status| status.success()));
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        run(app.command("sh").args(["-c", &format!("kill -{signal} {}", rename.id())]), b"");
        rename.wait().unwrap();
        let is_finished = app.read("shop.py") != DEFINITION;
        if signal != "KILL" {
            assert_eq!(changed(), if is_finished { USERS } else { 0 }, "{signal}");
        } else if !is_finished {
            check(&app.try_ctx(&RENAME[..3]).stderr, &["killed halfway"]);
            check(&app.try_ctx(&RENAME).stderr, &["Put back"]);
            assert_eq!((changed(), app.read("shop.py")), (USERS, DEFINITION.replace("old", "new")));
        }
    }
}

#[test]
fn retiring_a_rule_keeps_the_lines_that_the_user_added_to_its_block() {
    let app = Sandbox::new();
    for (goal, lesson) in [
        ("Index the orders table", "Mocking the database in tests hid a broken migration"),
        ("Export monthly invoices", "A mock database in the tests masked a schema error"),
        ("Translate the settings page", "Tests against a mocked database passed while production broke"),
    ] {
        app.ctx(&["handoff", "create", "--private", "--goal", goal, "--failed", lesson]);
    }
    app.write("AGENTS.md", "# Mine\n");
    let proposals = app.json(&["learnings", "compound"]);
    let id = proposals[0]["id"].as_str().unwrap();
    app.ctx(&["learnings", "accept", id, "--text", "Start Postgres."]);
    let edited =
        app.read("AGENTS.md").replace("Start Postgres.\n", "Above.\nStart Postgres.\n  - Use port 5433.\n");
    app.write("AGENTS.md", edited + "The end.\n");
    app.ctx(&["rules", "retire", id]);
    assert_eq!(app.read("AGENTS.md"), "# Mine\n\nAbove.\n  - Use port 5433.\nThe end.\n");
}
