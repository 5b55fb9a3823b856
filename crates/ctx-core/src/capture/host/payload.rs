//! What an agent sends to a hook, in terms that are the same for every agent.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::claude;
use super::json::{Json, Object};
use crate::Env;
use crate::base::files;
use crate::base::host::Host;
use crate::store::journal::What;

#[derive(Debug)]
pub struct Payload<'a> {
    pub host: Host,
    pub session: String,
    /// The agent's name for the event, which the reply must repeat.
    pub event_name: Option<String>,
    pub cwd: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    pub model: Option<String>,
    pub window: Option<u64>,
    pub from_subagent: bool,
    pub planning: bool,
    /// The rows that are new in a history which hooks cannot read, as a plug-in sends them.
    pub rows: Vec<Json<'a>>,
    pub(super) start: Start,
    /// Takes the place of the ids in the fields.
    pub(super) key: Option<String>,
    pub(super) fields: Object<'a>,
}

/// Why a conversation starts, or starts again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Fresh,
    Clear,
    Compact,
    Resume,
    Fork,
}

/// Where in a compaction the hook is called.
#[derive(Debug)]
pub enum Moment {
    Before { automatic: bool },
    After(What),
}

/// A tool call, with its result once there is one.
#[derive(Debug)]
pub struct Tool<'a> {
    pub name: &'a str,
    pub input: Json<'a>,
    pub result: Json<'a>,
    pub error: Option<&'a str>,
}

/// What a tool call is about to do, or did.
#[derive(Clone, Debug, PartialEq)]
pub enum Use {
    Run(String),
    /// The paths are as the agent gave them.
    Edit(Vec<String>),
    SubmitPlan(String),
    StartPlanning,
    Other,
}

impl<'a> Payload<'a> {
    pub fn parse(host: Host, json: &'a str) -> Result<Self> {
        Self::of(host, fields(json)?)
    }

    /// What a hook that is registered for `host` was sent, and by whom: some agents also run the default agent's hooks.
    /// `None` if such an agent runs ctx's hooks from its own settings too, so that nothing is recorded or said twice.
    pub fn received(env: &Env, host: Host, json: &'a str) -> Result<Option<Self>> {
        let fields = fields(json)?;
        let borrower = |other: &Host| Some((*other, other.adapter().borrower(env, &fields)?));
        let sender = match Host::ALL.iter().filter(|_| host == Host::default()).find_map(borrower) {
            Some((sender, file)) if has_own_hooks(env, sender, file) => return Ok(None),
            Some((sender, _)) => sender,
            None => host,
        };
        let mut payload = Self::of(sender, fields)?;
        sender.adapter().complete(env, &mut payload);
        Ok(Some(payload))
    }

    fn of(host: Host, mut fields: Object<'a>) -> Result<Self> {
        host.adapter().normalise(&mut fields);
        let model = fields.get("model");
        Ok(Self {
            host,
            session: fields.get("session_id").string().context("the payload has no session_id")?,
            event_name: fields.get("hook_event_name").string(),
            cwd: fields.get("cwd").string().map(PathBuf::from),
            transcript: fields.get("transcript_path").string().map(PathBuf::from),
            model: model.string().or_else(|| model.get("id").string()),
            window: fields.get("context_window").get("context_window_size").number(),
            from_subagent: fields.get("agent_id").string().is_some(),
            planning: fields.text("permission_mode") == "plan",
            rows: fields.get("rows").items(),
            start: match &*fields.text("source") {
                "clear" => Start::Clear,
                "compact" => Start::Compact,
                "resume" => Start::Resume,
                "fork" => Start::Fork,
                _ => Start::Fresh,
            },
            key: None,
            fields,
        })
    }

    /// The agent's id of this tool call or turn, if it gives one.
    pub fn key(&self) -> Option<String> {
        let keys = ["tool_use_id", "prompt_id", "turn_id", "timestamp"];
        self.key.clone().or_else(|| keys.into_iter().find_map(|key| self.fields.get(key).string()))
    }

