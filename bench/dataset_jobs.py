"""Jobs on datasets, beside Lance: reading and changing a local one, and reading one from a slow store."""

import os
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import lance
import numpy as np
import pyarrow as pa
import pyarrow.fs

import libmini
import slow_store
from job_support import BUCKET, SCRATCH, Jobs, Timer, group, timers
from workloads import load


def lived_in(name: str, rows_per_file: int, deleted: str) -> str:
    """A dataset as Lance leaves one: many fragments, deleted rows, and a column added later."""
    BUCKET.mkdir(exist_ok=True)
    path = str(BUCKET / f"{name}-{rows_per_file}")
    dataset = lance.write_dataset(
        load(name), path, data_storage_version="2.2", max_rows_per_file=rows_per_file
    )
    dataset.add_columns({"flagged": deleted})
    dataset.delete(deleted)
    return path


def reads(ours: Callable[[], Any], theirs: Callable[[], Any], condition: str, scattered: int) -> Jobs:
    rows = np.random.default_rng(0).choice(theirs().count_rows(), scattered, replace=False).tolist()
    yield (
        "one row",
        timers(mini=lambda: pa.table(ours().take(rows[:1])), lance=lambda: theirs().take(rows[:1])),
    )
    yield (
        f"{scattered} rows",
        timers(mini=lambda: pa.table(ours().take(rows)), lance=lambda: theirs().take(rows)),
    )
    yield (
        "scan",
        timers(mini=lambda: pa.table(ours().scan()), lance=lambda: theirs().to_table(batch_size=65_536)),
    )
    yield (
        "filter",
        timers(
            mini=lambda: pa.table(ours().scan(filter=condition)),
            lance=lambda: theirs().to_table(filter=condition, batch_size=65_536),
        ),
    )


@group
def datasets() -> Jobs:
    """Both read the same dataset, which Lance wrote."""
    for name, rows_per_file, deleted, condition in (
        ("flights", 10_000, "distance % 37 = 0", "origin = 'SFO' AND delay > 120"),
        ("lineitem", 1 << 20, "l_suppkey % 10 = 0", "l_partkey = 12345"),
    ):
        path = lived_in(name, rows_per_file, deleted)
        for label, job in reads(
            partial(libmini.dataset, path), partial(lance.dataset, path), condition, 1000
        ):
            yield f"{name}: {label}", job


@group
def changes() -> Jobs:
    """Each changes a dataset of its own; the result is the number of rows afterwards."""
    BUCKET.mkdir(exist_ok=True)
    table, ours, theirs = load("flights"), str(BUCKET / "ours"), str(BUCKET / "theirs")
    our_delays, their_delays = count(), count()

    def write(data: pa.Table, mode: Any) -> dict[str, Timer]:
        return timers(
            mini=lambda: libmini.write_dataset(ours, data, mode=mode).num_rows,
            lance=lambda: lance.write_dataset(
                data, theirs, mode=mode, data_storage_version="2.2"
            ).count_rows(),
        )

    def delete_ours() -> int:
        return libmini.dataset(ours).delete(f"delay = {next(our_delays)}").num_rows

    def delete_theirs() -> int:
        (dataset := lance.dataset(theirs)).delete(f"delay = {next(their_delays)}")
        return dataset.count_rows()

    yield "write", write(table, "overwrite")
    yield "append 1,000 rows", write(table.slice(0, 1000), "append")
    yield "delete", timers(mini=delete_ours, lance=delete_theirs)


@group
def history() -> Jobs:
    """Changes to a dataset that has had a thousand appends, and so has as many versions and fragments."""
    BUCKET.mkdir(exist_ok=True)
    table, ours, theirs = load("flights"), str(BUCKET / "our-history"), str(BUCKET / "their-history")
    numbered = table.append_column("key", pa.array(np.arange(len(table))))
    our_batches, their_batches = (iter(numbered.to_batches(1000)) for _ in range(2))

    def append_ours() -> int:
        return libmini.write_dataset(ours, next(our_batches), mode="append").num_rows

    def append_theirs() -> int:
        return lance.write_dataset(next(their_batches), theirs, mode="append").count_rows()

    for _ in range(999):
        assert append_ours() == append_theirs()
    yield "thousandth append", timers(mini=append_ours, lance=append_theirs)

    changed = numbered.slice(500_000, 1000)

    def upsert_theirs() -> int:
        merge = (dataset := lance.dataset(theirs)).merge_insert("key")
        merge.when_matched_update_all().when_not_matched_insert_all().execute(changed)
        return dataset.count_rows()

    yield (
        "upsert 1,000 rows",
        timers(mini=lambda: libmini.dataset(ours).upsert(changed, on="key").num_rows, lance=upsert_theirs),
    )


@group
def remote() -> Jobs:
    """Both read Lance's dataset from a slow S3 server on loopback."""
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    path = Path(lived_in("lineitem", 250_000, "l_suppkey % 10 = 0")).relative_to(SCRATCH.name)
    with slow_store.serving(Path(SCRATCH.name)) as store:
        keys = {"access_key": "key", "secret_key": "secret", "region": "us-east-1"}
        filesystem = pyarrow.fs.S3FileSystem(endpoint_override=store.endpoint, **keys)
        options = {"aws_endpoint": store.endpoint, "allow_http": "true", "aws_region": "us-east-1"}
        options |= {"aws_access_key_id": "key", "aws_secret_access_key": "secret"}
        yield from reads(
            lambda: libmini.dataset(str(path), filesystem=filesystem),
            partial(lance.dataset, f"s3://{path}", storage_options=options),
            "l_partkey = 12345",
            100,
        )
