//! The uses and files that no import shows, and what `impact --diff` sees.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::agent::check;
use crate::graph::project;
use crate::sandbox::Sandbox;

fn tests_of(app: &Sandbox, args: &[&str]) -> Value {
    app.json(&[&["impact"], args].concat())["tests"].take()
}

#[test]
fn tests_reach_code_through_fixtures() {
    let conftest = "import pytest
from shop import *

@pytest.fixture
def cart():
    with Cart() as made:
        yield made

@pytest.fixture(name='db')
def make_db():
    return connect()

@pytest.fixture
def user(db):
    pass
";
    let app = project(&[
        (
            "shop.py",
            "class Cart:\n    def get(self): pass\ndef connect(): pass\ndef reset(): pass\ndef mail(): pass\n",
        ),
        ("tests/conftest.py", conftest),
        ("tests/test_cart.py", "def test_get(cart):\n    cart.get()\n"),
        ("tests/test_user.py", "class TestUser:\n    def test_name(self, user: object): pass\n"),
        ("tests/test_marked.py", "import pytest\n@pytest.mark.usefixtures('db')\ndef test_a(): pass\n"),
        (
            "tests/test_table.py",
            "import pytest\n@pytest.mark.parametrize('a,db', [])\ndef test_a(a, db): pass\n",
        ),
        ("tests/test_own.py", "import pytest\n@pytest.fixture\ndef db(): pass\ndef test_a(db): pass\n"),
        ("tests/test_wraps.py", "import pytest\n@pytest.fixture\ndef db(db): pass\ndef test_a(db): pass\n"),
        (
            "tests/api/conftest.py",
            "import pytest, shop\n@pytest.fixture(autouse=True)\ndef clean():\n    shop.reset()\n",
        ),
        ("tests/api/test_api.py", "def test_a(outbox): pass\n"),
        ("tests/plugin.py", "import pytest, shop\n@pytest.fixture\ndef outbox():\n    shop.mail()\n"),
        ("other/test_apart.py", "def test_a(db): pass\n"),
    ]);
    let connecting =
        ["conftest", "test_marked", "test_user", "test_wraps"].map(|name| format!("tests/{name}.py"));
    assert_eq!(tests_of(&app, &["connect"]), json!(connecting));
    assert_eq!(tests_of(&app, &["Cart.get", "--no-guesses"]), json!(["tests/test_cart.py"]));
    assert_eq!(tests_of(&app, &["reset"]), json!(["tests/api/conftest.py", "tests/api/test_api.py"]));
    assert_eq!(tests_of(&app, &["mail"]), json!(["tests/api/test_api.py", "tests/plugin.py"]));
}

#[test]
fn tests_are_sought_at_any_distance_unless_a_depth_is_given() {
    let chain: String = (1..6).map(|step| format!("def f{step}():\n    f{}()\n", step - 1)).collect();
    let app = project(&[
        ("app.py", &format!("def f0(): pass\n{chain}class App:\n    def __call__(self):\n        f5()\n")),
        ("test_app.py", "from app import App\ndef test_app():\n    serve(App())\n"),
        ("test_other.py", "import app\ndef test_other(): pass\n"),
    ]);
    check(&app.ctx(&["impact", "f0"]), &["f3", "!f4", "More distant tests in 1 file:\n  test_app.py"]);
    assert_eq!(tests_of(&app, &["f0"]), json!(["test_app.py"]));
    assert_eq!(tests_of(&app, &["f0", "--depth", "3"]), json!([]));
}

