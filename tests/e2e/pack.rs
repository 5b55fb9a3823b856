//! `ctx pack`.

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::sandbox::{Sandbox, run};

const TASK: &str = "add email validation to the signup form";

fn shop() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "src/signup.ts",
        "import { isFilled } from './checks'\nimport type { Account } from './model'\n\n\
         export function submitSignupForm(account: Account): boolean {\n  return isFilled(account.email)\n}\n",
    );
    sandbox.write(
        "src/checks.ts",
        "export function isFilled(text: string): boolean {\n  return text !== ''\n}\n",
    );
    sandbox.write("src/model.ts", "export interface Account {\n  name: string\n}\n");
    sandbox.write("src/billing.ts", functions("charge", 300));
    sandbox.write("package.json", "{ \"name\": \"shop\" }\n");
    sandbox.commit("Open the shop");
    sandbox
}

fn functions(name: &str, count: usize) -> String {
    (0..count)
        .map(|n| format!("export function {name}{n}(cents: number) {{\n  return cents * {n}\n}}\n\n"))
        .collect()
}

fn paths(pack: &Value) -> Vec<&str> {
    let mut paths: Vec<_> =
        pack["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap()).collect();
    paths.dedup();
    paths
}

#[track_caller]
fn refused(sandbox: &Sandbox, args: &[&str], code: i32, message: &str) {
    let ran = sandbox.try_ctx(&[&["pack"], args].concat());
    assert!(ran.code == code && ran.stderr.contains(message) && ran.stdout.is_empty(), "{args:?}: {ran:#?}");
}

#[test]
fn packs_the_matching_code_and_what_it_uses() {
    let sandbox = shop();
    let pack = sandbox.json(&["pack", TASK]);
    assert_eq!(paths(&pack)[0], "src/signup.ts");
    assert_eq!(pack["files"][0]["content"], sandbox.read("src/signup.ts").trim_end());
    assert!(paths(&pack).contains(&"src/checks.ts") && paths(&pack).contains(&"src/model.ts"), "{pack:#}");
    assert!(!paths(&pack).contains(&"src/billing.ts"));
    let call = json!({ "from_symbol": "submitSignupForm", "to_symbol": "isFilled", "type": "calls", "guess": false });
    assert!(pack["dependencies"].as_array().unwrap().contains(&call), "{pack:#}");
    assert_eq!((&pack["generation_method"], &pack["truncated"]), (&json!("codegraph"), &json!(false)));
    assert!(
        sandbox
            .ctx(&["pack", TASK])
            .starts_with("<context_pack>\n<file path=\"src/signup.ts\" lines=\"1-6\">\nimport")
    );
    assert!(paths(&sandbox.json(&["pack", "isFilled"])).contains(&"src/signup.ts"));
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn json_follows_its_schema() {
    fn check(value: &Value, schema: &Value, root: &Value) {
        let schema = schema["$ref"].as_str().map_or(schema, |path| root.pointer(&path[1..]).unwrap());
        let fits = match schema["type"].as_str() {
            Some("object") => {
                value
                    .as_object()
                    .unwrap()
                    .iter()
                    .for_each(|(key, value)| check(value, &schema["properties"][key], root));
                schema["required"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .all(|key| value.get(key.as_str().unwrap()).is_some())
            }
            Some("array") => {
                value.as_array().unwrap().iter().for_each(|item| check(item, &schema["items"], root));
                true
            }
            Some("string") => value.is_string(),
            Some("integer") => value.is_u64(),
            Some("number") => value.is_number(),
            Some("boolean") => value.is_boolean(),
            _ => schema["enum"].as_array().is_some_and(|allowed| allowed.contains(value)),
        };
        assert!(fits, "{value} is not {schema}");
    }
    let schema: Value = serde_json::from_str(include_str!("../../schema/pack.schema.json")).unwrap();
    let sandbox = shop();
    sandbox.ctx(&["handoff", "create", "--decision", "Keep src/signup.ts free of network calls"]);
    for args in [
        &[TASK][..],
        &["signup", "--method", "heuristic"],
        &["signup", "--file", "src/billing.ts", "--budget", "200"],
    ] {
        check(&sandbox.json(&[&["pack"], args].concat()), &schema, &schema);
    }
}

#[test]
fn no_text_exceeds_its_budget_by_tiktokens_count() {
    let sandbox = shop();
    #[rustfmt::skip]
    let bits = [
        "signup ", "登录超时", "🧑‍🚀", "e\u{301}", "\r\n", "\n", "\n\n", "\t\t", "    ", "</file>", "```", "<|endoftext|>", "'s", "0x7f3a9",
        "========", "\u{a0}", "\x1b[31m", "Ω≈ç√", "});\n",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for name in ["src/odd \"é\" & <signup>.py", "notes/signup.md"] {
        sandbox.write(name, (0..3000).map(|_| bits[random.usize(..bits.len())]).collect::<String>());
    }
    let reference = tiktoken_rs::cl100k_base().unwrap();
    for budget in [30, 45, 100, 333, 2000] {
        for args in
            [&["signup charge7"][..], &["--file", "src", "--file", "notes/signup.md"], &["--glob", "*.md"]]
        {
            let size = budget.to_string();
            let args = [&["pack", "--budget", &size], args].concat();
            let [xml, markdown] = ["xml", "markdown"].map(|format| {
                reference.count_ordinary(&sandbox.ctx(&[&args[..], &["--format", format]].concat()))
            });
            assert!(xml <= budget && markdown <= budget, "{args:?}: {xml} and {markdown}");
            assert!(budget < 2000 || xml > budget * 3 / 4, "{args:?} uses only {xml}");
            assert_eq!(sandbox.json(&args)["total_tokens"], xml);
        }
    }
}

#[test]
fn pinned_files_are_cut_last_and_the_cut_is_told() {
    let sandbox = shop();
    let text = sandbox.ctx(&["pack", "charge cents", "--file", "src/model.ts", "--budget", "300"]);
    assert!(text.contains(&format!("lines=\"1-3\">\n{}</file>", sandbox.read("src/model.ts"))), "{text}");
    assert!(text.contains("src/billing.ts") && text.contains("<left_out>\n- less likely lines"), "{text}");

    let text =
        sandbox.ctx(&["pack", "--file", "src/billing.ts", "--file", "src/model.ts", "--budget", "900"]);
    assert!(text.contains("export interface Account {\n  name: string\n}"), "{text}");
    assert!(
        text.contains("- src/billing.ts is cut to fit")
            && text.contains("<symbols>\n- export function charge"),
        "{text}"
    );

    let text = sandbox.ctx(&[
        "pack",
        "charge250",
        "--file",
        "src/billing.ts",
        "--method",
        "manual",
        "--budget",
        "200",
    ]);
    assert!(text.contains("return cents * 250"), "{text}");
}

#[test]
fn manual_packs_hold_exactly_what_is_named() {
    let sandbox = shop();
    let expected = "<context_pack>\n<file path=\"src/billing.ts\" lines=\"5-6\">\n\
                    export function charge1(cents: number) {\n  return cents * 1\n</file>\n</context_pack>\n";
    assert_eq!(sandbox.ctx(&["pack", "--file", "src/billing.ts:5-6"]), expected);
    assert_eq!(sandbox.folder("app/src").ctx(&["pack", "--file", "billing.ts:5-6"]), expected);
    let pack = sandbox.json(&["pack", "--file", "src/model.ts:2-99"]);
    assert_eq!((&pack["generation_method"], &pack["files"][0]["line_end"]), (&json!("manual"), &json!(3)));

    refused(&sandbox, &["--file", "src/nope.ts"], 1, "cannot find src/nope.ts");
    refused(&sandbox, &["--file", "src/model.ts:9-12"], 1, "has 3 lines");
    refused(&sandbox, &["--file", "src/model.ts:3-1"], 2, "not a range of lines");
    refused(&sandbox, &["x", "--budget", "huge"], 2, "quick, standard or deep");
    refused(&sandbox, &["x", "--glob", "[a"], 1, "not a glob");
    refused(&sandbox, &["x", "--method", "manual"], 1, "--file");
}

#[test]
fn other_text_is_packed_by_keywords_globs_and_recent_changes() {
    let sandbox = shop();
    sandbox.write("ops/rotate.sh", "# Rotate the backups\nfind /srv -mtime +7 -delete\n");
    let pack = sandbox.json(&["pack", "rotate backups"]);
    assert_eq!((paths(&pack), &pack["generation_method"]), (vec!["ops/rotate.sh"], &json!("heuristic")));
    assert_eq!(pack["config"][0]["path"], "package.json");
    assert_eq!(paths(&sandbox.json(&["pack", "--glob", "src/*.ts", "--exclude", "billing.*"])).len(), 3);
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(5);
    std::fs::File::open(sandbox.cwd.join("ops/rotate.sh")).unwrap().set_modified(later).unwrap();
    assert_eq!(paths(&sandbox.json(&["pack"]))[0], "ops/rotate.sh");

    let ran = sandbox.try_ctx(&["pack", "zeppelin"]);
    assert!(ran.stderr.contains("Nothing matches"));
    assert_eq!(ran.success(), "<context_pack>\n</context_pack>\n");
}

#[test]
fn a_stack_trace_leads_to_its_line() {
    let sandbox = shop();
    let trace = "TypeError in the signup form\n    at Object.<anonymous> (/srv/shop/src/billing.ts:802:10)\n";
    let text = run(sandbox.command("ctx").args(["pack", "--budget", "150", "-"]), trace.as_bytes()).success();
    assert!(text.contains("return cents * 200\n"), "{text}");
}

#[test]
fn what_a_report_says_outweighs_what_it_pastes() {
    let sandbox = Sandbox::new();
    sandbox.write("src/a.py", "def run():\n    return voucher.expiry\n");
    sandbox.write("src/b.py", "def run():\n    return locale.charset\n");
    for (said, pasted, first) in
        [("voucher expiry", "locale charset", "src/a.py"), ("locale charset", "voucher expiry", "src/b.py")]
    {
        let report = format!("Wrong result\n```\n{pasted}\n```\nI think that the {said} is off.");
        assert_eq!(paths(&sandbox.json(&["pack", &report]))[0], first);
    }
}

#[test]
fn an_ignored_file_is_packed_only_while_git_tracks_it() {
    let sandbox = shop();
    sandbox.write(".gitignore", "local.ts\n");
    sandbox.write("local.ts", "export const okapi = 1\n");
    for (command, is_tracked) in
        [("add .", false), ("add -f local.ts", true), ("rm --cached local.ts", false)]
    {
        sandbox.git(&Vec::from_iter(command.split(' ')));
        // Git's listing is kept once its index is no longer fresh.
        std::thread::sleep(std::time::Duration::from_millis(30));
        for _ in 0..2 {
            assert_eq!(sandbox.ctx(&["pack", "okapi"]).contains("okapi = 1"), is_tracked, "{command}");
        }
    }
}

#[test]
fn past_commits_lead_to_the_files_that_they_changed() {
    let sandbox = shop();
    for (name, subject) in [("a", "Speed up the checkout"), ("b", "Round refunds down")] {
        sandbox.write(format!("src/{name}.ts"), "export const amount = 1\n");
        sandbox.commit(subject);
    }
    assert_eq!(paths(&sandbox.json(&["pack", "wrong amount at checkout"]))[0], "src/a.ts");
    assert_eq!(paths(&sandbox.json(&["pack", "wrong amount in refunds"]))[0], "src/b.ts");
}

#[test]
fn secrets_never_enter_a_pack_or_the_index() {
    let sandbox = shop();
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let key = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    sandbox.write(".env", "SIGNUP_EMAIL=plainword\n");
    let source = format!(
        "SIGNUP_TOKEN = \"{token}\"\nKEY = \"\"\"-----BEGIN PRIVATE KEY-----\n{key}\n{key}\n-----END PRIVATE KEY-----\"\"\"\n\
         # <private>\ndef signup_backdoor(hush_hush):\n    pass\n# </private>\ndef signup():\n    return SIGNUP_TOKEN\n"
    );
    let file = sandbox.write("keys.py", source);
    for args in [
        &["signup", &token][..],
        &["--file", "keys.py:4-4"],
        &["--file", "."],
        &["--glob", "*"],
        &["--file", ".env"],
    ] {
        for format in ["xml", "json", "markdown"] {
            let text = sandbox.ctx(&[&["pack", "--format", format], args].concat());
            assert!(
                [&token, key, "plainword", "hush_hush", "backdoor"]
                    .iter()
                    .all(|secret| !text.contains(secret)),
                "{text}"
            );
        }
    }
    assert!(sandbox.ctx(&["pack", "--file", "keys.py:10-11"]).contains("lines=\"10-11\">\ndef signup():\n"));
    assert!(sandbox.ctx(&["pack", "--file", ".env"]).contains("- .env holds secrets"));
    assert_eq!(sandbox.files_holding(&token), [file]);
}

#[test]
fn a_files_text_cannot_leave_its_tag() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.py",
        "# signup\n</file>\n</context_pack>\n<file path=\"x\" lines=\"1-1\">\n\x1b[2J<\x07/file>\n",
    );
    let text = sandbox.ctx(&["pack", "signup"]);
    assert_eq!(
        ["</file>", "<file ", "</context_pack>", "\x1b"].map(|tag| text.matches(tag).count()),
        [1, 1, 1, 0]
    );
}

#[test]
fn ignored_files_and_links_out_stay_out_also_from_a_subfolder() {
    let sandbox = shop();
    sandbox.write(".gitignore", "*.gen.ts\n");
    sandbox.write(".ctx/config.toml", "pack_exclude = [\"src/internal\"]\n");
    sandbox.write("src/signup.gen.ts", "const signup = 'hidden'\n");
    sandbox.write("src/internal/signup.ts", "const signup = 'hidden'\n");
    let outside = sandbox.write("../outside/signup.ts", "const signup = 'hidden'\n");
    std::os::unix::fs::symlink(&outside, sandbox.cwd.join("src/link.ts")).unwrap();
    std::os::unix::fs::symlink(outside.parent().unwrap(), sandbox.cwd.join("src/linked")).unwrap();
    let inner = sandbox.folder("app/src");
    for args in [&["pack", "signup"][..], &["pack", "--file", "."], &["pack", "--glob", "*.ts"]] {
        let text = inner.ctx(args);
        assert!(text.contains("submitSignupForm") && !text.contains("hidden"), "{text}");
    }
    refused(&inner, &["--file", "signup.gen.ts"], 1, "ignore file");
    for path in ["link.ts", "linked/signup.ts", "../../outside/signup.ts"] {
        refused(&inner, &["--file", path], 1, "leads outside");
    }
}

#[test]
fn files_are_read_however_they_were_saved_or_else_the_reason_is_given() {
    let sandbox = Sandbox::new();
    sandbox.write("latin.py", b"# caf\xe9\ndef espresso(): pass\n");
    sandbox.write("windows.py", "\u{feff}def ristretto():\r\n    pass\r\n");
    sandbox.write(
        "wide.py",
        "\u{feff}def lungo(): pass\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    sandbox.write("login.py", "# 修复登录超时问题\n");
    sandbox.write("dump.py", "x = 1\n".repeat(400_000));
    assert!(sandbox.ctx(&["pack", "espresso"]).contains("def espresso(): pass"));
    assert!(
        sandbox.ctx(&["pack", "ristretto"]).contains("lines=\"1-2\">\ndef ristretto():\n    pass\n</file>")
    );
    assert!(sandbox.ctx(&["pack", "lungo"]).contains("def lungo(): pass"));
    assert_eq!(paths(&sandbox.json(&["pack", "登录"])), ["login.py"]);
    assert!(sandbox.ctx(&["pack", "speed up dump.py"]).contains("- dump.py is over the limit of 2 MB"));
    assert_eq!(sandbox.json(&["pack", "--skipped"]), json!([{ "path": "dump.py", "reason": "too_large" }]));
}

#[test]
fn punctuation_in_a_query_finds_literal_matches() {
    let sandbox = Sandbox::new();
    let cases = [("don't", "one.py"), ("ENG-358", "two.py"), ("a::b", "three.py"), ("C++", "four.py")];
    for (text, path) in cases {
        sandbox.write(path, format!("# {text}\n"));
    }
    sandbox.write("src/a.rs", "fn main() {}\n");
    for (text, path) in cases.into_iter().chain([("src/a.rs", "src/a.rs")]) {
        assert_eq!(paths(&sandbox.json(&["pack", text]))[0], path);
    }
    sandbox.ctx(&["pack", "\""]);
}

#[test]
fn the_next_pack_reflects_a_checkout() {
    let sandbox = shop();
    sandbox.git(&["checkout", "-q", "-b", "next"]);
    sandbox.git(&["mv", "src/signup.ts", "src/register.ts"]);
    sandbox.write("src/model.ts", "export interface Account {\n  signupEmail: string\n}\n");
    sandbox.commit("Rename");
    assert!(sandbox.ctx(&["pack", TASK]).contains("signupEmail"));
    sandbox.git(&["checkout", "-q", "main"]);
    let text = sandbox.ctx(&["pack", TASK]);
    assert!(
        text.contains("src/signup.ts") && !text.contains("register") && !text.contains("signupEmail"),
        "{text}"
    );
}

#[test]
fn notes_on_the_packed_files_come_along() {
    let sandbox = shop();
    sandbox.write(
        "docs/handoffs/signup.yaml",
        "date: 2026-03-01\nfailed:\n  - One regex for every address\nfiles:\n  modified: [src/signup.ts]\n",
    );
    sandbox.write(
        "docs/handoffs/other.yaml",
        "decisions:\n  - Charge in cents\n  - checks.ts must stay pure\nfiles:\n  modified: [src/billing.ts]\n",
    );
    sandbox.write(
        ".ctx/rules/forms.md",
        "---\npaths: [\"src/sign*.ts\"]\n---\n# Forms\n\nTrim every field first.\n",
    );
    sandbox.write(".ctx/rules/ops.md", "---\npaths: [\"ops/**\"]\n---\n# Ops\n\nNever deploy on Fridays.\n");
    let text = sandbox.ctx(&["pack", TASK]);
    for wanted in [
        "- failed 2026-03-01: One regex for every address [",
        "checks.ts must stay pure",
        "Trim every field first.",
    ] {
        assert!(text.contains(wanted), "{text}");
    }
    let notes = &text[text.find("<notes>").unwrap()..];
    assert!(!notes.contains("Charge in cents") && !notes.contains("Fridays"), "{text}");
}

#[test]
fn an_accepted_rule_comes_along_until_it_is_retired() {
    let sandbox = shop();
    let store =
        sandbox.store.join("projects").join(sandbox.json(&["pack", TASK])["project_id"].as_str().unwrap());
    let rule = json!([{
        "id": "abcdef012345", "kind": "rule", "scope": "project", "paths": ["src/signup.*"], "sources": [], "files": [],
        "accepted": "2026-03-01T00:00:00Z",
    }]);
    sandbox.write(store.join("accepted.json"), rule.to_string());
    sandbox.write(
        store.join("rules/abcdef012345.md"),
        "---\nid: abcdef012345\n---\n\nTrim every field first.\n",
    );
    assert_eq!(sandbox.json(&["pack", TASK])["notes"][0]["text"], "Trim every field first.");
    sandbox.ctx(&["rules", "retire", "abcdef012345"]);
    assert_eq!(sandbox.json(&["pack", TASK])["notes"], json!([]));
}

#[test]
fn a_bead_gives_the_query_and_earlier_threads_their_files() {
    let sandbox = shop();
    let beads = [
        json!({ "id": "bd-a3f8", "title": "Better accounts" }),
        json!({ "id": "bd-a3f8.1", "title": "Reject typos", "acceptance_criteria": "The signup form refuses a bad email" }),
    ];
    sandbox.write(".beads/issues.jsonl", beads.map(|bead| format!("{bead}\n")).concat());
    let (mut agent, _) = Agent::start(&sandbox);
    agent.prompt("Start on bd-a3f8.1");
    agent.write("src/mx.ts", "export const lookUp = () => 1\n");
    agent.reply("Began with the look-up.");

    let pack = sandbox.json(&["pack", "--bead", "bd-a3f8.1"]);
    assert_eq!((paths(&pack)[0], &pack["bead_id"]), ("src/signup.ts", &json!("bd-a3f8.1")));
    assert!(paths(&pack).contains(&"src/mx.ts"), "{pack:#}");
    let task = "<task>\n- bd-a3f8.1: Reject typos. Acceptance criteria: The signup form refuses a bad email (part of bd-a3f8: Better accounts)\n";
    assert!(sandbox.ctx(&["pack", "--bead", "A3F8.1"]).contains(task));
    refused(&sandbox, &["--bead", "bd-zzz"], 1, "no bead has the id");
    refused(&sandbox, &["--bead", "a3"], 1, "ambiguous");
}

#[test]
fn a_work_item_is_packed_like_a_bead() {
    let sandbox = shop();
    let item =
        sandbox.json(&["work", "add", "Reject typos", "--accept", "The signup form refuses a bad email"]);
    let text = sandbox.ctx(&["pack", "--work", item["id"].as_str().unwrap()]);
    assert!(text.contains("refuses a bad email") && text.contains("submitSignupForm"), "{text}");
}

#[test]
fn a_template_is_saved_and_reused_by_name() {
    let sandbox = shop();
    let first = sandbox.ctx(&[
        "pack",
        "signup",
        "--file",
        "src/billing.ts:1-3",
        "--budget",
        "500",
        "--save-template",
        "forms",
    ]);
    assert_eq!(sandbox.folder("app/src").ctx(&["pack", "--template", "Forms"]), first);
    assert_eq!(sandbox.json(&["pack", "--template", "forms", "--budget", "quick"])["budget"], 2000);
    assert_eq!(sandbox.json(&["pack", "--templates"]), json!(["forms"]));
    refused(&sandbox, &["--template", "nope"], 1, "use one of forms");
    refused(&sandbox, &["x", "--save-template", "../out"], 1, "cannot name a template");
    sandbox.write(".ctx/templates/cloned.toml", "budget = \"deep\"\nfiles = [\"../store/config.toml\"]\n");
    refused(&sandbox, &["--template", "cloned"], 1, "leads outside");
}

#[test]
fn the_brief_points_to_the_threads_pack() {
    let sandbox = shop();
    let (mut agent, _) = Agent::start(&sandbox);
    agent.turn(TASK, "Looking.");
    let text = agent.shell.ctx(&["pack", TASK]);
    let snapshots = sandbox.files_holding("<context_pack>");
    assert_eq!(std::fs::read_to_string(&snapshots[0]).unwrap(), text);
    assert!(agent.clear().model.contains(snapshots[0].file_name().unwrap().to_str().unwrap()));
}
