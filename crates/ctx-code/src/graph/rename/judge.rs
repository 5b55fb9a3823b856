//! Whether one occurrence of the old name means the definition that is being renamed.

use std::cell::OnceCell;
use std::path::Path;

use ctx_syntax::{Occurrence, Reference, Setting, Term, TermIndex};

use crate::graph::change::leftovers::{Link, Reach, is_prose};
use crate::graph::evaluate::{Space, Value};
use crate::graph::foreign::is_common_method;
use crate::graph::meaning::Meaning;
use crate::graph::paths::{folder_of, name_of, stem_of};
use crate::graph::{EdgeKind, Family, Graph, Symbol, SymbolId, SymbolKind};
use crate::index::FileId;

/// Go's standard library calls methods of these names through its own interfaces.
const GO_LIBRARY_METHODS: &str = "As Close Deadline Done Err Error Flush Format GoString Header Hijack Is Len Less \
                                  MarshalBinary MarshalJSON MarshalText MarshalXML MarshalYAML Open Pop Push Read \
                                  ReadAt ReadFrom RoundTrip Scan Seek ServeHTTP String Swap UnmarshalBinary \
                                  UnmarshalJSON UnmarshalText UnmarshalXML UnmarshalYAML Unwrap Value Write \
                                  WriteHeader WriteString WriteTo";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Rename,
    /// `{ old }` becomes `{ old: new }`.
    KeepKey,
    Doubtful(&'static str),
    Mention,
    Unrelated,
}

pub(super) struct Judge<'g, 'a> {
    graph: &'g Graph<'a>,
    targets: &'g [SymbolId],
    symbol: &'a Symbol,
    home: FileId,
    family: Family,
    /// The other names that links give to the definition's file or to a folder around it.
    aliases: Vec<&'g str>,
    is_embedded: OnceCell<bool>,
    is_injected: OnceCell<bool>,
}

