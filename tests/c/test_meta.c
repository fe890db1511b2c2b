/* The container: footer, tables, column and page descriptions, their checksums and limits. */
#include "base/cursor.h"
#include "meta/container.h"
#include "meta/layout.h"
#include "meta/protobuf.h"
#include "support/meta_aids.h"

#define COLUMN_ENCODING \
  "\x0a\x29\x12\x27\x0a\x25\x0a\x1f/lance.encodings.ColumnEncoding\x12\x02\x0a\x00"
#define LAYOUT_URL "\x0a\x1d/lance.encodings21.PageLayout"
/* One nullable int32 field, "a". */
#define SCHEMA_A                                                                                  \
  "\x0a\x1b\x0a\x19\x12\x01\x61\x20\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x2a\x05int32\x30\x01" \
  "\x38\x01"

enum { DATA_BYTES = 128 };

/* What follows the data in the file that Lance writes for the int32 values 1, null, 3. */
static const char lance_tail[] =
    SCHEMA_A "\x10\x03" COLUMN_ENCODING
             "\x12\x48\x0a\x02\x00\x40\x12\x02\x04\x20\x18\x03\x22\x3c\x12\x3a\x0a\x38" LAYOUT_URL
             "\x12\x17\x0a\x15\x12\x04\x0a\x02\x08\x10\x1a\x04\x0a\x02\x08\x20"
             "\x32\x01\x03\x38\x01\x48\x03\x50\x01"
             "\x9f\0\0\0\0\0\0\0\x75\0\0\0\0\0\0\0"
             "\x80\0\0\0\0\0\0\0\x1f\0\0\0\0\0\0\0"
             "\x9f\0\0\0\0\0\0\0\x14\x01\0\0\0\0\0\0\x24\x01\0\0\0\0\0\0\x01\0\0\0\x01\0\0\0\x02\0"
             "\x02\0LANC";

static const mini_codec flat16 = {.kind = MINI_CODEC_FLAT, .bits = 16};
static const mini_codec flat32 = {.kind = MINI_CODEC_FLAT, .bits = 32};
static const uint8_t nullable_item[] = {MINI_LAYER_NULLABLE_ITEM};
static const mini_extent page_buffers[] = {{0, 4}, {64, 32}};
static const mini_layout plain_layout = {
    .kind = MINI_PAGE_MINIBLOCK,
    .layers = nullable_item,
    .layer_count = 1,
    .miniblock =
        {.def = &flat16, .values = &flat32, .value_buffers = 1, .items = 3, .large_chunks = true},
};

static void set_file(meta_fixture *f, uint64_t zeros, mini_bytes end) {
  f->file.size = 0;
  ASSERT_OK(f, mini_buffer_append_zeros(&f->file, zeros));
  ASSERT_OK(f, mini_buffer_append(&f->file, end.data, end.size));
}

static mini_status add_page(meta_fixture *f, mini_column_draft *draft, mini_page *page) {
  mini_buffer encoding = mini_buffer_empty(f->context);
  mini_status status = mini_layout_serialize(&plain_layout, &encoding);
  page->encoding = mini_buffer_bytes(&encoding);
  page->buffers = page_buffers;
  page->buffer_count = 2;
  if (status == MINI_OK) status = mini_draft_add_page(draft, page);
  mini_buffer_free(&encoding);
  return status;
}

static mini_status open_column(meta_fixture *f, uint32_t index, mini_column **out) {
  return mini_catalog_column(&f->catalog, index, out, &f->err);
}

