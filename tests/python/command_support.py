"""Runs the mini command: the one that MINI_COMMAND names, or else one built for these tests."""

import atexit
import contextlib
import fcntl
import functools
import json
import os
import pty
import shutil
import struct
import subprocess
import tempfile
import termios
import tty
from pathlib import Path

from lance.file import LanceFileWriter

ROOT = Path(__file__).resolve().parents[2]


@functools.cache
def build_folder():
    if named := os.environ.get("MINI_COMMAND"):
        return Path(shutil.which(named) or named).absolute().parent
    folder = tempfile.mkdtemp(prefix="mini-command-")
    atexit.register(shutil.rmtree, folder)
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-DMINI_EXAMPLES=ON"], check=True)
    return Path(folder)


@functools.cache
def built(name, target):
    """A file of the build folder. Where MINI_COMMAND is set, whoever set it has built that."""
    if not os.environ.get("MINI_COMMAND"):
        subprocess.run(
            ["cmake", "--build", build_folder(), "--target", target, "--parallel", "2"], check=True
        )
    path = build_folder() / name
    assert path.exists(), f"{path} is missing: build the target {target}, with -DMINI_EXAMPLES=ON"
    return path


def program():
    return str(built(Path(os.environ.get("MINI_COMMAND") or "mini").name, "mini_cli"))


def command(*words):
    return [program(), *map(str, words)]


def run(*words, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run(command(*words), encoding="utf-8", timeout=120, **options)


def output(*words):
    """What a run prints, which must succeed in silence."""
    done = run(*words)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def failure(*words, code=1):
    """The one-line message of a run, which must fail and print nothing else."""
    done = run(*words)
    assert (done.returncode, done.stdout) == (code, "")
    assert done.stderr.startswith("mini: ") and done.stderr.count("\n") == 1, done.stderr
    return done.stderr


def parse(text, **options):
    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse, **options)


def rows(*words, **options):
    return [parse(line, **options) for line in output(*words).splitlines()]


def inspect(path):
    return parse(output("inspect", "--json", path))


def on_terminal(*words, width=200):
    """All that a run, which must succeed, sends to a terminal."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
    seen = b""
    with subprocess.Popen(command(*words), stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux ends the input with EIO
            while piece := os.read(ours, 1 << 16):
                seen += piece
    os.close(ours)
    assert process.returncode == 0, seen
    return seen.decode()


def write_with_lance(path, table, version="2.2"):
    with LanceFileWriter(str(path), table.schema, version=version) as writer:
        for batch in table.to_batches():
            writer.write_batch(batch)
    return path
