//! Why recall spoke, or kept silent.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Told, WINDOW_TOKENS};
use crate::index::related::Related;
use crate::index::search;
use crate::index::titles::Titles;
use crate::state::standing::Standing;
use crate::store::thread::{Thread, recent};
use crate::{Time, Workspace};

ctx_text::named_enum!(Reason, "reason" {
    Opening = "opening",
    NewSubject = "new_subject",
    Decision = "decision",
    Return = "return",
    Switch = "switch",
    OpenThreads = "open_threads",
    Thought = "thought",
    Symbol = "symbol",
    Error = "error",
    Off = "off",
    Declined = "declined",
    Plain = "plain",
    SameSubject = "same_subject",
    NothingClose = "nothing_close",
    Routine = "routine",
    AlreadySaid = "already_said",
    Spent = "spent",
});

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hearing {
    pub at: Time,
    pub reason: Reason,
    /// Zero for a silence.
    pub tokens: usize,
    /// What was brought up.
    pub ids: Vec<String>,
    /// The nearest notes, if there was a search, and the closeness that the first few needed together.
    pub weighed: Vec<Weighed>,
    pub needed: f32,
    pub embedded: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Weighed {
    pub id: String,
    pub strength: f32,
    pub cosine: Option<f32>,
    pub share: f32,
}

#[derive(Debug, Serialize)]
pub struct Explained {
    pub last: Hearing,
    /// The last injection, if the last prompt had none.
    pub last_spoken: Option<Hearing>,
    /// The title of each note and thread, and the text of each item, that the verdicts name and that still exists.
    pub titles: BTreeMap<String, String>,
    pub spent: usize,
    pub limit: usize,
}

impl Reason {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Opening => "It took up the conversation's first subject, and earlier work is close to it.",
            Self::NewSubject => "It moved to a new subject, and earlier work is close to it.",
            Self::Decision => "It weighed a decision on a matter that has come up before.",
            Self::Return => "It returned to an earlier topic.",
            Self::Switch => "It left the work in hand for another topic.",
            Self::OpenThreads => "It asked what you were working on.",
            Self::Thought => "It asked what you think of a topic.",
            Self::Symbol => "It named a symbol that the code index knows.",
            Self::Error => "It held an error that was met before.",
            Self::Off => "Recall is off; `ctx config set recall true` turns it on.",
            Self::Declined => "It said not to search.",
            Self::Plain => "It was a plain command or a short answer.",
            Self::SameSubject => "It went on with the subject in hand.",
            Self::NothingClose => "No earlier work is close enough to it.",
            Self::Routine => "It is a routine request, made alike in unrelated work.",
            Self::AlreadySaid => "What bears on it has been said already.",
            Self::Spent => "Recall has spent its tokens until the next clear or compaction.",
        }
    }
}

impl From<&Related> for Weighed {
    fn from(Related { hit, strength, .. }: &Related) -> Self {
        Self {
            id: hit.note.id.clone(),
            strength: *strength,
            cosine: hit.evidence.cosine,
            share: hit.evidence.share,
        }
    }
}

/// The verdicts of the caller's conversation or, in a plain terminal, of the one last prompted here.
pub fn explain(workspace: &Workspace) -> Result<Option<Explained>> {
    let conversations =
        recent::caller(workspace).map_or_else(|| recent::conversations(workspace), |caller| vec![caller]);
    let told = conversations.iter().map(Told::of).max_by_key(|told| told.last.as_ref().map(|last| last.at));
    let Some(Told { last: Some(last), last_spoken, spent, .. }) = told else { return Ok(None) };
    let indexes = search::indexes(workspace, false)?;
    indexes.iter().try_for_each(|index| index.refresh())?;
    let mut titles = BTreeMap::new();
    for verdict in [&last].into_iter().chain(&last_spoken) {
        for id in verdict.ids.iter().chain(verdict.weighed.iter().map(|weighed| &weighed.id)) {
            let is_stored = crate::base::ids::is_own(id);
            let title = match is_stored.then(|| Thread::load(workspace, id)).transpose()?.flatten() {
                Some(thread) => Some(Titles::new(workspace).of(&Standing::of(workspace, &thread)?)),
                None => (indexes.iter().find_map(|index| index.find(id).ok()?))
                    .map(|found| found.item.map_or(found.note.title, |item| item.text)),
            };
            titles.extend(title.map(|title| (id.clone(), title)));
        }
    }
    Ok(Some(Explained { last, last_spoken, titles, spent, limit: WINDOW_TOKENS }))
}
