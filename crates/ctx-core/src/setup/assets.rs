//! The skills and commands, in the form that each agent reads.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use include_dir::{Dir, File, include_dir};
use yaml_rust2::YamlLoader;

use crate::base::host::Host;
use crate::capture::host::install::SlashCommand;

static SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/skills");
static COMMANDS: Dir = include_dir!("$CARGO_MANIFEST_DIR/commands");

/// Each file's path from the agent's folder, and its text.
pub fn files(host: Host) -> Result<Vec<(PathBuf, String)>> {
    let mut files = Vec::new();
    for skill in walk(&SKILLS) {
        files.push((Path::new("skills").join(skill.path()), text(skill)?.to_owned()));
    }
    for command in COMMANDS.files() {
        files.extend(convert(host, command).with_context(|| format!("in {}", command.path().display()))?);
    }
    Ok(files)
}

fn convert(host: Host, command: &File) -> Result<Vec<(PathBuf, String)>> {
    let (source, name) = (text(command)?, command.path().with_extension(""));
    let (front, body) = source.trim_start_matches("---").split_once("\n---\n").context("no front matter")?;
    let front = YamlLoader::load_from_str(front)?;
    let description =
        front.first().and_then(|front| front["description"].as_str()).context("no description")?;
    let is_skill = SKILLS.contains(&name);
    let command = SlashCommand { name: &name.to_string_lossy(), description, body, source, is_skill };
    Ok(host.installer().command_files(&command))
}

fn walk<'a>(folder: &'a Dir<'a>) -> Vec<&'a File<'a>> {
    folder.files().chain(folder.dirs().flat_map(walk)).collect()
}

fn text<'a>(file: &'a File) -> Result<&'a str> {
    file.contents_utf8().with_context(|| format!("{} is not UTF-8", file.path().display()))
}
