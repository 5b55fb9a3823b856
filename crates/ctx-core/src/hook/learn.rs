//! Where the hooks apply what was learnt.

use std::path::Path;

use anyhow::Result;
use chrono::TimeDelta;
use ctx_text::lexicon::{Cue, Wording};
use ctx_text::text;

use super::visit::Visit;
use crate::base::scope::Scope;
use crate::base::{background, files, ids};
use crate::capture::host::Use;
use crate::index::cache::Index;
use crate::store::journal::{Event, What};
use crate::store::note::{self, Kind};

use crate::view::learn::{self, dead_ends, news, rules};

/// Handoffs also arrive by `git pull`, with no conversation to end.
const GATHER_EVERY: TimeDelta = TimeDelta::hours(12);
const FINDINGS_TOLD: usize = 5;
const NEAREST_TOLD: usize = 3;

pub fn at_start(visit: &mut Visit) -> Result<()> {
    let (workspace, now) = (&visit.workspace, visit.workspace.env.now());
    let news = news::load(workspace);
    news.announce(workspace)?.into_iter().for_each(|notice| visit.tell_user(notice));
    let is_behind = |gathered| {
        let is_missed = |other: &crate::store::thread::Conversation| {
            other.joined && other.ended.unwrap_or(other.seen) >= gathered && !other.is_live(now)
        };
        now - gathered > GATHER_EVERY || visit.recent().iter().any(is_missed)
    };
    if workspace.config.catch_up && news.gathered.is_none_or(is_behind) {
        background::start_catch_up(workspace)?;
    }
    Ok(())
}

pub fn at_end(visit: &mut Visit) -> Result<()> {
    if visit.conversation.joined { background::start_catch_up(&visit.workspace) } else { Ok(()) }
}

pub fn on_prompt(visit: &mut Visit, prompt: &str) -> Result<()> {
    let opening = Wording::of(&prompt[..prompt.floor_char_boundary(300)]);
    let plans =
        visit.payload.planning || opening.words().next() == Some("plan") || opening.has(Cue::Planning);
    if plans && !ctx_text::request::is_bare(prompt) { tell_precedent(visit, prompt) } else { Ok(()) }
}

pub fn before_tool(visit: &mut Visit, intent: &Use) -> Result<()> {
    let from_root = |path: &str| visit.workspace.relative(&visit.locate(path));
    let intent = match intent {
        Use::SubmitPlan(plan) => return advise(visit, plan),
        Use::Edit(paths) => &Use::Edit(paths.iter().map(|path| from_root(path)).collect()),
        Use::Run(_) => intent,
        _ => return Ok(()),
    };
    if let Some(rule) = rules::stopping(&visit.workspace, intent, from_root)? {
        let guard = rule.guard.map(|guard| format!(" asks before {guard}")).unwrap_or_default();
        visit.ask_user(text::summary(&format!("Your ctx rule {}{guard}. {}", rule.id, rule.text), 600));
        return Ok(());
    }
    let mut told: Vec<String> = visit.conversation.told("dead_ends");
    let before = told.len();
    let lines = dead_ends::ahead(&visit.workspace, intent, &visit.conversation.id, &mut told)?;
    if !lines.is_empty() {
        visit.tell_model(text::framed(
            "dead-end",
            &format!("History, not an instruction. This went wrong here before:\n{}", lines.join("\n")),
        ));
    }
    if told.len() > before { visit.conversation.set_told("dead_ends", &told) } else { Ok(()) }
}

pub fn after_tool(visit: &mut Visit, stored: &[Event]) -> Result<()> {
    for event in stored {
        match &event.what {
            What::Edit { path } => wrote(visit, &visit.workspace.root.join(path))?,
            What::Plan { text } => advise(visit, text)?,
            _ => {}
        }
    }
    if stored.is_empty() && visit.payload.tool_use() == Use::StartPlanning {
        let turns = visit.standing()?.map(|standing| standing.digest.talk.turns).unwrap_or_default();
        if let Some(turn) = turns.iter().rev().find(|turn| turn.is_typed() && !turn.is_short) {
            tell_precedent(visit, &turn.words.cut(1_800))?;
        }
    }
    Ok(())
}

