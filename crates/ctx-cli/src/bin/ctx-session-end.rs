fn main() {
    ctx_cli::pass_to_start_hook(ctx_core::hook::Hook::SessionEnd)
}
