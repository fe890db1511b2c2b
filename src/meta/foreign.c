#include "meta/foreign.h"

#include "base/error.h"

#define CONVERT "convert it with `python -m libmini convert IN OUT`"
#define LOAD(call) "load it and write it, as by `libmini.write(OUT, " call ")` in Python"

enum { HEAD_BYTES = 256 };

/* An Arrow IPC stream begins each message with this, and ends with it and a length of 0. */
#define IPC_MARKER "\xff\xff\xff\xff"

static bool ends_with(mini_bytes bytes, const char *suffix, size_t size) {
  return bytes.size >= size && memcmp(bytes.data + bytes.size - size, suffix, size) == 0;
}

static bool starts_with(mini_bytes bytes, const char *prefix) {
  return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

/* Reads bytes that are inside the file, from `tail` if it has them. */
static mini_status peek(mini_fetcher *fetcher, mini_bytes tail, mini_read read, mini_error *err) {
  uint64_t tail_offset = fetcher->input->source.size - tail.size;
  if (read.offset < tail_offset)
    return mini_fetch_into(fetcher, read.offset, read.size, read.into, err);
  memcpy(read.into, tail.data + (read.offset - tail_offset), read.size);
  return MINI_OK;
}

static mini_status is_other(const char *what, const char *advice, mini_error *err) {
  return mini_fail(err, MINI_CORRUPT, "this is %s, not a Lance file; %s", what, advice);
}

/* In UTF-8 or any encoding that extends ASCII. */
static bool is_text(mini_bytes bytes) {
  for (size_t i = 0; i < bytes.size; i++) {
    if (bytes.data[i] < ' ' && (bytes.data[i] < '\t' || bytes.data[i] > '\r')) return false;
  }
  return true;
}

static mini_status refuse_text(mini_bytes head, mini_error *err) {
  size_t first = starts_with(head, "\xef\xbb\xbf") ? 3 : 0;
  while (first < head.size && head.data[first] <= ' ') first++;
  if (first < head.size && (head.data[first] == '{' || head.data[first] == '[')) {
    return is_other("JSON text", LOAD("duckdb.read_json(IN)"), err);
  }
  return is_other("text, such as CSV", LOAD("pyarrow.csv.read_csv(IN)"), err);
}

/* Gives MINI_OK if the file's first bytes do not tell. */
static mini_status refuse_by_head(mini_bytes head, mini_error *err) {
  if (starts_with(head, "PAR1")) {
    return is_other("a truncated Parquet file", "get a whole copy, then " CONVERT, err);
  }
  if (starts_with(head, "ARROW1")) {
    return is_other("a truncated Arrow IPC file", "get a whole copy, then " CONVERT, err);
  }
  if (starts_with(head, "\x1f\x8b\x08")) return is_other("a gzip file", "unpack it first", err);
  if (starts_with(head, "\x28\xb5\x2f\xfd")) return is_other("a zstd file", "unpack it first", err);
  if (starts_with(head, "PK\x03\x04")) {
    return is_other("a zip archive or a spreadsheet", "unpack it, or export a table from it", err);
  }
  /* A byte order mark, and a first letter from ASCII. */
  if (starts_with(head, "\xff\xfe") && head.size >= 4 && head.data[2] >= ' ' &&
      head.data[2] < 0x7f && head.data[3] == 0) {
    return is_other("UTF-16 text, such as CSV", LOAD("polars.read_csv(IN, encoding='utf-16')"),
                    err);
  }
  return MINI_OK;
}

mini_status mini_refuse_foreign(mini_fetcher *fetcher, mini_bytes tail, mini_error *err) {
  uint64_t size = fetcher->input->source.size;
  if (size == 0) {
    return mini_fail(
        err, MINI_CORRUPT,
        "the file is empty; if it was meant to be a Lance file, write or copy it again");
  }
  if (ends_with(tail, "PAR1", 4) || ends_with(tail, "PARE", 4)) {
    return is_other("a Parquet file", CONVERT, err);
  }
  if (ends_with(tail, "ARROW1", 6)) return is_other("an Arrow IPC file", CONVERT, err);
  uint8_t first_bytes[HEAD_BYTES];
  mini_bytes head = {first_bytes, mini_min(size, sizeof first_bytes)};
  MINI_TRY(peek(fetcher, tail, (mini_read){0, head.size, first_bytes}, err));
  MINI_TRY(refuse_by_head(head, err));
  if (is_text(head) && is_text(tail)) return refuse_text(head, err);
  if (starts_with(head, IPC_MARKER) && ends_with(tail, IPC_MARKER "\0\0\0\0", 8)) {
    return is_other("an Arrow IPC stream", CONVERT, err);
  }
  return mini_fail(err, MINI_CORRUPT,
                   "the file is truncated or is not a Lance file: its %" PRIu64
                   " bytes do not end in a footer with the magic \"LANC\"; if it was cut short, "
                   "write or copy it again",
                   size);
}

/* Manifests and files of format 0.1 both end in: u64 position, u16 major, u16 minor, magic. At the
 * position lie a u32 length and a message, and only a manifest's begins with a list of fields. */
static mini_status refuse_legacy(mini_fetcher *fetcher, mini_bytes tail, mini_error *err) {
  enum { FOOTER_BYTES = 16, FIELDS_TAG = 0x0a };
  uint8_t start[5] = {0};
  uint64_t position =
      tail.size >= FOOTER_BYTES ? mini_load64(tail.data + tail.size - FOOTER_BYTES) : UINT64_MAX;
  if (mini_add(position, sizeof start) <= fetcher->input->source.size) {
    MINI_TRY(peek(fetcher, tail, (mini_read){position, sizeof start, start}, err));
  }
  if (start[4] == FIELDS_TAG) {
    return mini_fail(err, MINI_UNSUPPORTED,
                     "this is the manifest of a Lance dataset, not a data file; the dataset's "
                     "files lie under data/, and still hold its deleted rows");
  }
  return mini_fail(err, MINI_UNSUPPORTED,
                   "the file has the legacy Lance format 0.1, and libmini reads 2.0 to 2.2; "
                   "rewrite it with Lance, passing data_storage_version=\"2.2\"");
}

mini_status mini_refuse_version(mini_fetcher *fetcher, mini_bytes tail, mini_error *err) {
  unsigned major = mini_load16(tail.data + tail.size - 8);
  unsigned minor = mini_load16(tail.data + tail.size - 6);
  if (major == 0 && minor <= 2) return refuse_legacy(fetcher, tail, err);
  return mini_fail(err, MINI_UNSUPPORTED,
                   "the file has Lance format %u.%u, and libmini reads 2.0 to 2.2; rewrite it with "
                   "Lance as version \"2.2\"",
                   major, minor);
}
