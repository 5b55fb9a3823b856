//! `ctx pack`.

use std::io::{Read, Write};
use std::num::NonZeroUsize;
use std::str::FromStr;

use anyhow::{Context, Result};
use ctx_core::base::{files, scope};
use ctx_core::view::pack::{self, Format, Method, Packer, Pin, Request, Size, Task, template};
use ctx_core::{Env, Workspace};
use ctx_text::text;

use crate::out;
use crate::waiting;

/// How much is kept from each end of a long log.
const INPUT_END_BYTES: usize = 512 << 10;

#[derive(clap::Subcommand)]
pub enum Command {
    Pack(PackArgs),
}

/// Gather the code that a task needs, within a budget of tokens
#[derive(clap::Args)]
#[command(after_help = "Example:
  ctx pack \"add email validation to the signup form\"
  ctx pack --budget quick --file src/signup.ts:10-80
  pytest 2>&1 | ctx pack -")]
pub struct PackArgs {
    /// The task, with any names, paths or stack traces; - reads it from stdin
    text: Vec<String>,
    /// A number of tokens, quick (2,000), standard (10,000, the default) or deep (25,000)
    #[arg(long, value_name = "SIZE")]
    budget: Option<Size>,
    /// One page of a pack that is too long for an agent's shell, or all [default: 1 for an agent, else all]
    #[arg(long, value_name = "NUMBER")]
    page: Option<Pages>,
    /// xml, json or markdown
    #[arg(long, default_value_t)]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Pin a file, some of its lines, or a folder
    #[arg(long, value_name = "PATH[:A-B]")]
    file: Vec<Pin>,
    /// Choose only among the files that match
    #[arg(long)]
    glob: Vec<String>,
    /// Leave out the files that match
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// codegraph, heuristic or manual [default: by what is given]
    #[arg(long)]
    method: Option<Method>,
    /// Pack for a beads issue
    #[arg(long, value_name = "ID")]
    bead: Option<String>,
    /// Pack for a work item
    #[arg(long, value_name = "ID", conflicts_with = "bead")]
    work: Option<String>,
    /// Start from a saved template
    #[arg(long, value_name = "NAME")]
    template: Option<String>,
    /// Also save the request as a template
    #[arg(long, value_name = "NAME")]
    save_template: Option<String>,
    /// List the saved templates
    #[arg(long, group = "instead")]
    templates: bool,
    /// List the files that are never packed, with the reason
    #[arg(long, group = "instead")]
    skipped: bool,
    /// Print the signals behind the ranking, as JSON
    #[arg(long, group = "instead")]
    explain: bool,
    /// Choose the files in a full-screen editor first
    #[arg(long, conflicts_with = "instead")]
    edit: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Pages {
    All,
    One(NonZeroUsize),
}

impl FromStr for Pages {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "all" => Ok(Self::All),
            number => number.parse().map(Self::One).map_err(|_| "give a number from 1 up, or all"),
        }
    }
}

pub fn run(Command::Pack(args): Command, env: &Env) -> Result<()> {
    let workspace = Workspace::open(env)?;
    let request = args.request(&workspace)?;
    let as_json = request.format == Format::Json;
    if args.templates {
        return list_templates(&workspace, as_json);
    } else if args.skipped {
        return list_skipped(&workspace, as_json);
    } else if args.explain {
        return out::line(serde_json::to_string(&open(&workspace)?.explain(&request)?)?);
    }
    let edited = if args.edit { super::ui::edit_pack(&workspace, request)? } else { Some(request) };
    let Some(request) = edited else { return Ok(()) };
    let packer = open(&workspace)?;
    let pack = packer.build_and_keep(&request)?;
    packer.close_before_exit();
    if let Some(name) = &args.save_template {
        let path = template::save(&workspace, name, &request)?;
        out::note(format_args!("Saved {}", workspace.relative(&path)));
    }
    if pack.files.is_empty() && pack.left_out.is_empty() {
        out::note(match pack.truncated {
            true => "Nothing fits. Give a larger --budget.",
            false => "Nothing matches. Use words from the code, or name files with --file or --glob.",
        });
    }
    let pack = match args.pages(env) {
        Pages::All => pack,
        Pages::One(number) => pack.into_page(number.get(), request.format, |next| {
            format!("For the next, run the same command with --page {next}")
        })?,
    };
    Ok(std::io::stdout().write_all(pack.render(request.format).as_bytes())?)
}

fn open(workspace: &Workspace) -> Result<Packer> {
    waiting::indexing(|progress| Packer::open_reporting(workspace, progress))
}

impl PackArgs {
    fn pages(&self, env: &Env) -> Pages {
        self.page.unwrap_or(if scope::is_agent(env) { Pages::One(NonZeroUsize::MIN) } else { Pages::All })
    }

    /// The template, if there is one, with the arguments on top.
    fn request(&self, workspace: &Workspace) -> Result<Request> {
        let saved = self.template.as_ref().map(|name| template::load(workspace, name)).transpose()?;
        let mut request = saved.unwrap_or_default();
        request.query = format!("{}\n{}", self.task_text()?, request.query).trim().to_owned();
        request.task = self.bead.clone().map(Task::Bead).or(self.work.clone().map(Task::Work));
        // A budget that nobody chose gives way, so that one call is enough.
        if self.budget.is_none()
            && request.budget == Size::default()
            && self.pages(&workspace.env) != Pages::All
        {
            request.most_bytes = Some(pack::PAGE_BYTES);
        }
        request.budget = self.budget.unwrap_or(request.budget);
        request.format = if self.json { Format::Json } else { self.format };
        request.method = self.method.or(request.method);
        request.files.extend(self.file.iter().map(|pin| pin.clone().from_working_folder(workspace)));
        request.globs.extend(self.glob.iter().cloned());
        request.exclude.extend(self.exclude.iter().cloned());
        Ok(request)
    }

    fn task_text(&self) -> Result<String> {
        if self.text != ["-"] {
            return Ok(self.text.join(" "));
        }
        let (mut input, mut bytes) = (std::io::stdin().lock(), Vec::new());
        let mut read_more =
            |bytes: &mut Vec<u8>| input.by_ref().take(INPUT_END_BYTES as u64).read_to_end(bytes);
        while read_more(&mut bytes).context("cannot read the task from stdin")? > 0 {
            if bytes.len() > 2 * INPUT_END_BYTES {
                bytes.drain(INPUT_END_BYTES..bytes.len() - INPUT_END_BYTES);
            }
        }
        Ok(files::decode(&bytes))
    }
}

fn list_templates(workspace: &Workspace, as_json: bool) -> Result<()> {
    let names = template::names(workspace);
    if as_json {
        return out::json(&names);
    }
    if names.is_empty() {
        out::note("No templates yet. Add --save-template NAME to a pack command.");
    }
    names.iter().try_for_each(out::line)
}

fn list_skipped(workspace: &Workspace, as_json: bool) -> Result<()> {
    let worktree = scope::for_agent(workspace).worktree();
    let index =
        waiting::indexing(|progress| ctx_code::index::CodeIndex::open_reporting(&worktree, progress))?;
    if as_json {
        return out::json(&index.skipped());
    }
    if index.skipped().is_empty() {
        out::note("Only ignored files are left out.");
    }
    let line = |file: &ctx_code::index::Skipped| {
        format!("{} {}", text::summary(&file.path, 300), file.reason.explain())
    };
    index.skipped().iter().map(line).try_for_each(out::line)
}
