//! Draws items from Markdown by its headings, labels and boxes.

use super::blocks::{self, Chunk};
use super::draft::PartialNote;
use super::vocabulary::{self, Checkbox, MARKS, Meaning};
use super::{Kind, Role, State};

/// Lists nested deeper than this are text.
const DEPTH_LIMIT: usize = 8;
pub const SUPERSEDED: &str = " (superseded)";

pub fn read(draft: &mut PartialNote, text: &str) {
    ItemReader::new(draft, None, 0).read(&ctx_text::markdown::without_comments(text));
}

/// Reads text that stands under a heading for `role`.
pub fn read_section(draft: &mut PartialNote, role: Role, text: &str) {
    ItemReader::new(draft, Some(Meaning::Items(role)), 1).read(text);
}

/// The box or emoji with which the text starts, and the rest.
pub fn split_mark(text: &str) -> (Option<Checkbox>, &str) {
    let marks = MARKS
        .iter()
        .flat_map(|(spellings, mark)| spellings.split('|').map(move |spelling| (spelling, *mark)));
    let mut marks = marks.take_while(|_| text.starts_with(|c: char| c == '[' || !c.is_ascii()));
    let found = marks.find_map(|(spelling, mark)| {
        let rest = text.strip_prefix(spelling).filter(|rest| !rest.starts_with(['(', '[', ':']))?;
        Some((Some(mark), rest.trim_start_matches('\u{fe0f}').trim_start()))
    });
    found.unwrap_or((None, text))
}

struct ItemReader<'a> {
    draft: &'a mut PartialNote,
    depth: usize,
    /// The meaning around the lines that are being read.
    outer: Option<Meaning>,
    /// The open headings, by level.
    headings: Vec<(usize, Option<Meaning>)>,
    /// A label that stands in for a heading, and whether anything has come under it.
    label: Option<(Meaning, bool)>,
    /// A subheading or a line ending in a colon, which waits for what it introduces.
    lead: Option<String>,
}

impl<'a> ItemReader<'a> {
    fn new(draft: &'a mut PartialNote, outer: Option<Meaning>, depth: usize) -> Self {
        Self { draft, depth, outer, headings: Vec::new(), label: None, lead: None }
    }

    fn read(mut self, text: &str) {
        let kind = self.kind();
        let is_label = |line: &str| {
            split_label(line)
                .is_some_and(|(name, _)| line.starts_with("**") || vocabulary::of_name(name, kind).is_some())
        };
        let mut blocks = blocks::split(text, is_label).into_iter();
        while let Some(block) = blocks.next() {
            match block {
                Chunk::Heading(level, title) => self.heading(level, title),
                Chunk::Bullet(first, rest) => self.bullet(first, &rest),
                Chunk::Paragraph(lines) => self.paragraph(&lines),
                Chunk::Row(cells) => self.row(&cells),
                Chunk::Code(code) => self.code(&code),
                Chunk::Rule => self.end_label(),
                Chunk::Tag(name) => {
                    self.end_label();
                    match vocabulary::of_name(name, kind)
                        .filter(|_| !name.starts_with('/') && name != "summary")
                    {
                        Some(Meaning::Prose) if name == "analysis" => {
                            blocks.find(|block| matches!(block, Chunk::Tag("/analysis" | "summary")));
                        }
                        meaning => self.label = meaning.map(|meaning| (meaning, false)),
                    }
                }
            }
        }
        self.end_label();
    }

    fn kind(&self) -> Kind {
        self.draft.note.kind
    }

    /// ctx's own files may hold any role, whatever their kind.
    fn vocabulary(&self, look_up: impl Fn(Kind) -> Option<Meaning>) -> Option<Meaning> {
        look_up(self.kind()).or_else(|| self.draft.is_own.then(|| look_up(Kind::Handoff)).flatten())
    }

    fn section(&self) -> Option<Meaning> {
        self.headings.last().map_or(self.outer, |(_, meaning)| *meaning)
    }

    fn meaning(&self) -> Option<Meaning> {
        self.label.map(|(meaning, _)| meaning).or(self.section())
    }

