//! The turns in which a matter was discussed. They are quoted with their speakers, and nothing in them is called a decision.

use ctx_text::quote::{GAP, Quote};
use ctx_text::terms::Terms;
use ctx_text::{prose, text};
use serde::Serialize;

use crate::index::closeness;
use crate::index::related::Related;
use crate::state::digest::{self, Opener, Turn};
use crate::store::journal::Origin;
use crate::store::note::Kind;
use crate::{Time, Workspace};

const CONVERSATIONS: usize = 4;
const KEPT: usize = 8;
const QUOTE_BYTES: usize = 170;

#[derive(Clone, Debug, Serialize)]
pub struct Exchange {
    pub conversation: String,
    pub date: Time,
    pub said: Vec<Utterance>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Utterance {
    pub speaker: &'static str,
    pub text: String,
}

impl Exchange {
    /// One line for each speaker.
    pub fn lines(&self) -> Vec<String> {
        self.said.iter().map(|said| format!("{}: {}", said.speaker, text::printable(&said.text))).collect()
    }
}

/// Who opened the turn.
pub fn speaker(turn: &Turn) -> &'static str {
    match turn.opener {
        Opener::Request(Origin::Scheduled) => "Scheduled prompt",
        Opener::Request(Origin::Scripted) => "Script",
        Opener::Request(_) | Opener::Unseen => "User",
        Opener::Choice(_) => "User chose",
        Opener::Plan => "User accepted the plan",
        Opener::Summary => "Compacted",
    }
}

/// The latest turns of the workspace's own conversations that come as close to the matter as `least`, the latest last.
pub(super) fn on(workspace: &Workspace, matter: &str, related: &[Related], least: f32) -> Vec<Exchange> {
    let matter = Matter { terms: Terms::of(matter), stems: prose::subject_terms(matter) };
    let is_own =
        |found: &&Related| found.hit.note.kind == Kind::Session && found.hit.origin == workspace.name();
    let mut exchanges = Vec::new();
    for Related { hit, strength, .. } in related.iter().filter(is_own).take(CONVERSATIONS) {
        let Ok(digest) = digest::of_conversation(workspace, &hit.note.id) else { continue };
        // In a conversation that is about the matter, a passing word is about it too.
        let least = if *strength >= closeness::SAME_MATTER { closeness::RELATED } else { least };
        let mut was_on_it = false;
        for turn in digest.turns() {
            let asked = matter.mention(&turn.words, least);
            let replied = turn.reply().and_then(|reply| matter.mention(reply, least));
            let is_on_it = asked.is_some() || replied.is_some();
            // "No, the other one" settles a matter without naming it.
            if is_on_it || (was_on_it && (turn.leans || turn.is_short)) {
                let asked = (speaker(turn), asked.unwrap_or_else(|| turn.words.cut(QUOTE_BYTES)));
                let replied = replied.or_else(|| Some(turn.reply()?.cut(QUOTE_BYTES))).unwrap_or_default();
                let said = [asked, ("Agent", replied)].into_iter().filter(|(_, text)| !text.is_empty());
                let said = said.map(|(speaker, text)| Utterance { speaker, text }).collect();
                exchanges.push(Exchange { conversation: hit.note.id.clone(), date: turn.at, said });
            }
            was_on_it = is_on_it;
        }
    }
    exchanges.sort_by_key(|exchange| exchange.date);
    exchanges.split_off(exchanges.len().saturating_sub(KEPT))
}

struct Matter {
    terms: Terms,
    stems: Vec<String>,
}

impl Matter {
    /// The message from its closest sentence on, if that is close enough.
    fn mention(&self, quote: &Quote, least: f32) -> Option<String> {
        let whole = quote.cut(quote.len());
        let sentences: Vec<_> = prose::split(&whole).collect();
        let weighed = sentences.iter().enumerate().filter(|(_, sentence)| self.may_be_in(sentence));
        let weighed = weighed
            .map(|(place, sentence)| (place, closeness::of_matter(&self.terms, &Terms::of(sentence), None)));
        let (place, _) = weighed.filter(|(_, close)| *close >= least).max_by(|a, b| a.1.total_cmp(&b.1))?;
        if place == 0 || whole.len() <= QUOTE_BYTES {
            return Some(text::clip(&whole, QUOTE_BYTES).into_owned());
        }
        let rest = sentences[place..].join(" ");
        Some(format!("{GAP} {}", text::clip(rest.trim_start_matches(GAP).trim_start(), QUOTE_BYTES)))
    }

    /// Spares most sentences the stemmer, which may change a word's last letter.
    fn may_be_in(&self, sentence: &str) -> bool {
        let lower = sentence.to_ascii_lowercase();
        !sentence.is_ascii()
            || self.stems.iter().any(|stem| lower.contains(&stem[..stem.floor_char_boundary(stem.len() - 1)]))
    }
}
