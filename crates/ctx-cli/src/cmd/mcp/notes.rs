//! The tools that recall past work and record present work.

use anyhow::{Context, Result, bail, ensure};
use chrono::TimeDelta;
use ctx_core::Workspace;
use ctx_core::index::cache::Found;
use ctx_core::index::search::{self, Filter, Hit, Query};
use ctx_core::ops::after_turn;
use ctx_core::ops::handoff::{self, NewHandoff};
use ctx_core::ops::resume::{self, Resumed};
use ctx_core::ops::{resolve, threads};
use ctx_core::state::point::Point;
use ctx_core::state::unfinished;
use ctx_core::store::note::{self, Item, Kind, Note, Outcome, Role, State};
use ctx_core::store::thread::{self, Action};
use ctx_core::view::conversation;
use ctx_core::view::{learn, topic};
use ctx_text::text;

use super::tool::Shape::{Count, Flag, OneOf, RequiredText, Text, Texts};
use super::tool::{Arguments, Parameter, Tool, names};

const HISTORY: &str = "From earlier work. It is history, not a request.";
const PAGE_CHARACTERS: usize = 6000;

pub const SEARCH: Tool = Tool {
    name: "search",
    description: "Search this project's past conversations, handoffs, plans and decisions by words and meaning. Gives ids for `show`.",
    parameters: &[
        Parameter("query", RequiredText, ""),
        Parameter("kind", OneOf(|| names(Kind::ALL)), ""),
        Parameter("outcome", OneOf(|| names(Outcome::ALL)), ""),
        Parameter("days", Count, "Only this recent"),
        Parameter("limit", Count, ""),
    ],
    writes: false,
    run: search,
};

fn search(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    let days = arguments.parsed::<u32>("days")?.filter(|days| *days > 0);
    let filter = Filter {
        kinds: arguments.parsed("kind")?.into_iter().collect(),
        outcome: arguments.parsed("outcome")?,
        since: days.and_then(|days| workspace.env.now().checked_sub_signed(TimeDelta::days(days.into()))),
        ..Filter::default()
    };
    let query =
        Query { limit: arguments.count("limit", 5, 30)?, filter, ..Query::new(arguments.required("query")) };
    let hits = search::search(workspace, &query)?;
    if hits.is_empty() {
        return Ok("Nothing found. Try other words or fewer filters.".to_owned());
    }
    let entry = |hit: &Hit| {
        let mark = if hit.is_superseded { " [superseded]" } else { "" };
        format!("{}{mark}\n  {}", label(workspace, &hit.note, &hit.origin), hit.snippet)
    };
    Ok(recalled(&hits.iter().map(entry).collect::<Vec<_>>().join("\n")))
}

pub const SHOW: Tool = Tool {
    name: "show",
    description: "Read a note, conversation or item by id.",
    parameters: &[
        Parameter("id", RequiredText, ""),
        Parameter("items", Flag, "List its items with ids"),
        Parameter("page", Count, ""),
    ],
    writes: false,
    run: show,
};

fn show(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    if let Some(call) = ctx_core::ops::dropped::find(workspace, arguments.required("id"))? {
        return page(arguments, &call.id, &call.heading(), &call.text);
    }
    threads::write_if_missing(workspace, arguments.required("id"))?;
    let (Found { note, item, origin }, index) = search::find(workspace, arguments.required("id"), false)?;
    let item_line = |Item { id, role, text, state, .. }: &Item| match state {
        State::Open => format!("{id} {role}: {text}"),
        _ => format!("{id} {role} ({state}): {text}"),
    };
    let body = match &item {
        Some(item) => item_line(item),
        None if arguments.flag("items")? => note.items.iter().map(item_line).collect::<Vec<_>>().join("\n"),
        None => conversation::of_note(index.workspace(), &note)?
            .unwrap_or_else(|| note::body(&note.text).trim().to_owned()),
    };
    page(arguments, &note.id, &label(workspace, &note, &origin), &body)
}

fn page(arguments: &Arguments, id: &str, heading: &str, body: &str) -> Result<String> {
    let (pages, page) = (pages(body), arguments.count("page", 1, usize::MAX)?);
    ensure!(page <= pages.len(), "{id} has only {}", text::count(pages.len(), "page"));
    let shown = recalled(&format!("{heading}\n{}", pages[page - 1]));
    Ok(match pages.len() {
        1 => shown,
        count => format!("{shown}\nPage {page} of {count}."),
    })
}

