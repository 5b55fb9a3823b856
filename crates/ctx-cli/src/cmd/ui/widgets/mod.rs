//! The parts that the views are made of.

mod field;
mod list;
mod page;
mod preview;

pub use field::Field;
pub use list::List;
pub use page::Page;
pub use preview::Preview;