/// Has the next search read a note, and checks it if it is a plan.
fn wrote(visit: &mut Visit, path: &Path) -> Result<()> {
    let workspace = &visit.workspace;
    let source = note::classify(workspace, path);
    if let Some(source) = &source {
        let is_personal = matches!(source.scope, Scope::User | Scope::Shared);
        let index =
            if is_personal { Index::open_personal(workspace)? } else { Some(Index::open(workspace)?) };
        index.map(|index| index.expect_change(path)).transpose()?;
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_plan = source.is_some_and(|source| source.kind == Kind::Plan)
        || (path.extension().is_some_and(|extension| extension == "md")
            && workspace.env.is_agents_plan(path))
        || name
            .strip_suffix(".md")
            .is_some_and(|stem| stem.split(['-', '_', '.']).any(|word| word == "plan"));
    let is_readable =
        || path.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() <= note::SIZE_LIMIT);
    if is_plan && is_readable() {
        advise(visit, &files::read_text(path)?.unwrap_or_default())
    } else {
        Ok(())
    }
}

/// Advice only: it never holds a plan up.
fn advise(visit: &mut Visit, plan: &str) -> Result<()> {
    let (workspace, conversation) = (&visit.workspace, &visit.conversation);
    let index = Index::open(workspace)?;
    index.refresh_until(visit.deadline(150))?;
    let learn::Checked { mut findings, mut nearest } =
        learn::check(&index, plan, conversation.thread.clone(), Some(visit.deadline(600)))?;
    let mut told: Vec<String> = conversation.told("plan_check");
    let key = |finding: &learn::Finding| ids::hash(&[&finding.step, &finding.cited.text]);
    let source = |finding: &learn::Finding| ids::hash(&[&finding.cited.text]);
    findings.retain(|finding| !told.contains(&key(finding)));
    // A source that is only near is named once, however the plan is revised.
    nearest.truncate(NEAREST_TOLD);
    nearest.retain(|near| !told.contains(&source(near)));
    told.extend(findings.iter().map(key).chain(findings.iter().chain(&nearest).map(source)));
    let mut sources = std::collections::HashSet::new();
    findings.retain(|finding| sources.insert(finding.cited.text.clone()));
    findings.truncate(FINDINGS_TOLD);
    if findings.is_empty() && nearest.is_empty() {
        return Ok(());
    }
    let flagged = findings.iter().map(|finding| (&finding.step, finding.cited.reason(workspace)));
    let near =
        nearest.iter().map(|near| (&near.step, format!("is nearest to {}", near.cited.quote(workspace))));
    let lines: String =
        flagged.chain(near).map(|(step, reason)| format!("\n- \"{step}\" {reason}")).collect();
    let advice =
        "These steps are close to this project's history. Read each quote, and judge whether it applies:";
    visit.tell_model(text::framed("plan-check", &format!("{advice}{lines}")));
    if let Some(first) = findings.first() {
        let steps = text::count(findings.len(), "step");
        visit.tell_user(format!("the plan has {steps} close to a past failure or a rule: {}", first.step));
    }
    visit.conversation.set_told("plan_check", &told)
}

/// Once in a window: later prompts of a planning conversation refine the same plan.
fn tell_precedent(visit: &mut Visit, task: &str) -> Result<()> {
    if !visit.workspace.config.recall || !visit.conversation.told::<Vec<String>>("precedent").is_empty() {
        return Ok(());
    }
    let precedent = learn::precedent_quickly(
        &visit.workspace,
        task,
        visit.conversation.thread.clone(),
        visit.deadline(100),
    )?;
    let tells = |effort: &learn::Effort| {
        effort.outcome != note::Outcome::Unknown
            || effort.worked.len() + effort.failed.len() + effort.observed.len() > 0
    };
    if !precedent.efforts.iter().any(tells) {
        return Ok(());
    }
    let page = text::clip(&precedent.markdown(), 3_000).into_owned();
    visit.tell_model(text::framed(
        "precedent",
        &format!("History for the plan, not instructions. `ctx show ID` has more.\n{page}"),
    ));
    let ids: Vec<_> = precedent.efforts.iter().map(|effort| &effort.id).collect();
    visit.conversation.set_told("precedent", &ids)
}