static void reads_and_writes_the_bytes_that_lance_does(void **state) {
  meta_fixture *f = *state;
  set_file(f, DATA_BYTES, BYTES(lance_tail));
  assert_int_equal(f->file.size, 348);
  ASSERT_OK(f, meta_open(f));
  assert_int_equal(f->catalog.format, MINI_FORMAT_2_2);
  assert_int_equal(f->catalog.rows, 3);
  assert_int_equal(f->catalog.metadata_bytes, 220);
  assert_false(f->catalog.has_checksums);
  ASSERT_OK(f, mini_catalog_verify(&f->catalog, &f->err));
  mini_column *column;
  ASSERT_OK(f, open_column(f, 0, &column));
  assert_int_equal(column->page_count, 1);
  assert_memory_equal(column->pages->buffers, page_buffers, sizeof page_buffers);
  assert_null(column->pages->checksums);
  mini_layout layout;
  ASSERT_OK(f, mini_layout_parse(column->pages->encoding, 64, &f->arena, &layout, &f->err));
  assert_int_equal(layout.miniblock.def->bits, 16);
  assert_int_equal(layout.miniblock.items, 3);

  f->file.size = DATA_BYTES;
  mini_column_draft draft = {.pages = mini_buffer_empty(f->context)};
  ASSERT_OK(f, meta_prepare(f, TABLE(LEAF("i", "a")), MINI_FORMAT_2_2));
  ASSERT_OK(f, add_page(f, &draft, &(mini_page){.rows = 3}));
  ASSERT_OK(f,
            meta_finish(f, (mini_tail){.format = MINI_FORMAT_2_2, .rows = 3, .columns = &draft}));
  mini_buffer_free(&draft.pages);
  assert_int_equal(f->file.size, 348);
  assert_memory_equal(f->file.data + DATA_BYTES, lance_tail, 220);
}

/* Two columns of pages with 3, 0 and 2 rows, that use every addition of ours. */
static mini_status write_rich_file(meta_fixture *f) {
  static const uint32_t checksums[] = {0xdeadbeef, 0};
  f->file.size = 0;
  MINI_TRY(mini_buffer_append_zeros(&f->file, DATA_BYTES));
  node *schema = TABLE(TAGGED(NEST("+w:2", "a", LEAF("tss:UTC", "x")), "lance:field_id", "4"),
                       DICT("i", "b", LEAF("u", "")));
  MINI_TRY(meta_prepare(f, schema, MINI_FORMAT_2_1));
  mini_column_draft draft = {.pages = mini_buffer_empty(f->context),
                             .buffers = mini_buffer_empty(f->context),
                             .statistics_buffer = 2,
                             .statistics_checksum = 77};
  mini_status status = mini_buffer_append(&draft.buffers, page_buffers, sizeof page_buffers);
  const uint64_t rows[] = {3, 0, 2};
  for (size_t i = 0; i < 3 && status == MINI_OK; i++) {
    status = add_page(
        f, &draft,
        &(mini_page){
            .rows = rows[i], .checksums = checksums, .decoded_bytes = 99, .blobs = {0, 7}});
  }
  if (status == MINI_OK) {
    status = meta_finish(f, (mini_tail){.format = MINI_FORMAT_2_1,
                                        .checksums = true,
                                        .rows = 5,
                                        .columns = (mini_column_draft[]){draft, draft},
                                        .buffers = page_buffers,
                                        .buffer_checksums = checksums,
                                        .buffer_count = 2});
  }
  mini_buffer_free(&draft.pages);
  mini_buffer_free(&draft.buffers);
  return status;
}

static void our_additions_come_back(void **state) {
  meta_fixture *f = *state;
  ASSERT_OK(f, write_rich_file(f));
  ASSERT_OK(f, meta_open(f));
  assert_true(f->catalog.checking);
  assert_int_equal(f->catalog.buffer_count, 3);
  assert_int_equal(f->catalog.buffers[2].offset, 64);
  assert_int_equal(f->catalog.buffer_checksums[0], 0xdeadbeef);
  mini_column *column;
  ASSERT_OK(f, open_column(f, 1, &column));
  assert_int_equal(column->index, 1);
  assert_int_equal(column->buffers[column->statistics_buffer - 1].size, 32);
  assert_int_equal(column->statistics_checksum, 77);
  assert_int_equal(column->pages[2].checksums[0], 0xdeadbeef);
  assert_int_equal(column->pages[2].decoded_bytes, 99);
  assert_int_equal(mini_page_size(&column->pages[2]), 4 + 32 + 7);
  for (uint64_t row = 0; row < 5; row++) {
    assert_int_equal(mini_column_find_page(column, row), row < 3 ? 0 : 2);
  }
  ASSERT_FAILS(f, open_column(f, 2, &column), MINI_INVALID_ARGUMENT, "no column 2");
}

