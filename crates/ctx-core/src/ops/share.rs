//! Takes a note out of its privacy: to the user's other projects, or into the repository.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ctx_text::redact::redact;
use ctx_text::text;

use crate::base::{files, ids};
use crate::index::cache::{Found, Index};
use crate::index::titles::Titles;
use crate::state::digest;
use crate::state::standing::Standing;
use crate::store::note::{self, Kind, Note, Role};
use crate::store::outbox;
use crate::store::records::{self, Records, Verdict};
use crate::store::thread::{Thread, ledger};
use crate::view::brief;
use crate::{Env, Workspace};

#[derive(Debug)]
pub struct Shared {
    /// The copy. `fields["origin"]` names the project that it came from.
    pub note: Note,
    /// Whether [`publish`] would have something to put in the repository.
    pub can_publish: bool,
}

#[derive(Debug)]
pub struct Published {
    pub id: String,
    /// Where the note is now, if it was moved.
    pub path: Option<PathBuf>,
    pub records: usize,
}

/// Copies a note or an item to the shared scope. Sharing it again brings the copy up to date.
pub fn share(workspace: &Workspace, reference: &str) -> Result<Shared> {
    let found = find(workspace, reference)?;
    let can_publish = workspace.project.is_some()
        && (movable_to(workspace, &found).is_some() || !private_verdicts(workspace, &found).is_empty());
    let Found { note: mut source, item, origin } = found;
    // A conversation has no items, and nor has a ledger in which nobody wrote.
    if source.path.starts_with(ledger::folder(workspace))
        && let Some(thread) = Thread::load(workspace, &source.id)?
    {
        let standing = Standing::of(workspace, &thread)?;
        (source.title, source.stream) = (Titles::new(workspace).of(&standing), None);
        source.text = if standing.written.is_empty() {
            brief::talk(&standing.digest, brief::LIMIT).join("\n")
        } else {
            String::new()
        };
        source.items = standing.written;
    } else if source.kind == Kind::Session {
        source.text = brief::talk(&digest::of_conversation(workspace, &source.id)?, brief::LIMIT).join("\n");
    }
    let source_id = item.as_ref().map_or(&source.id, |item| &item.id).clone();
    let mut copy = Note {
        id: copy_id(workspace, &source_id),
        kind: match (item.as_ref().map(|item| item.role), source.kind) {
            (Some(Role::Decision), _) => Kind::Decision,
            // Elsewhere a rule is advice, until the user accepts it there.
            (Some(_), _) | (None, Kind::Rule) => Kind::Learning,
            (None, Kind::Session | Kind::Ledger) => Kind::Handoff,
            (None, kind) => kind,
        },
        title: item.as_ref().map_or_else(|| source.title.clone(), |item| text::summary(&item.text, 120)),
        date: source.date,
        outcome: source.outcome,

        stream: source.stream,
        tags: source.tags,
        fields: [("origin".to_owned(), origin), ("source".to_owned(), source_id)].into(),
        ..Note::default()
    };
    // Items carry their states and lose nothing of ctx's own files; in other Markdown the prose matters too.
    let is_own_handoff = source.kind == Kind::Handoff && source.fields.contains_key("ctx");
    let is_yaml = source.path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
    match item {
        Some(item) => copy.items = vec![item],
        None if !source.items.is_empty() && (source.text.is_empty() || is_yaml || is_own_handoff) => {
            copy.items = source.items
        }
        None => copy.text = source.text,
    }
    ensure!(!copy.items.is_empty() || !copy.text.is_empty(), "{reference} holds nothing to share");
    copy.path =
        note::private_folder(&workspace.env.shared_store(), copy.kind).join(format!("{}.md", copy.id));
    outbox::save(workspace, &copy.path, &note::render(&copy))?;
    Ok(Shared { note: copy, can_publish })
}

pub(crate) fn copy_id(workspace: &Workspace, source: &str) -> String {
    ids::hash(&["shared", workspace.id(), source])
}

/// Every note of the shared scope. `fields["source"]` is the id of what it was copied from.
pub(crate) fn copies(env: &Env) -> Result<Vec<Note>> {
    let paths =
        walkdir::WalkDir::new(env.shared_store()).into_iter().flatten().map(|entry| entry.into_path());
    let paths = paths.filter(|path| path.is_file() && path.extension().is_some_and(|found| found == "md"));
    let read = |path: PathBuf| {
        let (id, text) = (path.file_stem().unwrap_or_default().to_string_lossy(), files::read_text(&path)?);
        Ok(note::parse(&id, Kind::Learning, &path, &text.unwrap_or_default()))
    };
    paths.map(read).collect()
}

