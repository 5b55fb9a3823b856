//! Changing work items.

mod edit;
mod reach;
mod route;

pub use edit::{Change, add, finish, move_to, update};
pub use reach::{check_change, check_new};
pub use route::{ProjectMatch, suggest};