    pub fn start(&self) -> Start {
        self.start
    }

    pub fn request(&self) -> Option<What> {
        super::request(&self.fields.text("prompt"))
    }

    /// The keys of all jobs in the background, where the agent lists them.
    pub fn running_jobs(&self) -> Option<Vec<String>> {
        let tasks = Some(self.fields.get("background_tasks")).filter(|tasks| tasks.0.starts_with('['))?;
        let is_running = |task: &Json| matches!(&*task.get("status").text(), "running" | "pending" | "");
        Some(
            tasks.items().into_iter().filter(is_running).filter_map(|task| task.get("id").string()).collect(),
        )
    }

    /// The prompts that the agent will send itself later.
    pub fn scheduled_requests(&self) -> Vec<What> {
        let crons = self.fields.get("session_crons").items();
        crons.into_iter().filter_map(|cron| super::request(&cron.get("prompt").text())).collect()
    }

    /// Whether the agent's process outlives the conversation that is ending. Codex does not say.
    pub fn client_stays(&self) -> bool {
        matches!(&*self.fields.text("reason"), "clear" | "resume")
    }

    pub fn closing_reply(&self) -> Option<What> {
        let text = ["last_assistant_message", "prompt_response"]
            .into_iter()
            .find_map(|key| self.fields.get(key).string())?;
        Some(What::Reply { text })
    }

    pub fn compaction(&self) -> Moment {
        match self.event_name.as_deref() {
            Some("PostCompact") => Moment::After(super::summary(&self.fields.text("compact_summary"))),
            _ => Moment::Before { automatic: self.fields.text("trigger") == "auto" },
        }
    }

    /// The tokens in use, as the status line reports them.
    pub fn reported_usage(&self) -> Option<u64> {
        claude::tokens(self.fields.get("context_window").get("current_usage"))
    }

    /// Whether the status line is told that the window holds no reply.
    pub fn reports_no_reply(&self) -> bool {
        self.fields.get("context_window").get("current_usage").0 == "null"
    }

    pub fn tool_use(&self) -> Use {
        let adapter = self.host.adapter();
        adapter.intent(self).unwrap_or_else(|| self.with_tool(|tool| adapter.tool_use(tool)))
    }

    pub fn tool_events(&self) -> Vec<What> {
        let cwd = self.cwd.as_deref().unwrap_or(Path::new(""));
        self.with_tool(|tool| self.host.adapter().tool_events(tool, cwd))
    }

    /// Roughly what this tool's result adds to the window. No usage figure holds it yet.
    pub fn result_tokens(&self) -> u64 {
        const LARGEST_RESULT: usize = 25_000;
        let result = self.fields.get("tool_response").0;
        // An edit's result carries the whole file, and an image's its pixels, but the model is sent neither as text.
        let is_text = !matches!(self.tool_use(), Use::Edit(_)) && !result.starts_with(r#"{"type":"image""#);
        if is_text { (result.len() / 4).min(LARGEST_RESULT) as u64 } else { 0 }
    }

    fn with_tool<T>(&self, read: impl FnOnce(&Tool) -> T) -> T {
        let (name, error) = (self.fields.text("tool_name"), self.fields.get("error").string());
        read(&Tool {
            name: &name,
            input: self.fields.get("tool_input"),
            result: self.fields.get("tool_response"),
            error: error.as_deref(),
        })
    }
}

fn fields(json: &str) -> Result<Object<'_>> {
    serde_json::from_str(json).context("the payload is not a JSON object")
}

fn has_own_hooks(env: &Env, host: Host, file: &str) -> bool {
    let project = env.agent.project_dir.as_ref().map(|root| root.join(host.profile().project_folder));
    let folders = project.into_iter().chain([env.home_of(host).to_owned()]);
    let mut texts = folders.filter_map(|folder| files::read_text(&folder.join(file)).ok()?);
    texts.any(|text| text.contains("ctx-session-start"))
}
