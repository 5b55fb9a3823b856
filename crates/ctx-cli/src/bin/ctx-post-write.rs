fn main() {
    ctx_cli::run_hook(ctx_core::hook::POST_WRITE)
}
