//! Changing work items.

mod edit;
mod route;

pub use edit::{Change, add, finish, move_to, update};
pub use route::{ProjectMatch, suggest};
