//! The rows of Copilot CLI's `events.jsonl`.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::base::host::Host;
use crate::base::lines;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::{
    Mark, PendingCall, Rows, Tool, TranscriptHead, Usage, event, job_ended, request, summary,
};
use crate::store::journal::{Event, What};
use crate::{Env, Time};

pub const NAME: &str = "events.jsonl";
/// How far from its end a transcript is searched for the mode, which it states at every prompt.
const MODE_REACH: u64 = 4 << 20;

/// Rows are written a tenth of a second late.
const LAG_LIMIT: Duration = Duration::from_millis(300);
/// How far from its end the row of a hook that is running may be.
const HOOK_REACH: u64 = 64 << 10;

/// It holds a folder for each session.
pub fn folder(env: &Env) -> PathBuf {
    env.home_of(Host::Copilot).join("session-state")
}

pub fn origin(row: &Object, path: &Path) -> Option<TranscriptHead> {
    let data = (row.text("type") == "session.start").then(|| row.get("data").object())?;
    let started = row.text("timestamp").parse().ok()?;
    Some(TranscriptHead {
        host: Host::Copilot,
        session: data.get("sessionId").string()?,
        cwd: data.get("context").get("cwd").text().into_owned().into(),
        branch: data.get("context").get("branch").string(),
        started,
        forked_from: parent(path, started),
        ..TranscriptHead::default()
    })
}

/// A fork's first row of its own, which follows the older ones that it copied, names its parent.
fn parent(path: &Path, started: Time) -> Option<String> {
    let mut found = None;
    let read = lines::forward(path, 0, |line| {
        let line = String::from_utf8_lossy(line.unwrap_or_default());
        let is_own = |row: &Object| {
            row.text("type") != "session.start"
                && row.text("timestamp").parse().is_ok_and(|at: Time| at >= started)
        };
        let Some(row) = Object::records(&line).into_iter().find(is_own) else {
            return ControlFlow::Continue(());
        };
        found = forked_from(&row.get("data").object());
        ControlFlow::Break(())
    });
    read.ok().and(found)
}

fn forked_from(data: &Object) -> Option<String> {
    let message = data.text("message");
    let (parent, _fork) = message.strip_prefix("Forked from ")?.split_once(") as \"")?;
    Some(parent.rsplit_once('(')?.1.to_owned())
}

pub fn usage(row: &Object) -> Option<Usage> {
    let data = row.get("data").object();
    match &*row.text("type") {
        _ if row.get("agentId").string().is_some() => None,
        "session.compaction_complete" if data.get("success").is_true() => Some((0, None)),
        "session.usage_record" => {
            let usage = data.get("usage").object();
            let used = usage
                .get("inputTokens")
                .number()?
                .saturating_add(usage.get("outputTokens").number().unwrap_or(0));
            let is_main = matches!(&*usage.text("interactionType"), "conversation-agent" | "");
            is_main.then_some((used, usage.get("maxPromptTokens").number()))
        }
        _ => None,
    }
}

pub fn is_planning(path: &Path) -> bool {
    let says = |row: &Object| match &*row.text("type") {
        "session.mode_changed" => Some(row.get("data").get("newMode").text() == "plan"),
        "user.message" if row.get("agentId").0.is_empty() => {
            Some(row.get("data").get("agentMode").text() == "plan")
        }
        _ => None,
    };
    let last = lines::backward(path, MODE_REACH, |line| {
        Object::records(&String::from_utf8_lossy(line)).iter().find_map(says)
    });
    last.unwrap_or(false)
}

/// A hook is given no id of a call, but the transcript notes each hook with its time. Borrowed hooks get that as text.
pub fn hook_key(timestamp: Json) -> Option<String> {
    let parsed = || timestamp.text().parse::<Time>().ok()?.timestamp_millis().try_into().ok();
    timestamp.number().or_else(parsed).map(|milliseconds| milliseconds.to_string())
}

