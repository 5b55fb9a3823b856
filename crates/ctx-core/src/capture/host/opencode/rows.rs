//! OpenCode's messages, as the plug-in sends them and as they are read from its database.
//!
//! A message is `{id, info, parts}`. Other rows tell of the conversation: `{started, copied_from}`, `{title}` and
//! `{undone: {id, time}}`. Times are in milliseconds.

use std::path::Path;

use crate::Time;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::{Mark, Rows, Tool, event, request, summary};
use crate::store::journal::{Event, What};

#[derive(Default)]
pub struct OpenCodeRows {
    skip_copied: bool,
    /// A fork's copies keep their times, which lie before this.
    started: Time,
    marks: Vec<Mark>,
}

impl OpenCodeRows {
    pub fn new(skip_copied: bool) -> Self {
        Self { skip_copied, ..Self::default() }
    }

    fn message(&mut self, id: &str, info: &Object, parts: &[Object], events: &mut Vec<Event>) {
        let Some(at) = time(info.get("time").get("created")) else { return };
        if self.skip_copied && at < self.started {
            return;
        }
        let text = words(parts);
        if info.text("role") == "user" {
            self.marks.push(Mark::Turn { row: id.to_owned(), place: id.to_owned(), at: Some(at) });
            events.extend(request(&text).map(|what| event(id, at, what)));
            return;
        }
        let (ended, error) = (time(info.get("time").get("completed")), info.get("error").get("name").text());
        let is_last = error.is_empty() && !matches!(&*info.text("finish"), "tool-calls" | "");
        if let Some(ended) = ended.filter(|_| !text.is_empty()) {
            match (info.get("summary").is_true(), is_last) {
                (true, true) => events.push(event(id, ended, summary(&text))),
                (true, false) => {}
                (false, true) => events.push(event(id, ended, What::Reply { text })),
                (false, false) => events.push(event(id, at, What::Remark { text })),
            }
        }
        let cwd = info.get("path").get("cwd").text();
        for part in parts.iter().filter(|part| part.text("type") == "tool") {
            let (result, state) = (part.get("state"), part.get("state").object());
            if state.text("status") == "completed" {
                let tool = Tool { name: &part.text("tool"), input: state.get("input"), result, error: None };
                let (key, at) = (part.text("callID"), time(state.get("time").get("end")).unwrap_or(at));
                let whats = super::tool_events(&tool, Path::new(&*cwd));
                events.extend(whats.into_iter().map(|what| event(&key, at, what)));
            }
        }
        if error == "MessageAbortedError" {
            events.push(event(id, ended.unwrap_or(at), What::Interrupted));
        }
    }
}

impl Rows for OpenCodeRows {
    fn row(&mut self, row: &Object, at: Time, events: &mut Vec<Event>) {
        if let Some(id) = row.get("id").string() {
            let parts: Vec<_> = row.get("parts").items().into_iter().map(Json::object).collect();
            return self.message(&id, &row.get("info").object(), &parts, events);
        }
        self.started = time(row.get("started")).unwrap_or(self.started);
        self.marks.extend(row.get("copied_from").string().map(Mark::CopiedFrom));
        if let Some(place) = row.get("undone").get("id").string() {
            let at = time(row.get("undone").get("time"));
            self.marks.push(Mark::Turn { row: format!("{place} again"), place, at });
        }
        let title = row.get("title").string().filter(|title| !title.starts_with("New session - "));
        events.extend(title.map(|text| event("", at, What::Title { text })));
    }

    fn take_marks(&mut self) -> Vec<Mark> {
        std::mem::take(&mut self.marks)
    }
}

/// Without what OpenCode or a plug-in added. A command's template stands for what the plug-in saw typed.
fn words(parts: &[Object]) -> String {
    let is_said = |part: &&Object| {
        part.text("type") == "text" && !part.get("synthetic").is_true() && !part.get("ignored").is_true()
    };
    let text =
        |part: &Object| part.get("metadata").get("ctxTyped").string().or_else(|| part.get("text").string());
    parts.iter().filter(is_said).filter_map(text).collect::<Vec<_>>().join("\n")
}

fn time(milliseconds: Json) -> Option<Time> {
    Time::from_timestamp_millis(milliseconds.number()?.try_into().ok()?)
}
