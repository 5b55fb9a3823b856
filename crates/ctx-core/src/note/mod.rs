//! Notes and their items, and the one reader for ctx's files and other tools'.

mod lineage;
mod model;
mod parse;
mod places;
mod read;
mod write;

pub use lineage::{is_stub, supersede};
pub use model::{Item, Kind, Note, Outcome, Role, Scope, State};
pub use parse::parse;
pub use places::{
    Root, Source, Survey, classify, discover, personal_roots, private_folder, roots, survey, survey_personal,
};
pub use read::{SIZE_LIMIT, id_of, read};
pub use write::{render, set_field};
