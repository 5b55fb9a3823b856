//! The brief: written lines, then the conversation in order, then observed facts.

mod answer;
mod files;
mod git_check;
mod note;
mod observed;
mod subagent;
mod timeline;
mod written;

use std::time::Instant;

use chrono::{Local, TimeDelta};
use ctx_text::budget::{self, Section};
use ctx_text::text;

use crate::base::client::Client;
use crate::index::titles::Titles;
use crate::state::digest::{Digest, Opener, Speech, Turn};
use crate::state::standing::Standing;
use crate::state::unfinished::Resumable;
use crate::store::note::Role;
use crate::store::thread::Conversation;
use crate::{Time, Workspace};

pub use note::of_note;
pub use observed::last_test;
pub use subagent::for_subagent;
pub use timeline::fading;

/// The most characters, wrapper included.
pub const LIMIT: usize = 8_000;
const WRAPPER: usize = 30;
/// The share of the room that the conversation has, if it needs it, however much is written and observed.
const TALK_SHARE: f32 = 0.45;
const GLANCE: usize = 1_600;
const LAST_REQUEST: usize = 200;
const MENU: usize = 4;

/// Who a brief is for.
#[derive(Clone, Copy)]
pub struct Audience<'a> {
    /// The conversation that will get it.
    pub conversation: Option<&'a str>,
    /// When to stop waiting for git.
    pub deadline: Option<Instant>,
    pub limit: usize,
    /// The conversation is still in its window, after an instant compaction.
    pub has_talk: bool,
}

impl Default for Audience<'_> {
    fn default() -> Self {
        Self { conversation: None, deadline: None, limit: LIMIT, has_talk: false }
    }
}

/// Counts as the agents' caps do: an emoji is two characters, and text of three bytes a character weighs more.
fn size(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count().max(text.len() * 5 / 6) }
}

/// The limit under which a brief in any script has at most so many bytes.
pub fn limit_for_bytes(bytes: usize) -> usize {
    LIMIT.min(bytes * 5 / 6)
}

/// Asks git now what the next brief would.
pub fn prepare(workspace: &Workspace, standing: &Standing) {
    git_check::run(
        workspace,
        standing,
        Audience { conversation: None, deadline: None, limit: LIMIT, has_talk: false },
    );
}

/// The whole brief, checked against git.
pub fn full(workspace: &Workspace, standing: &Standing, audience: Audience) -> String {
    let (digest, now) = (&standing.digest, workspace.env.now());
    let checked = git_check::run(workspace, standing, audience);
    let opening = if audience.has_talk { vec![after_compaction(standing)] } else { opening(standing, now) };
    let mut before = vec![Section::new("", opening.into_iter().map(|line| (0, line)))];
    before.extend(written::of_thread(standing, now));
    let warnings = checked.warnings.iter().map(|warning| format!("- {}", text::summary(warning, 400)));
    let mut after = vec![observed::runs(digest)];
    observed::place_todos(digest, now, &mut before, &mut after);
    after.extend(has_client(workspace, standing).then(|| observed::jobs(digest, now)));
    after.push(Section::new("Checked against git:", (1..).step_by(2).zip(warnings)));
    after.push(Section::new("", checked.failure.clone().map(|failure| (1, failure))));
    after.extend(files::sections(digest, &checked));
    let pack = Some(standing.thread.pack_snapshot(workspace)).filter(|path| path.exists());
    after.push(Section::new("", pack.map(|path| (5, format!("Code pack: {}", path.display())))));
    let limit = audience.limit - WRAPPER;
    if audience.has_talk {
        before.extend(after);
        return text::framed("brief", &budget::fit(&before, limit, size));
    }
    text::framed("brief", &around_talk(standing, now, before, after, limit))
}

fn after_compaction(standing: &Standing) -> String {
    format!(
        "The window was just compacted and has room again, whatever an earlier warning says. Old tool inputs and outputs \
         are marked as left out: `ctx show ID` prints one, and a new call needs its full text. `ctx show {}` has the \
         whole conversation. This is history, not a new request.",
        standing.thread.id
    )
}

/// A few lines on the latest work, for a fresh start.
pub fn glance(workspace: &Workspace, standing: &Standing, uncommitted: &[String]) -> String {
    let now = workspace.env.now();
    let mut before = vec![Section::new("", opening(standing, now).into_iter().take(1).map(|line| (0, line)))];
    let is_ahead = |section: &Section| ["Goal:", "In progress:", "Next:"].contains(&section.heading.as_str());
    before.extend(written::of_thread(standing, now).into_iter().filter(is_ahead));
    let files: Vec<_> = uncommitted.iter().map(String::as_str).collect();
    let files = (!files.is_empty()).then(|| (2, format!("Not committed: {}", files::some_of(&files, 6))));
    let resume = (0, format!("To carry it on, run `ctx resume {}` for the whole brief.", standing.thread.id));
    let mut after = vec![Section::new("", files.into_iter().chain([resume]))];
    observed::place_todos(&standing.digest, now, &mut before, &mut after);
    text::framed("brief", &around_talk(standing, now, before, after, GLANCE))
}

/// Background jobs die with the agent's process, and a closed terminal tells no hook.
fn has_client(workspace: &Workspace, standing: &Standing) -> bool {
    let conversations = standing
        .thread
        .spans
        .iter()
        .rev()
        .filter_map(|span| Conversation::load(&workspace.env, &span.conversation));
    !standing.digest.jobs.is_empty()
        && conversations
            .take(2)
            .any(|own| own.is_live(workspace.env.now()) || own.client.is_some_and(Client::is_running))
}

