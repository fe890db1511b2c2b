/* Loops that pick values out: by a mask, or by their numbers. Part of loops.h. */

/* Four at a time, overshooting, so that the loop's end is easier to predict. */
KERNEL size_t mask_positions(const uint64_t *mask, size_t words, uint32_t *out) {
  size_t count = 0;
  for (size_t i = 0; i < words; i++) {
    uint64_t word = mask[i];
    uint32_t *at = out + count;
    count += ones(word);
    do {
      UNROLLED for (size_t j = 0; j < 4; j++, word &= word - 1) {
        *at++ = (uint32_t)(64 * i) + (uint32_t)__builtin_ctzll(word | (uint64_t)1 << 63);
      }
    } while (word);
  }
  return count;
}

/* `size` is a constant. Left to itself, a compiler may copy in halves of its registers. */
KERNEL_INLINE void copy_whole(uint8_t *out, const uint8_t *from, size_t size) {
  if (size % VECTOR_BYTES) {
    memcpy(out, from, size);
    return;
  }
  UNROLLED for (size_t i = 0; i < size / VECTOR_BYTES; i++) {
    store_vector(out, i, load_vector(from, i));
  }
}

/* Each copy moves `copied` bytes, a constant that is at least `width`; slack takes the excess. */
KERNEL_INLINE void gather_each(const uint8_t *restrict items, const uint32_t *restrict numbers,
                               size_t count, size_t width, size_t copied, uint8_t *restrict out) {
  size_t step = copied <= 8 ? 8 : copied <= 16 ? 4 : 2; /* at most a cache line, or two items */
  size_t i = 0;
  for (; count - i >= step; i += step) {
    mini_prefetch_output(out + i * width);
    UNROLLED for (size_t j = 0; j < step; j++) {
      memcpy(out + (i + j) * width, items + numbers[i + j] * width, copied);
    }
  }
  for (; i < count; i++) memcpy(out + i * width, items + numbers[i] * width, copied);
}

KERNEL void gather_fixed(const uint8_t *items, const uint32_t *numbers, size_t count, size_t width,
                         uint8_t *out) {
  switch (width) {
    case 1: gather_each(items, numbers, count, 1, 1, out); return;
    case 2: gather_each(items, numbers, count, 2, 2, out); return;
    case 3: gather_each(items, numbers, count, 3, 4, out); return;
    case 4: gather_each(items, numbers, count, 4, 4, out); return;
    case 8: gather_each(items, numbers, count, 8, 8, out); return;
    case 16: gather_each(items, numbers, count, 16, 16, out); return;
    default: break;
  }
  if (width < 8) {
    gather_each(items, numbers, count, width, 8, out);
  } else if (width < 16) {
    gather_each(items, numbers, count, width, 16, out);
  } else if (width <= 32) {
    gather_each(items, numbers, count, width, 32, out);
  } else {
    gather_each(items, numbers, count, width, width, out);
  }
}

/* Copies string `i` of the job, `step` bytes at a time; if `once`, it is no longer than that. */
KERNEL_INLINE void gather_string(mini_string_gather *job, size_t i, size_t width, size_t step,
                                 bool once) {
  const uint8_t *offsets = job->offsets + job->numbers[i] * width;
  uint64_t start = mini_load_uint(offsets, width);
  uint64_t length = mini_load_uint(offsets + width, width) - start;
  uint8_t *out = job->data + job->size;
  copy_whole(out, job->bytes + start, step);
  for (uint64_t done = step; !once && done < length; done += step) {
    mini_prefetch_output(out + done);
    copy_whole(out + done, job->bytes + start + done, step);
  }
  job->size += length;
  mini_store_uint(job->ends + i * width, width, job->size);
}

KERNEL_INLINE uint64_t gather_in_steps(const mini_string_gather *given, size_t width, size_t step,
                                       bool once) {
  enum { AT_ONCE = 4 };
  mini_string_gather job = *given; /* which no store can change, so it stays in registers */
  size_t i = 0;
  for (; job.count - i >= AT_ONCE; i += AT_ONCE) {
    mini_prefetch_output(job.data + job.size);
    mini_prefetch_output(job.ends + i * width);
    UNROLLED for (size_t j = 0; j < AT_ONCE; j++) gather_string(&job, i + j, width, step, once);
  }
  for (; i < job.count; i++) gather_string(&job, i, width, step, once);
  return job.size;
}

KERNEL_INLINE uint64_t gather_of_width(const mini_string_gather *job, size_t width) {
  if (job->longest <= 16) return gather_in_steps(job, width, 16, true);
  if (job->longest <= 32) return gather_in_steps(job, width, 32, true);
  return gather_in_steps(job, width, VECTOR_BYTES == 64 ? 64 : 32, false);
}

KERNEL uint64_t gather_strings(const mini_string_gather *job) {
  return job->width == 4 ? gather_of_width(job, 4) : gather_of_width(job, 8);
}

/* No branch depends on a length: a table gives the bytes of a view that the string fills. */
KERNEL_INLINE bool views_of_width(const uint8_t *restrict offsets, const uint8_t *restrict bytes,
                                  size_t count, uint32_t buffer, uint8_t *restrict views,
                                  size_t width) {
  enum { INLINE_BYTES = 12 };
  static const uint8_t filled[2 * INLINE_BYTES] = {255, 255, 255, 255, 255, 255,
                                                   255, 255, 255, 255, 255, 255};
  uint64_t any_long = 0;
  for (size_t i = 0; i < count; i++, views += 16) {
    mini_prefetch_output(views);
    uint64_t start = mini_load_uint(offsets + i * width, width);
    uint64_t length = mini_load_uint(offsets + (i + 1) * width, width) - start;
    uint64_t is_long = -(uint64_t)(length > INLINE_BYTES);
    const uint8_t *mask = filled + ((INLINE_BYTES - length) & ~is_long);
    uint64_t head = mini_load32(bytes + start) & mini_load32(mask);
    uint64_t rest = mini_load64(bytes + start + 4) & mini_load64(mask + 4);
    mini_store64(views, length | head << 32);
    mini_store64(views + 8, (rest & ~is_long) | ((buffer | start << 32) & is_long));
    any_long |= is_long;
  }
  return any_long != 0;
}

KERNEL bool make_views(const uint8_t *offsets, const uint8_t *bytes, size_t count, size_t width,
                       uint32_t buffer, uint8_t *views) {
  return width == 4 ? views_of_width(offsets, bytes, count, buffer, views, 4)
                    : views_of_width(offsets, bytes, count, buffer, views, 8);
}
