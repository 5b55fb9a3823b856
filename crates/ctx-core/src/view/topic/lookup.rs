//! Which topic some words mean: by keyword, then with typos, then by meaning.

use anyhow::Result;
use ctx_text::terms::Terms;
use ctx_text::{text, words};

use super::catalog::{self, Catalog};
use super::{Declared, Topic, declared};
use crate::Workspace;
use crate::index::cache::Filter;
use crate::index::closeness;
use crate::index::related::{Related, Sources};
use crate::store::note::{Kind, Note};

const STREAM_NOTES: usize = 8;

/// The topic of that name or, failing that, one made of the notes that are about it.
pub fn find(sources: &Sources, name: &str) -> Result<Option<Topic>> {
    let catalog = Catalog::of(sources)?;
    let named = best(catalog.entries.iter().map(|entry| (entry, &entry.declared)), name);
    let asked = Terms::of(name);
    // In "the login redirect loop", `login` alone is too little to go by.
    let is_whole = |declared: &Declared| {
        let known = Terms::all_of(&declared.words().collect::<Vec<_>>().join(" "));
        asked.len() - asked.shared(&known) <= asked.len() / 2 || words::terms(name).len() == 1
    };
    if let Some((entry, _)) = named.filter(|(entry, _)| is_whole(&entry.declared) && !entry.notes.is_empty())
    {
        return Ok(Some(catalog.topic(sources.workspace, entry)));
    }
    if named.is_none_or(|(entry, _)| !entry.notes.is_empty())
        && let Some(topic) = catalog.titled(sources.workspace, name)
    {
        return Ok(Some(topic));
    }
    let wanted = match named {
        Some((entry, _)) if entry.notes.is_empty() => entry.declared.words().collect::<Vec<_>>().join(" "),
        _ => name.to_owned(),
    };
    let mut related = sources.related(&wanted, sources.embed(&wanted).as_ref(), 8)?;
    related.retain(|found| found.strength >= closeness::RELATED && found.hit.note.kind != Kind::Memory);
    if related.is_empty() {
        return Ok(named.map(|(entry, _)| catalog.topic(sources.workspace, entry)));
    }
    let declared = named.filter(|(entry, _)| entry.notes.is_empty()).map(|(entry, _)| entry.declared.clone());
    let mut topic = around(sources, &related, declared)?;
    if topic.name.is_empty() {
        topic.name = text::summary(name, 60);
    }
    Ok(Some(topic))
}

/// The topic of the strongest note: the notes nearly as strong, and the latest of its stream. It may have no name.
pub fn around(sources: &Sources, related: &[Related], declared: Option<Declared>) -> Result<Topic> {
    let workspace = sources.workspace;
    let Some(first) = related.first() else {
        return Ok(Topic::new(workspace, declared.unwrap_or_default(), []));
    };
    let is_near = |other: &&Related| {
        other.strength >= first.strength - closeness::NEAR && other.hit.origin == first.hit.origin
    };
    let mut notes: Vec<Note> = related.iter().filter(is_near).map(|found| found.hit.note.clone()).collect();
    let is_own = first.hit.origin == workspace.name();
    // A ledger or a conversation names no stream, but a handoff from its thread may.
    let is_kin =
        |note: &&Note| note.stream.is_some() && note.thread.is_some() && note.thread == first.hit.note.thread;
    let best = related.iter().map(|found| &found.hit.note).find(is_kin).unwrap_or(&first.hit.note);
    let name = catalog::labels(best).next().unwrap_or_default();
    if is_own && best.stream.as_ref().is_some_and(|stream| text::slug(stream, 60) == name) {
        notes.extend(
            sources.newest(Filter { stream: best.stream.clone(), ..Filter::default() }, STREAM_NOTES)?,
        );
    }
    notes.sort_by(|a, b| (b.date, &b.id).cmp(&(a.date, &a.id)));
    notes.dedup_by(|a, b| a.id == b.id);
    let known = || {
        let mut all = declared::all(workspace).into_iter();
        all.find(|topic| topic.names().any(|known| text::slug(known, 60) == name))
    };
    let declared = declared.or_else(known).unwrap_or(Declared { name, ..Declared::default() });
    let origin = (!is_own).then(|| first.hit.origin.clone());
    Ok(Topic { origin, ..Topic::new(workspace, declared, &notes) })
}

/// The declared topic that a prompt names. It needs no index.
pub fn named_in(workspace: &Workspace, prompt: &str) -> Option<Declared> {
    let declared = declared::all(workspace);
    best(declared.iter().map(|topic| (topic, topic)), prompt).map(|(topic, _)| topic.clone())
}

/// Exact before misspelt, a name before a keyword, and a longer phrase before a shorter.
fn best<'a, T: Copy>(
    topics: impl Iterator<Item = (T, &'a Declared)>,
    text: &str,
) -> Option<(T, (bool, bool, usize))> {
    let mut topics = topics.peekable();
    topics.peek()?;
    let (terms, spelt) = (Terms::all_of(text), spelling(text));
    let fit = |topic: &Declared| {
        let phrases = topic.words().enumerate().filter_map(|(place, phrase)| {
            let own = Terms::all_of(phrase);
            let is_exact = own.is_within(&terms) || text.trim().eq_ignore_ascii_case(phrase);
            let is_misspelt = || {
                let own = spelling(phrase);
                !own.is_empty()
                    && own.iter().all(|word| spelt.iter().any(|typed| is_slip(typed, word, spelt.len())))
            };
            (is_exact || is_misspelt()).then_some((is_exact, place <= topic.aliases.len(), own.len()))
        });
        phrases.max()
    };
    topics.filter_map(|(found, topic)| Some((found, fit(topic)?))).max_by_key(|(_, fit)| *fit)
}

fn spelling(text: &str) -> Vec<String> {
    let mut spelt = Vec::new();
    words::split(text, |word| spelt.extend((!words::is_stop_word(word)).then(|| word.to_owned())));
    spelt
}

/// Among many words a near miss is likelier another word, as `filling` is beside `billing`, so less is forgiven.
fn is_slip(typed: &str, word: &str, among: usize) -> bool {
    let length = word.chars().count();
    let slips = match among {
        ..=3 => usize::from(length >= 4) + usize::from(length >= 8),
        _ => usize::from(length >= 7),
    };
    typed.chars().next() == word.chars().next() && strsim::osa_distance(typed, word) <= slips
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keywords_come_before_typos_and_other_words_match_nothing() {
        let topic = |name: &str, keyword: &str| Declared {
            name: name.to_owned(),
            keywords: vec![keyword.to_owned()],
            ..Declared::default()
        };
        let topics = [topic("billing", "invoice"), topic("rate limits", "throttle"), topic("auth", "login")];
        let found =
            |text| best(topics.iter().map(|topic| (topic.name.as_str(), topic)), text).map(|best| best.0);
        assert_eq!(found("the INVOICES are late"), Some("billing"));
        assert_eq!(found("rate-limit"), Some("rate limits"));
        assert_eq!(found("biling"), Some("billing"));
        assert_eq!(found("atuh"), Some("auth"));
        assert_eq!(found("biling login"), Some("auth"));
        assert_eq!(found("filling the form logic needs more care"), None);
    }
}
