//! `ctx ui` and `ctx pack --edit`, driven by keys on a terminal in memory.

pub mod terminal;

use insta::assert_snapshot;

use crate::agent::check;
use crate::sandbox::Sandbox;
use terminal::Terminal;

const DOWN: &str = "\x1b[B";
const RIGHT: &str = "\x1b[C";
const ESCAPE: &str = "\x1b";

fn shop() -> Sandbox {
    let sandbox = Sandbox::new().at("2026-03-10T12:00:00Z");
    #[rustfmt::skip]
    let handoffs = [
        ("a1", "2026-03-09", "UNKNOWN", "Fix the login timeout", "## Next\n- Release the session lock on error\n\n## Open Questions\n- Should sessions survive a deploy?"),
        ("b2", "2026-03-08", "UNKNOWN", "修复支付回调的重复扣款问题", "## Next\n- 给回调接口加上幂等键，并且在重试之前先检查订单的状态，避免同一笔订单被重复扣款两次以上\n\n## Blockers\n- 等待支付平台的沙箱账号"),
        ("c3", "2026-03-08", "SUCCEEDED", "Export orders to CSV", "## What Worked\n- Streaming the rows, as reports are large"),
        ("d4", "2026-02-28", "FAILED", "Cache prices in memory", "## What Failed\n- Each worker kept its own stale copy\n\n## Next\n- Try Redis"),
        ("e5", "2026-02-20", "SUCCEEDED", "Add the signup form", "## Next\n- Validate the email address"),
    ];
    for (id, date, outcome, title, body) in handoffs {
        let note = format!(
            "---\nid: {id}0f0f0f0f0f\ndate: {date}T{}:00:00Z\noutcome: {outcome}\n---\n# {title}\n\n{body}\n",
            20 - id[1..].parse::<u8>().unwrap()
        );
        sandbox.write(format!(".ctx/handoffs/{id}.md"), note);
    }
    sandbox.write(
        "src/validation.ts",
        "export function validateEmail(email: string) {\n  return email.includes('@');\n}\n",
    );
    sandbox.write("src/[id]/signup.ts", "import { validateEmail } from '../validation';\n\nexport const signUp = (email: string) => validateEmail(email);\n");
    sandbox.write(
        "src/prices.ts",
        "export function totalPrice(cents: number[]) {\n  return cents.reduce((a, b) => a + b, 0);\n}\n",
    );
    sandbox.commit("Open the shop");
    sandbox
}

fn open(sandbox: &Sandbox, args: &[&str]) -> Terminal {
    Terminal::open(sandbox.command("ctx").args(args), 80, 24)
}

#[test]
fn the_dashboard_shows_activity_outcomes_threads_and_health() {
    let sandbox = shop();
    let mut ui = open(&sandbox, &["ui"]);
    // The checks are the doctor's to word and to count.
    insta::with_settings!({ filters => vec![(r"││ [✓!✗] [^│]*│\n", "││ [check]\n"), (r"─* 1 of \d+ ╯", " [count] ╯")] }, {
        assert_snapshot!("dashboard", ui.shows(&["Fix the login timeout", "capture"]));
        assert_snapshot!("dashboard_wide", ui.resize(120, 26).shows(&["32d ago"]));
    });
    ui.press("\r").shows(&["ctx resume a10f0f0f0f0f", "Release the session lock", "!<ctx-", "esc back"]);
    ui.press("q")
        .press(RIGHT)
        .press(RIGHT)
        .press("\r")
        .shows(&["no agent runs ctx's hooks", "Run `ctx init`."]);
    assert!(ui.press("qq").ended().success());
}

#[test]
fn a_thread_is_finished_from_the_dashboard() {
    let sandbox = Sandbox::new();
    sandbox.ctx(&["ledger", "new", "Move billing", "--next", "Backfill the invoices"]);
    let mut ui = open(&sandbox, &["ui"]);
    ui.shows(&["Move billing", "next: Backfill the invoices"]);
    ui.press("dy").shows(&["Finished: Move billing", "No thread of this week"]);
    assert_eq!(sandbox.json(&["threads"]), serde_json::json!([]));
}

#[test]
fn every_tab_says_what_to_do_when_it_is_empty() {
    let sandbox = Sandbox::new().folder("empty");
    let mut ui = open(&sandbox, &["ui"]);
    ui.shows(&["No thread of this week"]);
    for hint in ["`ctx import`", "Press a", "--question", "No proposal", "Press t"] {
        ui.press("\t").shows(&[hint]);
    }
}

