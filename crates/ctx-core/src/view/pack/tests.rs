use super::*;
use crate::Env;
use crate::base::files;

/// A folder of files, in a throw-away home.
struct TestTree {
    _temp: tempfile::TempDir,
    workspace: Workspace,
}

impl TestTree {
    fn new(sources: &[(&str, &str)]) -> Self {
        let temp = tempfile::tempdir().unwrap();
        let root = temp.path().join("app");
        sources.iter().for_each(|(path, text)| files::replace_unsynced(&root.join(path), text).unwrap());
        let env = Env::new(root, "ctx".into(), |name| (name == "HOME").then(|| temp.path().into())).unwrap();
        Self { workspace: Workspace::open(&env).unwrap(), _temp: temp }
    }

    fn write(&self, path: &str, text: &str) {
        files::replace_unsynced(&self.workspace.root.join(path), text).unwrap();
    }

    fn open(&self) -> CodeIndex {
        CodeIndex::open(&self.workspace.worktree()).unwrap()
    }
}

/// The files and lines that a text points at.
fn mentions(text: &str) -> Vec<String> {
    let paths =
        ["src/app/db.py", "src/app/views.py", "lib/views.py", "web/[id]/página.tsx", "com/shop/Cart.java"];
    let index = TestTree::new(&paths.map(|path| (path, ""))).open();
    let describe = |mention: &places::Mention| {
        let line = mention.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}", index.file(mention.file).path)
    };
    Clues::new(text, &index).mentions.iter().map(describe).collect()
}

#[test]
fn finds_paths_modules_and_the_frames_of_each_runtime() {
    let python = "File \"/srv/app/views.py\", line 4, in get\nFile \"C:\\srv\\app\\db.py\", line 9, in run";
    assert_eq!(mentions(python), ["src/app/db.py:9", "src/app/views.py:4"]);
    assert_eq!(mentions("at render (/srv/web/[id]/página.tsx:12:5)"), ["web/[id]/página.tsx:12"]);
    assert_eq!(mentions("\tat Cart.total(Cart.java:31)"), ["com/shop/Cart.java:31"]);
    assert_eq!(mentions("panicked at ./lib/views.py:7:1:"), ["lib/views.py:7"]);
    assert_eq!(mentions("app.db.connect hangs"), ["src/app/db.py"]);
    assert_eq!(mentions("see views.py."), ["lib/views.py", "src/app/views.py"]);
    assert_eq!(mentions("File \"/usr/lib/python3/other/db.py\", line 3, e.g. 1.5"), [""; 0]);
}

#[test]
fn tells_a_reports_listings_from_its_prose() {
    let text = "f(x) fails\nIt hangs.\n```py\nimport db\n```\nThen it says\n    raise Late\n>>> f(1)\nCall `f` once.";
    let listed: Vec<_> = query::listings(text).into_iter().map(|line| text[line].trim()).collect();
    assert_eq!(listed, ["```py", "import db", "```", "raise Late", ">>> f(1)"]);
}

#[test]
fn unlikely_files_are_read_only_for_a_large_budget() {
    let tree = TestTree::new(&[("refund.py", "def round_refund(cents):\n    return cents\n")]);
    (0..20).for_each(|n| tree.write(&format!("other{n}.py"), "total = cents\n"));
    let packer = Packer::open(&tree.workspace).unwrap();
    let read = |budget| {
        let request =
            Request { query: "round_refund in refund.py loses cents".into(), budget, ..Request::default() };
        packer.rank(&request).unwrap().candidates.len()
    };
    assert_eq!((read(Size::default()), read(Size(25_000))), (8, 21));
}

#[test]
fn any_text_is_a_query() {
    let tree = TestTree::new(&[("a/b.py", "def f():\n    pass\n"), ("empty.py", "")]);
    let packer = Packer::open(&tree.workspace).unwrap();
    let bits = [
        "a/b.py",
        "empty.py",
        ":",
        "0",
        "99999999999",
        ".",
        "/",
        "\\",
        "\"",
        "(",
        "`",
        "é",
        "登",
        "f",
        " ",
        "\n",
        "\", line ",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..500 {
        let query: String = (0..random.usize(..9)).map(|_| bits[random.usize(..bits.len())]).collect();
        let pack = packer.build(&Request { query: query.clone(), ..Request::default() }).unwrap();
        assert!(pack.files.iter().all(|file| (0.0..=1.0).contains(&file.relevance_score)), "{query:?}");
    }
}

#[test]
fn a_prompt_that_names_a_bead_gets_one_small_pack_from_a_warm_index() {
    // Long words make few tokens of many bytes.
    let body = "        validation_implementation = internationalization_configuration\n".repeat(900);
    let tree = TestTree::new(&[
        ("signup.py", &format!("def validate():\n{body}")),
        (".beads/issues.jsonl", r#"{"id": "bd-a1", "title": "Improve the validation"}"#),
    ]);
    let mut workspace = tree.workspace.clone();
    workspace.config.catch_up = false;
    let packed = |prompt: &str, already: &[String]| {
        let bead = bead_named_in(&workspace, prompt, already).unwrap()?;
        for_prompt(&workspace, &bead).unwrap().map(|pack| (bead, pack))
    };
    assert_eq!(packed("start on bd-a1", &[]), None);
    assert!(!workspace.cache().exists());

    warm(&workspace).unwrap();
    let (bead, text) = packed("Start on (BD-A1).", &[]).unwrap();
    assert_eq!(bead, "bd-a1");
    assert!(
        text.contains("<file path=\"signup.py\"") && (4000..=PROMPT_BYTES).contains(&text.len()),
        "{text}"
    );
    assert_eq!(packed("go on with bd-a1", &[bead]), None);
    assert_eq!(packed("a well-known bd-a12 or bd-a1.2", &[]), None);

    // The index is stale now, and the lines are still those of the file.
    tree.write("signup.py", "validation = 1\n");
    assert!(packed("bd-a1", &[]).unwrap().1.contains("lines=\"1-1\">\nvalidation = 1\n</file>"));
}
