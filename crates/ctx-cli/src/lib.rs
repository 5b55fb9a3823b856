//! What `ctx` and the hook executables share: the link between the process and the core.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};
use ctx_core::Env;
use ctx_core::hook::{self, Handler, Hook};

pub fn environment() -> Result<Env> {
    survive_file_size_limit();
    let cwd = std::env::current_dir().context("cannot find the working folder")?;
    let exe = std::env::current_exe().context("cannot find the ctx executable")?;
    Env::new(cwd, exe, |name| std::env::var_os(name))
}

/// The whole of a hook executable. It always exits 0, because agents take other codes as an order to block.
pub fn run_hook(handler: Handler) -> ! {
    survive_file_size_limit();
    let cwd = std::env::current_dir().unwrap_or_else(|_| "/".into());
    let exe = std::env::current_exe().unwrap_or_default();
    let Ok(env) = Env::new(cwd, exe, |name| std::env::var_os(name)) else { finish("") };
    let args: Vec<_> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    hook::run(handler, env, &args, std::io::stdin(), finish)
}

/// The whole of a hook that needs only the start hook's code. A copy of that would save it half a
/// millisecond, and take four megabytes.
pub fn pass_to_start_hook(hook: Hook) {
    let start = std::env::current_exe()
        .and_then(|exe| exe.canonicalize())
        .unwrap_or_default()
        .with_file_name(Hook::SessionStart.as_str());
    let _ = Command::new(start).arg0(hook.as_str()).args(std::env::args_os().skip(1)).exec();
    // `ctx doctor` names the missing executable. The agent reports a hook that closes its input early.
    let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
}

fn finish(reply: &str) -> ! {
    let mut stdout = std::io::stdout();
    let _ = stdout.write_all(reply.as_bytes()).and_then(|()| stdout.flush());
    std::process::exit(0)
}

/// With a handler for its signal, a write past `ulimit -f` is an error like any other instead of the end of the process.
fn survive_file_size_limit() {
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());
}
