"""The formats that are compared, each called through its Python package with its default settings."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import libmini


class Format:
    """One file format behind the calls that are timed."""

    takes = True  # whether it can read chosen rows

    def prepare(self, table: pa.Table) -> pa.Table:
        """The table as this format's users would hold it. It is not timed."""
        return table

    def write(self, path: str, table: pa.Table) -> None:
        raise NotImplementedError

    def open(self, path: str, columns: list[str] | None = None) -> Any:
        raise NotImplementedError

    def scan(self, path: str) -> pa.Table:
        raise NotImplementedError

    def take(self, handle: Any, rows: list[int]) -> pa.Table:
        raise NotImplementedError


class Mini(Format):
    def write(self, path: str, table: pa.Table) -> None:
        libmini.write(path, table)

    def open(self, path: str, columns: list[str] | None = None) -> Any:
        return libmini.open(path), columns

    def scan(self, path: str) -> pa.Table:
        with libmini.open(path) as file:
            return pa.table(file.scan())

    def take(self, handle: Any, rows: list[int]) -> pa.Table:
        file, columns = handle
        return pa.table(file.take(rows, columns=columns))


class Lance(Format):
    def __init__(self) -> None:
        import lance.file

        self.lib = lance.file
        # Releases before 1.0 hold an unfinished 2.2.
        self.version: Literal["2.1", "2.2"] = "2.1" if lance.__version__.startswith("0.") else "2.2"
        self.session = getattr(lance, "Session", None)

    def write(self, path: str, table: pa.Table) -> None:
        with self.lib.LanceFileWriter(path, table.schema, version=self.version) as writer:
            writer.write_batch(table)

    def open(self, path: str, columns: list[str] | None = None) -> Any:
        # Lance keeps page metadata between reads only when it is given a session.
        if self.session and "session" in self.lib.LanceFileReader.__init__.__annotations__:
            return self.lib.LanceFileReader(path, columns=columns, session=self.session())
        return self.lib.LanceFileReader(path, columns=columns)

    def scan(self, path: str) -> pa.Table:
        return self.open(path).read_all(batch_size=65_536).to_table()

    def take(self, handle: Any, rows: list[int]) -> pa.Table:
        return handle.take_rows(rows).to_table()


class LanceDataset(Lance):
    """The same file behind Lance's dataset API, which always caches page metadata."""

    def write(self, path: str, table: pa.Table) -> None:
        import lance

        lance.write_dataset(table, path, data_storage_version=self.version, max_rows_per_file=1 << 30)

    def open(self, path: str, columns: list[str] | None = None) -> Any:
        import lance

        return lance.dataset(path), columns

    def scan(self, path: str) -> pa.Table:
        return self.open(path)[0].to_table(batch_size=65_536)

    def take(self, handle: Any, rows: list[int]) -> pa.Table:
        dataset, columns = handle
        return dataset.take(rows, columns=columns)


class Parquet(Format):
    def write(self, path: str, table: pa.Table) -> None:
        pq.write_table(table, path)

    def open(self, path: str, columns: list[str] | None = None) -> Any:
        file = pq.ParquetFile(path)
        sizes = [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)]
        return file, columns, np.cumsum([0, *sizes])

    def scan(self, path: str) -> pa.Table:
        return pq.ParquetFile(path).read()

    def take(self, handle: Any, rows: list[int]) -> pa.Table:
        file, columns, starts = handle
        wanted = np.array(rows)
        groups = np.searchsorted(starts, wanted, "right") - 1
        return pa.concat_tables(
            file.read_row_group(int(g), columns=columns).take(wanted[groups == g] - starts[g])
            for g in np.unique(groups)
        )


class Vortex(Format):
    def __init__(self) -> None:
        import vortex

        self.lib = vortex

    def prepare(self, table: pa.Table) -> pa.Table:
        """Vortex has no fixed-size binary."""
        fields = [
            f.with_type(pa.binary()) if pa.types.is_fixed_size_binary(f.type) else f for f in table.schema
        ]
        return table.cast(pa.schema(fields))

    def write(self, path: str, table: pa.Table) -> None:
        self.lib.io.write(table, path)

    def open(self, path: str, columns: list[str] | None = None) -> Any:
        return self.lib.open(path), columns

    def scan(self, path: str) -> pa.Table:
        return self.lib.open(path).to_arrow().read_all()

    def take(self, handle: Any, rows: list[int]) -> pa.Table:
        file, columns = handle
        return file.scan(columns, indices=self.lib.array(pa.array(rows, pa.uint64()))).to_arrow().read_all()


class Polars(Format):
    """Parquet through Polars' own reader and writer, to and from its frames, with pyarrow's Snappy."""

    takes = False

    def __init__(self) -> None:
        import polars

        self.lib = polars

    def prepare(self, table: pa.Table) -> Any:
        return self.lib.DataFrame(table)

    def write(self, path: str, table: Any) -> None:
        table.write_parquet(path, compression="snappy")

    def scan(self, path: str) -> Any:
        return self.lib.read_parquet(path)


class Arrow(Format):
    """An uncompressed Arrow file, which shows the cost of only moving the bytes."""

    takes = False

    def write(self, path: str, table: pa.Table) -> None:
        with pa.ipc.new_file(path, table.schema) as writer:
            writer.write_table(table)

    def scan(self, path: str) -> pa.Table:
        with pa.OSFile(path) as source:
            return pa.ipc.open_file(source).read_all()


FORMATS: dict[str, Callable[[], Format]] = {
    "mini": Mini,
    "lance": Lance,
    "lance-ds": LanceDataset,
    "parquet": Parquet,
    "vortex": Vortex,
    "polars": Polars,
    "arrow": Arrow,
}
