//! Reasons why a new name would break the code.

use anyhow::{Result, bail, ensure};
use ctx_syntax::{Occurrence, Setting, Term};

use crate::graph::evaluate::{Space, Value};
use crate::graph::paths::folder_of;
use crate::graph::{Family, Graph, SymbolId, shown};
use crate::index::FileId;

const MAX_NAME_BYTES: usize = 200;

pub(super) fn check_name(graph: &Graph, targets: &[SymbolId], new: &str) -> Result<()> {
    let (home, old) = (targets[0].file, &graph.symbol(targets[0]).name);
    ensure!(new.len() <= MAX_NAME_BYTES, "the new name is longer than {MAX_NAME_BYTES} bytes");
    let bare = match graph.index.file(home).language {
        Some(ctx_syntax::Language::Ruby) => new.strip_suffix(['?', '!']).unwrap_or(new),
        _ => new.strip_prefix('#').filter(|_| old.starts_with('#')).unwrap_or(new),
    };
    let is_name =
        ctx_syntax::is_identifier(bare) && (graph.family(home) == Family::Script || !new.contains('$'));
    ensure!(
        is_name,
        "`{}` is not a name; give the new name alone, in letters, digits and underscores",
        shown(new)
    );
    ensure!(new != old, "it is already called `{new}`");
    if let Some(language) = graph.index.file(home).language {
        ensure!(!language.reserves(new), "`{new}` is reserved in {}; choose another name", language.name());
    }
    for &id in targets {
        let symbol = graph.symbol(id);
        let has_foreign_trait = graph.family(home) == Family::Rust
            && symbol.contract.is_some()
            && graph.overridden_by(id).is_empty();
        ensure!(
            !has_foreign_trait,
            "`{old}` gets its name from a trait outside this repository, so it cannot be renamed"
        );
        let is_special = (old.starts_with("__") && old.ends_with("__"))
            || (old == "constructor" && symbol.owner.is_some());
        ensure!(!is_special, "the language gives `{old}` its name, so it cannot be renamed");
    }
    check_scopes(graph, targets, new)
}

fn check_scopes(graph: &Graph, targets: &[SymbolId], new: &str) -> Result<()> {
    // The graph's memos are keyed by text that the index owns. A name that no file has cannot clash.
    let known = graph.index.files_mentioning(new).into_iter().find_map(|file| {
        let outline = graph.outline(file);
        outline
            .names
            .iter()
            .chain(outline.symbols.iter().map(|symbol| &symbol.name))
            .find(|name| *name == new)
    });
    let Some(new) = known else { return Ok(()) };
    for &id in targets {
        let symbol = graph.symbol(id);
        let taken = match graph.owner(id) {
            Some(owner) => {
                let below = graph.named(new, graph.definers(new, id.file)).into_iter();
                let mut below = below
                    .filter(|other| graph.owner(*other).is_some_and(|class| graph.inherits(class, owner)));
                graph.type_member(owner, new, Space::Callee).or_else(|| below.next().map(Value::Symbol))
            }
            None if symbol.local || symbol.owner.is_some() => {
                let mut siblings = graph.symbols_in(id.file);
                siblings
                    .find(|(_, other)| other.name == *new && other.parent == symbol.parent)
                    .map(|(id, _)| Value::Symbol(id))
            }
            None => graph.free_name(id.file, symbol.module, new, Space::Value),
        };
        match taken {
            Some(Value::Symbol(other)) => {
                bail!(
                    "`{new}` is already defined at {}:{}; choose another name",
                    shown(graph.path(other.file)),
                    graph.symbol(other).line
                )
            }
            Some(_) => bail!(
                "`{new}` already means something in {}; choose another name",
                shown(graph.path(id.file))
            ),
            None => {}
        }
    }
    Ok(())
}

/// Checks a file as it would be after the rename.
pub(super) fn check_file(
    graph: &Graph,
    targets: &[SymbolId],
    file: FileId,
    replacements: &[(Occurrence, String)],
    new: &str,
    new_text: &str,
) -> Result<()> {
    let (outline, path, target) = (graph.outline(file), shown(graph.path(file)), graph.symbol(targets[0]));
    let is_elsewhere = targets.iter().all(|id| folder_of(graph.path(id.file)) != folder_of(graph.path(file)));
    let is_hidden = graph.family(file) == Family::Go && is_elsewhere && !new.starts_with(char::is_uppercase);
    ensure!(
        !is_hidden,
        "{path} uses it from another package, so the new name must begin with a capital letter"
    );

    let is_renamed =
        |line, column| replacements.iter().any(|(site, _)| (site.line, site.column) == (line, column));
    let is_bare = |term| matches!(outline.term(term), Term::Name(..) | Term::Within(..) | Term::Symbol(_));
    let in_scope = targets.iter().any(|id| id.file == file)
        || outline.references.iter().any(|found| is_renamed(found.line, found.column) && is_bare(found.term));
    if in_scope && target.owner.is_none() {
        let uses =
            outline.references.iter().filter(|found| outline.name(found.name) == new && is_bare(found.term));
        let imports = outline.imports.iter().filter(|import| import.name == new).map(|import| import.line);
        let symbols = outline.symbols.iter().filter(|symbol| symbol.name == new && symbol.owner.is_none());
        if let Some(line) =
            uses.map(|found| found.line).chain(imports).chain(symbols.map(|symbol| symbol.line)).next()
        {
            bail!("`{new}` already means something else at {path}:{line}; choose another name");
        }
    }

    let Some(language) = graph.index.file(file).language else { return Ok(()) };
    let after = ctx_syntax::occurrences(language, new_text, new);
    let mut growth = 0;
    for (site, text) in replacements {
        let offset = site.offset.wrapping_add_signed(growth) + text.len() - new.len();
        growth += text.len() as isize - target.name.len() as isize;
        let is_captured = site.setting != Setting::Local
            && after.iter().any(|now| now.offset == offset && now.setting == Setting::Local);
        ensure!(
            !is_captured,
            "a local variable `{new}` would hide it at {path}:{}; choose another name",
            site.line
        );
    }
    Ok(())
}
