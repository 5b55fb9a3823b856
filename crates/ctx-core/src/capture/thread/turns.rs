//! Keeps the list of a transcript's turns, and takes back in the journal those that a rewind undoes.

use std::path::PathBuf;

use anyhow::Result;
use chrono::TimeDelta;
use ctx_text::text;
use serde::{Deserialize, Serialize};

use super::record;
use crate::base::{files, ids};
use crate::store::journal::{self, Event, Origin, What};
use crate::store::thread::Held;
use crate::{Time, Workspace};

/// How many turns back a rewind is followed.
const TURN_LIMIT: usize = 300;
/// A hook and a transcript date one prompt closer than this.
const SAME_PROMPT: TimeDelta = TimeDelta::minutes(1);

/// A request or an accepted plan, without its words.
#[derive(Clone, Serialize, Deserialize)]
pub struct Opening {
    pub id: String,
    pub fingerprint: Option<String>,
    pub at: Time,
}

#[derive(Serialize, Deserialize)]
struct Turn {
    row: String,
    /// A hash, or Codex's ordinal. Empty for a rewind that starts no turn, and once the turn is undone there.
    place: String,
    at: Time,
    openings: Vec<Opening>,
}

struct Rewind {
    undone: Vec<Opening>,
    at: Option<Time>,
}

/// Its file is read only by a pass that meets a turn.
pub struct Turns {
    path: PathBuf,
    list: Option<Vec<Turn>>,
    /// The row of the turn that is being read.
    current: Option<String>,
    rewinds: Vec<Rewind>,
    misjudged: Vec<(Opening, Origin)>,
}

impl Turns {
    pub fn new(path: PathBuf) -> Self {
        Self { path, list: None, current: None, rewinds: Vec::new(), misjudged: Vec::new() }
    }

    fn list(&mut self) -> &mut Vec<Turn> {
        self.list.get_or_insert_with(|| files::read_json(&self.path).ok().flatten().unwrap_or_default())
    }

    /// Adds a row that is new. `first_undone` finds the turn to which it goes back.
    fn add(
        &mut self,
        row: &str,
        place: String,
        at: Time,
        is_dated: bool,
        first_undone: impl Fn(&[Turn]) -> Option<usize>,
    ) {
        let row = ids::hash(&[row]);
        self.current = Some(row.clone());
        let list = self.list();
        if list.iter().rev().any(|turn| turn.row == row) {
            return;
        }
        // An old row that is read again undoes nothing that came after it.
        let end = list.iter().position(|turn| turn.at > at).unwrap_or(list.len());
        let first = first_undone(&list[..end]).unwrap_or(end);
        let take_back = |turn: &mut Turn| {
            turn.place.clear();
            std::mem::take(&mut turn.openings)
        };
        let undone: Vec<_> = list[first..end].iter_mut().flat_map(take_back).collect();
        list.insert(end, Turn { row, place, at, openings: Vec::new() });
        list.drain(..list.len().saturating_sub(TURN_LIMIT));
        if !undone.is_empty() {
            self.rewinds.push(Rewind { undone, at: is_dated.then_some(at) });
        }
    }

    pub fn start(&mut self, row: &str, place: &str, at: Time, is_dated: bool) {
        let place =
            if place.parse::<u64>().is_ok() { place.to_owned() } else { format!("#{}", ids::hash(&[place])) };
        self.add(row, place.clone(), at, is_dated, |turns| {
            turns.iter().rposition(|turn| turn.place == place)
        });
    }

    pub fn back_to_ordinal(&mut self, ordinal: u64, at: Time) {
        let is_undone = |turn: &Turn| turn.place.parse::<u64>().is_ok_and(|place| place >= ordinal);
        self.add(&at.to_rfc3339(), String::new(), at, true, |turns| turns.iter().position(is_undone));
    }

    pub fn back_by(&mut self, count: u64, at: Time) {
        self.add(&at.to_rfc3339(), String::new(), at, true, |turns| {
            (0..turns.len()).rev().filter(|index| !turns[*index].place.is_empty()).take(count as usize).last()
        });
    }

    /// Goes back to before the turn that has the reply of `first_undone`, if that began after the reply of `kept`.
    pub fn back_to_reply(&mut self, kept: Time, first_undone: Time, at: Time) {
        self.add(&at.to_rfc3339(), String::new(), at, true, |turns| {
            turns.iter().rposition(|turn| kept < turn.at && turn.at <= first_undone)
        });
    }

