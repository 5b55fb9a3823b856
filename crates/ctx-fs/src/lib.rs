//! The disk and git, as both the code index and the core use them. It knows nothing of ctx's store or settings.

pub mod files;
pub mod git;
pub mod lines;
pub mod stamp;
