"""For speed.py: how long each command leaves a terminal without a sign of life when it finds no index."""

import os
import select
import shutil
import subprocess
import tempfile
import termios
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from stopwatch import CHECKS, Stopwatch

POLL_SECONDS = 0.02


class ColdWatch(Stopwatch):
    """Its times are each command's longest silence. MCP and the UI are passed over."""

    def run(self, label: str, command: list[str], stdin: Any = None) -> str:
        if label in self.times and "--json" not in command:
            return ""
        shutil.rmtree(Path(self.env["CTX_HOME"], "cache/projects"), ignore_errors=True)
        screen, terminal = os.openpty()
        termios.tcsetwinsize(terminal, (40, 120))
        command, env = [str(self.bin_dir / "ctx"), *command[1:]], self.env | {"TERM": "xterm"}
        with tempfile.TemporaryFile("w+") as out:
            process = subprocess.Popen(
                command, cwd=self.root, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=terminal
            )
            os.close(terminal)
            drawn, longest = time.perf_counter(), 0.0
            while process.poll() is None:
                has_drawn = select.select([screen], [], [], POLL_SECONDS)[0]
                longest = max(longest, time.perf_counter() - drawn)
                with suppress(OSError):
                    drawn = time.perf_counter() if has_drawn and os.read(screen, 1 << 16) else drawn
            os.close(screen)
            if process.returncode and label not in CHECKS:
                raise RuntimeError(f"{command} failed")
            self.times[label].append(longest)
            out.seek(0)
            return out.read()

    def mcp(self, calls: dict[str, dict[str, Any]], rounds: int) -> None:
        pass

    def ui(self, awaited: bytes, rounds: int) -> None:
        pass

    def report(self, title: str) -> None:
        longest = sorted(((max(times), label) for label, times in self.times.items()), reverse=True)
        print(f"\n## {title}: the longest silences of {len(longest)} commands\n")
        for seconds, label in longest[:5]:
            print(f"- {label}: {seconds:.1f} s")
