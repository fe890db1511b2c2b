"""Runs the Python examples of the README and the manual. Those of one page run in order, and share names."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    if BLOCK.search(page.read_text())
]


def test_the_reference_names_everything_public():
    import libmini

    text = "".join(page.read_text() for page in ROOT.glob("docs/python*.md"))
    classes = (libmini.File, libmini.Dataset, libmini.Writer, libmini.Scan, libmini.Batch, libmini.Context)
    options = (
        libmini.OpenOptions,
        libmini.ReadOptions,
        libmini.WriteOptions,
        libmini.DatasetReadOptions,
        libmini.DatasetWriteOptions,
    )
    names = {*libmini.__all__, *(name for owner in classes for name in dir(owner) if name[0] != "_")}
    names.update(*(owner.__optional_keys__ for owner in options))
    assert names - set(re.findall(r"\w+", text)) == set()


def marked(page):
    needs_a_server = re.search(r"s3://|\bray\b", "".join(BLOCK.findall(page.read_text())))
    return pytest.param(page, marks=[pytest.mark.slow] if needs_a_server else [])


@pytest.mark.parametrize("page", list(map(marked, PAGES)), ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, request):
    text = page.read_text()
    code = "".join(BLOCK.findall(text))
    if "s3://" in code:
        request.getfixturevalue("s3")
    if re.search(r"\bray\b", code):
        request.getfixturevalue("ray_cluster")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        lines_above = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback points into the page
        exec(compile(lines_above + block[1], page, "exec"), names)
    for line in re.findall(r"^python (-m libmini .*)$", text, re.MULTILINE):
        subprocess.run([sys.executable, *shlex.split(line, comments=True)], check=True)
