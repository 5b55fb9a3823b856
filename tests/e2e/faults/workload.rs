//! A mix of hooks and commands, each of which leaves a mark of its own that can be counted afterwards.

use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use super::{files_under, late_hooks, payload, reply_row, stored, stored_text};
use crate::agent::Agent;
use crate::sandbox::{Ran, Sandbox};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Prompt,
    Reply,
    Compact,
    Edit,
    Decide,
    Remember,
    HandOff,
    AddWork,
    Query,
    Import,
}

use Step::*;

pub const STEPS: [Step; 10] =
    [Prompt, Reply, Compact, Edit, Decide, Remember, HandOff, AddWork, Query, Import];
/// What subagents and other terminals do beside the main conversation.
pub const SIDE_STEPS: &[Step] = STEPS.split_at(3).1;

#[derive(Debug)]
pub struct Done {
    pub step: Step,
    pub mark: String,
    pub ran: Ran,
}

impl Step {
    pub fn is_hook(self) -> bool {
        matches!(self, Prompt | Reply | Compact | Edit)
    }

    /// `run` is given a program and its arguments, and its input. The transcript gets its rows however that ends.
    pub fn take(self, agent: &Agent, run: impl FnOnce(&[&str], &[u8]) -> Ran) -> Done {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let mark = format!("mark{}z", NEXT.fetch_add(1, Ordering::Relaxed));
        let words = format!("Look into {mark}");
        let edit = json!({ "file_path": mark });
        let (args, fields): (&[&str], _) = match self {
            Prompt => (&["ctx-prompt-submit"], json!({ "prompt": words })),
            Reply => (&["ctx-stop"], json!({ "last_assistant_message": words })),
            Compact => (&["ctx-pre-compact"], json!({ "trigger": "manual" })),
            Edit => (
                &["ctx-post-write"],
                json!({ "tool_name": "Write", "tool_input": edit, "tool_use_id": mark }),
            ),
            Decide => (&["ctx", "ledger", "update", "--decision", &words], json!({})),
            Remember => (&["ctx", "remember", &words], json!({})),
            HandOff => (&["ctx", "handoff", "create", "--title", &words, "--next", "Go on"], json!({})),
            AddWork => (&["ctx", "work", "add", &words], json!({})),
            Query => (&["ctx", "query", "look"], json!({})),
            Import => (&["ctx", "import"], json!({})),
        };
        let ran = run(args, &payload(agent, fields));

        let message = |kind, block| json!({ "type": kind, "message": { "content": [block] } });
        static TRANSCRIPTS: Mutex<()> = Mutex::new(());
        let _in_order = TRANSCRIPTS.lock().unwrap();
        match self {
            Prompt => agent.row(message("user", json!({ "type": "text", "text": words }))),
            Reply => agent.row(reply_row(&words)),
            Edit => {
                agent.row(message(
                    "assistant",
                    json!({ "type": "tool_use", "id": mark, "name": "Write", "input": edit }),
                ));
                agent.row(message("user", json!({ "type": "tool_result", "tool_use_id": mark })));
            }
            _ => {}
        }
        Done { step: self, mark, ran }
    }

    /// Where the step leaves its mark: a folder, and what comes before the mark there.
    fn place(self) -> Option<(&'static str, &'static str)> {
        match self {
            Prompt | Reply | Edit => Some(("journals", "")),
            Decide => Some(("ledgers", "\n- Look into ")),
            Remember => Some(("memories", "\nLook into ")),
            HandOff => Some(("handoffs", "\ntitle: Look into ")),
            AddWork => Some(("work", "\ntitle: Look into ")),
            Compact | Query | Import => None,
        }
    }
}

pub fn command(sandbox: &Sandbox, args: &[&str]) -> Command {
    let mut command = sandbox.command(args[0]);
    command.args(&args[1..]);
    command
}

/// The steps whose marks are not stored. None may be stored twice.
#[track_caller]
fn missing<'a>(sandbox: &Sandbox, done: &'a [Done]) -> Vec<&'a Done> {
    let mut texts = std::collections::HashMap::new();
    let is_missing = |done: &&Done| {
        let Some((folder, before)) = done.step.place() else { return false };
        let text = texts.entry(folder).or_insert_with(|| stored_text(sandbox, folder));
        let count = text.matches(&format!("{before}{}", done.mark)).count();
        assert!(count <= 1, "stored {count} times: {done:?}");
        count == 0
    };
    done.iter().filter(is_missing).collect()
}

/// Each step that ended well is stored, except for a hook that logged that it was late.
#[track_caller]
pub fn assert_acknowledged_are_stored(sandbox: &Sandbox, done: &[Done]) {
    let mut lost = missing(sandbox, done);
    lost.retain(|done| done.ran.code == 0);
    assert!(
        lost.iter().all(|done| done.step.is_hook()) && lost.len() <= late_hooks(sandbox),
        "lost: {lost:#?}"
    );
}

/// After an import, so is all that the transcripts hold; and no file is torn or left over.
#[track_caller]
pub fn assert_whole(sandbox: &Sandbox, done: &[Done], conversations: usize) {
    sandbox.ctx(&["import"]);
    let mut lost = missing(sandbox, done);
    lost.retain(|done| done.ran.code == 0 || done.step.is_hook());
    assert!(lost.is_empty(), "lost: {lost:#?}");

    let is_json = |text: &str| serde_json::from_str::<Value>(text).is_ok();
    for path in
        files_under(&sandbox.store).iter().filter(|path| path.extension().is_some_and(|end| end == "json"))
    {
        assert!(is_json(&sandbox.read(path)), "{} is torn", path.display());
    }
    assert!(stored_text(sandbox, "journals").lines().all(is_json), "a journal is torn");
    for (folder, end) in
        [("ledgers", "<!-- ctx:end -->\n"), ("memories", "z\n"), ("handoffs", "\n"), ("work", "\n")]
    {
        for path in stored(sandbox, folder) {
            assert!(sandbox.read(&path).ends_with(end), "{} is torn", path.display());
        }
    }
    for line in sandbox.git(&["status", "--porcelain", "-uall", "--ignored"]).lines() {
        assert!(line.starts_with("?? .ctx/") && line.ends_with(".md"), "litter: {line}");
    }
    assert_eq!(sandbox.json(&["project", "list"]).as_array().unwrap().len(), 1);
    assert_eq!(
        (stored(sandbox, "journals").len(), stored(sandbox, "threads").len()),
        (conversations, conversations)
    );

    // The index that lived through it all knows what a new one does.
    let indexed = || {
        let hits = sandbox.json(&["query", "look", "--limit", "5000", "--kind", "work"]);
        let mut ids: Vec<_> = hits.as_array().unwrap().iter().map(|hit| hit["id"].to_string()).collect();
        ids.sort();
        ids
    };
    let kept_up = indexed();
    sandbox.ctx(&["index", "--rebuild"]);
    assert_eq!(kept_up, indexed());
}