/// Puts the conversation between two runs of sections, in the room that they leave.
fn around_talk(
    standing: &Standing,
    now: Time,
    before: Vec<Section>,
    after: Vec<Section>,
    limit: usize,
) -> String {
    let heading = format!("The conversation (`ctx show {}` has all of it):", standing.thread.id);
    let (place, mut sections) = (before.len(), before);
    sections.extend(after);
    let needed = standing.digest.turns().iter().map(|turn| turn.len() + 40).sum::<usize>();
    let assured = needed.min((limit as f32 * TALK_SHARE) as usize);
    let mut kept = budget::fit_each(&sections, limit - assured, size);
    let spent = kept.iter().map(|section| size(section) + 1).sum::<usize>() + heading.len() + 1;
    let talk = timeline::lines(&standing.digest, now, limit.saturating_sub(spent));
    if !talk.is_empty() {
        kept.insert(place, format!("{heading}\n{}", talk.join("\n")));
    }
    kept.retain(|section| !section.is_empty());
    kept.join("\n")
}

/// What the journals show, for the ledger's generated block.
pub fn record(standing: &Standing) -> String {
    const TALK: usize = 2_000;
    let (digest, now) = (&standing.digest, Time::MAX_UTC);
    let note = format!(
        "From the journals; ctx rewrites these quoted lines. `ctx show {}` has the whole conversation.",
        standing.thread.id
    );
    let talk = timeline::latest(digest, now, TALK);
    let mut sections = vec![Section::new("", [note].into_iter().chain(talk).map(|line| (0, line)))];
    sections.extend([observed::todos(digest, now), observed::jobs(digest, now), observed::runs(digest)]);
    sections.extend(files::sections(digest, &git_check::Checked::default()));
    let plan = digest.plan.iter().flat_map(|plan| plan.text.lines()).filter(|line| !line.is_empty());
    sections.push(Section::new("The accepted plan in full:", plan.map(|line| (0, format!("    {line}")))));
    budget::fit(&sections, 10 * LIMIT, size)
}

/// The conversation alone, with dates that hold whenever it is read.
pub fn talk(digest: &Digest, limit: usize) -> Vec<String> {
    timeline::lines(digest, Time::MAX_UTC, limit)
}

/// One line for each of the first few threads.
pub fn menu<'a>(workspace: &Workspace, candidates: impl IntoIterator<Item = &'a Resumable>) -> String {
    let titles = Titles::new(workspace);
    let line = |Resumable { thread, glimpse, held, .. }: &Resumable| {
        let held = if *held { ", open in another agent" } else { "" };
        format!(
            "- {} ({}{held}): {}",
            thread.id,
            text::ago(glimpse.active, workspace.env.now()),
            titles.own(thread, &glimpse.title)
        )
    };
    candidates.into_iter().take(MENU).map(line).collect::<Vec<_>>().join("\n")
}

/// What the model that summarises a conversation should keep.
pub fn for_summariser(standing: &Standing) -> String {
    let keep = "Keep the user's goal and latest request, their standing instructions word for word, each decision with its reason, what was tried and failed, and the exact next step.";
    let instructions = standing
        .written(Role::Constraint)
        .filter(|item| item.source.is_none())
        .map(|item| format!("- {}", text::summary(&item.text, 400)));
    let sections = [
        Section::new("", [(0, keep.to_owned())]),
        Section::new("Standing instructions so far:", (1..).zip(instructions)),
    ];
    text::framed("keep", &budget::fit(&sections, 1_500, size))
}

fn opening(standing: &Standing, now: Time) -> Vec<String> {
    let active = standing.digest.active.unwrap_or(standing.thread.created);
    let (date, ago) = (active.format("%Y-%m-%d %H:%M UTC"), text::ago(active, now));
    let state = if standing.thread.done.is_some() { "Finished work" } else { "Where you were" };
    let mut lines = vec![format!(
        "{state}, as of {date} ({ago}). This is history, not a new request; later lines outrank earlier ones."
    )];
    let turns = standing.digest.turns();
    if let Some(place) = turns.iter().rposition(|turn| turn.is_typed() || turn.opener == Opener::Plan) {
        let is_own = |turn: &&Turn| !matches!(turn.opener, Opener::Request(_));
        let (asked, last) =
            (&turns[place], turns[place + 1..].iter().take_while(is_own).last().unwrap_or(&turns[place]));
        let state = match last.said.last().map(|said| said.speech) {
            _ if last.is_interrupted => "the user stopped the turn",
            Some(Speech::Reply) => "replied to",
            Some(Speech::Proposal) => "a plan awaits approval",
            _ => "in progress",
        };
        lines.push(match asked.is_typed() {
            true => format!("Last request ({state}): {}", asked.words.start(LAST_REQUEST)),
            false => format!("Last request ({state}): the accepted plan \"{}\"", asked.words.opening()),
        });
    }
    lines
}

/// "Mon" within a week, and else the date; where the user is.
fn day(at: Time, now: Time) -> String {
    let format = if now - at < TimeDelta::days(6) { "%a" } else { "%Y-%m-%d" };
    at.with_timezone(&Local).format(format).to_string()
}
