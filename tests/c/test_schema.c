/* Schemas: from Arrow, to Lance's message and back, and finding fields in them. */
#include <stdio.h>

#include "cast/cast.h"
#include "meta/schema.h"
#include "meta/schema_message.h"
#include "support/meta_aids.h"

#define BLOB "lance-encoding:blob"
#define PACKED "lance-encoding:packed"
#define EXTENSION "ARROW:extension:name"
#define ID "lance:field_id"

static void write_and_open(meta_fixture *f, node *schema, uint32_t format) {
  f->file.size = 0;
  ASSERT_OK(f, meta_prepare(f, schema, format));
  ASSERT_OK(f, meta_finish(f, (mini_tail){.format = format, .checksums = true}));
  ASSERT_OK(f, meta_open(f));
}

static void assert_schema(meta_fixture *f, const node *expected) {
  node exported;
  ASSERT_OK(f, mini_schema_export(f->context, f->catalog.schema, &exported));
  meta_assert_same_schema(expected, &exported);
  exported.release(&exported);
  assert_null(exported.release);
}

static void assert_same_storage(const mini_field *written, const mini_field *read) {
  assert_int_equal(written->storage, read->storage);
  assert_int_equal(written->column, read->column);
  assert_int_equal(written->id, read->id);
  assert_int_equal(written->kind, read->kind);
  assert_int_equal(written->number, read->number);
  assert_int_equal(written->width, read->width);
  assert_int_equal(written->node_count, read->node_count);
  for (uint32_t i = 0; i < written->child_count; i++) {
    assert_same_storage(&written->children[i], &read->children[i]);
  }
}

static void round_trip(meta_fixture *f, node *schema, uint32_t format) {
  write_and_open(f, schema, format);
  assert_schema(f, schema);
  assert_same_storage(f->root, f->catalog.schema);
}

/* The message for Field number `index` of the prepared schema. */
static const Mini__File__Field *stored_field(meta_fixture *f, size_t index) {
  Mini__File__Schema message;
  ASSERT_OK(f, mini_schema_to_message(f->root, &f->arena, &message));
  return message.fields[index];
}

static void every_type_has_the_name_that_lance_gives_it(void **state) {
  meta_fixture *f = *state;
  const struct {
    node *field;
    const char *name;
  } types[] = {
      {LEAF("n", "a"), "null"},
      {LEAF("b", "a"), "bool"},
      {LEAF("S", "a"), "uint16"},
      {LEAF("e", "a"), "halffloat"},
      {LEAF("U", "a"), "large_string"},
      {LEAF("w:0", "a"), "fixed_size_binary:0"},
      {LEAF("tdm", "a"), "date64:ms"},
      {LEAF("ttu", "a"), "time64:us"},
      {LEAF("tDn", "a"), "duration:ns"},
      {LEAF("tss:", "a"), "timestamp:s:-"},
      {LEAF("tsm:+08:00", "a"), "timestamp:ms:+08:00"},
      {LEAF("d:5,-2", "a"), "decimal:128:5:-2"},
      {LEAF("d:76,20,256", "a"), "decimal:256:76:20"},
      {LEAF("+s", "a"), "struct"},
      {DICT("C", "a", LEAF("u", "")), "dict:string:uint8:false"},
      {NEST("+w:3", "a", LEAF("tsn:UTC", "item")), "fixed_size_list:timestamp:ns:UTC:3"},
      {NEST("+w:1", "a", NEST("+w:2", "item", LEAF("i", "item"))),
       "fixed_size_list:fixed_size_list:int32:2:1"},
      {NEST("+w:4", "a", TAGGED(LEAF("w:2", "item"), EXTENSION, "lance.bfloat16")),
       "fixed_size_list:lance.bfloat16:4"},
      {NEST("+w:2", "a", NEST("+s", "item", LEAF("i", "x"))), "fixed_size_list:struct:2"},
      {NEST("+l", "a", LEAF("i", "element")), "list"},
      {NEST("+L", "a", NEST("+s", "item", LEAF("i", "x"))), "large_list.struct"},
      {MAP("a", LEAF("u", "k"), LEAF("g", "v")), "map"},
      {TAGGED(LEAF("Z", "a"), EXTENSION, "lance.json"), "json"},
      {TAGGED(LEAF("u", "a"), EXTENSION, "arrow.json"), "string"},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(types); i++) {
    round_trip(f, TABLE(types[i].field, LEAF("i", "after")), MINI_FORMAT_2_2);
    assert_string_equal(f->catalog.fields[0]->logical_type, types[i].name);
  }
}