impl<'g, 'a> Judge<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>, targets: &'g [SymbolId], links: &'g [Link]) -> Self {
        let home = targets[0].file;
        let leading_home = links.iter().filter(|link| Path::new(graph.path(home)).starts_with(&link.target));
        Self {
            graph,
            targets,
            symbol: graph.symbol(targets[0]),
            home,
            family: graph.family(home),
            aliases: leading_home.map(|link| stem_of(&link.path)).filter(|stem| !stem.is_empty()).collect(),
            is_embedded: OnceCell::new(),
            is_injected: OnceCell::new(),
        }
    }

    pub fn verdict(&self, file: FileId, source: &str, occurrence: &Occurrence) -> Verdict {
        if !self.is_visible_in(file) {
            return Verdict::Unrelated;
        }
        let (before, after) =
            (&source[..occurrence.offset], &source[occurrence.offset + self.symbol.name.len()..]);
        let place = (occurrence.line, occurrence.column);
        let references = &self.graph.outline(file).references;
        let reference_at = |place| references.iter().find(|found| (found.line, found.column) == place);
        match occurrence.setting {
            Setting::Definition => {
                let mut symbols = self.graph.symbols_in(file);
                let defined = symbols.find(|(_, symbol)| (symbol.line, symbol.column) == place);
                defined.map_or(Verdict::Unrelated, |(id, _)| self.definition(id))
            }
            Setting::Reference | Setting::Shorthand => {
                let Some(reference) = reference_at(place) else { return Verdict::Unrelated };
                let is_key = occurrence.setting == Setting::Shorthand && reference.kind != EdgeKind::Imports;
                match self.reference(file, reference, source) {
                    Verdict::Rename if is_key && !is_in_exports(before) => Verdict::KeepKey,
                    Verdict::Unrelated if is_key => self.other_code(file, source),
                    verdict => verdict,
                }
            }
            // `import old as old` is how Python marks a name as exported.
            Setting::Local => match before.strip_suffix(&format!("{} as ", self.symbol.name)) {
                Some(start) => reference_at((place.0, place.1 - (before.len() - start.len()) as u32))
                    .map_or(Verdict::Unrelated, |imported| self.reference(file, imported, source)),
                None if self.is_injected() => {
                    Verdict::Doubtful("a parameter or variable that may receive the fixture")
                }
                None => Verdict::Unrelated,
            },
            Setting::Other => self.other_code(file, source),
            Setting::String | Setting::Comment if self.is_in_doc_test(before) => {
                Verdict::Doubtful("in a doc test")
            }
            Setting::String => self.string(file, occurrence.line, before, after),
            Setting::Comment => Verdict::Mention,
            Setting::Unparsed if self.family == Family::Rust && is_named_argument(before, after) => {
                Verdict::Unrelated
            }
            Setting::Unparsed if self.is_member() || self.can_see(file, source) => {
                Verdict::Doubtful("in markup, in a macro's own syntax or beside a syntax error")
            }
            Setting::Unparsed => Verdict::Unrelated,
        }
    }

    /// Whether a framework may hand the function's result to any parameter of its name, as pytest does. It takes a decorator.
    fn is_injected(&self) -> bool {
        let is_decorated = || {
            let source = self.graph.index.text(self.home).unwrap_or_default();
            let above = Vec::from_iter(source.lines().take(self.symbol.line as usize - 1));
            let mut head = above.iter().rev().take_while(|line| !line.trim().is_empty());
            head.any(|line| {
                line.trim_start().starts_with('@') && (!self.is_member() || line.contains("fixture"))
            })
        };
        self.family == Family::Python && *self.is_injected.get_or_init(is_decorated)
    }

    fn is_in_doc_test(&self, before: &str) -> bool {
        let mut lines = before.rsplit('\n').map(str::trim_start);
        match self.family {
            Family::Python => {
                lines.next().is_some_and(|line| line.contains(">>> ") || line.starts_with("... "))
            }
            Family::Rust => {
                let comment = lines.map_while(|line| line.strip_prefix("///").or(line.strip_prefix("//!")));
                comment.filter(|line| line.trim_start().starts_with("```")).count() % 2 == 1
            }
            _ => false,
        }
    }

    /// False where the language's own rules keep the definition out of a file's reach.
    fn is_visible_in(&self, file: FileId) -> bool {
        let (path, home) = (self.graph.path(file), self.graph.path(self.home));
        let signature = &self.symbol.signature;
        match self.family {
            _ if self.targets.iter().any(|target| target.file == file) => true,
            _ if self.symbol.local && !self.is_member() => false,
            _ if self.graph.is_private(self.targets[0]) => true,
            Family::Go => {
                self.symbol.name.starts_with(char::is_uppercase) || folder_of(path) == folder_of(home)
            }
            Family::Script => !self.symbol.name.starts_with('#'),
            Family::Rust if self.is_inherent_method() && !signature.starts_with("pub ") => {
                path.starts_with(folder_of(home).rsplit_once("/src").map_or("", |(package, _)| package))
                    && (signature.starts_with("pub(")
                        || path.starts_with(home.trim_end_matches(".rs"))
                        || matches!(stem_of(home), "mod" | "lib" | "main"))
            }
            _ => true,
        }
    }

    fn is_inherent_method(&self) -> bool {
        let is_trait = |owner| self.graph.symbol(owner).kind == SymbolKind::Interface;
        self.is_member()
            && self.symbol.contract.is_none()
            && !self.graph.owner(self.targets[0]).is_some_and(is_trait)
    }

    fn definition(&self, id: SymbolId) -> Verdict {
        let (graph, symbol) = (self.graph, self.graph.symbol(id));
        if self.targets.contains(&id) {
            return match self.may_serve_library(id) {
                true => Verdict::Doubtful("a library may call or provide a method of this name"),
                false => Verdict::Rename,
            };
        }
        // Where types fit by their shape, a method may implement another without saying so.
        let is_shape =
            |id: SymbolId| graph.owner(id).is_none_or(|owner| graph.symbol(owner).kind != SymbolKind::Class);
        let may_fit = match self.family {
            Family::Script => is_shape(id) || self.targets.iter().copied().any(is_shape),
            Family::Rust | Family::Go => graph.owner(id).is_none() && symbol.contract.is_none(),
            Family::Python | Family::ByName(_) => graph.owner(id).is_none(),
        };
        match self.is_member() && symbol.owner.is_some() && may_fit {
            true => Verdict::Doubtful("a method of the same name, whose type may have to match"),
            false => Verdict::Unrelated,
        }
    }

    /// Whether a method may have to keep its name, to match a type that is outside the repository.
    fn may_serve_library(&self, id: SymbolId) -> bool {
        let (graph, symbol) = (self.graph, self.graph.symbol(id));
        let Some(owner) = graph.owner(id) else { return false };
        let is_called =
            || self.targets.iter().any(|target| graph.edges_to(*target).iter().any(|edge| !edge.guess));
        // An interface that names none of the repository's types can be met by a library's.
        let fits_library_type =
            |id| graph.symbol(id).kind == SymbolKind::Interface && graph.edges_from(id).is_empty();
        let has_foreign_base = || {
            let mut bases = graph.lineage(owner).into_iter().flat_map(|class| graph.bases(class));
            bases.any(|base| matches!(base, Value::Foreign(base) if !ctx_text::words::is_among(base.name, "object ABC Generic Protocol")))
        };
        match self.family {
            Family::Rust => false,
            Family::Go if !symbol.name.starts_with(char::is_uppercase) => false,
            Family::Go => {
                ctx_text::words::is_among(&symbol.name, GO_LIBRARY_METHODS)
                    || self.targets.iter().filter_map(|target| graph.owner(*target)).any(fits_library_type)
                    || !is_called()
            }
            _ if ctx_text::words::is_among("override", &symbol.signature) => {
                graph.overridden_by(id).is_empty()
            }
            _ => has_foreign_base() && !is_called(),
        }
    }

    /// A Go type that is embedded gives its name to a field.
    fn names_field(&self) -> bool {
        let is_embedded =
            || self.graph.edges_to(self.targets[0]).iter().any(|edge| edge.kind == EdgeKind::Extends);
        self.family == Family::Go && self.symbol.kind.is_type() && *self.is_embedded.get_or_init(is_embedded)
    }

    fn reference(&self, file: FileId, reference: &Reference, source: &str) -> Verdict {
        let term = self.graph.outline(file).term(reference.term);
        let is_target = |id: &SymbolId| self.targets.contains(id);
        match self.graph.meaning(file, reference) {
            Meaning::Sure(id) if is_target(&id) => Verdict::Rename,
            Meaning::Sure(_) => Verdict::Unrelated,
            _ if self
                .aliases
                .iter()
                .any(|alias| !ctx_syntax::unparsed_occurrences(source, alias).is_empty()) =>
            {
                Verdict::Doubtful("may be reached through a link")
            }
            Meaning::Unsure(guesses)
                if self.could_mean(file, term, source) || guesses.iter().any(is_target) =>
            {
                Verdict::Doubtful(match term {
                    Term::Member(..) | Term::Path(..) => {
                        "what stands before the name is of a type that is not known"
                    }
                    _ => "matched by name only",
                })
            }
            Meaning::Other
                if reference.kind == EdgeKind::Imports
                    && self.imports_from_namesake(file, reference.line) =>
            {
                Verdict::Doubtful("imported from a module that was not found")
            }
            // The search path, or a bundler's alias, can give a module any name.
            Meaning::Other
                if matches!(self.family, Family::Python | Family::Script)
                    && !self.is_member()
                    && (reference.kind == EdgeKind::Imports || !matches!(term, Term::Member(..))) =>
            {
                Verdict::Doubtful("imported from a module that was not found")
            }
            Meaning::Other if matches!(term, Term::Member(..)) && self.is_exported_by_hand(file, source) => {
                Verdict::Doubtful("may be the name under which it is exported")
            }
            Meaning::Other if self.is_member() && self.came_through_library(file, term) => {
                Verdict::Doubtful("on a value that a library hands over, which may be of any type")
            }
            _ if matches!(term, Term::Member(..)) && !reference.is_type && self.names_field() => {
                Verdict::Doubtful("may be the field that embeds it")
            }
            Meaning::Unsure(_) | Meaning::Other => Verdict::Unrelated,
        }
    }

    /// Whether a name that could not be resolved is written in a way that could reach the definition.
    fn could_mean(&self, file: FileId, term: Term, source: &str) -> bool {
        match (term, self.family) {
            (_, Family::ByName(_)) | (Term::Path(..), _) => true,
            (Term::Member(..), Family::Rust) => {
                // A signature may be cut short.
                let signature = &self.symbol.signature;
                self.is_member() && (signature.contains("self") || !signature.contains(')'))
            }
            (Term::Member(..), _) if self.is_member() => true,
            // A module can be kept in a variable.
            (Term::Member(..), Family::Python | Family::Script) => {
                file != self.home && self.can_see(file, source)
            }
            (Term::Member(..), _) => false,
            (_, Family::Go) => false,
            // A macro can make a method call of a bare name.
            (_, Family::Rust) => true,
            _ => !self.is_member(),
        }
    }

    /// `request.user.name()` is taken for a library's method, unless hardly any library has one of that name.
    fn came_through_library(&self, file: FileId, term: Term) -> bool {
        let Term::Member(object, _) = term else { return false };
        let outline = self.graph.outline(file);
        let is_foreign = |term| {
            matches!(self.graph.settle(self.graph.evaluate(file, term, Space::Value)), Value::Foreign(_))
        };
        let step = |term: &TermIndex| match outline.term(*term) {
            Term::Call(inner) | Term::Nth(inner, _) => Some(inner),
            _ => None,
        };
        let origin = std::iter::successors(Some(object), step).last().map(|term| outline.term(term));
        // Rust's values are only taken for foreign where their written types say so.
        self.family != Family::Rust
            && !is_common_method(&self.symbol.name)
            && is_foreign(object)
            && matches!(origin, Some(Term::Member(holder, _)) if is_foreign(holder))
    }

    fn other_code(&self, file: FileId, source: &str) -> Verdict {
        let is_value = matches!(self.symbol.kind, SymbolKind::Constant | SymbolKind::Variable);
        let may_be_it = match self.family {
            Family::Script => self.is_member() || self.is_exported_by_hand(file, source),
            Family::Go if self.names_field() => true,
            Family::Go => {
                is_value && folder_of(self.graph.path(file)) == folder_of(self.graph.path(self.home))
            }
            Family::ByName(_) => true,
            Family::Rust | Family::Python => false,
        };
        if may_be_it { Verdict::Doubtful("a key or field of the same name") } else { Verdict::Unrelated }
    }

    fn string(&self, file: FileId, line: u32, before: &str, after: &str) -> Verdict {
        const QUOTES: [char; 3] = ['"', '\'', '`'];
        let is_whole = before.ends_with(QUOTES) && after.starts_with(QUOTES);
        let is_in_all =
            self.graph.symbol_at(file, line).is_some_and(|id| self.graph.symbol(id).name == "__all__");
        if is_whole && is_in_all && !self.is_member() {
            let listed = self.graph.exported(file, 0, &self.symbol.name, Space::Value);
            return match listed {
                Some(Value::Symbol(id)) if self.targets.contains(&id) => Verdict::Rename,
                Some(Value::Symbol(_)) => Verdict::Unrelated,
                _ => Verdict::Doubtful("a string that may name it"),
            };
        }
        let ends_path = before.ends_with(['.', ':']) && after.starts_with(QUOTES);
        let line_start = before.rsplit('\n').next().unwrap_or_default().trim_start();
        let names_it = match self.family {
            // An attribute such as serde's takes a path in a string, and `format!` captures a constant.
            Family::Rust => {
                ((is_whole || ends_path)
                    && (line_start.starts_with("#[") || line_start.ends_with(" = \""))
                    && !line_start.starts_with("let "))
                    || (self.symbol.kind == SymbolKind::Constant
                        && before.ends_with('{')
                        && after.starts_with(['}', ':']))
            }
            Family::Go => is_whole && line_start.ends_with("ByName(\""),
            // Backquotes in a docstring mark prose.
            Family::Python => (is_whole || ends_path) && !after.starts_with('`'),
            Family::Script => {
                is_whole && !line_start.starts_with("describe(") && !line_start.starts_with("it(")
            }
            Family::ByName(_) => is_whole || ends_path,
        };
        if names_it { Verdict::Doubtful("a string that may name it") } else { Verdict::Mention }
    }

    fn is_member(&self) -> bool {
        self.symbol.owner.is_some()
    }

    /// The word by which other files name the definition's module.
    fn module_name(&self) -> &'a str {
        let path = self.graph.path(self.home);
        match stem_of(path) {
            "index" | "mod" | "__init__" => name_of(folder_of(path)),
            stem => stem,
        }
    }

    fn can_see(&self, file: FileId, source: &str) -> bool {
        !matches!(self.family, Family::Python | Family::Script)
            || file == self.home
            || self.graph.imported_files(file).contains(&self.home)
            || source.contains(self.module_name())
    }

    fn imports_from_namesake(&self, file: FileId, line: u32) -> bool {
        let imports = self.graph.outline(file).imports.iter().filter(|import| import.line == line);
        let ends_alike =
            |source: &str| source.rsplit(['/', '.']).take(2).any(|part| part == self.module_name());
        !self.is_member() && imports.into_iter().any(|import| ends_alike(&import.source))
    }

    /// CommonJS gives an export its name by a key or an assignment.
    fn is_exported_by_hand(&self, file: FileId, source: &str) -> bool {
        self.family == Family::Script
            && file == self.home
            && (source.contains("module.exports") || source.contains("exports."))
    }
}

/// For a file of which the graph can say nothing. Only prose is sure not to break.
pub(super) fn unanalysed(path: &str, reach: Reach, occurrence: &Occurrence) -> Verdict {
    match occurrence.setting {
        _ if is_prose(path) => Verdict::Mention,
        Setting::Comment => Verdict::Mention,
        _ if reach == Reach::Withheld => Verdict::Doubtful("in an ignored, excluded or secret file"),
        Setting::Unparsed => Verdict::Doubtful("in a file that is not analysed"),
        _ => Verdict::Doubtful("in another language"),
    }
}

/// `name = value` or `name: value`, in a macro's list of arguments or fields.
fn is_named_argument(before: &str, after: &str) -> bool {
    before.trim_end().ends_with([',', '{', '(']) && (after.starts_with(" = ") || after.starts_with(": "))
}

/// Whether the text ends inside `module.exports = {`, where a key is the name that other files import.
fn is_in_exports(before: &str) -> bool {
    let mut depth = 0;
    let opening = before.rfind(|character| {
        depth += i32::from(character == '}') - i32::from(character == '{');
        depth < 0
    });
    opening.is_some_and(|brace| before[..brace].trim_end_matches([' ', '=']).ends_with("module.exports"))
}
