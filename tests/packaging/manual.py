"""Usage: manual.py ROOT INCLUDE ARCHIVE

Checks the C and C++ blocks of the README and the manual. A block with a `main` is compiled and run in an
empty folder. Any other must be an excerpt of examples/, which the build compiles and runs.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^```(c|cpp|rust)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMPILERS = {"c": ["gcc", "-std=c11"], "cpp": ["g++", "-std=c++17"]}


def squeezed(code):
    return " ".join(code.split())


def run_program(code, language, include, archive):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, f"example.{language}")
        source.write_text(code)
        flags = ["-Wall", "-Wextra", "-Werror", "-fsanitize=undefined", "-fno-sanitize-recover=all"]
        build = [*COMPILERS[language], *flags, "-I", include, source, archive, "-pthread", "-lm"]
        return all(subprocess.run(step, cwd=folder).returncode == 0 for step in (build, ["./a.out"]))


def faults(root, include, archive):
    examples = squeezed("".join(path.read_text() for path in (root / "examples").glob("*.*")))
    doctests = (root / "bindings/rust/libmini/src/lib.rs").read_text()
    for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
        text, name = page.read_text(), page.relative_to(root)
        for block in BLOCK.finditer(text):
            language, code = block.groups()
            place = f"{name}:{len(text[: block.start()].splitlines()) + 1}"
            if language == "rust":
                if f'../{name}")' not in doctests:
                    yield f"{place}: the Rust crate does not run this page as a doctest"
            elif re.search(r"\bint main\(", code):
                if not run_program(code, language, include, archive):
                    yield f"{place}: the program failed"
            elif squeezed(code) not in examples:
                yield f"{place}: this is neither a program nor an excerpt of examples/"


if __name__ == "__main__":
    sys.exit("\n".join(faults(*map(Path, sys.argv[1:]))) or None)
