//! The calls in Pi's window, and those that a compaction has left out of it.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use crate::Time;
use crate::base::lines;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::window::{CallPurpose, PastCall, ToolCall, ToolResult, WindowMessage};

/// Pi's model loads a skill by reading its file.
pub fn complete(messages: &mut [WindowMessage]) {
    for call in messages.iter_mut().flat_map(|message| &mut message.calls) {
        let path = call.input.get("path").and_then(Value::as_str).unwrap_or_default();
        if call.tool == "read" && Path::new(path).ends_with("SKILL.md") {
            call.purpose = CallPurpose::Load;
        }
    }
}

pub fn find_call(transcript: &Path, is_wanted: &dyn Fn(&str) -> bool) -> Result<Option<PastCall>> {
    let (mut asked, mut made, mut found) = (Time::default(), None::<(ToolCall, Time, Time)>, None);
    lines::forward(transcript, 0, |line| {
        for row in Object::records(&String::from_utf8_lossy(line.unwrap_or_default())) {
            let (message, at) =
                (row.get("message").object(), row.text("timestamp").parse().unwrap_or_default());
            let content = message.get("content");
            if message.text("role") == "user" {
                asked = at;
            } else if made.is_none() {
                let mut blocks = content.items().into_iter().map(Json::object);
                let block =
                    blocks.find(|block| block.text("type") == "toolCall" && is_wanted(&block.text("id")));
                made = block.map(|block| {
                    let (id, tool) = (block.text("id").into_owned(), block.text("name").into_owned());
                    let input = serde_json::from_str(block.get("arguments").0).unwrap_or_default();
                    (ToolCall { id, tool, input, ..ToolCall::default() }, asked, at)
                });
            } else if let Some((call, asked, made)) =
                made.take_if(|(call, ..)| call.id == message.text("toolCallId"))
            {
                let (text, failed) = (content.blocks_text().into_owned(), message.get("isError").is_true());
                let result = ToolResult { id: call.id.clone(), text, failed };
                found = Some(PastCall { call, result, times: [asked, made, at] });
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    })?;
    Ok(found)
}
