"""Moves sampled definitions in a real project, and runs its tests or its type checker.

    moves.py --ctx target/release/ctx --check "pytest -q" ~/src/flask src/flask

Each attempt takes a top-level definition under the folder to a new module beside its own, to one in another of the
project's folders, or to an existing module, by turns. Attempts go on until --count have been applied, one on top of
another. The check runs after every --every moves; a failure is traced to its move, which is then left out. No
doubtful site is settled. The repository must be clean, and is restored afterwards.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from edges import run_ctx

Move = tuple[str, str]
DEFINITION = re.compile(
    r"^(?:(?:export |async |abstract )*(?:def|class|function|const|interface|type|enum) (\w+)|(\w+)(?::.*)? = )",
    re.MULTILINE,
)


def git(root: Path, *arguments: str) -> str:
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


def modules(root: Path, folder: str) -> list[Path]:
    paths = (path.relative_to(root) for path in sorted((root / folder).rglob("*")))
    skipped = (".d.ts", ".test.ts", ".test.tsx", "__main__.py")
    return [
        path for path in paths if path.suffix in (".py", ".ts", ".js") and not path.name.endswith(skipped)
    ]


def sample(root: Path, folder: str, chance: random.Random, turn: int) -> Move:
    paths = modules(root, folder)
    found = {
        (path, "".join(names)) for path in paths for names in DEFINITION.findall((root / path).read_text())
    }
    path, name = chance.choice(sorted(found))
    other = chance.choice([other for other in paths if other != path and other.suffix == path.suffix])
    new = f"moved_{turn}{path.suffix}"
    return f"{path}:{name}", str([path.with_name(new), other.with_name(new), other][turn % 3])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("folder", help="where the code to move is, from the repository")
    parser.add_argument("--ctx", type=Path, required=True)
    parser.add_argument("--check", required=True, help="a shell command that fails if the project is broken")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--every", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="say why each refused move was refused")
    args = parser.parse_args()
    root, ctx, chance = args.repository.resolve(), args.ctx.resolve(), random.Random(args.seed)
    if git(root, "status", "--porcelain"):
        raise SystemExit(f"{root} has uncommitted changes")

    def failure() -> str | None:
        ran = subprocess.run(args.check, shell=True, cwd=root, check=False, capture_output=True, text=True)
        return (ran.stdout + ran.stderr)[-1500:] if ran.returncode else None

    def snapshot() -> str:
        git(root, "add", "-A")
        return git(root, "write-tree").strip()

    def restore(tree: str) -> None:
        git(root, "add", "-A")
        git(root, "read-tree", "--reset", "-u", tree)

    if output := failure():
        raise SystemExit(f"the check fails before any move:\n{output}")
    counts: Counter[str] = Counter()
    sound, turn = snapshot(), 0
    unchecked: list[tuple[Move, str]] = []
    try:
        with tempfile.TemporaryDirectory() as home:
            while counts["passed"] + counts["BROKE"] < args.count and turn < 10 * args.count:
                move = sample(root, args.folder, chance, turn := turn + 1)
                ran = run_ctx(ctx, home, root, "move", *move, "--apply", "--json")
                if ran.returncode:
                    doubts = json.loads(ran.stdout or "{}").get("doubtful")
                    counts["doubtful" if doubts else "cycle" if "cycle" in ran.stderr else "refused"] += 1
                    if args.show:
                        print(*move, doubts[0] if doubts else ran.stderr.strip(), flush=True)
                    continue
                unchecked.append((move, snapshot()))
                if len(unchecked) < min(args.every, args.count - counts["passed"] - counts["BROKE"]):
                    continue
                if failure() is None:
                    counts["passed"] += len(unchecked)
                    sound = unchecked[-1][1]
                else:
                    for move, tree in unchecked:
                        restore(tree)
                        if output := failure():
                            counts["BROKE"] += 1
                            print("BROKE", *move, f"(git diff {sound} {tree})\n{output}", flush=True)
                            break
                        counts["passed"] += 1
                        sound = tree
                    restore(sound)
                unchecked.clear()
    finally:
        restore("HEAD")
    print(f"{root.name}: {dict(counts)}; last sound tree {sound}")


if __name__ == "__main__":
    main()
