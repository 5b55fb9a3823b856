use ctx_core::hook::{Hook, PRE_COMPACT, SESSION_END, SESSION_START, STOP};

fn main() {
    ctx_cli::run_hook(match std::env::args_os().next().unwrap_or_default() {
        name if name == Hook::PreCompact.as_str() => PRE_COMPACT,
        name if name == Hook::Stop.as_str() => STOP,
        name if name == Hook::SessionEnd.as_str() => SESSION_END,
        _ => SESSION_START,
    })
}
