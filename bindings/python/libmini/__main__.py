"""The command line: `python -m libmini convert IN OUT`."""

import argparse
import sys
from importlib.util import find_spec

from . import Error, NotAllowedError, __version__

_INTERRUPTED = 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m libmini", description="Tools for Lance files.")
    parser.add_argument("--version", action="version", version=f"libmini {__version__}")
    summary = "stream a table between Parquet or Arrow and Lance"
    convert = parser.add_subparsers(dest="command", required=True).add_parser(
        "convert", help=summary, description=f"{summary[0].upper()}{summary[1:]}."
    )
    convert.add_argument(
        "source", metavar="IN", help="a Lance, Parquet or Arrow file, a dataset, or a folder of Parquet files"
    )
    convert.add_argument(
        "target", metavar="OUT", help="a name that ends in .lance, .parquet, .arrow or .arrows, or a dataset"
    )
    convert.add_argument(
        "--to",
        choices=["lance", "dataset", "parquet", "arrow", "arrows"],
        help="the format of OUT, whatever its name",
    )
    convert.add_argument(
        "--mode", choices=["create", "append", "overwrite"], help="write OUT as a dataset, in this way"
    )
    convert.add_argument("--at", metavar="VERSION|TAG", help="of a dataset to read (default: the latest)")
    convert.add_argument("--branch", metavar="NAME", help="of a dataset to read (default: main)")
    convert.add_argument(
        "--allow",
        metavar="PATH",
        action="append",
        default=[],
        help="let a dataset lead to this path outside it",
    )
    convert.add_argument("--columns", metavar="A,B", help="keep only these top-level columns")
    convert.add_argument("--compression", metavar="NAME", help="such as none, lz4 or zstd")
    convert.add_argument("--version", choices=["2.1", "2.2"], help="of the Lance files that are written")
    convert.add_argument("-f", "--force", action="store_true", help="replace a file of another format")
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
            mode=args.mode,
            at=args.at,
            branch=args.branch,
            allow=args.allow,
            columns=None if args.columns is None else args.columns.split(","),
            compression=args.compression,
            version=args.version,
            force=args.force,
            quiet=args.quiet,
        )
    except (Error, OSError, ValueError, pyarrow.ArrowException) as error:
        hint = " (here: --allow PATH)" if isinstance(error, NotAllowedError) else ""
        return _fail(f"{error}{hint}")
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(main())