/// Returns once the transcript has come as far as the hook with this key.
pub fn await_hook(path: &Path, key: &str) {
    let (started, mark) = (Instant::now(), format!("\"timestamp\":{key}"));
    let has_come =
        || lines::backward(path, HOOK_REACH, |line| memchr::memmem::find(line, mark.as_bytes())).is_some();
    while path.exists() && !has_come() && started.elapsed() < LAG_LIMIT {
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[derive(Default)]
pub struct CopilotRows {
    cwd: PathBuf,
    /// Rows from before this were copied from a fork's parent, which has its own transcript.
    started: Option<Time>,
    /// The place of the latest turn, which is its time. Known only if the reader has passed one, or the start.
    turn: Option<u64>,
    calls: Vec<PendingCall>,
    /// The fingerprints of prompts that a hook was told of, each with its key, until their own rows come.
    prompts: Vec<(Option<String>, String)>,
    marks: Vec<Mark>,
}

impl Rows for CopilotRows {
    fn take_marks(&mut self) -> Vec<Mark> {
        std::mem::take(&mut self.marks)
    }

    fn is_settled(&self) -> bool {
        self.calls.is_empty() && self.prompts.is_empty()
    }

    fn row(&mut self, row: &Object, at: Time, events: &mut Vec<Event>) {
        if self.started.is_some_and(|started| at < started) {
            return;
        }
        let (kind, data) = (row.text("type"), row.get("data").object());
        // The clock may be set back once the copies are past.
        self.started = (kind == "session.start").then_some(at);
        let (key, whats) = match &*kind {
            "tool.execution_start" => {
                let (id, name) = (data.text("toolCallId").into_owned(), data.text("toolName").into_owned());
                return self.calls.push(PendingCall { id, name, input: data.get("arguments").0.to_owned() });
            }
            "hook.start" if data.text("hookType") == "postToolUse" => {
                self.hooked_call(&data.get("input").object())
            }
            "hook.start" => return self.note_hook(&data),
            "tool.execution_complete" => self.finished_call(&data),
            _ if row.get("agentId").string().is_some() => return,
            _ => {
                let Some(what) = self.talk(&kind, &data, &row.text("id"), at) else { return };
                let hooked = self.prompts.iter().position(|(words, _)| *words == what.fingerprint());
                (
                    hooked.map_or_else(|| row.text("id").into_owned(), |index| self.prompts.remove(index).1),
                    vec![what],
                )
            }
        };
        events.extend(whats.into_iter().map(|what| event(&key, at, what)));
    }
}

impl CopilotRows {
    pub fn new(cwd: &Path) -> Self {
        Self { cwd: cwd.to_owned(), ..Self::default() }
    }

    fn talk(&mut self, kind: &str, data: &Object, id: &str, at: Time) -> Option<What> {
        match kind {
            "session.start" | "session.resume" => {
                self.turn = self.turn.or((kind == "session.start").then_some(0));
                self.cwd = data.get("context").get("cwd").string()?.into();
                self.calls.clear();
                None
            }
            // One with a source is from a program or another agent.
            "user.message" if matches!(&*data.text("source"), "" | "user") => {
                let place = at.timestamp_millis().unsigned_abs();
                self.turn = Some(place);
                self.marks.push(Mark::Turn { row: id.to_owned(), place: place.to_string(), at: Some(at) });
                request(&data.text("content"))
            }
            "assistant.message" => {
                let text = data.get("content").string()?;
                let goes_on = !data.get("toolRequests").items().is_empty();
                Some(if goes_on { What::Remark { text } } else { What::Reply { text } })
            }
            "abort" => {
                self.calls.clear();
                Some(What::Interrupted)
            }
            "session.compaction_complete" => data.get("summaryContent").string().map(|text| summary(&text)),
            "system.notification" => data.get("kind").get("shellId").string().map(|key| job_ended(&key)),
            // A rewind cuts the file, so the turns that it undoes are those after the last one that is left.
            "session.info" if data.text("infoType") == "rewind" => {
                self.prompts.clear();
                self.marks.push(Mark::BackToOrdinal { ordinal: self.turn? + 1, at });
                None
            }
            "session.info" => {
                self.marks.extend(forked_from(data).map(Mark::CopiedFrom));
                None
            }
            _ => None,
        }
    }

    fn note_hook(&mut self, data: &Object) {
        let input = data.get("input").object();
        match &*data.text("hookType") {
            _ if input.get("agentId").string().is_some() => {}
            "userPromptSubmitted" => {
                let words = request(&input.text("prompt")).map(|what| what.fingerprint());
                self.prompts.extend(words.zip(hook_key(input.get("timestamp"))));
            }
            "agentStop" | "sessionEnd" => self.prompts.clear(),
            _ => {}
        }
    }

    /// A call as a hook was told of it, under the key that the hook gave its events.
    fn hooked_call(&mut self, input: &Object) -> (String, Vec<What>) {
        let (name, arguments) = (input.text("toolName"), input.get("toolArgs"));
        let same = self.calls.iter().position(|call| call.name == name && call.input == arguments.0);
        if let Some(index) = same.or_else(|| self.calls.iter().position(|call| call.name == name)) {
            self.calls.remove(index);
        }
        let result = input.get("toolResult").get("textResultForLlm");
        let tool = Tool { name: &name, input: arguments, result, error: None };
        (hook_key(input.get("timestamp")).unwrap_or_default(), super::tool_events(&tool, &self.cwd))
    }

    fn finished_call(&mut self, data: &Object) -> (String, Vec<What>) {
        let id = data.text("toolCallId").into_owned();
        let call = self.calls.iter().position(|call| call.id == id).map(|index| self.calls.remove(index));
        let events = call.filter(|_| data.get("success").is_true()).map(|call| {
            let result = data.get("result").get("content");
            super::tool_events(
                &Tool { name: &call.name, input: Json(&call.input), result, error: None },
                &self.cwd,
            )
        });
        (id, events.unwrap_or_default())
    }
}
