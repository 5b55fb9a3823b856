//! Topics and their state.
