//! How much of the room before auto-compaction a conversation has used.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use crate::base::files;
use crate::capture::host;
use crate::store::thread::{Conversation, Meter, Reading};
use crate::{Env, Workspace};

/// A compaction at less than this was not for want of room.
const SMALLEST_POINT: u64 = 33_000;
/// Far enough back to pass the largest tool result.
const REACH: u64 = 8 << 20;

/// The conversation's usage as the agent last told it, plus `unreported` tokens that the model has yet to be sent.
pub fn read(workspace: &Workspace, conversation: &mut Conversation, unreported: u64) -> Option<Reading> {
    let in_transcript = || {
        let path = conversation.transcript.path.as_ref()?;
        let fresh = path.metadata().ok()?.len().checked_sub(conversation.meter.floor.saturating_sub(1));
        host::usage(conversation.host, path, fresh.unwrap_or(REACH).min(REACH))
    };
    let (used, window) = conversation.meter.reported.map(|used| (used, None)).or_else(in_transcript)?;
    if conversation.meter.compacting_from.is_some_and(|from| used >= from) {
        return None;
    }
    conversation.meter.compacting_from = None;
    conversation.meter.window = window.or(conversation.meter.window);
    Some(Reading { used: used.saturating_add(unreported), point: point(workspace, conversation, used) })
}

/// Where this conversation will be compacted: as the user says, as was last seen, or as is known of the agent.
pub fn point(workspace: &Workspace, conversation: &Conversation, used: u64) -> u64 {
    let (adapter, meter) = (conversation.host.adapter(), &conversation.meter);
    let model = meter.model.as_deref().unwrap_or_default().to_lowercase();
    let overrides = &workspace.config.compact_at;
    let named = overrides
        .iter()
        .filter(|(start, _)| model.starts_with(&start.to_lowercase()))
        .max_by_key(|(start, _)| start.len());
    if let Some(point) = named.map(|(_, point)| point).or(overrides.get("default")) {
        return point.get();
    }
    let known = || adapter.known_points().iter();
    let of_window = adapter.window(meter).map(|window| {
        known().find(|(listed, _)| *listed == window).map_or(adapter.point_in(window), |(_, point)| *point)
    });
    let mut points = observed(&workspace.env)
        .remove(&key(conversation))
        .into_iter()
        .chain(adapter.set_point(meter))
        .chain(of_window)
        .chain(known().map(|(.., point)| *point));
    // Usage well past a point shows that it was the wrong one.
    points.find(|point| used <= point.saturating_add(point / 5)).unwrap_or(used.saturating_add(used / 4))
}

/// Learns from an automatic compaction that came far from where it was expected.
pub fn observe(workspace: &Workspace, conversation: &mut Conversation) -> Result<()> {
    let Some(Reading { used, point }) = read(workspace, conversation, 0) else { return Ok(()) };
    // The last tool results are not in the figure, so one somewhat short of the point is as expected.
    if used < SMALLEST_POINT || (point / 10 * 9..=point / 20 * 21).contains(&used) {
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
    conversation.meter = Meter {
        tier: 0,
        tier_tokens: 0,
        reported: None,
        compacting_from: None,
        floor,
        ..conversation.meter.clone()
    };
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