static void what_lance_loses_comes_back(void **state) {
  meta_fixture *f = *state;
  node *inner = TAGGED(FLAGGED(0, LEAF("f", "x")), "unit", "m");
  node *schema = TABLE(
      NEST("+w:2", "tensor", NEST("+w:3", "row", inner)),
      FLAGGED(ARROW_FLAG_DICTIONARY_ORDERED, DICT("s", "d", TAGGED(LEAF("u", ""), EXTENSION, "e"))),
      FLAGGED(ARROW_FLAG_MAP_KEYS_SORTED, MAP("sorted", LEAF("i", "key"), LEAF("i", "value"))),
      TAGGED(LEAF("i", "raw"), "z", "1", "bytes", "\xff\xfe", "z", "2"), LEAF("i", "a.b"),
      LEAF("i", "twice"), LEAF("u", "twice"), LEAF("i", ""));
  round_trip(f, TAGGED(schema, "\xff", "key", "plain", ""), MINI_FORMAT_2_2);
  assert_int_equal(stored_field(f, 6)->n_metadata, 2);
  assert_int_equal(stored_field(f, 7)->n_given_metadata, 0);
}

static void views_and_loose_flags_are_made_plain(void **state) {
  meta_fixture *f = *state;
  write_and_open(
      f,
      TABLE(LEAF("vu", "s"), DICT("I", "d", FLAGGED(0, LEAF("vz", NULL))), LEAF("d:9,2,128", "n"),
            NEST("+m", "m", NEST("+s", "entries", LEAF("i", "k"), LEAF("i", "v")))),
      MINI_FORMAT_2_2);
  assert_true(f->root->children[0].view && f->root->children[0].utf8);
  assert_schema(f, TABLE(LEAF("u", "s"), DICT("I", "d", LEAF("z", "")), LEAF("d:9,2", "n"),
                         MAP("m", LEAF("i", "k"), LEAF("i", "v"))));
}

static void ids_are_taken_from_metadata(void **state) {
  meta_fixture *f = *state;
  round_trip(
      f,
      TABLE(LEAF("i", "a"),
            TAGGED(NEST("+s", "b", TAGGED(LEAF("i", "x"), ID, "1"), LEAF("i", "y")), ID, "7"),
            TAGGED(LEAF("i", "c"), ID, "-1")),
      MINI_FORMAT_2_1);
  const int32_t ids[] = {8, 7, 1, 9, 10};
  const mini_field *found;
  for (size_t i = 0; i < MINI_COUNT_OF(ids); i++) {
    ASSERT_OK(f, mini_field_find_id(f->catalog.schema, ids[i], &found, &f->err));
    assert_ptr_equal(found, f->catalog.fields[i]);
    assert_int_equal(stored_field(f, i)->n_metadata, 0);
  }
  ASSERT_FAILS(f, mini_field_find_id(f->root, -1, &found, &f->err), MINI_INVALID_ARGUMENT, "id -1");
  round_trip(f,
             TABLE(TAGGED(LEAF("i", "a"), ID, "2147483647"), LEAF("i", "b"),
                   TAGGED(LEAF("i", "c"), ID, "0")),
             MINI_FORMAT_2_2);
  assert_int_equal(f->root->children[1].id, 1);
  node *twins = TABLE(TAGGED(LEAF("i", "a"), ID, "3"), TAGGED(LEAF("i", "b"), ID, "3"));
  ASSERT_FAILS(f, meta_prepare(f, twins, MINI_FORMAT_2_2), MINI_INVALID_ARGUMENT,
               "\"a\" and \"b\"");
  ASSERT_FAILS(f, meta_prepare(f, TABLE(TAGGED(LEAF("i", "a"), ID, "2147483648")), MINI_FORMAT_2_2),
               MINI_INVALID_ARGUMENT, "not a 32-bit integer");
}

