use std::io::{IsTerminal, Read, Write};

use anstyle::Style;
use anyhow::{Result, ensure};
use ctx_core::store::thread::TIERS;
use ctx_core::{Env, hook};

use crate::out::{BAD, DIM, GOOD, WARN};

pub fn run(env: &Env) -> Result<()> {
    ensure!(
        !std::io::stdin().is_terminal(),
        "`ctx statusline` reads the agent's JSON on standard input; try `ctx status`"
    );
    let mut payload = String::new();
    let read = std::io::stdin().take(1 << 20).read_to_string(&mut payload);
    // Whatever is wrong, the place to say so is `ctx doctor`, not a line that is redrawn all day.
    let Ok(Some((percent, task))) = read.map_err(Into::into).and_then(|_| hook::statusline(env, &payload))
    else {
        return Ok(());
    };
    // The agent reads this through a pipe and draws its colours.
    let style = |style| {
        if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) { Style::new() } else { style }
    };
    let usage = percent.map(|percent| {
        let colour = style(if percent >= TIERS[2] {
            BAD
        } else if percent >= TIERS[1] {
            WARN
        } else {
            GOOD
        });
        format!(" {colour}{percent}%{colour:#}")
    });
    let task = if task.is_empty() { task } else { format!(" {0}· {task}{0:#}", style(DIM)) };
    Ok(writeln!(std::io::stdout(), "ctx{}{task}", usage.unwrap_or_default())?)
}