    fn heading(&mut self, level: usize, title: &str) {
        self.end_label();
        self.headings.retain(|(open, _)| *open < level);
        let parent = self.section();
        let is_title = level == 1 && self.depth == 0 && self.draft.note.title.is_empty();
        let is_detail = matches!(parent, Some(Meaning::Items(role)) if role != Role::Goal);
        let meaning = self.vocabulary(|kind| match is_title || (is_detail && title.contains(':')) {
            true => vocabulary::of_name(title, kind),
            false => vocabulary::of_heading(title, kind),
        });
        if is_title && meaning.is_none() {
            self.draft.note.title = ctx_text::text::summary(title, 200);
        }
        let meaning = match meaning {
            Some(Meaning::Field("status")) if self.has_progress() => Some(Meaning::State),
            Some(Meaning::Items(Role::Goal)) if is_detail => parent,
            Some(Meaning::Items(Role::Goal)) if level > 2 && self.has_goal() => None,
            Some(known) => Some(known),
            None => match split_label(title)
                .and_then(|(name, rest)| Some((self.label_meaning(name, rest)?, rest)))
            {
                // `## Goal: ship it` holds its own item.
                Some((meaning, rest))
                    if !(is_detail || (is_title && meaning == Meaning::Items(Role::Goal))) =>
                {
                    self.emit(Some(meaning), rest);
                    None
                }
                _ => {
                    self.lead = is_detail.then(|| format!("{}:", title.trim_end_matches(':')));
                    parent.filter(|parent| is_detail || matches!(parent, Meaning::State | Meaning::Files))
                }
            },
        };
        self.headings.push((level, meaning));
    }

    fn bullet(&mut self, first: &str, rest: &[&str]) {
        self.lead = None;
        let joined = |first: &str| [&[first], rest].concat().join("\n");
        let (mark, unmarked) = split_mark(first);
        let label = split_label(first).filter(|_| mark.is_none());
        match label.and_then(|(name, text)| Some((self.label_meaning(name, text)?, text))) {
            // Some ledgers put the entries beside their label rather than under it.
            Some((meaning, "")) if rest.is_empty() => {
                self.label = Some((meaning, true)).filter(|_| !matches!(meaning, Meaning::Field(_)))
            }
            Some((Meaning::Prose, _)) => {}
            Some((meaning, "")) => self.nested(Some(meaning), rest),
            Some((meaning, text)) if !self.draft.is_own && rest.first().is_some_and(|line| has_box(line)) => {
                self.emit(Some(meaning), text);
                self.nested(Some(meaning), rest);
            }
            Some((meaning, text)) => self.emit(Some(meaning), &joined(text)),
            None if rest.iter().any(|line| has_box(line)) || (self.meaning().is_none() && mark.is_none()) => {
                if mark.is_some() || !unmarked.ends_with(':') {
                    self.emit(self.meaning(), first);
                }
                self.nested(self.meaning(), rest);
            }
            None => self.emit(self.meaning(), &joined(first)),
        }
        self.use_label();
    }

    fn paragraph(&mut self, lines: &[&str]) {
        let lead = self.lead.take();
        if self.label.is_some_and(|(_, is_used)| is_used) {
            self.label = None;
        }
        let joined = |first: &str| [&[first], &lines[1..]].concat().join(" ").trim().to_owned();
        let bold =
            lines[0].strip_prefix("**").and_then(|line| line.strip_suffix("**")).map(|name| (name, ""));
        let label = split_label(lines[0]).or(bold);
        if let Some((meaning, text)) =
            label.and_then(|(name, text)| Some((self.label_meaning(name, text)?, joined(text))))
        {
            let goes_on = text.is_empty() || text.ends_with(':');
            self.label = goes_on.then_some((meaning, !text.is_empty()));
            return self.emit(Some(meaning), text.trim_end_matches(':'));
        }
        let text = joined(lines[0]);
        let is_first_goal = self.meaning() == Some(Meaning::Items(Role::Goal)) && !self.has_goal();
        if is_first_goal && text.split(' ').count() > 5 {
            self.emit(self.meaning(), text.trim_end_matches(':'));
            self.use_label();
        } else if text.trim_end_matches('*').ends_with([':', '：']) || (bold.is_some() && lines.len() == 1) {
            self.lead = Some(text);
        } else {
            // A subheading names the subject of the paragraph under it.
            self.emit(self.meaning(), &lead.map_or_else(|| text.clone(), |lead| format!("{lead} {text}")));
            self.use_label();
        }
    }

