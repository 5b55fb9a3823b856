//! What each of an agent's files should hold once ctx is installed.

use std::path::PathBuf;

use anyhow::Result;

use super::{Target, assets, namesake, registration};
use crate::Env;
use crate::capture::host::install::{Site, Wanted};

pub fn files(env: &Env, target: &Target) -> Result<Vec<(PathBuf, Wanted)>> {
    let installer = target.host.installer();
    let site = Site {
        env,
        folder: target.folder(env),
        project: target.project.as_deref(),
        by_plugin: target.is_the_users(env) && installer.has_plugin(env),
        has_namesake: &|| namesake::exists(env, target),
    };
    let (hooks_file, mut settings, mut files) =
        (target.hooks_file(env), registration::entries(&site, target)?, Vec::new());
    for (path, wanted) in installer.files(&site)? {
        match wanted {
            Wanted::Entries(entries) if path == hooks_file => settings.extend(entries),
            wanted => files.push((path, wanted)),
        }
    }
    if !settings.is_empty() {
        files.insert(0, (hooks_file, Wanted::Entries(settings)));
    }
    if !site.by_plugin {
        let assets = assets::files(target.host)?.into_iter();
        files.extend(assets.map(|(path, text)| (site.folder.join(path), Wanted::Whole(text))));
    }
    Ok(files)
}
