"""Times whole processes beside the floor, in a throw-away home."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import termios
import time
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

FLOOR_SQL = "SELECT rowid FROM notes WHERE notes MATCH 'login OR timeout' ORDER BY bm25(notes) LIMIT 5"
# These exit 1 when they find something.
CHECKS = {"plan check", "doctor"}


@dataclass
class Stopwatch:
    bin_dir: Path
    root: Path
    env: dict[str, str]
    floor_database: Path
    times: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    peaks: dict[str, int] = field(default_factory=dict)

    def run(self, label: str, command: list[str], stdin: Any = None) -> str:
        """A label's second run measures memory instead of time. Every fourth run also times the floor.

        As in the pause before a person's next prompt, whatever it started in the background ends before the next run.
        """
        path = f"{self.bin_dir}:{self.env['PATH']}"
        command = [shutil.which(command[0], path=path) or command[0], *command[1:]]
        weighs = len(self.times[label]) == 1 and label not in self.peaks
        os.chdir(self.root)
        with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as out:
            peak = Path(self.env["HOME"], "peak")
            command = ["/usr/bin/time", "-qf%M", f"-o{peak}", *command] if weighs else command
            given.write(json.dumps(stdin))
            given.seek(0)
            streams = [
                (os.POSIX_SPAWN_DUP2, file.fileno(), number) for number, file in enumerate([given, out, out])
            ]
            ended, inherited = os.pipe()
            streams.append((os.POSIX_SPAWN_DUP2, inherited, 99))
            start = time.perf_counter()
            _, status, used = os.wait4(os.posix_spawn(command[0], command, self.env, file_actions=streams), 0)
            elapsed = (
                used.ru_utime + used.ru_stime if "CPU" in label else time.perf_counter() - start
            ) * 1000
            os.close(inherited)
            os.read(ended, 1)
            os.close(ended)
            out.seek(0)
            printed = out.read()
        has_found = (
            label in CHECKS and os.waitstatus_to_exitcode(status) == 1 and not printed.startswith("error")
        )
        if status and not has_found:
            raise RuntimeError(f"{command} failed: {printed}")
        if weighs:
            self.peaks[label] = int(peak.read_text())
        else:
            self.times[label].append(elapsed)
        if label != "floor" and len(self.times[label]) % 4 == 1:
            self.run("floor", ["sqlite3", str(self.floor_database), FLOOR_SQL])
        return printed

    def mcp(self, calls: dict[str, dict[str, Any]], rounds: int) -> None:
        """Times the server's start, and each tool's round trip in a running server."""
        for _ in range(rounds):
            start = time.perf_counter()
            command, pipe = [str(self.bin_dir / "ctx"), "mcp"], subprocess.PIPE
            with subprocess.Popen(
                command, cwd=self.root, env=self.env, stdin=pipe, stdout=pipe, text=True
            ) as server:
                assert server.stdin and server.stdout
                hello = {
                    "protocolVersion": "2025-11-25",
                    "capabilities": {},
                    "clientInfo": {"name": "b", "version": "1"},
                }
                requests: list[tuple[str, str, dict[str, Any]]] = [("start", "initialize", hello)]
                requests += [
                    (name, "tools/call", {"name": name, "arguments": given}) for name, given in calls.items()
                ]
                for number, (label, method, params) in enumerate(requests):
                    request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
                    print(json.dumps(request), file=server.stdin, flush=True)
                    answer = json.loads(server.stdout.readline())
                    if "error" in answer or answer["result"].get("isError"):
                        raise RuntimeError(f"{label} failed: {answer}")
                    self.times[f"mcp {label}"].append((time.perf_counter() - start) * 1000)
                    if method == "initialize":
                        ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
                        print(json.dumps(ready), file=server.stdin, flush=True)
                    start = time.perf_counter()

    def ui(self, awaited: bytes, rounds: int) -> None:
        """Times the UI until it has drawn a word."""
        env = {name: value for name, value in self.env.items() if "CLAUDE" not in name} | {"TERM": "xterm"}
        for _ in range(rounds):
            screen, terminal = os.openpty()
            termios.tcsetwinsize(terminal, (40, 120))
            command, log_in = [str(self.bin_dir / "ctx"), "ui"], partial(os.login_tty, terminal)
            with subprocess.Popen(command, cwd=self.root, env=env, preexec_fn=log_in) as ui:  # noqa: PLW1509 (no threads)
                start, drawn = time.perf_counter(), b""
                os.close(terminal)
                while awaited not in drawn:
                    drawn += os.read(screen, 1 << 16)
                self.times["ui, until it lists the threads"].append((time.perf_counter() - start) * 1000)
                ui.kill()
            os.close(screen)

    def report(self, title: str) -> None:
        floor = statistics.median(self.times.pop("floor"))
        print(
            f"\n## {title}; the floor is {floor:.2f} ms\n\n| | median ms | times the floor | 90th percentile | peak MB |"
        )
        print("|---|---|---|---|---|")
        for label, times in self.times.items():
            median, slow = statistics.median(times), sorted(times)[len(times) * 9 // 10]
            peak = f"{self.peaks[label] / 1024:.0f}" if label in self.peaks else ""
            print(f"| {label} | {median:.1f} | {median / floor:.1f} | {slow:.1f} | {peak} |", flush=True)
        faults = Path(self.env["CTX_HOME"], "faults.jsonl")
        if faults.exists():
            print(f"\nHooks logged faults:\n{faults.read_text()[-1500:]}")
            faults.unlink()
