//! What recall keeps of a conversation until its window is emptied: ids, numbers and hashes, and never words.

use ctx_text::terms::{Term, Terms};
use serde::{Deserialize, Serialize};

use super::why::{Hearing, Reason};
use crate::store::thread::Conversation;

const KEY: &str = "recall";
/// How many of the latest terms make up the subject in hand.
const SUBJECT_TERMS: usize = 300;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Told {
    /// Notes, threads, items, and hashes that stand for other things said.
    pub said: Vec<String>,

    pub spent: usize,
    /// Oldest first.
    subject: Vec<Term>,
    pub last: Option<Hearing>,
    /// The last verdict that said something, if that is not the last of all.
    pub last_spoken: Option<Hearing>,
}

impl Told {
    pub fn of(conversation: &Conversation) -> Self {
        conversation.told(KEY)
    }

    pub fn save(&self, conversation: &mut Conversation) -> anyhow::Result<()> {
        conversation.set_told(KEY, self)
    }

    pub fn has_said(&self, id: &str) -> bool {
        self.said.iter().any(|said| said == id)
    }

    /// False if recall is off or the last prompt declined it.
    pub fn is_welcome(&self) -> bool {
        self.last.as_ref().is_none_or(|last| !matches!(last.reason, Reason::Off | Reason::Declined))
    }

    pub fn subject(&self) -> Terms {
        self.subject.iter().copied().collect()
    }

    pub fn talk_of(&mut self, terms: &Terms) {
        self.subject.retain(|known| !terms.has(*known));
        self.subject.extend(terms.iter());
        self.subject.drain(..self.subject.len().saturating_sub(SUBJECT_TERMS));
    }

    pub fn conclude(&mut self, verdict: Hearing) {
        self.said.extend(verdict.ids.iter().cloned());
        self.spent += verdict.tokens;
        let earlier = self.last.take().filter(|last| last.tokens > 0).or(self.last_spoken.take());
        self.last_spoken = earlier.filter(|_| verdict.tokens == 0);
        self.last = Some(verdict);
    }
}
