//! `move`.

use std::os::unix::fs::PermissionsExt;

use crate::agent::check;
use crate::graph::project;
use crate::sandbox::{Sandbox, run};

/// Each file is a path, its text before, and its text after. Empty text is no file, but for `__init__.py`.
#[track_caller]
fn check_move(symbol: &str, to: &str, files: &[(&str, &str, &str)]) {
    let existing =
        files.iter().filter(|(path, before, _)| !before.is_empty() || path.ends_with("__init__.py"));
    let app = project(&Vec::from_iter(existing.map(|(path, before, _)| (*path, *before))));
    let patch = app.ctx(&["move", symbol, to]);
    run(app.command("git").args(["apply", "--check"]), patch.as_bytes()).success();
    app.ctx(&["move", symbol, to, "--apply"]);
    assert_eq!(
        Vec::from_iter(files.iter().map(|(path, ..)| (*path, app.read(path)))),
        Vec::from_iter(files.iter().map(|(path, _, after)| (*path, (*after).to_owned())))
    );
}

#[track_caller]
fn refusal(app: &Sandbox, symbol: &str, to: &str) -> String {
    let ran = app.try_ctx(&["move", symbol, to, "--apply"]);
    assert_eq!((ran.code, app.git(&["status", "--porcelain"]).as_str()), (1, ""), "{ran:#?}");
    ran.stderr
}

#[test]
fn python_takes_its_imports_along_and_every_importer_follows() {
    let home = "\"\"\"Carts.\"\"\"

from __future__ import annotations

import math, os
from typing import TYPE_CHECKING

from .tax import RATE

if TYPE_CHECKING:
    from .model import Row


# Rounds up.
def total(rows: list[Row]):
    from .tax import late
    return math.ceil(RATE * late(rows))


def show():
    return os.linesep + total([])
";
    let left = "\"\"\"Carts.\"\"\"

from __future__ import annotations

import os

from .sums.total import total


def show():
    return os.linesep + total([])
";
    let moved = "from __future__ import annotations

import math
from typing import TYPE_CHECKING
from ..tax import RATE

if TYPE_CHECKING:
    from ..model import Row


# Rounds up.
def total(rows: list[Row]):
    from ..tax import late
    return math.ceil(RATE * late(rows))
";
    let (tax, model) = ("RATE = 2\ndef late(rows): pass\n", "class Row: pass\n");
    check_move(
        "total",
        "shop/sums/total.py",
        &[
            ("shop/cart.py", home, left),
            ("shop/sums/total.py", "", moved),
            ("shop/tax.py", tax, tax),
            ("shop/model.py", model, model),
            ("shop/__init__.py", "from .cart import *\n", "from .cart import *\n"),
            (
                "a.py",
                "from shop.cart import total as t  # why\n",
                "from shop.sums.total import total as t  # why\n",
            ),
            (
                "b.py",
                "def f():\r\n    from shop.cart import (\r\n        total,\r\n        show,\r\n    )\r\n",
                "def f():\r\n    from shop.cart import (\r\n        show,\r\n    )\r\n    from shop.sums.total import total\r\n",
            ),
            (
                "c.py",
                "import shop.cart\n\nshop.cart.total([])\n",
                "from shop.sums.total import total\n\ntotal([])\n",
            ),
            ("d.py", "from shop import total\n", "from shop import total\n"),
            (
                "run",
                "#!/bin/python\nfrom shop.cart import show, total\n",
                "#!/bin/python\nfrom shop.cart import show\nfrom shop.sums.total import total\n",
            ),
        ],
    );
}

#[test]
fn in_an_existing_module_it_goes_after_its_needs_and_before_its_users() {
    check_move(
        "LIMIT",
        "b.py",
        &[
            (
                "a.py",
                "from b import BASE\n\n__all__ = ['LIMIT', 'x']\nLIMIT = BASE * 2\nx = 1\n",
                "__all__ = ['x']\nx = 1\n",
            ),
            (
                "b.py",
                "BASE = 1\n\n\ndef f():\n    from a import LIMIT\n    return LIMIT\n",
                "BASE = 1\n\n\ndef f():\n    return LIMIT\n\n\nLIMIT = BASE * 2\n",
            ),
            (
                "c.py",
                "from a import *\nprint(LIMIT)\n",
                "from a import *\nfrom b import LIMIT\nprint(LIMIT)\n",
            ),
        ],
    );
    check_move(
        "Base",
        "b.py",
        &[
            ("a.py", "class Base: pass\n", ""),
            (
                "b.py",
                "from a import Base\n\n\nclass Cart(Base): pass\n",
                "class Base: pass\n\n\nclass Cart(Base): pass\n",
            ),
        ],
    );
}

