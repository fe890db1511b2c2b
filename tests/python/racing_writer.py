"""One of several processes that change a dataset at once: racing_writer.py KIND PATH NUMBER ROUNDS.

It appends ten rows and deletes three of them, over and over, and prints each change once it is acknowledged.
KIND is "lance", "libmini" or, for S3, the client that libmini uses: "s3fs" or "obstore".
"""

import os
import re
import sys

import lance

import libmini
from shared_dataset import rows


def lance_options(path):
    if not path.startswith("s3://"):
        return {}
    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing", "aws_region": "us-east-1"}
    return {"storage_options": keys | {"aws_endpoint": os.environ["AWS_ENDPOINT_URL"], "allow_http": "true"}}


def libmini_options(kind, path):
    if kind == "libmini":
        return {}
    endpoint = os.environ["AWS_ENDPOINT_URL"]
    if kind == "s3fs":
        return {"storage_options": {"endpoint_url": endpoint, "key": "testing", "secret": "testing"}}
    from obstore.store import S3Store

    keys = {"access_key_id": "testing", "secret_access_key": "testing", "region": "us-east-1"}
    store = S3Store(path.split("/")[2], endpoint=endpoint, client_options={"allow_http": True}, **keys)
    return {"filesystem": store}


def changes(kind, path, low, compacts):
    if kind == "lance":
        options = lance_options(path)
        module, append = lance, lambda data: lance.write_dataset(data, path, mode="append", **options)
    else:
        options = libmini_options(kind, path)
        module, append = libmini, lambda data: libmini.write_dataset(path, data, mode="append", **options)

    def latest():
        return module.dataset(path, **options)

    yield f"+ {low} {low + 10}", lambda: append(rows(range(low, low + 10)))
    yield f"- {low} {low + 3}", lambda: latest().delete(f"key >= {low} AND key < {low + 3}")
    if compacts:
        yield "= 0 0", lambda: latest().optimize.compact_files() if kind == "lance" else latest().compact()


def is_conflict(kind, error):
    if kind == "lance":
        return re.search("[Cc]onflict|concurrent writers", str(error))
    return isinstance(error, libmini.ConflictError)


def main(kind, path, number, rounds):
    print("ready", flush=True)
    input()
    for turn in range(int(rounds)):
        for line, change in changes(kind, path, int(number) * 1_000_000 + turn * 10, turn % 4 == 3):
            try:
                change()
            except Exception as error:
                if not is_conflict(kind, error):
                    raise
                line = "lost 0 0"
            print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
