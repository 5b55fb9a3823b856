//! Notes and their items, and the one reader for ctx's files and other tools'.

mod model;

pub use model::{Item, Kind, Note, Outcome, Role, Scope, State};
