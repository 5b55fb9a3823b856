//! Edges between symbols.