#[test]
fn new_imports_join_those_that_are_there() {
    let guard = "import typing\n\nif typing.TYPE_CHECKING:\n    from x import";
    check_move(
        "f",
        "b.py",
        &[
            ("a.py", &format!("from os import sep\n{guard} A\n\n\ndef f(a: 'A'): sep\n"), ""),
            (
                "b.py",
                &format!("from os import name\n{guard} B\n\n\ndef g(): pass\n"),
                &format!(
                    "from os import name, sep\n{guard} B, A\n\n\ndef g(): pass\n\n\ndef f(a: 'A'): sep\n"
                ),
            ),
            ("c.py", "from a import f\nfrom b import (\n    g,\n)\n", "from b import (\n    g,\n    f,\n)\n"),
        ],
    );
}

#[test]
fn a_need_that_may_not_exist_at_run_time_is_not_imported_there() {
    let head = "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n";
    let (alias, function) = (format!("{head}    Id = int\n"), "\n\ndef f(a: 'Id'): pass\n");
    check_move(
        "f",
        "b.py",
        &[
            ("a.py", &format!("{alias}{function}"), &alias),
            ("b.py", "", &format!("{head}    from a import Id\n{function}")),
        ],
    );
    let app =
        project(&[("a.py", "if windows:\n    import winreg\ndef f():\n    return windows and winreg\n")]);
    check(&refusal(&app, "f", "b.py"), &["`winreg`", "only under a condition"]);
}

#[test]
fn typescript_keeps_aliases_barrels_types_and_style() {
    let home = "import log, { warn } from './log.js'

interface Row {}

/** Adds up. */
export function total(rows: Row): void
export function total(rows?: Row) {
  warn(rows)
}

export const show = () => log(total)
";
    let left = "import log from './log.js'
import { total } from './sums/total.js'

export interface Row {}

export const show = () => log(total)
";
    let moved = "import { warn } from '../log.js'
import type { Row } from '../cart.js'

/** Adds up. */
export function total(rows: Row): void
export function total(rows?: Row) {
  warn(rows)
}
";
    let config = r#"{"compilerOptions": {"paths": {"@/*": ["src/*"]}}}"#;
    let log = "export default 1\nexport const warn = 2\n";
    check_move(
        "total",
        "src/sums/total.ts",
        &[
            ("tsconfig.json", config, config),
            ("src/log.ts", log, log),
            ("src/cart.ts", home, left),
            ("src/sums/total.ts", "", moved),
            (
                "src/index.ts",
                "export * from './cart.js'\n",
                "export * from './cart.js'\nexport { total } from './sums/total.js'\n",
            ),
            (
                "src/a.ts",
                "export { total as sum, show } from \"@/cart\";\n",
                "export { show } from \"@/cart\";\nexport { total as sum } from \"@/sums/total\";\n",
            ),
            (
                "src/b.ts",
                "import * as cart from './cart'\ncart.total()\n",
                "import { total } from './sums/total'\ntotal()\n",
            ),
            (
                "src/C.vue",
                "<script>\n  import { total } from './cart'\n</script>\n",
                "<script>\n  import { total } from './sums/total'\n</script>\n",
            ),
        ],
    );
}

#[test]
fn a_type_parameter_does_not_hide_a_namespace() {
    check_move(
        "Row",
        "row.ts",
        &[
            ("a.ts", "export type Row = 1\nexport type Id = 2\n", "export type Id = 2\n"),
            (
                "b.ts",
                "import * as P from './a'\nexport type F<P> = P.Row | P.Id\n",
                "import * as P from './a'\nimport type { Row } from './row'\nexport type F<P> = Row | P.Id\n",
            ),
        ],
    );
}

