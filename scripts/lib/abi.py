"""Records the ABI of libmini.so in a folder, or compares a library with such a record."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

# Only what mini.h declares, and nothing of the machine that built it.
ABIDW = [
    "abidw",
    "--drop-private-types",
    "--drop-undefined-syms",
    "--no-architecture",
    "--no-comp-dir-path",
    "--no-corpus-path",
    "--no-elf-needed",
    "--no-show-locs",
    "--short-locs",
    "--type-id-style",
    "hash",
]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def describe(library: Path, header: Path) -> str:
    text = output_of(*ABIDW, "--headers-dir", header.parent, library)
    if "<function-decl" not in text:
        sys.exit(f"{library} has no debug information, so its types cannot be compared")
    return text


def constants(header: Path) -> list[str]:
    """The enumerators. No signature names their types, so libabigail does not see them."""
    text = output_of("cc", "-E", "-P", header)
    return [f"{name} = {value.strip()}" for name, value in re.findall(r"\b(MINI_\w+) *=([^,}]+)", text)]


def undo_growth(current: ElementTree.Element, baseline: ElementTree.Element) -> None:
    """Drops the members that were appended to structs which begin with `struct_size`.

    A suppression rule for abidiff would also hide any other change to a struct that has grown.
    """
    old_sizes = {
        struct.get("name"): int(struct.attrib["size-in-bits"])
        for struct in baseline.iter("class-decl")
        if struct.find("data-member[1]/var-decl[@name='struct_size']") is not None
    }
    for struct in current.iter("class-decl"):
        old_size = old_sizes.get(struct.get("name"))
        if old_size is None or int(struct.get("size-in-bits", 0)) <= old_size:
            continue
        struct.set("size-in-bits", str(old_size))
        for member in struct.findall("data-member"):
            if int(member.attrib["layout-offset-in-bits"]) >= old_size:
                struct.remove(member)


def types_are_compatible(library: Path, header: Path, baseline: Path) -> bool:
    current = ElementTree.fromstring(describe(library, header))
    undo_growth(current, ElementTree.parse(baseline).getroot())
    with tempfile.NamedTemporaryFile("w", suffix=".abi") as file:
        # libabigail knows its format by the single quotes.
        file.write(ElementTree.tostring(current, encoding="unicode").replace('"', "'"))
        file.flush()
        result = subprocess.run(["abidiff", "--no-added-syms", baseline, file.name], check=False)
    return result.returncode == 0


def check(library: Path, header: Path, folder: Path) -> None:
    lost = set((folder / "constants.txt").read_text().splitlines()) - set(constants(header))
    for line in sorted(lost):
        print(f"no longer true: {line}")
    if not types_are_compatible(library, header, folder / "libmini.abi") or lost:
        sys.exit("The ABI has changed incompatibly.")
    print("The ABI is compatible with the baseline.")


def refresh(library: Path, header: Path, folder: Path) -> None:
    (folder / "libmini.abi").write_text(describe(library, header))
    (folder / "constants.txt").write_text("".join(f"{line}\n" for line in constants(header)))


if __name__ == "__main__":
    actions = {"check": check, "refresh": refresh}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    for name in ("library", "header", "folder"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    actions[arguments.action](arguments.library, arguments.header, arguments.folder)
