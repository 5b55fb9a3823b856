//! Accepted rules that stand in an agent's file of instructions, and that it does not load.

use anyhow::Result;

use super::install::{hosts_in_use, markers, places};
use super::rules::{self, Rule};
use crate::Workspace;
use crate::base::files;
use crate::base::host::Host;
use crate::base::scope::Scope;

/// A line for each, with the cause.
pub fn unloaded_rules(workspace: &Workspace) -> Result<Vec<String>> {
    let (rules, hosts) = (rules::load(workspace)?, hosts_in_use(workspace));
    let pairs = rules.iter().flat_map(|rule| hosts.iter().map(move |host| (rule, *host)));
    let describe = |(rule, host): (&Rule, Host)| {
        let cause = cause(workspace, rule, host)?;
        Some(format!("{} does not load rule {}: {cause}", host.profile().title, rule.id))
    };
    Ok(pairs.filter(|(rule, _)| rule.retired.is_none()).filter_map(describe).collect())
}

fn cause(workspace: &Workspace, rule: &Rule, host: Host) -> Option<String> {
    let (installer, [_, close]) = (host.installer(), markers(&rule.id));
    let end_of_rule = |path| files::read_text(path).ok()??.find(&close);
    let usual = workspace.root.join(places(workspace, rule.scope, host).1?);
    let loaded = installer.overriding_instructions(&usual).unwrap_or(usual.clone());
    let name = workspace.relative(&loaded);
    let Some(end) = end_of_rule(&loaded) else {
        return end_of_rule(&usual)
            .map(|_| format!("it reads {name} in place of {}", workspace.relative(&usual)));
    };
    let limit = installer.instructions_limit(&workspace.env, &workspace.root)?;
    (rule.scope != Scope::User && end as u64 > limit)
        .then(|| format!("it reads only {limit} bytes of {name}"))
}