#[test]
fn search_follows_each_key_even_in_the_middle_of_a_word() {
    let sandbox = shop();
    let mut ui = open(&sandbox, &["ui", "search"]);
    ui.shows(&["Latest", "Export orders to CSV"]);
    assert_snapshot!(
        "search",
        ui.press("stal").shows(&["│ stal ", "Matches", "Cache prices", "!Export orders"])
    );
    ui.press(ESCAPE).shows(&["Latest"]);
    ui.resize(110, 18).press("重复扣款");
    assert_snapshot!("search_cjk_wide", ui.shows(&["│ 重复扣款", "b20f0f0f0f0f"]));
    ui.press("\x14\x14").shows(&["only plan", "Nothing of this kind"]);
    ui.press("\x15\x1b[200~q1\rq\x1b[201~").shows(&["│ q1 q "]);
}

#[test]
fn outcomes_are_marked_in_the_files_even_if_the_user_quits_at_once() {
    let sandbox = shop();
    let mut ui = open(&sandbox, &["ui", "outcomes"]);
    ui.shows(&["Handoffs to mark", "Fix the login timeout", "!Export orders"]);
    assert_snapshot!("outcomes", ui.press("f").shows(&["Marked FAILED"]));
    assert!(ui.press("+ksq").ended().success());
    check(&sandbox.read(".ctx/handoffs/a1.md"), &["outcome: SUCCEEDED"]);
    check(&sandbox.read(".ctx/handoffs/b2.md"), &["outcome: PARTIAL_PLUS"]);
}

#[test]
fn questions_are_answered_or_closed() {
    let sandbox = shop();
    let mut ui = open(&sandbox, &["ui", "questions"]);
    ui.shows(&["Should sessions survive a deploy?"]);
    assert_snapshot!("questions", ui.press("aYes: keep them in Redis").shows(&["│ Yes: keep them in Redis"]));
    ui.press("\r").shows(&["Answered", "!? Should sessions"]);
    ui.press("c").shows(&["No question is open"]);
    check(&sandbox.ctx(&["decisions", "sessions survive a deploy"]), &["keep them in Redis"]);
    check(&sandbox.ctx(&["show", "b20f", "--items"]), &["沙箱账号 (closed)"]);
}

#[test]
fn proposals_are_reworded_and_accepted_or_rejected_only_on_a_yes() {
    let sandbox = Sandbox::new();
    let lessons = [
        (
            "Index the orders table",
            "Always run the migrations before the integration tests",
            "Never log card numbers in the audit trail",
        ),
        (
            "Export monthly invoices",
            "Run the migrations before integration tests, or a table is missing",
            "Do not log card numbers to the audit trail, even when debugging",
        ),
        (
            "Resize avatar uploads",
            "Run pending migrations first, before the slow integration tests",
            "Never log customer card numbers in the payment audit trail",
        ),
    ];
    for (day, (task, first, second)) in (1..).zip(lessons) {
        let note =
            format!("---\ndate: 2026-03-0{day}\n---\n# {task}\n\n## Learnings\n- {first}\n- {second}\n");
        sandbox.write(format!(".ctx/handoffs/{day}.md"), note);
    }
    let open_proposals = || sandbox.json(&["learnings", "compound"]).as_array().unwrap().len();
    let mut ui = open(&sandbox, &["ui", "proposals"]);
    ui.shows(&["migrations", "card numbers"]);
    assert_snapshot!("proposals", ui.press("r").shows(&["Reject for good?"]));
    ui.press("\r").shows(&["!Reject for good?"]);
    assert_eq!(open_proposals(), 2);
    ui.press("ry").shows(&["Rejected"]);
    ui.press("e\x15Say it my way.\r").shows(&["Accepted. Wrote .claude/rules/", "No proposal"]);
    assert_eq!(open_proposals(), 0);
    check(&sandbox.ctx(&["rules", "list"]), &["Say it my way."]);
}

#[test]
fn the_pack_editor_adds_removes_saves_and_prints_to_a_file() {
    let sandbox = shop();
    let line = "ctx pack --edit --budget 500 --method manual --file src/validation.ts > ../pack.xml";
    let mut ui = Terminal::open(sandbox.command("sh").args(["-c", line]), 80, 24);
    ui.shows(&["◆ src/validation.ts", "of 500 tokens"]);
    ui.press("/totalPrice").shows(&["│ totalPrice", "○ src/prices.ts", "cents.reduce"]);
    ui.press("\r/signup\r");
    assert_snapshot!("pack", ui.shows(&["◆ src/prices.ts", "◆ src/[id]/signup.ts"]));
    ui.press("x").shows(&["!◆ src/validation.ts"]);
    ui.press("u").shows(&["◆ src/validation.ts"]);
    ui.press("gxb").shows(&["!◆ src/validation.ts", "of 2,000 tokens"]);
    ui.press("s../up\r").shows(&["cannot name a template"]);
    ui.press("ssignup\r").shows(&["Saved .ctx/templates/signup.toml"]);
    assert!(ui.press("p").ended().success());
    let pack = sandbox.read("../pack.xml");
    check(&pack, &["cents.reduce", "const signUp", "!email.includes", "!\x1b"]);
    assert_eq!(sandbox.ctx(&["pack", "--template", "signup"]), pack);
}

