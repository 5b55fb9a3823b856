"""Renames many definitions in a copy of a real project, and checks that it still compiles.

    edges_rename.py --ctx target/release/ctx --check "go vet ./..." ~/scratch/chi

The renames are applied one after another to the repository, which must be clean and is restored afterwards.
Those that ctx refuses are counted and left out. The check runs once at the end, so one broken rename fails
it.
"""

import argparse
import json
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from edges import run_ctx


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--ctx", type=Path, required=True)
    parser.add_argument(
        "--check", required=True, help="a shell command that compiles the project and its tests"
    )
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--edges", default="calls", help="rename the ends of these edges: calls, uses, ...")
    parser.add_argument("--show", action="store_true", help="say why each refused rename was refused")
    args = parser.parse_args()
    root, ctx = args.repository.resolve(), args.ctx.resolve()
    if subprocess.run(["git", "diff", "--quiet", "HEAD"], cwd=root, check=False).returncode:
        raise SystemExit(f"{root} has uncommitted changes")

    counts: Counter[str] = Counter()
    try:
        with tempfile.TemporaryDirectory() as home:
            edges = json.loads(run_ctx(ctx, home, root, "edges", ".", "--json").stdout)
            ends = {
                (e["to_file_path"], e["to_line"], e["to_symbol"]) for e in edges if e["type"] in args.edges
            }
            for path, line, name in random.Random(args.seed).sample(sorted(ends), min(args.count, len(ends))):
                new = f"{name.split('.')[-1]}{counts.total()}"
                ran = run_ctx(ctx, home, root, "rename", f"{path}:{line}", new, "--apply", "--json")
                report = json.loads(ran.stdout or "{}")
                counts["applied" if ran.returncode == 0 else "doubtful" if report else "refused"] += 1
                counts["sites"] += len(report["sites"]) if ran.returncode == 0 else 0
                if ran.returncode and args.show:
                    print(
                        name,
                        len(report.get("doubtful", [])),
                        report.get("doubtful", [])[:1] or ran.stderr.strip(),
                    )
        compiles = subprocess.run(args.check, shell=True, cwd=root, check=False).returncode == 0
    finally:
        subprocess.run(["git", "checkout", "-q", "."], cwd=root, check=True)
    print(f"{root.name}: {dict(counts)}; {'compiles' if compiles else 'DOES NOT COMPILE'}")


if __name__ == "__main__":
    main()
