//! Installing ctx into agents, and checking its health.
//!
//! `wanted` says what each of an agent's files should hold. A [`Plan`] is the difference between that and the disk.
//! Applying it leaves a receipt of what was added, which is all that a later plan may change or take back.

mod assets;
pub mod doctor;
mod entry;
mod hook_line;
pub mod limits;
mod namesake;
mod plan;
mod probe;
mod receipt;
mod registration;
pub mod settings;
mod switches;
mod target;
mod wanted;

pub use plan::{FileAction, FileChange, Plan};
pub use target::{Target, find_program, is_installed};