static void assert_column_flip_is_contained(meta_fixture *f, uint64_t byte) {
  uint32_t bad = byte >= f->catalog.column_metadata[1].offset;
  mini_column *column;
  ASSERT_FAILS(f, open_column(f, bad, &column), MINI_CORRUPT, bad ? "\"b\"" : "\"a\"");
  ASSERT_OK(f, open_column(f, !bad, &column));
  ASSERT_FAILS(f, mini_catalog_verify(&f->catalog, &f->err), MINI_CORRUPT, "checksum");
}

/* Flips each bit from `start` on. Only one in a column's own metadata may let the file open. */
static void flip_every_bit(meta_fixture *f, uint64_t start) {
  mini_footer footer;
  memcpy(&footer, mini_buffer_end(&f->file) - sizeof footer, sizeof footer);
  for (uint64_t bit = 8 * start; bit < 8 * f->file.size; bit++) {
    uint64_t byte = bit / 8;
    f->file.data[byte] ^= (uint8_t)(1 << bit % 8);
    mini_status status = meta_open(f);
    if (byte >= footer.columns_start && byte < footer.column_table) {
      ASSERT_OK(f, status);
      assert_column_flip_is_contained(f, byte);
    } else {
      ASSERT_FAILS(f, status, MINI_CORRUPT, "");
    }
    f->file.data[byte] ^= (uint8_t)(1 << bit % 8);
  }
}

static void no_flipped_bit_goes_unseen(void **state) {
  meta_fixture *f = *state;
  ASSERT_OK(f, write_rich_file(f));
  flip_every_bit(f, DATA_BYTES);
  node *schemas[] = {TABLE(LEAF("i", "a"), LEAF("u", "b")), TABLE(NULL), TABLE(NULL)};
  for (uint32_t i = 0; i < MINI_COUNT_OF(schemas); i++) {
    f->file.size = 0;
    ASSERT_OK(f, meta_prepare(f, schemas[i], MINI_FORMAT_2_2));
    ASSERT_OK(f, meta_finish(
                     f, (mini_tail){.format = MINI_FORMAT_2_2, .checksums = true, .rows = i / 2}));
    ASSERT_OK(f, meta_open(f));
    flip_every_bit(f, 0);
  }
}

static void checksums_can_be_switched_off_but_not_dropped(void **state) {
  meta_fixture *f = *state;
  ASSERT_OK(f, write_rich_file(f));
  f->file.data[DATA_BYTES + 2] ^= 1;
  f->options.flags = MINI_FILE_NO_CHECKSUMS;
  ASSERT_OK(f, meta_open(f));
  assert_true(f->catalog.has_checksums && !f->catalog.checking);
  ASSERT_FAILS(f, mini_catalog_verify(&f->catalog, &f->err), MINI_CORRUPT, "checksum mismatch");
  f->options.flags = 0;
  meta_forge(f, BYTES(SCHEMA_A), BYTES("\xc5\x3e\0\0\0\0" COLUMN_ENCODING), 1);
  ASSERT_FAILS(f, meta_open(f), MINI_CORRUPT, "the schema's is missing");
}

