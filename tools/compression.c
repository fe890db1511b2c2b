/* A file does not record the compression that its writer was asked for, so it is told from the
 * codecs of its pages. That takes care, since a writer that was asked for nothing compresses some
 * things too: long values with zstd, and dictionaries and 16- or 32-byte values with LZ4. */
#include "compression.h"

#include <string.h>

#include "metadata.h"
#include "survey.h"

static bool has_own_compression(const struct ArrowSchema *field) {
  static const char key[] = "lance-encoding:compression";
  for (metadata_cursor entry = metadata_of(field); metadata_next(&entry);) {
    if (entry.key_size == strlen(key) && memcmp(entry.key, key, entry.key_size) == 0) return true;
  }
  return false;
}

const char *field_with_own_compression(const struct ArrowSchema *parent) {
  for (int64_t i = 0; i < parent->n_children; i++) {
    const struct ArrowSchema *field = parent->children[i];
    const char *name = has_own_compression(field) ? field->name : field_with_own_compression(field);
    if (name) return name;
  }
  return NULL;
}

/* What the pages show. */
enum {
  ASKED_ZSTD = 1, /* no writer does this unasked */
  ASKED_LZ4 = 2,
  ANY_ZSTD = 4,
  ANY_LZ4 = 8,
  FSST = 16,
  OTHER_STRINGS = 32, /* without FSST */
  LIGHT_CODEC = 64,
  DICTIONARY = 128
};

static unsigned signs_of(const mini_page_info *page) {
  const char *values = page->values;
  bool zstd = strstr(values, "zstd") != NULL;
  bool lz4 = strstr(values, "lz4") != NULL;
  bool fsst = strstr(values, "fsst") != NULL;
  bool wide = strstr(values, "(128)") || strstr(values, "(256)");
  unsigned signs = fsst ? FSST : strstr(values, "variable") ? OTHER_STRINGS : 0;
  if (zstd && page->layout != MINI_LAYOUT_FULL_ZIP) signs |= ASKED_ZSTD;
  if (lz4 && !wide) signs |= ASKED_LZ4;
  if (zstd || strstr(page->dictionary, "zstd")) signs |= ANY_ZSTD;
  if (lz4 || strstr(page->dictionary, "lz4")) signs |= ANY_LZ4;
  if (strstr(values, "bitpack") || strstr(values, "rle")) signs |= LIGHT_CODEC;
  if (page->dictionary_items > 0) signs |= DICTIONARY;
  return signs;
}

static uint32_t compression_of(unsigned signs, uint32_t format) {
  if (signs & ASKED_ZSTD) return MINI_COMPRESSION_ZSTD;
  if (signs & ASKED_LZ4) return MINI_COMPRESSION_LZ4;
  if ((signs & (ANY_ZSTD | ANY_LZ4 | FSST)) == ANY_ZSTD) return MINI_COMPRESSION_ZSTD;
  if ((signs & ~(unsigned)LIGHT_CODEC) == FSST) return MINI_COMPRESSION_FSST;
  /* Format 2.0 is plain for want of codecs, and not by choice. */
  bool plain = (signs & ~(unsigned)OTHER_STRINGS) == 0 && format != MINI_FORMAT_2_0;
  return plain ? MINI_COMPRESSION_NONE : MINI_COMPRESSION_AUTO;
}

/* Such a field says nothing of the others, and its copy has the same metadata. */
static bool keeps_own_compression(const surveyed_field *field) {
  return field && (has_own_compression(field->arrow) || keeps_own_compression(field->parent));
}

mini_status find_compression(const input *in, uint32_t *out, mini_error *err) {
  survey found = {0};
  mini_status status = survey_file(in, &found, err);
  unsigned signs = 0;
  for (uint32_t i = 0; status == MINI_OK && i < found.column_count; i++) {
    const surveyed_column *column = &found.columns[i];
    if (keeps_own_compression(&found.fields[column->info.field])) continue;
    for (uint64_t page = 0; page < column->info.pages; page++) {
      signs |= signs_of(&column->pages[page]);
    }
  }
  survey_free(&found);
  *out = compression_of(signs, in->info.format);
  return status;
}