    fn row(&mut self, cells: &[&str]) {
        self.lead = None;
        let mark = cells.iter().find_map(|cell| split_mark(cell).0).filter(|_| self.is_about_progress());
        let cells = cells.iter().map(|cell| split_mark(cell).1);
        let cells: Vec<_> = cells.filter(|cell| !cell.chars().all(|c| c.is_ascii_digit())).collect();
        if self.meaning().is_some() {
            self.emit_marked(self.meaning(), mark, &cells.join(" — "));
        }
        self.use_label();
    }

    fn code(&mut self, code: &[&str]) {
        if let Some(lead) = self.lead.take().filter(|_| self.meaning() == Some(Meaning::Items(Role::Next))) {
            match code {
                [line] => self.emit(self.meaning(), &format!("{lead} `{}`", line.trim())),
                _ => self.emit(self.meaning(), lead.trim_end_matches(':')),
            }
        }
    }

    fn nested(&mut self, meaning: Option<Meaning>, lines: &[&str]) {
        if self.depth < DEPTH_LIMIT && !lines.is_empty() {
            ItemReader::new(self.draft, meaning, self.depth + 1).read(&lines.join("\n"));
        }
    }

    fn use_label(&mut self) {
        self.label = self.label.map(|(meaning, _)| (meaning, true));
    }

    /// A lead that introduced nothing was a statement.
    fn end_label(&mut self) {
        if let Some(lead) = self.lead.take().filter(|lead| lead.contains(' ')) {
            self.emit(self.meaning(), lead.trim_end_matches(':'));
        }
        self.label = None;
    }

    /// What a label means here. Under "What failed", `Goal:` is part of the statement.
    fn label_meaning(&self, name: &str, text: &str) -> Option<Meaning> {
        // A short label with nothing after it is as good as a heading.
        let is_heading = text.is_empty() && name.split_whitespace().count() <= 4;
        let look_up = if is_heading { vocabulary::of_heading } else { vocabulary::of_name };
        let meaning = self.vocabulary(|kind| look_up(name, kind))?;
        let is_header = self.depth == 0 && self.headings.iter().all(|(level, _)| *level == 1);
        let applies = match (meaning, self.section()) {
            (Meaning::Field(_), section) => is_header || matches!(section, None | Some(Meaning::State)),
            (Meaning::Items(Role::Goal), _) if self.kind() == Kind::Plan && self.has_goal() => false,
            (Meaning::Prose | Meaning::Files, Some(Meaning::Items(_) | Meaning::State)) => false,
            (_, None | Some(Meaning::State | Meaning::Prose | Meaning::Files)) => true,
            (Meaning::Items(Role::Goal), Some(section)) if section != meaning => false,
            _ if self.kind() == Kind::Ledger => true,
            _ if self.draft.is_own => false,
            (Meaning::Items(Role::Question) | Meaning::Answered, Some(Meaning::Items(Role::Question))) => {
                true
            }
            (_, Some(section)) => {
                section == meaning || matches!(section, Meaning::Items(Role::Goal | Role::Now | Role::Next))
            }
        };
        applies.then_some(meaning)
    }

    fn has_goal(&self) -> bool {
        self.draft.note.items.iter().take(50).any(|item| item.role == Role::Goal)
    }

    fn has_progress(&self) -> bool {
        matches!(self.kind(), Kind::Handoff | Kind::Ledger | Kind::Session | Kind::Work)
    }

    fn is_about_progress(&self) -> bool {
        matches!(self.meaning(), Some(Meaning::State | Meaning::Items(Role::Goal | Role::Now | Role::Next)))
    }

