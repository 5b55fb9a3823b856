//! The SQLite cache of notes and journals.
