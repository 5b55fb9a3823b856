//! How much of the room before auto-compaction a conversation has used.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use crate::base::files;
use crate::base::host::Host;
use crate::capture::host;
use crate::capture::host::json::Json;
use crate::store::thread::{Conversation, Meter, Reading};
use crate::{Env, Workspace};

/// The windows that each agent's models have, smallest first, with the usage at which it compacts them.
const KNOWN_POINTS: &[(Host, u64, u64)] = &[
    (Host::Claude, 200_000, 167_000),
    (Host::Claude, 1_000_000, 367_000),
    (Host::Claude, 1_000_000, 967_000),
    (Host::Codex, 258_400, 244_800),
    (Host::Codex, 950_000, 900_000),
    (Host::Gemini, 1_048_576, 524_288),
    (Host::Gemini, 1_048_576, 1_000_000),
];
/// What Claude Code keeps free below its `autoCompactWindow`.
const CLAUDE_RESERVE: u64 = 33_000;
const CLAUDE_LARGEST_WINDOW: u64 = 1_000_000;
/// Far enough back to pass the largest tool result.
const REACH: u64 = 8 << 20;

/// The conversation's usage by its transcript, plus `unreported` tokens that the model has yet to be sent.
pub fn read(workspace: &Workspace, conversation: &mut Conversation, unreported: u64) -> Option<Reading> {
    let path = conversation.transcript.path.as_ref()?;
    let fresh = path.metadata().ok()?.len().checked_sub(conversation.meter.floor.saturating_sub(1));
    let (used, window) = host::usage(conversation.host, path, fresh.unwrap_or(REACH).min(REACH))?;
    conversation.meter.window = window.or(conversation.meter.window);
    Some(Reading { used: used.saturating_add(unreported), point: point(workspace, conversation, used) })
}

/// Where this conversation will be compacted: as the user says, as was last seen, or as is known of the agent.
pub fn point(workspace: &Workspace, conversation: &Conversation, used: u64) -> u64 {
    let (host, meter) = (conversation.host, &conversation.meter);
    let model = meter.model.as_deref().unwrap_or_default().to_lowercase();
    let overrides = &workspace.config.compact_at;
    let named = overrides
        .iter()
        .filter(|(start, _)| model.starts_with(&start.to_lowercase()))
        .max_by_key(|(start, _)| start.len());
    if let Some(point) = named.map(|(_, point)| point).or(overrides.get("default")) {
        return point.get();
    }
    let window = meter.window.or(model.ends_with("[1m]").then_some(CLAUDE_LARGEST_WINDOW));
    let configured = meter
        .compact_window
        .map(|set| set.min(window.unwrap_or(set)).saturating_sub(CLAUDE_RESERVE).max(CLAUDE_RESERVE));
    let known = || KNOWN_POINTS.iter().filter(|(known, ..)| *known == host);
    let of_window = window.map(|window| {
        let listed = known().find(|(_, listed, _)| *listed == window).map(|(.., point)| *point);
        listed.unwrap_or(if host == Host::Claude {
            window.saturating_sub(CLAUDE_RESERVE).max(window / 2)
        } else {
            window / 20 * 19
        })
    });
    let mut points = observed(&workspace.env)
        .remove(&key(conversation))
        .into_iter()
        .chain(configured)
        .chain(of_window)
        .chain(known().map(|(.., point)| *point));
    // Usage well past a point shows that it was the wrong one.
    points.find(|point| used <= point.saturating_add(point / 5)).unwrap_or(used.saturating_add(used / 4))
}

/// Learns from an automatic compaction that came far from where it was expected.
pub fn observe(workspace: &Workspace, conversation: &mut Conversation) -> Result<()> {
    let Some(Reading { used, point }) = read(workspace, conversation, 0) else { return Ok(()) };
    // The last tool results are not in the figure, so one somewhat short of the point is as expected.
    if used < CLAUDE_RESERVE || (point / 10 * 9..=point / 20 * 21).contains(&used) {
        return Ok(());
    }
    let _lock = files::lock(&workspace.env.store)?;
    let mut points = observed(&workspace.env);
    points.insert(key(conversation), used);
    files::write_json(&observed_path(&workspace.env), &points)
}

/// Re-arms the tiers after a compaction.
pub fn reset(conversation: &mut Conversation) {
    let floor = conversation
        .transcript
        .path
        .as_ref()
        .and_then(|path| path.metadata().ok())
        .map_or(0, |metadata| metadata.len());
    conversation.meter = Meter { tier: 0, tier_tokens: 0, floor, ..conversation.meter.clone() };
}

/// The window that Claude Code is set to compact in. Each setting comes from the nearest file that has it.
pub fn claude_compact_window(workspace: &Workspace, meter: &Meter) -> Option<u64> {
    let project = workspace.env.agent.project_dir.as_ref().unwrap_or(&workspace.root).join(".claude");
    let paths = [
        project.join("settings.local.json"),
        project.join("settings.json"),
        workspace.env.claude_dir.join("settings.json"),
    ];
    let texts: Vec<_> = paths.iter().filter_map(|path| files::read_text(path).ok()?).collect();
    let layers: Vec<_> = texts.iter().map(|text| Json(text.trim())).collect();
    let setting = |keys: &[&str]| {
        let mut values = layers.iter().map(|layer| keys.iter().fold(*layer, |value, key| value.get(key)));
        values.find(|value| !value.0.is_empty())
    };
    if setting(&["autoCompactEnabled"]).is_some_and(|enabled| enabled.0 == "false") {
        // The room then ends with the model's own window.
        return meter.window.or(Some(CLAUDE_LARGEST_WINDOW));
    }
    let model = meter.model.as_deref().unwrap_or_default();
    let of_model = |model| setting(&["modelSettings", model, "autoCompactWindow"]);
    let set =
        || of_model(model).or(of_model(model.trim_end_matches("[1m]"))).or(setting(&["autoCompactWindow"]));
    workspace.env.agent.compact_window.or_else(|| set()?.number())
}

fn key(Conversation { host, meter, .. }: &Conversation) -> String {
    format!(
        "{host} {} {} {}",
        meter.model.as_deref().unwrap_or("-"),
        meter.window.unwrap_or(0),
        meter.compact_window.unwrap_or(0)
    )
}

fn observed_path(env: &Env) -> PathBuf {
    env.store.join("compaction-points.json")
}

fn observed(env: &Env) -> BTreeMap<String, u64> {
    files::read_json(&observed_path(env)).ok().flatten().unwrap_or_default()
}
