//! Imports in JavaScript and TypeScript: relative paths, `tsconfig.json` aliases and workspace packages.

use std::rc::Rc;

use serde_json::Value as Json;

use crate::graph::Graph;
use crate::graph::paths::{folder_of, folders_above, join};
use crate::index::FileId;

const EXTENSIONS: [&str; 11] =
    ["ts", "tsx", "js", "jsx", "mts", "mjs", "cts", "cjs", "d.ts", "vue", "svelte"];

pub(super) struct Package<'a> {
    name: String,
    folder: &'a str,
    entries: Vec<String>,
}

/// One of a `tsconfig.json`'s `paths`. Either side may hold a `*`.
#[derive(Clone)]
pub(super) struct Alias {
    pattern: String,
    target: String,
}

impl<'a> Graph<'a> {
    pub(in crate::graph) fn script_source(&self, path: &str, source: &str) -> Option<FileId> {
        if source.starts_with('.') {
            return self.script_file(&join(folder_of(path), source));
        }
        let configs = folders_above(path).flat_map(|folder| {
            ["tsconfig.json", "tsconfig.app.json", "jsconfig.json"].map(|name| join(folder, name))
        });
        let aliased = configs.filter_map(|config| self.index.find(&config)).find_map(|config| {
            self.aliases(config).iter().find_map(|alias| self.script_file(&alias.apply(source)?))
        });
        aliased.or_else(|| self.in_workspace(source)).or_else(|| {
            // The aliases that Vite, Nuxt and SvelteKit projects have without saying so in a file of their own.
            let (prefix, rest) = source.split_once('/').unwrap_or((source, ""));
            let bases: &[&str] = match prefix {
                "@" | "~" => &["src", ""],
                "$lib" => &["src/lib"],
                _ => &[],
            };
            folders_above(path).find_map(|folder| {
                bases.iter().find_map(|base| self.script_file(&join(&join(folder, base), rest)))
            })
        })
    }

    fn script_file(&self, path: &str) -> Option<FileId> {
        // TypeScript imports `a.ts` as `a.js`.
        let bare = [".js", ".jsx", ".mjs", ".cjs"]
            .iter()
            .find_map(|ending| path.strip_suffix(ending))
            .unwrap_or(path);
        let with_extension = |stem: &str| {
            EXTENSIONS.iter().find_map(|extension| self.index.find(&format!("{stem}.{extension}")))
        };
        self.index
            .find(path)
            .or_else(|| with_extension(bare))
            .or_else(|| with_extension(&join(path, "index")))
    }

    fn aliases(&self, config: FileId) -> Rc<[Alias]> {
        self.layout.script_aliases.get(config, || {
            let folder = folder_of(self.path(config));
            let settings = read_with_comments(&self.index.text(config).unwrap_or_default());
            let base_url = settings["compilerOptions"]["baseUrl"].as_str();
            let base = join(folder, base_url.unwrap_or_default());
            let mut aliases = Vec::new();
            for (pattern, targets) in settings["compilerOptions"]["paths"].as_object().into_iter().flatten() {
                let targets = targets.as_array().into_iter().flatten().filter_map(Json::as_str);
                aliases.extend(
                    targets.map(|target| Alias { pattern: pattern.clone(), target: join(&base, target) }),
                );
            }
            aliases.sort_by_key(|alias| std::cmp::Reverse(alias.pattern.len()));
            aliases.extend(base_url.map(|_| Alias { pattern: "*".into(), target: join(&base, "*") }));
            let parent =
                settings["extends"].as_str().map(|parent| join(folder, parent.trim_end_matches(".json")));
            if let Some(parent) = parent.and_then(|parent| self.index.find(&format!("{parent}.json"))) {
                aliases.extend_from_slice(&self.aliases(parent));
            }
            aliases.into()
        })
    }

    fn in_workspace(&self, source: &str) -> Option<FileId> {
        let packages = self.layout.script_packages.get_or_init(|| {
            let package = |(folder, manifest): (&'a str, String)| {
                let manifest: Json = serde_json::from_str(&manifest).ok()?;
                let entries =
                    [&manifest["source"], &manifest["exports"], &manifest["exports"]["."], &manifest["main"]];
                let entries = entries.iter().filter_map(|entry| entry.as_str()).map(str::to_owned).collect();
                Some(Package { name: manifest["name"].as_str()?.to_owned(), folder, entries })
            };
            self.manifests("package.json").filter_map(package).collect()
        });
        packages.iter().find_map(|package| {
            let rest =
                source.strip_prefix(&package.name).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            let entries = package.entries.iter().filter(|_| rest.is_empty()).cloned();
            let mut candidates = entries.chain([format!("src{rest}"), format!(".{rest}")]);
            candidates.find_map(|candidate| self.script_file(&join(package.folder, &candidate)))
        })
    }
}

impl Alias {
    fn apply(&self, source: &str) -> Option<String> {
        let Some((before, after)) = self.pattern.split_once('*') else {
            return (self.pattern == source).then(|| self.target.clone());
        };
        Some(self.target.replacen('*', source.strip_prefix(before)?.strip_suffix(after)?, 1))
    }
}

/// JSON with comments and trailing commas. Null if it is broken.
fn read_with_comments(text: &str) -> Json {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap_or_default()
}
