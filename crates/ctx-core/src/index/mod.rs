//! The cache of notes and journals, and how close they are to a text.

pub mod cache;
pub mod closeness;
pub mod model;
pub mod related;
pub mod search;
pub mod titles;
