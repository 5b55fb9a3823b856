//! The library behind `ctx`: notes, threads, the index, search, recall, learnings and code packs.
//!
//! It takes settings and returns values; the terminal and the arguments belong to its callers. Every operation starts
//! from a [`Workspace`], which is a folder seen through an [`Env`].
//!
//! The modules are layers, in the order below. Each imports only from those before it; see docs/architecture.md.
//!
//! ```no_run
//! let env = ctx_core::Env::new(std::env::current_dir()?, std::env::current_exe()?, |name| std::env::var_os(name))?;
//! let workspace = ctx_core::Workspace::open(&env)?;
//! println!("{} keeps its notes in {}", workspace.name(), workspace.store().display());
//! # anyhow::Ok(())
//! ```

pub mod base;

pub mod store;

pub mod state;

pub mod index;

pub mod capture;

pub mod view;

pub mod ops;

pub mod hook;

pub mod setup;

pub use base::env::Env;
pub use base::workspace::Workspace;

/// A moment in time. Everything stored is in UTC.
pub type Time = chrono::DateTime<chrono::Utc>;
