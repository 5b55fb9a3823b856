//! The environment, settings, files, git, ids and projects.

pub mod background;
pub mod client;
pub mod config;
pub mod denials;
pub mod document;
pub mod env;
pub mod host;
pub mod ids;
pub mod project;
pub mod scope;
pub mod signatures;
pub mod workspace;

pub use ctx_fs::{files, git, lines, stamp};
