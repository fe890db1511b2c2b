/* Makes the zones of a run of values. */
#include "stats/extremes.h"
#include "stats/statistics.h"

enum {
  FEWEST_INDICES_PER_ITEM = 16, /* with fewer, the values themselves are quicker to bound */
  RECENT_KEYS = 1024,
  MOST_ENTRIES_WITH_ENDS = 4096, /* with more, a zone seldom has both */
  FEWEST_MARKED_ENTRIES = 128,
  MOST_MARKED_ENTRIES = 32768,
  SIEVE_SAMPLES = 128
};

/* Nearly every zone of a dictionary column has values as low and as high as any in a small sample
 * of the page. The entries between those two then need no comparing. */
typedef struct sieve {
  mini_bytes low;
  mini_bytes high;
  mini_buffer inner; /* a byte for each entry: whether it lies strictly between; may be empty */
  /* In a small dictionary most zones even have the least and the greatest entry of all. */
  bool has_ends;
  uint64_t ends[2]; /* their keys */
} sieve;

/* A zone, with room for bounds that are not bytes of the values themselves. */
typedef struct draft {
  mini_order order;
  const sieve *sieve;
  mini_zone zone;
  mini_number_extremes numbers;
  int64_t decimal_min[4];
  int64_t decimal_max[4];
  uint8_t raised[MINI_BOUND_BYTES];
} draft;

static mini_bytes boolean_bound(bool value) {
  static const uint8_t bytes[2] = {0, 1};
  return (mini_bytes){&bytes[value], 1};
}

static void bound_booleans(draft *d, const mini_view *values) {
  uint64_t trues = 0;
  uint64_t falses = 0;
  for (uint64_t slot = 0; slot < values->length && !(trues && falses); slot += 64) {
    uint64_t valid = mini_valid_word(values, slot);
    uint64_t bits =
        mini_bits_word(values->data, values->offset + slot, mini_min(64, values->length - slot));
    trues |= valid & bits;
    falses |= valid & ~bits;
  }
  d->zone.min.bytes = boolean_bound(falses == 0);
  d->zone.max.bytes = boolean_bound(trues != 0);
}

static void bound_numbers(draft *d, const mini_view *values, uint32_t cpu) {
  d->numbers = mini_extremes_of_numbers(cpu, d->order, values);
  d->zone.nans = d->numbers.nans;
  d->zone.min.bytes = (mini_bytes){(const uint8_t *)&d->numbers.min, d->order.width};
  d->zone.max.bytes = (mini_bytes){(const uint8_t *)&d->numbers.max, d->order.width};
}

/* What a zone's bounds hold of a value. */
static mini_bytes comparable(mini_order order, const mini_view *values, uint64_t slot) {
  if (order.kind == MINI_ORDER_BOOL)
    return boolean_bound(mini_bit(values->data, values->offset + slot));
  mini_bytes value = mini_view_bytes(values, slot);
  return (mini_bytes){value.data, mini_min(value.size, MINI_BOUND_BYTES + 1)};
}

/* Takes in one value of any ordered type. Gives false for a NaN, which it only counts. */
static bool observe(draft *d, const mini_view *values, uint64_t slot) {
  mini_bytes value = comparable(d->order, values, slot);
  if (d->order.kind == MINI_ORDER_FLOAT) {
    size_t width = d->order.width;
    if (mini_float_key_is_nan(mini_float_key(mini_load_uint(value.data, width), width), width)) {
      d->zone.nans++;
      return false;
    }
  }
  mini_zone *zone = &d->zone;
  if (!zone->min.known) {
    zone->min = zone->max = (mini_bound){.known = true, .bytes = value};
  } else if (mini_order_compare(d->order, value, zone->min.bytes) < 0) {
    zone->min.bytes = value;
  } else if (mini_order_compare(d->order, value, zone->max.bytes) > 0) {
    zone->max.bytes = value;
  }
  return true;
}

static mini_bytes widen_decimal(int64_t *words, size_t width) {
  memset(words + 1, words[0] < 0 ? 0xff : 0, width - sizeof *words);
  return (mini_bytes){(const uint8_t *)words, width};
}

