"""Checks that each folder includes only the folders below it, and that clients use only mini.h."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the bottom up. Folders on one line do not know each other.
LAYERS = [
    ["base"],
    ["kernels"],
    ["io", "json"],
    ["arrow"],
    ["meta"],
    ["codec"],
    ["choice", "cast"],
    ["repdef"],
    ["page"],
    ["miniblock", "fullzip", "constant"],
    ["stats"],
    ["primitive"],
    ["v2_0"],
    ["filter"],
    ["file"],
    ["write"],
    ["scan"],
    ["dataset"],
    ["host"],
]
HEIGHT = {folder: height for height, layer in enumerate(LAYERS) for folder in layer}
CLIENTS = ["tools", "bindings", "examples"]
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)


def includes(folder: Path) -> Iterator[tuple[Path, str]]:
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".c", ".h", ".cc", ".cpp") and "target" not in path.relative_to(folder).parts:
            for header in INCLUDE.findall(path.read_text(encoding="utf-8")):
                yield path, header


def objection(folder: str, header: str) -> str | None:
    """Why a file in `folder` (a layer or a client) may not include `header`, if it may not."""
    parts = header.split("/")
    if "protobuf-c" in parts or header.endswith(".pb-c.h"):
        return None if folder == "meta" else "only src/meta uses protobuf-c"
    if folder in CLIENTS:
        return "only mini.h is public" if parts[0] in HEIGHT or "src" in parts else None
    if ".." in parts:
        return "includes are relative to src/"
    if parts[0] in HEIGHT and parts[0] != folder and HEIGHT[parts[0]] >= HEIGHT[folder]:
        return f"{parts[0]} is not below {folder}"
    return None


def faults(root: Path) -> Iterator[str]:
    folders = sorted(path for path in (root / "src").iterdir() if path.is_dir())
    for folder in folders + [root / client for client in CLIENTS]:
        if folder.name not in HEIGHT and folder.name not in CLIENTS:
            yield f"src/{folder.name} has no place in LAYERS"
            continue
        for path, header in includes(folder):
            if reason := objection(folder.name, header):
                yield f"{path.relative_to(root)} includes {header}: {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
