//! OpenCode's history, which is one SQLite database. It is only read, and never by a hook.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use serde_json::json;

use super::OpenCode;
use crate::base::files;
use crate::base::host::Host;
use crate::capture::host::json::Json;
use crate::capture::host::{History, RowSink, StoredConversation, TranscriptHead};
use crate::{Env, Time};

/// A fork's copies keep their times. Its parent is the conversation in which the last of them was first said.
const PARENT_OF_FORK: &str = "
    WITH copied AS MATERIALIZED (
        SELECT max(message.time_created) AS time FROM message JOIN session ON session.id = session_id
        WHERE session_id = ?1 AND message.time_created < session.time_created)
    SELECT session.id FROM copied CROSS JOIN session CROSS JOIN message
    WHERE session.time_created <= copied.time AND session_id = session.id AND message.time_created = copied.time
        AND parent_id IS NULL";

impl History for OpenCode {
    /// A build from another channel has a database of its own.
    fn places(&self, env: &Env) -> Vec<PathBuf> {
        let data =
            env.agent.variable("XDG_DATA_HOME").map_or(env.user_home.join(".local/share"), PathBuf::from);
        let folder = data.join("opencode");
        let mut places = files::list(&folder, "db");
        let named = env.agent.variable("OPENCODE_DB").map(|name| folder.join(name));
        places.extend(named.filter(|named| !places.contains(named)));
        places
    }

    fn in_database(&self, path: &Path) -> Result<Option<Vec<StoredConversation>>> {
        let mut start = [0; 16];
        let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
        if read.is_err() || start != *b"SQLite format 3\0" {
            return Ok(None);
        }
        open(path)
            .and_then(|database| conversations(&database))
            .with_context(|| format!("cannot read {}", path.display()))
    }

    fn database_rows(&self, path: &Path, key: &str, sink: RowSink) -> Result<()> {
        let database = open(path)?;
        let (started, title, revert, updated): (i64, String, Option<String>, i64) = database.query_row(
            "SELECT time_created, title, revert, time_updated FROM session WHERE id = ?1",
            [key],
            |row| row.try_into(),
        )?;
        sink(
            json!({"started": started, "copied_from": parent_of_fork(&database, key)?})
                .to_string()
                .as_bytes(),
        )?;
        let mut messages = database
            .prepare("SELECT id, data FROM message WHERE session_id = ?1 ORDER BY time_created, id")?;
        // A part that is damaged must not take its message with it.
        let mut parts = database
            .prepare("SELECT data FROM part WHERE message_id = ?1 AND json_valid(data) ORDER BY id")?;
        for message in messages.query_map([key], |row| <(String, String)>::try_from(row))? {
            let (id, info) = message?;
            let parts = parts.query_map([&id], |row| row.get(0))?.collect::<Result<Vec<String>, _>>()?;
            sink(
                format!(r#"{{"id":{},"info":{info},"parts":[{}]}}"#, json!(id), parts.join(",")).as_bytes(),
            )?;
        }
        let undone = revert.as_deref().and_then(|revert| Json(revert).get("messageID").string());
        sink(json!({"title": title, "undone": {"id": undone, "time": updated}}).to_string().as_bytes())
    }
}

fn open(path: &Path) -> Result<Connection> {
    Ok(Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?)
}

fn parent_of_fork(database: &Connection, session: &str) -> Result<Option<String>> {
    Ok(database.prepare_cached(PARENT_OF_FORK)?.query_row([session], |row| row.get(0)).optional()?)
}

fn conversations(database: &Connection) -> Result<Option<Vec<StoredConversation>>> {
    let tables = "SELECT count(*) FROM sqlite_schema WHERE name IN ('session', 'message', 'part')";
    if database.query_row(tables, [], |row| row.get::<_, i64>(0))? < 3 {
        return Ok(None);
    }
    let mut parents = database.prepare("SELECT id, parent_id FROM session WHERE parent_id IS NOT NULL")?;
    let parents: HashMap<String, String> =
        parents.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    let mut sessions = database.prepare(
        "SELECT id, directory, time_created, coalesce(permission, ''),
            (SELECT coalesce(sum(octet_length(data)), 0) FROM part WHERE session_id = session.id)
        FROM session ORDER BY time_created",
    )?;
    let mut found = Vec::new();
    for session in sessions.query_map([], |row| <(String, String, i64, String, i64)>::try_from(row))? {
        let (key, cwd, started, rules, bytes) = session?;
        let above =
            std::iter::successors(parents.get(&key), |id| parents.get(*id)).take(parents.len()).last();
        // `opencode run` lets its conversations ask no questions.
        let bans_questions =
            |rule: Json| rule.get("permission").text() == "question" && rule.get("action").text() == "deny";
        let head = TranscriptHead {
            host: Host::OpenCode,
            session: above.unwrap_or(&key).clone(),
            cwd: cwd.into(),
            branch: None,
            started: Time::from_timestamp_millis(started).unwrap_or_default(),
            forked_from: parent_of_fork(database, &key)?,
            is_subagent: above.is_some(),
            scripted: Json(&rules).items().into_iter().any(bans_questions),
        };
        found.push(StoredConversation { key, head, bytes: bytes.unsigned_abs() });
    }
    Ok(Some(found))
}