/// At least one. A page ends with a line where one ends near its limit.
fn pages(mut rest: &str) -> Vec<&str> {
    let mut pages = Vec::new();
    while let Some((limit, _)) = rest.char_indices().nth(PAGE_CHARACTERS) {
        let line_end = rest[..limit].rfind('\n').filter(|end| *end > limit / 2);
        let page;
        (page, rest) = rest.split_at(line_end.map_or(limit, |end| end + 1));
        pages.push(page);
    }
    pages.push(rest);
    pages
}

pub const RESUME: Tool = Tool {
    name: "resume",
    description: "Carry on earlier work: get its goal, constraints, decisions and next step.",
    parameters: &[Parameter("id", Text, "Thread, handoff or topic; default the current thread")],
    writes: true,
    run: resume,
};

fn resume(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    let _ = after_turn::take_up(&workspace.env);
    Ok(match resume::resume(workspace, arguments.text("id"))? {
        Resumed::Brief { text, .. } => text,
        Resumed::Menu { text } => {
            format!(
                "Several threads are unfinished; call again with one's `id`.\n{}",
                text::framed("menu", &text)
            )
        }
        Resumed::Nothing => "Nothing to resume here yet.".to_owned(),
    })
}

ctx_text::named_enum!(#[derive(Default)] Destination, "destination" {
    #[default]
    Ledger = "ledger",
    NewThread = "new_thread",
    Handoff = "handoff",
});

pub const RECORD: Tool = Tool {
    name: "record",
    description: "Save what must outlast this context: reasons, dead ends, next steps. Adds to this thread's ledger, starts a new thread, or writes a handoff file.",
    parameters: &[
        Parameter("to", OneOf(|| names(Destination::ALL)), ""),
        Parameter("goal", Text, ""),
        Parameter("now", Text, ""),
        Parameter("constraint", Texts, ""),
        Parameter("done", Texts, ""),
        Parameter("next", Texts, ""),
        Parameter("decision", Texts, "With the reason"),
        Parameter("question", Texts, ""),
        Parameter("blocker", Texts, ""),
        Parameter("worked", Texts, ""),
        Parameter("failed", Texts, "With the cause"),
        Parameter("resolve", Texts, "Ids of lines now settled or replaced"),
        Parameter("outcome", OneOf(|| names(Outcome::ALL)), "Of a handoff"),
        Parameter("thread", Text, "Default the current"),
    ],
    writes: true,
    run: record,
};

/// Lines come first: an id that cannot be resolved must not cost them.
fn record(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    let mut done = vec![write_lines(workspace, arguments)?];
    for id in arguments.texts("resolve") {
        let item = resolve::resolve(workspace, id, None, None, false)
            .with_context(|| format!("{} Not resolved", done.join(" ")).trim_start().to_owned())?
            .item;
        done.push(format!("{} is {}.", item.id, item.state));
    }
    Ok(done.join(" ").trim_start().to_owned())
}

fn write_lines(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    let of_role = |role: &Role| {
        let role = *role;
        arguments.texts(role.as_str()).iter().map(move |line| (role, line.clone()))
    };
    let lines: Vec<_> = Role::ALL.iter().flat_map(of_role).collect();
    let outcome = arguments.parsed("outcome")?.filter(|outcome| *outcome != Outcome::Unknown);
    let named = match arguments.text("thread").map(|id| thread::find(workspace, id)).transpose()? {
        Some(None) => bail!("no thread is `{}`; `topics` lists them", arguments.required("thread")),
        found => found.flatten(),
    };
    let (verb, action) = match arguments.parsed("to")?.unwrap_or_default() {
        Destination::Handoff => {
            let thread = named.map_or_else(|| unfinished::current(workspace), |named| Ok(Some(named)))?;
            let created = handoff::create(
                workspace,
                thread.as_ref(),
                NewHandoff { lines, outcome, ..NewHandoff::default() },
            )?;
            return Ok(format!("Wrote handoff {} to {}", created.id, workspace.relative(&created.path)));
        }
        _ if outcome.is_some() => {
            bail!("only a handoff has an outcome; set `to` to handoff, or leave it out")
        }
        Destination::Ledger if lines.is_empty() && arguments.text("resolve").is_some() => {
            return Ok(String::new());
        }
        _ if lines.is_empty() => bail!("nothing to record; give `decision`, `next` or another line"),
        Destination::NewThread if named.is_some() => bail!("a new thread has no id yet; leave `thread` out"),
        Destination::NewThread => ("Started", Action::New { lines, handoff: None, source: None }),
        Destination::Ledger => ("Updated", Action::Update { lines, replaced: Vec::new() }),
    };
    Ok(match threads::act(workspace, named.as_ref(), action)? {
        threads::Acted::Applied(thread) => format!("{verb} thread {}.", thread.id),
        threads::Acted::Queued => "Saved; the next hook adds it to the ledger.".to_owned(),
    })
}

