//! The mod through which Claude Code lets ctx compact and ask its model: its files, and whether it loads.

use std::path::PathBuf;

use chrono::TimeDelta;
use ctx_text::text;
use serde_json::json;

use crate::base::config::Config;
use crate::base::host::Host;
use crate::capture::host::install::{Check, INSTANT_COMPACTION};
use crate::store::savings::Savings;
use crate::store::thread::recent;
use crate::{Env, Time, Workspace};

const SOURCE: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/hooks/claude-mod.ts"));
const PROGRAM: &str = r#"const CTX = "ctx";"#;
/// The mod may load this long before its conversation's first hook.
const HEAD_START: TimeDelta = TimeDelta::minutes(1);

/// The settings that need the mod, each with the question that offers it.
pub const OFFERS: [(&str, &str); 2] = [
    INSTANT_COMPACTION,
    (
        "scribe",
        "Let Claude Code's model keep your ledger in the background, which spends some of your quota?",
    ),
];

fn folder(env: &Env) -> PathBuf {
    env.home_of(Host::Claude).join("skills/ctx-mod")
}

fn module(env: &Env) -> PathBuf {
    folder(env).join("hooks/register.ts")
}

/// None while both settings are off.
pub(super) fn files(env: &Env, ctx: &str) -> Vec<(PathBuf, String)> {
    // Settings that do not parse are for `doctor` to report, and leave the mod as it is.
    if !Config::load(env).map_or_else(|_| is_installed(env), |config| config.needs_mod()) {
        return Vec::new();
    }
    let manifest = json!({
        "name": "ctx-mod",
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Instant compaction and the scribe of ctx. `ctx init` writes it, and `ctx uninstall` removes it.",
    });
    vec![
        (module(env), SOURCE.replace(PROGRAM, &format!("const CTX = {};", json!(ctx)))),
        (folder(env).join("hooks/hooks.json"), format!("{}\n", json!({"modules": ["./register.ts"]}))),
        (folder(env).join(".claude-plugin/plugin.json"), format!("{manifest:#}\n")),
    ]
}

pub fn is_installed(env: &Env) -> bool {
    module(env).exists()
}

/// It goes by what the mod itself has reported, since a client's version does not tell what its organisation allows.
pub(super) fn check(workspace: &Workspace) -> Option<Check> {
    let (name, env) = ("Claude Code mod", &workspace.env);
    if !workspace.config.needs_mod() || !env.home_of(Host::Claude).exists() {
        return None;
    }
    let Ok(installed) = module(env).metadata().and_then(|metadata| metadata.modified()).map(Time::from)
    else {
        return Some(Check::warn(name, "is not installed", "Run `ctx init --host claude`."));
    };
    let conversations = recent::conversations(workspace).into_iter();
    let last_start = conversations
        .filter(|one| one.host == Host::Claude && one.requests > 0 && one.turn_started.is_none())
        .map(|one| one.started)
        .filter(|started| *started > installed)
        .max();
    let is_current =
        |seen: &Time| *seen >= installed && last_start.is_none_or(|start| *seen >= start - HEAD_START);
    Some(match (Savings::load(env).shim_seen.filter(is_current), last_start) {
        (Some(seen), _) => Check::ok(name, format!("loads; last seen {}", text::ago(seen, env.now()))),
        (None, None) => Check::warn(name, "has not loaded yet", "Restart Claude Code."),
        (None, Some(_)) => Check::warn(
            name,
            "did not load in the last conversation, so Claude Code compacts by itself and there is no scribe",
            "Restart Claude Code. It must be 2.1.287 or later, and your organisation must allow mods.",
        ),
    })
}
