//! The rows of Codex's rollout. Newer versions record finished items; older ones, calls and their output.

use std::path::{Path, PathBuf};

use super::shell::ShellCalls;
use crate::Time;
use crate::base::files;
use crate::base::host::Host;
use crate::capture::host::json::{Json, Object};
use crate::capture::host::{Mark, PendingCall, Rows, Tool, TranscriptHead, event, request, summary};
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
        scripted: meta.text("source") == "exec",
    })
}

/// The rollouts in which the conversation goes on after rewinds. Each lies in the folder of its day.
pub fn later_rollouts(path: &Path, session: &str, now: Time) -> Vec<PathBuf> {
    let day = now.with_timezone(&chrono::Local).format("%Y/%m/%d").to_string();
    let today = path.ancestors().nth(4).map(|sessions| sessions.join(day));
    let mut folders: Vec<_> = path.parent().into_iter().chain(today.as_deref()).collect();
    folders.dedup();
    let mark = format!("{session}_");
    let is_later = |other: &PathBuf| other.as_path() > path && other.to_string_lossy().contains(&mark);
    folders.into_iter().flat_map(|folder| files::list(folder, "jsonl")).filter(is_later).collect()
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

/// What the client sends in the user's name when they accept a plan.
const ACCEPTANCE: &str = "Implement the plan.";

#[derive(Default)]
pub struct CodexRows {
    cwd: PathBuf,
    turn: Option<String>,
    calls: Vec<PendingCall>,
    shell: ShellCalls,
    /// The plan on offer, with the turn that proposed it.
    proposal: Option<(String, String)>,
    is_planning: bool,
    marks: Vec<Mark>,
}

impl CodexRows {
    pub fn new(cwd: &Path) -> Self {
        Self { cwd: cwd.to_owned(), ..Self::default() }
    }
}

impl Rows for CodexRows {
    fn take_marks(&mut self) -> Vec<Mark> {
        std::mem::take(&mut self.marks)
    }

    fn is_settled(&self) -> bool {
        self.calls.is_empty() && self.proposal.is_none()
    }

    fn row(&mut self, row: &Object, at: Time, events: &mut Vec<Event>) {
        let payload = row.get("payload").object();
        if let Some(turn) = payload.get("turn_id").string() {
            self.turn = Some(turn);
        }
        let turn = self.turn.clone().unwrap_or_else(|| at.to_rfc3339());
        let keyed =
            |key: &str, whats: Vec<What>| whats.into_iter().map(|what| (key.to_owned(), what)).collect();
        let item = payload.get("item").object();
        let kind =
            if payload.text("type") == "item_completed" { item.text("type") } else { payload.text("type") };
        let found: Vec<_> = match (&*row.text("type"), &*kind) {
            ("session_meta" | "turn_context", _) => return self.context(&payload, at),
            ("compacted", _) => keyed(&at.to_rfc3339(), vec![summary(&payload.text("message"))]),
            (_, "task_started") => {
                return self.is_planning = payload.text("collaboration_mode_kind") == "plan";
            }
            (_, "thread_rolled_back") => {
                return self
                    .marks
                    .extend(payload.get("num_turns").number().map(|count| Mark::BackByTurns { count, at }));
            }
            (_, "thread_name_updated") => keyed(
                "",
                payload.get("thread_name").string().map(|text| What::Title { text }).into_iter().collect(),
            ),
            (_, "user_message") => keyed(&turn, self.prompt(row, &turn, &payload.text("message"))),
            (_, "UserMessage") => keyed(&turn, self.prompt(row, &turn, &item.get("content").blocks_text())),
            (_, "agent_message") if payload.text("phase") == "commentary" => {
                keyed(&turn, vec![What::Remark { text: payload.text("message").into_owned() }])
            }
            (_, "Plan") => return self.proposal = item.get("text").string().map(|plan| (turn, plan)),
            (_, "turn_aborted") => {
                self.calls.clear();
                keyed(&turn, self.shell.jobs().into_iter().chain([What::Interrupted]).collect())
            }
            (_, "task_complete") => {
                self.calls.clear();
                let proposed = self.proposal.iter().find(|(proposed_in, _)| *proposed_in == turn);
                let reply =
                    payload.get("last_agent_message").string().or(proposed.map(|(_, plan)| plan.clone()));
                keyed(
                    &turn,
                    self.shell.jobs().into_iter().chain(reply.map(|text| What::Reply { text })).collect(),
                )
            }
            (_, "exec_command_end") => self.shell.item(&payload.text("call_id"), &payload),
            (_, "CommandExecution") => self.shell.item(&item.text("id"), &item),
            (_, "patch_apply_end") if payload.get("success").is_true() => {
                keyed(&payload.text("call_id"), edits(&payload))
            }
            (_, "FileChange") if item.text("status") == "completed" => keyed(&item.text("id"), edits(&item)),
            (_, "function_call" | "custom_tool_call") => {
                self.shell.call_starts();
                return self.calls.push(PendingCall {
                    id: payload.text("call_id").into_owned(),
                    name: payload.text("name").into_owned(),
                    input: payload
                        .get("arguments")
                        .string()
                        .unwrap_or_else(|| payload.get("input").0.to_owned()),
                });
            }
            (_, "function_call_output" | "custom_tool_call_output") => {
                let id = payload.text("call_id");
                let Some(index) = self.calls.iter().position(|call| call.id == id) else { return };
                let call = self.calls.remove(index);
                let tool = Tool {
                    name: &call.name,
                    input: Json(&call.input),
                    result: payload.get("output"),
                    error: None,
                };
                [self.shell.result(&id, &tool), keyed(&id, super::tool_events(&tool, &self.cwd))].concat()
            }
            _ => return,
        };
        events.extend(found.into_iter().map(|(key, what)| event(&key, at, what)));
    }
}

impl CodexRows {
    fn context(&mut self, payload: &Object, at: Time) {
        if let Some(cwd) = payload.get("cwd").string() {
            self.cwd = cwd.into();
        }
        self.marks.extend(payload.get("forked_from_id").string().map(Mark::CopiedFrom));
        // A rewind starts a new rollout, which names how much of the history it keeps.
        let kept = payload.get("history_base").get("end_ordinal_exclusive").number();
        self.marks.extend(kept.map(|ordinal| Mark::BackToOrdinal { ordinal, at }));
    }

    fn prompt(&mut self, row: &Object, turn: &str, text: &str) -> Vec<What> {
        let place =
            row.get("ordinal").number().map_or_else(|| turn.to_owned(), |ordinal| ordinal.to_string());
        self.marks.push(Mark::Turn { row: turn.to_owned(), place, at: None });
        let is_accepted = text.trim() == ACCEPTANCE;
        let settled = self.proposal.take_if(|_| is_accepted || !self.is_planning);
        let plan = settled.filter(|_| is_accepted).map(|(_, text)| What::Plan { text });
        request(text).into_iter().chain(plan).collect()
    }
}

fn edits(patch: &Object) -> Vec<What> {
    let changes = patch.get("changes").object().0.into_iter();
    let paths =
        changes.flat_map(|(path, change)| [Some(path.into_owned()), change.get("move_path").string()]);
    paths.flatten().map(|path| What::Edit { path }).collect()
}