static void bound_decimals(draft *d, const mini_view *values, uint32_t cpu) {
  if (mini_extremes_of_small_decimals(cpu, values, d->decimal_min, d->decimal_max)) {
    d->zone.min.bytes = widen_decimal(d->decimal_min, d->order.width);
    d->zone.max.bytes = widen_decimal(d->decimal_max, d->order.width);
    return;
  }
  for (uint64_t slot = 0; slot < values->length; slot++) {
    if (mini_view_is_valid(values, slot)) observe(d, values, slot);
  }
}

MINI_INLINE void observe_key(draft *d, const mini_view *entries, uint64_t key, const uint8_t *inner,
                             uint64_t *recent) {
  if (MINI_LIKELY(inner ? inner[key] : recent[key % RECENT_KEYS] == key)) return;
  if (recent[key % RECENT_KEYS] != key && observe(d, entries, key)) recent[key % RECENT_KEYS] = key;
}

/* A key that was seen lately is passed over, so a small dictionary's values are looked at once. So
 * are those marked in `inner`, which may be NULL. */
MINI_INLINE void bound_by_keys(draft *d, const mini_view *keys, size_t width,
                               const uint8_t *inner) {
  const mini_view *entries = keys->children;
  uint64_t recent[RECENT_KEYS];
  memset(recent, 0xff, mini_min(RECENT_KEYS, entries->length) * sizeof *recent);
  for (uint64_t slot = 0; slot < keys->length; slot += 64) {
    const uint8_t *block = mini_view_fixed(keys, slot);
    uint64_t valid = mini_valid_word(keys, slot);
    if (valid == UINT64_MAX) {
#pragma GCC unroll 4
      for (size_t i = 0; i < 64; i++)
        observe_key(d, entries, mini_load_uint(block + i * width, width), inner, recent);
      continue;
    }
    for (; valid; valid &= valid - 1) {
      observe_key(d, entries, mini_load_uint(block + mini_lowest_bit(valid) * width, width), inner,
                  recent);
    }
  }
}

/* Gives false if an entry that the sieve held back may be a bound. */
MINI_INLINE bool bound_by_sieve(draft *d, const mini_view *keys, size_t width) {
  if (!d->sieve->inner.data) return false;
  bound_by_keys(d, keys, width, d->sieve->inner.data);
  if (d->zone.min.known && mini_order_compare(d->order, d->zone.min.bytes, d->sieve->low) <= 0 &&
      mini_order_compare(d->order, d->zone.max.bytes, d->sieve->high) >= 0) {
    return true;
  }
  d->zone.nans = 0;
  return false;
}

static void find_bounds(draft *d, const mini_view *values, uint32_t cpu);

/* The entries that no key uses are taken for nulls, and the quick loops bound the rest. */
MINI_INLINE void bound_by_entries(draft *d, const mini_view *keys, size_t width, uint32_t cpu) {
  uint64_t used[MOST_MARKED_ENTRIES / 64];
  mini_view entries = *keys->children;
  memset(used, 0, mini_ceil_div(entries.length, 64) * sizeof *used);
  for (uint64_t slot = 0; slot < keys->length; slot += 64) {
    const uint8_t *block = mini_view_fixed(keys, slot);
    for (uint64_t valid = mini_valid_word(keys, slot); valid; valid &= valid - 1) {
      uint64_t key = mini_load_uint(block + mini_lowest_bit(valid) * width, width);
      used[key / 64] |= (uint64_t)1 << key % 64;
    }
  }
  entries.validity = (const uint8_t *)used;
  find_bounds(d, &entries, cpu);
}

/* True only if a valid slot has `key`. It looks closely only at the first block in which a loop
 * that vectorises finds the key's low bits. */
MINI_INLINE bool surely_has_key(const mini_view *keys, size_t width, uint64_t key) {
  for (uint64_t slot = 0; slot + 64 <= keys->length; slot += 64) {
    const uint8_t *block = mini_view_fixed(keys, slot);
    uint16_t found = 0;
    for (size_t i = 0; i < 64; i++)
      found |= (uint16_t)mini_load_uint(block + i * width, width) == (uint16_t)key;
    if (!found) continue;
    uint64_t valid = mini_valid_word(keys, slot);
    while (valid && mini_load_uint(block + mini_lowest_bit(valid) * width, width) != key)
      valid &= valid - 1;
    return valid != 0;
  }
  return false;
}

MINI_INLINE bool bound_by_ends(draft *d, const mini_view *keys, size_t width) {
  const uint64_t *ends = d->sieve->ends;
  if (!d->sieve->has_ends || !surely_has_key(keys, width, ends[0]) ||
      !surely_has_key(keys, width, ends[1]))
    return false;
  observe(d, keys->children, ends[0]);
  observe(d, keys->children, ends[1]);
  return true;
}

