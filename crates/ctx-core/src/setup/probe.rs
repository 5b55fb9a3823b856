//! Plays a short conversation through the real hook executables, against a scratch store.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use ctx_text::text;
use serde_json::{Value, json};

use super::Target;
use super::registration::{self, RegisteredHook};
use crate::Env;
use crate::base::files;
use crate::store::faults;

const REQUEST: &str = "Rename the lighthouse module to beacon";
/// Far beyond a hook's own deadline, so that only a hung one fails on a busy machine.
const PATIENCE: Duration = Duration::from_secs(10);

/// Fails unless every hook runs cleanly and the request comes back after a clear. Returns how many hooks ran.
pub fn run(env: &Env, target: &Target) -> Result<usize> {
    let scratch = tempfile::Builder::new().prefix("ctx-doctor-").tempdir_in(&env.temp_dir);
    let scratch = scratch.with_context(|| format!("cannot make a folder in {}", env.temp_dir.display()))?;
    let probe = Probe { env, target, folder: &scratch.path().canonicalize()? };
    files::replace(&probe.folder.join("store/config.toml"), "catch_up = false\n")?;
    files::create_folder(&probe.folder.join("app"))?;

    let hooks = registration::hooks(target.host);
    for hook in &hooks {
        probe.call(hook, "before", json!({"source": "startup", "prompt": REQUEST}))?;
    }
    // Some agents get their brief with the first prompt.
    let after_clear = hooks
        .iter()
        .take(2)
        .map(|hook| probe.call(hook, "after", json!({"source": "clear", "prompt": "go on"})));
    let said = after_clear.collect::<Result<String>>()?;
    if let Some(fault) = faults::pending(&Env { store: probe.folder.join("store"), ..env.clone() }).first() {
        bail!("{} failed: {}", fault.hook, fault.message);
    }
    ensure!(said.contains(REQUEST), "the hooks ran, but gave no brief after a clear");
    Ok(hooks.len())
}

struct Probe<'a> {
    env: &'a Env,
    target: &'a Target,
    folder: &'a Path,
}

impl Probe<'_> {
    fn call(&self, hook: &RegisteredHook, session: &str, fields: Value) -> Result<String> {
        // A project's settings may come from a stranger, so the commands in them are never run.
        let registered = registration::registered(self.env, &Target::user(self.target.host));
        let path = registered.iter().find(|found| found.event == hook.event);
        let path = path.and_then(|found| registration::executable(&found.handler));
        let path = path
            .filter(|path| path.ends_with(&hook.program) && path.exists())
            .unwrap_or(self.env.bin_dir.join(&hook.program));
        let payload = self.payload(hook, session, fields);
        self.execute(&path, &payload).with_context(|| format!("{} failed on {}", path.display(), hook.event))
    }

    fn payload(&self, hook: &RegisteredHook, session: &str, mut fields: Value) -> Value {
        let common = json!({
            "session_id": format!("ctx-doctor-{session}"), "hook_event_name": hook.event, "cwd": self.folder.join("app"),
            "transcript_path": self.folder.join("transcript.jsonl"), "tool_name": "Bash", "tool_input": {"command": "ls"},
            "last_assistant_message": "Started on it.", "prompt_response": "Started on it.", "trigger": "manual",
            "reason": "clear",
        });
        for (key, value) in common.as_object().into_iter().flatten() {
            fields[key] = value.clone();
        }
        self.target.host.installer().disguise(&mut fields);
        fields
    }

    fn execute(&self, program: &Path, payload: &Value) -> Result<String> {
        let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|name| self.folder.join(name));
        fs::write(&stdin, payload.to_string())?;
        let mut command = Command::new(program);
        command.args(["--host", self.target.host.as_str()]).current_dir(self.folder.join("app"));
        for inherited in
            ["CTX_OFF", "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_TMPDIR"]
        {
            command.env_remove(inherited);
        }
        command.env("CTX_HOME", self.folder.join("store")).env("TMPDIR", self.folder).env("CTX_OFFLINE", "1");
        command.stdin(File::open(stdin)?).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let (mut child, deadline) = (command.spawn()?, Instant::now() + PATIENCE);
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if Instant::now() > deadline {
                child.kill().and_then(|()| child.wait())?;
                bail!("it did not end within {PATIENCE:?}");
            }
            std::thread::sleep(Duration::from_millis(1));
        };
        let read = |path| files::read_text(path).map(Option::unwrap_or_default);
        ensure!(status.success(), "{status} {}", text::summary(&read(&stderr)?, 200));
        let output = read(&stdout)?;
        for line in output.lines().filter(|_| output.starts_with('{')) {
            serde_json::from_str::<Value>(line).context("its output is not JSON")?;
        }
        Ok(output)
    }
}
