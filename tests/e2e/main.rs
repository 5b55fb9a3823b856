//! End to end, through the real binaries.

mod agent;
mod agents;
mod brief;
mod damaged;
mod edits;
mod faults;
mod forget;
mod git;
mod graph;
mod handoff;
mod hooks;
mod identity;
mod import;
mod learn;
mod limits;
mod mcp;
mod notes;
mod pack;
mod recall;
mod sandbox;
mod scopes;
mod search;
mod setup;
mod threads;
mod track;
mod ui;
