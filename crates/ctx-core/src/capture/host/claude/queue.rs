//! Prompts typed during a turn. Some versions write them only as operations on a queue.

use crate::Time;
use crate::capture::host::json::Object;
use crate::capture::host::request;
use crate::store::journal::What;

#[derive(Default)]
pub struct PromptQueue {
    waiting: Vec<What>,
    /// Those that the turn under way has taken in, unless a row of their own follows.
    taken: Vec<(Time, What)>,
    /// The next turn comes from the queue.
    dequeued: bool,
}

impl PromptQueue {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.taken.is_empty()
    }

    /// Prompts leave the queue before notifications do, so those need no place in it.
    pub fn operate(&mut self, row: &Object, at: Time) {
        let content = row.get("content").blocks_text();
        match &*row.text("operation") {
            "enqueue" => self.waiting.extend(request(&content)),
            "popAll" => self.waiting.clear(),
            operation => {
                let named = request(&content);
                let index =
                    self.waiting.iter().position(|what| content.is_empty() || Some(what) == named.as_ref());
                let left = index.map(|index| self.waiting.remove(index));
                self.dequeued = operation == "dequeue";
                if operation == "remove" {
                    self.taken.extend(left.map(|what| (at, what)));
                }
            }
        }
    }

    /// The prompt has a row of its own.
    pub fn shown(&mut self, prompt: &What) {
        self.waiting.retain(|what| what.fingerprint() != prompt.fingerprint());
        self.taken.retain(|(_, what)| what.fingerprint() != prompt.fingerprint());
    }

    /// A turn that starts past the queue shows that the queue was lost, as at a restart.
    pub fn turn_starts(&mut self) {
        if !std::mem::take(&mut self.dequeued) {
            self.waiting.clear();
        }
    }

    pub fn take(&mut self) -> Vec<(Time, What)> {
        std::mem::take(&mut self.taken)
    }
}