static node *packed(node *field, char *room) {
  return meta_tagged(field, room, (const char *[]){PACKED, "true", NULL});
}
#define PACKED_WITH(child) packed(NEST("+s", "s", LEAF("i", "x"), child), (char[64]){0})

static void hints_are_followed_or_hidden(void **state) {
  meta_fixture *f = *state;
  const struct {
    node *field;
    mini_storage in_2_1, in_2_2;
  } cases[] = {
      {PACKED_WITH(LEAF("g", "y")), MINI_STORED_PACKED, MINI_STORED_PACKED},
      {PACKED_WITH(LEAF("u", "y")), MINI_STORED_NESTED, MINI_STORED_PACKED},
      {PACKED_WITH(NEST("+w:2", "y", LEAF("f", "item"))), MINI_STORED_NESTED, MINI_STORED_PACKED},
      {PACKED_WITH(LEAF("b", "y")), MINI_STORED_NESTED, MINI_STORED_NESTED},
      {PACKED_WITH(LEAF("n", "y")), MINI_STORED_NESTED, MINI_STORED_NESTED},
      {PACKED_WITH(DICT("i", "y", LEAF("u", ""))), MINI_STORED_NESTED, MINI_STORED_NESTED},
      {PACKED_WITH(NEST("+l", "y", LEAF("i", "item"))), MINI_STORED_NESTED, MINI_STORED_NESTED},
      {TAGGED(NEST("+l", "l", NEST("+s", "item", LEAF("i", "x"))), "packed", "TRUE"),
       MINI_STORED_NESTED, MINI_STORED_NESTED},
      {TAGGED(LEAF("Z", "b"), BLOB, "false"), MINI_STORED_BLOB, MINI_STORED_BLOB},
      {TAGGED(LEAF("z", "b"), BLOB, "true"), MINI_STORED_PLAIN, MINI_STORED_PLAIN},
      {TAGGED(NEST("+s", "b", LEAF("Z", "data")), EXTENSION, "lance.blob.v2"), MINI_STORED_NESTED,
       MINI_STORED_NESTED},
  };
  for (size_t i = 0; i < 2 * MINI_COUNT_OF(cases); i++) {
    mini_storage wanted = i % 2 ? cases[i / 2].in_2_2 : cases[i / 2].in_2_1;
    round_trip(f, TABLE(cases[i / 2].field, LEAF("i", "after")), MINI_FORMAT_2_1 + (uint32_t)i % 2);
    assert_int_equal(f->root->children->storage, wanted);
    assert_int_equal(stored_field(f, 0)->n_metadata,
                     wanted == MINI_STORED_PACKED || wanted == MINI_STORED_BLOB);
  }
  round_trip(f, TABLE(NEST("+l", "l", TAGGED(LEAF("Z", "item"), BLOB, "true"))), MINI_FORMAT_2_2);
  assert_int_equal(f->catalog.fields[1]->storage, MINI_STORED_PLAIN);
  assert_int_equal(stored_field(f, 1)->n_metadata, 0);
  round_trip(f, TABLE(TAGGED(NEST("+s", "s", LEAF("i", "x")), PACKED, "yes")), MINI_FORMAT_2_2);
  assert_true(
      mini_bytes_equal(mini_from_binary(stored_field(f, 0)->metadata[0]->value), BYTES("true")));
}

static void a_packed_struct_can_be_unpacked(void **state) {
  meta_fixture *f = *state;
  node *schema = TABLE(PACKED_WITH(NEST("+w:2", "y", LEAF("f", "item"))), LEAF("i", "after"));
  ASSERT_OK(f, meta_prepare(f, schema, MINI_FORMAT_2_2));
  assert_int_equal(f->column_count, 2);
  f->column_count = mini_schema_unpack(f->root, f->root->children);
  assert_int_equal(f->column_count, 3);
  ASSERT_OK(f, meta_finish(f, (mini_tail){.format = MINI_FORMAT_2_2}));
  ASSERT_OK(f, meta_open(f));
  assert_schema(f, schema);
  assert_same_storage(f->root, f->catalog.schema);
}