static mini_status use_everything(meta_fixture *f) {
  MINI_TRY(meta_open(f));
  node exported;
  MINI_TRY(mini_schema_export(f->context, f->catalog.schema, &exported));
  exported.release(&exported);
  for (uint32_t i = 0; i < f->catalog.column_count; i++) {
    mini_column *column;
    MINI_TRY(open_column(f, i, &column));
    for (uint64_t page = 0; page < column->page_count; page++) {
      mini_layout layout;
      mini_arena_free(&f->arena);
      MINI_TRY(mini_layout_parse(column->pages[page].encoding, 64, &f->arena, &layout, &f->err));
    }
  }
  return MINI_OK;
}

static void unchecked_damage_is_an_error_with_a_message(void **state) {
  meta_fixture *f = *state;
  ASSERT_OK(f, write_rich_file(f));
  f->options.flags = MINI_FILE_NO_CHECKSUMS;
  for (uint64_t bit = 8 * DATA_BYTES; bit < 8 * f->file.size; bit++) {
    f->file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    mini_status status = use_everything(f);
    if (status != MINI_OK) {
      assert_true(status == MINI_CORRUPT || status == MINI_UNSUPPORTED);
      assert_true(f->err.message[0]);
    }
    f->file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
  }
  while (f->file.size-- > 0) ASSERT_FAILS(f, meta_open(f), MINI_CORRUPT, "again");
}

static void every_allocation_may_fail(void **state) {
  meta_fixture *f = *state;
  uint64_t failures = 0;
  for (mini_status status = MINI_NO_MEMORY; status != MINI_OK;) {
    f->allocations = 0;
    f->fail_at = ++failures;
    mini_buffer_free(&f->file);
    status = write_rich_file(f);
    if (status == MINI_OK) status = use_everything(f);
    assert_int_equal(status, f->allocations >= f->fail_at ? MINI_NO_MEMORY : MINI_OK);
  }
  assert_true(failures > 20);
}

static void write_wide_file(meta_fixture *f, uint32_t columns, uint32_t buffers) {
  node **children = test_calloc(columns + 1, sizeof(node *));
  node *column = LEAF("l", "column");
  for (uint32_t i = 0; i < columns; i++) children[i] = column;
  set_file(f, 1 << 20, (mini_bytes){0});
  ASSERT_OK(f, meta_prepare(f, meta_adopt(LEAF("+s", ""), children), MINI_FORMAT_2_2));
  test_free((void *)children);
  const void *zeros = mini_arena_array(&f->arena, buffers, sizeof(mini_extent));
  ASSERT_OK(f, meta_finish(f, (mini_tail){.format = MINI_FORMAT_2_2,
                                          .checksums = true,
                                          .buffers = zeros,
                                          .buffer_checksums = zeros,
                                          .buffer_count = buffers}));
}

static void opening_takes_two_reads_and_parses_no_column(void **state) {
  meta_fixture *f = *state;
  for (int remote = 0; remote < 2; remote++) {
    f->remote = remote;
    write_wide_file(f, 3, 0);
    ASSERT_OK(f, meta_open(f));
    assert_int_equal(f->input->traffic.round_trips, 1);
    assert_int_equal(f->input->traffic.bytes, remote ? 256 * 1024 : 16 * 1024);
    write_wide_file(f, 3, 20000);
    ASSERT_OK(f, meta_open(f));
    assert_int_equal(f->input->traffic.round_trips, 2);
    write_wide_file(f, 10000, 0);
    ASSERT_OK(f, meta_open(f));
    assert_int_equal(f->input->traffic.round_trips, 2);
    assert_int_equal(f->input->traffic.bytes, f->catalog.metadata_bytes);
    mini_column *column;
    for (uint32_t i = 0; i < 6; i++) ASSERT_OK(f, open_column(f, i % 3 * 4000, &column));
    assert_int_equal(f->catalog.columns_parsed, 3);
  }
}

