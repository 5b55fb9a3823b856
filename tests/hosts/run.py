"""Tests ctx through the real agents.

    python3 tests/hosts/run.py [--bin target/debug] [--clients tests/hosts] [WORD ...]

A test is a function `test_NAME(world: World)` in a file `test_*.py` beside this one; WORD picks those whose
name holds it. Each runs in its own network and process namespaces, so it reaches nothing but the mock model,
and whatever it starts ends with it. A failed test's folder is kept, with every request in `requests.jsonl`.
Needs Linux, `unshare`, `ip`, `tmux`, `git`, `node`, `bwrap` and `socat`, and `npm install` in this folder.
"""

import argparse
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from world import PATIENCE, REPOSITORY, World

HERE = Path(__file__).resolve().parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--bin", type=Path, default=REPOSITORY / "target/debug", help="the folder of ctx")
    parser.add_argument("--clients", type=Path, default=HERE, help="the npm prefix of the clients")
    parser.add_argument("--keep", action="store_true", help="keep the folders of passed tests too")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    bin_dir, clients = args.bin.resolve(), args.clients.resolve()
    if args.inside:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        module, _, function = args.words[0].partition(".")
        getattr(importlib.import_module(module), function)(World(args.inside, bin_dir, clients))
        return 0
    if not (bin_dir / "ctx").exists() or not (clients / "node_modules").exists():
        parser.error(f"first run `cargo build` and `npm install --ignore-scripts --prefix {clients}`")

    names = [name for name in find_tests() if not args.words or any(word in name for word in args.words)]
    passed = sum(run_isolated(name, bin_dir, clients, args.keep) for name in names)
    print(f"{passed} passed, {len(names) - passed} failed")
    return 0 if names and passed == len(names) else 1


def find_tests() -> list[str]:
    modules = [importlib.import_module(path.stem) for path in sorted(HERE.glob("test_*.py"))]
    return [
        f"{module.__name__}.{name}" for module in modules for name in vars(module) if name.startswith("test_")
    ]


def run_isolated(name: str, bin_dir: Path, clients: Path, keep: bool) -> bool:
    # Not /tmp: the agents' sandboxes may write there, which would hide a read-only store.
    folder = Path(tempfile.mkdtemp(prefix="ctx-", dir="/var/tmp"))
    unshare = ["unshare", *(["--map-root-user"] if os.geteuid() else [])]
    unshare += ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    test = [
        sys.executable,
        "-B",
        __file__,
        name,
        f"--bin={bin_dir}",
        f"--clients={clients}",
        f"--inside={folder}",
    ]
    # Nothing else of the caller's PATH, which may hold their own agents.
    path = f"{Path(shutil.which('node') or '/usr/bin/node').parent}:/usr/bin:/bin:/usr/sbin:/sbin"
    env = {"PATH": path, "HOSTS_PATIENCE": str(PATIENCE), "LANG": "C.UTF-8"}
    started = time.monotonic()
    ran = subprocess.run(
        [*unshare, *test], env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    passed = ran.returncode == 0
    print(f"{'ok  ' if passed else 'FAIL'} {name} ({time.monotonic() - started:.0f} s)", flush=True)
    if passed and not keep:
        shutil.rmtree(folder, ignore_errors=True)
    else:
        print(f"{ran.stdout}Kept {folder}\n", flush=True)
    return passed


if __name__ == "__main__":
    sys.exit(main())
