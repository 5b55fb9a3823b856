//! Context packs: the right lines inside a token budget.
