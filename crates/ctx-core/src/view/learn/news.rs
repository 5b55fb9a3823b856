//! What compounding last found, for the next start to mention once. It holds only ids.

use std::path::PathBuf;

use anyhow::Result;
use ctx_text::text;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::compound::{Compounded, Proposal, proposal_id};
use crate::base::files;
use crate::{Time, Workspace};

const ANNOUNCED: &str = "announced.json";

#[derive(Default, Serialize, Deserialize)]
pub struct News {
    /// When lessons were last gathered.
    pub gathered: Option<Time>,
    /// Every id that each proposal may go by, since that depends on how far back its lessons were read.
    proposals: Vec<Vec<String>>,
    retirements: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Announced {
    proposals: FxHashSet<String>,
    retirements: FxHashSet<String>,
}

fn path(workspace: &Workspace) -> PathBuf {
    workspace.cache().join("proposals.json")
}

fn announced(workspace: &Workspace) -> Announced {
    files::read_json(&workspace.store().join(ANNOUNCED)).ok().flatten().unwrap_or_default()
}

pub fn load(workspace: &Workspace) -> News {
    files::read_json(&path(workspace)).ok().flatten().unwrap_or_default()
}

/// Only a cache: a read-only store must not stop a reader.
fn save(workspace: &Workspace, news: &News) {
    let _ = files::replace_unsynced(&path(workspace), serde_json::to_vec(news).unwrap_or_default());
}

pub(super) fn post(workspace: &Workspace, gathered: Time, compounded: &Compounded) {
    const LATEST: usize = 8;
    let names = |proposal: &Proposal| {
        let latest = proposal.sources.iter().rev().take(LATEST).map(proposal_id);
        latest.chain([proposal.id.clone()]).collect()
    };
    // A start then need not read what has been announced.
    let told = announced(workspace);
    let is_new = |names: &Vec<String>| names.iter().all(|name| !told.proposals.contains(name));
    let proposals = compounded.proposals.iter().map(names).filter(is_new).collect();
    let retiring = compounded.rules.iter().filter(|report| report.retire_because.is_some());
    let retirements = retiring.map(|report| report.rule.id.clone()).collect();
    save(workspace, &News { gathered: Some(gathered), proposals, retirements });
}

/// The user has decided on this proposal or rule.
pub(super) fn withdraw(workspace: &Workspace, id: &str) {
    let mut news = load(workspace);
    news.proposals.retain(|names| names.iter().all(|name| name != id));
    news.retirements.retain(|known| known != id);
    save(workspace, &news);
}

impl News {
    /// A line for the user on what they have not yet been told, which from now on they have.
    pub fn announce(&self, workspace: &Workspace) -> Result<Option<String>> {
        if self.proposals.is_empty() && self.retirements.is_empty() {
            return Ok(None);
        }
        let mut told = announced(workspace);
        let add = |told: &mut FxHashSet<String>, names: &[String]| {
            let is_new = names.iter().all(|name| !told.contains(name));
            if is_new {
                told.extend(names.iter().cloned());
            }
            is_new
        };
        let mut lines = Vec::new();
        if let count @ 1.. = self.proposals.iter().filter(|names| add(&mut told.proposals, names)).count() {
            lines.push(format!(
                "{} from repeated lessons: `ctx learnings compound`",
                text::count(count, "new proposal")
            ));
        }
        if let count @ 1.. = self.retirements.chunks(1).filter(|id| add(&mut told.retirements, id)).count() {
            lines.push(format!("{} to retire: `ctx rules list`", text::count(count, "rule")));
        }
        if lines.is_empty() {
            return Ok(None);
        }
        files::replace_unsynced(&workspace.store().join(ANNOUNCED), serde_json::to_vec(&told)?)?;
        Ok(Some(lines.join(" · ")))
    }
}
