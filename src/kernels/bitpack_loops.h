/* Bit-packing in the layout of FastLanes (Afroozeh and Boncz, 2023). Part of loops.h.
 *
 * A group of 1024 values of T bits is T rows of 128 bytes; packed to W bits it is W stripes of 128
 * bytes. Each T-bit lane of the stripes is a stream of its own, low bit first, in which row r has
 * bits [r * W, (r + 1) * W). All lanes of a row therefore shift alike, and 64-bit shifts serve
 * every T, given masks that drop what crosses over from the next lane. */

enum { STRIPE_BYTES = 128, STRIPE_VECTORS = STRIPE_BYTES / VECTOR_BYTES };

/* Reverses three bits, so it is its own inverse. */
static const uint8_t row_order[8] = {0, 4, 2, 6, 1, 5, 3, 7};

KERNEL_INLINE vector load_vector(const uint8_t *stripe, size_t i) {
  vector value;
  memcpy(&value, stripe + i * VECTOR_BYTES, sizeof value);
  return value;
}

KERNEL_INLINE void store_vector(uint8_t *stripe, size_t i, vector value) {
  memcpy(stripe + i * VECTOR_BYTES, &value, sizeof value);
}

/* The low `bits` bits of every lane; `bits` is below `width`. */
KERNEL_INLINE uint64_t partial_mask(size_t bits, size_t width) {
  uint64_t ones = UINT64_MAX / mini_low_bits(width);
  return (ones << bits) - ones;
}

/* Where a row lies in the unpacked values, in bytes. */
KERNEL_INLINE size_t row_start(size_t row, size_t width) {
  return (16 * (size_t)row_order[row / 8] + 128 * (row % 8)) * (width / 8);
}

/* Rows are scattered over a group, which defeats the CPU's own prefetching. So each row asks for
 * its share of the memory behind the group, where the next group is likely to lie. */
KERNEL_INLINE void prefetch_next_group(const uint8_t *values, size_t row, size_t width) {
  uintptr_t share = (uintptr_t)values + (width + row) * STRIPE_BYTES;
  /* NOLINTBEGIN(performance-no-int-to-ptr): the address may lie outside any object */
  __builtin_prefetch((const void *)share);
  __builtin_prefetch((const void *)(share + STRIPE_BYTES / 2));
  /* NOLINTEND(performance-no-int-to-ptr) */
}

/* The stripe that is being read or written, which stays in registers. */
typedef struct stream {
  vector stripe[STRIPE_VECTORS];
  size_t held; /* the low bits of each lane that count */
  size_t bits;
  uint64_t mask; /* the low `bits` of each lane */
} stream;

KERNEL_INLINE stream open_stream(size_t bits, size_t width) {
  return (stream){.bits = bits, .mask = bits == width ? UINT64_MAX : partial_mask(bits, width)};
}

/* Gives the next stripe that is unread. */
KERNEL_INLINE const uint8_t *unpack_row(stream *s, const uint8_t *packed, uint8_t *row,
                                        size_t width) {
  if (s->bits <= s->held) {
    UNROLLED for (size_t i = 0; i < STRIPE_VECTORS; i++) {
      store_vector(row, i, s->stripe[i] & s->mask);
      s->stripe[i] = SHIFT_DOWN(s->stripe[i], s->bits);
    }
    s->held -= s->bits;
    return packed;
  }
  uint64_t low_mask = partial_mask(s->held, width);
  uint64_t high_mask = s->mask & ~low_mask;
  size_t missing = s->bits - s->held;
  UNROLLED for (size_t i = 0; i < STRIPE_VECTORS; i++) {
    vector next = load_vector(packed, i);
    store_vector(row, i, (s->stripe[i] & low_mask) | (SHIFT_UP(next, s->held) & high_mask));
    s->stripe[i] = SHIFT_DOWN(next, missing % 64); /* at 64 nothing is held */
  }
  s->held = width - missing;
  return packed + STRIPE_BYTES;
}

KERNEL_INLINE void unpack_group(const uint8_t *packed, size_t bits, uint8_t *values, size_t width) {
  stream s = open_stream(bits, width);
  for (size_t first = 0; first < width; first += 8) {
    UNROLLED for (size_t row = 0; row < 8; row++) {
      prefetch_next_group(values, first + row, width);
      uint8_t *to = values + row_start(first, width) + row_start(row, width);
      packed = unpack_row(&s, packed, to, width);
    }
  }
}

/* Gives the next stripe that is unwritten. */
KERNEL_INLINE uint8_t *pack_row(stream *s, const uint8_t *row, uint8_t *packed, size_t width) {
  size_t room = width - s->held;
  if (s->bits < room) {
    UNROLLED for (size_t i = 0; i < STRIPE_VECTORS; i++) {
      s->stripe[i] |= SHIFT_UP(load_vector(row, i) & s->mask, s->held);
    }
    s->held += s->bits;
    return packed;
  }
  uint64_t low_mask = s->held ? partial_mask(room, width) : UINT64_MAX;
  uint64_t high_mask = s->mask & ~low_mask;
  UNROLLED for (size_t i = 0; i < STRIPE_VECTORS; i++) {
    vector lanes = load_vector(row, i);
    store_vector(packed, i, s->stripe[i] | SHIFT_UP(lanes & low_mask, s->held));
    s->stripe[i] = SHIFT_DOWN(lanes & high_mask, room % 64); /* at 64 the mask is empty */
  }
  s->held = s->bits - room;
  return packed + STRIPE_BYTES;
}

KERNEL_INLINE void pack_group(const uint8_t *values, size_t bits, uint8_t *packed, size_t width) {
  stream s = open_stream(bits, width);
  for (size_t row = 0; row < width; row++) {
    packed = pack_row(&s, values + row_start(row, width), packed, width);
  }
}

#define DEFINE_BITPACKING(width)                                                     \
  KERNEL void pack##width(const uint8_t *values, unsigned bits, uint8_t *packed) {   \
    pack_group(values, bits, packed, width);                                         \
  }                                                                                  \
  KERNEL void unpack##width(const uint8_t *packed, unsigned bits, uint8_t *values) { \
    unpack_group(packed, bits, values, width);                                       \
  }
DEFINE_BITPACKING(8)
DEFINE_BITPACKING(16)
DEFINE_BITPACKING(32)
DEFINE_BITPACKING(64)
