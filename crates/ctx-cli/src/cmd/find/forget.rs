use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use ctx_core::Workspace;
use ctx_core::ops::forget::{self, string};
use ctx_text::text;
use serde_json::json;

use crate::out;
use crate::waiting::{reading, spinning};

/// Erase a note, a conversation, an item or a string for good
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx show 3f9a --items\n  ctx forget 7c01d2\n  ctx forget --text hunter2")]
pub struct ForgetArgs {
    /// An id, the start of one, or a note's path
    #[arg(required_unless_present = "text")]
    id: Option<String>,
    /// List where this string is stored, in every project, and erase it there
    #[arg(long, value_name = "STRING", conflicts_with = "id", allow_hyphen_values = true)]
    text: Option<String>,
    /// Erase the string without asking
    #[arg(long, short)]
    yes: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: ForgetArgs, workspace: &Workspace) -> Result<()> {
    if let Some(text) = &args.text {
        return erase_string(&args, text, workspace);
    }
    let forgotten = reading(|| forget::forget(workspace, &args.id.unwrap_or_default()))?;
    if args.json {
        return out::json(&forgotten);
    }
    let mut lines = vec![format!("Forgot {} {}.", forgotten.what, forgotten.id)];
    let mut list = |words: &str, ids: &[String]| {
        lines.extend((!ids.is_empty()).then(|| format!("{words} {}.", ids.join(", "))));
    };
    list("Also erased its copies in", &forgotten.copies);
    list("The same words are still in", &forgotten.also_in);
    list("Some of its words are still in", &forgotten.partly_in);
    let hidden = forgotten.hidden_in.iter().map(|path| ("It", path));
    for (what, path) in hidden.chain(forgotten.copies_hidden_in.iter().map(|path| ("A copy", path))) {
        let path = workspace.relative(path);
        lines.push(format!("{what} is only hidden: {path} still has the text, and so may git's history."));
    }
    if !forgotten.also_in.is_empty() || !forgotten.partly_in.is_empty() {
        lines.push(
            "See them with `ctx show ID`. `ctx forget --text STRING` erases a string everywhere.".to_owned(),
        );
    }
    if forgotten.stops_recording {
        lines.push(
            "Its conversation is still open, and no more of it is recorded. Recording starts again with /clear or a new one."
                .to_owned(),
        );
    }
    out::line(text::printable(&lines.join("\n")))
}

fn erase_string(args: &ForgetArgs, string: &str, workspace: &Workspace) -> Result<()> {
    let list = |heading: &str, paths: &BTreeSet<PathBuf>| {
        if paths.is_empty() || args.json {
            return Ok(());
        }
        let lines: String = paths.iter().map(|path| format!("\n  {}", workspace.relative(path))).collect();
        out::line(text::printable(&format!("{heading}{lines}")))
    };
    let found = spinning("Looking for it", || string::find(workspace, string))?;
    list("It is stored in:", &found.stored)?;
    list("It is also in these files, which ctx does not change:", &found.in_repositories)?;
    if !args.yes {
        if args.json {
            out::json(&found)?;
        }
        let can_ask = std::io::stdin().is_terminal() && std::io::stderr().is_terminal() && !args.json;
        ensure!(can_ask, "nothing was erased; add --yes to erase it for good, in every project");
        let question = "Erase it for good, in every project?";
        if !dialoguer::Confirm::new().with_prompt(question).default(false).interact()? {
            return out::line("Nothing was erased.");
        }
    }
    let left = spinning("Erasing it", || string::erase(workspace, string))?;
    if args.json {
        return out::json(
            &json!({ "stored": found.stored, "in_repositories": left.in_repositories, "left": left.stored }),
        );
    }
    let erased = text::count(found.stored.difference(&left.stored).count(), "file");
    out::line(format_args!(
        "Erased it from {erased}, and no hook or import will store it. The agents' own transcripts are not changed."
    ))?;
    list("It is left where it is part of a setting, an id, or the name of a folder or branch:", &left.stored)
}
