//! What the prompt hook brings up unasked.

mod sources;
pub mod strength;
mod terms;

pub use sources::{Reader, Related, Sources};
pub use terms::Terms;
