//! The hooks. [`run`] keeps the promise that none of them harms the agent; the other files say what each one does.

mod compact;
mod learn;
mod neighbours;
mod prompt;
mod recall;
mod runner;
mod start;
mod statusline;
mod stop;
mod thread;
mod tool;
mod visit;
mod warning;

pub use runner::run;
pub use statusline::statusline;

ctx_text::named_enum!(Hook, "hook" {
    SessionStart = "ctx-session-start",
    PromptSubmit = "ctx-prompt-submit",
    PreTool = "ctx-pre-tool",
    PostWrite = "ctx-post-write",
    PreCompact = "ctx-pre-compact",
    Stop = "ctx-stop",
    SessionEnd = "ctx-session-end",
});

/// What a hook does. An executable names only those that it runs, so that it links only the code that it needs.
#[derive(Clone, Copy)]
pub struct Handler {
    hook: Hook,
    /// Claude Code's name for the event, for a payload that gives none.
    event_name: &'static str,
    handle: fn(&mut visit::Visit) -> anyhow::Result<()>,
}

pub const SESSION_START: Handler =
    Handler { hook: Hook::SessionStart, event_name: "SessionStart", handle: start::handle };
pub const PROMPT_SUBMIT: Handler =
    Handler { hook: Hook::PromptSubmit, event_name: "UserPromptSubmit", handle: prompt::handle };
pub const PRE_TOOL: Handler = Handler { hook: Hook::PreTool, event_name: "PreToolUse", handle: tool::before };
pub const POST_WRITE: Handler =
    Handler { hook: Hook::PostWrite, event_name: "PostToolUse", handle: tool::after };
pub const PRE_COMPACT: Handler =
    Handler { hook: Hook::PreCompact, event_name: "PreCompact", handle: compact::handle };
pub const STOP: Handler = Handler { hook: Hook::Stop, event_name: "Stop", handle: stop::turn };
pub const SESSION_END: Handler =
    Handler { hook: Hook::SessionEnd, event_name: "SessionEnd", handle: stop::session };
