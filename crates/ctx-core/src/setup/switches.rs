//! The settings with which an agent runs none of ctx's hooks, though they are registered.

use std::path::Path;

use serde_json::Value;

use super::Target;
use crate::Env;
use crate::base::document::Document;
use crate::base::host::Host;
use crate::capture::host::install::{HooksSwitch, Obstacle, Policy};

const ASK_ADMINISTRATOR: &str = "Ask whoever manages this machine to allow ctx's hooks.";

/// `by_plugin` is whether the hooks come from the plugin, and not from the settings.
pub fn find(env: &Env, host: Host, by_plugin: bool) -> Option<Obstacle> {
    let policy = host.installer().policy(env);
    switch(env, host, &policy).or_else(|| lock(&policy, by_plugin))
}

/// The file of the highest rank that has the setting decides.
fn switch(env: &Env, host: Host, policy: &Policy) -> Option<Obstacle> {
    let HooksSwitch { files: names, setting, off } = host.installer().hooks_switch()?;
    let folders = [Target::project(env, host), Target::user(host)].map(|target| target.folder(env));
    let own = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
    let mut paths = policy.managed.iter().cloned().chain(own).chain(policy.defaults.iter().cloned());
    let (value, path) = paths.find_map(|path| Some((read(&path, setting).as_bool()?, path)))?;
    let fix = if policy.managed.contains(&path) {
        ASK_ADMINISTRATOR
    } else if policy.defaults.contains(&path) {
        "Overrule it in your own settings."
    } else {
        "Remove that setting."
    };
    (value == off)
        .then(|| Obstacle { what: format!("`{setting}` in {} turns all hooks off", path.display()), fix })
}

fn lock(policy: &Policy, by_plugin: bool) -> Option<Obstacle> {
    if policy.managed.iter().any(|path| read(path, "hooks").to_string().contains("ctx-session-start")) {
        return None;
    }
    policy.locks.iter().filter(|lock| !(by_plugin && lock.spares_plugins)).find_map(|lock| {
        let mut values = policy.managed.iter().map(|path| (read(path, lock.setting), path));
        let (value, path) = values.find(|(value, _)| !value.is_null())?;
        let is_locked =
            value == true || value.as_array().is_some_and(|parts| parts.contains(&"hooks".into()));
        let what = format!("`{}` in {} turns your own hooks off", lock.setting, path.display());
        is_locked.then_some(Obstacle { what, fix: ASK_ADMINISTRATOR })
    })
}

fn read(path: &Path, setting: &str) -> Value {
    setting.split('.').fold(&Document::peek(path), |value, key| &value[key]).clone()
}
