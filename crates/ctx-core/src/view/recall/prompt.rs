//! Decides what, if anything, one prompt brings up.

use std::cell::OnceCell;
use std::time::Instant;

use anyhow::Result;
use ctx_embed::Vector;
use ctx_text::budget;
use ctx_text::terms::Terms;

use super::answer::{self, Recollection};
use super::why::{Hearing, Reason, Weighed};
use super::{PROMPT_TOKENS, Told, WINDOW_TOKENS, code, elsewhere};
use crate::Workspace;
use crate::base::lines;
use crate::index::closeness::{self, Bearing};
use crate::index::related::{Recipient, Related, Sources};
use crate::index::search::Hit;
use crate::state::standing::Standing;
use crate::store::journal::{self, Event, What};
use crate::store::note::Kind;
use crate::store::thread::{Conversation, Thread};
use crate::view::topic::{self, RE_ENTRY_TOKENS, switch, thought};
use ctx_text::intent::{self, Intent};

/// With fewer tokens left, nothing worth saying fits.
const LEAST_TOKENS: usize = 120;
/// How far back in the journal the agent's last reply is looked for, and how much of it is read.
const REPLY_REACH: u64 = 24 << 10;
const REPLY_BYTES: usize = 2_000;
const BY_TITLE: usize = 6;
/// The most notes that one prompt is pointed to.
const POINTERS: usize = 3;
/// The others need this share of the closeness of the first.
const BESIDE_THE_BEST: f32 = 0.25;
/// A passage with this share of a prompt's words says it again.
const ECHO: f32 = 0.9;

#[derive(Debug, Default)]
pub struct Recalled {
    /// Framed.
    pub for_model: Option<String>,
    pub for_user: Vec<String>,
    /// Whether the catch-up process has work to do.
    pub is_behind: bool,
}

struct Listener<'a> {
    workspace: &'a Workspace,
    conversation: &'a Conversation,
    told: &'a Told,
    prompt: &'a str,
    gist: &'a str,
    terms: Terms,
    /// What the conversation was about before this prompt.
    subject: Terms,
    deadline: Instant,
    sources: &'a OnceCell<Sources<'a>>,
    weighed: Vec<Weighed>,
    needed: f32,
}

/// An answer, or the reason for silence.
type Heard = std::result::Result<Recollection, Reason>;

/// Notes what it says, and why, in `told`. `deadline` bounds the index's catching up.
pub fn on_prompt(
    workspace: &Workspace,
    conversation: &Conversation,
    told: &mut Told,
    prompt: &str,
    deadline: Instant,
) -> Result<Recalled> {
    let (gist, reply) = (intent::gist(prompt), last_reply(workspace, conversation));
    let terms = Terms::of(&gist);
    // The agent's answer to a greeting is not yet a subject.
    if told.last.is_none() || !told.subject().is_empty() {
        told.talk_of(&Terms::of(&reply));
    }
    let sources = OnceCell::new();
    let mut listener = Listener {
        workspace,
        conversation,
        told,
        prompt,
        gist: &gist,
        terms: terms.clone(),
        subject: told.subject(),
        deadline,
        sources: &sources,
        weighed: Vec::new(),
        needed: 0.0,
    };
    let heard = listener.hear(&reply)?;
    let rendered = heard.as_ref().ok().and_then(|answer| answer.render(listener.room(answer.reason)));
    let mut recalled = Recalled::default();
    let mut verdict = Hearing {
        at: workspace.env.now(),
        reason: heard.as_ref().map_or_else(|reason| *reason, |_| Reason::Spent),
        tokens: 0,
        ids: Vec::new(),
        weighed: listener.weighed,
        needed: listener.needed,
        embedded: sources.get().is_some_and(Sources::has_embedded),
    };
    if let (Ok(answer), Some((text, ids))) = (heard, rendered) {
        (verdict.reason, verdict.tokens, verdict.ids) = (answer.reason, budget::estimate_tokens(&text), ids);
        (recalled.for_model, recalled.for_user) = (Some(text), vec![answer.notice]);
    }
    if let Some(sources) = sources.get() {
        recalled.for_user.extend(elsewhere::notice(workspace, &terms)?);
        recalled.is_behind = workspace.config.catch_up && (sources.is_behind() || sources.lacks_vectors()?);
    }
    if verdict.reason != Reason::Plain {
        told.talk_of(&terms);
    }
    told.conclude(verdict);
    Ok(recalled)
}

