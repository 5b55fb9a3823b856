//! Notes and their items, and the one reader for ctx's files and other tools'.

mod agent_memory;
pub mod beads;
mod blocks;
pub mod conflict;
pub mod dateline;
mod dates;
mod draft;
mod front;
mod given;
mod markdown;
mod model;
mod parse;
mod places;
mod read;
mod status;
#[cfg(test)]
pub(crate) mod tests;
mod vocabulary;
mod write;
mod yaml;

pub use dates::parse_date;
pub use front::body;
pub use given::read_given;
pub use model::{Item, Kind, Note, Outcome, Role, State, branch_topic};
pub use parse::{GENERATED, clean, parse};
pub use places::{
    Root, Source, Survey, classify, classify_by_name, discover, discover_kind, file_name, open_to_agents,
    private_folder, private_path, repo_folder, roots, survey, survey_personal,
};
pub use read::{SIZE_LIMIT, id_of, read, read_with_faults};
pub use status::{WorkStatus, is_stub};
pub use write::{AS_WRITTEN, OBSERVED, SAID, heading, remove_field, render, render_front, set_field};