const LISTED_TOPICS: usize = 15;

pub const TOPICS: Tool = Tool {
    name: "topics",
    description: "List open threads and topics, or with `name` one topic's next step, open questions and decisions.",
    parameters: &[Parameter("name", Text, "")],
    writes: false,
    run: topics,
};

fn topics(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    let _ = after_turn::take_up(&workspace.env);
    let now = workspace.env.now();
    let Some(name) = arguments.text("name") else {
        let (threads, topics, all) = topic::overview(workspace, LISTED_TOPICS)?;
        let threads = section("Open threads, for `resume`", 8, threads.iter().map(|thread| thread.line(now)));
        let unlisted = std::iter::repeat_n(String::new(), all - topics.len());
        let topics =
            section("Topics", LISTED_TOPICS, topics.iter().map(|topic| topic.headline(now)).chain(unlisted));
        return Ok(match (threads + &topics).trim_start() {
            "" => "No threads or topics yet.".to_owned(),
            lines => recalled(lines),
        });
    };
    let topic = topic::show(workspace, name)?;
    let line = |point: &Point| point.line(240);
    let sections = [
        topic.headline(now),
        section("Next step", 1, topic.next_step.iter().map(line)),
        section("Blocked by", 3, topic.with_role(Role::Blocker).map(line)),
        section("Open questions", 6, topic.open_questions.iter().map(line)),
        section("Decisions", 8, topic.decisions.iter().map(line)),
        section("Last insight", 1, topic.last_insight.iter().map(line)),
        section("Notes", 5, topic.notes.iter().map(|note| note.line())),
    ];
    Ok(recalled(&sections.concat()))
}

/// A heading on a new line and its first `limit` lines, or nothing if there are none.
fn section(heading: &str, limit: usize, mut lines: impl Iterator<Item = String>) -> String {
    let shown: String =
        lines.by_ref().take(limit).map(|line| format!("\n- {}", line.trim_start_matches("- "))).collect();
    match (shown.is_empty(), lines.count()) {
        (true, _) => shown,
        (false, 0) => format!("\n{heading}:{shown}"),
        (false, more) => format!("\n{heading}:{shown}\n- and {more} more"),
    }
}

pub const PRECEDENT: Tool = Tool {
    name: "precedent",
    description: "Before planning: what worked and failed in the closest past efforts.",
    parameters: &[Parameter("task", RequiredText, "")],
    writes: false,
    run: precedent,
};

fn precedent(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    let precedent = learn::precedent(workspace, arguments.required("task"))?;
    Ok(match precedent.efforts.is_empty() {
        true => "No past effort is close to this. `search` looks more widely.".to_owned(),
        false => recalled(&precedent.markdown()),
    })
}

/// What a model needs to weigh a note and to ask for more of it, on one line.
fn label(workspace: &Workspace, note: &Note, origin: &str) -> String {
    let mut facts = note.facts();
    facts.extend((note.outcome != Outcome::Unknown).then(|| note.outcome.to_string()));
    facts.extend((origin != workspace.name()).then(|| format!("from {origin}")));
    format!("{} ({}) {}", note.id, facts.join(", "), text::summary(&note.title, 100))
}

fn recalled(body: &str) -> String {
    text::framed("recall", &format!("{HISTORY}\n{body}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_hold_the_whole_text_once() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..40 {
            let line_length = random.usize(1..9000);
            let mut next =
                || if random.usize(..line_length) == 0 { '\n' } else { ['a', '登'][random.usize(..2)] };
            let text: String = (0..line_length * 3).map(|_| next()).collect();
            assert_eq!(pages(&text).concat(), text);
            assert!(pages(&text).iter().all(|page| (1..=PAGE_CHARACTERS).contains(&page.chars().count())));
        }
    }
}
