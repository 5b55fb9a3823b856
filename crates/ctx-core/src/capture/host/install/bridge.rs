//! The file through which a plug-in starts ctx's executables.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Obstacle, Site, Wanted};
use crate::base::files;

const SOURCE: &str = include_str!("../../../../hooks/ctx/bridge.ts");
const FOLDER: &str = "const FOLDER: string = ";
/// From the plug-in's folder. An agent loads nothing from there by itself.
const PLACE: &str = "ctx/bridge.ts";

/// The plug-in, at `file` from the agent's folder, and its bridge.
pub fn files(site: &Site, file: &str, source: String) -> Vec<(PathBuf, Wanted)> {
    let folder = if site.project.is_some() { "".into() } else { site.env.bin_dir.to_string_lossy() };
    let bridge = SOURCE.replace(&format!("{FOLDER}\"\""), &format!("{FOLDER}{}", json!(folder)));
    let plugin = site.folder.join(file);
    vec![(plugin.with_file_name(PLACE), Wanted::Whole(bridge)), (plugin, Wanted::Whole(source))]
}

/// Why the plug-in at this path can start no hook.
pub fn obstacle(plugin: &Path) -> Option<Obstacle> {
    let bridge = plugin.with_file_name(PLACE);
    let what = match files::read_text(&bridge).ok()? {
        None => format!("{} is gone", bridge.display()),
        Some(text) => {
            let named = text.lines().find_map(|line| line.strip_prefix(FOLDER)?.strip_suffix(';'))?;
            let hook = serde_json::from_str::<PathBuf>(named).ok()?.join("ctx-session-start");
            if hook.is_relative() || hook.exists() {
                return None;
            }
            format!("{} runs {}, which is gone", bridge.display(), hook.display())
        }
    };
    Some(Obstacle { what, fix: "Run `ctx init`." })
}
