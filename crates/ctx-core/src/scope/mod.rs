//! Memories, sharing and work items.