    /// Adds to the turn that is being read.
    pub fn open_with(&mut self, opening: Opening) {
        let row = self.current.clone();
        let turn = self.list().iter_mut().rfind(|turn| row.as_ref().is_none_or(|row| *row == turn.row));
        if let Some(turn) = turn
            .filter(|turn| !turn.place.is_empty() && turn.openings.iter().all(|known| known.id != opening.id))
        {
            turn.openings.push(opening);
        }
    }

    /// A hook may have stored this request with another origin.
    pub fn correct(&mut self, opening: Opening, origin: Origin) {
        self.misjudged.push((opening, origin));
    }

    /// The list is saved last, so that a rewind is found again if the journal could not be changed.
    pub fn finish(self, workspace: &Workspace, conversation: &mut Held) -> Result<()> {
        if (!self.rewinds.is_empty() || !self.misjudged.is_empty())
            && journal::path(workspace, &conversation.id).exists()
        {
            self.amend(workspace, conversation)?;
        }
        self.list.map_or(Ok(()), |list| files::replace_unsynced(&self.path, serde_json::to_vec(&list)?))
    }

    fn amend(&self, workspace: &Workspace, conversation: &mut Held) -> Result<()> {
        let mut outline = Vec::new();
        journal::read(&journal::path(workspace, &conversation.id), 0, |event| {
            outline.push(Stored::of(event))
        })?;
        let mut undone = vec![false; outline.len()];
        for rewind in &self.rewinds {
            let starts: Vec<_> = rewind.undone.iter().filter_map(|opening| find(&outline, opening)).collect();
            let mut in_undone_turn = false;
            for (index, stored) in
                outline.iter().enumerate().skip(starts.iter().copied().min().unwrap_or(usize::MAX))
            {
                let is_start = starts.contains(&index);
                in_undone_turn = is_start || (in_undone_turn && stored.origin.is_none());
                // A turn's last words may have been stored after the next request.
                undone[index] |= is_start
                    || match rewind.at {
                        Some(at) if in_undone_turn => stored.opening.at <= at,
                        Some(at) => stored.origin.is_none() && stored.opening.at < at,
                        None => in_undone_turn,
                    };
            }
        }
        let origins =
            self.misjudged.iter().filter_map(|(opening, origin)| Some((find(&outline, opening)?, *origin)));
        let origins: Vec<_> =
            origins.filter(|(index, origin)| outline[*index].origin != Some(*origin)).collect();
        if origins.is_empty() && !undone.contains(&true) {
            return Ok(());
        }
        let task = conversation.task.trim_end_matches('…');
        if outline.iter().zip(&undone).any(|(stored, undone)| *undone && stored.start.contains(task)) {
            conversation.task.clear();
        }
        record::amend(workspace, conversation, |index, event| {
            if let (What::Request { origin, .. }, Some((_, right))) =
                (&mut event.what, origins.iter().find(|(at, _)| *at == index))
            {
                *origin = *right;
            }
            if undone.get(index) == Some(&true) {
                event.what.rewind();
            }
        })
    }
}

/// As much of a stored event as it takes to place it in a turn.
struct Stored {
    opening: Opening,
    /// Set for a request, undone or not.
    origin: Option<Origin>,
    start: String,
}

impl Stored {
    fn of(Event { id, at, what }: Event) -> Self {
        let what = if let What::Rewound { was } = what { *was } else { what };
        let (origin, start) = match &what {
            What::Request { text, origin } => (Some(*origin), text::summary(text, 80)),
            _ => (None, String::new()),
        };
        Self { opening: Opening { id, fingerprint: what.fingerprint(), at }, origin, start }
    }
}

/// By its id or, where hooks and the transcript share none, as the same words nearest in time.
fn find(outline: &[Stored], wanted: &Opening) -> Option<usize> {
    let distance = |index: &usize| (outline[*index].opening.at - wanted.at).abs();
    let is_alike = |index: &usize| {
        outline[*index].opening.fingerprint == wanted.fingerprint && distance(index) < SAME_PROMPT
    };
    let by_words = || (0..outline.len()).rev().filter(is_alike).min_by_key(distance);
    outline.iter().position(|stored| stored.opening.id == wanted.id).or_else(by_words)
}
