//! `ctx ui`: the core's operations in a full-screen terminal interface.
//!
//! `app` owns the tabs, each a [`view::View`]. A view only draws and reads keys; whatever touches a file is a `task`.

mod app;
mod look;
mod task;
mod terminal;
mod view;
mod views;
mod widgets;

use std::io::{IsTerminal, Write};

use anyhow::{Result, ensure};
use ctx_core::view::pack::{self, Request};
use ctx_core::{Env, Workspace};

use app::{App, Tab};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Browse, search and review in a full-screen interface
    #[command(after_help = "Example:\n  ctx ui\n  ctx ui search")]
    Ui {
        /// The tab to start on
        #[arg(value_enum, ignore_case = true, default_value_t = Tab::Home)]
        tab: Tab,
    },
}

pub fn run(Command::Ui { tab }: Command, env: &Env) -> Result<()> {
    ensure!(
        std::io::stdin().is_terminal() && std::io::stdout().is_terminal(),
        "`ctx ui` needs a terminal; in a script or an agent use `ctx status`, `ctx query` or `ctx pack`"
    );
    let workspace = Workspace::open(env)?;
    let Some(request) = terminal::run(&workspace, |context| App::new(context, tab, Request::default()))?
    else {
        return Ok(());
    };
    Ok(std::io::stdout().write_all(pack::build(&workspace, &request)?.render(request.format).as_bytes())?)
}

/// The request as the user leaves it in the pack editor, or `None` if they quit. Standard output is left to the pack.
pub fn edit_pack(workspace: &Workspace, request: Request) -> Result<Option<Request>> {
    ensure!(
        std::io::stdout().is_terminal() || std::io::stderr().is_terminal(),
        "--edit needs a terminal; without one, choose files with --file and --exclude"
    );
    terminal::run(workspace, |context| App::new(context, Tab::Pack, request))
}
