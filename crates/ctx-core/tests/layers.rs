//! Holds the core to the layers in docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;

const LAYERS: [&str; 9] = ["base", "store", "state", "index", "capture", "view", "ops", "hook", "setup"];

/// A layer, and a folder or file directly in it.
type Room = (usize, String);

#[test]
fn no_folder_imports_from_a_later_layer_or_forms_a_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let sources: Vec<_> = files
        .filter(|path| path.is_file() && !path.ends_with("src/lib.rs"))
        .map(|path| {
            (path.strip_prefix(&root).unwrap().display().to_string(), std::fs::read_to_string(path).unwrap())
        })
        .collect();
    assert!(sources.len() > 100);
    assert_eq!(breaches(sources.iter().map(|(path, text)| (&**path, &**text))), [""; 0]);
}

#[test]
fn a_back_edge_and_a_circle_are_found_however_they_are_written() {
    let back = ("store/note/mod.rs", r#"fn f() { format!("{}", crate::view::brief::LIMIT); }"#);
    assert_eq!(breaches([back]), ["store/note/mod.rs imports from the later layer view"]);
    let circle = [("view/a/x.rs", "use crate::{Time, view::{b::B}};"), ("view/b.rs", "use super::a;")];
    assert_eq!(breaches(circle), ["view/a is in a circle", "view/b is in a circle"]);
}

fn breaches<'a>(sources: impl IntoIterator<Item = (&'a str, &'a str)>) -> Vec<String> {
    let mut breaches = Vec::new();
    let mut imports = BTreeMap::<Room, BTreeSet<Room>>::new();
    for (path, source) in sources {
        let module: Vec<_> =
            path.trim_end_matches(".rs").split('/').filter(|name| *name != "mod").map(String::from).collect();
        assert!(LAYERS.contains(&&*module[0]), "{path} is in no layer");
        let mut paths = Paths { module: module.clone(), found: Vec::new() };
        paths.visit_file(&syn::parse_file(source).unwrap());
        let own = room(&module).unwrap();
        for other in paths.found.iter().filter_map(|path| room(path)).filter(|other| *other != own) {
            if other.0 > own.0 {
                breaches.push(format!("{path} imports from the later layer {}", LAYERS[other.0]));
            }
            imports.entry(own.clone()).or_default().insert(other);
        }
    }
    for start in imports.keys() {
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![start]);
        while let Some(next) = waiting.pop() {
            waiting.extend(imports.get(next).into_iter().flatten().filter(|other| reached.insert(*other)));
        }
        if reached.contains(start) {
            breaches.push(format!("{}/{} is in a circle", LAYERS[start.0], start.1));
        }
    }
    breaches
}

/// `Env` and `Workspace` are also known at the root. `hook` and `setup` are each one folder.
fn room(path: &[String]) -> Option<Room> {
    let first = path.first()?;
    if ["Env", "Workspace"].contains(&&**first) {
        return Some((0, first.to_lowercase()));
    }
    let layer = LAYERS.iter().position(|layer| layer == first)?;
    let is_one_folder = ["hook", "setup"].contains(&&**first);
    Some((layer, path.get(1).filter(|_| !is_one_folder).cloned().unwrap_or_default()))
}

/// Every path in a file that starts with `crate` or `super`, from the crate's root.
struct Paths {
    module: Vec<String>,
    found: Vec<Vec<String>>,
}

impl Paths {
    fn add(&mut self, path: Vec<String>) {
        let climbs = path.iter().take_while(|name| *name == "super").count();
        if path[0] == "crate" {
            self.found.push(path[1..].to_vec());
        } else if climbs > 0 {
            self.found.push([&self.module[..self.module.len() - climbs], &path[climbs..]].concat());
        }
    }

    fn add_tree(&mut self, start: &[String], tree: &syn::UseTree) {
        let with = |name: &syn::Ident| [start, &[name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.add_tree(&with(&path.ident), &path.tree),
            syn::UseTree::Group(group) => group.items.iter().for_each(|tree| self.add_tree(start, tree)),
            syn::UseTree::Name(name) => self.add(with(&name.ident)),
            syn::UseTree::Rename(rename) => self.add(with(&rename.ident)),
            syn::UseTree::Glob(_) => self.add(start.to_vec()),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.module.push(module.ident.to_string());
        syn::visit::visit_item_mod(self, module);
        self.module.pop();
    }

    fn visit_item_use(&mut self, import: &syn::ItemUse) {
        self.add_tree(&[], &import.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    /// A macro's arguments are only tokens.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let tokens = call.tokens.to_string().replace(" :: ", "::");
        for path in tokens
            .split(|c: char| !c.is_alphanumeric() && !"_:".contains(c))
            .filter(|word| word.contains("::"))
        {
            self.add(path.split("::").map(String::from).collect());
        }
    }
}
