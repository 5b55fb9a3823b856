"""One test's machine: a throw-away home with a git repository, ctx on the PATH, and the mock model."""

import json
import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from model import Json, Model

REPOSITORY = Path(__file__).resolve().parents[2]
# Only a failing test waits this long.
PATIENCE = float(os.environ.get("HOSTS_PATIENCE", "180"))


class World:
    def __init__(self, folder: Path, bin_dir: Path, clients: Path) -> None:
        self.folder, self.bin_dir, self.clients = folder, bin_dir, clients
        self.home = folder / "home"
        self.app = self.home / "app"
        self.store = self.home / ".local/share/ctx-continuity"
        self.model = Model(folder / "requests.jsonl")
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "XDG_RUNTIME_DIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
            "DO_NOT_TRACK": "1",
            "CTX_OFFLINE": "1",
        }
        (folder / "tmp").mkdir(mode=0o700)
        self.set_path(f"{bin_dir}:{os.environ['PATH']}")
        write(self.app / "README.md", "# app\n")
        write(self.home / ".gitconfig", "[user]\nname = dev\nemail = dev@example.com\n")
        for args in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Start"]):
            self.run("git", *args)

    def run(self, *argv: str | Path, check: bool = True) -> str:
        """What a program prints, run in the repository with nothing of the real environment."""
        ran = subprocess.run(
            argv,
            cwd=self.app,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE * 2,
            check=False,
        )
        assert not check or ran.returncode == 0, f"{argv} exited with {ran.returncode}:\n{ran.stdout}"
        return ran.stdout

    def ctx(self, *args: str, check: bool = True) -> str:
        return self.run(self.bin_dir / "ctx", *args, check=check)

    def log_hook_calls(self) -> Path:
        """Installs ctx anew with each hook behind a script, which adds its name to the returned file."""
        folder, log = self.folder / "bin", self.folder / "hook-calls"
        for hook in self.bin_dir.glob("ctx-*"):
            write(
                folder / hook.name,
                f'#!/bin/sh\necho {hook.name} >> {log}\nexec {shlex.quote(str(hook))} "$@"\n',
            )
            (folder / hook.name).chmod(0o755)
        shutil.copy(self.bin_dir / "ctx", folder)
        self.set_path(f"{folder}:{self.env['PATH']}")
        self.bin_dir = folder
        return log

    def set_path(self, path: str) -> None:
        self.env["PATH"] = path
        # Codex runs commands in a login shell, which resets the PATH.
        write(self.home / ".profile", f"export PATH={shlex.quote(path)}\n")

    def doctor(self) -> dict[str, Json]:
        return {check["name"]: check for check in json.loads(self.ctx("doctor", "--json", check=False))}

    def assert_healthy(self) -> None:
        assert (failed := [check for check in self.doctor().values() if check["status"] == "fail"]) == [], (
            failed
        )


class Terminal:
    """A program in a pane of the test's own tmux server."""

    def __init__(self, world: World, argv: Sequence[str | Path]) -> None:
        self.world = world
        variables = [f"{name}={value}" for name, value in world.env.items()]
        command = shlex.join(["env", "-i", *variables, *map(str, argv)]) + "; echo EXITED; exec cat"
        self.pane = self.tmux("new-session", "-dPF", "#{pane_id}", "-x", "160", "-y", "60", command).strip()

    def tmux(self, *args: str) -> str:
        return self.world.run("tmux", "-u", "-f", "/dev/null", "-S", self.world.folder / "tmux", *args)

    def screen(self) -> str:
        return self.tmux("capture-pane", "-pJ", "-t", self.pane)

    def shows(self, pattern: str) -> bool:
        return re.search(pattern, self.screen(), re.MULTILINE) is not None

    def press(self, *keys: str) -> None:
        self.tmux("send-keys", "-t", self.pane, *keys)

    def wait(self, what: str, condition: Callable[[], object], nudge: str = "") -> None:
        """A client drops a key that comes too early, so `nudge` is pressed until the condition holds."""
        deadline, nudged = time.monotonic() + PATIENCE, time.monotonic() - 1.5
        while not condition():
            assert not self.world.model.refused, f"the API would refuse: {self.world.model.refused}"
            assert time.monotonic() < deadline, f"gave up waiting for {what}:\n{self.screen()}"
            if nudge and time.monotonic() > nudged + 2:
                self.press(nudge)
                nudged = time.monotonic()
            time.sleep(0.1)

    def wait_for(self, pattern: str, nudge: str = "") -> None:
        self.wait(f"/{pattern}/ on the screen", lambda: self.shows(pattern), nudge)


def write(path: Path, content: str | Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")


def holds(text: str, *wanted: str) -> None:
    for part in wanted:
        assert part in text, f"{part!r} is not in:\n{text[-3000:]}"


def lacks(text: str, *unwanted: str) -> None:
    for part in unwanted:
        assert part not in text, f"{part!r} is in:\n{text[-3000:]}"
