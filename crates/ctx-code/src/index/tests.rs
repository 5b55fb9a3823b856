use std::fs;

use super::*;

/// A folder of files, in a throw-away home.
struct Tree {
    _temp: tempfile::TempDir,
    worktree: Worktree,
}

impl Tree {
    fn new(sources: &[(&str, &str)]) -> Self {
        let temp = tempfile::tempdir().unwrap();
        let root = temp.path().join("app");
        fs::create_dir(&root).unwrap();
        let root = root.canonicalize().unwrap();
        let (cwd, private) = (root.clone(), temp.path().join("store"));
        let cache = private.join("code");
        let worktree = Worktree {
            root,
            cwd,
            repo: None,
            cache,
            private,
            excluded: Vec::new(),
            denied: Default::default(),
            problem: None,
        };
        let tree = Self { worktree, _temp: temp };
        sources.iter().for_each(|(path, text)| tree.write(path, text));
        tree
    }

    fn write(&self, path: &str, text: &str) {
        files::replace_unsynced(&self.worktree.root.join(path), text).unwrap();
    }

    fn open(&self) -> CodeIndex {
        CodeIndex::open(&self.worktree).unwrap()
    }

    fn database(&self) -> PathBuf {
        self.worktree.cache.join("index.sqlite")
    }
}

fn defining<'a>(index: &'a CodeIndex, name: &str) -> Vec<&'a str> {
    index.files_defining(name).into_iter().map(|id| index.file(id).path.as_str()).collect()
}

#[test]
fn follows_added_edited_and_deleted_files() {
    let tree = Tree::new(&[("a.py", "def one(): pass\n"), ("b.py", "def two():\n    one()\n")]);
    assert!(CodeIndex::open_as_is(&tree.worktree).unwrap().is_none());
    let index = tree.open();
    assert_eq!(defining(&index, "one"), ["a.py"]);
    assert_eq!(index.files_mentioning("one"), [0, 1]);
    assert_eq!(index.term_lines(1, &[terms::word("one"), terms::word("absent")]), [vec![2], vec![]]);

    tree.write("a.py", "def uno(): pass\n");
    tree.write("c.py", "def one(): pass\n");
    fs::remove_file(tree.worktree.root.join("b.py")).unwrap();
    assert_eq!(defining(&CodeIndex::open_as_is(&tree.worktree).unwrap().unwrap(), "two"), ["b.py"]);
    let later = tree.open();
    assert_eq!(
        ["uno", "one", "two"].map(|name| defining(&later, name)),
        [vec!["a.py"], vec!["c.py"], vec![]]
    );
    // The earlier reader's rows are gone, so it reads the file.
    assert_eq!(index.outline(0).symbols[0].name, "uno");
}

#[test]
fn reports_its_progress_and_loads_many_outlines_at_once() {
    let tree = Tree::new(&[]);
    (0..300).for_each(|n| tree.write(&format!("m{n:03}.py"), &format!("def f{n:03}(): pass\n")));
    let mut reports = Vec::new();
    let index =
        CodeIndex::open_reporting(&tree.worktree, &mut |done, total| reports.push((done, total))).unwrap();
    assert_eq!(reports, Vec::from_iter((1..=300).map(|done| (17 * done, 17 * 300))));

    index.expect_outlines(1..300);
    let loaded = |id: FileId| index.file(id).outline.get().map(|outline| outline.symbols[0].name.clone());
    assert_eq!(loaded(0), None);
    assert!((1..300).all(|id| loaded(id) == Some(format!("f{id:03}"))));
}

#[test]
fn says_why_files_are_left_out() {
    let mut tree = Tree::new(&[
        (".gitignore", "target/\n"),
        ("target/a.rs", ""),
        ("private/deep/b.rs", ""),
        ("node_modules/c.js", ""),
        ("blob.dat", "a\0b"),
        ("Cargo.lock", ""),
        ("huge.sql", &"x\n".repeat(1_100_000)),
    ]);
    tree.worktree.excluded.push("private/".into());
    std::os::unix::fs::symlink("..", tree.worktree.root.join("up")).unwrap();
    let index = tree.open();
    assert_eq!(index.files().iter().map(|file| &file.path).collect::<Vec<_>>(), [".gitignore"]);
    let skipped: Vec<_> =
        index.skipped().iter().map(|file| format!("{} {}", file.path, file.reason)).collect();
    assert_eq!(skipped, ["Cargo.lock generated", "blob.dat binary", "huge.sql too_large", "up link"]);
}

#[test]
fn damage_anywhere_in_the_database_changes_no_answer() {
    let tree = Tree::new(&[("a.py", "def one(): pass\n")]);
    std::thread::sleep(std::time::Duration::from_millis(30));
    tree.open();
    let intact = fs::read(tree.database()).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for page in 0..intact.len() / 16384 {
        for start in [0, 16384 - 64] {
            let mut damaged = intact.clone();
            random.fill(&mut damaged[page * 16384 + start..][..64]);
            fs::write(tree.database(), damaged).unwrap();
            let index = tree.open();
            assert_eq!(defining(&index, "one"), ["a.py"], "page {page}");
            assert_eq!(index.outline(0).symbols[0].name, "one");
            assert_eq!(index.term_counts(&[terms::word("one")]), [[(0, 1)]]);
        }
    }
}

#[test]
fn works_where_nothing_can_be_stored() {
    let tree = Tree::new(&[("a.py", "def one(): pass\n")]);
    files::replace_unsynced(&tree.worktree.private, "a file in the folder's place").unwrap();
    assert_eq!(defining(&tree.open(), "one"), ["a.py"]);
}

#[test]
fn many_can_open_it_at_once() {
    let tree = Tree::new(&[]);
    (0..300).for_each(|number| tree.write(&format!("m{number}.py"), "def one(): pass\n"));
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| assert_eq!(tree.open().files_defining("one").len(), 300));
        }
    });
}