#[test]
fn markup_uses_handlers_and_imports() {
    let vue = r#"<template>
  <!-- {{ unused }} -->
  <p title="unused" v-if="count > 1" @click="save">unused {{ money.format(1) }} {{ 'unused' }}</p>
</template>
<script setup>
import * as money from './money'
function save() {}
function unused() {}
</script>
<style>p { color: unused }</style>
"#;
    let svelte = "<script>\n  import { format, tip } from './money'\n  function send() {}\n  const rows = writable()\n</script>
{#each $rows as row}<b use:tip class=\"a {format(row)}\" onclick={() => send()}>it's</b>{/each}\n";
    let app = project(&[
        ("money.ts", "export function format() {}\nexport function tip() {}\n"),
        ("Cart.vue", vue),
        ("Form.svelte", svelte),
        ("cart.test.ts", "import Cart from './Cart.vue'\nmount(Cart)\n"),
    ]);
    check(&app.ctx(&["impact", "save"]), &["Cart.vue:3  (uses)", "cart.test.ts", "!Nothing else"]);
    check(&app.ctx(&["impact", "format"]), &["Cart.vue:3  (calls)", "Form.svelte:6  (calls)"]);
    for name in ["send", "rows", "tip"] {
        check(&app.ctx(&["impact", name]), &["Form.svelte:6"]);
    }
    check(&app.ctx(&["impact", "unused"]), &["Nothing else"]);
}

#[test]
fn notebooks_scripts_and_tracked_files_that_git_would_ignore_are_indexed() {
    let plot = json!({"data": {"image/png": "iVBORw0K".repeat(400_000), "text/plain": ["outputword"]}});
    let source = ["%matplotlib inline\n", "from shop import total\n", "def draw():\n", "    total()"];
    let cells = json!([
        {"cell_type": "markdown", "source": "It's the plot"},
        {"cell_type": "code", "outputs": [plot], "source": source},
    ]);
    let notebook = format!("{:#}", json!({ "cells": cells }));
    let using = |name| format!("from shop import total\ndef {name}():\n    total()\n");
    let app = project(&[
        ("shop.py", "def total(): pass\n"),
        ("plot.ipynb", &notebook),
        ("bin/report", &format!("#!/usr/bin/env python3\n{}", using("report"))),
        ("build/kept.py", &using("kept")),
        ("build/hidden.py", &using("hidden")),
    ]);
    app.write(".gitignore", "build/\n");
    app.write(".ignore", "hidden.py\n");
    app.write("build/output.py", using("output"));
    let line = notebook.lines().position(|line| line.contains("    total()")).unwrap() + 1;
    let drawn = format!("draw  plot.ipynb:{line}");
    check(&app.ctx(&["impact", "total"]), &[&drawn, "report  bin/report:4", "kept", "!output", "!hidden"]);
    check(&app.ctx(&["pack", "draw the plot"]), &["def draw():\n    total()", "!iVBOR", "!outputword"]);

    app.write("plot.ipynb", notebook.replace("outputword", "another output"));
    check(&app.ctx(&["impact", "--diff"]), &["!plot.ipynb"]);
    app.write("plot.ipynb", notebook.replace("    total()", "    total(1)"));
    check(&app.ctx(&["impact", "--diff"]), &["draw  plot.ipynb"]);
}

#[test]
fn the_diff_goes_into_submodules() {
    let app = project(&[("main.py", "from lib.tax import rate\ndef bill():\n    rate()\n")]);
    let library = app.repo("app/lib");
    let code = "def rate():\n    return 1\ndef other():\n    pass\n";
    library.write("tax.py", code);
    library.commit("Add tax");
    app.git(&["submodule", "add", "./lib", "lib"]);
    app.commit("Add the library");
    assert_eq!(app.json(&["impact", "--diff"])["nodes"], json!([]));

    let wanted = ["rate  lib/tax.py:1", "bill  main.py:3", "!other"];
    library.write("tax.py", code.replace('1', "2"));
    check(&app.ctx(&["impact", "--diff"]), &wanted);
    library.commit("Raise it");
    check(&app.ctx(&["impact", "--diff"]), &wanted);
    app.commit("Take the new rate");
    check(&app.ctx(&["impact", "--diff", "HEAD~1"]), &wanted);
}

#[test]
fn the_diff_does_not_name_what_a_denied_or_excluded_file_had() {
    let paths = ["private/pay.py", "excluded/job.py", "open.py"];
    let app = project(&[
        (paths[0], "def salary_of(): pass\n"),
        (paths[1], "def nightly(): pass\n"),
        (paths[2], "def greet(): pass\n"),
        (".geminiignore", "private/\n"),
        (".ctx/config.toml", "pack_exclude = [\"excluded\"]\n"),
    ]);
    paths.iter().for_each(|path| std::fs::remove_file(app.cwd.join(path)).unwrap());
    check(
        &app.with("GEMINI_CLI", 1).ctx(&["impact", "--diff"]),
        &["greet", "!salary_of", "!pay.py", "!nightly"],
    );
    check(&app.ctx(&["impact", "--diff"]), &["salary_of"]);
}

#[test]
fn the_diff_starts_git_as_often_for_many_files_as_for_one() {
    let app = Sandbox::new();
    let write = |count, body: &str| {
        for file in 0..count {
            let gone = if body == "1" { format!("def gone{file}():\n    pass\n") } else { String::new() };
            app.write(
                format!("m{file}.py"),
                format!("def same():\n    pass\n{gone}def f{file}():\n    {body}\n"),
            );
        }
    };
    write(20, "1");
    app.commit("Add code");
    let path = std::env::var("PATH").unwrap();
    let counter = app
        .write("../spy/git", format!("#!/bin/sh\necho >> \"$HOME/runs\"\nPATH='{path}' exec git \"$@\"\n"));
    std::fs::set_permissions(&counter, PermissionsExt::from_mode(0o755)).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_ctx"), counter.with_file_name("ctx")).unwrap();
    let spied = app.with("PATH", counter.parent().unwrap().display());
    spied.ctx(&["symbols", "same"]);
    let runs = [1, 20].map(|count| {
        write(count, "2");
        app.write("../runs", "");
        assert_eq!(spied.json(&["impact", "--diff"])["nodes"].as_array().unwrap().len(), 2 * count);
        app.read("../runs").len()
    });
    assert!(runs[0] > 0 && runs[0] == runs[1], "{runs:?}");
}
