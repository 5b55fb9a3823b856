//! The rows of Codex's rollout. Newer versions record finished items; older ones, calls and their output.

use std::path::{Path, PathBuf};

use crate::Time;
use crate::base::host::Host;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::{PendingCall, Tool, TranscriptHead, event, request, summary};
use crate::store::journal::{Event, What};

pub fn origin(row: &Object) -> Option<TranscriptHead> {
    let meta = (row.text("type") == "session_meta").then(|| row.get("payload").object())?;
    let parent = meta.get("source").get("subagent").get("thread_spawn").get("parent_thread_id").string();
    Some(TranscriptHead {
        host: Host::Codex,
        is_subagent: meta.get("source").get("subagent").0.len() > 1,
        session: parent.or_else(|| meta.get("id").string())?,
        cwd: meta.get("cwd").string()?.into(),
        branch: meta.get("git").get("branch").string(),
        started: row.text("timestamp").parse().ok()?,
        forked_from: meta.get("forked_from_id").string(),
    })
}

pub fn usage(row: &Object) -> Option<(u64, Option<u64>)> {
    let payload = row.get("payload").object();
    match &*row.text("type") {
        "compacted" => Some((0, None)),
        "token_usage_record" => Some((payload.get("usage").get("total_tokens").number()?, None)),
        _ => {
            let info = payload.get("info").object();
            Some((
                info.get("last_token_usage").get("total_tokens").number()?,
                info.get("model_context_window").number(),
            ))
        }
    }
}

pub struct CodexRows {
    cwd: PathBuf,
    turn: Option<String>,
    calls: Vec<PendingCall>,
}

impl CodexRows {
    pub fn new(cwd: &Path) -> Self {
        Self { cwd: cwd.to_owned(), turn: None, calls: Vec::new() }
    }

    pub fn is_settled(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn row(&mut self, row: &Object, at: Time, events: &mut Vec<Event>) {
        let payload = row.get("payload").object();
        if let Some(turn) = payload.get("turn_id").string() {
            self.turn = Some(turn);
        }
        let turn = self.turn.clone().unwrap_or_else(|| at.to_rfc3339());
        let mut push =
            |key: &str, whats: Vec<What>| events.extend(whats.into_iter().map(|what| event(key, at, what)));
        match (&*row.text("type"), &*payload.text("type")) {
            ("session_meta" | "turn_context", _) => {
                self.cwd = payload.get("cwd").string().map_or(self.cwd.clone(), PathBuf::from)
            }
            ("compacted", _) => push(&at.to_rfc3339(), vec![summary(&payload.text("message"))]),
            (_, "user_message") => push(&turn, request(&payload.text("message")).into_iter().collect()),
            (_, "agent_message") if payload.text("phase") == "commentary" => {
                push(&turn, vec![What::Remark { text: payload.text("message").into_owned() }])
            }
            (_, "task_complete" | "turn_aborted") => {
                self.calls.clear();
                push(
                    &turn,
                    payload
                        .get("last_agent_message")
                        .string()
                        .map(|text| What::Reply { text })
                        .into_iter()
                        .collect(),
                );
            }
            (_, "exec_command_end") => push(&payload.text("call_id"), command(&payload)),
            (_, "item_completed") => {
                let item = payload.get("item").object();
                match &*item.text("type") {
                    "UserMessage" => {
                        push(&turn, request(&item.get("content").blocks_text()).into_iter().collect())
                    }
                    "CommandExecution" => push(&item.text("id"), command(&item)),
                    "FileChange" if item.text("status") == "completed" => {
                        let paths = item.get("changes").object().0.into_iter();
                        push(
                            &item.text("id"),
                            paths.map(|(path, _)| What::Edit { path: path.into_owned() }).collect(),
                        );
                    }
                    _ => {}
                }
            }
            (_, "function_call" | "custom_tool_call") => self.calls.push(PendingCall {
                id: payload.text("call_id").into_owned(),
                name: payload.text("name").into_owned(),
                input: payload.get("arguments").string().unwrap_or_else(|| payload.get("input").0.to_owned()),
            }),
            (_, "function_call_output" | "custom_tool_call_output") => {
                let id = payload.text("call_id");
                let Some(call) =
                    self.calls.iter().position(|call| call.id == id).map(|index| self.calls.remove(index))
                else {
                    return;
                };
                let tool = Tool {
                    name: &call.name,
                    input: Json(&call.input),
                    result: payload.get("output"),
                    error: None,
                };
                push(&id, super::tool_events(&tool, &self.cwd));
            }
            _ => {}
        }
    }
}

fn command(run: &Object) -> Vec<What> {
    let ok = run.get("exit_code").0.parse::<i64>().ok().map(|code| code == 0);
    let output = run.text("aggregated_output").into_owned();
    super::command_line(run.get("command"))
        .map(|command| What::Command { command, ok, output })
        .into_iter()
        .collect()
}
