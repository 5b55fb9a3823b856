//! What the hooks bring up unasked, and their upkeep of the index.

use std::thread::JoinHandle;

use anyhow::Result;

use super::visit::Visit;
use crate::base::background;
use crate::index::related::{Recipient, Sources};
use crate::view::recall::{self, Told, elsewhere};
use crate::view::{pack, review};

/// The milliseconds into a hook after which the rest of the indexing is left to the catch-up process.
const START_INDEXING: u64 = 150;
const PROMPT_INDEXING: u64 = 100;

/// Brings the index up to date on another core, and gives the day's summary for the user.
pub struct Upkeep(JoinHandle<Result<Option<String>>>);

impl Upkeep {
    pub fn start(visit: &Visit) -> Self {
        let (workspace, deadline) = (visit.workspace.clone(), visit.deadline(START_INDEXING));
        let (reader, is_first) = (Recipient::of(&visit.conversation), visit.conversation.requests == 0);
        Self(std::thread::spawn(move || {
            let sources = Sources::quick(&workspace, reader, deadline)?;
            let summary = if is_first { review::daily_summary(sources.index(), deadline)? } else { None };
            if workspace.config.recall {
                elsewhere::catch_up(&workspace, deadline)?;
            }
            if workspace.config.catch_up && (sources.is_behind() || sources.lacks_vectors()?) {
                background::start_catch_up(&workspace)?;
            }
            Ok(summary)
        }))
    }
}

/// The window is empty: a new conversation, a clear or a compaction.
pub fn at_start(visit: &mut Visit, upkeep: Upkeep) -> Result<()> {
    visit.memories().into_iter().for_each(|memories| visit.tell_model(memories.clone()));
    let summary = upkeep.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    summary.into_iter().for_each(|summary| visit.tell_user(summary));
    Ok(())
}

/// `prompt` is the user's own words, redacted and already in the journal.
pub fn on_prompt(visit: &mut Visit, prompt: &str) -> Result<()> {
    let (mut told, deadline) = (Told::of(&visit.conversation), visit.deadline(PROMPT_INDEXING));
    let recalled = recall::on_prompt(&visit.workspace, &visit.conversation, &mut told, prompt, deadline)?;
    told.save(&mut visit.conversation)?;
    recalled.for_model.into_iter().for_each(|text| visit.tell_model(text));
    recalled.for_user.into_iter().for_each(|notice| visit.tell_user(notice));
    if recalled.is_behind {
        background::start_catch_up(&visit.workspace)?;
    }
    if told.is_welcome() { pack_bead(visit, prompt) } else { Ok(()) }
}

/// A prompt that names a bead gets its code, once a bead.
fn pack_bead(visit: &mut Visit, prompt: &str) -> Result<()> {
    let mut packed: Vec<String> = visit.conversation.told("packed");
    let Some(bead) = pack::bead_named_in(&visit.workspace, prompt, &packed)? else { return Ok(()) };
    // The packer, with its grammars, is five times the size of this hook.
    let pack = background::ask_ctx(&visit.workspace, &["bead-pack", "--", &bead])?;
    if pack.is_empty() {
        return Ok(());
    }
    visit.tell_model(pack);
    visit.tell_user(format!("packed the code for {bead}"));
    packed.push(bead);
    visit.conversation.set_told("packed", &packed)
}
