//! What the agent is told already: instruction files, accepted rules and memories.

use std::path::{Path, PathBuf};

use ctx_text::markdown::{self, Block};
use ctx_text::prose;
use ctx_text::redact::redact;

use super::negation::Sides;
use super::{rules, steps};
use crate::Workspace;
use crate::base::files;
use crate::base::host::Host;
use crate::store::memory;
use crate::store::note::{self, SIZE_LIMIT};

/// A shorter line was ended on purpose.
const WRAPPED: usize = 55;

pub struct Instruction {
    pub text: String,
    /// The id of the rule or memory; none for a file of the user's.
    pub id: Option<String>,
    pub path: PathBuf,
}

pub fn all(workspace: &Workspace) -> Vec<Instruction> {
    let rules = rules::load(workspace).unwrap_or_default();
    let rules: Vec<_> = rules.into_iter().filter(|rule| rule.retired.is_none()).collect();
    let mut instructions = Vec::new();
    let is_written = |path: &PathBuf| rules.iter().any(|rule| rule.owns(workspace, path));
    for path in instruction_files(workspace).into_iter().filter(|path| !is_written(path)) {
        let Ok(Some(text)) = files::read_text(&path) else { continue };
        let text = redact(&text).replace("**", "");
        let mut shuns = false;
        for line in unwrapped(note::body(&text)).iter().map(String::as_str) {
            // The entries under "Never:" say the opposite of their words.
            if line.starts_with('#') || (line.ends_with(':') && markdown::without_list_mark(line) == line) {
                shuns = steps::is_ban(line);
                continue;
            }
            let is_entry = shuns && markdown::without_list_mark(line) != line;
            let line = match is_entry && Sides::of(line).negated.is_empty() {
                true => format!("Never {}", markdown::without_list_mark(line)),
                false => line.to_owned(),
            };
            let said = |text: &str| Instruction { text: text.to_owned(), id: None, path: path.clone() };
            instructions.extend(prose::sentences(&line).into_iter().map(said));
        }
    }
    instructions.retain(|said| rules.iter().all(|rule| !rule.text.contains(&said.text)));
    instructions.extend(rules.into_iter().map(|rule| Instruction {
        text: rule.text,
        id: Some(rule.id),
        path: rule.note,
    }));
    let memories = memory::memories(workspace).into_iter();
    instructions.extend(memories.map(|note| Instruction {
        text: note.text,
        id: Some(note.id),
        path: note.path,
    }));
    instructions
}

/// The lines outside code, each with those that it was wrapped onto.
fn unwrapped(text: &str) -> Vec<String> {
    let (mut lines, mut may_go_on) = (Vec::<String>::new(), false);
    for line in markdown::outside_code(text) {
        match lines.last_mut() {
            Some(last) if may_go_on && line.block == Block::Text => last.extend([" ", line.text]),
            _ => lines.push(line.raw.trim_end().to_owned()),
        }
        may_go_on = matches!(line.block, Block::Text | Block::Item)
            && line.raw.len() >= WRAPPED
            && !line.text.ends_with(['.', ':']);
    }
    lines
}

fn instruction_files(workspace: &Workspace) -> Vec<PathBuf> {
    let (env, root) = (&workspace.env, &workspace.root);
    let under = |folder: PathBuf| {
        let entries = walkdir::WalkDir::new(folder).max_depth(4).sort_by_file_name().into_iter().flatten();
        entries
            .map(walkdir::DirEntry::into_path)
            .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
    };
    let named = Host::profiles().flat_map(|agent| agent.instructions).map(|name| root.join(name));
    // No agent loads `.ctx/rules`, and anybody may have written it, so it is not among them.
    let with_rules = || Host::ALL.iter().copied().filter(|host| host.profile().loads_rules);
    let rules = with_rules().flat_map(|host| under(root.join(host.profile().project_folder).join("rules")));
    let user =
        Host::ALL.iter().filter_map(|host| Some(env.home_of(*host).join(host.profile().user_instructions?)));
    let paths = named
        .chain(rules)
        .filter(|path| files::inside(root, path).is_ok())
        .chain(user)
        .chain(with_rules().flat_map(|host| under(env.home_of(host).join("rules"))));
    let is_readable =
        |path: &Path| path.metadata().is_ok_and(|found| found.is_file() && found.len() <= SIZE_LIMIT);
    let mut seen = std::collections::HashSet::new();
    paths.filter(|path| is_readable(path) && seen.insert(path.canonicalize().ok())).collect()
}
