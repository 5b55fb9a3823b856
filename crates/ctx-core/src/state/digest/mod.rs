//! What a run of journal events comes to. A digest has a bounded size, however long the journals grow.

pub mod cached;
pub mod commands;
mod spans;
mod turns;

use std::collections::BTreeMap;

use ctx_text::quote::Quote;
use ctx_text::{command, output};
use serde::{Deserialize, Serialize};

use crate::Time;
use crate::store::journal::{Event, Origin, Todo, TodoStatus, What};
use commands::{Committed, Failure, Run};

pub use spans::{of_conversation, of_thread};
pub use turns::{Opener, Speech, Spoken, Talk, Turn};

const KEPT: usize = 40;
const KEPT_FILES: usize = 2_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Digest {
    pub started: Option<Time>,
    pub active: Option<Time>,
    pub talk: Talk,
    pub commits: Vec<Committed>,
    edits_since_commit: u32,
    /// The last that the user accepted.
    pub plan: Option<Said>,
    /// The agent's own.
    pub title: Option<Said>,
    pub todos: Vec<Todo>,
    pub todos_set: Option<Time>,
    /// Those that were not seen to end, by their keys.
    pub jobs: Vec<(String, Said)>,
    pub files: BTreeMap<String, Edited>,
    pub last_test: Option<Run>,
    pub failures: Vec<Failure>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Said {
    pub at: Time,
    pub text: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Edited {
    pub first: Time,
    pub last: Time,
}

impl Digest {
    /// Events come nearly in order: what only the transcript knows arrives after what the hooks saw.
    pub fn absorb(&mut self, Event { at, what, .. }: Event) {
        if !matches!(what, What::Title { .. } | What::Rewound { .. }) {
            self.started = Some(self.started.map_or(at, |started| started.min(at)));
            self.active = self.active.max(Some(at));
        }
        match what {
            What::Request { text, origin } => self.talk.request(at, &text, origin),
            What::Answer { question, answer } => self.talk.choice(at, &question, &answer),
            What::Reply { text } => self.talk.say(at, &text, Speech::Reply),
            What::Remark { text } => self.talk.say(at, &text, Speech::Remark),
            What::Proposal { text } => self.talk.say(at, &text, Speech::Proposal),
            What::Interrupted => {
                self.talk.turn_at(at).into_iter().for_each(|turn| turn.is_interrupted = true)
            }
            What::Edit { path } => self.edit(at, path),
            What::Command { command, ok, output } => self.command(Run { at, command, ok, output }),
            What::Plan { text } => {
                self.talk.open(at, Opener::Plan, Quote::of(&text), false);
                replace_if_later(&mut self.plan, at, text)
            }
            What::Summary { text } if !text.is_empty() && self.talk.turn_at(at).is_none() => {
                self.talk.open(at, Opener::Summary, Quote::of(&text), false)
            }
            What::Todos { todos } => (self.todos, self.todos_set) = (todos, Some(at)),
            What::Todo { todo } => {
                self.todo(todo);
                self.todos_set = Some(at);
            }
            What::Job { key, text, running } => {
                self.jobs.retain(|(known, job)| *known != key && !(running && job.text == text));
                self.jobs.extend(running.then_some((key, Said { at, text })));
                trim(&mut self.jobs);
            }
            What::Title { text } => replace_if_later(&mut self.title, at, text),
            What::Summary { .. } | What::Rewound { .. } => {}
        }
    }

    pub fn turns(&self) -> &[Turn] {
        &self.talk.turns
    }

    pub fn open_todos(&self) -> impl Iterator<Item = &Todo> {
        self.todos.iter().filter(|todo| matches!(todo.status, TodoStatus::Pending | TodoStatus::InProgress))
    }

    /// The edited files that lie in the worktree.
    pub fn own_files(&self) -> impl Iterator<Item = (&String, &Edited)> {
        self.files.iter().filter(|(path, _)| !path.starts_with('/') && !path.starts_with(".."))
    }

    /// Whether a program made all its requests.
    pub fn is_scripted(&self) -> bool {
        let is_scripted = |turn: &Turn| turn.opener == Opener::Request(Origin::Scripted);
        self.turns().iter().any(is_scripted) && !self.turns().iter().any(Turn::is_typed)
    }

    /// Whether the plan accepted then has had its to-dos ticked off, or a later plan has taken its place.
    pub fn has_finished(&self, accepted: Time) -> bool {
        let is_ticked_off = self.todos_set > Some(accepted) && self.open_todos().next().is_none();
        is_ticked_off || self.plan.as_ref().is_some_and(|plan| plan.at > accepted)
    }

    fn edit(&mut self, at: Time, path: String) {
        self.edits_since_commit += 1;
        if let Some(turn) = self.talk.turn_at(at) {
            turn.edits += 1;
        }
        for failure in
            self.failures.iter_mut().filter(|failure| failure.fixed_by.is_none() && failure.run.at <= at)
        {
            if failure.edited.len() < 5 && !failure.edited.contains(&path) {
                failure.edited.push(path.clone());
            }
        }
        let edited = self.files.entry(path).or_insert(Edited { first: at, last: at });
        *edited = Edited { first: edited.first.min(at), last: edited.last.max(at) };
        if self.files.len() > KEPT_FILES {
            let oldest =
                self.files.iter().min_by_key(|(_, edited)| edited.last).map(|(path, _)| path.clone());
            self.files.remove(&oldest.unwrap_or_default());
        }
    }

    fn command(&mut self, mut run: Run) {
        if let Some(commit) = run.commit() {
            self.commits.push(Committed { edits: std::mem::take(&mut self.edits_since_commit), ..commit });
            trim(&mut self.commits);
        }
        if command::is_test(&run.command) {
            run.ok = output::test_result(&run.command, run.ok, &run.output);
        }
        let purpose = command::purpose(&run.command);
        let is_retried = |failure: &&mut Failure| {
            failure.fixed_by.is_none() && command::purpose(&failure.run.command) == purpose
        };
        match (self.failures.iter_mut().find(is_retried), run.ok) {
            (Some(failure), Some(true)) => failure.fixed_by = Some(run.command.clone()),
            (Some(failure), Some(false)) => {
                (failure.run, failure.attempts) = (run.clone(), failure.attempts + 1)
            }
            (None, Some(false)) => self.failures.push(Failure {
                run: run.clone(),
                attempts: 1,
                edited: Vec::new(),
                fixed_by: None,
            }),
            _ => {}
        }
        trim(&mut self.failures);
        if command::is_test(&run.command) && self.last_test.as_ref().is_none_or(|last| last.at <= run.at) {
            self.last_test = Some(run);
        }
    }

    fn todo(&mut self, todo: Todo) {
        // Each conversation numbers its to-dos from one, so a key names the latest that has it.
        let known = self.todos.iter_mut().rev().find(|known| known.key == todo.key);
        match known {
            Some(known) if todo.text.is_empty() || todo.text == known.text => known.status = todo.status,
            Some(known) if todo.status != TodoStatus::Pending => *known = todo,
            _ if !todo.text.is_empty() => self.todos.push(todo),
            _ => {}
        }
        if self.todos.len() > 5 * KEPT {
            self.todos
                .remove(self.todos.iter().position(|todo| todo.status == TodoStatus::Completed).unwrap_or(0));
        }
    }
}

/// Drops from the middle: the first entries set the work up, and the last say where it stands.
fn trim<T>(list: &mut Vec<T>) {
    while list.len() > KEPT {
        list.remove(KEPT / 4);
    }
}

fn replace_if_later(slot: &mut Option<Said>, at: Time, text: String) {
    if slot.as_ref().is_none_or(|said| said.at <= at) {
        *slot = Some(Said { at, text });
    }
}
