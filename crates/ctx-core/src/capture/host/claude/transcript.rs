//! The rows of Claude Code's transcript.

use std::path::Path;

use serde_json::Value;

use super::queue::PromptQueue;
use crate::Time;
use crate::base::host::Host;
use crate::base::lines;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::{Mark, PendingCall, Rows, Tool, TranscriptHead, event, request, summary};
use crate::store::journal::{Event, Origin, What};

/// Tools that only look, whose calls need not be remembered until their result.
const LOOKING: &[&str] = &["Read", "Grep", "Glob", "WebFetch", "WebSearch", "Task", "Agent"];

pub fn origin(row: &Object, path: &Path) -> Option<TranscriptHead> {
    let cwd = row.get("cwd").string()?.into();
    // After a clear, the first rows may still carry the id of the conversation before.
    let last_session = lines::backward(path, lines::LINE_LIMIT, |line| {
        Object::records(&String::from_utf8_lossy(line))
            .last()
            .filter(|row| !row.get("cwd").0.is_empty())?
            .get("sessionId")
            .string()
    });
    Some(TranscriptHead {
        host: Host::Claude,
        session: last_session.or_else(|| row.get("sessionId").string())?,
        cwd,
        branch: row.get("gitBranch").string().filter(|branch| branch != "HEAD"),
        started: row.text("timestamp").parse().ok()?,
        forked_from: row.get("forkedFrom").get("sessionId").string(),
        is_subagent: row.get("isSidechain").is_true(),
        scripted: sender(row) == Origin::Scripted,
    })
}

fn sender(row: &Object) -> Origin {
    match (&*row.text("turnOrigin"), &*row.text("entrypoint")) {
        ("scheduled", _) => Origin::Scheduled,
        (_, "sdk-cli") => Origin::Scripted,
        _ => Origin::Typed,
    }
}

/// After a mod's compaction, what stays in the window is written again: as copies, or as the mod built it.
pub fn is_retold(row: &Object) -> bool {
    !row.get("copyOf").0.is_empty() || row.text("rowSource") == "hook"
}

pub fn usage(row: &Object) -> Option<(u64, Option<u64>)> {
    match &*row.text("type") {
        "system" if row.text("subtype") == "compact_boundary" => Some((0, None)),
        "assistant" if !row.get("isSidechain").is_true() && !is_retold(row) => {
            Some((super::tokens(row.get("message").get("usage"))?, None))
        }
        _ => None,
    }
}

/// A call's input with its long strings cut down, as an edit may carry a whole file.
fn kept_input(input: Json) -> String {
    const LARGE: usize = 1 << 20;
    if input.0.len() <= LARGE {
        return input.0.to_owned();
    }
    let fields = input.object().0.into_iter().map(|(key, value)| {
        let value =
            if value.0.len() <= LARGE { value.0.to_owned() } else { Value::from(value.text()).to_string() };
        format!("{}:{value}", Value::from(key))
    });
    format!("{{{}}}", fields.collect::<Vec<_>>().join(","))
}

#[derive(Default)]
pub struct ClaudeRows {
    skip_copied: bool,
    turn: Option<String>,
    calls: Vec<PendingCall>,
    /// The agent's latest text with its row's id. What follows tells whether it closed the turn.
    words: Option<(String, Time, String)>,
    queue: PromptQueue,
    is_copy: bool,
    marks: Vec<Mark>,
}

impl ClaudeRows {
    pub fn new(skip_copied: bool) -> Self {
        Self { skip_copied, ..Self::default() }
    }
}

impl Rows for ClaudeRows {
    fn take_marks(&mut self) -> Vec<Mark> {
        std::mem::take(&mut self.marks)
    }

    fn is_settled(&self) -> bool {
        self.calls.is_empty() && self.words.is_none() && self.queue.is_empty()
    }

