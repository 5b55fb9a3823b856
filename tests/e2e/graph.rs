//! `symbols`, `edges`, `impact` and `rename`.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::sandbox::{Sandbox, run};

const TOKEN: &str = concat!("ghp_", "x9Qz4LmN8vB2kR7tW1yH5cJ3fD6gS0aPeUiO");

pub fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, text) in files {
        sandbox.write(path, text);
    }
    sandbox.commit("Add code");
    sandbox
}

fn shop() -> Sandbox {
    project(&[
        ("shop/__init__.py", ""),
        (
            "shop/forms.py",
            "def validate_email(address):\n    \"\"\"Rejects a malformed address.\"\"\"\n    return '@' in address\n\n\ndef render_page():\n    pass\n",
        ),
        (
            "shop/signup.py",
            "from .forms import validate_email\n\n\ndef sign_up(address):\n    # validate_email is strict\n    return validate_email(address)\n",
        ),
        (
            "tests/test_signup.py",
            "from shop.signup import sign_up\n\n\ndef test_sign_up():\n    assert sign_up('a@b')\n",
        ),
    ])
}

fn column(rows: &Value, key: &str) -> Vec<String> {
    rows.as_array().unwrap().iter().map(|row| row[key].as_str().unwrap_or("-").to_owned()).collect()
}

/// Each `// => …` or `# => …` comment lists the calls on its line: `Name@file`, with `?` after a guess.
#[track_caller]
fn check_calls(files: &[(&str, &str)]) {
    let edges = project(files).json(&["edges", "."]);
    let (mut expected, mut actual) = (Vec::new(), Vec::new());
    for (path, text) in files {
        for (line, number) in text.lines().zip(1..) {
            let Some((_, calls)) = line.split_once("// =>").or(line.split_once("# =>")) else { continue };
            let is_here = |edge: &&Value| {
                edge["file_path"] == *path && edge["line"] == number && edge["type"] == "calls"
            };
            let found = edges.as_array().unwrap().iter().filter(is_here).map(|edge| {
                let (name, file) =
                    (edge["to_symbol"].as_str().unwrap(), edge["to_file_path"].as_str().unwrap());
                format!(" {name}@{file}{}", if edge["guess"] == true { "?" } else { "" })
            });
            expected.push(format!("{path}:{number}{calls}"));
            actual.push(format!("{path}:{number}{}", found.collect::<String>()));
        }
    }
    assert!(!expected.is_empty());
    assert_eq!(actual, expected);
}

#[track_caller]
fn refusal(sandbox: &Sandbox, args: &[&str]) -> String {
    let ran = sandbox.try_ctx(&[&["rename"], args, &["--apply"]].concat());
    assert_eq!((ran.code, sandbox.git(&["status", "--porcelain"]).as_str()), (1, ""), "{ran:#?}");
    ran.stderr
}

