"""From a release's files to a brief, in a home that has no Rust."""

import hashlib
import json
import platform
import shutil
import sys
import tarfile
import threading
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from agents import Claude
from model import Json
from world import REPOSITORY, World, holds, lacks, write

TARGET = f"{platform.machine()}-unknown-linux-gnu"
LOGIN = "Fix the login timeout in the session store."


def package(world: World, version: str, *other_builds: str) -> Path:
    out, script = world.folder / "dist", REPOSITORY / ".github/package/package.py"
    options = [f"--out={out}", f"--version={version}", "--level=0"]
    world.run(sys.executable, script, *options, f"{TARGET}={world.bin_dir}", *other_builds)
    return out


def start_afresh(world: World) -> Path:
    """Returns the folder to install in, which is first on a PATH with neither ctx nor Rust."""
    folder = world.home / ".local/bin"
    folder.mkdir(parents=True)
    world.set_path(f"{folder}:/usr/bin:/bin")
    assert [name for name in ("ctx", "cargo", "rustc") if shutil.which(name, path=world.env["PATH"])] == []
    return folder


class Registry:
    """Serves the packages in a release's folder as npm asks for them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{server.server_port}"

    def publish(self, version: str) -> None:
        for path in self.folder.glob(f"npm/**/*-{version}.tgz"):
            with tarfile.open(path, "r|gz") as archive:
                entry = next(entry for entry in archive if entry.name == "package/package.json")
                file = archive.extractfile(entry)
                assert file
                manifest: Json = json.load(file)
            manifest["dist"] = {"tarball": f"{self.url}/{path.relative_to(self.folder)}"}
            listing = {"name": manifest["name"], "dist-tags": {"latest": version}}
            write(self.folder / manifest["name"], listing | {"versions": {version: manifest}})


def test_the_npm_package_runs_no_node_and_survives_an_upgrade(world: World) -> None:
    node, npm = shutil.which("node"), shutil.which("npm")
    assert node and npm
    # Empty files stand for another platform's executables, which npm must pass over.
    for program in world.bin_dir.glob("ctx*"):
        write(world.folder / "foreign" / program.name, "")
    foreign = f"aarch64-apple-darwin={world.folder / 'foreign'}"
    claude, registry, folder = Claude(world), Registry(world.folder / "dist"), start_afresh(world)

    def install(version: str, *flags: str) -> None:
        package(world, version, foreign)
        registry.publish(version)
        places = [
            f"--registry={registry.url}",
            f"--prefix={folder.parent}",
            f"--cache={world.folder / version}",
        ]
        world.run(node, npm, "install", "-g", "ctx-continuity", "--no-update-notifier", *places, *flags)
        (native,) = folder.parent.glob("lib/node_modules/ctx-continuity/node_modules/*/package.json")
        assert json.loads(native.read_text())["version"] == version

    install("1.0.0")
    node_calls = world.folder / "node-calls"
    write(folder / "node", f"#!/bin/sh\necho >> {node_calls}\nexit 1\n")
    (folder / "node").chmod(0o755)
    lacks(world.run("ctx", "init"), "to PATH")
    settings = (world.home / ".claude/settings.json").read_text()
    holds(settings, "node_modules/ctx-continuity-linux-")
    session = claude.open()
    session.say(LOGIN)

    install("1.0.1", "--ignore-scripts")
    session.clear()
    holds(session.say("go on")[0].brief, "login timeout")
    lacks(session.screen(), "hook error")
    checks = {check["name"]: check["status"] for check in json.loads(world.run("ctx", "doctor", "--json"))}
    assert checks["executables"] == checks["Claude Code"] == "ok", checks
    session.quit()

    # A project's hooks go through the commands on the PATH.
    world.run("ctx", "uninstall")
    world.run("ctx", "init", "--project")
    claude.once("Rename the lighthouse module")
    holds(world.run("ctx", "query", "lighthouse"), "lighthouse module")
    assert not node_calls.exists()

    shutil.rmtree(folder.parent / "lib/node_modules/ctx-continuity/node_modules")
    holds(world.run("ctx", "doctor", check=False), "with its optional dependencies")
    assert world.run("ctx-stop") == ""


def test_the_archive_is_checksummed_and_laid_out_for_binstall(world: World) -> None:
    claude, out, folder = Claude(world), package(world, "1.0.0"), start_afresh(world)
    crate = tomllib.loads((REPOSITORY / "crates/ctx-cli/Cargo.toml").read_text())

    def fill(key: str, program: str = "") -> str:
        template: str = crate["package"]["metadata"]["binstall"][key]
        values = {"repo": "", "version": "1.0.0", "target": TARGET, "bin": program}
        return template.replace(" ", "").format(**values)

    archive = out / fill("pkg-url").removeprefix("/releases/download/v1.0.0/")
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    assert Path(f"{archive}.sha256").read_text() == f"{checksum}  {archive.name}\n"
    world.run("tar", "-xzf", archive, "-C", out)
    world.run("mv", *(out / fill("bin-dir", program["name"]) for program in crate["bin"]), folder)

    world.run("ctx", "init")
    session = claude.open()
    session.say(LOGIN)
    session.clear()
    holds(session.say("go on")[0].brief, "login timeout")
    world.run("ctx", "doctor")