#[test]
fn a_removed_file_stays_out_whatever_its_name_and_can_be_added_again() {
    let sandbox = shop();
    let mut ui = open(&sandbox, &["ui", "pack"]);
    ui.shows(&["Included"]);
    ui.press("tsignUp email\r").shows(&["│ signUp email", "● src/[id]/signup.ts", "● src/validation.ts"]);
    ui.press("/signup\r").shows(&["◆ src/[id]/signup.ts"]);
    ui.press("gx").shows(&["!signup.ts", "● src/validation.ts"]);
    ui.press("/signup\r").shows(&["◆ src/[id]/signup.ts"]);
    assert!(ui.press("p").ended().success());
    ui.shows(&["const signUp", "</context_pack>"]);
}

#[test]
fn stored_text_sends_no_escapes_and_no_color_means_no_colour() {
    let sandbox = shop().with("NO_COLOR", "1");
    let hostile = "gadget\x1b]52;c;AAAA\x07\x1b[41m\u{9b}2J\u{202e}";
    let sections =
        ["Next", "Open Questions"].map(|heading| format!("## {heading}\n- {heading} {hostile}\n")).concat();
    sandbox.write(
        format!(".ctx/handoffs/{hostile}.md"),
        format!("---\ndate: 2026-03-10\n---\n# {hostile}\n{sections}"),
    );
    sandbox.write(format!("src/{hostile}.ts"), format!("// {hostile}\n"));
    sandbox.write("src/gadget.ts", format!("// {hostile}\n"));
    let mut ui = open(&sandbox, &["ui"]);
    for (keys, title) in [
        ("", "Threads"),
        ("\t", "Latest"),
        ("\t", "to mark"),
        ("\t", "and blockers"),
        ("\t\t/gadget", "Found"),
    ] {
        ui.press(keys).shows(&[title, "gadget"]);
        let mut cells = (0..24).flat_map(|row| (0..80).map(move |column| (row, column)));
        assert!(
            cells.all(
                |(row, column)| ui.screen().cell(row, column).unwrap().fgcolor() == vt100::Color::Default
            )
        );
    }
    check(&String::from_utf8_lossy(&ui.raw), &["!\x1b]", "!\x07", "!\x1b[41m", "!\u{9b}", "!\u{202e}"]);
}

#[test]
fn no_keys_at_any_size_break_it() {
    let sandbox = shop();
    let keys = [
        "\t", "\t", "\r", DOWN, RIGHT, "\x1b[6~", "G", "a", "x", "/", "t", "u", "-", "b", " ", "登", "\x7f",
        "\x1b[Z",
    ];
    let (mut ui, mut random) = (open(&sandbox, &["ui"]), fastrand::Rng::with_seed(5));
    ui.resize(30, 5).shows(&["Make the window"]);
    for round in 0..40 {
        ui.resize(random.u16(60..130), random.u16(16..40) - round % 2 * 8);
        (0..6).for_each(|_| _ = ui.press(keys[random.usize(..keys.len())]));
        ui.shows(&[]);
    }
    assert!(ui.press("\x03").ended().success());
}

#[test]
fn the_terminal_is_given_back_on_a_signal() {
    let sandbox = shop();
    let mut ui = open(&sandbox, &["ui"]);
    ui.shows(&["Threads"]);
    ui.signal(libc::SIGTERM).ended();
}

#[test]
fn without_a_terminal_it_says_what_to_use_instead() {
    let sandbox = shop();
    for (args, instead) in [(&["ui"][..], "ctx status"), (&["pack", "--edit"], "--file")] {
        let ran = sandbox.try_ctx(args);
        assert_eq!((ran.code, ran.stdout.as_str()), (1, ""));
        check(&ran.stderr, &["needs a terminal", instead]);
    }
}

#[test]
fn an_agent_with_a_terminal_cannot_reach_the_users_decisions() {
    let sandbox = shop().with("CODEX_SESSION_ID", "one");
    let mut ui = open(&sandbox, &["pack", "--edit"]);
    ui.shows(&["for the user"]);
    assert_eq!(ui.ended().code(), Some(1));
}

#[test]
fn a_threads_written_lines_are_corrected_from_the_dashboard() {
    let sandbox = Sandbox::new();
    sandbox.ctx(&["ledger", "new", "Load a config file", "--decision", "Use INI"]);
    let mut ui = open(&sandbox, &["ui"]);
    ui.shows(&["Load a config file"]);
    ui.press("w").shows(&["Written lines", "Use INI"]);
    ui.press("Ge\x15decision: Use TOML\r").shows(&["Wrote", "!Use INI"]);
    ui.press("aWrite the docs\r").shows(&["next       Write the docs"]);
    check(&sandbox.ctx(&["resume"]), &["Decisions:\n- Use TOML", "Next:\n- Write the docs", "!INI"]);
    ui.press("Gx").shows(&["Dropped"]);
    check(&sandbox.ctx(&["resume"]), &["!Write the docs"]);
}