#[test]
fn commonjs_stays_commonjs() {
    check_move(
        "total",
        "sum.js",
        &[
            (
                "cart.js",
                "const fs = require('fs');\n\nconst RATE = 2;\n\nfunction total() {\n  return fs.x * RATE;\n}\n\nfunction show() {}\n\nmodule.exports = { show, total };\n",
                "const RATE = 2;\n\nfunction show() {}\n\nmodule.exports = { RATE, show };\n",
            ),
            (
                "sum.js",
                "",
                "const fs = require('fs');\nconst { RATE } = require('./cart');\n\nfunction total() {\n  return fs.x * RATE;\n}\n\nmodule.exports.total = total;\n",
            ),
            (
                "main.js",
                "const { total: t, show } = require('./cart');\n",
                "const { show } = require('./cart');\nconst { total: t } = require('./sum');\n",
            ),
        ],
    );
}

#[test]
fn what_would_break_is_refused_with_its_cause() {
    let app = project(&[
        (
            "a.py",
            "import json\nRATE = 1\nn = 0\ndef total():\n    return RATE\ndef show():\n    return json.dumps(total())\ndef bump():\n    global n\n    n += 1\nif n:\n    def maybe(): pass\nclass A:\n    def method(self): pass\n",
        ),
        ("b.py", "from a import RATE\njson = 1\ndef bump(): pass\n"),
        ("c.ts", "export const x = 1, y = 2\nexport default function main() {}\nexport let z = 1\nz++\n"),
        ("lib.rs", "fn rusty() {}\n"),
    ]);
    for (symbol, to, cause) in [
        ("total", "new.py", "import cycle: new.py → a.py → new.py; first move what it needs: RATE"),
        ("a.py:bump", "new.py", "the variable `n`"),
        ("a.py:bump", "b.py", "another `bump`"),
        ("bump", "new.py", "2 definitions"),
        ("show", "b.py", "another `json`"),
        ("n", "new.py", "assigns to it"),
        ("maybe", "new.py", "under a condition"),
        ("method", "new.py", "not at the top level"),
        ("show", "a.py", "already"),
        ("show", "new.ts", "no python module"),
        ("show", "../out.py", "outside"),
        ("RATE", "my-rates.py", "no way to import"),
        ("x", "new.ts", "other names too"),
        ("main", "new.ts", "default export"),
        ("z", "new.ts", "assigns to it"),
        ("rusty", "new.rs", "Python, TypeScript and JavaScript"),
    ] {
        check(&refusal(&app, symbol, to), &[cause]);
    }
}

#[test]
fn strings_patches_and_other_files_are_doubtful() {
    let app = project(&[
        ("shop/__init__.py", ""),
        ("shop/cart.py", "from time import time\ndef total():\n    return time(), __file__\n"),
        ("pyproject.toml", "[project.scripts]\nsum = \"shop.cart:total\"\n"),
        ("test_a.py", "patch('shop.cart.total')\nprint('the total')\n"),
        ("test_b.py", "patch('shop.cart.time')\n"),
        ("README.md", "See shop.cart.total.\n"),
        ("other.yaml", "total: 1\n"),
    ]);
    check(&refusal(&app, "total", "shop/new/sums.py"), &["4 doubtful sites", "1 mention", "!other.yaml"]);
    let args = ["move", "total", "shop/new/sums.py", "--apply", "--include", "all"];
    check(&app.try_ctx(&args).stderr, &["1 doubtful site", "shop/cart.py:3"]);
    let report = app.json(&[&args[..], &["--skip", "shop/cart.py"]].concat());
    assert_eq!((&report["applied"], &report["to"]), (&true.into(), &"shop/new/sums.py".into()));
    let texts = ["pyproject.toml", "test_a.py", "test_b.py"].map(|path| app.read(path)).concat();
    check(&texts, &["shop.new.sums:total", "shop.new.sums.total", "shop.new.sums.time"]);
}

#[test]
fn a_move_changes_every_file_or_none_and_none_that_is_denied() {
    let app = project(&[
        ("a.py", "def total(): pass\n"),
        ("b.py", "from a import total\n"),
        ("private/c.py", "from a import total\n"),
        (".geminiignore", "private/\n"),
    ]);
    let agent = app.with("GEMINI_CLI", 1);
    check(&refusal(&agent, "total", "new.py"), &["(denied files)", "!private/c.py"]);
    check(&refusal(&agent, "total", "private/new.py"), &["denied"]);
    std::fs::set_permissions(app.cwd.join("b.py"), PermissionsExt::from_mode(0o444)).unwrap();
    check(&refusal(&app, "total", "new.py"), &["b.py is read-only"]);
}
