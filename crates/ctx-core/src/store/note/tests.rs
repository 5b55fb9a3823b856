use std::path::Path;

use super::*;

pub fn items(note: &Note) -> String {
    let line = |item: &Item| match item.state {
        State::Open => format!("{}: {}\n", item.role, item.text),
        state => format!("{} ({state}): {}\n", item.role, item.text),
    };
    note.items.iter().map(line).collect()
}

/// Checks the items, also with the text saved as Windows saves it.
#[track_caller]
fn check(kind: Kind, name: &str, text: &str, expected: &str) -> Note {
    let note = parse("note", kind, Path::new(name), text);
    assert_eq!(items(&note), expected.lines().map(|line| format!("{}\n", line.trim())).collect::<String>());
    let saved = parse("note", kind, Path::new(name), &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(format!("{saved:?}"), format!("{note:?}"));
    note
}

#[test]
fn broken_yaml_loses_nothing() {
    let text = r#"---
session_name: checkout
date: 2026-03-03
status: complete
outcome: partial_plus # by the agent
---
goal: Fix checkout: totals are wrong, see #21
now: "Rounding" is half done
done_this_session:
  - task: Moved the page
    files: [app/[id]/page.tsx, "lib/a, b.ts"]
blockers: []
decisions:
  cents: 'Store integers, don''t round'
failed:
- (No failures recorded)
- Tried floats: they drift
  by a cent
next: |
  1. Round once
  2. Add a test
git: {branch: fix/totals}
"#;
    let expected = r#"goal: Fix checkout: totals are wrong, see #21
        now: "Rounding" is half done
        done: Moved the page
        decision: cents: Store integers, don't round
        failed: Tried floats: they drift by a cent
        next: Round once
        next: Add a test"#;
    let note = check(Kind::Handoff, "2026-03-03_14-30_totals.yaml", text, expected);
    assert_eq!((note.stream.unwrap(), note.branch.unwrap()), ("checkout".into(), "fix/totals".into()));
    assert_eq!((note.outcome, note.date), (Outcome::PartialPlus, parse_date("2026-03-03 14:30")));
    assert_eq!(note.files[0], "app/[id]/page.tsx");
    check(Kind::Handoff, "-", text, expected);
}

#[test]
fn headings_match_whatever_their_case_numbering_or_emoji() {
    let text = "# Retry queue\n**Date:** March 3, 2026\n> **Status**: waiting for review\n\n## 1. 🎯 TASK(S)\nRetry failed\nuploads.\n\n\
        ## Recent changes\n- `src/queue.rs:10` backs off\n  - up to a minute\n\n```sh\n## What failed\n- not a heading\n```\n\
        ## Post-Mortem\n### What Didn’t Work\n* **Polling**: too slow\n<!-- - a hint\n- another -->\n\n\
        ## Action Items & Next Steps\n1. Add jitter\n### Step 2: Deploy\nRun the script.\n## Other Notes\nBUILD SUCCEEDED\n## 风险与后续事项\n- 补充测试\n";
    let expected = "now: waiting for review
        goal: Retry failed uploads.
        done: `src/queue.rs:10` backs off; up to a minute
        failed: Polling: too slow
        next: Add jitter
        next: Step 2: Deploy: Run the script.
        next: 补充测试";
    let note = check(Kind::Handoff, "a.md", text, expected);
    assert_eq!(
        (&*note.title, note.outcome, note.date),
        ("Retry queue", Outcome::Unknown, parse_date("2026-03-03"))
    );
    assert_eq!(note.files, ["src/queue.rs"]);
}

#[test]
fn labels_and_boxes_stand_in_for_headings() {
    let text = "Goal (incl. success criteria):\n- Ship search\n\nState:\n  - Done:\n  - Schema\n  - Now: [→] Ranking\n  - Next:\n    - [x] Tokens\n    \
        - [ ] Snippets\n    - [!] No test data\n    - [~] Docs\n\nOpen questions (UNCONFIRMED if needed):\n- UNCONFIRMED: Stemming?\n- CONFIRMED: FTS5 is there\n\n\
        Working set (files/ids/commands):\n- src/rank.rs\n";
    let expected = "goal: Ship search
        done: Schema
        now: Ranking
        done: Tokens
        next: Snippets
        blocker: No test data
        now: Docs
        question: Stemming?
        question (closed): FTS5 is there";
    assert_eq!(check(Kind::Ledger, "CONTINUITY.md", text, expected).files, ["src/rank.rs"]);
}

#[test]
fn a_ledgers_generated_block_and_comments_yield_nothing() {
    let text = "---\nctx: 1\n---\n## Goal\n<!-- What is wanted? -->\nShip search\n## State\n- Done:\n- Now: Ranking\n- Failed: LIKE scans\n- [ ] Snippets\n\
        ## Open Questions\n\n<!-- ctx:begin -->\n- Next: generated\n<!-- ctx:end -->\n";
    let note = check(
        Kind::Ledger,
        "a.md",
        text,
        "goal: Ship search\nnow: Ranking\nfailed: LIKE scans\nnext: Snippets",
    );
    assert!(!note.text.contains("generated"));
}

#[test]
fn an_unticked_box_in_a_plan_is_not_open_work() {
    let text = "# Cache\n**Goal:** Halve load time\n## Steps\n- [x] Measure\n- [ ] Add the cache\n### Unit 2\n**Goal:** Evict\n";
    check(Kind::Plan, "a.md", text, "goal: Halve load time\ndone: Measure");
}

#[test]
fn reads_a_compaction_summary() {
    let text = "<analysis>\nNext: think\n</analysis>\n<summary>\n1. Primary Request and Intent:\n   Add login.\n\n6. All user messages:\n   - Next: no\n\n\
        7. **Pending Tasks**:\n   - Add logout\n\n8. Current Work:\n   Writing the form.\n</summary>";
    check(Kind::Handoff, "", text, "goal: Add login.\nnext: Add logout\nnow: Writing the form.");
}

#[test]
fn setting_a_field_touches_one_line() {
    let cases = [
        (
            "\u{feff}---\r\ntitle: [a\r\nOutcome: x\r\n---\r\nbody",
            "\u{feff}---\r\ntitle: [a\r\noutcome: FAILED\r\n---\r\nbody",
        ),
        (
            "---\r\na: b: c\r\n---\r\n# T\r\noutcome: x\r\n",
            "---\r\na: b: c\r\noutcome: FAILED\r\n---\r\n# T\r\noutcome: x\r\n",
        ),
        ("---\na: b\n---\ngoal: g\noutcome: x", "---\na: b\n---\ngoal: g\noutcome: FAILED"),
        ("goal: g\nnext:\n  - n", "goal: g\nnext:\n  - n\noutcome: FAILED"),
        ("# T\n", "---\noutcome: FAILED\n---\n# T\n"),
    ];
    for (before, after) in cases {
        assert_eq!(set_field(before, "outcome", "FAILED"), after);
        assert_eq!(parse("n", Kind::Handoff, Path::new("a"), after).outcome, Outcome::Failed);
    }
}

fn awkward_text(random: &mut fastrand::Rng, length: usize) -> String {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "word", "word", " ", " ", "\n", "\n", "\n\n", "\r\n", "\r", "\t", "  ", "- ", "1. ", "## Next", "# ", "Done: ", "goal:", "[x] ", "[ ]", "[", "]", "{", "}",
        "```", "`", "~~", "**", "<!--", "-->", "<!-- ctx:begin -->", "---", "\"", "'", "\\", "|", ">", ":", "：", ",", " #1", "None", "é", "e\u{301}", "登录", "✅",
        "\u{feff}", "\u{a0}", "\0", "<summary>", "2026-01-01", " (superseded)",
    ];
    (0..random.usize(1..=length)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

#[test]
fn what_is_rendered_reads_back_the_same() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut note = Note {
            id: "0123456789ab".into(),
            kind: random
                .choice([Kind::Handoff, Kind::Ledger, Kind::Plan, Kind::Learning, Kind::Decision])
                .unwrap(),
            title: awkward_text(&mut random, 5),
            tags: vec![awkward_text(&mut random, 3), "b".into()],
            stream: Some(awkward_text(&mut random, 3)),
            files: vec!["app/[id]/a b.ts".into()],
            fields: [("ctx".into(), "1".into()), ("why".into(), awkward_text(&mut random, 5))].into(),
            ..Note::default()
        };
        for role in Role::ALL {
            let state = *random.choice(State::ALL).unwrap();
            note.items.push(Item { state, ..Item::new(&note.id, *role, awkward_text(&mut random, 6)) });
        }
        let text = render(&note);
        let read = parse("other", Kind::Handoff, Path::new(""), &text);
        assert_eq!(format!("{:#?}", Note { text: String::new(), ..read }), format!("{note:#?}"), "{text}");
    }
}

#[test]
fn any_text_can_be_read_and_given_a_field() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..2000 {
        let text = ["", "---\n", "---\nnext:"][random.usize(..3)].to_owned()
            + &awkward_text(&mut random, 30).replace('\r', "");
        let marked = set_field(&text, "outcome", "FAILED");
        for name in ["a.md", "a.yaml"] {
            let kind = *random.choice(Kind::ALL).unwrap();
            assert_eq!(parse("n", kind, Path::new(name), &marked).outcome, Outcome::Failed, "{marked:?}");
        }
    }
    let deep = format!("next: {}x{}", "[".repeat(5000), "]".repeat(5000));
    assert_eq!(parse("n", Kind::Handoff, Path::new("a.yaml"), &deep).items.len(), 1);
}
