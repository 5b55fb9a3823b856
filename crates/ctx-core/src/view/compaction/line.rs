//! An old call in one line: what was run or read, how it ended, and the id that brings the rest back.

use ctx_text::redact::{prints_secret, redact};
use ctx_text::{command, output, text};
use serde_json::Value;

use crate::base::ids;
use crate::capture::host::window::{CallPurpose, ToolCall, ToolResult};

/// Text of up to so many bytes is no longer than a line about it.
const SHORT: usize = 160;
/// The characters that are quoted of a command, and of how it ended.
const COMMAND: usize = 140;
const ENDING: usize = 100;
/// How much of an output's end is searched for how it ended.
const ENDING_REACH: usize = 4_000;
const LEFT_OUT: &str = "left out: ctx show ";
/// The digits of an id that name the conversation, and those that name the call.
const CONVERSATION_DIGITS: usize = 4;
const CALL_DIGITS: usize = 8;

pub fn output_id(conversation: &str, call: &str) -> String {
    let conversation = &conversation[..conversation.floor_char_boundary(CONVERSATION_DIGITS)];
    format!("o{conversation}{}", &ids::hash(&[call])[..CALL_DIGITS])
}

/// The start of the conversation's id, if this has the form of an output's id.
pub fn conversation_of_output(reference: &str) -> Option<&str> {
    let digits = reference.strip_prefix('o')?;
    (digits.len() == CONVERSATION_DIGITS + CALL_DIGITS && ids::is_own(digits))
        .then(|| &digits[..CONVERSATION_DIGITS])
}

pub fn shorten(conversation: &str, call: &mut ToolCall, result: &mut ToolResult, has_image: bool) {
    // The brief that `ctx resume` printed is all that the window has of the earlier conversations.
    if call.purpose == CallPurpose::Dialogue || result.text.starts_with("<ctx-brief>") {
        return;
    }
    let pointer = format!("{LEFT_OUT}{}", output_id(conversation, &call.id));
    if has_image && result.text.is_empty() {
        result.text = "[image left out]".to_owned();
    } else if is_bulky(&result.text) {
        let lines = text::count(result.text.lines().count(), "line");
        let ending = ending(call, result).map(|ending| format!(" {ending}")).unwrap_or_default();
        result.text = format!("[{lines} {pointer}]{ending}");
    }
    for (key, value) in &mut call.input {
        let whole = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        if is_bulky(&whole) {
            let start = if key == "command" { text::summary(&whole, COMMAND) + " " } else { String::new() };
            *value = Value::String(format!("{start}[{pointer}]"));
        }
    }
}

/// A line from an earlier compaction stays as it is, since its id may be of the conversation that this one forked from.
fn is_bulky(text: &str) -> bool {
    let is_line = text.len() < 4 * (COMMAND + SHORT) && !text.contains('\n') && text.contains(LEFT_OUT);
    text.len() > SHORT && !is_line
}

/// A test's verdict, a failure's cause, or a command's last line. What only looks has no ending to tell.
fn ending(call: &ToolCall, result: &ToolResult) -> Option<String> {
    let run = call.input.get("command").and_then(Value::as_str);
    if run.is_some_and(prints_secret) || (!result.failed && run.is_none_or(command::only_looks)) {
        return None;
    }
    let end = &result.text[result.text.ceil_char_boundary(result.text.len().saturating_sub(ENDING_REACH))..];
    let end = redact(end);
    let mut lines = end.lines().filter(|line| line.contains(char::is_alphanumeric));
    let test = run.filter(|run| command::is_test(run));
    let verdict = test.and_then(|run| output::test_evidence(run, Some(!result.failed), &end));
    let cause = || lines.clone().find(|line| result.failed && output::is_failure_line(line));
    let line = verdict.or_else(cause).or_else(|| lines.next_back())?;
    Some(text::summary(line, ENDING))
}
