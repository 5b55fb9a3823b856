//! Turns a note's text into its fields and items.

use std::borrow::Cow;
use std::path::Path;

use chrono::NaiveTime;
use ctx_text::redact::redact;
use ctx_text::text;
use ctx_text::words::is_one_of;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::draft::{PartialNote, field_name};
use super::front::{self, Layout};
use super::{Kind, Note, Role, dates, markdown, status, vocabulary, yaml};

/// The lines around the part of a ledger that ctx generates.
pub const GENERATED: [&str; 2] = ["<!-- ctx:begin -->", "<!-- ctx:end -->"];
const TITLE_LIMIT: usize = 120;

/// Reads any text as a note, redacted. An id in the front matter wins over `id`.
pub fn parse(id: &str, kind: Kind, path: &Path, text: &str) -> Note {
    let text = redact(&clean(text)).into_owned();
    let layout = Layout::of(&text);
    let body = &text[layout.body..];
    let mut entries = layout.front.map_or_else(Vec::new, |front| yaml::entries(&text[front]));
    let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    let field = |entries: &[(String, _)], name: &str| {
        entries.iter().find(|(key, _)| field_name(key) == name).map(|(_, value)| yaml::flatten(value))
    };
    let is_own = field(&entries, "ctx").is_some();
    let is_yaml =
        !is_own && (is_one_of(extension, "yaml|yml") || front::is_yaml(body) || body.starts_with('{'));
    if is_yaml {
        entries.extend(yaml::entries(body));
    }

    let note = Note {
        id: field(&entries, "id").filter(|id| is_id(id)).unwrap_or_else(|| id.to_owned()),
        kind: field(&entries, "kind").filter(|_| is_own).and_then(|kind| kind.parse().ok()).unwrap_or(kind),
        title: field(&entries, "title").unwrap_or_default(),
        path: path.to_owned(),
        ..Note::default()
    };
    let mut draft = PartialNote::new(note, is_own);
    entries.iter().for_each(|(key, value)| draft.add_entry(key, value));
    if !is_yaml || draft.note.items.is_empty() {
        markdown::read(&mut draft, body);
    }

    let mut note = draft.note;
    if is_own && note.kind == Kind::Ledger {
        super::dateline::apply(&mut note, body);
    }
    lift_fields(&mut note, is_own);
    status::mark_stub(&mut note, body);
    status::close_finished_work(&mut note);
    if note.title.is_empty() {
        note.title = title(&note, body);
    }
    note.text = if note.kind == Kind::Memory { body.trim().to_owned() } else { text };
    note
}

/// Whether text from a file can serve as an id, which ends up in file names and commands.
pub fn is_id(id: &str) -> bool {
    (3..=80).contains(&id.len())
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// The text with one kind of line end and of accent, and without colour codes or ctx's generated block.
pub fn clean(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text.trim_start_matches('\u{feff}'));
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    if let Cow::Owned(printable) = text::printable(&text) {
        text = printable.into();
    }
    if !text.is_ascii() && !is_nfc(&text) {
        text = text.nfc().collect();
    }
    let marker = |marker: &'static str| {
        let at_line_start = |at: &usize| *at == 0 || text[..*at].ends_with('\n');
        text.match_indices(marker).map(|(at, _)| at).filter(at_line_start).collect::<Vec<_>>()
    };
    if let Some(&begin) = marker(GENERATED[0]).first() {
        let end = marker(GENERATED[1])
            .pop()
            .filter(|end| *end > begin)
            .map_or(text.len(), |end| end + GENERATED[1].len());
        text = [&text[..begin], &text[end..]].concat().into();
    }
    text
}

/// Moves the fields that a note has a place for out of `fields`.
fn lift_fields(note: &mut Note, is_own: bool) {
    let fields = &mut note.fields;
    fields.retain(|key, _| !matches!(key.as_str(), "id" | "kind" | "title"));
    if let Some(status) = fields.get_mut("status") {
        status.truncate(status.find(" # ").unwrap_or(status.len()));
    }
    note.outcome = fields.remove("outcome").and_then(|text| vocabulary::outcome(&text)).unwrap_or_default();
    note.branch = fields.remove("branch");
    note.thread = fields.remove("thread");
    note.continues = fields.remove("continues");
    let session = if is_own { None } else { fields.remove("session") };
    note.stream = session.or_else(|| fields.remove("topic")).or_else(|| ledger_name(&note.path));

    let created = fields.get("date").and_then(|text| dates::parse_date(text));
    // A date that reads two ways stays, for whoever knows when the file changed.
    fields.retain(|key, text| key != "date" || (created.is_none() && text.contains('/')));
    let updated = fields.get("updated").and_then(|text| dates::parse_date(text));
    let stated = if note.kind == Kind::Ledger { updated.or(created) } else { created.or(updated) };
    note.date = match (stated, dates::in_name(&note.path)) {
        // The name often has the time of day that orders one day's handoffs.
        (Some(day), Some(named))
            if !is_own && day == named.date_naive().and_time(NaiveTime::MIN).and_utc() =>
        {
            Some(named)
        }
        (stated, named) => stated.or(named),
    };
}

fn ledger_name(path: &Path) -> Option<String> {
    let name = path.file_stem()?.to_str()?.strip_prefix("CONTINUITY")?;
    name.split_once('-').map(|(_, name)| name.to_owned())
}

fn title(note: &Note, body: &str) -> String {
    let goal = note.items.iter().find(|item| item.role == Role::Goal).map(|goal| goal.text.as_str());
    let name = note.path.file_stem().and_then(|name| name.to_str()).filter(|_| note.kind != Kind::Memory);
    text::summary(goal.or(name).unwrap_or(body), TITLE_LIMIT)
}
