"""The command line: `python -m libmini convert IN OUT`."""

import argparse
import sys
from importlib.util import find_spec

from . import Error, __version__

_INTERRUPTED = 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m libmini", description="Tools for Lance files.")
    parser.add_argument("--version", action="version", version=f"libmini {__version__}")
    summary = "stream a table between Parquet or Arrow and Lance"
    convert = parser.add_subparsers(dest="command", required=True).add_parser(
        "convert", help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    convert.add_argument("source", metavar="IN", help="a Lance, Parquet or Arrow file, told by its content")
    convert.add_argument(
        "target", metavar="OUT", help="a name that ends in .lance, .parquet, .arrow or .arrows"
    )
    convert.add_argument(
        "--to", choices=["lance", "parquet", "arrow", "arrows"], help="the format of OUT, whatever its name"
    )
    convert.add_argument("--columns", metavar="A,B", help="keep only these top-level columns")
    convert.add_argument("--compression", metavar="NAME", help="such as none, lz4 or zstd")
    convert.add_argument("--version", choices=["2.1", "2.2"], help="of a Lance file (default: 2.2)")
    convert.add_argument("-q", "--quiet", action="store_true", help="show no progress and no summary")
    return parser


def _fail(message: str) -> int:
    """The message may quote a file, whose text must not drive the terminal."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message.strip())
    print(f"libmini: {shown}", file=sys.stderr)
    return 1


def main(arguments: list[str] | None = None) -> int:
    """Runs the command, and gives its exit code."""
    args = _parser().parse_args(arguments)
    if not find_spec("pyarrow"):
        return _fail("convert needs pyarrow: pip install pyarrow")
    import pyarrow

    from ._convert import convert

    try:
        convert(
            args.source,
            args.target,
            to=args.to,
            columns=None if args.columns is None else args.columns.split(","),
            compression=args.compression,
            version=args.version,
            quiet=args.quiet,
        )
    except (Error, OSError, ValueError, pyarrow.ArrowException) as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(main())