/// Moves a private handoff, plan or work item into the repository, and copies there the private verdicts on it.
pub fn publish(workspace: &Workspace, reference: &str) -> Result<Published> {
    ensure!(
        workspace.project.is_some(),
        "this folder is in no project, so there is no repository to put it in"
    );
    let found = find(workspace, reference)?;
    let (folder, verdicts) = (movable_to(workspace, &found), private_verdicts(workspace, &found));
    if folder.is_none() && verdicts.is_empty() {
        match found.note.path.starts_with(&workspace.env.store) {
            true => bail!(
                "only a whole handoff, plan or work item can go in the repository; see `ctx handoff create`"
            ),
            false => bail!("{} is in the repository already", workspace.relative(&found.note.path)),
        }
    }
    let from = &found.note.path;
    let moved = folder.map(|folder| -> Result<_> {
        let to =
            files::inside(&workspace.root, PathBuf::from(folder).join(from.file_name().unwrap_or_default()))?;
        let text = files::read_text(from)?.with_context(|| format!("{} is gone", from.display()))?;
        let text = without_conversation(&text);
        // An id that came from the old path has to be written down.
        crate::ops::share::move_file(
            workspace,
            from,
            &to,
            &note::set_field(&redact(&text), "id", &found.note.id),
        )?;
        Ok(to)
    });
    let path = moved.transpose()?;
    for (target, verdict) in &verdicts {
        records::save(workspace, target, verdict.clone(), true)?;
    }
    Ok(Published { id: found.note.id, path, records: verdicts.len() })
}

/// A private handoff quotes what the user typed, which they have not agreed to put in the repository.
fn without_conversation(text: &str) -> String {
    let cut = || {
        let (before, section) = text.split_once(&format!("\n## {}\n\n", note::SAID))?;
        let (fence, quoted) = section.split_once('\n').filter(|(fence, _)| fence.starts_with("```"))?;
        Some(before.to_owned() + quoted.split_once(&format!("\n{fence}\n"))?.1)
    };
    cut().unwrap_or_else(|| text.to_owned())
}

fn find(workspace: &Workspace, reference: &str) -> Result<Found> {
    if let Some(found) = Index::current(workspace)?.find(reference)? {
        return Ok(found);
    }
    if let Some(personal) = Index::open_personal(workspace)? {
        personal.refresh()?;
        if let Some(found) = personal.find(reference)? {
            bail!("{reference} is in the {} scope, which every project sees already", found.origin);
        }
    }
    bail!("no note or item in {} has the id or path {reference}; find one with `ctx query`", workspace.name())
}

fn movable_to(workspace: &Workspace, found: &Found) -> Option<&'static str> {
    crate::store::note::repo_folder(found.note.kind)
        .filter(|_| found.item.is_none() && found.note.path.starts_with(workspace.store()))
}

/// A person's verdicts that the repository lacks, on a note that is there or is about to be.
fn private_verdicts(workspace: &Workspace, found: &Found) -> Vec<(String, Verdict)> {
    if found.note.path.starts_with(&workspace.env.store) && movable_to(workspace, found).is_none() {
        return Vec::new();
    }
    let records = Records::load(workspace);
    let targets = match &found.item {
        Some(item) => vec![&item.id],
        None => found.note.items.iter().map(|item| &item.id).chain([&found.note.id]).collect(),
    };
    let shared_folder = records::folders(workspace).into_iter().nth(1).unwrap_or_default();
    let shared = files::list(&shared_folder, "json").into_iter().filter(|path| !path.is_symlink());
    let shared: Vec<records::Record> = shared.filter_map(|path| files::read_json(&path).ok()?).collect();
    let latest = |target: &String| {
        let verdict =
            records.of(target).rfind(|verdict| !matches!(verdict, Verdict::InferredOutcome { .. }))?;
        let is_shared = shared.iter().any(|record| record.target == *target && record.verdict == *verdict);
        (!is_shared).then(|| (target.clone(), verdict.clone()))
    };
    targets.into_iter().filter_map(latest).collect()
}

/// Moves a file, also to another disk. If the old one cannot be removed, the new one does not stay.
pub(super) fn move_file(workspace: &Workspace, from: &Path, to: &Path, text: &str) -> Result<()> {
    anyhow::ensure!(to.symlink_metadata().is_err(), "{} exists already", to.display());
    workspace.replace(to, text)?;
    std::fs::remove_file(from).or_else(|error| {
        std::fs::remove_file(to)?;
        Err(anyhow::Error::new(error).context(format!("cannot move {}", from.display())))
    })
}