static void refusals_name_the_field_and_the_way_out(void **state) {
  meta_fixture *f = *state;
  node *record = NEST("+s", "item", LEAF("i", "x"));
  const struct {
    node *field;
    mini_status status;
    const char *words;
  } cases[] = {
      {LEAF("d:9,200", "a"), MINI_UNSUPPORTED, "-128 to 127"},
      {LEAF("tss:-", "a"), MINI_UNSUPPORTED, "a real zone"},
      {LEAF("?", "a"), MINI_UNSUPPORTED, "names no type"},
      {NEST("+ud:0", "a", LEAF("i", "x")), MINI_UNSUPPORTED, "cast it to a struct"},
      {NEST("+w:65536", "a", LEAF("w:65536", "item")), MINI_UNSUPPORTED, "over 2 GiB"},
      {NEST("+w:2", "a", record), MINI_UNSUPPORTED, "\"2.2\""},
      {MAP("a", LEAF("i", "k"), LEAF("i", "v")), MINI_UNSUPPORTED, "\"2.2\""},
      {LEAF("d:39,0", "a"), MINI_INVALID_ARGUMENT, "not a valid Arrow format"},
      {LEAF("d:10,0,32", "a"), MINI_INVALID_ARGUMENT, "not a valid Arrow format"},
      {NEST("+r", "a", LEAF("u", "e"), LEAF("u", "v")), MINI_INVALID_ARGUMENT, "run ends must be"},
      {LEAF("w:-1", "a"), MINI_INVALID_ARGUMENT, "not a valid Arrow format"},
      {LEAF("ts", "a"), MINI_INVALID_ARGUMENT, "not a valid Arrow format"},
      {LEAF(NULL, "a"), MINI_INVALID_ARGUMENT, "format is NULL"},
      {LEAF("+l", "a"), MINI_INVALID_ARGUMENT, "takes 1 children, not 0"},
      {LEAF("i", "a\xff"), MINI_INVALID_ARGUMENT, "not valid UTF-8"},
      {DICT("f", "a", LEAF("u", "")), MINI_INVALID_ARGUMENT, "must be integers"},
      {NEST("+m", "a", record), MINI_INVALID_ARGUMENT, "a key and a value"},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++) {
    mini_status status = meta_prepare(f, TABLE(NEST("+s", "s", cases[i].field)), MINI_FORMAT_2_1);
    assert_non_null(strstr(f->err.message, "field \"s.a"));
    ASSERT_FAILS(f, status, cases[i].status, cases[i].words);
  }
  ASSERT_FAILS(f, meta_prepare(f, NULL, MINI_FORMAT_2_2), MINI_INVALID_ARGUMENT, "released");
  ASSERT_FAILS(f, meta_prepare(f, NEST("+l", "", record), MINI_FORMAT_2_2), MINI_INVALID_ARGUMENT,
               "must be a struct");
}

static void depth_is_limited_both_ways(void **state) {
  meta_fixture *f = *state;
  node chain[66];
  node *links[66][2] = {{0}};
  for (size_t i = 0; i < 66; i++) {
    chain[i] = *FLAGGED(0, LEAF(i < 65 ? "+s" : "i", i < 2 ? "" : "nested"));
    if (i < 65) links[i][0] = &chain[i + 1];
    meta_adopt(&chain[i], links[i]);
  }
  ASSERT_FAILS(f, meta_prepare(f, &chain[0], MINI_FORMAT_2_2), MINI_UNSUPPORTED, "than 64 deep");
  round_trip(f, &chain[1], MINI_FORMAT_2_2);
  assert_int_equal(strlen(mini_field_path(f->catalog.leaves[0]).text), sizeof(mini_path) - 1);
  f->options.max_schema_depth = 63;
  ASSERT_FAILS(f, meta_open(f), MINI_LIMIT, "max_schema_depth");
  f->options.max_schema_depth = 3;
  round_trip(f, TABLE(NEST("+w:1", "a", NEST("+w:1", "item", LEAF("i", "item")))), MINI_FORMAT_2_2);
  f->options.max_schema_depth = 2;
  ASSERT_FAILS(f, meta_open(f), MINI_LIMIT, "max_schema_depth");
}

