"""The installed package stands alone."""

import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

import libmini

EXTENSION = Path(libmini._native.__file__)


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def test_one_typed_wheel_serves_every_python():
    installed = distribution("libmini")
    assert "Tag: cp311-abi3-" in installed.read_text("WHEEL")
    assert all("extra ==" in requirement for requirement in installed.requires)
    assert {"py.typed", "_native.pyi", "_native.abi3.so"} <= {
        path.name for path in EXTENSION.parent.iterdir()
    }


@pytest.mark.skipif(sys.platform != "linux", reason="the dependencies are bundled only into ELF files")
def test_the_extension_needs_and_shows_no_other_library():
    needed = [line for line in output_of("readelf", "--dynamic", EXTENSION).splitlines() if "NEEDED" in line]
    assert needed and not [
        line for line in needed if any(word in line for word in ("zstd", "lz4", "proto", "python"))
    ]
    exported = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", EXTENSION)
    assert exported.split() == ["PyInit__native"]


def test_it_works_with_no_other_package(sample_path, tmp_path):
    (tmp_path / "libmini").symlink_to(EXTENSION.parent)
    script = """if True:
        import importlib.util, sys, libmini
        assert not importlib.util.find_spec("pyarrow")
        libmini.write("copy.lance", libmini.open(sys.argv[1]).scan(stop=50), compression="zstd")
        with libmini.open("copy.lance") as file:
            file.verify()
            print(file.num_rows, file.prune([("id", "<", 5)]), file.take([-1]).schema.names[0])
    """
    assert (
        output_of(sys.executable, "-S", "-E", "-c", script, sample_path, cwd=tmp_path) == "50 [(0, 50)] id\n"
    )
