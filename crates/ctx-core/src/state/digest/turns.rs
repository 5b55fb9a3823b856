//! The talk, in order. Older turns keep less, and the oldest only what may still hold.

use ctx_text::lexicon::{Cue, Wording};
use ctx_text::quote::Quote;
use ctx_text::{prose, request, text};
use serde::{Deserialize, Serialize};

use crate::Time;
use crate::store::journal::Origin;

const KEPT_TURNS: usize = 80;
/// What a turn keeps once it is so many turns old: the bytes of a message, and the agent's messages.
const AGES: [(usize, usize, usize); 4] = [(0, 7_000, 30), (3, 2_400, 6), (10, 1_000, 3), (24, 500, 1)];
const KEPT_SUBJECTS: usize = 60;
/// A request of no more bytes leans on what came just before it.
const SHORT: usize = 100;
/// In any language, so few words are a nod.
const FEW_WORDS: usize = 2;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Talk {
    /// Oldest first.
    pub turns: Vec<Turn>,
    /// The terms of the user's sentences that may hold for long. A later sentence on one may end it, so it lasts too.
    subjects: Vec<Vec<String>>,
    /// Whether the last request had such a sentence.
    was_lasting: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub at: Time,
    pub opener: Opener,
    pub words: Quote,
    /// Whether the words are too few to have a subject of their own.
    pub is_short: bool,
    /// Whether the words answer the reply before them.
    pub leans: bool,
    /// What the agent said, in order.
    pub said: Vec<Spoken>,
    pub is_interrupted: bool,
    pub edits: u32,
    /// The turns just before it that were dropped.
    pub dropped: u32,
}