    fn row(&mut self, row: &Object, at: Time, events: &mut Vec<Event>) {
        if let Some(parent) = row.get("forkedFrom").get("sessionId").string() {
            if !std::mem::replace(&mut self.is_copy, true) {
                self.marks.push(Mark::CopiedFrom(parent));
            }
            if self.skip_copied {
                return;
            }
        }
        if is_retold(row) {
            return;
        }
        let is_main = !row.get("isSidechain").is_true();
        match &*row.text("type") {
            "assistant" => self.assistant(row, at, is_main, events),
            "user" => self.user(row, at, is_main, events),
            "system" if matches!(&*row.text("subtype"), "stop_hook_summary" | "turn_duration") => {
                self.flush_words(true, events)
            }
            "attachment" if is_main => {
                let attachment = row.get("attachment").object();
                if attachment.text("type") == "queued_command" {
                    let key = self.turn.clone().unwrap_or_else(|| row.text("uuid").into_owned());
                    let prompt = attachment.get("prompt").blocks_text();
                    let what = request(&prompt).inspect(|what| self.queue.shown(what));
                    events.extend(
                        what.or_else(|| super::notified_end(&prompt)).map(|what| event(&key, at, what)),
                    );
                }
            }
            "queue-operation" => {
                self.queue.operate(row, at);
                events.extend(super::notified_end(&row.text("content")).map(|what| event("", at, what)));
            }
            "custom-title" | "ai-title" => {
                let title = ["customTitle", "aiTitle"].into_iter().find_map(|key| row.get(key).string());
                events.extend(title.map(|text| event("", at, What::Title { text })));
            }
            "worktree-state" => {
                let path = row.get("worktreeSession").get("worktreePath").string();
                self.marks.extend(path.map(|path| Mark::Entered(path.into())));
            }
            // Older versions carry a subagent's rows inside these.
            "progress" => {
                let inner = row.get("data").get("message").object();
                match &*inner.text("type") {
                    "assistant" => self.assistant(&inner, at, false, events),
                    "user" => self.user(&inner, at, false, events),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn finish(&mut self, turn_is_over: bool, events: &mut Vec<Event>) {
        self.flush_words(turn_is_over, events);
    }
}

impl ClaudeRows {
    fn flush_words(&mut self, closed_turn: bool, events: &mut Vec<Event>) {
        let Some((row_id, at, text)) = self.words.take() else { return };
        events.push(match closed_turn {
            true => event(self.turn.as_ref().unwrap_or(&row_id), at, What::Reply { text }),
            false => event(&row_id, at, What::Remark { text }),
        });
    }

    fn flush_queue(&mut self, events: &mut Vec<Event>) {
        for (at, what) in self.queue.take() {
            self.flush_words(false, events);
            events.push(event(&self.turn.clone().unwrap_or_else(|| at.to_rfc3339()), at, what));
        }
    }

    fn assistant(&mut self, row: &Object, at: Time, is_main: bool, events: &mut Vec<Event>) {
        if is_main {
            self.flush_queue(events);
        }
        let message = row.get("message").object();
        if message.text("model") == "<synthetic>" {
            return;
        }
        for block in message.get("content").items().into_iter().map(Json::object) {
            match &*block.text("type") {
                "text" if is_main && !block.text("text").trim().is_empty() => {
                    self.flush_words(false, events);
                    self.words = Some((row.text("uuid").into_owned(), at, block.text("text").into_owned()));
                }
                "tool_use" => {
                    if is_main {
                        self.flush_words(false, events);
                    }
                    let name = block.text("name").into_owned();
                    if name == "ExitPlanMode" && is_main {
                        let plan = block.get("input").get("plan").string();
                        events.extend(plan.map(|text| event(&block.text("id"), at, What::Proposal { text })));
                    }
                    if !LOOKING.contains(&name.as_str()) {
                        self.calls.push(PendingCall {
                            id: block.text("id").into_owned(),
                            name,
                            input: kept_input(block.get("input")),
                        });
                    }
                }
                _ => {}
            }
        }
        if is_main && message.text("stop_reason") == "end_turn" {
            self.flush_words(true, events);
        }
    }

    fn user(&mut self, row: &Object, at: Time, is_main: bool, events: &mut Vec<Event>) {
        let has_result = !row.get("toolUseResult").0.is_empty();
        if is_main {
            events.extend(super::launched_subagent(row.get("toolUseResult")).map(|what| event("", at, what)));
        }
        if has_result && self.calls.is_empty() && !row.get("message").0.contains(r#""text""#) {
            return;
        }
        let content = row.get("message").get("content");
        let results: Vec<_> = content
            .items()
            .into_iter()
            .map(Json::object)
            .filter(|block| block.text("type") == "tool_result")
            .collect();
        for result in &results {
            let id = result.text("tool_use_id");
            let Some(call) =
                self.calls.iter().position(|call| call.id == id).map(|index| self.calls.remove(index))
            else {
                continue;
            };
            let error = result.get("is_error").is_true().then(|| result.get("content").blocks_text());
            let tool = Tool {
                name: &call.name,
                input: Json(&call.input),
                result: row.get("toolUseResult"),
                error: error.as_deref(),
            };
            events.extend(super::tool_events(&tool).into_iter().map(|what| event(&id, at, what)));
        }
        if !is_main {
            return;
        }
        let (text, origin) = (content.blocks_text(), sender(row));
        let is_meta = row.get("isMeta").is_true() && origin != Origin::Scheduled;
        if let Some(result) = results.first() {
            // Words typed while approving a tool call ride beside its result. So does the client's own note on a
            // result that loads tools.
            let loads_tools = |result: &Object| {
                result.get("content").items().iter().any(|block| block.get("type").text() == "tool_reference")
            };
            if !is_meta && !text.is_empty() && !results.iter().any(loads_tools) {
                events.extend(request(&text).map(|what| event(&result.text("tool_use_id"), at, what)));
            }
            return;
        }
        let (is_summary, parent) = (row.get("isCompactSummary").is_true(), row.get("parentUuid").0);
        if !is_summary && !parent.is_empty() {
            let place = format!("{} {parent}", row.text("sessionId"));
            self.marks.push(Mark::Turn { row: row.text("uuid").into_owned(), place, at: Some(at) });
        }
        if is_meta {
            return;
        }
        let mut what = match row.get("planContent").string() {
            Some(text) => Some(What::Plan { text }),
            None if is_summary => Some(summary(&text)),
            None => request(&text).or_else(|| super::notified_end(&text)),
        };
        what.iter().for_each(|what| self.queue.shown(what));
        self.flush_queue(events);
        let is_interrupted = text.starts_with("[Request interrupted");
        self.flush_words(!is_summary && !is_interrupted, events);
        events.extend(is_interrupted.then(|| event(&row.text("uuid"), at, What::Interrupted)));
        self.calls.clear();
        self.turn = row.get("promptId").string();
        if let Some(What::Request { origin: sent, .. }) = &mut what {
            *sent = origin;
            self.queue.turn_starts();
        }
        let key = self.turn.clone().unwrap_or_else(|| row.text("uuid").into_owned());
        events.extend(what.map(|what| event(&key, at, what)));
    }
}
