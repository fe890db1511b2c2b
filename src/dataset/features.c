/* What a version must not have, if it is to be read. */
#include "base/error.h"
#include "dataset/manifest.h"
#include "meta/storage.h"

enum { OVERLAYS = 6, STABLE_FRAGMENT_REUSE = 9, FRAGMENT_TREE = 12 };

/* Reader flags that are supported, or that mean nothing to a reader that uses no index: bits 0 to
 * 5, 7, 8, 10, 11, 13, 14, 16, 19 and 21. */
static const uint64_t known_flags =
    0x3f | 1 << 7 | 1 << 8 | 1 << 10 | 1 << 11 | 1 << 13 | 1 << 14 | 1 << 16 | 1 << 19 | 1 << 21;

static mini_status refuse_flag(int bit, mini_error *err) {
  const char *name = "a feature that is unknown to this release";
  if (bit == OVERLAYS) name = "overlay files";
  if (bit == STABLE_FRAGMENT_REUSE) name = "fragment reuse with stable row ids";
  if (bit == FRAGMENT_TREE) name = "a fragment tree";
  return mini_fail(err, MINI_UNSUPPORTED,
                   "this version has %s (reader flag %d), which libmini cannot read; an older "
                   "version may be readable",
                   name, bit);
}

uint32_t mini_data_file_format(const mini_data_file *file) {
  if (file->major == 0 && file->minor == 3) return MINI_FORMAT_2_0;
  return file->major == 2 && file->minor <= 2 ? MINI_FORMAT_2_0 + file->minor : 0;
}

uint32_t mini_manifest_format(const mini_manifest *manifest) {
  if (mini_text_is(&manifest->data_format, "2.0")) return MINI_FORMAT_2_0;
  if (mini_text_is(&manifest->data_format, "2.1")) return MINI_FORMAT_2_1;
  return mini_text_is(&manifest->data_format, "2.2") ? MINI_FORMAT_2_2 : 0;
}

static mini_status refuse_format(const mini_data_file *file, mini_error *err) {
  bool legacy = file->major == 0 && file->minor < 3;
  return mini_fail(err, MINI_UNSUPPORTED,
                   "the data file \"%.200s\" has the %sformat %" PRIu32 ".%" PRIu32
                   ", and libmini reads 2.0 to 2.2: rewrite the dataset with Lance, giving "
                   "data_storage_version=\"2.2\"",
                   file->name, legacy ? "legacy " : "", file->major, legacy ? 1 : file->minor);
}

mini_status mini_manifest_check_readable(const mini_manifest *manifest, mini_error *err) {
  uint64_t unknown = manifest->reader_flags & ~known_flags;
  if (unknown) return refuse_flag(__builtin_ctzll(unknown), err);
  if (manifest->has_fragment_tree) return refuse_flag(FRAGMENT_TREE, err);
  for (size_t i = 0; i < manifest->fragment_count; i++) {
    if (manifest->fragments[i].has_overlays) return refuse_flag(OVERLAYS, err);
  }
  for (size_t i = 0; i < manifest->file_count; i++) {
    if (!mini_data_file_format(&manifest->files[i])) return refuse_format(&manifest->files[i], err);
  }
  return MINI_OK;
}
