//! Brings back from the agent's transcript a call that an instant compaction left out.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ctx_text::redact::{is_secret_file, prints_secret, redact};
use ctx_text::text;
use serde::Serialize;
use serde_json::Value;

use crate::base::denials::output;
use crate::base::{files, scope};
use crate::capture::host::window::{PastCall, ToolCall};
use crate::store::journal::{self, Echoes, Event, Origin, What};
use crate::store::off::OffFilter;
use crate::store::thread::{Conversation, recent};
use crate::store::tombstone::ErasedStrings;
use crate::view::compaction::{conversation_of_output, output_id};
use crate::{Time, Workspace};

/// A fork of a fork still has the first conversation's window.
const FORK_DEPTH: usize = 16;

#[derive(Debug, Serialize)]
pub struct DroppedCall {
    pub id: String,
    /// Always `output`.
    pub kind: &'static str,
    /// The tool's name.
    pub title: String,
    pub date: Time,
    pub failed: bool,
    /// Its input, and then its output.
    pub text: String,
}

impl DroppedCall {
    pub fn heading(&self) -> String {
        let failed = if self.failed { ", failed" } else { "" };
        format!("{}  {} ({}{failed})", self.id, self.title, self.date.format("%Y-%m-%d %H:%M UTC"))
    }
}

/// `None` if the reference has another form than such an id. Only this project's conversations are searched.
pub fn find(workspace: &Workspace, reference: &str) -> Result<Option<DroppedCall>> {
    let Some(start) = conversation_of_output(reference) else { return Ok(None) };
    for journal in files::list(&journal::folder(workspace), "jsonl") {
        let id = journal.file_stem().unwrap_or_default().to_string_lossy();
        let known = if id.starts_with(start) { Conversation::load(&workspace.env, &id) } else { None };
        let Some(conversation) = known.filter(|known| !known.forgotten) else { continue };
        let Some(transcript) = conversation.transcript.path.as_ref().filter(|path| path.is_file()) else {
            continue;
        };
        if let Some(past) =
            conversation.host.history().find_call(transcript, &|call| output_id(&id, call) == reference)?
        {
            // The conversation's own folder decides what was off, and what its paths mean.
            let there = Workspace {
                root: conversation.folder.clone(),
                env: workspace.env.at(&conversation.folder),
                ..workspace.clone()
            };
            return shown(&there, &conversation, reference, past)
                .map(Some)
                .with_context(|| format!("{reference} is not shown"));
        }
    }
    bail!("no transcript of this project has the output {reference}; the agent may have deleted it")
}

fn shown(
    workspace: &Workspace,
    conversation: &Conversation,
    id: &str,
    past: PastCall,
) -> Result<DroppedCall> {
    let PastCall { call, result, times: [asked, made, ended] } = past;
    let mut filter = OffFilter::load(workspace, &conversation.id)?;
    let mut admits = |at, what| filter.admits(&mut Event { id: String::new(), at, what });
    admits(asked, What::Request { text: String::new(), origin: Origin::Typed })?;
    for at in [made, ended] {
        ensure!(admits(at, What::Remark { text: String::new() })?, "ctx was off when the call was made");
    }
    refuse_guarded(workspace, &call)?;
    refuse_unknown(workspace, conversation, &call, made)?;
    let clean = |words: &str| redact(&text::printable(words)).into_owned();
    let field = |(key, value): (&String, &Value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        clean(&format!("{key}:{}{value}", if value.contains('\n') { '\n' } else { ' ' })) + "\n"
    };
    let input: String = call.input.iter().map(field).collect();
    let shown = output::without_guarded_lines(&result.text, &workspace.root, &scope::denied(workspace)?);
    let mut text = format!("{input}\n{}", clean(&shown));
    Echoes::load(&workspace.env, &conversation.id).hide_in(&mut text);
    ErasedStrings::load(&workspace.env)?.erase_from([&mut text]);
    Ok(DroppedCall {
        id: id.to_owned(),
        kind: "output",
        title: clean(&call.tool),
        date: ended,
        failed: result.failed,
        text,
    })
}

/// The agent's settings may have come to deny a file since it was read.
fn refuse_guarded(workspace: &Workspace, call: &ToolCall) -> Result<()> {
    let denied = scope::denied(workspace)?;
    for (key, value) in call.input.iter().filter_map(|(key, value)| Some((key, value.as_str()?))) {
        if key == "command" {
            ensure!(!prints_secret(value), "its command prints secrets");
            for path in output::named_paths(value, &workspace.env.user_home) {
                scope::refuse_denied(workspace, &denied, &path)?;
            }
        } else if key.ends_with("path") {
            ensure!(!is_secret_file(Path::new(value)), "its file holds secrets");
            scope::refuse_denied(workspace, &denied, Path::new(value))?;
        }
    }
    Ok(())
}

/// What a script, a glob or another program's tool read cannot be told. So where files are kept from agents, its output
/// goes only to the conversation that has seen it, under the settings that let it.
fn refuse_unknown(workspace: &Workspace, maker: &Conversation, call: &ToolCall, made: Time) -> Result<()> {
    let denied = scope::denied(workspace)?;
    let names_its_file = call.input.iter().any(|(key, _)| key == "file_path");
    if names_its_file || denied.is_empty() || !scope::is_agent(&workspace.env) {
        return Ok(());
    }
    let parent = |known: &Conversation| Conversation::load(&workspace.env, known.forked_from.as_ref()?);
    let mut lineage = std::iter::successors(recent::caller(workspace), parent).take(FORK_DEPTH);
    ensure!(
        lineage.any(|known| known.id == maker.id),
        "what the call read is unknown, and files here are kept from agents; only its own conversation gets it back"
    );
    for source in denied.sources() {
        let changed = source.metadata().and_then(|metadata| metadata.modified());
        ensure!(
            changed.is_ok_and(|changed| Time::from(changed) <= made),
            "what the call read is unknown, and {} has changed since; make the call again",
            workspace.relative(source)
        );
    }
    Ok(())
}