static void batches_must_match_in_names_and_types(void **state) {
  meta_fixture *f = *state;
  node *list = NEST("+l", "l", LEAF("d:5,1", "item"));
  node *map = MAP("m", LEAF("u", "key"), LEAF("i", "value"));
  ASSERT_OK(f, meta_prepare(f, TABLE(list, map, LEAF("u", "s")), MINI_FORMAT_2_2));
  node *same = TABLE(NEST("+l", "l", LEAF("d:5,1,128", "element")),
                     MAP("m", LEAF("u", "k"), LEAF("i", "v")), FLAGGED(0, LEAF("u", "s")));
  mini_cast *cast = NULL;
  ASSERT_OK(f, mini_cast_create(f->context, f->root, same, 0, &cast, &f->err));
  assert_null(cast);
  const struct {
    node *schema;
    const char *words;
  } cases[] = {
      {TABLE(list, map), "has 2 fields, but the schema has 3"},
      {TABLE(list, map, LEAF("u", "t")), "\"s\": the batch has \"t\""},
      {TABLE(list, map, LEAF("vz", "s")), "has binary_view, but the schema has string"},
      {TABLE(list, map, DICT("i", "s", LEAF("l", ""))), "has int64, but the schema has string"},
      {TABLE(list, map, LEAF("tiM", "s")), "the Arrow type tiM"},
      {TABLE(NEST("+l", "l", LEAF("d:6,1", "item")), map, map), "\"l.item\""},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++) {
    ASSERT_FAILS(f, mini_cast_create(f->context, f->root, cases[i].schema, 0, &cast, &f->err),
                 MINI_INVALID_ARGUMENT, cases[i].words);
  }
}

static void exported_children_outlive_their_parent(void **state) {
  meta_fixture *f = *state;
  node *kept = NEST("+l", "l", DICT("i", "item", LEAF("u", "")));
  write_and_open(f, TABLE(LEAF("i", "a"), kept), MINI_FORMAT_2_2);
  node exported;
  uint64_t before = f->allocations;
  ASSERT_OK(f, mini_schema_export(f->context, f->catalog.schema, &exported));
  assert_int_equal(f->allocations, before + 1);
  node moved = *exported.children[1];
  exported.children[1]->release = NULL;
  exported.release(&exported);
  mini_catalog_close(&f->catalog);
  meta_assert_same_schema(kept, &moved);
  moved.release(&moved);
}

static void assert_finds(meta_fixture *f, const char *path, const mini_field *expected) {
  const mini_field *found = NULL;
  ASSERT_OK(f, mini_field_find(f->catalog.schema, path, &found, &f->err));
  assert_ptr_equal(found, expected);
}

static void fields_are_found_by_path(void **state) {
  meta_fixture *f = *state;
  node *inner = NEST("+s", "a", LEAF("i", "b"), LEAF("i", "b.c"), LEAF("i", "`q`"), LEAF("i", ""));
  node *events = NEST("+l", "events", NEST("+l", "item", NEST("+s", "item", LEAF("i", "kind"))));
  write_and_open(f, TABLE(inner, LEAF("i", "a.b"), events, NEST("+w:2", "v", LEAF("f", "item"))),
                 MINI_FORMAT_2_2);
  mini_field **fields = f->catalog.fields;
  for (uint32_t i = 0; i < f->catalog.field_count; i++) {
    assert_finds(f, mini_field_quoted_path(fields[i], &f->arena), fields[i]);
  }
  assert_finds(f, "a.b", fields[5]);
  assert_finds(f, "a.```q```", fields[3]);
  assert_finds(f, "events.kind", fields[9]);
  assert_finds(f, "events.item.kind", fields[9]);
  const char *missing[] = {"", "b", "a.c", "v.item", "`a", "`a`b", "events.kind.x", NULL};
  const mini_field *found;
  for (size_t i = 0; i < MINI_COUNT_OF(missing); i++) {
    ASSERT_FAILS(f, mini_field_find(f->catalog.schema, missing[i], &found, &f->err),
                 MINI_INVALID_ARGUMENT, "column");
  }
}

