//! The index of a worktree's source files.
