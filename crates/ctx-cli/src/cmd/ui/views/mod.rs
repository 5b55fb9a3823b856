//! One view a tab.

mod home;
mod note;
mod outcomes;
mod pack;
mod proposals;
mod questions;
mod search;

pub use home::Home;
pub use outcomes::Outcomes;
pub use pack::PackEditor;
pub use proposals::Proposals;
pub use questions::Questions;
pub use search::Search;
