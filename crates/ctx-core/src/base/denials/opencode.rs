//! OpenCode's rules for its `read` tool.

use anyhow::Result;

use super::{DenialReader, settings};
use crate::base::host::Host;

/// Each `*` doubles a pattern's lines. Later ones match within one folder.
const MOST_STARS: usize = 6;

impl DenialReader<'_> {
    /// As in an ignore file, the last rule that matches decides.
    pub(super) fn opencode(&mut self) -> Result<()> {
        let home = self.env.home_of(Host::OpenCode);
        let folders = self.starts.iter().flat_map(|folder| [folder.clone(), folder.join(".opencode")]);
        let paths = folders
            .chain([home.to_owned()])
            .flat_map(|at| ["opencode.json", "opencode.jsonc"].map(|name| at.join(name)));
        let named = self.env.agent.variable("OPENCODE_CONFIG").map(|path| self.env.cwd.join(path));
        for path in paths.chain([home.join("config.json")]).chain(named).collect::<Vec<_>>() {
            let settings = settings(&path)?;
            let read = &settings["permission"]["read"];
            let listed =
                read.as_object().into_iter().flatten().map(|(pattern, action)| (pattern.as_str(), action));
            let mut lines = Vec::new();
            for (pattern, action) in [("*", read)].into_iter().chain(listed) {
                // To be asked before every read keeps no file in particular.
                let is_kept = action == "deny" || (action == "ask" && pattern != "*");
                if is_kept && pattern.starts_with(['/', '~']) {
                    self.add_path(&path, pattern);
                } else if is_kept {
                    lines.extend(ignore_lines(pattern));
                } else if action == "allow" && !lines.is_empty() {
                    lines.extend(ignore_lines(pattern).iter().map(|line| format!("!{line}")));
                }
            }
            // One agent may be kept from all files, as one that only searches the web is. That keeps none in particular.
            let agents = settings["agent"].as_object().into_iter().flatten();
            for (pattern, action) in
                agents.filter_map(|(_, agent)| agent["permission"]["read"].as_object()).flatten()
            {
                match action.as_str().filter(|_| pattern != "*") {
                    Some("deny" | "ask") if pattern.starts_with(['/', '~']) => self.add_path(&path, pattern),
                    Some("deny" | "ask") => lines.extend(ignore_lines(pattern)),
                    _ => {}
                }
            }
            if !lines.is_empty() {
                // The rules judge each file, so no folder may hide one that they allow.
                lines.push("!*/".to_owned());
                self.lines.entry((path, self.root.to_owned())).or_default().extend(lines);
            }
        }
        Ok(())
    }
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
