/* Makes the zones of a run of values. */
#include "stats/extremes.h"
#include "stats/statistics.h"

enum { RECENT_KEYS = 1024, FEWEST_MARKED_ENTRIES = 128, MOST_MARKED_ENTRIES = 32768 };

/* A zone, with room for bounds that are not bytes of the values themselves. */
typedef struct draft {
  mini_order order;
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
  for (uint64_t slot = 0; slot < values->length; slot += 64) {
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

/* Takes in one value of any ordered type. Gives false for a NaN, which it only counts. */
static bool observe(draft *d, const mini_view *values, uint64_t slot) {
  mini_bytes value = d->order.kind == MINI_ORDER_BOOL
                         ? boolean_bound(mini_bit(values->data, values->offset + slot))
                         : mini_view_bytes(values, slot);
  if (d->order.kind == MINI_ORDER_FLOAT) {
    size_t width = d->order.width;
    if (mini_float_key_is_nan(mini_float_key(mini_load(value.data, width), width), width)) {
      d->zone.nans++;
      return false;
    }
  }
  value.size = mini_min(value.size, MINI_BOUND_BYTES + 1);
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

/* A key that was seen lately is passed over, so a small dictionary's values are looked at once. */
MINI_INLINE void bound_by_keys(draft *d, const mini_view *keys, size_t width) {
  uint64_t recent[RECENT_KEYS];
  memset(recent, 0xff, mini_min(RECENT_KEYS, keys->children->length) * sizeof *recent);
  for (uint64_t slot = 0; slot < keys->length; slot += 64) {
    const uint8_t *block = mini_view_fixed(keys, slot);
    for (uint64_t valid = mini_valid_word(keys, slot); valid; valid &= valid - 1) {
      uint64_t key = mini_load(block + mini_lowest_bit(valid) * width, width);
      if (MINI_LIKELY(recent[key % RECENT_KEYS] == key)) continue;
      if (observe(d, keys->children, key)) recent[key % RECENT_KEYS] = key;
    }
  }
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
      uint64_t key = mini_load(block + mini_lowest_bit(valid) * width, width);
      used[key / 64] |= (uint64_t)1 << key % 64;
    }
  }
  entries.validity = (const uint8_t *)used;
  find_bounds(d, &entries, cpu);
}

MINI_INLINE void bound_by_width(draft *d, const mini_view *keys, size_t width, uint32_t cpu) {
  const mini_view *entries = keys->children;
  /* NaNs have to be counted by key. */
  if (d->order.kind != MINI_ORDER_FLOAT && entries->offset == 0 &&
      entries->length >= FEWEST_MARKED_ENTRIES && entries->length <= MOST_MARKED_ENTRIES) {
    bound_by_entries(d, keys, width, cpu);
  } else {
    bound_by_keys(d, keys, width);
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

static mini_status append_zone(uint32_t cpu, mini_view values, mini_buffer *zones) {
  draft d = {.order = mini_order_of(values.field), .zone.values = values.length};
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

mini_status mini_zones_append(mini_context *context, const mini_view *values, mini_buffer *zones) {
  for (uint64_t start = 0; start < values->length; start += MINI_ZONE_VALUES) {
    uint64_t count = mini_min(MINI_ZONE_VALUES, values->length - start);
    MINI_TRY(append_zone(context->cpu, mini_view_slice(values, start, count), zones));
  }
  return MINI_OK;
}
