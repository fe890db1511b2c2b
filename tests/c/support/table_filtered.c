#include "table_filtered.h"

#include <stdlib.h>

#include "arrow/schema_format.h"
#include "base/error.h"
#include "filter/literal.h"
#include "stats/statistics.h"

enum { ZONE_ROWS = 6, SPAN_ROWS = 67, MOST_NODES = 3 };

typedef struct column_text {
  const char *name;
  /* Arrow formats, each the child of the one before: an integer above another is a dictionary's
   * key, and a struct's member is named x. */
  const char *formats[2];
  /* Separated by |. ~ is a null and ^ a null struct. Times and decimals are the stored integers,
   * half floats their bits, and a list's items end in commas. */
  const char *values;
} column_text;

static const column_text columns[] = {
    {"i", {"c"}, "-128|-1|0|1|2|7|127|~"},
    {"n", {"i"}, "0|5|10|~|2|7|-2147483648|2147483647"},
    {"big", {"l"}, "-9223372036854775808|-1|0|9007199254740993|9223372036854775807|~|3|1000000007"},
    {"u", {"L"}, "0|1|9223372036854775807|9223372036854775808|18446744073709551615|~|3|7"},
    {"h", {"e"}, "0|32768|11878|15360|31743|31744|32256|~"}, /* 0 -0 0.1 1 65504 inf nan */
    {"f", {"f"}, "0.1|-0.0|1e-45|3.4028235e38|inf|-inf|nan|~"},
    {"d", {"g"}, "0.1|0|-2.5|9007199254740992|-nan|nan|inf|~"},
    {"price",
     {"d:38,2"},
     "10|-1|0|100|~|922337203685477580700|-99999999999999999999999999999999999999|"
     "9223372036854775807"},
    {"huge",
     {"d:76,0,256"},
     "0|-1|1|~|1000000000000000000000000000000000000000000|-"
     "1000000000000000000000000000000000000000000|3|-9223372036854775808"},
    {"b", {"b"}, "1|0|~|1|0|~|1|0"},
    {"c", {"b"}, "1|1|1|0|0|0|~|~"},
    {"s", {"u"}, "|a|ab|a%b|na\xc3\xafve|it's|https://example.org/a|~"},
    {"t", {"U"}, "a|a|b|%|\xc3\xaf|~|example|s"},
    {"raw", {"z"}, "|\x7f|\x80|\xff|\xff\xff|a|ab|~"},
    {"id", {"w:16"}, "0123456789abcdef|0123456789abcdeg|~|AAAAAAAAAAAAAAAA|~|~|~|~"},
    {"kind", {"s", "u"}, "red|green|~|a|red|blue|ab|red"},
    {"rank", {"c", "l"}, "3|1|2|~|3|1|2|3"},
    {"day", {"tdD"}, "0|-1|19782|19783|~|-719528|2932896|1"},
    {"at", {"tsm:"}, "0|-1|1709208000000|1709208000250|1709164800000|~|1|86400000"},
    {"utc", {"tsu:UTC"}, "0|-1|1709208000000000|~|1|2|3|4"},
    {"east", {"tss:+09:00"}, "0|-32400|1709208000|~|1|2|3|4"},
    {"tokyo", {"tsn:Asia/Tokyo"}, "0|1|1709208000000000000|~|1|2|3|4"},
    {"clock", {"ttu"}, "0|43200000000|43200000001|86399999999|~|1|2|3"},
    {"took", {"tDm"}, "0|1500|-1500|86400000|~|1|2|3"},
    {"none", {"n"}, "~|~|~|~|~|~|~|~"},
    {"p", {"+s", "S"}, "1|2|~|^|65535|0|^|2"},
    {"tags", {"+l", "u"}, "|a,|a,b,|b,a,a,|~,|~|a,~,|c,"},
    {"pair", {"+w:2", "g"}, "1,2,|nan,0,|~|2,2,|~,1,|-0.0,3,|1,1,|2,1,"},
    {"Mixed Case", {"i"}, "1|2|3|4|5|6|7|8"},
    {"twin", {"i"}, "1|1|1|1|0|0|0|0"},
    {"TWIN", {"i"}, "0|0|0|0|1|1|1|1"}};

enum { COLUMN_COUNT = MINI_COUNT_OF(columns) };

typedef struct column {
  mini_field projection; /* a root with this column alone */
  mini_array *tree;
  mini_view views[MOST_NODES];
  mini_buffer zones; /* of the column, or of its member */
} column;