static void wide_tables_are_found_by_name_and_id(void **state) {
  meta_fixture *f = *state;
  enum { COUNT = 300 };
  char names[COUNT][8];
  node columns[COUNT];
  node *pointers[COUNT + 1] = {0};
  for (int i = 0; i < COUNT; i++) {
    (void)snprintf(names[i], sizeof names[i], "c%d", i % (COUNT - 1));
    columns[i] = *LEAF("l", names[i]);
    pointers[i] = &columns[i];
  }
  write_and_open(f, meta_adopt(LEAF("+s", ""), pointers), MINI_FORMAT_2_2);
  const mini_field *found;
  for (int i = 1; i < COUNT - 1; i++) {
    assert_finds(f, names[i], f->catalog.fields[i]);
    ASSERT_OK(f, mini_field_find_id(f->catalog.schema, i, &found, &f->err));
    assert_ptr_equal(found, f->catalog.fields[i]);
  }
  ASSERT_FAILS(f, mini_field_find(f->root, "c0", &found, &f->err), MINI_INVALID_ARGUMENT,
               "2 fields answer");
  mini_field narrowed = *f->root;
  narrowed.child_count = 2;
  ASSERT_FAILS(f, mini_field_find(&narrowed, "c2", &found, &f->err), MINI_INVALID_ARGUMENT, "c2");
}

/* ---- Schemas from other writers ---- */

typedef struct forged_field {
  const char *type;
  int32_t id;
  int32_t parent_id;
  const char *key;
  const char *value;
} forged_field;

