"""Real Lance in a process of its own, as it may abort, and as an older release needs its own interpreter.

Run as a script, this is that process: it answers pickled calls on its standard input.
"""

import os
import pickle
import signal
import subprocess
import sys

import pyarrow as pa

from comparison import first_difference, pick, probes

CALL_SECONDS = 300


class Lance:
    """A method gives None, or what went wrong. That begins with "raised" unless the data was wrong."""

    def __init__(self, python=sys.executable):
        self.python, self.process = python, None

    def write(self, path, table, version, **options):
        return self._call(_write, str(path), table, version, options)

    def check(self, path, table):
        """Compares a scan, a range and a take of the file with `table`."""
        return self._call(_check, str(path), table)

    def read(self, path):
        """Gives a valid table, or what went wrong."""
        return self._call(_read, str(path))

    def read_dataset(self, path):
        """The same for the latest version of a dataset, with blobs as bytes."""
        return self._call(_read_dataset, str(path))

    def close(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    def _call(self, function, *arguments):
        if not self.process:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
            self.process = subprocess.Popen([self.python, __file__], **pipes)
            assert self.process.stdout.readline() == b"ready\n", f"{self.python} cannot import lance"
        pickle.dump((function.__name__, arguments), self.process.stdin, protocol=5)
        self.process.stdin.flush()
        try:
            return pickle.load(self.process.stdout)
        except EOFError:
            code = self.process.wait()
            self.close()
            return f"raised a fatal error: the process ended with {code}"


def _unsliced(batch):
    """Lance's writer panics on some slices of nested structs."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return pa.ipc.open_stream(sink.getvalue()).read_next_batch()


def _write(path, table, version, options):
    with LanceFileWriter(path, table.schema, version=version, **options) as writer:
        for batch in table.to_batches():
            writer.write_batch(_unsliced(batch))


def _reads(path, table):
    reader = LanceFileReader(path)
    yield "scan", table, reader.read_all().to_table()
    if len(table):
        start, stop, rows = probes(len(table))
        yield "range", table.slice(start, stop - start), reader.read_range(start, stop - start).to_table()
        yield "take", pick(table, rows), reader.take_rows(rows).to_table()


def _check(path, table):
    return first_difference(_reads(path, table))


def _read(path):
    table = LanceFileReader(path).read_all().to_table()
    table.validate(full=True)
    return table


def _read_dataset(path):
    dataset = lance.dataset(path)
    dataset.validate()
    table = dataset.to_table(blob_handling="all_binary")
    table.validate(full=True)
    return table


def _serve():
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever Lance prints must not pass for an answer
    answers.write(b"ready\n")
    answers.flush()
    while sys.stdin.buffer.peek(1):
        name, arguments = pickle.load(sys.stdin.buffer)
        signal.alarm(CALL_SECONDS)
        try:
            answer = globals()[name](*arguments)
        except BaseException as error:  # a Rust panic is not an Exception
            answer = f"raised {type(error).__name__}: {error}"
        signal.alarm(0)
        pickle.dump(answer, answers)
        answers.flush()
    os._exit(0)  # after a panic, Lance's threads may not end


if __name__ == "__main__":
    os.environ["RUST_BACKTRACE"] = "0"
    import lance
    from lance.file import LanceFileReader, LanceFileWriter

    _serve()
