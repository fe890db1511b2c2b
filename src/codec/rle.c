#include "codec/rle.h"

#include "base/cursor.h"

/* Writes the runs that end at the flagged ones of `count` words, and gives their number. The first
 * word is number `first`, and `*begun` is where the open run began. */
MINI_INLINE size_t put_runs(const uint8_t *words, const uint64_t *flags, size_t count, size_t width,
                            uint64_t first, uint64_t *begun, uint8_t *values, uint8_t *lengths) {
  size_t runs = 0;
  uint64_t start = *begun;
  for (size_t base = 0; base < count; base += 64) {
    for (uint64_t ends = flags[base / 64]; ends; ends &= ends - 1) {
      size_t last = base + (size_t)__builtin_ctzll(ends);
      uint64_t word = mini_load_uint(words + last * width, width);
      uint64_t length = first + last + 1 - start;
      start += length;
      for (; MINI_UNLIKELY(length > MINI_LONGEST_RUN); length -= MINI_LONGEST_RUN) {
        mini_store_uint(values + runs * width, width, word);
        lengths[runs++] = MINI_LONGEST_RUN;
      }
      mini_store_uint(values + runs * width, width, word);
      lengths[runs++] = (uint8_t)length;
    }
  }
  *begun = start;
  return runs;
}

mini_status mini_rle_encode(mini_workspace *work, const uint8_t *words, uint64_t count,
                            size_t width, mini_buffer *out, mini_bytes *lengths) {
  const mini_kernels *loops = work->kernels;
  mini_buffer *counted = &work->scratch[MINI_SCRATCH_RUNS];
  MINI_TRY(mini_buffer_reset(counted, 0));
  uint64_t begun = 0;
  for (uint64_t done = 0; done < count; done += MINI_GROUP) {
    uint8_t flags[MINI_GROUP + MINI_SLACK];
    size_t step = mini_min(count - done, MINI_GROUP);
    bool last = done + step == count;
    const uint8_t *group = words + done * width;
    loops->mark_changes(group, step - last, width, flags);
    if (last) flags[step - 1] = 1;
    uint64_t ends[MINI_GROUP / 64];
    loops->in_range(flags, step, 1, 1, 0, ends);
    uint64_t most = step + (done - begun) / MINI_LONGEST_RUN + 1;
    MINI_TRY(mini_buffer_reserve(out, most * width));
    MINI_TRY(mini_buffer_reserve(counted, most));
    size_t runs;
    MINI_FOR_WIDTH(width, runs = put_runs(group, ends, step, W, done, &begun, mini_buffer_end(out),
                                          mini_buffer_end(counted)));
    out->size += runs * width;
    counted->size += runs;
  }
  *lengths = mini_buffer_bytes(counted);
  return MINI_OK;
}

mini_status mini_rle_encode_block(mini_workspace *work, const uint8_t *words, uint64_t count,
                                  size_t width, mini_buffer *out) {
  uint64_t header = out->size;
  mini_bytes lengths;
  MINI_TRY(mini_buffer_append_zeros(out, sizeof(uint64_t)));
  MINI_TRY(mini_rle_encode(work, words, count, width, out, &lengths));
  mini_store64(out->data + header, lengths.size * width);
  return mini_buffer_append(out, lengths.data, lengths.size);
}

static mini_status check_runs(const mini_workspace *work, mini_bytes words, mini_bytes lengths,
                              uint64_t count, size_t width, bool exact) {
  if (words.size != mini_mul(lengths.size, width)) {
    return mini_wrong_size(work->err, "a run-length", words.size, lengths.size,
                           mini_mul(lengths.size, width));
  }
  uint64_t total = work->kernels->sum_bytes(lengths.data, lengths.size);
  if (total == count || (total > count && !exact)) return MINI_OK;
  return mini_fail(work->err, MINI_CORRUPT, "runs add up to %" PRIu64 " values, not %" PRIu64,
                   total, count);
}

mini_status mini_rle_check(const mini_workspace *work, mini_bytes words, mini_bytes lengths,
                           uint64_t count, size_t width) {
  return check_runs(work, words, lengths, count, width, false);
}

mini_status mini_rle_open_block(const mini_workspace *work, mini_bytes block, uint64_t count,
                                size_t width, mini_runs *out) {
  uint64_t size;
  mini_bytes words;
  if (!mini_cursor_uint(&block, sizeof size, &size) || !mini_cursor_bytes(&block, size, &words)) {
    return mini_fail(work->err, MINI_CORRUPT, "a run-length block ends inside its values");
  }
  *out = (mini_runs){.words = words.data, .lengths = block, .width = width};
  return check_runs(work, words, block, count, width, true);
}

static inline uint64_t sum_of_eight(const uint8_t *bytes) {
  uint64_t word = mini_load64(bytes);
  uint64_t pairs = (word & 0x00ff00ff00ff00ff) + (word >> 8 & 0x00ff00ff00ff00ff);
  return pairs * 0x0001000100010001 >> 48;
}

/* Moves on to the run that holds word `wanted`. */
static void seek(mini_runs *runs, uint64_t wanted) {
  const uint8_t *lengths = runs->lengths.data;
  uint64_t run = runs->run;
  uint64_t position = runs->position;
  for (; runs->lengths.size - run >= 8; run += 8) {
    uint64_t next = position + sum_of_eight(lengths + run);
    if (next > wanted) break;
    position = next;
  }
  while (position + lengths[run] <= wanted) position += lengths[run++];
  runs->run = run;
  runs->position = position;
}

void mini_rle_decode(const mini_workspace *work, mini_runs *runs, uint64_t start, uint64_t count,
                     uint8_t *out) {
  const mini_kernels *loops = work->kernels;
  size_t width = runs->width;
  seek(runs, start);
  uint64_t first = runs->run;
  uint8_t head = (uint8_t)mini_min(count, runs->position + runs->lengths.data[first] - start);
  loops->fill_runs(runs->words + first * width, &head, 1, width, out);
  if (head == count) return;

  seek(runs, start + count - 1);
  loops->fill_runs(runs->words + (first + 1) * width, runs->lengths.data + first + 1,
                   runs->run - first - 1, width, out + head * width);
  uint8_t tail = (uint8_t)(start + count - runs->position);
  loops->fill_runs(runs->words + runs->run * width, &tail, 1, width, out + (count - tail) * width);
}