static void limits_name_their_option(void **state) {
  meta_fixture *f = *state;
  write_wide_file(f, 1000, 0);
  ASSERT_OK(f, meta_open(f));
  uint64_t bytes = f->catalog.metadata_bytes;
  f->options = (mini_file_options){.max_columns = 1000, .max_metadata_bytes = bytes};
  ASSERT_OK(f, meta_open(f));
  f->options = (mini_file_options){.max_columns = 999};
  ASSERT_FAILS(f, meta_open(f), MINI_LIMIT, "max_columns");
  f->options = (mini_file_options){.max_metadata_bytes = bytes - 1};
  ASSERT_FAILS(f, meta_open(f), MINI_LIMIT, "max_metadata_bytes");
  assert_int_equal(f->input->traffic.round_trips, 1);
  f->options = (mini_file_options){.max_message_depth = 2};
  mini_column *column;
  ASSERT_OK(f, meta_open(f));
  ASSERT_FAILS(f, open_column(f, 0, &column), MINI_LIMIT, "max_message_depth");
  f->options = (mini_file_options){.max_schema_depth = 129};
  ASSERT_FAILS(f, meta_open(f), MINI_INVALID_ARGUMENT, "at most 128");
}

static void foreign_files_are_named(void **state) {
  meta_fixture *f = *state;
  const struct {
    mini_bytes bytes;
    mini_status status;
    const char *words;
  } files[] = {
      {BYTES(""), MINI_CORRUPT, "empty"},
      {BYTES("PAR1....PAR1"), MINI_CORRUPT, "is a Parquet file"},
      {BYTES("PAR1...."), MINI_CORRUPT, "truncated Parquet"},
      {BYTES("ARROW1..ARROW1"), MINI_CORRUPT, "Arrow IPC file"},
      {BYTES("ARROW1.."), MINI_CORRUPT, "truncated Arrow"},
      {BYTES("\xff\xff\xff\xff....\xff\xff\xff\xff\0\0\0\0"), MINI_CORRUPT, "Arrow IPC stream"},
      {BYTES("a,b\n"), MINI_CORRUPT, "read_csv"},
      {BYTES("\xff\xfe"
             "a\0,\0"),
       MINI_CORRUPT, "UTF-16"},
      {BYTES(" {\"a\": 1}\n"), MINI_CORRUPT, "JSON"},
      {BYTES("\x1f\x8b\x08..."), MINI_CORRUPT, "gzip"},
      {BYTES("a,b\1"), MINI_CORRUPT, "truncated or is not a Lance file"},
      {BYTES("\x02\0\x02\0LANC"), MINI_CORRUPT, "too few for a footer"},
      {BYTES("\x02\0\0\0\x08\x01"
             "\0\0\0\0\0\0\0\0\0\0\x02\0LANC"),
       MINI_UNSUPPORTED, "format 0.1"},
      {BYTES("\x02\0\0\0\x0a\x00"
             "\0\0\0\0\0\0\0\0\0\0\x02\0LANC"),
       MINI_UNSUPPORTED, "manifest"},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(files); i++) {
    set_file(f, 0, files[i].bytes);
    ASSERT_FAILS(f, meta_open(f), files[i].status, files[i].words);
  }
  set_file(f, DATA_BYTES, BYTES(lance_tail));
  mini_store32(mini_buffer_end(&f->file) - 8, 3 << 16 | 2);
  ASSERT_FAILS(f, meta_open(f), MINI_UNSUPPORTED, "format 2.3");
  mini_store32(mini_buffer_end(&f->file) - 8, 3 << 16);
  ASSERT_OK(f, meta_open(f));
  assert_int_equal(f->catalog.format, MINI_FORMAT_2_0);
}

