fn main() {
    ctx_cli::run_hook(ctx_core::hook::PROMPT_SUBMIT)
}
