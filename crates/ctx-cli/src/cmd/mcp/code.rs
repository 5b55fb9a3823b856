//! The tools that read the worktree's code.

use anyhow::{Result, ensure};
use ctx_code::graph::change::{self, Site};
use ctx_code::graph::impact::{self, Options, Subject};
use ctx_code::graph::search::{Hit, Query, search};
use ctx_code::graph::{Graph, relocate};
use ctx_code::index::CodeIndex;
use ctx_core::Workspace;
use ctx_core::base::files;
use ctx_core::base::project::Registry;
use ctx_core::index::model;
use ctx_core::view::pack::{self, Format, Request, Size, Task};
use ctx_text::text;

use super::tool::Shape::{Count, RequiredText, Text, Texts};
use super::tool::{Arguments, Parameter, Tool};

const LARGEST_PATCH: usize = 40_000;
const USUAL_PACK: Size = Size(4_000);

pub const PACK: Tool = Tool {
    name: "pack",
    description: "Get the code a task needs in one call: ranked excerpts, signatures and related notes.",
    parameters: &[
        Parameter("task", Text, "With any names, paths or stack traces"),
        Parameter("files", Texts, "Must include: PATH or PATH:10-80"),
        Parameter("work", Text, "Work item or bead id"),
        Parameter("budget", Count, "Tokens, default 4000"),
        Parameter("page", Count, ""),
    ],
    writes: false,
    run: pack,
};

fn pack(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    ensure_holds_no_project(workspace)?;
    let budget = arguments.parsed("budget")?;
    let request = Request {
        query: arguments.owned("task").unwrap_or_default(),
        task: arguments.owned("work").map(Task::Work),
        budget: budget.unwrap_or(USUAL_PACK),
        most_bytes: budget.is_none().then_some(pack::PAGE_BYTES),
        files: arguments.texts("files").iter().map(|pin| pin.parse()).collect::<Result<_>>()?,
        ..Request::default()
    };
    let pack = pack::build(workspace, &request)?;
    Ok(match (pack.files.is_empty() && pack.left_out.is_empty() && pack.notes.is_empty(), pack.truncated) {
        (true, true) => "Nothing fits. Give a larger `budget`.".to_owned(),
        (true, false) => "Nothing matches. Use words from the code, or name `files`.".to_owned(),
        // A pack has a wrapper of its own, which the code in it cannot close.
        (false, _) => {
            let how_to_get = |next| format!("For the next, make the same call with `page`: {next}");
            pack.into_page(arguments.count("page", 1, usize::MAX)?, Format::Xml, how_to_get)?
                .render(Format::Xml)
        }
    })
}

pub const SYMBOLS: Tool = Tool {
    name: "symbols",
    description: "Find definitions by name or by what they do.",
    parameters: &[Parameter("query", RequiredText, ""), Parameter("limit", Count, "")],
    writes: false,
    run: symbols,
};

fn symbols(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    ensure_holds_no_project(workspace)?;
    let query =
        Query { text: arguments.required("query"), limit: arguments.count("limit", 8, 50)?, kinds: &[] };
    let hits = search(&Graph::new(&CodeIndex::open(&workspace.worktree())?), &query, || {
        model::open(workspace).ok()
    })?;
    if hits.is_empty() {
        return Ok("No definition matches. Try other words, or a part of the name.".to_owned());
    }
    let entry = |Hit { definition, .. }: &Hit| {
        let place = format!("{}:{}", text::one_line(&definition.file_path), definition.line);
        let about = definition.documentation.iter().map(|about| format!("\n  {}", text::summary(about, 120)));
        let (name, signature) = (definition.qualified_name(), &definition.signature);
        format!("{place} {name}: {signature}{}", about.collect::<String>())
    };
    Ok(text::framed("code", &hits.iter().map(entry).collect::<Vec<_>>().join("\n")))
}

pub const IMPACT: Tool = Tool {
    name: "impact",
    description: "List the callers, files and tests affected by a symbol or file; with no target, by the diff.",
    parameters: &[
        Parameter("target", Text, "NAME, TYPE.NAME, PATH or PATH:LINE"),
        Parameter("base", Text, "Revision to diff against"),
        Parameter("depth", Count, ""),
        Parameter("limit", Count, ""),
    ],
    writes: false,
    run: affected,
};

fn affected(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    ensure_holds_no_project(workspace)?;
    let subject = match arguments.text("target") {
        Some(target) => {
            ensure!(arguments.text("base").is_none(), "give `target` or `base`, not both");
            // Refused before it is looked for, so that the answer does not tell what exists out there.
            files::inside(&workspace.root, target)?;
            Subject::Named(target)
        }
        None => Subject::Diff(arguments.text("base").unwrap_or("HEAD")),
    };
    let depth = arguments.parsed::<usize>("depth")?.map(|depth| depth.clamp(1, 10));
    let options = Options { depth, follow_guesses: true };
    let limit = arguments.count("limit", 30, 300)?;
    let impact = impact::impact(
        &Graph::new(&CodeIndex::open(&workspace.worktree())?),
        &workspace.worktree(),
        subject,
        options,
    )?;
    Ok(match impact.nodes.is_empty() {
        true => "No code has changed. Give a `target`, or a branch as `base`.".to_owned(),
        false => text::framed("code", &impact.tree(limit)),
    })
}

/// It changes no file: the tools run unasked, and an edit is for the agent's own permissions to allow.
pub const MOVE: Tool = Tool {
    name: "move",
    description: "Get a patch that moves a Python or JS/TS definition and fixes imports.",
    parameters: &[Parameter("symbol", RequiredText, ""), Parameter("file", RequiredText, "")],
    writes: false,
    run: moved,
};

fn moved(workspace: &Workspace, arguments: &Arguments) -> Result<String> {
    ensure_holds_no_project(workspace)?;
    let (symbol, file) = (arguments.required("symbol"), arguments.required("file"));
    files::inside(&workspace.root, symbol)?;
    let worktree = workspace.worktree();
    change::recover(&worktree, false)?;
    let request = relocate::Request { symbol, file, include: &[], skip: &[] };
    let change = relocate::plan(&Graph::new(&CodeIndex::open(&worktree)?), &worktree, &request)?.change;
    let doubt = |site: &Site| {
        format!(
            "Doubtful: {}:{} {} ({})\n",
            site.file_path,
            site.line,
            site.text,
            site.reason.unwrap_or_default()
        )
    };
    let doubts: String = change.doubtful.iter().map(doubt).collect();
    let patch = match change.patch_is_redacted || change.patch.len() > LARGEST_PATCH {
        true => "The patch is too large to show, or has a secret in it.",
        false => &change.patch,
    };
    let answer = text::framed("code", &format!("{doubts}{patch}"));
    Ok(format!("{answer}\nNothing was changed. `ctx move SYMBOL FILE --apply` makes the change."))
}

/// Some clients start a server in the home folder or in `/`, where "the code here" would be every project's.
fn ensure_holds_no_project(workspace: &Workspace) -> Result<()> {
    if workspace.project.is_some() {
        return Ok(());
    }
    let env = &workspace.env;
    let projects = Registry::load(env)?.projects.into_iter().map(|project| project.root);
    let mut private = projects.chain([env.user_home.clone(), env.store.clone()]);
    ensure!(
        !private.any(|folder| folder.canonicalize().is_ok_and(|folder| folder.starts_with(&workspace.root))),
        "{} is in no project and may hold others; the user can start the server with `ctx mcp --folder PROJECT`",
        workspace.root.display()
    );
    Ok(())
}