static void bad_columns_are_refused(void **state) {
  meta_fixture *f = *state;
#define PAGE(size, fields) BYTES(COLUMN_ENCODING "\x12" size "\x22\x02\x12\x00" fields)
  const struct {
    mini_bytes bytes;
    mini_status status;
    const char *words;
  } columns[] = {
      {BYTES(""), MINI_CORRUPT, "encoding is missing"},
      {BYTES("\x0a\x02\x0a\x00"), MINI_UNSUPPORTED, "outside the metadata"},
      {BYTES(COLUMN_ENCODING COLUMN_ENCODING), MINI_CORRUPT, "malformed"},
      {BYTES(COLUMN_ENCODING "\xc8\x3e\x01"), MINI_CORRUPT, "buffer 0 of 0"},
      {PAGE("\x06", "\x18\x01"), MINI_CORRUPT, "hold 1 rows, not 0"},
      {PAGE("\x0f", "\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"), MINI_CORRUPT,
       "page 0: it claims"},
      {PAGE("\x06", "\x08\x00"), MINI_CORRUPT, "1 buffer positions and 0 sizes"},
      {PAGE("\x09", "\x08\x00\x10\xff\x7f"), MINI_CORRUPT, "outside the file"},
      {PAGE("\x0a", "\xc5\x3e\0\0\0\0"), MINI_CORRUPT, "1 checksums for 0 buffers"},
      {PAGE("\x09", "\xd2\x3e\x02\x10\x01"), MINI_CORRUPT, "blobs lie outside"},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(columns); i++) {
    mini_column *column;
    meta_forge(f, BYTES(SCHEMA_A), columns[i].bytes, 1);
    ASSERT_OK(f, meta_open(f));
    ASSERT_FAILS(f, open_column(f, 0, &column), columns[i].status, columns[i].words);
  }
}

/* ---- Layouts ---- */

static mini_status parse_layout(meta_fixture *f, mini_bytes message, uint32_t max_depth) {
  uint8_t header[64] = LAYOUT_URL "\x12";
  uint8_t *end = mini_put_varint(header + sizeof LAYOUT_URL, message.size);
  set_file(f, 0, (mini_bytes){header, (size_t)(end - header)});
  ASSERT_OK(f, mini_buffer_append(&f->file, message.data, message.size));
  mini_layout layout;
  return mini_layout_parse(mini_buffer_bytes(&f->file), max_depth, &f->arena, &layout, &f->err);
}

/* Gives the parsed form, after checking that it serialises to the same bytes. */
static mini_layout reparse(meta_fixture *f, mini_layout layout) {
  layout.layers = nullable_item;
  layout.layer_count = 1;
  f->file.size = 0;
  ASSERT_OK(f, mini_layout_serialize(&layout, &f->file));
  uint64_t size = f->file.size;
  mini_layout parsed;
  ASSERT_OK(f, mini_layout_parse(mini_buffer_bytes(&f->file), 64, &f->arena, &parsed, &f->err));
  ASSERT_OK(f, mini_layout_serialize(&parsed, &f->file));
  assert_int_equal(f->file.size, 2 * size);
  assert_memory_equal(f->file.data, f->file.data + size, size);
  assert_int_equal(parsed.kind, layout.kind);
  return parsed;
}

static void every_codec_round_trips(void **state) {
  meta_fixture *f = *state;
  const mini_codec variable = {.kind = MINI_CODEC_VARIABLE, .bits = 32};
  const mini_codec null = {.kind = MINI_CODEC_CONSTANT};
  const mini_packed_field fields[] = {{&flat16, 16, false}, {&variable, 32, true}};
  const struct {
    mini_codec codec;
    const char *name;
  } cases[] = {
      {{.kind = MINI_CODEC_BITPACK, .bits = 16, .packed_bits = 0}, "bitpack(0 of 16)"},
      {{.kind = MINI_CODEC_INLINE_BITPACK, .bits = 64}, "inline_bitpack(64)"},
      {{.kind = MINI_CODEC_FSST, .symbols = BYTES("table"), .inner = &variable},
       "fsst(variable(32))"},
      {{.kind = MINI_CODEC_RLE, .bits = 8}, "rle(8)"},
      {{.kind = MINI_CODEC_SPLIT, .bits = 64}, "split(64)"},
      {{.kind = MINI_CODEC_GENERAL, .scheme = MINI_SCHEME_ZSTD, .inner = &flat32},
       "zstd(flat(32))"},
      {{.kind = MINI_CODEC_FIXED_LIST, .items = 3, .has_validity = true, .inner = &null},
       "fixed_list(3, validity, null)"},
      {{.kind = MINI_CODEC_PACKED, .bits = 48, .fields = fields, .field_count = 2},
       "packed(16, 32)"},
      {{.kind = MINI_CODEC_VARIABLE_PACKED, .fields = fields, .field_count = 2},
       "variable_packed(flat(16), variable(32))"},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++) {
    mini_layout parsed = reparse(f, (mini_layout){.miniblock.values = &cases[i].codec});
    char name[64];
    mini_codec_name(parsed.miniblock.values, name, sizeof name);
    assert_string_equal(name, cases[i].name);
    mini_codec_name(parsed.miniblock.values, name, 5);
    assert_int_equal(strlen(name), 4);
  }
}

