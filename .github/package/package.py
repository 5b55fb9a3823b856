"""Makes a release's files from ready executables.

    python3 .github/package/package.py [--out dist] TARGET=FOLDER ...

Each target gets an archive with its checksum, and a package in `npm/platforms/`. `npm/` gets the package that users
install, which depends on those.
"""

import argparse
import hashlib
import io
import json
import tarfile
import time
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[1]
WORKSPACE = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["workspace"]["package"]
CRATE = tomllib.loads((REPOSITORY / "crates/ctx-cli/Cargo.toml").read_text())
NAME: str = CRATE["package"]["name"]
PROGRAMS: list[str] = [binary["name"] for binary in CRATE["bin"]]
# Rust's targets, and Node's names for their systems and processors.
PLATFORMS = {
    "x86_64-unknown-linux-gnu": ("linux", "x64"),
    "aarch64-unknown-linux-gnu": ("linux", "arm64"),
    "x86_64-apple-darwin": ("darwin", "x64"),
    "aarch64-apple-darwin": ("darwin", "arm64"),
}

Files = dict[str, Path | bytes]


@dataclass
class Release:
    out: Path
    version: str
    repository: str | None
    level: int

    def archive(self, target: str, programs: Files) -> None:
        """`package.metadata.binstall` in the crate's manifest describes this layout."""
        name = f"ctx-v{self.version}-{target}"
        manual = sorted(str(path.relative_to(REPOSITORY)) for path in REPOSITORY.glob("docs/*"))
        path = self.out / f"{name}.tar.gz"
        self.write(path, name, programs | sources("README.md", "CHANGELOG.md", "LICENSE", *manual))
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        Path(f"{path}.sha256").write_text(f"{checksum}  {path.name}\n")

    def platform_package(self, target: str, programs: Files) -> None:
        system, processor = PLATFORMS[target]
        fields = {"os": [system], "cpu": [processor], "preferUnplugged": True}
        if system == "linux":
            fields["libc"] = ["glibc"]
        self.package("npm/platforms", platform_name(target), fields, programs)

    def main_package(self, targets: list[str]) -> None:
        fields = {
            "os": sorted({PLATFORMS[target][0] for target in targets}),
            "bin": {program: f"bin/{program}" for program in PROGRAMS},
            "optionalDependencies": {platform_name(target): self.version for target in targets},
        }
        launchers: Files = {f"bin/{program}": HERE / "launcher" for program in PROGRAMS}
        self.package("npm", NAME, fields, launchers | sources("README.md"))

    def package(self, folder: str, name: str, fields: Mapping[str, object], files: Files) -> None:
        manifest = {
            "name": name,
            "version": self.version,
            "description": CRATE["package"]["description"],
            "license": WORKSPACE["license"],
            **fields,
        }
        if self.repository:
            manifest["repository"] = {"type": "git", "url": f"git+{self.repository}.git"}
        files = {"package.json": json.dumps(manifest, indent=2).encode(), **files, **sources("LICENSE")}
        self.write(self.out / folder / f"{name}-{self.version}.tgz", "package", files)

    def write(self, path: Path, top: str, files: Files) -> None:
        """Modes are set here, because a workflow's artifacts lose them."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(path, "w:gz", compresslevel=self.level) as archive:
            for name, source in files.items():
                content = source if isinstance(source, bytes) else source.read_bytes()
                entry = tarfile.TarInfo(f"{top}/{name}")
                entry.size, entry.mtime = len(content), int(time.time())
                entry.mode = 0o755 if name.startswith("bin/") else 0o644
                archive.addfile(entry, io.BytesIO(content))
        print(path)


def platform_name(target: str) -> str:
    return "-".join([NAME, *PLATFORMS[target]])


def sources(*names: str) -> Files:
    return {name: REPOSITORY / name for name in names}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("builds", nargs="+", metavar="TARGET=FOLDER")
    parser.add_argument("--out", type=Path, default=Path("dist"))
    parser.add_argument("--repository", metavar="URL", help="the source that the npm packages name")
    parser.add_argument("--version", default=WORKSPACE["version"], help="for trying an upgrade")
    parser.add_argument("--level", type=int, default=9, choices=range(10), help="of compression")
    args = parser.parse_args()

    builds: dict[str, Files] = {}
    for build in args.builds:
        target, _, folder = build.partition("=")
        if target not in PLATFORMS:
            parser.error(f"{target} is not one of {', '.join(PLATFORMS)}")
        if missing := [program for program in PROGRAMS if not Path(folder, program).is_file()]:
            parser.error(f"{folder} lacks {', '.join(missing)}")
        builds[target] = {f"bin/{program}": Path(folder, program) for program in PROGRAMS}

    release = Release(args.out, args.version, args.repository, args.level)
    for target, programs in builds.items():
        release.archive(target, programs)
        release.platform_package(target, programs)
    release.main_package(list(builds))


if __name__ == "__main__":
    main()
