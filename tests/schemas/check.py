"""Validates what the real binaries write and print against schema/.

check.py BIN_DIR
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import jsonschema

SCHEMAS = Path(__file__).parents[2] / "schema"


def samples(bin_dir: Path, home: Path) -> dict[str, list[Any]]:
    root, store = home / "app", home / "store"
    env = {
        "HOME": str(home),
        "CTX_HOME": str(store),
        "CTX_OFFLINE": "1",
        "PATH": f"{bin_dir}:{os.environ['PATH']}",
    }

    def run(*command: str, given: Any = None) -> str:
        return subprocess.check_output(command, cwd=root, env=env, input=json.dumps(given), text=True)

    def ctx(*args: str) -> Any:
        return json.loads(run("ctx", *args, "--json"))

    root.mkdir()
    (root / "login.py").write_text(
        "def check(user):\n    return bool(user)\n\ndef login(user):\n    return check(user)\n"
    )
    run("git", "init", "-q")
    run("ctx", "config", "set", "catch_up", "false")
    tools: list[tuple[str, Any, Any]] = [
        ("Write", {"file_path": str(root / "login.py")}, {}),
        ("Bash", {"command": "pytest"}, {"stdout": "1 passed"}),
        ("TodoWrite", {"todos": [{"content": "Test it", "status": "pending"}]}, {}),
        ("TaskCreate", {"subject": "Ship it"}, {"task": {"id": "1"}}),
        ("AskUserQuestion", {}, {"answers": {"Which store?": "Redis"}}),
    ]
    for session in "abc":
        run(
            "ctx-prompt-submit",
            given={"session_id": session, "prompt": "Fix the login. Never use npm here, use pnpm."},
        )
        for name, given, result in tools:
            call = {"session_id": session, "tool_name": name, "tool_input": given, "tool_response": result}
            run("ctx-post-write", given=call)
        run("ctx-stop", given={"session_id": session, "last_assistant_message": "Fixed."})
    shown = ctx("show", ctx("handoff", "create", "--question", "Is the login slow?")["id"])
    run("ctx", "resolve", shown["items"][0]["id"])
    for goal, verb in [
        ("Index the orders", "hid"),
        ("Export invoices", "masked"),
        ("Translate it", "covered"),
    ]:
        run("ctx", "ledger", "new", goal, "--failed", f"Mocking the database {verb} a broken migration")

    def stored(pattern: str) -> list[Any]:
        return [json.loads(path.read_text()) for path in store.glob(pattern)]

    journals = store.glob("projects/*/journals/*.jsonl")
    return {
        "journal": [json.loads(line) for path in journals for line in path.read_text().splitlines()],
        "thread": stored("projects/*/threads/*.json"),
        "record": stored("projects/*/records/*.json"),
        "projects": stored("projects.json"),
        "query": [ctx("query", "login")],
        "show": [shown],
        "compound": [ctx("learnings", "compound")],
        "pack": [json.loads(run("ctx", "pack", "login", "--format", "json"))],
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        found = samples(Path(sys.argv[1]).resolve(), Path(home))
    schemas = sorted(SCHEMAS.glob("*.schema.json"))
    for path in schemas:
        instances = found[path.name.split(".")[0]]
        assert instances and all(instances), f"no sample for {path.name}"
        for instance in instances:
            jsonschema.validate(instance, json.loads(path.read_text()))
    print(f"{len(schemas)} passed, 0 failed")


if __name__ == "__main__":
    main()
