//! The library behind `ctx`: notes, threads, the index, search, recall, learnings and code packs.
//!
//! It takes settings and returns values; the terminal and the arguments belong to its callers. Every operation starts
//! from a [`Workspace`], which is a folder seen through an [`Env`].
//!
//! ```no_run
//! let env = ctx_core::Env::new(std::env::current_dir()?, std::env::current_exe()?, |name| std::env::var_os(name))?;
//! let workspace = ctx_core::Workspace::open(&env)?;
//! println!("{} keeps its notes in {}", workspace.name(), workspace.store().display());
//! # anyhow::Ok(())
//! ```

pub mod brief;
pub mod budget;
pub mod code;
pub mod config;
pub mod digest;
pub mod env;
pub mod files;
pub mod git;
pub mod graph;
pub mod handoff;
pub mod hook;
pub mod host;
pub mod ids;
pub mod import;
pub mod index;
pub mod journal;
pub mod learn;
pub mod meter;
pub mod note;
pub mod outbox;
pub mod pack;
pub mod project;
pub mod recall;
pub mod records;
pub mod redact;
pub mod scope;
pub mod search;
pub mod setup;
mod shell;
mod stamp;
pub mod text;
pub mod thread;
pub mod topic;
pub mod words;
pub mod workspace;

pub use env::Env;
pub use workspace::Workspace;

/// A moment in time. Everything stored is in UTC.
pub type Time = chrono::DateTime<chrono::Utc>;
