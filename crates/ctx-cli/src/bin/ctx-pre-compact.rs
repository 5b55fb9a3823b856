fn main() {
    ctx_cli::pass_to_stop_hook(ctx_core::hook::Hook::PreCompact)
}
