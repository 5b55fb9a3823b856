//! Notes and their items, and the one reader for ctx's files and other tools'.

mod beads;
mod blocks;
mod dates;
mod draft;
mod front;
mod lineage;
mod markdown;
mod model;
mod parse;
mod places;
mod read;
#[cfg(test)]
mod tests;
mod vocabulary;
mod write;
mod yaml;

pub use dates::parse_date;
pub use front::body;
pub(crate) use front::lines_from;
pub use lineage::{is_stub, supersede};
pub use model::{Item, Kind, Note, Outcome, Role, Scope, State};
pub use parse::{GENERATED, clean, parse};
pub use places::{
    Root, Source, Survey, classify, discover, personal_roots, private_folder, roots, survey, survey_personal,
};
pub use read::{SIZE_LIMIT, id_of, read};
pub use write::{heading, remove_field, render, render_front, set_field};