#[test]
fn rust_calls_follow_modules_traits_and_types() {
    check_calls(&[
        ("db/Cargo.toml", "[package]\nname = \"shop-db\"\n"),
        ("db/src/lib.rs", "mod open;\npub use open::{open, Db};\npub trait Named { fn name(&self) {} }\n"),
        (
            "db/src/open.rs",
            "use super::*;
            pub struct Db { rows: Vec<Row> }
            pub struct Row;
            impl Named for Row {}
            impl Row { fn len(&self) {} }
            impl Db { pub fn first(&self) -> Option<&Row> {
                self.rows.len(); // =>
                self.rows.iter().for_each(|row| row.len()); // => Row.len@db/src/open.rs
            } }
            pub fn open() -> Result<Box<Db>, Error> {}",
        ),
        (
            "src/main.rs",
            "use shop_db::open as connect;
            fn format() {}
            fn main() {
                let db = connect()?; // => open@db/src/open.rs
                if let Some(row) = db.first() { // => Db.first@db/src/open.rs
                    assert!(row.name(), format!(\"\")); // => Named.name@db/src/lib.rs
                }
                check!(|db: shop_db::Db| { db.first(); }); // => Db.first@db/src/open.rs
                let connect = || ();
                connect(); // =>
            }",
        ),
    ]);
}

#[test]
fn python_calls_follow_packages_bases_and_scope() {
    check_calls(&[
        ("src/shop/__init__.py", "from .store import *\n"),
        (
            "src/shop/store.py",
            "class Base:\n  def persist(self): ...\nclass Store(Base):\n  def persist(self):\n    super().persist() # => Base.persist@src/shop/store.py\ndef load() -> 'Store': ...\n",
        ),
        ("other.py", "def load(): ...\nclass Mailer:\n  def deliver(self): ...\n"),
        (
            "app.py",
            "import json, shop\nfrom shop import store as s\nclass App:\n  def __init__(self):\n    self.db = shop.load() # => load@src/shop/store.py\n  def run(self, load, thing):\n    self.db.persist() # => Store.persist@src/shop/store.py\n    s.Store() # => Store@src/shop/store.py\n    load(json.load()) # =>\n    thing.deliver() # => Mailer.deliver@other.py?\n",
        ),
    ]);
}

#[test]
fn typescript_calls_follow_aliases_barrels_and_commonjs() {
    check_calls(&[
        (
            "tsconfig.json",
            "{ // settings\n\"compilerOptions\": { \"paths\": { \"#lib/*\": [\"./lib/*\"], } } }",
        ),
        (
            "lib/cart.ts",
            "export default class Cart { async copy(): Promise<Cart> {} total() {} }\nexport const sum = () => 0;",
        ),
        (
            "lib/index.ts",
            "export { default as Basket } from './cart.js';\nexport * from './cart';\nexport * from '.';",
        ),
        ("lib/old.js", "function legacy() {}\nmodule.exports = { legacy };"),
        (
            "app.tsx",
            "import { Basket, sum as add, absent } from '#lib/index';
            import { sum } from 'lodash';
            const old = require('./lib/old');
            const copy = await new Basket().copy(); // => Cart@lib/cart.ts Cart.copy@lib/cart.ts
            copy.total(add(), sum(), absent()); // => Cart.total@lib/cart.ts sum@lib/cart.ts
            old.legacy(<Basket><copy /></Basket>); // => legacy@lib/old.js Cart@lib/cart.ts",
        ),
        ("Page.svelte", "<script>\nimport { sum } from './lib';\nsum(); // => sum@lib/cart.ts\n</script>"),
    ]);
}

#[test]
fn go_calls_follow_packages_embedding_and_results() {
    check_calls(&[
        ("go.mod", "module example.com/shop\n"),
        (
            "go-store/a.go",
            "package store\ntype base struct{}\ntype Db struct{ *base }\nfunc Open() (int, *Db) {}\n",
        ),
        ("go-store/b.go", "package store\nfunc (b *base) Lock() {}\n"),
        (
            "main.go",
            "package main
            import (\"os\"; \"example.com/shop/go-store\")
            func main() {
                _, store := store.Open() // => Open@go-store/a.go
                store.Lock() // => base.Lock@go-store/b.go
                os.Open() // =>
            }",
        ),
    ]);
}

#[test]
fn other_languages_match_by_name_and_say_when_that_is_a_guess() {
    check_calls(&[
        ("a/Tax.java", "class Tax { int rate() {} void twice() {} }"),
        ("b/Fee.java", "class Fee { void twice() {} }"),
        (
            "a/Cart.java",
            "class Cart { Tax tax; void own() {} void total() {
            own(); // => Cart.own@a/Cart.java
            tax.rate(); // => Tax.rate@a/Tax.java
            Library.make().twice(); // => Tax.twice@a/Tax.java? Fee.twice@b/Fee.java?
        } }",
        ),
        ("util.h", "int clamp(int a);\n"),
        ("util.c", "int clamp(int a) {\n  return a;\n}\n"),
        ("main.c", "#include \"util.h\"\nint main() {\n  clamp(1); // => clamp@util.c\n}\n"),
        ("job.rb", "def run(job)\n  job.rate # =>\nend\n"),
    ]);
}

#[test]
fn cycles_of_imports_bases_and_aliases_end() {
    check_calls(&[
        ("a.py", "from b import *\nfrom b import B, x\nclass A(B):\n  def f(self):\n    self.g(x()) # =>\n"),
        ("b.py", "from a import *\nfrom a import A, x\nclass B(A): ...\n"),
        ("c.ts", "type A = B; type B = A; const p = q, q = p;\nfunction f(a: A) { a.g(p.h()) } // =>"),
        ("a.rs", "mod b; use b::*; use self::x as x;\nfn f() { crate::g(x()) } // =>"),
        ("b.rs", "mod a; pub use super::*;"),
    ]);
}

#[test]
fn symbols_are_found_by_name_spelling_and_words() {
    let shop = shop();
    for text in [
        "validate_email",
        "forms.validate_email",
        "validateEmail",
        "valid",
        "validate_emial",
        "where is a malformed address rejected",
    ] {
        assert_eq!(shop.json(&["symbols", text])[0]["name"], "validate_email", "{text}");
    }
    assert_eq!(
        shop.ctx(&["symbols", "validate_email", "-n", "1"]),
        "shop/forms.py:1  function validate_email\n  def validate_email(address)\n  Rejects a malformed address.\n"
    );
    assert_eq!(shop.ctx(&["symbols", "validate_email", "--kind", "CLASS", "--json"]), "[]\n");
    assert!(shop.try_ctx(&["symbols", "zebra"]).stderr.contains("No definition matches"));
    assert!(shop.try_ctx(&["symbols", " "]).stderr.contains("nothing to look for"));
}

#[test]
fn symbols_are_found_by_meaning_with_no_word_in_common() {
    let Some(shop) = shop().with_model() else { return };
    assert_eq!(shop.json(&["symbols", "draw html on the screen"])[0]["name"], "render_page");
    assert_eq!(shop.json(&["symbols", "create an account, registration"])[0]["name"], "sign_up");
}

#[test]
fn impact_reaches_callers_and_tests() {
    let shop = shop();
    assert_eq!(
        shop.folder("app/shop").ctx(&["impact", "forms.py:validate_email"]),
        "validate_email  shop/forms.py:1
└─ sign_up  shop/signup.py:6  (calls)
   └─ test_sign_up  tests/test_signup.py:5  (calls, test)

Affects 1 file:
  shop/signup.py

Tests in 1 file:
  tests/test_signup.py
"
    );
    assert_eq!(
        column(&shop.json(&["impact", "validate_email", "--depth", "1"])["nodes"], "name"),
        ["validate_email", "sign_up"]
    );
    assert_eq!(shop.json(&["impact", "shop/forms.py"])["tests"][0], "tests/test_signup.py");
    assert!(
        shop.ctx(&["impact", "sign_up", "--format", "mermaid"])
            .contains("n1([\"test_sign_up<br>tests/test_signup.py:5\"])\n  n1 -->|calls| n0")
    );
    assert!(shop.ctx(&["impact", "render_page"]).contains("Nothing else"));
    assert!(shop.try_ctx(&["impact", "absent"]).stderr.contains("ctx symbols"));
}

#[test]
fn impact_passes_through_interfaces_and_import_aliases() {
    let app = project(&[
        (
            "a.ts",
            "export interface Job { work(): void }\nexport class Mail implements Job { work() {} }\nexport default function run(job: Job) { job.work() }",
        ),
        ("b.ts", "import start from './a';\nexport function main() { start() }"),
    ]);
    assert_eq!(column(&app.json(&["impact", "Mail.work"])["nodes"], "name"), ["Mail.work", "run", "main"]);
}

#[test]
fn impact_of_a_diff_covers_edits_removals_and_branches() {
    let shop = shop();
    assert!(shop.try_ctx(&["impact", "--diff"]).stderr.contains("No code has changed"));
    shop.git(&["checkout", "-qb", "work"]);
    shop.write("shop/forms.py", shop.read("shop/forms.py").replace("'@'", "'.'").replace('\n', "\r\n"));
    let reached = ["validate_email", "sign_up", "test_sign_up"];
    assert_eq!(column(&shop.json(&["impact", "--diff"])["nodes"], "name"), reached);
    shop.commit("Loosen");
    assert_eq!(column(&shop.json(&["impact", "--diff", "main"])["nodes"], "name"), reached);
    assert!(shop.try_ctx(&["impact", "--diff=--output=x"]).stderr.contains("no revision"));

    std::fs::remove_file(shop.cwd.join("shop/forms.py")).unwrap();
    assert!(shop.ctx(&["impact"]).starts_with("validate_email  shop/forms.py:1  (removed)\n└─ sign_up"));
}

#[test]
fn rename_prints_a_patch_that_git_applies() {
    let shop = shop();
    shop.write("shop/my page.py", "\u{feff}from shop.forms import validate_email as check\r\ncheck('é')\r\nimport shop.forms\r\nshop.forms.validate_email");
    shop.commit("Add a page");
    let ran = shop.try_ctx(&["rename", "validate_email", "is_email"]);
    assert!(ran.stderr.contains("5 sites in 3 files") && ran.stderr.contains("1 mention"), "{ran:#?}");
    assert_eq!(shop.git(&["status", "--porcelain"]), "");
    run(shop.command("git").arg("apply"), ran.stdout.as_bytes()).success();
    let patched = shop.git(&["diff"]);
    shop.git(&["checkout", "."]);
    shop.ctx(&["rename", "validate_email", "is_email", "--apply"]);
    assert_eq!(shop.git(&["diff"]), patched);
    assert_eq!(
        shop.read("shop/my page.py"),
        "\u{feff}from shop.forms import is_email as check\r\ncheck('é')\r\nimport shop.forms\r\nshop.forms.is_email"
    );
}

#[test]
fn rename_keeps_every_other_byte() {
    let app = Sandbox::new();
    let wide =
        |text: &str| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes));
    let latin = app.write("a.py", b"# caf\xe9 load\ndef load(): '\xe9\xe9'; load()\n");
    let utf16 = app.write("b.py", wide("from a import load\r\nreload = load()"));
    std::fs::set_permissions(&latin, PermissionsExt::from_mode(0o755)).unwrap();
    app.ctx(&["rename", "load", "lädt", "--apply"]);
    assert_eq!(
        std::fs::read(&latin).unwrap(),
        b"# caf\xe9 load\ndef l\xc3\xa4dt(): '\xe9\xe9'; l\xc3\xa4dt()\n"
    );
    assert_eq!(std::fs::read(utf16).unwrap(), wide("from a import lädt\r\nreload = lädt()"));
    assert_eq!(latin.metadata().unwrap().permissions().mode() & 0o777, 0o755);
}