struct filtered_table {
  mini_context *context;
  mini_arena arena;
  mini_field root;
  mini_field fields[COLUMN_COUNT];
  mini_field inner[COLUMN_COUNT];
  column columns[COLUMN_COUNT];
};

static void must(bool condition) {
  if (!condition) abort();
}

/* ---- Making the table ---- */

static void make_field(const char *name, const char *format, mini_field *out) {
  mini_format_text spare;
  mini_error err;
  *out = (mini_field){.name = name, .nullable = true, .storage = MINI_STORED_PLAIN};
  must(mini_format_parse(format, out, &spare, &err) == MINI_OK);
  out->format = format;
}

static void make_schema(filtered_table *table) {
  make_field("", "+s", &table->root);
  table->root.children = table->fields;
  table->root.child_count = COLUMN_COUNT;
  for (size_t i = 0; i < COLUMN_COUNT; i++) {
    mini_field *field = &table->fields[i];
    make_field(columns[i].name, columns[i].formats[0], field);
    if (strcmp(field->name, "id") == 0) {
      must(mini_field_set_metadata(field, MINI_KEY_EXTENSION_NAME, "arrow.uuid", &table->arena) ==
           MINI_OK);
    }
    if (!columns[i].formats[1]) continue;
    make_field("x", columns[i].formats[1], &table->inner[i]);
    field->children = &table->inner[i];
    field->child_count = 1;
    if (field->kind == MINI_KIND_FIXED) field->kind = MINI_KIND_DICTIONARY;
    field->ordered = strcmp(field->name, "rank") == 0;
  }
  mini_field_link(&table->root);
}

static void append_number(mini_array *array, mini_bytes text) {
  char digits[80] = {0};
  memcpy(digits, text.data, text.size);
  mini_wide value = {{0}};
  if (array->field->number == MINI_NUMBER_FLOAT && array->field->width > 2) {
    double real = strtod(digits, NULL);
    float single = strtof(digits, NULL);
    memcpy(&value, array->field->width == 4 ? (void *)&single : (void *)&real, array->field->width);
  } else {
    bool negative = digits[0] == '-';
    bool exact = false;
    mini_literal number = {.text = {text.data + negative, text.size - negative},
                           .negative = negative};
    must(mini_number_floor(&number, 0, &value, &exact));
  }
  must(mini_array_append_value(array, (mini_bytes){(uint8_t *)&value, array->field->width}) ==
       MINI_OK);
}

static void append(mini_array *array, mini_bytes text);

static void append_items(mini_array *list, mini_bytes text) {
  for (size_t start = 0, at = 0; at < text.size; at++) {
    if (text.data[at] != ',') continue;
    append(list->children, (mini_bytes){text.data + start, at - start});
    start = at + 1;
  }
  if (list->field->kind != MINI_KIND_LIST) return;
  must(mini_array_reserve_offsets(list, 1) == MINI_OK);
  must(mini_buffer_append(&list->offsets, &list->children->length, list->field->width) == MINI_OK);
}

static void append_nested(mini_array *array, mini_bytes text) {
  if (array->field->kind == MINI_KIND_BOOL) {
    must(mini_bits_append_run(&array->data, array->length, text.data[0] == '1', 1) == MINI_OK);
  } else if (array->field->kind == MINI_KIND_DICTIONARY) {
    must(array->children->length <= INT8_MAX || array->field->width > 1);
    must(mini_buffer_append(&array->data, &array->children->length, array->field->width) ==
         MINI_OK);
    append(array->children, text);
  } else if (array->field->kind == MINI_KIND_STRUCT) {
    append(array->children, text);
  } else {
    append_items(array, text);
  }
  array->length++;
}

static void append(mini_array *array, mini_bytes text) {
  const mini_field *field = array->field;
  if (text.size == 1 && text.data[0] == (field->kind == MINI_KIND_STRUCT ? '^' : '~')) {
    must(mini_array_append_filler(array, 1) == MINI_OK);
    must(field->kind == MINI_KIND_NULL
             ? mini_validity_append(&array->validity, NULL, 0, 1) == MINI_OK
             : mini_validity_append_nulls(&array->validity, 1) == MINI_OK);
    return;
  }
  if (field->kind == MINI_KIND_FIXED && field->number != MINI_NUMBER_NONE) {
    append_number(array, text);
  } else if (field->kind == MINI_KIND_FIXED || field->kind == MINI_KIND_BINARY) {
    must(mini_array_append_value(array, text) == MINI_OK);
  } else {
    append_nested(array, text);
  }
  must(mini_validity_append(&array->validity, NULL, 0, 1) == MINI_OK);
}

