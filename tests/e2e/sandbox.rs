//! A throw-away home with one git repository, in which the binaries run with a cleared environment.
#![allow(dead_code)]

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Sandbox {
    temp: Arc<tempfile::TempDir>,
    /// Holds a space and an accent on purpose.
    pub home: PathBuf,
    pub store: PathBuf,
    pub cwd: PathBuf,
    vars: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// Starts in the repository `app`, which has one commit. The catch-up process is off and there is no model.
    pub fn new() -> Self {
        let temp = Arc::new(tempfile::tempdir().unwrap());
        let home = temp.path().canonicalize().unwrap().join("hôme dir");
        let sandbox =
            Self { temp, store: home.join("store"), cwd: home.clone(), home, vars: BTreeMap::new() };
        sandbox.write("tmp/.keep", "");
        sandbox.write("store/config.toml", "catch_up = false\n");
        sandbox.repo("app")
    }

    /// The same home, in a new repository.
    pub fn repo(&self, name: &str) -> Self {
        let repo = self.folder(name);
        repo.git(&["init", "-q", "-b", "main"]);
        repo.write("README.md", format!("# {name}\n"));
        repo.commit("Start");
        repo
    }

    /// The same home, in another folder under it.
    pub fn folder(&self, name: &str) -> Self {
        let cwd = self.home.join(name);
        std::fs::create_dir_all(&cwd).unwrap();
        Self { cwd, ..self.clone() }
    }

    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut changed = self.clone();
        changed.vars.insert(name.to_owned(), value.to_string());
        changed
    }

    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(name).map(String::as_str)
    }

    /// With the real model, or `None` if the tests were started without `CTX_MODEL_DIR`.
    pub fn with_model(&self) -> Option<Self> {
        let model =
            std::env::var("CTX_MODEL_DIR").inspect_err(|_| eprintln!("skipped: CTX_MODEL_DIR is not set"));
        Some(self.with("CTX_MODEL_DIR", model.ok()?))
    }

    /// With the clock stopped at an RFC 3339 time.
    pub fn at(&self, time: &str) -> Self {
        self.with("CTX_NOW", time)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.cwd.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        std::fs::read_to_string(self.cwd.join(path)).unwrap()
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"];
        run(self.command("git").args(identity).args(args), b"").success()
    }

    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    /// A program, looked up first among the binaries under test.
    pub fn command(&self, program: &str) -> Command {
        let bin_dir = Path::new(env!("CARGO_BIN_EXE_ctx")).parent().unwrap();
        let mut command = Command::new(program);
        command.current_dir(&self.cwd).env_clear();
        command.env("PATH", format!("{}:{}", bin_dir.display(), std::env::var("PATH").unwrap()));
        command.env("HOME", &self.home).env("CTX_HOME", &self.store).env("TMPDIR", self.home.join("tmp"));
        command.env("CTX_OFFLINE", "1").env("GIT_CONFIG_NOSYSTEM", "1").env("TZ", "UTC").envs(&self.vars);
        command
    }

    pub fn try_ctx(&self, args: &[&str]) -> Ran {
        run(self.command("ctx").args(args), b"")
    }

    /// What `ctx` prints; it must succeed.
    #[track_caller]
    pub fn ctx(&self, args: &[&str]) -> String {
        self.try_ctx(args).success()
    }

    /// Runs `ctx` with `--json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ctx(&[args, &["--json"]].concat())).unwrap()
    }

    /// Runs a hook executable, which must exit 0, and gives its output or null.
    #[track_caller]
    pub fn hook(&self, name: &str, args: &[&str], mut payload: Value) -> Value {
        payload.as_object_mut().unwrap().entry("cwd").or_insert(json!(self.cwd));
        let stdout = run(self.command(name).args(args), payload.to_string().as_bytes()).success();
        if stdout.starts_with('{') {
            serde_json::from_str(&stdout).unwrap()
        } else if stdout.is_empty() {
            Value::Null
        } else {
            json!(stdout)
        }
    }

    /// The files under the home, databases included, whose bytes hold the text.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let paths = walkdir::WalkDir::new(&self.home).into_iter().flatten().map(|entry| entry.into_path());
        paths
            .filter(|path| {
                std::fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text))
            })
            .collect()
    }
}

impl Ran {
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, 0, "{self:#?}");
        self.stdout
    }
}

pub fn run(command: &mut Command, stdin: &[u8]) -> Ran {
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A program may stop reading early.
    let _ = child.stdin.take().unwrap().write_all(stdin);
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
}
