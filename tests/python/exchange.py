"""Passing a table between libmini and Lance, by scan, range and take."""

import io

import pyarrow as pa

import libmini
from comparison import first_difference, pick, probes

VERSIONS = ["2.2", "2.1"]


def _reads(file, table, options):
    yield "scan", table, pa.table(file.scan(**options))
    if len(table):
        start, stop, rows = probes(len(table))
        yield "range", table.slice(start, stop - start), pa.table(file.scan(None, start, stop, **options))
        unordered = rows[::-1] + rows[:2]
        yield "take", pick(table, unordered), pa.table(file.take(unordered, **options))


def difference(source, table, **options):
    """How what libmini finds in the file differs from `table`, or None."""
    with libmini.open(source) as file:
        file.verify()
        return first_difference(_reads(file, table, options))


def assert_reads(source, table, **options):
    assert difference(source, table, **options) is None


def assert_stores(lance, path, table, **options):
    """libmini writes `table`, and both libraries find it in the file."""
    libmini.write(path, table, **options)
    assert_reads(path, table)
    assert lance.check(path, table) is None


def assert_reads_lance(lance, path, table, version, **options):
    """Lance writes `table`, and libmini finds it in the file."""
    assert lance.write(path, table, version, **options) is None
    assert_reads(path, table)


def written(table, **options):
    sink = io.BytesIO()
    libmini.write(sink, table, **options)
    return sink.getvalue()


def pages_of(source, column=0):
    with libmini.open(source) as file:
        return file.pages(column)


def without_keys(table, *keys):
    """The table with these keys taken out of the metadata of its fields, at every depth."""

    def strip(field):
        kept = {key: value for key, value in (field.metadata or {}).items() if key.decode() not in keys}
        return pa.field(field.name, strip_below(field.type), field.nullable, kept or None)

    def strip_below(dtype):
        if pa.types.is_struct(dtype):
            return pa.struct([strip(field) for field in dtype])
        if pa.types.is_map(dtype):
            return pa.map_(strip(dtype.key_field), strip(dtype.item_field))
        if pa.types.is_fixed_size_list(dtype):
            return pa.list_(strip(dtype.value_field), dtype.list_size)
        if pa.types.is_list(dtype) or pa.types.is_large_list(dtype):
            return (pa.list_ if pa.types.is_list(dtype) else pa.large_list)(strip(dtype.value_field))
        return dtype

    return with_schema(table, pa.schema([strip(field) for field in table.schema], table.schema.metadata))


def with_schema(table, schema):
    """The same buffers under other names and metadata. A cast would copy, and judge hidden nulls."""

    class Relabelled:
        def __init__(self, batch):
            self.batch = batch

        def __arrow_c_array__(self, requested_schema=None):
            return schema.__arrow_c_schema__(), self.batch.__arrow_c_array__()[1]

    return pa.Table.from_batches([pa.record_batch(Relabelled(batch)) for batch in table.to_batches()], schema)
