//! What the hooks need to know of an agent. Every hook executable links all of this, so set-up and import are apart.

use std::path::{Path, PathBuf};

use super::json::Object;
use super::{Mark, Payload, Reply, Tool, TranscriptHead, Use};
use crate::base::client::Client;
use crate::store::journal::{Event, What};
use crate::store::thread::Meter;
use crate::{Env, Time, Workspace};

/// The ways in which an agent departs from the usual.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    /// Its terminals share one process, so neither that nor its variables tell of one conversation.
    pub shares_process: bool,
    /// It throws away what a hook says at a clear.
    pub is_deaf_at_clear: bool,
    /// No hook follows a compaction, so the brief goes with the next prompt, or once usage has dropped.
    pub is_silent_after_compaction: bool,
    /// It announces an automatic compaction before every request, whether or not one follows.
    pub has_false_compactions: bool,
    /// What a hook prints before a compaction goes to the summariser.
    pub takes_summary_instructions: bool,
    /// A compaction's summary is only in the transcript.
    pub withholds_summary: bool,
    /// Its hooks miss nothing, and share no ids with its history, which then must not be stored again.
    pub hooks_suffice: bool,
    /// The keys of its background jobs are process ids.
    pub jobs_are_processes: bool,
    /// Each row of its transcript says whether a script sent it.
    pub marks_scripted_rows: bool,
    /// Its settings have no rules for commands, so a hook has it ask before those that are the user's to decide.
    pub leaves_consent_to_hooks: bool,
    /// It keeps one folder of transcripts for each working folder, each named after its session.
    pub files_transcripts_by_folder: bool,
}

/// The tokens in a window, and the window's size if that is told with them.
pub type Usage = (u64, Option<u64>);

pub trait Adapter: Sync {
    fn habits(&self) -> Habits {
        Habits::default()
    }

    /// Its own file of hooks, if it has sent this payload to a hook that it took from the default agent's settings.
    fn borrower(&self, _env: &Env, _fields: &Object) -> Option<&'static str> {
        None
    }

    /// Gives a payload's fields the names that [`Payload`] reads.
    fn normalise(&self, _fields: &mut Object) {}

    /// Adds what the payload does not say.
    fn complete(&self, _env: &Env, _payload: &mut Payload) {}

    /// Waits at a stop, for an agent whose closing reply is only in a transcript that lags.
    fn await_reply(&self, _payload: &Payload) {}

    /// What is about to be done, for an event that is not in the form of a tool call.
    fn intent(&self, _payload: &Payload) -> Option<Use> {
        None
    }

    /// Whether the call of which a `PermissionRequest` tells may run unasked.
    fn approves(&self, _payload: &Payload) -> bool {
        false
    }

    fn tool_use(&self, tool: &Tool) -> Use;

    fn tool_events(&self, tool: &Tool, cwd: &Path) -> Vec<What>;

    /// Empty when there is nothing to say.
    fn render(&self, reply: &Reply, event_name: &str) -> String {
        reply.nested(event_name, "ask")
    }

    /// The agent's process that started this hook.
    fn client(&self, _env: &Env) -> Option<Client> {
        Client::parent()
    }

    /// Whether a program runs the agent, with no user at a terminal.
    fn is_scripted(&self, env: &Env, payload: &Payload) -> bool;

    /// Whose transcript the file is, if this row is of the agent's and tells.
    fn origin(&self, _row: &Object, _path: &Path) -> Option<TranscriptHead> {
        None
    }

    /// With `skip_copied`, history that a fork copied from its parent is passed over.
    fn rows(&self, cwd: &Path, skip_copied: bool) -> Box<dyn Rows>;

    /// The transcripts in which the conversation goes on after rewinds, and which no hook has named yet.
    fn later_transcripts(&self, _path: &Path, _session: &str, _now: Time) -> Vec<PathBuf> {
        Vec::new()
    }

    /// One of these is in each line of a transcript that [`Adapter::usage_in_row`] reads.
    fn usage_marks(&self) -> &'static [&'static str] {
        &[]
    }

    /// Zero tokens for a compaction.
    fn usage_in_row(&self, _row: &Object) -> Option<Usage> {
        None
    }

    /// Once a payload has told the usage, the transcript is not asked.
    fn usage_in_payload(&self, _payload: &Payload) -> Option<Usage> {
        None
    }

    /// The windows that its models have, smallest first, each with the usage at which it is compacted.
    fn known_points(&self) -> &'static [(u64, u64)] {
        &[]
    }

    /// The usage at which any other window is compacted.
    fn point_in(&self, window: u64) -> u64 {
        window / 20 * 19
    }

    fn window(&self, meter: &Meter) -> Option<u64> {
        meter.window
    }

    /// The agent's own setting of where to compact. It is read at each start, prompt and change of model.
    fn compact_window(&self, _workspace: &Workspace, _payload: &Payload, _meter: &Meter) -> Option<u64> {
        None
    }

    /// The usage at which that setting makes it compact.
    fn set_point(&self, meter: &Meter) -> Option<u64> {
        meter.compact_window
    }
}

/// Turns the rows of a history into events. Some events span rows, so it remembers what is under way.
pub trait Rows {
    /// Comes first if the rows are a file's, which may be read from its middle.
    fn open(&mut self, _transcript: &Path) {}

    fn row(&mut self, row: &Object, at: Time, events: &mut Vec<Event>);

    /// The marks in the rows read since the last call.
    fn take_marks(&mut self) -> Vec<Mark> {
        Vec::new()
    }

    /// Whether a new reader could go on from here and miss nothing.
    fn is_settled(&self) -> bool {
        true
    }

    /// Gives up the agent's last words, which no later row has yet shown to be a closing reply.
    fn finish(&mut self, _turn_is_over: bool, _events: &mut Vec<Event>) {}
}
