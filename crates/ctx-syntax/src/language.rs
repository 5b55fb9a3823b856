//! The table of languages. A new language is one row here and one file in `queries/`.

use std::path::Path;

use serde::{Deserialize, Serialize};

pub(crate) struct Row {
    pub grammar: fn() -> tree_sitter::Language,
    /// Where patterns compete for a node, the earlier one wins.
    pub queries: &'static [&'static str],
}

macro_rules! languages {
    ($($variant:ident, $name:literal, $extensions:expr, $grammar:expr, [$($query:literal),+];)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Language { $($variant),+ }

        impl Language {
            pub const ALL: &[Language] = &[$(Language::$variant),+];
        }

        /// Apart from the rows, so that a program that only tells languages apart links no parser.
        const NAMES: &[(&str, &[&str])] = &[$(($name, &$extensions)),+];

        const ROWS: &[Row] = &[$(Row {
            grammar: || $grammar.into(),
            queries: &[$(include_str!(concat!("../queries/", $query, ".scm"))),+],
        }),+];
    };
}

languages! {
    Rust, "rust", ["rs"], tree_sitter_rust::LANGUAGE, ["rust"];
    Python, "python", ["py", "pyi", "pyw"], tree_sitter_python::LANGUAGE, ["python"];
    TypeScript, "typescript", ["ts", "mts", "cts"], tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ["typescript", "ecmascript"];
    Tsx, "tsx", ["tsx"], tree_sitter_typescript::LANGUAGE_TSX, ["typescript", "jsx", "ecmascript"];
    JavaScript, "javascript", ["js", "jsx", "mjs", "cjs"], tree_sitter_javascript::LANGUAGE, ["javascript", "jsx", "ecmascript"];
    Go, "go", ["go"], tree_sitter_go::LANGUAGE, ["go"];
    Java, "java", ["java"], tree_sitter_java::LANGUAGE, ["java"];
    C, "c", ["c"], tree_sitter_c::LANGUAGE, ["c"];
    Cpp, "cpp", ["cpp", "cc", "cxx", "c++", "h", "hpp", "hh", "hxx"], tree_sitter_cpp::LANGUAGE, ["cpp", "c"];
    CSharp, "csharp", ["cs"], tree_sitter_c_sharp::LANGUAGE, ["csharp"];
    Ruby, "ruby", ["rb", "rake", "gemspec"], tree_sitter_ruby::LANGUAGE, ["ruby"];
    Php, "php", ["php"], tree_sitter_php::LANGUAGE_PHP, ["php"];
    Kotlin, "kotlin", ["kt", "kts"], tree_sitter_kotlin_sg::LANGUAGE, ["kotlin"];
    Swift, "swift", ["swift"], tree_sitter_swift::LANGUAGE, ["swift"];
    Svelte, "svelte", ["svelte"], tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ["typescript", "ecmascript"];
    Vue, "vue", ["vue"], tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ["typescript", "ecmascript"];
}

impl Language {
    /// The language of a file, by its extension in any letter case.
    pub fn of(path: &Path) -> Option<Language> {
        let extension = path.extension()?.to_str()?;
        let claims = |language: &Language| {
            NAMES[*language as usize].1.iter().any(|known| known.eq_ignore_ascii_case(extension))
        };
        Self::ALL.iter().copied().find(claims)
    }

    /// The language that a program such as `python3.12` runs.
    pub fn run_by(interpreter: &str) -> Option<Language> {
        Some(match interpreter.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.') {
            "python" | "pypy" | "uv" => Self::Python,
            "node" | "nodejs" | "zx" => Self::JavaScript,
            "deno" | "bun" | "tsx" | "ts-node" => Self::TypeScript,
            other => return Self::ALL.iter().copied().find(|language| language.name() == other),
        })
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].0
    }

    /// One language that stands for all those whose files can name each other's definitions.
    pub fn family(self) -> Language {
        match self {
            Self::Tsx | Self::JavaScript | Self::Svelte | Self::Vue => Self::TypeScript,
            Self::Cpp => Self::C,
            Self::Kotlin => Self::Java,
            other => other,
        }
    }

    /// Whether the code sits in `<script>` elements among markup.
    pub fn is_component(self) -> bool {
        matches!(self, Self::Svelte | Self::Vue)
    }

    /// Whether a method can name another member without `self` or `this`.
    pub(crate) fn has_implicit_members(self) -> bool {
        !matches!(self.family(), Self::Rust | Self::Python | Self::TypeScript | Self::Go | Self::Php)
    }

    /// Whether a definition cannot have this name.
    pub fn reserves(self, word: &str) -> bool {
        let keywords = match self.family() {
            Self::Rust => {
                "_ Self abstract as async await become box break const continue crate do dyn else enum extern false \
                 final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self \
                 static struct super trait true try type typeof unsafe unsized use virtual where while yield"
            }
            Self::Python => {
                "False None True and as assert async await break class continue def del elif else except finally \
                 for from global if import in is lambda nonlocal not or pass raise return try while with yield"
            }
            Self::TypeScript => {
                "await break case catch class const continue debugger default delete do else enum export extends \
                 false finally for function if import in instanceof let new null return super switch this throw \
                 true try typeof var void while with yield"
            }
            Self::Go => {
                "_ break case chan const continue default defer else fallthrough for func go goto if import init \
                 interface map package range return select struct switch type var"
            }
            // This also refuses the few words that are keywords only in some places.
            _ => return (self.row().grammar)().id_for_node_kind(word, false) != 0,
        };
        keywords.split(' ').any(|keyword| keyword == word)
    }

    pub(crate) fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }
}