/// What a turn starts with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Opener {
    Request(Origin),
    /// A choice among the options of this question.
    Choice(String),
    Plan,
    /// The agent's summary of talk that ctx never saw.
    Summary,
    Unseen,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spoken {
    pub at: Time,
    pub speech: Speech,
    /// Whether the message before it was dropped.
    pub follows_gap: bool,
    pub words: Quote,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Speech {
    /// Said between two tool calls.
    Remark,
    /// A plan that was put to the user.
    Proposal,
    /// It closed the turn, though a background job may wake the agent to say more.
    Reply,
}

impl Turn {
    pub fn is_typed(&self) -> bool {
        self.opener == Opener::Request(Origin::Typed)
    }

    /// The agent's last words, if they closed the turn.
    pub fn reply(&self) -> Option<&Quote> {
        self.said.last().filter(|said| said.speech == Speech::Reply).map(|said| &said.words)
    }

    pub(crate) fn len(&self) -> usize {
        self.words.len() + self.said.iter().map(|said| said.words.len()).sum::<usize>()
    }

    fn shrink(&mut self, bytes: usize, messages: usize) {
        self.words.shrink(bytes);
        while self.said.len() > messages {
            // The last few stay as a run. Where one message is left, it is the fullest reply.
            let earlier = self.said[..self.said.len() - messages / 2].iter().enumerate();
            let slightest =
                earlier.min_by_key(|(_, said)| (said.speech, said.words.gives_reason(), said.words.len()));
            let place = slightest.map_or(0, |(place, _)| place);
            self.said.remove(place);
            self.said.get_mut(place).into_iter().for_each(|next| next.follows_gap = true);
        }
        for said in &mut self.said {
            said.words.shrink(if said.speech == Speech::Remark { bytes / 2 } else { bytes });
        }
    }
}

impl Talk {
    pub(super) fn request(&mut self, at: Time, request: &str, origin: Origin) {
        let is_short = request.len() <= SHORT;
        // "Yes, go ahead" may end a hold, whatever its words.
        let follows_lasting = self.was_lasting;
        let mut found = Vec::new();
        let words = Quote::of_request(request, |sentence| {
            let (is_cued, terms) = (Wording::of(sentence).has(Cue::Lasting), prose::subject_terms(sentence));
            let is_on = |subject: &Vec<String>| prose::share_in(subject, &terms) >= 0.5;
            let lasts = is_cued || (is_short && follows_lasting) || self.subjects.iter().any(is_on);
            found.extend((is_cued && origin.is_typed()).then_some(terms));
            lasts && origin.is_typed()
        });
        self.was_lasting = !found.is_empty();
        self.subjects.extend(found);
        self.subjects.drain(..self.subjects.len().saturating_sub(KEPT_SUBJECTS));
        let count = Wording::of(if is_short { request } else { "" }).word_count();
        let has_no_subject = is_short && (count <= FEW_WORDS || request::is_chore(request));
        self.open(at, Opener::Request(origin), words, has_no_subject);
        // "Do 1 and 2" and "B" mean nothing without the list before them.
        let is_mark = |(_, word): (usize, &str)| matches!(word.as_bytes(), [b'1'..=b'9' | b'A'..=b'F']);
        let leans = has_no_subject
            || (request.len() <= 2 * SHORT && ctx_text::words::runs(request, &[]).any(is_mark));
        self.turn_at(at).into_iter().for_each(|turn| turn.leans = leans && origin.is_typed());
    }

    pub(super) fn choice(&mut self, at: Time, question: &str, answer: &str) {
        self.open(
            at,
            Opener::Choice(text::clip_middle(question, 1_000).into_owned()),
            Quote::of_request(answer, |_| true),
            true,
        );
    }

    pub(super) fn open(&mut self, at: Time, opener: Opener, words: Quote, is_short: bool) {
        let place = self.turns.partition_point(|turn| turn.at <= at);
        let mut turn = Turn {
            at,
            opener,
            words,
            is_short,
            leans: false,
            said: Vec::new(),
            is_interrupted: false,
            edits: 0,
            dropped: 0,
        };
        if let Some(before) = place.checked_sub(1).map(|before| &mut self.turns[before]) {
            turn.said = before.said.split_off(before.said.partition_point(|said| said.at <= at));
        }
        self.turns.insert(place, turn);
        // A prompt that fires all night must not push the user's out.
        let is_idle_firing =
            |turn: &Turn| turn.opener == Opener::Request(Origin::Scheduled) && turn.edits == 0;
        if place > 0 && self.turns[place - 1..=place].iter().all(is_idle_firing) {
            self.drop_turn(place - 1);
        }
        if self.turns.len() > KEPT_TURNS {
            // What ends an instruction comes after it, so the oldest goes first.
            let fleeting =
                self.turns[1..KEPT_TURNS / 2].iter().position(|turn| turn.words.lasting_len() == 0);
            self.drop_turn(fleeting.unwrap_or(0) + 1);
        }
        for (age, bytes, messages) in AGES {
            if let Some(turn) = self.turns.iter_mut().rev().nth(age) {
                turn.shrink(bytes, messages);
            }
        }
    }

    pub(super) fn say(&mut self, at: Time, words: &str, speech: Speech) {
        if self.turn_at(at).is_none() {
            self.open(at, Opener::Unseen, Quote::default(), true);
        }
        let Some(turn) = self.turn_at(at) else { return };
        let place = turn.said.partition_point(|said| (said.at, said.speech) <= (at, speech));
        turn.said.insert(place, Spoken { at, speech, follows_gap: false, words: Quote::of(words) });
        turn.shrink(AGES[0].1, AGES[0].2);
    }

    pub(super) fn turn_at(&mut self, at: Time) -> Option<&mut Turn> {
        self.turns.iter_mut().rfind(|turn| turn.at <= at)
    }

    /// The user's requests since then.
    pub fn requests_since(&self, at: Time) -> usize {
        self.turns.iter().filter(|turn| turn.at > at && turn.is_typed()).count()
    }

    fn drop_turn(&mut self, place: usize) {
        let gone = self.turns.remove(place);
        self.turns[place].dropped += gone.dropped + 1;
    }
}