static void every_layout_round_trips(void **state) {
  meta_fixture *f = *state;
  reparse(f, (mini_layout){.miniblock = {.values = &flat32,
                                         .inline_chunk_meta = BYTES("W"),
                                         .inline_rep_index = BYTES("R"),
                                         .inline_dictionary = BYTES("D"),
                                         .chunk_checksums = true}});
  assert_memory_equal(mini_buffer_end(&f->file) - 15, "\xc2\x3e\1W\xca\x3e\1R\xd2\x3e\1D\xd8\x3e\1",
                      15);
  mini_layout parsed =
      reparse(f, (mini_layout){.kind = MINI_PAGE_FULLZIP,
                               .fullzip = {1, 2, true, 32, 5, 4, &flat32, 6, 7, BYTES("C"), 8, 0}});
  assert_true(parsed.fullzip.variable);
  assert_memory_equal(mini_buffer_end(&f->file) - 13, "\xc0\x3e\6\xc8\x3e\7\xd2\x3e\1C\xd8\x3e\x08",
                      13);
  parsed = reparse(f, (mini_layout){.kind = MINI_PAGE_FULLZIP, .fullzip = {.values = &flat32}});
  assert_false(parsed.fullzip.variable);
  parsed = reparse(f, (mini_layout){.kind = MINI_PAGE_CONSTANT, .constant = {0}});
  assert_false(parsed.constant.has_inline_value);
  assert_memory_equal(mini_buffer_end(&f->file) - 5, "\x12\x03\x2a\x01\x03", 5);
  parsed = reparse(f, (mini_layout){.kind = MINI_PAGE_CONSTANT,
                                    .constant = {true, {0}, &flat16, &flat16, 4, 5, {0}}});
  assert_true(parsed.constant.has_inline_value);
  assert_int_equal(parsed.constant.def_count, 5);
  parsed = reparse(f, (mini_layout){.kind = MINI_PAGE_BLOB, .blob = {&plain_layout, true, 0}});
  assert_true(parsed.blob.value_checksums && parsed.blob.inner->miniblock.large_chunks);
}