impl<'a> Listener<'a> {
    fn hear(&mut self, reply: &str) -> Result<Heard> {
        let intent = Intent::of(self.prompt);
        let asked = match &intent {
            _ if !self.workspace.config.recall => return Ok(Err(Reason::Off)),
            Intent::Declined => return Ok(Err(Reason::Declined)),
            Intent::Plain => return Ok(Err(Reason::Plain)),
            _ if self.room(Reason::Opening) < LEAST_TOKENS => return Ok(Err(Reason::Spent)),
            Intent::OpenThreads => {
                let own = self.conversation.thread.as_deref();
                return Ok(answer::open_threads(self.sources()?, own, self.told)?.ok_or(Reason::NothingClose));
            }
            Intent::Thought(name) => self.thought(name)?,
            Intent::Return(name) => self.re_entry(name)?,
            Intent::Switch(name) => self.switch(name)?,
            Intent::Decision(matter) => self.decisions(matter)?,
            Intent::Subject => None,
        };
        if let Some(heard) = asked {
            return Ok(heard);
        }
        if let Some(line) = intent::error_line(self.prompt)
            && let Some(answer) = code::fix(self.sources()?, line, self.told)?
        {
            return Ok(Ok(answer));
        }
        // The agent knows where the names that it has just used are.
        let mut names = intent::code_names(self.gist);
        names.retain(|name| !reply.contains(name));
        Ok(match (self.past_work()?, code::symbols(self.workspace, &names, self.told)?) {
            (Ok(answer), symbols) => Ok(answer.and(symbols)),
            (Err(reason), symbols) => symbols.ok_or(reason),
        })
    }

    fn re_entry(&self, name: &str) -> Result<Option<Heard>> {
        let sources = self.sources()?;
        let Some(topic) = topic::find(sources, name)?.filter(|topic| !topic.notes.is_empty()) else {
            return Ok(None);
        };
        if self.told.has_said(&answer::re_entry_key(&topic)) {
            return Ok(Some(Err(Reason::AlreadySaid)));
        }
        // If the thread's own brief has just been given, older notes on it get only the usual few lines.
        if self.conversation.briefed && self.conversation.requests_in_window <= 1 {
            return Ok(None);
        }
        Ok(Some(Ok(answer::re_entry(sources, &topic, self.room(Reason::Return))?)))
    }

    fn switch(&self, name: &str) -> Result<Option<Heard>> {
        let own = self
            .conversation
            .thread
            .as_ref()
            .filter(|_| self.conversation.requests > 1 || self.conversation.briefed);
        let Some(thread) = own.map(|id| Thread::load(self.workspace, id)).transpose()?.flatten() else {
            return Ok(None);
        };
        let standing = Standing::of(self.workspace, &thread)?;
        let target = topic::find(self.sources()?, name)?;
        let switch = switch::from_thread(self.workspace, &standing, name, target);
        if switch.left_open.is_empty() && switch.topic.is_none() {
            return Ok(None);
        }
        Ok(Some(answer::switch(&switch, self.workspace.env.now(), self.told).ok_or(Reason::AlreadySaid)))
    }

    fn decisions(&self, matter: &str) -> Result<Option<Heard>> {
        let found = thought::weigh(self.sources()?, matter, closeness::SAME_MATTER)?;
        Ok(answer::decisions(&found, self.told).map(Ok))
    }

    fn thought(&self, name: &str) -> Result<Option<Heard>> {
        let sources = self.sources()?;
        let topic = topic::find(sources, name)?.filter(|topic| !topic.notes.is_empty());
        let found = thought::weigh(sources, name, closeness::SAME_MATTER)?;
        if topic.is_none() && found.decisions.is_empty() && found.turns.is_empty() {
            return Ok(None);
        }
        let now = self.workspace.env.now();
        Ok(Some(answer::thought(name, topic.as_ref(), &found, now, self.told).ok_or(Reason::AlreadySaid)))
    }

    fn past_work(&mut self) -> Result<Heard> {
        let (gist, is_opening) = (self.gist, self.subject.is_empty());
        let declared = topic::named_in(self.workspace, gist)
            .filter(|topic| topic.words().all(|words| !Terms::of(words).is_within(&self.subject)));
        if !is_opening && declared.is_none() && intent::goes_on(gist, &self.terms, &self.subject) {
            return Ok(Err(Reason::SameSubject));
        }
        let (sources, vector) = self.sources_for(gist)?;
        let mut related = sources.for_prompt(self.prompt, vector)?;
        // The user's and the project's memories are given at every start, and rules have their own hook.
        related.retain(|found| {
            !matches!(found.hit.note.kind, Kind::Memory | Kind::Rule) || found.hit.origin == "shared"
        });
        self.needed = if is_opening { closeness::SAME_MATTER } else { closeness::SURE };
        if let Some(declared) = &declared {
            self.favour(declared, &mut related)?;
        }
        self.weighed = related.iter().take(4).map(Weighed::from).collect();
        if is_routine(&related) {
            return Ok(Err(Reason::Routine));
        }
        let least =
            related.first().map_or(0.0, |best| best.strength * BESIDE_THE_BEST).max(closeness::POSSIBLE);
        related.retain(|found| found.strength >= least);
        let (mut shown, chance) = pointers(&related);
        if chance < self.needed {
            return Ok(Err(Reason::NothingClose));
        }
        let is_said = |found: &Related| {
            let note = &found.hit.note;
            self.told.has_said(&note.id)
                || note.thread.as_ref().is_some_and(|thread| self.told.has_said(thread))
        };
        if shown.first().is_some_and(is_said) {
            return Ok(Err(Reason::AlreadySaid));
        }
        shown.retain(|found| !is_said(found));
        related.retain(|found| !is_said(found));
        let topic = topic::around(sources, &related, declared)?;
        let reason = if is_opening { Reason::Opening } else { Reason::NewSubject };
        Ok(Ok(answer::past_work(sources, reason, &shown, &topic, self.told)))
    }

