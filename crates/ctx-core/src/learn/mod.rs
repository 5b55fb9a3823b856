//! Learnings, precedent and rules.