static ProtobufCBinaryData binary(const char *text) {
  return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

static mini_status open_forged(meta_fixture *f, uint32_t columns, const forged_field *fields) {
  mini_buffer schema = mini_buffer_empty(f->context);
  for (; fields->type; fields++) {
    Mini__File__Entry entry = MINI__FILE__ENTRY__INIT;
    Mini__File__Entry *entries = &entry;
    Mini__File__Field message = MINI__FILE__FIELD__INIT;
    message.name = binary("f");
    message.logical_type = binary(fields->type);
    message.id = fields->id;
    message.parent_id = fields->parent_id;
    message.nullable = true;
    if (fields->key) {
      entry.key = binary(fields->key);
      entry.value = binary(fields->value);
      message.metadata = &entries;
      message.n_metadata = 1;
    }
    ASSERT_OK(f, mini_protobuf_append_field(1, &message.base, &schema));
  }
  uint8_t descriptor[512] = {0x0a, (uint8_t)(schema.size | 0x80), (uint8_t)(schema.size >> 7)};
  mini_copy(descriptor + 3, schema.data, schema.size);
  meta_forge(f, (mini_bytes){descriptor, 3 + schema.size}, (mini_bytes){0}, columns);
  mini_buffer_free(&schema);
  return meta_open(f);
}
#define FORGED(f, columns, ...) open_forged(f, columns, (forged_field[]){__VA_ARGS__, {0}})
#define FIELD(type, id, parent_id) \
  { type, id, parent_id, NULL, NULL }

static void foreign_schemas_read_as_lance_reads_them(void **state) {
  meta_fixture *f = *state;
  ASSERT_OK(f,
            FORGED(f, 5, FIELD("json", 0, -1), FIELD("blob", 1, -1), FIELD("timestamp:us", 2, -1),
                   FIELD("fixed_size_list:lance.bfloat16:2", 3, -1),
                   {"int8", 4, -1, "k", "a\xff\xe2\x82z"}));
  node *half =
      TAGGED(LEAF("w:2", "item"), EXTENSION, "lance.bfloat16", "ARROW:extension:metadata", "");
  assert_schema(
      f, TABLE(TAGGED(LEAF("Z", "f"), EXTENSION, "lance.json"),
               TAGGED(LEAF("Z", "f"), BLOB, "true"), LEAF("tsu:", "f"), NEST("+w:2", "f", half),
               TAGGED(LEAF("c", "f"), "k", "a\xef\xbf\xbd\xef\xbf\xbdz")));
  assert_int_equal(f->catalog.fields[1]->storage, MINI_STORED_BLOB);

  ASSERT_OK(f, FORGED(f, 2, FIELD("struct", 0, -1), {"struct", 1, 0, BLOB, "true"},
                      FIELD("uint8", -1, -1), FIELD("uint64", -1, -1), FIELD("uint64", -1, -1),
                      FIELD("uint32", -1, -1), FIELD("string", -1, -1), FIELD("int32", 6, 0)));
  assert_int_equal(f->catalog.leaves[0]->storage, MINI_STORED_BLOB_V2);
  assert_int_equal(f->catalog.leaves[1]->id, 6);

  for (uint32_t columns = 1; columns <= 2; columns++) {
    ASSERT_OK(f, FORGED(f, columns, {"struct", 0, -1, "packed", "yes"}, FIELD("int8", 1, 0),
                        FIELD("int8", 2, 0)));
    assert_int_equal(f->catalog.fields[0]->storage,
                     columns == 1 ? MINI_STORED_PACKED : MINI_STORED_NESTED);
  }
}

static void schemas_that_arrow_would_refuse_do_not_open(void **state) {
  meta_fixture *f = *state;
  const char *unreadable[] = {
      "int128",
      "decimal:128:39:0",
      "decimal:64:9:0",
      "decimal:128",
      "time32:us",
      "timestamp:days:-",
      "fixed_size_binary:-1",
      "fixed_size_binary:2147483648",
      "fixed_size_list:int8:0",
      "fixed_size_list:list:2",
      "fixed_size_list:fixed_size_list:struct:2:2",
      "dict:string:float:false",
      "dict:list:int8:false",
      "dict:string",
  };
  for (size_t i = 0; i < MINI_COUNT_OF(unreadable); i++) {
    ASSERT_FAILS(f, FORGED(f, 1, FIELD(unreadable[i], 0, -1)), MINI_UNSUPPORTED, unreadable[i]);
  }
  ASSERT_FAILS(f, FORGED(f, 1, FIELD("timestamp:s:\xff", 0, -1)), MINI_CORRUPT, "not text");
  ASSERT_FAILS(f, FORGED(f, 1, FIELD("fixed_size_list:int64:2147483647", 0, -1)), MINI_CORRUPT,
               "over 2 GiB");
  ASSERT_FAILS(f, FORGED(f, 1, FIELD("int8", 0, 0)), MINI_CORRUPT, "does not follow its parent");
  ASSERT_FAILS(f, FORGED(f, 1, FIELD("list", 0, -1)), MINI_CORRUPT, "cannot have 0 children");
  ASSERT_FAILS(f, FORGED(f, 1, FIELD("int8", 0, -1), FIELD("int8", 1, 0)), MINI_CORRUPT,
               "cannot have 1 children");
  ASSERT_FAILS(f, FORGED(f, 1, FIELD("map", 0, -1), FIELD("int8", 1, 0)), MINI_CORRUPT,
               "a key and a value");
  ASSERT_FAILS(f, FORGED(f, 1, FIELD("fixed_size_list:struct:2", 0, -1), FIELD("int8", 1, 0)),
               MINI_CORRUPT, "has the type int8");
  ASSERT_FAILS(f, FORGED(f, 2, FIELD("int8", 0, -1)), MINI_CORRUPT, "calls for 1 columns");
  meta_forge(f, BYTES("\x0a\x10\x0a\x0e\x12\x02\x61\x00\x20\xff\xff\xff\xff\x0f\x2a\x02\x61\x61"),
             (mini_bytes){0}, 1);
  ASSERT_FAILS(f, meta_open(f), MINI_CORRUPT, "holds a NUL");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      META_TEST(every_type_has_the_name_that_lance_gives_it),
      META_TEST(what_lance_loses_comes_back),
      META_TEST(views_and_loose_flags_are_made_plain),
      META_TEST(ids_are_taken_from_metadata),
      META_TEST(hints_are_followed_or_hidden),
      META_TEST(a_packed_struct_can_be_unpacked),
      META_TEST(refusals_name_the_field_and_the_way_out),
      META_TEST(depth_is_limited_both_ways),
      META_TEST(batches_must_match_in_names_and_types),
      META_TEST(exported_children_outlive_their_parent),
      META_TEST(fields_are_found_by_path),
      META_TEST(wide_tables_are_found_by_name_and_id),
      META_TEST(foreign_schemas_read_as_lance_reads_them),
      META_TEST(schemas_that_arrow_would_refuse_do_not_open),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
