//! Whether accepted rules earn their keep.

use anyhow::Result;
use chrono::TimeDelta;
use serde::Serialize;

use super::lesson::{Depth, Lesson};
use super::rules::Rule;
use super::study::Study;
use super::{Guard, install};
use crate::Workspace;
use crate::base::scope::Scope;
use crate::store::note::Outcome;
use crate::store::records::Verdict;

/// A rule that nothing has spoken for in this long may have outlived its cause.
const STALE_AFTER: TimeDelta = TimeDelta::days(180);

#[derive(Clone, Debug, Serialize)]
pub struct RuleReport {
    #[serde(flatten)]
    pub rule: Rule,
    /// The lessons that it was made from, less any that were forgotten.
    pub evidence: Vec<Lesson>,
    /// The same failure or correction, since the rule was accepted.
    pub recurrences: Vec<Lesson>,
    pub helpful: usize,
    pub harmful: usize,
    /// Why it should be retired, if it should.
    pub retire_because: Option<String>,
}

/// This project's rules and the user's, retired ones included.
pub fn rules(workspace: &Workspace) -> Result<Vec<RuleReport>> {
    match super::rules::load(workspace)?.is_empty() {
        true => Ok(Vec::new()),
        false => Ok(reports(&Study::new(workspace, Depth::All, false)?)),
    }
}

pub(super) fn reports(study: &Study) -> Vec<RuleReport> {
    study.accepted.iter().map(|rule| report(study, rule.clone())).collect()
}

fn report(study: &Study, rule: Rule) -> RuleReport {
    let (workspace, Study { field, clusters, records, .. }) = (study.workspace(), study);
    let sources: Vec<_> =
        (0..field.lessons.len()).filter(|at| rule.sources.contains(&field.lessons[*at].id)).collect();
    let related =
        clusters.iter().filter(|members| sources.iter().any(|source| members.binary_search(source).is_ok()));
    let mut since: Vec<_> = related.flat_map(|members| field.originals(members)).collect();
    since.retain(|at| !sources.contains(at) && field.lessons[*at].date > Some(rule.accepted));
    let marks = |wanted: Outcome| {
        let is_wanted = move |verdict: &Verdict| *verdict == Verdict::Outcome { outcome: wanted };
        records.0.get(&rule.id).into_iter().flatten().filter(move |record| is_wanted(&record.verdict))
    };
    let (helpful, harmful) = (marks(Outcome::Succeeded).count(), marks(Outcome::Failed).count());
    let signs = marks(Outcome::Succeeded)
        .map(|record| record.at)
        .chain(since.iter().filter_map(|at| field.lessons[*at].date));
    let idle = workspace.env.now() - signs.fold(rule.accepted, Ord::max);

    let guarded =
        rule.guard.iter().filter_map(|guard| if let Guard::Path(path) = guard { Some(path) } else { None });
    let places: Vec<_> = rule.paths.iter().chain(guarded.filter(|path| path.contains('/'))).collect();
    let is_gone = |glob: &&String| {
        let plain = glob.split_inclusive('/').take_while(|part| !part.contains(['*', '?', '[', '{']));
        !workspace.root.join(plain.collect::<String>()).exists()
    };
    let retire_because = if rule.retired.is_some() {
        None
    } else if harmful > 0 && harmful >= helpful {
        Some("it was marked harmful".to_owned())
    } else if rule.scope == Scope::Project && !places.is_empty() && places.iter().all(is_gone) {
        Some(format!("it is stale: {} is gone", places[0]))
    } else if !install::is_installed(workspace, &rule) {
        Some("it is stale: its file is gone".to_owned())
    } else {
        // Without its sources, the lessons that speak for it cannot be known.
        (idle > STALE_AFTER && (study.depth == Depth::All || !sources.is_empty()))
            .then(|| format!("it is stale: nothing has spoken for it in {} days", idle.num_days()))
    };
    since.retain(|at| field.lessons[*at].is_setback());
    RuleReport {
        evidence: study.shown(&sources),
        recurrences: study.shown(&since),
        helpful,
        harmful,
        retire_because,
        rule,
    }
}