MINI_INLINE void bound_by_width(draft *d, const mini_view *keys, size_t width, uint32_t cpu) {
  const mini_view *entries = keys->children;
  if (bound_by_ends(d, keys, width) || bound_by_sieve(d, keys, width)) return;
  /* NaNs have to be counted by key. */
  if (d->order.kind != MINI_ORDER_FLOAT && entries->offset == 0 &&
      entries->length >= FEWEST_MARKED_ENTRIES && entries->length <= MOST_MARKED_ENTRIES) {
    bound_by_entries(d, keys, width, cpu);
  } else {
    bound_by_keys(d, keys, width, NULL);
  }
}

static void bound_dictionary(draft *d, const mini_view *keys, uint32_t cpu) {
  switch (keys->field->width) {
    case 1: bound_by_width(d, keys, 1, cpu); break;
    case 2: bound_by_width(d, keys, 2, cpu); break;
    case 4: bound_by_width(d, keys, 4, cpu); break;
    default: bound_by_width(d, keys, 8, cpu);
  }
}

static void find_bounds(draft *d, const mini_view *values, uint32_t cpu) {
  if (values->field->kind == MINI_KIND_DICTIONARY) {
    bound_dictionary(d, values, cpu);
  } else if (d->order.kind == MINI_ORDER_BOOL) {
    bound_booleans(d, values);
  } else if (d->order.kind == MINI_ORDER_BYTES) {
    mini_extremes_of_strings(cpu, values, &d->zone.min.bytes, &d->zone.max.bytes);
  } else if (d->order.width <= 8) {
    bound_numbers(d, values, cpu);
  } else {
    bound_decimals(d, values, cpu);
  }
  d->zone.min.known = d->zone.max.known = mini_zone_ordered(&d->zone) > 0;
}

/* The largest size up to `size` at which a value can be cut without splitting a character. */
static size_t cut_point(mini_order order, const uint8_t *bytes, size_t size) {
  while (order.utf8 && size > 0 && (bytes[size] & 0xc0) == 0x80) size--;
  return size;
}

/* Any prefix is a lower bound. */
static void shorten_min(mini_order order, mini_bound *min) {
  if (min->bytes.size <= MINI_BOUND_BYTES) return;
  min->bytes.size = cut_point(order, min->bytes.data, MINI_BOUND_BYTES);
  min->cut = true;
}

/* A prefix is an upper bound once its last byte is raised. In UTF-8 any last byte of a character
 * can be raised but the highest of its class. Where none can, the zone has no maximum. */
static void shorten_max(mini_order order, mini_bound *max, uint8_t *raised) {
  if (max->bytes.size <= MINI_BOUND_BYTES) return;
  const uint8_t *bytes = max->bytes.data;
  *max = (mini_bound){0};
  for (size_t size = cut_point(order, bytes, MINI_BOUND_BYTES); size > 0;
       size = cut_point(order, bytes, size - 1)) {
    uint8_t last = bytes[size - 1];
    if (last == 0xff || (order.utf8 && (last == 0x7f || last == 0xbf))) continue;
    memcpy(raised, bytes, size);
    raised[size - 1]++;
    *max = (mini_bound){.known = true, .cut = true, .bytes = {raised, size}};
    return;
  }
}

static mini_status append_zone(uint32_t cpu, mini_view values, const sieve *keys,
                               mini_buffer *zones) {
  draft d = {.order = mini_order_of(values.field), .sieve = keys, .zone.values = values.length};
  if (values.field->kind == MINI_KIND_NULL) {
    d.zone.nulls = values.length;
  } else if (values.validity) {
    d.zone.nulls = values.length - mini_bits_count(values.validity, values.offset, values.length);
  }
  if (d.zone.nulls == 0) values.validity = NULL;
  if (d.order.kind != MINI_ORDER_NONE && d.zone.nulls < values.length) {
    find_bounds(&d, &values, cpu);
    shorten_min(d.order, &d.zone.min);
    shorten_max(d.order, &d.zone.max, d.raised);
  }
  return mini_zone_write(d.order, &d.zone, zones);
}

/* Leaves the sieve empty where it would not repay its making. NaNs sort outside all numbers, so
 * they pass it, and are counted. */
