//! Questions about the code graph.

mod change;
mod edges;
mod impact;
mod relocate;
mod rename;
mod symbols;

use crate::waiting;
use std::mem::ManuallyDrop;

use anyhow::Result;
use ctx_code::graph::Graph;
use ctx_code::index::CodeIndex;
use ctx_core::{Env, Workspace};

#[derive(clap::Subcommand)]
pub enum Command {
    Symbols(symbols::SymbolsArgs),
    Edges(edges::EdgesArgs),
    Impact(impact::ImpactArgs),
    Rename(rename::RenameArgs),
    Move(relocate::MoveArgs),
}

pub fn run(command: Command, env: &Env) -> Result<()> {
    let workspace = Workspace::open(env)?;
    match &command {
        Command::Rename(args) => args.change.prepare(&workspace)?,
        Command::Move(args) => args.change.prepare(&workspace)?,
        _ => {}
    }
    // Freeing every outline takes a while, and the process is about to end.
    let worktree = workspace.worktree();
    let index =
        ManuallyDrop::new(waiting::indexing(|progress| CodeIndex::open_reporting(&worktree, progress))?);
    let graph = Graph::new(&index);
    match command {
        Command::Symbols(args) => symbols::run(args, &graph, &workspace),
        Command::Edges(args) => edges::run(args, &graph, &workspace),
        Command::Impact(args) => impact::run(args, &graph, &workspace),
        Command::Rename(args) => rename::run(args, &graph, &workspace),
        Command::Move(args) => relocate::run(args, &graph, &workspace),
    }
}
