//! Gemini CLI's past conversations. Older versions wrote each as one JSON document, in a folder named by a hash.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

use super::{Gemini, transcript};
use crate::Env;
use crate::base::document::Document;
use crate::base::host::Host;
use crate::base::project::Registry;
use crate::base::{files, lines};
use crate::capture::host::json::Json;
use crate::capture::host::{History, RowSink, StoredConversation};

impl History for Gemini {
    fn places(&self, env: &Env) -> Vec<PathBuf> {
        vec![env.home_of(Host::Gemini).join("tmp")]
    }

    fn is_database(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_filed = path.parent().is_some_and(|folder| folder.ends_with("chats"));
        name.ends_with(".json") && (is_filed || name.starts_with("session-"))
    }

    fn in_database(&self, path: &Path) -> Result<Option<Vec<StoredConversation>>> {
        if path.extension().is_none_or(|extension| extension != "json") {
            return Ok(None);
        }
        let mut document = match read(path) {
            Err(_) if !self.is_database(path) => return Ok(None),
            document => document?,
        };
        let Some(_) = document.get_mut("messages").map(Value::take) else { return Ok(None) };
        let head = transcript::origin(&Json(&document.to_string()).object(), path);
        let bytes = path.metadata()?.len();
        Ok(head.map(|head| vec![StoredConversation { key: head.session.clone(), head, bytes }]))
    }

    fn database_rows(&self, path: &Path, _key: &str, sink: RowSink) -> Result<()> {
        let document = read(path)?;
        let title = json!({"$set": {"summary": document["summary"]}, "timestamp": document["lastUpdated"]});
        let mut rows = document["messages"].as_array().into_iter().flatten().chain([&title]);
        rows.try_for_each(|row| sink(row.to_string().as_bytes()))
    }

    fn find_folder(&self, env: &Env, transcript: &Path) -> Option<PathBuf> {
        let hash = transcript.ancestors().nth(2)?.file_name()?.to_str()?;
        let listed = |file: &str, pointer: &str| {
            let settings = Document::peek(&env.home_of(Host::Gemini).join(file));
            let folders = settings.pointer(pointer).and_then(Value::as_object).into_iter().flatten();
            folders.map(|(folder, _)| PathBuf::from(folder)).collect::<Vec<_>>()
        };
        let known = Registry::load(env).into_iter().flat_map(|registry| registry.projects);
        let mut folders = (env.cwd.ancestors().map(Path::to_owned))
            .chain(known.map(|project| project.root))
            .chain(listed("projects.json", "/projects"))
            .chain(listed("trustedFolders.json", ""));
        folders.find(|folder| {
            let sum = digest(&SHA256, folder.as_os_str().as_encoded_bytes());
            sum.as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>() == hash
        })
    }
}

fn read(path: &Path) -> Result<Value> {
    let name = path.display();
    ensure!(path.metadata()?.len() <= lines::LINE_LIMIT, "{name} is one record over the limit of 32 MB");
    let text = files::read_text(path)?.unwrap_or_default();
    serde_json::from_str(&text).with_context(|| format!("{name} is not valid JSON"))
}