    fn emit(&mut self, meaning: Option<Meaning>, text: &str) {
        let (mark, unmarked) = split_mark(text.trim());
        // Outside a list of tasks, a tick emoji says "good" rather than "done".
        let is_task = text.starts_with('[') || self.is_about_progress();
        self.emit_marked(meaning, mark.filter(|_| is_task), unmarked);
    }

    fn emit_marked(&mut self, meaning: Option<Meaning>, mark: Option<Checkbox>, text: &str) {
        let (mut role, mut state) = match meaning {
            Some(Meaning::Items(role)) => (Some(role), State::Open),
            Some(Meaning::State) => (Some(Role::Now), State::Open),
            Some(Meaning::Answered) => (Some(Role::Question), State::Closed),
            Some(Meaning::Files) => return self.draft.add_file(text),
            Some(Meaning::Field("tags")) => return self.draft.add_tags(&text.into()),
            Some(Meaning::Field(name)) => {
                self.draft.set(name, text.trim_matches(['`', '*', ' ']));
                ((name == "status" && self.has_progress()).then_some(Role::Now), State::Open)
            }
            Some(Meaning::Prose) if mark.is_some() && self.kind() != Kind::Plan => return,
            Some(Meaning::Prose) | None => (None, State::Open),
        };
        let is_task = matches!(role, None | Some(Role::Goal | Role::Done | Role::Now | Role::Next));
        match mark {
            Some(Checkbox::Ticked) if matches!(role, Some(Role::Question | Role::Blocker)) => {
                state = State::Closed
            }
            Some(_) if !is_task => {}
            Some(_) if !self.has_progress() && self.kind() != Kind::Plan => return,
            Some(Checkbox::Ticked) => role = Some(Role::Done),
            Some(Checkbox::Current) => role = Some(Role::Now),
            Some(Checkbox::Problem) => role = Some(Role::Blocker),
            // Most plans are carried out with no box ever ticked.
            Some(Checkbox::Unticked) if self.kind() == Kind::Plan => return,
            Some(Checkbox::Unticked) if meaning != Some(Meaning::Items(Role::Now)) => role = Some(Role::Next),
            _ => {}
        }
        let Some(role) = role else { return };
        let (struck, text) = split_struck(text);
        let state = struck.unwrap_or(state);
        match serde_json::from_str(text).ok().filter(|_| self.draft.is_own) {
            Some(literal) => self.draft.add_exactly(role, state, literal),
            None => self.draft.add(role, state, text),
        }
        if role == Role::Done && !self.draft.is_own && text.starts_with('`') && text.contains('/') {
            self.draft.add_file(text);
        }
    }
}

fn has_box(line: &str) -> bool {
    blocks::bullet(line.trim()).is_some_and(|text| text.starts_with('[') && split_mark(text).0.is_some())
}

/// `**Goal:** text`, `**Goal**: text`, `Goal (and why): text` or `状态：text` as the name and the text.
fn split_label(line: &str) -> Option<(&str, &str)> {
    let (at, colon) = line.char_indices().take(60).find(|(_, c)| matches!(c, ':' | '：'))?;
    let (name, rest) = (&line[..at], &line[at + colon.len_utf8()..]);
    let rest = rest
        .strip_prefix("**")
        .or(rest.strip_prefix("__"))
        .filter(|_| name.starts_with(['*', '_']))
        .unwrap_or(rest);
    let is_spaced = colon != ':' || rest.is_empty() || rest.starts_with(char::is_whitespace);
    (is_spaced && !name.contains(['`', '"', '~'])).then(|| (name, rest.trim()))
}

/// Text that is struck through is closed.
fn split_struck(text: &str) -> (Option<State>, &str) {
    match text.strip_prefix("~~").and_then(|text| text.rsplit_once("~~")) {
        Some((struck, SUPERSEDED)) => (Some(State::Superseded), struck),
        Some((struck, "")) => (Some(State::Closed), struck),
        Some(_) => (Some(State::Closed), text),
        None => (None, text),
    }
}