    /// The user has said that these words mean this topic, so its latest notes count even if they share none of them.
    fn favour(&self, declared: &topic::Declared, related: &mut Vec<Related>) -> Result<()> {
        let sources = self.sources()?;
        let Some(topic) = topic::find(sources, &declared.name)? else { return Ok(()) };
        let is_in_topic = |found: &Related| topic.notes.iter().any(|note| note.id == found.hit.note.id);
        if !related.iter().any(is_in_topic) {
            let title = topic.notes.first().map_or("", |note| &note.title);
            let by_title = sources.related(title, None, BY_TITLE)?.into_iter().filter(is_in_topic);
            related.extend(by_title.map(|found| Related::new(found.hit, Bearing::default())));
        }
        for found in related.iter_mut().filter(|found| is_in_topic(found)) {
            found.bearing.matter = found.bearing.matter.max(self.needed);
            found.strength = found.bearing.closeness();
        }
        related.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        Ok(())
    }

    fn room(&self, reason: Reason) -> usize {
        let most = if reason == Reason::Return { RE_ENTRY_TOKENS } else { PROMPT_TOKENS };
        most.min(WINDOW_TOKENS.saturating_sub(self.told.spent))
    }

    fn sources_for(&self, text: &str) -> Result<(&'a Sources<'a>, Option<Vector>)> {
        if let Some(sources) = self.sources.get() {
            return Ok((sources, sources.embed(text)));
        }
        let (sources, vector) =
            Sources::quick_for(text, self.workspace, Recipient::of(self.conversation), self.deadline)?;
        Ok((self.sources.get_or_init(|| sources), vector))
    }

    fn sources(&self) -> Result<&'a Sources<'a>> {
        if let Some(sources) = self.sources.get() {
            return Ok(sources);
        }
        let sources = Sources::quick(self.workspace, Recipient::of(self.conversation), self.deadline)?;
        Ok(self.sources.get_or_init(|| sources))
    }
}

/// The few notes that together are likeliest to bear on the prompt, and the chance that one of them does.
fn pointers(related: &[Related]) -> (Vec<Related>, f32) {
    let mut left: Vec<_> = related.iter().collect();
    let (mut shown, mut named) = (Vec::new(), Vec::new());
    while shown.len() < POINTERS {
        let adds = |found: &Related| found.bearing.beside(&named);
        let Some(next) = left.iter().copied().min_by(|a, b| adds(b).total_cmp(&adds(a))) else { break };
        // One line for each thread: its conversations, ledger and handoffs tell the same story.
        let thread = &next.hit.note.thread;
        left.retain(|other| {
            !std::ptr::eq(*other, next) && (thread.is_none() || other.hit.note.thread != *thread)
        });
        named.push(&next.bearing);
        shown.push(next.clone());
    }
    (shown, Bearing::of_any(&named))
}

/// Whether the same words were said in several threads, as a saved prompt is. They then tell nothing of any one.
fn is_routine(related: &[Related]) -> bool {
    let is_echo = |hit: &&Hit| hit.note.kind == Kind::Session && hit.evidence.share >= ECHO;
    let echoes: Vec<_> = related.iter().map(|found| &found.hit).filter(is_echo).collect();
    let is_copy = |hit: &&&Hit| hit.passage == echoes[0].passage && hit.note.thread != echoes[0].note.thread;
    echoes.iter().filter(is_copy).count() >= 2
}

/// The start of the agent's last closing reply or accepted plan, and the files that it has edited since.
fn last_reply(workspace: &Workspace, conversation: &Conversation) -> String {
    let mut words = String::new();
    lines::backward(&journal::path(workspace, &conversation.id), REPLY_REACH, |line| {
        match serde_json::from_slice::<Event>(line).ok()?.what {
            What::Reply { text } | What::Plan { text } | What::Summary { text } => {
                words.insert_str(0, &text[..text.floor_char_boundary(REPLY_BYTES)]);
                return Some(());
            }
            What::Edit { path } => words.extend([" ", &path]),
            _ => {}
        }
        None
    });
    words
}
