#include "meta/codec.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct name_text {
  char *at;
  size_t room; /* at least 1, for the NUL */
} name_text;

MINI_PRINTF(2, 3) static void append(name_text *name, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int wanted = vsnprintf(name->at, name->room, format, arguments);
  va_end(arguments);
  size_t size = wanted < 0 ? 0 : mini_min((size_t)wanted, name->room - 1);
  name->at += size;
  name->room -= size;
}

static void append_codec(name_text *name, const mini_codec *codec);

static void append_fields(name_text *name, const mini_codec *codec) {
  for (size_t i = 0; i < codec->field_count && name->room > 1; i++) {
    if (i > 0) append(name, ", ");
    if (codec->kind == MINI_CODEC_PACKED) {
      append(name, "%" PRIu64, codec->fields[i].bits);
    } else {
      append_codec(name, codec->fields[i].codec);
    }
  }
}

static void append_codec(name_text *name, const mini_codec *codec) {
  switch (codec->kind) {
    case MINI_CODEC_CONSTANT: append(name, "null"); return;
    case MINI_CODEC_FLAT: append(name, "flat(%" PRIu64, codec->bits); break;
    case MINI_CODEC_VARIABLE: append(name, "variable(%" PRIu64, codec->bits); break;
    case MINI_CODEC_BITPACK:
      append(name, "bitpack(%" PRIu64 " of %" PRIu64, codec->packed_bits, codec->bits);
      break;
    case MINI_CODEC_INLINE_BITPACK: append(name, "inline_bitpack(%" PRIu64, codec->bits); break;
    case MINI_CODEC_FSST: append(name, "fsst("); break;
    case MINI_CODEC_RLE: append(name, "rle(%" PRIu64, codec->bits); break;
    case MINI_CODEC_SPLIT: append(name, "split(%" PRIu64, codec->bits); break;
    case MINI_CODEC_GENERAL:
      append(name, "%s(", codec->scheme == MINI_SCHEME_LZ4 ? "lz4" : "zstd");
      break;
    case MINI_CODEC_FIXED_LIST:
      append(name, "fixed_list(%" PRIu64 ", %s", codec->items,
             codec->has_validity ? "validity, " : "");
      break;
    case MINI_CODEC_PACKED: append(name, "packed("); break;
    case MINI_CODEC_VARIABLE_PACKED: append(name, "variable_packed("); break;
  }
  if (codec->inner) append_codec(name, codec->inner);
  append_fields(name, codec);
  append(name, ")");
}

void mini_codec_name(const mini_codec *codec, char *text, size_t size) {
  if (size == 0) return;
  text[0] = '\0';
  if (codec) append_codec(&(name_text){text, size}, codec);
}
