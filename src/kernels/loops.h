/* The loops that every instruction set shares. Its file defines these, and then includes this:
 *   KERNEL_TARGET               the attributes of every function
 *   VECTOR_BYTES                the size of a register
 *   SHIFT_UP, SHIFT_DOWN        (vector, count) shift each 64-bit word by 0 to 63 bits
 *   ABOVE(bytes, most)          a vector that is not zero where a byte is above `most`
 *   ANY_HIGH_BIT(bytes)         whether any byte of a vector has its top bit set
 *   EXTRACT_BITS(word, keep)    the bits of `word` at which `keep` is set, packed together
 *   DEPOSIT_BITS(word, places)  the reverse
 * Its table also needs the kernels that are named in OWN_KERNELS. */
#include "base/bits.h"
#include "kernels/kernels.h"

#define KERNEL KERNEL_TARGET static
#define KERNEL_INLINE KERNEL_TARGET MINI_INLINE
#define UNROLLED _Pragma("GCC unroll 8")

typedef uint64_t vector __attribute__((vector_size(VECTOR_BYTES)));

#include "kernels/bitpack_loops.h"
#include "kernels/bounds_loops.h"
#include "kernels/mask_loops.h"
#include "kernels/pick_loops.h"
#include "kernels/symbol_loops.h"
#include "kernels/utf8_loops.h"
#include "kernels/word_loops.h"

/* The members of a table that these loops fill. */
// clang-format off
#define SHARED_KERNELS \
  .pack = {pack8, pack16, pack32, pack64}, \
  .unpack = {unpack8, unpack16, unpack32, unpack64}, \
  .count = count_words, \
  .extremes = extremes, \
  .any = any, \
  .largest = largest, \
  .mark_changes = mark_changes, \
  .fill_runs = fill_runs, \
  .sum_bytes = sum_bytes, \
  .widen = widen, \
  .narrow = narrow, \
  .split = split, \
  .unsplit = unsplit, \
  .ordered = ordered, \
  .rebase = rebase, \
  .lengths = lengths, \
  .ramp = ramp, \
  .planes_at_most = planes_at_most, \
  .mask_count = mask_count, \
  .mask_select = mask_select, \
  .mask_compress = mask_compress, \
  .mask_expand = mask_expand, \
  .mask_positions = mask_positions, \
  .gather_fixed = gather_fixed, \
  .gather_strings = gather_strings, \
  .make_views = make_views, \
  .key_extremes = key_extremes, \
  .screen_strings = screen_strings, \
  .classify_text = classify_text

#define OWN_KERNELS \
  .levels_at_most = levels_at_most, \
  .levels_with_bit = levels_with_bit, \
  .compact = compact, \
  .in_range = in_range, \
  .look_up_bits = look_up_bits

/* Shared loops that a table may replace by its own. */
#define PLAIN_KERNELS \
  .mask_offsets = mask_offsets, \
  .expand_symbols = expand_symbols
// clang-format on
