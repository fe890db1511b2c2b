"""Usage: manual.py ROOT PREFIX ARCHIVE SAMPLE

Checks the C and C++ blocks of the README and the manual. If one of a page's blocks has a `main`, they are
joined, compiled and run in an empty folder, with the Lance file SAMPLE as the argument. Otherwise each must
be an excerpt of examples/, which the build compiles and runs. Rust blocks must be among the doctests.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

COMPILERS = {"c": ["gcc", "-std=c11"], "cpp": ["g++", "-std=c++17"]}
FLAGS = ["-Wall", "-Wextra", "-Werror", "-fsanitize=undefined", "-fno-sanitize-recover=all"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def squeezed(code):
    return " ".join(code.split())


def runs(code, language, prefix, archive, sample):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, f"example.{language}")
        source.write_text(code)
        build = [*COMPILERS[language], *FLAGS, "-I", prefix / "include", source, archive, "-pthread", "-lm"]
        return all(subprocess.run(step, cwd=folder).returncode == 0 for step in (build, ["./a.out", sample]))


def faults(root, prefix, archive, sample):
    examples = squeezed("".join(path.read_text() for path in (root / "examples").glob("*.*")))
    doctests = (root / "bindings/rust/libmini/src/lib.rs").read_text()
    for page in [root / "README.md", *sorted(root.glob("docs/*.md"))]:
        name = page.relative_to(root)
        if blocks(page, "rust") and f'../{name}")' not in doctests:
            yield f"{name}: the Rust crate does not run this page as a doctest"
        for language in COMPILERS:
            found = blocks(page, language)
            if any("int main(" in code for code in found):
                if not runs("".join(found), language, prefix, archive, sample):
                    yield f"{name}: its program failed"
                continue
            for code in found:
                if squeezed(code) not in examples:
                    yield f"{name}: this is neither part of a program nor an excerpt of examples/:\n{code}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(*map(Path, sys.argv[1:]))) or None)
