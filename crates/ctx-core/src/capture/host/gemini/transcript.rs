//! The rows of Gemini CLI's chat file. A message is written again each time that it grows.

use std::path::Path;

use crate::Time;
use crate::base::host::Host;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::{Mark, Rows, Tool, TranscriptHead, event, request};
use crate::store::journal::{Event, What};

pub fn origin(row: &Object, path: &Path) -> Option<TranscriptHead> {
    row.get("projectHash").string()?;
    // The file names only a hash of its folder; the path is kept beside `chats/`.
    let root = path
        .ancestors()
        .skip(2)
        .take(2)
        .find_map(|folder| std::fs::read_to_string(folder.join(".project_root")).ok());
    Some(TranscriptHead {
        host: Host::Gemini,
        session: row.get("sessionId").string()?,
        cwd: root.unwrap_or_default().trim().into(),
        started: row.text("startTime").parse().ok()?,
        is_subagent: row.text("kind") == "subagent",
        ..TranscriptHead::default()
    })
}

pub fn usage(row: &Object) -> Option<(u64, Option<u64>)> {
    Some((row.get("tokens").get("total").number()?, None))
}

#[derive(Default)]
pub struct GeminiRows {
    marks: Vec<Mark>,
}

impl Rows for GeminiRows {
    fn take_marks(&mut self) -> Vec<Mark> {
        std::mem::take(&mut self.marks)
    }

    fn row(&mut self, row: &Object, at: Time, events: &mut Vec<Event>) {
        let id = row.text("id");
        match &*row.text("type") {
            "user" => {
                let typed = [row.get("displayContent"), row.get("content")]
                    .into_iter()
                    .map(Json::blocks_text)
                    .find(|text| !text.is_empty());
                if let Some(typed) = typed {
                    self.marks.push(Mark::Turn { row: id.to_string(), place: id.to_string(), at: None });
                    events.extend(request(&typed).map(|what| event(&id, at, what)));
                }
            }
            "gemini" => {
                // Nothing marks the end of a turn, so each of the model's messages stands as its latest reply.
                events.extend(row.get("content").string().map(|text| event(&id, at, What::Reply { text })));
                for call in row
                    .get("toolCalls")
                    .items()
                    .into_iter()
                    .map(Json::object)
                    .filter(|call| call.text("status") == "success")
                {
                    let result = call
                        .get("result")
                        .items()
                        .pop()
                        .unwrap_or_default()
                        .get("functionResponse")
                        .get("response");
                    let tool =
                        Tool { name: &call.text("name"), input: call.get("args"), result, error: None };
                    events.extend(
                        super::tool_events(&tool).into_iter().map(|what| event(&call.text("id"), at, what)),
                    );
                }
            }
            _ => {
                let undone = row.get("$rewindTo").string();
                self.marks.extend(undone.map(|place| Mark::Turn {
                    row: format!("{place} again"),
                    place,
                    at: None,
                }));
                let title = row.get("$set").get("summary").string();
                events.extend(title.map(|text| event("", at, What::Title { text })));
            }
        }
    }
}
