//! What a pack makes of the identifiers in a task, and which notes come with them.

use serde_json::Value;

use crate::agent::check;
use crate::sandbox::Sandbox;

const LIKE: &str = "add a timeout option to the export command the same way as max_backoff is done";

/// Many files match the task's other words far better than those that have the name.
fn exporter() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in 0..30 {
        let function =
            |n| format!("def export_command_{file}_{n}(option):\n    return add(option.timeout, {n})\n\n");
        sandbox.write(format!("export/command{file}.py"), (0..30).map(function).collect::<String>());
    }
    sandbox.write(
        "net/pace.py",
        "def max_backoff(tries):\n    ceiling = 2 ** tries\n    return min(ceiling, 60)\n",
    );
    sandbox.write(
        "net/client.py",
        "from net.pace import max_backoff\n\ndef wait(n):\n    sleep(max_backoff(n))\n",
    );
    sandbox.write("net/other.py", "def max_backoff_ms():\n    return 5\n");
    sandbox.write(
        "tests/test_pace.py",
        format!("{}def test_it():\n    assert max_backoff(9)\n", "\n".repeat(40)),
    );
    sandbox.write("docs/net.md", "# Net\n\nSee max_backoff.\n");
    sandbox
}

/// Every line that `grep -w` finds is shown, or named in the text and in the JSON.
#[track_caller]
fn check_against_grep(sandbox: &Sandbox, task: &str, name: &str, budget: &str) {
    let args = ["pack", task, "--budget", budget];
    let (pack, text) = (sandbox.json(&args), sandbox.ctx(&args));
    let left_out = text.split_once("<left_out>").map_or("", |(_, rest)| rest);
    for hit in sandbox.git(&["grep", "--untracked", "-nwF", "-e", name]).lines() {
        let mut fields = hit.split(':');
        let (path, line) = (fields.next().unwrap(), fields.next().unwrap().parse::<u64>().unwrap());
        let of = |key: &str| pack[key].as_array().unwrap().iter().filter(|entry| entry["path"] == path);
        let holds =
            |entry: &Value| (entry["line_start"].as_u64()..=entry["line_end"].as_u64()).contains(&Some(line));
        let is_shown = ["files", "docs", "config"].into_iter().flat_map(of).any(holds);
        let is_named = of("left_out").any(|entry| entry["lines"].as_array().unwrap().contains(&line.into()));
        assert!(is_shown || (is_named && left_out.contains(path)), "{hit} is not in {text}");
    }
}

#[test]
fn the_definition_and_uses_of_a_name_come_first() {
    let sandbox = exporter();
    for budget in ["600", "quick", "standard"] {
        let text = sandbox.ctx(&["pack", LIKE, "--budget", budget]);
        let mut paths: Vec<_> =
            text.split("<file path=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
        paths.dedup();
        assert_eq!(paths[..2], ["net/pace.py", "net/client.py"], "{text}");
        check(&text, &["return min(ceiling, 60)", "sleep(max_backoff(n))"]);
        assert!(budget != "600" || text.contains("also in tests/test_pace.py:42"), "{text}");
        check_against_grep(&sandbox, LIKE, "max_backoff", budget);
    }
}

#[test]
fn a_rare_name_counts_wherever_it_stands_and_whatever_it_names() {
    let sandbox = exporter();
    for n in 0..20 {
        sandbox.write(format!("ops/job{n}.sh"), "set -e\nrun --dry-run \"$SPOOL_DIR\"\n");
    }
    sandbox.write("net/zip.py", "def gzip(data):\n    return data\n");
    let report = "The export command has no timeout option, so we had to add one by hand.\n".repeat(30);
    for (written, name) in [
        ("max_backoff", "max_backoff"),
        ("$SPOOL_DIR", "SPOOL_DIR"),
        ("--dry-run", "dry-run"),
        ("gzip", "gzip"),
    ] {
        check_against_grep(&sandbox, &format!("{report}It may be like {written}."), name, "quick");
    }
}

#[test]
fn a_widely_used_name_still_brings_its_definition() {
    let sandbox = exporter();
    for n in 0..100 {
        sandbox.write(format!("jobs/job{n}.py"), "pause = max_backoff(3)\n");
    }
    check(&sandbox.ctx(&["pack", LIKE, "--budget", "quick"]), &["return min(ceiling, 60)"]);
}

#[test]
fn a_name_is_not_traced_into_what_is_private_or_excluded() {
    let sandbox = exporter();
    sandbox.write("docs/own.md", "<private>\nmax_backoff\n</private>\n");
    sandbox.write("ops/db.sh", "export DB_PASSWORD=Maple7Falcon9Tiger\n");
    check(&sandbox.ctx(&["pack", "export Maple7Falcon9Tiger", "--budget", "300"]), &["!Falcon"]);
    let text = sandbox.ctx(&["pack", LIKE, "--budget", "600", "--exclude", "tests"]);
    check(&text, &["docs/net.md", "!own.md:2", "!test_pace"]);
}

#[test]
fn short_definitions_come_whole_and_idle_imports_stay_out() {
    let sandbox = Sandbox::new();
    let imports: String = (0..30).map(|n| format!("import library{n}\n")).collect();
    let steps: String = (0..30).map(|n| format!("    step{n}()\n")).collect();
    let body = format!("def run():\n{steps}    refund(coupon)\n");
    let others: String = (0..300).map(|n| format!("def other{n}():\n    return {n}\n\n")).collect();
    sandbox.write("shop.py", format!("{imports}\n{body}\n{others}"));
    check(&sandbox.ctx(&["pack", "refund a coupon"]), &[&body, "!import library"]);
    check(&sandbox.ctx(&["pack", "replace library7"]), &["import library7"]);
}

#[test]
fn a_file_that_all_work_changes_brings_no_notes() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/__init__.py", "from shop.cart import cart_total\n\nVERSION = 3\n");
    sandbox.write("shop/cart.py", "def cart_total(prices):\n    return sum(prices)\n");
    let others: String = (0..900).map(|n| format!("def route{n}():\n    return {n}\n\n")).collect();
    sandbox.write("shop/app.py", format!("def show():\n    return cart_total([])\n\n{others}"));
    let handoff = |name: &str, decision: &str, files: &str| {
        sandbox.write(
            format!("docs/handoffs/{name}.yaml"),
            format!("decisions:\n  - {decision}\nfiles:\n  modified: [{files}]\n"),
        );
    };
    for n in 0..4 {
        handoff(&format!("a{n}"), &format!("Zebra {n} is fed at noon"), "shop/__init__.py");
        handoff(
            &format!("b{n}"),
            &format!("Zebra {n} is exported from __init__.py"),
            "shop/__init__.py, zoo.py",
        );
        handoff(&format!("c{n}"), &format!("Zebra {n} has a route"), "shop/app.py");
    }
    handoff("d", "Prices are whole cents", "shop/cart.py");
    handoff("e", "cart_total leaves out tax", "shop/__init__.py");
    let text = sandbox.ctx(&["pack", "make cart_total skip free items", "--budget", "quick"]);
    check(&text, &["path=\"shop/__init__.py\"", "Prices are whole cents", "leaves out tax", "!Zebra"]);
}
