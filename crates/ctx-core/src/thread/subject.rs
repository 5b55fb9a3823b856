//! Whether a conversation's first request carries on the thread that it was offered.

use anyhow::Result;

use super::{Standing, Thread};
use crate::Workspace;
use crate::digest::prose::{self, Wording, share_in, subject_terms};

const CARRYING_ON: &[&str] = &[
    "continue",
    "carry on",
    "keep going",
    "go on",
    "resume",
    "pick up",
    "picking up",
    "where were we",
    "where was i",
    "left off",
    "next step",
    "whats next",
    "whats left",
    "what is next",
    "the rest",
    "the remaining",
    "as planned",
    "the plan",
    "as discussed",
    "继续",
];
const CHANGING: &[&str] = &[
    "new task",
    "different task",
    "unrelated",
    "something else",
    "something different",
    "new topic",
    "switching gears",
];
const POINTING_BACK: &[&str] =
    &["it", "that", "those", "them", "this", "these", "again", "also", "too", "still", "same", "instead"];

/// After a clear the user has just seen the work, so a loose request more likely carries it on than after a fresh start.
pub fn is_different(
    workspace: &Workspace,
    thread: &Thread,
    request: &str,
    was_briefed: bool,
) -> Result<bool> {
    let opening = Wording::of(&request[..request.floor_char_boundary(200)]);
    let terms = subject_terms(request);
    if opening.has(CHANGING) {
        return Ok(true);
    }
    if prose::is_bare(request) || terms.is_empty() || (opening.has(CARRYING_ON) && terms.len() <= 3) {
        return Ok(false);
    }
    let passages = Standing::of(workspace, thread)?.subject();
    let mut known: Vec<_> = passages.iter().flat_map(|passage| subject_terms(passage)).collect();
    known.sort_unstable();
    let shared = share_in(&terms, &known);
    let leans_back =
        opening.has(CARRYING_ON) || (was_briefed && terms.len() <= 4 && opening.has(POINTING_BACK));
    if known.is_empty()
        || shared >= 0.5
        || (leans_back && (shared > 0.0 || terms.len() <= 2))
        || (was_briefed && terms.len() == 1)
    {
        return Ok(false);
    }
    let env = &workspace.env;
    let Some(model) = workspace
        .config
        .meaning
        .then(|| ctx_embed::Embedder::open_prepared(&env.model_dir(), &env.model_cache()))
        .flatten()
    else {
        return Ok(shared < if was_briefed { 0.25 } else { 0.34 });
    };
    let wanted = model.embed_limited(request, 64);
    let closest = passages
        .iter()
        .take(3)
        .map(|passage| ctx_embed::cosine(&wanted, &model.embed_limited(passage, 64)))
        .fold(0.0, f32::max);
    Ok(closest + shared / 2.0 < if was_briefed { 0.33 } else { 0.45 })
}
