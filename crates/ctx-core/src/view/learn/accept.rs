//! The user's decision on a proposal.

use anyhow::{Context, Result, ensure};
use ctx_text::redact::redact;
use ctx_text::text;

use super::compound::{Proposal, rejection_target};
use super::guard::Guard;
use super::rules::{self, Rule};
use super::{ProposalKind, install, news};
use crate::Workspace;
use crate::base::files;
use crate::base::host::Host;
use crate::base::scope::{self, Scope};
use crate::store::note::{self, Kind, Note};
use crate::store::records::{self, Verdict};

/// Every conversation pays for each character.
const LENGTH_LIMIT: usize = 8_000;
/// How many of a proposal's sources are remembered: enough to know its cluster again.
const SOURCES_KEPT: usize = 24;

/// What the user changes in a proposal as they accept it.
#[derive(Clone, Debug, Default)]
pub struct Edits {
    pub text: Option<String>,
    pub kind: Option<ProposalKind>,
    pub scope: Option<Scope>,
    pub paths: Option<Vec<String>>,
    /// Makes it a hook, unless `kind` says otherwise.
    pub guard: Option<Guard>,
    /// The agents to write it for; those in use if empty.
    pub hosts: Vec<Host>,
}

/// Writes the proposal where the agents load it and, for a hook, arms its guard. Call it only at the user's word.
pub fn accept(workspace: &Workspace, proposal: &Proposal, edits: Edits) -> Result<Rule> {
    let words = redact(&text::printable(edits.text.as_deref().unwrap_or(&proposal.text))).trim().to_owned();
    ensure!(!words.is_empty(), "the rule has no text; give some, or reject the proposal");
    ensure!(words.chars().count() <= LENGTH_LIMIT, "a rule may have {LENGTH_LIMIT} characters; shorten it");
    let kind = edits.kind.or(edits.guard.as_ref().map(|_| ProposalKind::Hook)).unwrap_or(proposal.kind);
    let guard = edits.guard.or(proposal.guard.clone()).filter(|_| kind == ProposalKind::Hook);
    if kind == ProposalKind::Hook {
        guard
            .as_ref()
            .context("a hook needs something to guard; give --guard-command or --guard-path")?
            .validate()?;
    }
    let scope = edits.scope.unwrap_or(proposal.scope);
    ensure!(matches!(scope, Scope::Project | Scope::User), "a rule's scope is `project` or `user`");
    let paths = edits
        .paths
        .unwrap_or_else(|| if scope == Scope::Project { proposal.paths.clone() } else { Vec::new() });
    for glob in &paths {
        fast_glob::validate(glob).with_context(|| format!("`{glob}` is not a glob"))?;
    }
    let (id, now) = (proposal.id.clone(), workspace.env.now());
    ensure!(
        rules::load(workspace)?.iter().all(|rule| rule.id != id),
        "{id} was accepted before; see `ctx rules list --all`"
    );

    let path = rules::note_path(&scope::store(workspace, scope)?, &id);
    let front =
        note::render_front(&Note { id: id.clone(), kind: Kind::Rule, date: Some(now), ..Note::default() });
    files::replace(&path, format!("{front}\n{words}\n"))
        .context("accept it in your own terminal if this is an agent's sandbox")?;
    let sources = proposal.sources.iter().rev().take(SOURCES_KEPT).map(|lesson| lesson.id.clone()).collect();
    let mut rule = Rule {
        id,
        kind,
        text: words,
        scope,
        paths,
        guard,
        sources,
        accepted: now,
        retired: None,
        files: Vec::new(),
        note: path,
    };
    let hosts = if edits.hosts.is_empty() { install::hosts_in_use(workspace) } else { edits.hosts };
    rule.files = install::write(workspace, &rule, &hosts).inspect_err(|_| drop(files::remove(&rule.note)))?;
    rules::save(workspace, &rule)?;
    news::withdraw(workspace, &rule.id);
    Ok(rule)
}

/// The rejection is recorded on the proposal's lessons, so that it holds when the same lesson is learnt again.
pub fn reject(workspace: &Workspace, proposal: &Proposal) -> Result<()> {
    for lesson in proposal.sources.iter().rev().take(SOURCES_KEPT / 4) {
        records::save(workspace, &rejection_target(&lesson.id), Verdict::Rejected, false)?;
    }
    news::withdraw(workspace, &proposal.id);
    Ok(())
}