/* After the plain rows come stretches of one value, which zones can judge, and then a jumble. */
static mini_bytes cell_of(size_t index, uint64_t row) {
  uint64_t pick = row;
  if (row >= PLAIN_ROWS)
    pick = row < 100 ? row / 11 + index : (row * 2654435761U * (2 * index + 1)) >> 13;
  if (row >= 120 && strcmp(columns[index].name, "rank") == 0) pick = 3; /* its keys run out */
  const char *at = columns[index].values;
  for (pick %= PLAIN_ROWS; pick > 0; pick--) at += strcspn(at, "|") + 1;
  return (mini_bytes){(const uint8_t *)at, strcspn(at, "|")};
}

/* The column, or its member with the struct's nulls as its own, which then lie in `valid`. */
static mini_view leaf_of(const column *c, row_bits *valid) {
  const mini_view *top = c->views[0].children;
  if (top->field->kind != MINI_KIND_STRUCT) return *top;
  mini_view leaf = *top->children;
  *valid = (row_bits){{0}};
  for (uint64_t row = 0; row < FILTERED_ROWS; row++) {
    bool is_valid = mini_view_is_valid(top, row) && mini_view_is_valid(&leaf, row);
    valid->words[row / 64] |= (uint64_t)is_valid << (row % 64);
  }
  leaf.validity = (const uint8_t *)valid->words;
  return leaf;
}

static void make_column(filtered_table *table, size_t index) {
  column *c = &table->columns[index];
  c->projection = table->root;
  c->projection.children = &table->fields[index];
  c->projection.child_count = 1;
  c->projection.node_count = 1 + table->fields[index].node_count;
  must(mini_array_create(table->context, &c->projection, NULL, &c->tree) == MINI_OK);
  for (uint64_t row = 0; row < FILTERED_ROWS; row++) append(c->tree->children, cell_of(index, row));
  c->tree->length = FILTERED_ROWS;
  mini_array_view(c->tree, c->views);
  row_bits valid;
  mini_view leaf = leaf_of(c, &valid);
  c->zones = mini_buffer_empty(table->context);
  for (uint64_t row = 0, step = ZONE_ROWS + index % 3; row < FILTERED_ROWS; row += step) {
    mini_view zone = mini_view_slice(&leaf, row, mini_min(step, FILTERED_ROWS - row));
    mini_rope rope = mini_rope_of(&zone);
    must(mini_zones_append(table->context, &rope, &c->zones) == MINI_OK);
  }
}

filtered_table *filtered_table_create(void) {
  filtered_table *table = calloc(1, sizeof *table);
  if (!table) abort();
  must(mini_context_create(NULL, &table->context, NULL) == MINI_OK);
  table->arena = mini_arena_empty(table->context);
  make_schema(table);
  for (size_t i = 0; i < COLUMN_COUNT; i++) make_column(table, i);
  return table;
}

void filtered_table_free(filtered_table *table) {
  for (size_t i = 0; i < COLUMN_COUNT; i++) {
    mini_array_free(table->columns[i].tree);
    mini_buffer_free(&table->columns[i].zones);
  }
  mini_arena_free(&table->arena);
  mini_context_release(table->context);
  free(table);
}

const mini_field *filtered_table_schema(const filtered_table *table) { return &table->root; }

/* ---- The operands ---- */

typedef struct access {
  const filtered_table *table;
  const mini_field *const *fields;
  mini_context *context;
  unsigned way;
} access;

static const column *column_of(const access *a, size_t operand) {
  const mini_field *field = a->fields[operand];
  while (field->parent != &a->table->root) field = field->parent;
  return &a->table->columns[field - a->table->fields];
}

static mini_status copy_rows(const mini_view *from, mini_rows rows, mini_array *tree) {
  row_bits wanted = {{0}};
  mini_rows_mark(rows, 0, wanted.words);
  for (mini_range run = {0, 0};
       mini_bits_next_run((const uint8_t *)wanted.words, FILTERED_ROWS, true, &run);) {
    MINI_TRY(mini_array_append(tree, from, run));
  }
  const mini_view *top = from->children;
  if (top->field->kind != MINI_KIND_DICTIONARY) return MINI_OK;
  return mini_array_append(tree->children->children, top->children,
                           (mini_range){0, top->children->length});
}

static mini_status decode(void *state, size_t operand, mini_rows rows, mini_array **out,
                          mini_error *err) {
  (void)err;
  const access *a = state;
  const column *c = column_of(a, operand);
  must(rows.count > 0);
  MINI_TRY(mini_array_create(a->context, &c->projection, NULL, out));
  mini_status status = copy_rows(c->views, rows, *out);
  if (status != MINI_OK) mini_array_free(*out);
  return status;
}

