"""Has Claude Code write out the types of its mods, which it ships only inside its executable.

    python3 tests/hosts/claude_types.py CLIENTS

They go to CLIENTS/plug-ins/claude-code.d.ts. The client runs as in a test, against the mock model.
"""

import shutil
import sys
from pathlib import Path

from agents import Claude
from run import run_isolated
from world import World


def write_out(world: World) -> None:
    Claude(world).once("/plugin-authoring")
    shutil.copy(next(world.folder.rglob("claude-code.d.ts")), world.clients / "plug-ins")


if __name__ == "__main__":
    clients = Path(sys.argv[1]).resolve()
    sys.exit(not run_isolated("claude_types.write_out", clients, clients, keep=False))
