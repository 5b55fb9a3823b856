//! OpenCode's rules for its `read` tool.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use walkdir::WalkDir;
use yaml_rust2::YamlLoader;
use yaml_rust2::scanner::{Scanner, TokenType};

use super::{DenialReader, settings, text};
use crate::base::host::Host;

/// Each `*` doubles a pattern's lines. Later ones match within one folder.
const MOST_STARS: usize = 6;
const AGENT_FOLDERS: [&str; 4] = ["agent", "agents", "mode", "modes"];
/// The YAML reader goes one call deeper for each.
const MOST_BLOCKS: usize = 64;

/// A pattern, and whether to `allow`, `ask` or `deny`.
type ReadRule = (String, String);

impl DenialReader<'_> {
    pub(super) fn opencode(&mut self) -> Result<()> {
        let (env, home) = (self.env, self.env.home_of(Host::OpenCode));
        let named = |variable| env.agent.variable(variable).map(|path| env.cwd.join(path));
        let own = self.starts.iter().map(|folder| folder.join(".opencode"));
        let own: Vec<_> = own.chain([home.to_owned()]).chain(named("OPENCODE_CONFIG_DIR")).collect();
        let paths = self.starts.iter().chain(&own);
        let paths = paths.flat_map(|at| ["opencode.json", "opencode.jsonc"].map(|name| at.join(name)));
        for path in
            paths.chain([home.join("config.json")]).chain(named("OPENCODE_CONFIG")).collect::<Vec<_>>()
        {
            self.add_opencode_settings(&path, &settings(&path)?);
        }
        let inline = |variable| {
            let text = env.agent.variable(variable)?;
            jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default()).ok()
        };
        if let Some(settings) = inline("OPENCODE_CONFIG_CONTENT") {
            self.add_opencode_settings(Path::new("$OPENCODE_CONFIG_CONTENT"), &settings);
        }
        if let Some(permission) = inline("OPENCODE_PERMISSION") {
            self.add_opencode(Path::new("$OPENCODE_PERMISSION"), rules(&permission["read"]));
        }
        for path in own.iter().flat_map(|folder| agent_files(folder)) {
            let rules = front_matter_rules(&text(&path)?.unwrap_or_default()).with_context(|| {
                format!("the permission in {} is not plain YAML; correct it", path.display())
            })?;
            self.add_opencode(&path, rules.into_iter().filter(names_files));
        }
        Ok(())
    }

    fn add_opencode_settings(&mut self, source: &Path, settings: &Value) {
        let agents = ["agent", "mode"].into_iter().filter_map(|key| settings[key].as_object()).flatten();
        let own = agents.flat_map(|(_, agent)| rules(&agent["permission"]["read"])).filter(names_files);
        self.add_opencode(source, rules(&settings["permission"]["read"]).chain(own));
    }

    /// As in an ignore file, the last rule that matches decides.
    fn add_opencode(&mut self, source: &Path, rules: impl Iterator<Item = ReadRule>) {
        let mut lines = Vec::new();
        for (pattern, action) in rules {
            // To be asked before every read keeps no file in particular.
            let is_kept = action == "deny" || (action == "ask" && pattern != "*");
            if is_kept && pattern.starts_with(['/', '~']) {
                self.add_path(source, &pattern);
            } else if is_kept {
                lines.extend(ignore_lines(&pattern));
            } else if action == "allow" && !lines.is_empty() {
                lines.extend(ignore_lines(&pattern).iter().map(|line| format!("!{line}")));
            }
        }
        if !lines.is_empty() {
            // The rules judge each file, so no folder may hide one that they allow.
            lines.push("!*/".to_owned());
            self.lines.entry((source.to_owned(), self.root.to_owned())).or_default().extend(lines);
        }
    }
}

fn rules(read: &Value) -> impl Iterator<Item = ReadRule> {
    let listed = read.as_object().into_iter().flatten().map(|(pattern, action)| (pattern.as_str(), action));
    let all = [("*", read)].into_iter().chain(listed);
    all.filter_map(|(pattern, action)| Some((pattern.to_owned(), action.as_str()?.to_owned())))
}

/// Whether one agent's own rule counts for all. One that only searches the web is kept from every file, and so from none
/// in particular; and what one agent is allowed opens nothing to the others.
fn names_files((pattern, action): &ReadRule) -> bool {
    pattern != "*" && action != "allow"
}

fn agent_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let names = if folder.is_dir() { &AGENT_FOLDERS[..] } else { &[] };
    let entries =
        names.iter().flat_map(|name| WalkDir::new(folder.join(name)).follow_links(true).max_depth(4));
    entries.flatten().map(walkdir::DirEntry::into_path).filter(|path| path.extension() == Some("md".as_ref()))
}

/// Only that key is parsed, as OpenCode forgives a colon in the others.
fn front_matter_rules(text: &str) -> Option<Vec<ReadRule>> {
    let front = text.trim_start().lines().skip(1).take_while(|line| line.trim_end() != "---");
    let mut lines = front.skip_while(|line| !line.trim_start_matches(['"', '\'']).starts_with("permission"));
    let key = lines.next();
    let nested = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '#', '}']));
    let yaml = key.into_iter().chain(nested).collect::<Vec<_>>().join("\n");
    if !text.trim_start().starts_with("---") || !yaml.contains("read") {
        return Some(Vec::new());
    }
    // An alias can stand for more than fits in memory.
    let weight = |token: TokenType| match token {
        TokenType::Alias(_) => MOST_BLOCKS + 1,
        TokenType::BlockMappingStart | TokenType::BlockSequenceStart => 1,
        _ => 0,
    };
    if Scanner::new(yaml.chars()).map(|token| weight(token.1)).sum::<usize>() > MOST_BLOCKS {
        return None;
    }
    let document = YamlLoader::load_from_str(&yaml).ok()?.pop()?;
    let listed = document["permission"]["read"].as_hash().into_iter().flatten();
    Some(
        listed
            .filter_map(|(pattern, action)| Some((pattern.as_str()?.into(), action.as_str()?.into())))
            .collect(),
    )
}

/// In OpenCode a `*` also matches `/`, and all but `*` and `?` stands for itself.
fn ignore_lines(pattern: &str) -> Vec<String> {
    let mut pattern: Vec<_> = pattern.trim_start_matches("./").chars().collect();
    pattern.dedup_by(|a, b| (*a, *b) == ('*', '*'));
    let mut lines = vec!["/".to_owned()];
    for c in pattern {
        let forms = match c {
            '*' if lines.len() < 1 << MOST_STARS => vec!["*".to_owned(), "*/**/*".to_owned()],
            '[' | ']' | '{' | '}' | '\\' => vec![format!("\\{c}")],
            c => vec![c.to_string()],
        };
        lines = lines.iter().flat_map(|line| forms.iter().map(move |form| format!("{line}{form}"))).collect();
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_agent_file_is_read() {
        let pieces =
            ["---\n", "permission:", "\n", "  ", "read:", " deny", "\"", "*", "&a ", "*a", "{", "- ", "é"];
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..3_000 {
            let rest: String =
                (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let rules = front_matter_rules(&format!("---\npermission:\n  read:\n    a: deny\n{rest}"));
            assert!(
                rules.is_none_or(|rules| rules.iter().all(|(pattern, _)| !pattern.contains('\n'))),
                "{rest:?}"
            );
        }
        assert_eq!(front_matter_rules(&format!("---\npermission:\n read:\n  {}", "- ".repeat(99_999))), None);
    }
}
