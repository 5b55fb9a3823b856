//! What Claude Code's transcript adds to the messages that it shows a mod.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use ctx_text::budget::estimate_tokens;
use memchr::memmem;

use super::transcript::is_retold;
use crate::Time;
use crate::base::lines;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::window::{CallPurpose, PastCall, ToolCall, ToolResult, Unseen, WindowMessage};

/// The API scales an image down to about this.
const IMAGE_TOKENS: usize = 1_600;

pub fn complete(transcript: &Path, messages: &mut [WindowMessage]) {
    let mut unseen = unseen_since_compaction(transcript);
    let results = messages.iter().flat_map(|message| &message.results);
    let refused = results.filter(|result| result.failed && result.text.contains("the user said:"));
    let refused: HashSet<_> = refused.map(|result| result.id.clone()).collect();
    let mut follows_compact = false;
    for message in messages {
        let key = message.results.first().map_or(&message.id, |result| &result.id);
        message.unseen = unseen.remove(key).unwrap_or_default();
        let is_compact = message.text.starts_with("<command-name>/compact<");
        message.unseen.is_spent =
            is_compact || (follows_compact && message.text.starts_with("<local-command-stdout>"));
        follows_compact = is_compact;
        for call in &mut message.calls {
            call.purpose = match call.tool.as_str() {
                "AskUserQuestion" | "EnterPlanMode" | "ExitPlanMode" => CallPurpose::Dialogue,
                _ if refused.contains(&call.id) => CallPurpose::Dialogue,
                "Skill" | "ToolSearch" => CallPurpose::Load,
                _ => CallPurpose::Work,
            };
        }
    }
}

/// By the id of a row's first result, or else by its own. The rows that a mod is not shown go with the one before.
fn unseen_since_compaction(transcript: &Path) -> HashMap<String, Unseen> {
    let (mut found, mut unseen) = (HashMap::new(), Unseen::default());
    lines::backward(transcript, u64::MAX, |line| {
        for row in Object::records(&String::from_utf8_lossy(line)).iter().rev() {
            match &*row.text("type") {
                _ if row.get("isSidechain").is_true() => {}
                "system" if row.text("subtype") == "compact_boundary" => return Some(()),
                "attachment" => {
                    unseen.tokens += estimate_tokens(row.get("rendered").0);
                    let attachment = row.get("attachment").object();
                    if attachment.text("type") == "queued_command" {
                        unseen.prompts.insert(0, attachment.get("prompt").blocks_text().into_owned());
                    }
                }
                "assistant" => {
                    unseen.reply = row.get("message").get("id").string();
                    found.insert(row.text("uuid").into_owned(), std::mem::take(&mut unseen));
                }
                "user" => {
                    let content = row.get("message").get("content");
                    let images = memmem::find_iter(content.0.as_bytes(), r#""type":"image""#).count();
                    unseen.tokens += images * IMAGE_TOKENS;
                    unseen.has_image |= images > 0;
                    if row.get("isMeta").is_true() {
                        unseen.tokens += estimate_tokens(&content.blocks_text());
                        continue;
                    }
                    let answered =
                        content.items().into_iter().find_map(|block| block.get("tool_use_id").string());
                    let key = answered.unwrap_or_else(|| row.text("uuid").into_owned());
                    found.insert(key, std::mem::take(&mut unseen));
                }
                _ => {}
            }
        }
        None
    });
    found
}

pub fn find_call(transcript: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Option<PastCall>> {
    let (mut asked, mut made, mut found) = (Time::default(), None::<(ToolCall, Time, Time)>, None);
    lines::forward(transcript, 0, |line| {
        for row in Object::records(&String::from_utf8_lossy(line.unwrap_or_default())) {
            let (kind, at) = (row.text("type"), row.text("timestamp").parse().unwrap_or_default());
            if kind != "user" && kind != "assistant" {
                continue;
            }
            let blocks = row.get("message").get("content").items().into_iter().map(Json::object);
            let mut is_prompt = kind == "user" && !row.get("isMeta").is_true() && !is_retold(&row);
            for block in blocks {
                is_prompt &= block.text("type") != "tool_result";
                if made.is_none() && block.text("type") == "tool_use" && is_wanted(&block.text("id")) {
                    let (id, tool) = (block.text("id").into_owned(), block.text("name").into_owned());
                    let input = serde_json::from_str(block.get("input").0).unwrap_or_default();
                    made = Some((ToolCall { id, tool, input, ..ToolCall::default() }, asked, at));
                } else if let Some((call, asked, made)) =
                    made.take_if(|(call, ..)| call.id == block.text("tool_use_id"))
                {
                    let text = block.get("content").blocks_text().into_owned();
                    let result =
                        ToolResult { id: call.id.clone(), text, failed: block.get("is_error").is_true() };
                    found = Some(PastCall { call, result, times: [asked, made, at] });
                    return ControlFlow::Break(());
                }
            }
            if is_prompt {
                asked = at;
            }
        }
        ControlFlow::Continue(())
    })?;
    Ok(found)
}