#[test]
fn rename_takes_implementations_along_and_leaves_namesakes() {
    let app = project(&[(
        "lib.rs",
        "trait T { fn go(&self); }\nstruct A { go: u8 }\nimpl T for A { fn go(&self) { self.go; } }\nstruct B;\nimpl B { fn go(&self) {} }\nfn f(a: A, b: B, go: u8) { a.go(); b.go(); assert!(T::go(&a), go); }\n",
    )]);
    assert!(refusal(&app, &["go", "run"]).contains("lib.rs:5  fn go(&self)"));
    app.ctx(&["rename", "A::go", "run", "--apply"]);
    assert_eq!(
        app.read("lib.rs"),
        "trait T { fn run(&self); }\nstruct A { go: u8 }\nimpl T for A { fn run(&self) { self.go; } }\nstruct B;\nimpl B { fn go(&self) {} }\nfn f(a: A, b: B, go: u8) { a.run(); b.go(); assert!(T::run(&a), go); }\n"
    );
}

#[test]
fn rename_keeps_keys_and_export_lists_true() {
    let app = project(&[
        ("a.js", "function load() {}\nconst api = { load };\n"),
        ("b.js", "function save() {}\nmodule.exports = { save };\n"),
        ("c.js", "const { save } = require('./b');\n"),
        ("d.py", "from e import send as send\n__all__ = ['send']\n"),
        ("e.py", "def send(): ...\n"),
    ]);
    for old in ["load", "save", "send"] {
        app.ctx(&["rename", old, &format!("{old}2"), "--apply"]);
    }
    assert_eq!(
        ["a.js", "b.js", "c.js", "d.py"].map(|path| app.read(path)).concat(),
        "function load2() {}\nconst api = { load: load2 };\nfunction save2() {}\nmodule.exports = { save2 };\nconst { save2 } = require('./b');\nfrom e import send2 as send2\n__all__ = ['send2']\n"
    );
}

