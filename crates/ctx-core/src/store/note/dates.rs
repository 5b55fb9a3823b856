//! Dates as notes spell them, and as git knows them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use crate::base::git::{Log, Repo};
use crate::{Time, Workspace};

#[rustfmt::skip]
const DAYS: &[&str] = &[
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%B %d, %Y", "%B %d %Y", "%d %B %Y", "%d-%B-%Y", "%d.%m.%Y",
    "%A, %B %d, %Y", "%A, %d %B %Y", "%Y%m%d",
];
const SLASHED: [&str; 2] = ["%m/%d/%Y", "%d/%m/%Y"];
const TIMES: &[&str] = &["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H-%M-%S", "%H-%M"];

/// The date with which the text starts. Without a zone it is taken as UTC, so that every clone agrees.
pub fn parse_date(text: &str) -> Option<Time> {
    // 03/04/2026 could be either; 23/04/2026 cannot.
    match SLASHED.map(|slashed| parse_with(text, slashed)) {
        [Some(one), Some(other)] if one != other => None,
        [one, other] => one.or(other),
    }
}

/// Of the two readings of a date such as 01/12/2026, the last one that is not after the file changed.
pub fn settle(text: &str, changed: Time) -> Option<Time> {
    let readings = SLASHED.into_iter().filter_map(|slashed| parse_with(text, slashed));
    readings.filter(|reading| *reading <= changed + TimeDelta::days(1)).max()
}

fn parse_with(text: &str, slashed: &str) -> Option<Time> {
    let text = without_ordinal(text.trim_start_matches(|c: char| !c.is_alphanumeric()));
    let is_likely = |(day, _): &(NaiveDate, &str)| (1970..2200).contains(&chrono::Datelike::year(day));
    let spelled = |format: &str| NaiveDate::parse_and_remainder(&text, format).ok().filter(is_likely);
    let (day, rest) = DAYS.iter().find_map(|format| spelled(format)).or_else(|| spelled(slashed))?;
    let rest = rest.trim_start_matches(['T', 't', ' ', '_', ',']).trim_start_matches("at ");
    let Some((time, zone)) =
        TIMES.iter().find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok())
    else {
        return Some(day.and_time(NaiveTime::MIN).and_utc());
    };
    let local = NaiveDateTime::new(day, time);
    let zoned = DateTime::parse_and_remainder(&format!("{local} {}", zone.trim_start()), "%F %T%.f %#z")
        .map(|(time, _)| time);
    Some(zoned.map_or(local.and_utc(), |time| time.to_utc()))
}

/// A date anywhere in a file's name.
pub fn in_name(path: &Path) -> Option<Time> {
    let name = path.file_stem()?.to_str()?;
    let starts = name
        .match_indices("20")
        .filter(|(at, _)| !name[..*at].ends_with(|c: char| c.is_ascii_alphanumeric()));
    starts.into_iter().find_map(|(at, _)| parse_date(&name[at..]))
}

/// "March 3rd" as "March 3".
fn without_ordinal(text: &str) -> String {
    let mut text = text[..text.floor_char_boundary(64)].to_owned();
    for suffix in ["st", "nd", "rd", "th"] {
        let found =
            text.match_indices(suffix).find(|(at, _)| text[..*at].ends_with(|c: char| c.is_ascii_digit()));
        if let Some((at, _)) = found {
            text.replace_range(at..at + 2, "");
        }
    }
    text
}

/// When a file last changed. A clone resets the times of files, so git knows better for those that it holds unchanged.
pub fn last_change(workspace: &Workspace, path: &Path) -> Option<Time> {
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let written = modified(path)?;
    let committed = || {
        let repo = workspace.repo.as_ref().filter(|_| !path.starts_with(&workspace.env.store))?;
        // Git writes its index after the files, so anything newer was written by someone else.
        let staged = modified(&repo.git_dir.join("index")).filter(|staged| *staged >= written)?;
        // One answer from git serves every note, until git touches its index again.
        static HISTORY: Mutex<Option<CommitTimes>> = Mutex::new(None);
        let mut history = HISTORY.lock().ok()?;
        history.take_if(|history| history.staged != staged || history.worktree != repo.worktree);
        history.get_or_insert_with(|| CommitTimes::load(workspace, repo, staged)).times.get(path).copied()
    };
    committed().or(Some(written.into()))
}

struct CommitTimes {
    worktree: PathBuf,
    staged: SystemTime,
    times: HashMap<PathBuf, Time>,
}

impl CommitTimes {
    fn load(workspace: &Workspace, repo: &Repo, staged: SystemTime) -> Self {
        let roots =
            super::roots(workspace).into_iter().filter(|root| !root.path.starts_with(&workspace.env.store));
        let roots: Vec<_> = roots.map(|root| workspace.relative(&root.path)).collect();
        let paths: Vec<_> = roots.iter().map(String::as_str).collect();
        let mut times = HashMap::new();
        for commit in repo.log(Log { limit: 5000, paths: &paths, ..Log::default() }).unwrap_or_default() {
            for path in commit.paths {
                times.entry(repo.worktree.join(path)).or_insert(commit.authored);
            }
        }
        for edited in repo.edited_paths(&paths).unwrap_or_default() {
            times.remove(&repo.worktree.join(edited));
        }
        Self { worktree: repo.worktree.clone(), staged, times }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_files_last_change_tells_the_day_from_the_month() {
        let time = |day: &str| format!("{day}T00:00:00Z").parse::<Time>().unwrap();
        assert_eq!(settle("01/12/2026", time("2026-03-05")), Some(time("2026-01-12")));
        assert_eq!(settle("01/12/2026", time("2026-12-01")), Some(time("2026-12-01")));
        assert_eq!(settle("01/12/2026", time("2025-06-01")), None);
    }

    #[test]
    fn spellings_of_one_date_agree() {
        let check = |texts: &[&str], expected: &str| {
            for text in texts {
                assert_eq!(parse_date(text), expected.parse().ok(), "{text}");
            }
        };
        check(
            &[
                "2026-03-23",
                "2026/3/23",
                "March 23, 2026",
                "23 Mar 2026",
                "Mar 23rd, 2026",
                "23.03.2026",
                "3/23/2026",
                "23/03/2026",
                "2026年3月23日",
                "`2026-03-23` (late)",
                "20260323",
                "Monday, March 23, 2026",
            ],
            "2026-03-23T00:00:00Z",
        );
        check(
            &[
                "2026-03-03T14:30:00Z",
                "2026-03-03 14:30",
                "2026-03-03T16:30:00+02:00",
                "2026-03-03T06:30:00.000-0800",
                "2026-03-03 15:30 +01",
                "March 3, 2026 at 2:30 PM",
                "2026-03-03_14-30_fix",
            ],
            "2026-03-03T14:30:00Z",
        );
        check(&["03/04/2026", "soon", "2026-13-01", ""], "no date");
    }
}