static mini_status make_sieve(const mini_view *keys, sieve *out) {
  const mini_view *entries = keys->children;
  draft sample = {.order = mini_order_of(keys->field)};
  if (keys->field->kind != MINI_KIND_DICTIONARY || sample.order.kind == MINI_ORDER_NONE ||
      entries->length < FEWEST_MARKED_ENTRIES || entries->length > keys->length / 2 ||
      keys->length <= MINI_ZONE_VALUES) {
    return MINI_OK;
  }
  for (uint64_t i = 0; i < SIEVE_SAMPLES; i++) {
    uint64_t slot = keys->length / SIEVE_SAMPLES * i;
    if (!mini_view_is_valid(keys, slot)) continue;
    observe(&sample, entries, mini_load_uint(mini_view_fixed(keys, slot), keys->field->width));
  }
  if (!sample.zone.min.known) return MINI_OK;
  out->low = sample.zone.min.bytes;
  out->high = sample.zone.max.bytes;
  MINI_TRY(mini_buffer_reserve(&out->inner, entries->length));
  for (uint64_t i = 0; i < entries->length; i++) {
    mini_bytes entry = comparable(sample.order, entries, i);
    out->inner.data[i] = mini_order_compare(sample.order, entry, out->low) > 0 &&
                         mini_order_compare(sample.order, entry, out->high) < 0;
  }
  return MINI_OK;
}

/* Not for floats, whose NaNs have to be counted by key. */
static void find_ends(const mini_view *keys, sieve *out) {
  const mini_view *entries = keys->children;
  mini_order order = mini_order_of(keys->field);
  out->has_ends =
      keys->field->kind == MINI_KIND_DICTIONARY && order.kind != MINI_ORDER_NONE &&
      order.kind != MINI_ORDER_FLOAT && entries->length > 0 &&
      entries->length <= mini_min(MOST_ENTRIES_WITH_ENDS, keys->length / FEWEST_INDICES_PER_ITEM);
  for (uint64_t i = 1; out->has_ends && i < entries->length; i++) {
    mini_bytes entry = comparable(order, entries, i);
    if (mini_order_compare(order, entry, comparable(order, entries, out->ends[0])) < 0)
      out->ends[0] = i;
    if (mini_order_compare(order, entry, comparable(order, entries, out->ends[1])) > 0)
      out->ends[1] = i;
  }
}

mini_status mini_zones_append(mini_context *context, const mini_rope *values, mini_buffer *zones) {
  const mini_view *first = &mini_rope_strand(values, 0)->values; /* keys have no other */
  sieve keys = {.inner = mini_buffer_empty(context)};
  find_ends(first, &keys);
  mini_status status = make_sieve(first, &keys);
  mini_array *spare = NULL;
  for (uint64_t start = 0; status == MINI_OK && start < values->length; start += MINI_ZONE_VALUES) {
    mini_range slots = {start, mini_min(start + MINI_ZONE_VALUES, values->length)};
    mini_view zone;
    status = mini_rope_window(context, values, slots, &spare, &zone);
    if (status == MINI_OK) status = append_zone(context->cpu, zone, &keys, zones);
  }
  mini_array_free(spare);
  mini_buffer_free(&keys.inner);
  return status;
}

/* The indices are taken for the keys of an Arrow dictionary. */
mini_status mini_zones_append_indexed(mini_context *context, const mini_rope *values,
                                      const mini_view *items, const uint8_t *indices, size_t width,
                                      mini_buffer *zones) {
  const mini_view *first = &mini_rope_strand(values, 0)->values;
  mini_order order = mini_order_of(values->field);
  bool quick = order.kind != MINI_ORDER_BYTES && order.width <= 8; /* as quick as the indices */
  if (quick || items->length > values->length / FEWEST_INDICES_PER_ITEM ||
      (first->validity && first->offset))
    return mini_zones_append(context, values, zones);
  mini_field entries_field = *values->field;
  mini_field field = {.kind = MINI_KIND_DICTIONARY,
                      .width = (uint32_t)width,
                      .child_count = 1,
                      .children = &entries_field};
  mini_view entries = *items;
  mini_view keys = {.field = &field,
                    .length = values->length,
                    .validity = first->validity,
                    .data = indices,
                    .children = &entries};
  mini_rope all = mini_rope_of(&keys);
  return mini_zones_append(context, &all, zones);
}
