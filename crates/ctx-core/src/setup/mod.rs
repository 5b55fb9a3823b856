//! Installing ctx into agents, and checking its health.
