//! When and where ctx was off. The agents' transcripts hold what was said then, and it must never be read from them.

use std::path::PathBuf;

use anyhow::Result;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::base::config::Config;
use crate::base::files;
use crate::store::journal::{Event, What};
use crate::{Env, Time, Workspace};

/// A row of a transcript may be dated this long before or after its hook.
const HOOK_LAG: TimeDelta = TimeDelta::seconds(5);

/// A time for which the settings had ctx off.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Period {
    /// `None` is everywhere.
    folder: Option<PathBuf>,
    from: Time,
    until: Option<Time>,
}

/// A time for which a conversation's hooks found ctx off. It lasts until a prompt finds ctx on, since the rest of a turn
/// answers its request.
#[derive(Clone, Serialize, Deserialize)]
struct Pause {
    from: Time,
    until: Time,
    open: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Pauses {
    pauses: Vec<Pause>,
    /// Something of the conversation was left out.
    missed: bool,
}

fn folder(env: &Env) -> PathBuf {
    env.store.join("off")
}

fn periods_path(env: &Env) -> PathBuf {
    env.store.join("off.json")
}

fn periods(env: &Env) -> Result<Vec<Period>> {
    Ok(files::read_json(&periods_path(env))?.unwrap_or_default())
}

impl Pauses {
    fn path(env: &Env, conversation: &str) -> PathBuf {
        folder(env).join(format!("{conversation}.json"))
    }

    fn load(env: &Env, conversation: &str) -> Result<Self> {
        Ok(files::read_json(&Self::path(env, conversation))?.unwrap_or_default())
    }

    fn save(&self, env: &Env, conversation: &str) -> Result<()> {
        files::write_json(&Self::path(env, conversation), self)
    }
}

/// Brings the periods up to the settings. A change is dated by their file, so one made by hand counts too.
pub fn note_settings(env: &Env) -> Result<()> {
    let config = Config::load(env)?;
    let places: Vec<_> =
        config.off_in.into_iter().map(Some).chain((!config.enabled).then_some(None)).collect();
    let updated = |mut periods: Vec<Period>| {
        let changed = || {
            let written = Config::path(env).metadata().and_then(|metadata| metadata.modified());
            env.fixed_time.or(written.ok().map(Time::from)).unwrap_or_else(|| env.now())
        };
        for period in
            periods.iter_mut().filter(|period| period.until.is_none() && !places.contains(&period.folder))
        {
            // A file's time comes from a coarser clock, and may be that of an old copy.
            period.until =
                Some(Some(changed()).filter(|until| *until > period.from).unwrap_or_else(|| env.now()));
        }
        for place in &places {
            if !periods.iter().any(|period| period.until.is_none() && period.folder == *place) {
                periods.push(Period { folder: place.clone(), from: changed(), until: None });
            }
        }
        periods
    };
    let known = periods(env)?;
    if updated(known.clone()) == known {
        return Ok(());
    }
    let _lock = files::lock(&folder(env))?;
    files::write_json(&periods_path(env), &updated(periods(env)?))
}

/// Notes that a hook found ctx off. `last_on` is when one last found it on, and `is_first` that nothing came before.
pub fn pause(env: &Env, conversation: &str, last_on: Option<Time>, is_first: bool) -> Result<()> {
    let (mut known, now) = (Pauses::load(env, conversation)?, env.now());
    match known.pauses.last_mut().filter(|pause| pause.open) {
        Some(pause) if pause.from <= now && now <= pause.until => return Ok(()),
        Some(pause) => (pause.from, pause.until) = (pause.from.min(now - HOOK_LAG), now + HOOK_LAG),
        None => {
            let from = if is_first {
                Time::default()
            } else {
                last_on.unwrap_or_default().clamp(now - HOOK_LAG, now)
            };
            known.pauses.push(Pause { from, until: now + HOOK_LAG, open: true });
        }
    }
    known.missed = true;
    known.save(env, conversation)
}

/// Whether the conversation's last prompt or hook found ctx off.
pub fn is_paused(env: &Env, conversation: &str) -> Result<bool> {
    Ok(Pauses::load(env, conversation)?.pauses.last().is_some_and(|pause| pause.open))
}

pub fn end_pause(env: &Env, conversation: &str) -> Result<()> {
    let mut known = Pauses::load(env, conversation)?;
    known
        .pauses
        .iter_mut()
        .filter(|pause| pause.open)
        .for_each(|pause| (pause.until, pause.open) = (env.now(), false));
    known.save(env, conversation)
}

/// A fork starts with a copy of its parent's history. Where the parent is not named, any conversation may be it.
pub fn inherit(env: &Env, conversation: &str, parent: Option<&str>) -> Result<()> {
    let paths =
        parent.map_or_else(|| files::list(&folder(env), "json"), |parent| vec![Pauses::path(env, parent)]);
    let mut own = Pauses::load(env, conversation)?;
    let before = (own.pauses.len(), own.missed);
    for path in paths {
        let theirs: Pauses = files::read_json(&path)?.unwrap_or_default();
        own.missed |= theirs.missed && parent.is_some();
        for pause in theirs.pauses {
            let until = pause.until.min(env.now());
            if !own.pauses.iter().any(|known| known.from == pause.from && known.until >= until) {
                own.pauses.insert(0, Pause { until, open: false, ..pause });
            }
        }
    }
    if before == (own.pauses.len(), own.missed) { Ok(()) } else { own.save(env, conversation) }
}

/// Whether something of the conversation was left out, which the agent may retell.
pub fn has_missed(env: &Env, conversation: &str) -> Result<bool> {
    Ok(Pauses::load(env, conversation)?.missed)
}

/// Takes the words out of an event that retells the whole conversation. False if nothing of it is left.
fn blank_retelling(what: &mut What) -> bool {
    if let What::Summary { text } = what {
        text.clear();
    }
    !matches!(what, What::Title { .. })
}

/// Judges the events of one conversation's transcript, in their order.
pub struct OffFilter {
    env: Env,
    conversation: String,
    periods: Vec<Period>,
    own: Pauses,
    in_off_turn: bool,
}

impl OffFilter {
    pub fn load(workspace: &Workspace, conversation: &str) -> Result<Self> {
        let (env, mut periods) = (workspace.env.clone(), periods(&workspace.env)?);
        periods.retain(|period| period.folder.as_ref().is_none_or(|off| workspace.is_reached_by(off)));
        let own = Pauses::load(&env, conversation)?;
        Ok(Self { env, conversation: conversation.to_owned(), periods, own, in_off_turn: false })
    }

    /// A hook has stored the request that starts this turn.
    pub fn turn_is_on(&mut self) {
        self.in_off_turn = false;
    }

    pub fn admits(&mut self, event: &mut Event) -> Result<bool> {
        let at = event.at;
        let is_off = self
            .periods
            .iter()
            .any(|period| period.from <= at && period.until.is_none_or(|until| at < until));
        if matches!(event.what, What::Request { .. }) {
            self.in_off_turn = is_off;
        }
        let is_paused =
            self.own.pauses.iter().any(|pause| pause.from <= at && (pause.open || at <= pause.until));
        if !(is_off || is_paused || self.in_off_turn) {
            return Ok(!self.own.missed || blank_retelling(&mut event.what));
        }
        if !std::mem::replace(&mut self.own.missed, true) {
            Pauses { missed: true, ..Pauses::load(&self.env, &self.conversation)? }
                .save(&self.env, &self.conversation)?;
        }
        Ok(false)
    }
}