#[test]
fn rename_refuses_until_every_doubt_is_settled() {
    let app = project(&[
        ("a.py", "class Job:\n  def work(self): ...\ndef f(x):\n  x.work()\n  getattr(x, 'work')\n"),
        ("b.py", "# Code generated by a tool. DO NOT EDIT.\nJob().work()\n"),
    ]);
    let stderr = refusal(&app, &["work", "toil"]);
    assert!(
        ["3 doubtful sites", "a.py:4:5", "a.py:5:15", "b.py:2:7"].iter().all(|part| stderr.contains(part)),
        "{stderr}"
    );
    assert!(refusal(&app, &["work", "toil", "--include", "a.py:4"]).contains("2 doubtful sites"));
    assert!(refusal(&app, &["work", "toil", "--skip", "a.py:9"]).contains("no doubtful site at a.py:9"));
    app.ctx(&["rename", "work", "toil", "--include", "all", "--skip", "a.py:5", "--apply"]);
    assert_eq!(
        app.read("a.py"),
        "class Job:\n  def toil(self): ...\ndef f(x):\n  x.toil()\n  getattr(x, 'work')\n"
    );
    assert!(app.read("b.py").ends_with("Job().toil()\n"));
}

#[test]
fn rename_refuses_what_would_break() {
    let shop = shop();
    for (new, cause) in [
        ("render_page", "already defined at shop/forms.py:6"),
        ("sign_up", "already means"),
        ("address", "local variable"),
        ("class", "reserved"),
        ("a b", "not a name"),
        ("", "not a name"),
    ] {
        assert!(refusal(&shop, &["validate_email", new]).contains(cause), "{new}");
    }
    std::fs::set_permissions(shop.cwd.join("shop/signup.py"), PermissionsExt::from_mode(0o444)).unwrap();
    assert!(refusal(&shop, &["validate_email", "is_email"]).contains("shop/signup.py is read-only"));

    let app = project(&[
        ("go.mod", "module m\n"),
        (
            "a/a.go",
            "package a\nfunc Open() {}\ntype Base struct{}\ntype Log interface{ Print() }\nfunc f(l Log) { l.Print() }\n",
        ),
        ("b.go", "package m\nimport \"m/a\"\ntype T struct{ a.Base }\nvar t = T{Base: a.Open()}\n"),
        (
            "d.rs",
            "struct D;\nimpl D { fn spin(&self) {} }\nmacro_rules! m { () => { let d = D; d.spin(); } }\n",
        ),
        ("c.rs", "struct C;\nimpl std::fmt::Display for C { fn fmt(&self) {} }\n"),
    ]);
    for (old, new, cause) in [
        ("Open", "open", "capital letter"),
        ("Base", "Root", "b.go:4:11"),
        ("Print", "Say", "a library may"),
        ("spin", "turn", "d.rs:3:39"),
        ("fmt", "show", "trait outside"),
    ] {
        assert!(refusal(&app, &[old, new]).contains(cause), "{old}");
    }
}