static mini_status test_encoded(void *state, size_t operand, const mini_value_test *test,
                                mini_rows rows, uint64_t *bits, uint64_t bits_start, bool *done,
                                mini_error *err) {
  (void)err;
  const access *a = state;
  if (!(a->way & WAY_ENCODED)) return MINI_OK;
  row_bits valid;
  row_bits passed;
  row_bits wanted = {{0}};
  mini_view leaf = leaf_of(column_of(a, operand), &valid);
  bool has_keys = leaf.field->kind == MINI_KIND_DICTIONARY;
  test->run(test, has_keys ? leaf.children : &leaf, passed.words);

  mini_rows_mark(rows, 0, wanted.words);
  for (uint64_t row = 0; row < FILTERED_ROWS; row++) {
    uint64_t slot = has_keys ? mini_load_uint(mini_view_fixed(&leaf, row), leaf.field->width) : row;
    bool passes = mini_view_is_valid(&leaf, row) ? row_is_set(&passed, slot) : test->null_passes;
    if (row_is_set(&wanted, row) && !passes) mini_bit_clear((uint8_t *)bits, row - bits_start);
  }
  *done = true;
  return MINI_OK;
}

/* ---- Applying a filter ---- */

static mini_status prune(const access *a, const mini_condition *condition, size_t count,
                         row_bits *possible, row_bits *certain, mini_error *err) {
  mini_bytes zones[2 * COLUMN_COUNT] = {{0}};
  for (size_t i = 0; i < count; i++) {
    mini_kind kind = a->fields[i]->kind;
    if (kind != MINI_KIND_STRUCT) zones[i] = mini_buffer_bytes(&column_of(a, i)->zones);
  }
  mini_buffer may = mini_buffer_empty(a->context);
  mini_buffer does = mini_buffer_empty(a->context);
  mini_status status = mini_condition_prune(condition, zones, FILTERED_ROWS, &may, &does, err);
  *possible = (row_bits){{0}};
  mini_rows_mark(mini_rows_in(&may), 0, possible->words);
  mini_rows_mark(mini_rows_in(&does), 0, certain->words);
  mini_buffer_free(&may);
  mini_buffer_free(&does);
  return status;
}

static mini_status evaluate(access *a, const mini_condition *condition, uint64_t rows,
                            row_bits *out, mini_error *err) {
  size_t count = 0;
  a->fields = mini_condition_operands(condition, &count);
  float costs[2 * COLUMN_COUNT];
  for (size_t i = 0; i < count; i++) costs[i] = 1000 * (float)(a->way & WAY_COSTS ? count - i : i);
  mini_operands operands = {a, a->context, costs, decode, test_encoded};
  row_bits possible;
  row_bits certain = {{0}};
  memset(&possible, 0xff, sizeof possible);
  if (a->way & WAY_ZONES) MINI_TRY(prune(a, condition, count, &possible, &certain, err));
  for (mini_range span = {0, 0}; span.stop < rows;) {
    span =
        (mini_range){span.stop, a->way & WAY_SPANS ? mini_min(span.stop + SPAN_ROWS, rows) : rows};
    row_bits alive = {{0}};
    for (uint64_t row = span.start, i = 0; row < span.stop; row++, i++) {
      bool is_open = row_is_set(&possible, row) && !row_is_set(&certain, row);
      alive.words[i / 64] |= (uint64_t)is_open << (i % 64);
    }
    MINI_TRY(mini_condition_evaluate(condition, &operands, span, alive.words, err));
    for (uint64_t row = span.start; row < span.stop; row++) {
      bool matches = row_is_set(&alive, row - span.start) || row_is_set(&certain, row);
      out->words[row / 64] |= (uint64_t)matches << (row % 64);
    }
  }
  return MINI_OK;
}

mini_status filtered_table_apply(const filtered_table *table, const mini_filter *filter,
                                 mini_context *context, unsigned way, uint64_t rows, row_bits *out,
                                 mini_error *err) {
  access a = {.table = table, .context = context, .way = way};
  mini_arena arena = mini_arena_empty(context);
  const mini_condition *condition = NULL;
  *out = (row_bits){{0}};
  mini_error_clear(err);
  mini_status status = mini_condition_bind(filter, &table->root, &arena, &condition, err);
  if (status == MINI_OK) status = evaluate(&a, condition, rows, out, err);
  mini_arena_free(&arena);
  return status;
}
