//! Which notes a worktree sees, and which of them pass a filter.

use std::path::PathBuf;

use anyhow::Result;
use rusqlite::params_from_iter;
use rusqlite::types::Value;
use rustc_hash::FxHashSet;

use super::passage::PassageId;
use super::{Sql, View};
use crate::Time;
use crate::base::scope::Scope;
use crate::store::note::{Kind, Outcome, Role};

/// A condition on `notes`, with the view as the first parameter.
pub const VISIBLE: &str =
    "EXISTS (SELECT 1 FROM files WHERE files.source = notes.source AND files.view = ?1)";

/// A query for the date of the latest handoff in a series, with the view as the first parameter.
pub fn latest_in_series(name: &str) -> String {
    format!(
        "SELECT own.date FROM labels AS own CROSS JOIN notes USING (note)
         WHERE own.label = 'series' AND own.value = {name} AND {VISIBLE} ORDER BY own.date DESC LIMIT 1"
    )
}

/// Which notes to list or search. Every field that is set must hold.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Any of these, or any kind if there is none.
    pub kinds: Vec<Kind>,
    pub outcome: Option<Outcome>,
    pub scope: Option<Scope>,
    pub since: Option<Time>,
    pub until: Option<Time>,
    pub stream: Option<String>,
    pub tag: Option<String>,
    pub thread: Option<String>,
    /// A file that the work changed, from the project's root.
    pub file: Option<String>,
    /// Leaves out the conversations, and the ambient handoffs, of any other folder.
    pub folder: Option<PathBuf>,
    /// Only handoffs, and none that is older than another of its series.
    pub latest_handoffs: bool,
}

/// The notes that a search may return, worktrees aside.
pub struct Selection {
    only: Option<FxHashSet<i64>>,
    except: FxHashSet<i64>,
}

impl Selection {
    pub fn admits(&self, passage: PassageId) -> bool {
        let note = passage.note();
        !self.except.contains(&note) && self.only.as_ref().is_none_or(|only| only.contains(&note))
    }

    /// The share of the notes that pass the filter.
    pub fn share(&self, view: &View) -> Result<f32> {
        let Some(only) = &self.only else { return Ok(1.0) };
        let all = view.db.value::<u32>("SELECT count(*) FROM notes", [])?.unwrap_or(0);
        Ok(only.len().max(1) as f32 / all.max(1) as f32)
    }
}

impl View<'_> {
    /// Visits the notes that pass and have an item of one of the roles, if any are given, for as long as `visit` returns true.
    pub(super) fn select(
        &self,
        filter: &Filter,
        roles: &[Role],
        newest_first: bool,
        mut visit: impl FnMut(i64) -> Result<bool>,
    ) -> Result<()> {
        let visible = self.visible()?;
        let mut sql = format!("SELECT note, outcome FROM notes WHERE {visible}");
        let mut values = vec![Value::from(self.id)];
        let mut require = |condition: &str, value: Option<Value>| {
            if let Some(value) = value {
                values.push(value);
                sql += &format!(" AND {}", condition.replace('?', &format!("?{}", values.len())));
            }
        };
        let labelled =
            |label: &str| format!("note IN (SELECT note FROM labels WHERE label = '{label}' AND value = ?)");
        let list =
            |json: Vec<&str>| (!json.is_empty()).then(|| serde_json::Value::from(json).to_string().into());
        require(
            "kind IN (SELECT value FROM json_each(?))",
            list(filter.kinds.iter().map(|kind| kind.as_str()).collect()),
        );
        require(
            "EXISTS (SELECT 1 FROM labels WHERE label = 'role' AND value IN (SELECT value FROM json_each(?))
                     AND labels.date = notes.date AND labels.note = notes.note)",
            list(roles.iter().map(|role| role.as_str()).collect()),
        );
        require("scope = ?", filter.scope.map(|scope| scope.to_string().into()));
        require("date >= ?", filter.since.map(|since| since.timestamp().into()));
        require("date < ?", filter.until.map(|until| until.timestamp().into()));
        require(&labelled("stream"), filter.stream.as_ref().map(|stream| stream.to_lowercase().into()));
        require(&labelled("tag"), filter.tag.as_ref().map(|tag| tag.to_lowercase().into()));
        require(&labelled("thread"), filter.thread.clone().map(Value::from));
        require(&labelled("file"), filter.file.clone().map(Value::from));
        let folder = filter.folder.as_ref().map(|folder| folder.to_string_lossy().into_owned().into());
        let is_free = "kind != 'session' AND (kind != 'handoff' OR scope != 'ambient')";
        require(&format!("({is_free} OR {})", labelled("folder")), folder);
        if filter.latest_handoffs {
            sql += &format!(
                " AND note IN (SELECT note FROM labels WHERE label = 'series' AND value = '' UNION ALL
                  SELECT note FROM (SELECT DISTINCT value AS name FROM labels WHERE label = 'series' AND value != '')
                  CROSS JOIN labels ON label = 'series' AND value = name AND date = ({}))",
                latest_in_series("name")
            );
        }
        if newest_first {
            sql += " ORDER BY date DESC, id";
        }

        let mut judged = FxHashSet::default();
        if filter.outcome.is_some() {
            let sql = "SELECT note FROM records CROSS JOIN notes ON id = target WHERE view = ?";
            judged.extend(self.db.values::<i64>(sql, [self.id])?);
        }
        let mut statement = self.db.prepare_cached(&sql)?;
        let mut rows = statement.query(params_from_iter(values))?;
        while let Some(row) = rows.next()? {
            let note = row.get(0)?;
            let passes = match filter.outcome {
                Some(wanted) if judged.contains(&note) => {
                    self.entry(note)?.is_some_and(|entry| entry.note.outcome == wanted)
                }
                Some(wanted) => row.get_ref(1)?.as_str()? == wanted.as_str(),
                None => true,
            };
            if passes && !visit(note)? {
                break;
            }
        }
        Ok(())
    }

    pub fn selection(
        &self,
        filter: &Filter,
        except_ids: &[String],
        except_thread: Option<&str>,
    ) -> Result<Selection> {
        let mut only = (*filter != Filter::default()).then(FxHashSet::default);
        if let Some(only) = &mut only {
            self.select(filter, &[], false, |note| Ok(only.insert(note)))?;
        }
        let mut except = FxHashSet::default();
        for id in except_ids {
            except.extend(self.db.values::<i64>("SELECT note FROM notes WHERE id = ?", [id])?);
        }
        if let Some(thread) = except_thread {
            except.extend(
                self.db.values::<i64>(
                    "SELECT note FROM labels WHERE label = 'thread' AND value = ?",
                    [thread],
                )?,
            );
        }
        Ok(Selection { only, except })
    }

    /// [`VISIBLE`], or a cheaper condition where all notes are.
    pub(super) fn visible(&self) -> Result<&'static str> {
        Ok(if self.has_other_worktrees()? { VISIBLE } else { "?1" })
    }

    /// Whether the index holds notes that this worktree may not have.
    pub fn has_other_worktrees(&self) -> Result<bool> {
        Ok(self.db.value::<bool>("SELECT 1 FROM views WHERE view != ?", [self.id])?.is_some())
    }

    pub fn sees(&self, note: i64) -> Result<bool> {
        let sql = format!("SELECT 1 FROM notes WHERE note = ?2 AND {VISIBLE}");
        Ok(self.db.value::<bool>(&sql, [self.id, note])?.is_some())
    }
}