#[test]
fn private_spans_hide_even_the_names_in_them() {
    let app =
        project(&[("a.py", "def pay(): ...\n# <private>\ndef pay_the_merger():\n  pay()\n# </private>\n")]);
    for args in
        [&["symbols", "pay"][..], &["impact", "pay"], &["edges", "a.py"], &["rename", "pay", "settle"]]
    {
        let printed = app.json(args).to_string();
        assert!(printed.contains("pay") && !printed.contains("merger"), "{printed}");
    }
}

#[test]
fn secrets_and_escapes_are_never_printed() {
    let source = format!(
        "class Api:\n  # Uses {TOKEN} \x1b[31m\n  def connect(self, key='{TOKEN}'): ...\ndef f(x):\n  x.connect('{TOKEN}')\n"
    );
    let app = project(&[("a.py", &source)]);
    for args in [
        &["symbols", "connect"][..],
        &["impact", "connect"],
        &["edges", "a.py"],
        &["rename", "connect", "dial"],
    ] {
        for ran in [app.try_ctx(args), app.try_ctx(&[args, &["--json"]].concat())] {
            let printed = ran.stdout + &ran.stderr;
            assert!(
                printed.contains("connect") && !printed.contains(TOKEN) && !printed.contains("[31m"),
                "{printed}"
            );
        }
    }
    app.ctx(&["rename", "connect", "dial", "--include", "all", "--apply"]);
    assert_eq!(app.read("a.py"), source.replace("connect", "dial"));
}
