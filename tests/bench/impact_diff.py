"""Times `ctx impact --diff` against `git status` in a large repository with many changes.

    impact_diff.py --ctx target/release/ctx

The repository is made up: Python modules of eight functions, each of which imports from two earlier ones. Of the
changed files, half have a line edited and half are untracked. Figures are medians with a warm index.
"""

import argparse
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from edges import run_ctx

FILES_A_FOLDER = 100


def module(number: int) -> str:
    return f"app.p{number // FILES_A_FOLDER}.m{number}"


def source(number: int, chance: random.Random) -> str:
    used = [chance.randrange(number) for _ in range(2)] if number else []
    imports = "".join(f"from {module(other)} import f{other}_0\n" for other in used)
    calls = " + ".join([f"f{other}_0(row)" for other in used] + ["1"])
    body = f"    total = 0\n    for row in rows:\n        total += {calls}\n    return total\n"
    names = [f"f{number}_{place}" for place in range(7)] + ["main"]
    return imports + "".join(f'\n\ndef {name}(rows):\n    """Adds up the rows."""\n{body}' for name in names)


def build(root: Path, files: int, changed: int) -> None:
    chance = random.Random(1)
    paths = [root / f"{module(number).replace('.', '/')}.py" for number in range(files)]
    tracked = files - changed // 2
    for number, path in enumerate(paths):
        if number == tracked:
            for step in [
                "init -q",
                "add -A",
                "-c user.name=a -c user.email=a@b -c gc.auto=0 commit -qm Start",
                "gc -q",
            ]:
                subprocess.run(["git", *step.split()], cwd=root, check=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source(number, chance))
    for path in chance.sample(paths[:tracked], changed // 2):
        path.write_text(path.read_text().replace("total = 0", "total = 1", 1))


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--ctx", type=Path, required=True)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--changed", type=int, default=12_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="make the repository in this folder, or use the one there")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = args.keep.resolve() if args.keep else Path(scratch)
        root = home / "large"
        if not root.exists():
            build(root, args.files, args.changed)

        def impact(*more: str) -> str:
            return run_ctx(args.ctx.resolve(), str(home), root, "impact", "--diff", *more).stdout

        def status() -> None:
            subprocess.run(["git", "status"], cwd=root, check=True, capture_output=True)

        answer = json.loads(impact("--json"))
        changed = {node["file_path"] for node in answer["nodes"] if node["depth"] == 0}
        status()
        git, ctx = map(
            median, zip(*[(seconds(status), seconds(impact)) for _ in range(args.runs)], strict=True)
        )
    print(f"{len(changed)} files named as changed; truncated: {answer['truncated']}")
    print(f"git status {git:.2f} s, impact --diff {ctx:.2f} s: {ctx / git:.1f} times")


if __name__ == "__main__":
    main()