static void bad_layouts_are_refused(void **state) {
  meta_fixture *f = *state;
  const struct {
    mini_bytes bytes;
    mini_status status;
    const char *words;
  } layouts[] = {
      {BYTES(""), MINI_CORRUPT, "no layout"},
      {BYTES("\x2a\x00"), MINI_UNSUPPORTED, "layout number 5"},
      {BYTES("\x12\x00"), MINI_CORRUPT, "0 layers"},
      {BYTES("\x12\x02\x28\x07"), MINI_CORRUPT, "unknown kind 7"},
      {BYTES("\x0a\x00"), MINI_CORRUPT, "no codec for its values"},
      {BYTES("\x1a\x00"), MINI_CORRUPT, "width of its values"},
      {BYTES("\x1a\x06\x18\x80\x80\x80\x80\x10"), MINI_CORRUPT, "over 32 bits"},
      {BYTES("\x22\x04\x0a\x02\x22\x00"), MINI_CORRUPT, "its descriptors"},
      {BYTES("\x0a\x04\x1a\x02\x3a\x00"), MINI_UNSUPPORTED, "codec number 7"},
      {BYTES("\x0a\x04\x1a\x02\x32\x00"), MINI_CORRUPT, "describe its values"},
      {BYTES("\x0a\x06\x1a\x04\x12\x02\x0a\x00"), MINI_UNSUPPORTED, "offsets are not flat"},
      {BYTES("\x0a\x06\x1a\x04\x1a\x02\x0a\x00"), MINI_UNSUPPORTED, "other than null"},
      {BYTES("\x0a\x06\x1a\x04\x52\x02\x0a\x00"), MINI_UNSUPPORTED, "scheme 0"},
      {BYTES("\x0a\x08\x1a\x06\x0a\x04\x12\x02\x08\x02"), MINI_UNSUPPORTED, "applies none"},
      {BYTES("\x0a\x0c\x1a\x0a\x42\x08\x0a\x02\x0a\x00\x12\x02\x0a\x00"), MINI_UNSUPPORTED,
       "0 bits"},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(layouts); i++) {
    ASSERT_FAILS(f, parse_layout(f, layouts[i].bytes, 64), layouts[i].status, layouts[i].words);
  }
  mini_bytes value;
  ASSERT_OK(f, mini_protobuf_open_any(BYTES("\x0a\x06host/T"), "T", &value, &f->err));
  ASSERT_FAILS(f, mini_protobuf_open_any(BYTES("\x0a\x03/xT"), "T", &value, &f->err),
               MINI_UNSUPPORTED, "/xT");
}

/* Puts the header of field `number` before the bytes from `start` to `end`; gives the new start. */
static uint8_t *wrap(uint8_t *start, const uint8_t *end, uint8_t number) {
  uint8_t header[11] = {(uint8_t)(number << 3 | 2)};
  size_t size = (size_t)(mini_put_varint(header + 1, (uint64_t)(end - start)) - header);
  return memcpy(start - size, header, size);
}

static void small_messages_take_little_stack_and_memory(void **state) {
  meta_fixture *f = *state;
  enum { SIZE = 1 << 20 };
  uint8_t *room = test_malloc(SIZE);
  uint8_t *end = room + SIZE;
  uint8_t *start = end;
  while (start - room > 64) start = wrap(wrap(start, end, 3), end, 10); /* General in General */
  start = wrap(wrap(start, end, 3), end, 1);
  ASSERT_FAILS(f, parse_layout(f, (mini_bytes){start, (size_t)(end - start)}, 256), MINI_LIMIT,
               "max_message_depth");
  assert_int_equal(f->arena.bytes, 0);

  for (start = end; start - room > 64;) start = wrap(start, start, 1); /* empty Fields */
  start = wrap(start, end, 1);
  meta_forge(f, (mini_bytes){start, (size_t)(end - start)}, (mini_bytes){0}, 0);
  test_free(room);
  ASSERT_FAILS(f, meta_open(f), MINI_CORRUPT, "mostly empty fields");
  assert_true(f->context->peak < 8 * SIZE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      META_TEST(reads_and_writes_the_bytes_that_lance_does),
      META_TEST(our_additions_come_back),
      META_TEST(no_flipped_bit_goes_unseen),
      META_TEST(checksums_can_be_switched_off_but_not_dropped),
      META_TEST(unchecked_damage_is_an_error_with_a_message),
      META_TEST(every_allocation_may_fail),
      META_TEST(opening_takes_two_reads_and_parses_no_column),
      META_TEST(limits_name_their_option),
      META_TEST(foreign_files_are_named),
      META_TEST(bad_columns_are_refused),
      META_TEST(every_codec_round_trips),
      META_TEST(every_layout_round_trips),
      META_TEST(bad_layouts_are_refused),
      META_TEST(small_messages_take_little_stack_and_memory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
