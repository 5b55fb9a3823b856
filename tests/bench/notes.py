"""Measures the reader on real notes: files refused, and YAML handoffs that yield their goal and next steps.

    notes.py CTX FOLDER...

Each folder is a git checkout with other tools' notes. Every YAML handoff is also read again after each of the
faults that most often keep such files from parsing.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

FAULTS = {
    "as written": (r"\Z", ""),
    "brackets in a list": (r"(?m)^now:", "files: [app/[id]/page.tsx]\nnow:"),
    "unquoted colon": (r"(?m)^goal: \"?(.*?)\"?$", r"goal: Fix: \1"),
    "text after a quote": (r"(?m)^(next:\n +- )\"?(.*?)\"?$", r'\1"Then" \2'),
}


def run(ctx: Path, home: Path, folder: Path, *args: str) -> Any:
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "CTX_HOME": str(home / "store"), "CTX_OFFLINE": "1"}
    done = subprocess.run([ctx, *args, "--json"], cwd=folder, env=env, check=True, capture_output=True)
    return json.loads(done.stdout)


def yields_goal_and_next(text: str, items: list[dict[str, str]]) -> bool:
    """Every entry under `next` must be an item, and a handoff without that key must say what is current."""
    roles = [item["role"] for item in items]
    block = re.search(r"(?m)^next:\n((?: .*\n?)*)", text)
    steps = len(re.findall(r"(?m)^  - ", block[1])) if block else 0
    return "goal" in roles and (roles.count("next") >= steps if steps else "now" in roles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ctx", type=Path)
    parser.add_argument("folders", type=Path, nargs="+")
    args = parser.parse_args()
    ctx = args.ctx.resolve()
    with tempfile.TemporaryDirectory() as temp:
        home = Path(temp)
        (home / "store").mkdir()
        (home / "store/config.toml").write_text("catch_up = false\nmeaning = false\n")
        for folder in args.folders:
            stats = run(ctx, home, folder, "index")
            print(f"{folder.name}: {stats['notes']} notes, {len(stats['problems'])} refused")

        repo = home / "repo"
        (repo / "docs/handoffs").mkdir(parents=True)
        subprocess.run(["git", "init", "-q", repo], check=True)
        handoffs = [
            path.read_text() for folder in args.folders for path in folder.glob("**/handoffs/**/*.yaml")
        ]
        for number, (fault, (pattern, replacement)) in enumerate(FAULTS.items()):
            texts = [
                re.sub(pattern, replacement, text, count=1) for text in handoffs if re.search(pattern, text)
            ]
            good = 0
            for index, text in enumerate(texts):
                name = f"docs/handoffs/{number}-{index}.yaml"
                (repo / name).write_text(text)
                good += yields_goal_and_next(text, run(ctx, home, repo, "show", name)["items"])
            print(f"YAML handoffs, {fault}: {good} of {len(texts)}")


if __name__ == "__main__":
    main()
