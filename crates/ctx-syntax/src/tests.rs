use std::fmt::Write;

use crate::query::Query;
use crate::*;

/// A small program in each language, and the outline that it must give.
macro_rules! samples {
    ($($file:literal),+) => {
        [$(($file, include_str!(concat!("../samples/", $file, ".txt")))),+]
    };
}

const SAMPLES: [(&str, &str); 16] = samples![
    "shop.rs",
    "shop.py",
    "shop.ts",
    "shop.tsx",
    "shop.js",
    "shop.go",
    "Shop.java",
    "shop.c",
    "shop.cpp",
    "Shop.cs",
    "shop.rb",
    "shop.php",
    "Shop.kt",
    "Shop.swift",
    "Shop.svelte",
    "Shop.vue"
];
const DIVIDER: &str = "======== outline\n";

fn samples() -> impl Iterator<Item = (Language, &'static str, &'static str)> {
    SAMPLES.into_iter().map(|(file, text)| {
        let (source, expected) = text.split_once(DIVIDER).unwrap_or((text, ""));
        (Language::of(file.as_ref()).unwrap(), source, expected)
    })
}

fn describe(outline: &Outline) -> String {
    let mut text = String::new();
    for symbol in &outline.symbols {
        let (kind, name) = (symbol.kind.name(), symbol.qualified_name());
        let test = if symbol.test { " (test)" } else { "" };
        let documentation = symbol.documentation.as_ref().map(|doc| format!(" -- {doc}")).unwrap_or_default();
        let (start, end) = (symbol.start_line, symbol.end_line);
        writeln!(text, "{start}-{end} {kind} {name}{test}: {}{documentation}", symbol.signature).unwrap();
    }
    for import in &outline.imports {
        writeln!(text, "import {} = {}", import.name, spell(outline, import.target)).unwrap();
    }
    for line in outline.references.chunk_by(|one, other| one.line == other.line) {
        let spelt = line.iter().map(|found| format!("{} {}", found.kind.name(), spell(outline, found.term)));
        writeln!(text, "{}: {}", line[0].line, spelt.collect::<Vec<_>>().join(", ")).unwrap();
    }
    text
}

fn spell(outline: &Outline, term: TermIndex) -> String {
    let inner = |term| spell(outline, term);
    match outline.term(term) {
        Term::Unknown => "_".into(),
        Term::Builtin => "builtin".into(),
        Term::Name(_, name) | Term::Within(_, name) => outline.name(name).into(),
        Term::Symbol(symbol) => outline.symbols[symbol as usize].name.clone(),
        Term::Source(name) => format!("'{}'", outline.name(name)),
        Term::Member(object, name) => format!("{}.{}", inner(object), outline.name(name)),
        Term::Path(object, name) => format!("{}::{}", inner(object), outline.name(name)),
        Term::Call(callee) => format!("{}()", inner(callee)),
        Term::Instance(class) => format!("{{{}}}", inner(class)),
        Term::Super(class) => format!("super({})", inner(class)),
        Term::Generic(base, argument) => format!("{}<{}>", inner(base), inner(argument)),
        Term::List(element) => format!("[{}]", inner(element)),
        Term::Element(list) => format!("{}[]", inner(list)),
        Term::Pair(first, second) => format!("({}, {})", inner(first), inner(second)),
        Term::Nth(pair, place) => format!("{}.{place}", inner(pair)),
        Term::Unwrap(option) => format!("{}?", inner(option)),
    }
}

#[test]
fn queries_are_valid_for_tree_sitter_and_for_us() {
    let mut faults = Vec::new();
    for language in Language::ALL.iter().filter(|language| !language.is_component()) {
        let row = language.row();
        let theirs = tree_sitter::Query::new(&(row.grammar)(), &row.queries.concat()).err();
        faults.extend(theirs.map(|error| format!("{language:?}: {error}")));
        faults.extend(Query::compile(*language).err().map(|error| format!("{language:?}: {error}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn samples_give_their_outlines() {
    let mut faults = String::new();
    for (language, source, expected) in samples() {
        let outline = parse(language, source);
        if describe(&outline) != expected || outline.partial {
            write!(faults, "#### {} partial={}\n{}", language.name(), outline.partial, describe(&outline))
                .unwrap();
        }
    }
    assert!(faults.is_empty(), "\n{faults}####");
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    for (language, source, expected) in samples() {
        let saved = format!("\u{feff}{}", source.replace('\n', "\r\n"));
        assert_eq!(describe(&parse(language, &saved)), expected, "{language:?}");
    }
}

#[test]
fn broken_source_gives_a_partial_outline() {
    let outline = parse(Language::Rust, "fn before() {}\nfn broken() { let = ; }\nfn after() { before() }\n");
    assert!(outline.partial);
    assert_eq!(
        Vec::from_iter(outline.symbols.iter().map(|symbol| &symbol.name)),
        ["before", "broken", "after"]
    );
}

#[test]
fn mangled_source_keeps_positions_true() {
    let mut random = fastrand::Rng::with_seed(4);
    for (language, source, _) in samples() {
        for _ in 0..25 {
            let mut characters: Vec<char> = source.chars().collect();
            for _ in 0..random.usize(1..8) {
                let start = random.usize(..characters.len());
                let end = characters.len().min(start + random.usize(..12));
                characters.splice(start..end, random.choice("é({<\"'\n.:😀\0".chars().collect::<Vec<_>>()));
            }
            let mangled = String::from_iter(characters);
            let outline = parse(language, &mangled);
            if matches!(language.family(), Language::Python | Language::TypeScript) {
                let anatomy = anatomy(language, &mangled);
                assert!(anatomy.uses.iter().all(|found| mangled[found.offset..].starts_with(&found.name)));
                assert!(anatomy.statements.iter().all(|found| mangled.get(found.bytes.clone()).is_some()));
                assert!(anatomy.lists.iter().all(|list| mangled.get(list.source.clone()).is_some()));
            }
            let at = |line: u32, column: u32| {
                &mangled.split('\n').nth(line as usize - 1).unwrap()[column as usize..]
            };
            for symbol in &outline.symbols {
                assert!(symbol.start_line <= symbol.line && symbol.line <= symbol.end_line, "{mangled}");
                assert!(
                    at(symbol.line, symbol.column).starts_with(symbol.name.lines().next().unwrap()),
                    "{mangled}"
                );
            }
            for found in &outline.references {
                assert!(
                    at(found.line, found.column)
                        .starts_with(outline.name(found.name).lines().next().unwrap_or(""))
                );
            }
        }
    }
}

#[test]
fn deep_nesting_and_long_chains_do_not_overflow_the_stack() {
    let nested = format!("const a = {}f(){};", "(".repeat(5000), ")".repeat(5000));
    let chained = format!("const a = f(){};", ".g()".repeat(5000));
    for source in [nested, chained] {
        let outline = parse(Language::JavaScript, &source);
        assert_eq!(outline.name(outline.references[0].name), "f");
    }
}

#[test]
fn occurrences_know_their_setting() {
    use Setting::*;
    let source =
        "// run it\nfunction run() {}\nrun('run', { run }, { run: 1 }, rerun, $run, (run) => run);\n";
    let settings =
        Vec::from_iter(occurrences(Language::JavaScript, source, "run").iter().map(|found| found.setting));
    assert_eq!(settings, [Comment, Definition, Reference, String, Shorthand, Other, Local, Local]);
    let component = "<script>\nfunction run() {}\n</script>\n<button on:click={run} />";
    assert_eq!(occurrences(Language::Svelte, component, "run")[1].setting, Unparsed);
}
