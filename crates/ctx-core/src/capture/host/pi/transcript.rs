//! The rows of Pi's session file. They form a tree, in which each names the one before it.

use std::path::Path;

use crate::Time;
use crate::base::host::Host;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::{self, Mark, PendingCall, Rows, Tool, TranscriptHead, between, event, request};
use crate::store::journal::{Event, Origin, What};

pub fn origin(row: &Object) -> Option<TranscriptHead> {
    if row.text("type") != "session" {
        return None;
    }
    // A file is named `TIME_ID.jsonl`.
    let parent = row.text("parentSession");
    let parent = Path::new(&*parent).file_stem().and_then(|name| name.to_str()?.split_once('_'));
    Some(TranscriptHead {
        host: Host::Pi,
        session: row.get("id").string()?,
        cwd: row.get("cwd").string()?.into(),
        started: row.text("timestamp").parse().ok()?,
        forked_from: parent.map(|(_, session)| session.to_owned()),
        ..TranscriptHead::default()
    })
}

#[derive(Default)]
pub struct PiRows {
    head: TranscriptHead,
    skip_copied: bool,
    marks: Vec<Mark>,
    calls: Vec<PendingCall>,
    /// What the extension noted of the next prompt: the words before Pi expanded them, and who sent them.
    noted: Option<(String, Origin)>,
}

impl PiRows {
    pub fn new(skip_copied: bool) -> Self {
        Self { skip_copied, ..Self::default() }
    }

    fn prompt(&mut self, message: &Object) -> Option<What> {
        self.calls.clear();
        let stored = || (as_typed(&message.get("content").blocks_text()), Origin::Typed);
        let (text, origin) = self.noted.take().unwrap_or_else(stored);
        match request(&text)? {
            What::Request { text, .. } => Some(What::Request { text, origin }),
            other => Some(other),
        }
    }

    fn reply(&mut self, message: &Object) -> Vec<What> {
        let (content, ending) = (message.get("content"), message.text("stopReason"));
        let blocks = content.items().into_iter().map(Json::object);
        let calls = blocks.filter(|block| block.text("type") == "toolCall" && ending == "toolUse");
        self.calls = Vec::from_iter(calls.map(|call| PendingCall {
            id: call.text("id").into_owned(),
            name: call.text("name").into_owned(),
            input: call.get("arguments").0.to_owned(),
        }));
        self.noted = None;
        let text = content.blocks_text().into_owned();
        match &*ending {
            "aborted" => vec![What::Remark { text }, What::Interrupted],
            "error" => Vec::new(),
            _ if text.is_empty() => Vec::new(),
            "toolUse" => vec![What::Remark { text }],
            _ => vec![What::Reply { text }],
        }
    }

    fn result(&mut self, message: Json, at: Time, events: &mut Vec<Event>) {
        let id = message.get("toolCallId").text();
        let Some(index) = self.calls.iter().position(|call| call.id == id) else { return };
        let call = self.calls.remove(index);
        let tool = Tool { name: &call.name, input: Json(&call.input), result: message, error: None };
        events.extend(super::tool_events(&tool, &self.head.cwd).into_iter().map(|what| event(&id, at, what)));
    }
}

impl Rows for PiRows {
    /// Paths start at the folder that only the first row names.
    fn open(&mut self, transcript: &Path) {
        self.head = host::origin(transcript).ok().flatten().unwrap_or_default();
    }

    fn row(&mut self, row: &Object, at: Time, events: &mut Vec<Event>) {
        if let Some(head) = origin(row) {
            self.marks.extend(head.forked_from.clone().map(Mark::CopiedFrom));
            self.head = head;
            return;
        }
        if self.skip_copied && at < self.head.started {
            return;
        }
        let (id, message) = (row.text("id"), row.get("message").object());
        let kind = if row.text("type") == "message" { message.text("role") } else { row.text("type") };
        // After `/tree`, the first row has the parent of an earlier one. It need not be a prompt.
        let parent = row.get("parentId").0;
        if !matches!(&*kind, "assistant" | "toolResult") && !parent.is_empty() {
            self.marks.push(Mark::Turn { row: id.to_string(), place: parent.to_owned(), at: Some(at) });
        }
        let whats = match &*kind {
            "user" => Vec::from_iter(self.prompt(&message)),
            "assistant" => self.reply(&message),
            "toolResult" => return self.result(row.get("message"), at, events),
            "custom" if row.text("customType") == "ctx-prompt" => {
                let data = row.get("data").object();
                let origin = if data.get("scripted").is_true() { Origin::Scripted } else { Origin::Typed };
                self.noted = Some((data.text("prompt").into_owned(), origin));
                return;
            }
            "compaction" => {
                // A summary of ctx's own only repeats the journal.
                let is_instant = !row.get("details").get("ctx").0.is_empty();
                vec![if is_instant {
                    What::Summary { text: String::new() }
                } else {
                    host::summary(&row.text("summary"))
                }]
            }
            "session_info" => Vec::from_iter(row.get("name").string().map(|text| What::Title { text })),
            _ => return,
        };
        events.extend(whats.into_iter().map(|what| event(&id, at, what)));
    }

    fn take_marks(&mut self) -> Vec<Mark> {
        std::mem::take(&mut self.marks)
    }

    fn is_settled(&self) -> bool {
        self.calls.is_empty() && self.noted.is_none()
    }
}

/// Pi stores `/skill:NAME` as the skill's whole text.
fn as_typed(prompt: &str) -> String {
    let name = between(prompt, "<skill name=\"", "\"").filter(|_| prompt.starts_with("<skill name="));
    match name.zip(prompt.rsplit_once("\n</skill>")) {
        Some((name, (_, rest))) => format!("/skill:{name} {}", rest.trim()),
        None => prompt.to_owned(),
    }
}
