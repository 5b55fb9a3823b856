use ctx_core::hook::{Hook, PRE_COMPACT, SESSION_END, STOP};

fn main() {
    ctx_cli::run_hook(match std::env::args_os().next().unwrap_or_default() {
        name if name == Hook::PreCompact.as_str() => PRE_COMPACT,
        name if name == Hook::SessionEnd.as_str() => SESSION_END,
        _ => STOP,
    })
}
