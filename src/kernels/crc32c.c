/* The functions here work on the raw remainder, which mini_crc32c() inverts on the way in and out.
 */
#include "kernels/crc32c.h"

#if MINI_X86_64
#include <immintrin.h>
#endif

/* ---- Portable -------------------------------------------------------------------------------- */

/* A CRC is linear, so the remainders of a byte's eight bits give those of all 256 bytes. */
#define SPAN2(x, a) (x), (x) ^ (a)
#define SPAN4(x, a, b) SPAN2(x, a), SPAN2((x) ^ (b), a)
#define SPAN8(x, a, b, c) SPAN4(x, a, b), SPAN4((x) ^ (c), a, b)
#define SPAN16(x, a, b, c, d) SPAN8(x, a, b, c), SPAN8((x) ^ (d), a, b, c)
#define SPAN32(x, a, b, c, d, e) SPAN16(x, a, b, c, d), SPAN16((x) ^ (e), a, b, c, d)
#define SPAN64(x, a, b, c, d, e, f) SPAN32(x, a, b, c, d, e), SPAN32((x) ^ (f), a, b, c, d, e)
#define SPAN128(x, a, b, c, d, e, f, g) \
  SPAN64(x, a, b, c, d, e, f), SPAN64((x) ^ (g), a, b, c, d, e, f)
#define SPAN256(x, a, b, c, d, e, f, g, h) \
  SPAN128(x, a, b, c, d, e, f, g), SPAN128((x) ^ (h), a, b, c, d, e, f, g)

/* remainders[k][b] is that of byte b followed by k zero bytes. */
static const uint32_t remainders[8][256] = {
    {SPAN256(0, 0xf26b8303U, 0xe13b70f7U, 0xc79a971fU, 0x8ad958cfU, 0x105ec76fU, 0x20bd8edeU,
             0x417b1dbcU, 0x82f63b78U)},
    {SPAN256(0, 0x13a29877U, 0x274530eeU, 0x4e8a61dcU, 0x9d14c3b8U, 0x3fc5f181U, 0x7f8be302U,
             0xff17c604U, 0xfbc3faf9U)},
    {SPAN256(0, 0xa541927eU, 0x4f6f520dU, 0x9edea41aU, 0x38513ec5U, 0x70a27d8aU, 0xe144fb14U,
             0xc76580d9U, 0x8b277743U)},
    {SPAN256(0, 0xdd45aab8U, 0xbf672381U, 0x7b2231f3U, 0xf64463e6U, 0xe964b13dU, 0xd725148bU,
             0xaba65fe7U, 0x52a0c93fU)},
    {SPAN256(0, 0x38116facU, 0x7022df58U, 0xe045beb0U, 0xc5670b91U, 0x8f2261d3U, 0x1ba8b557U,
             0x37516aaeU, 0x6ea2d55cU)},
    {SPAN256(0, 0xef306b19U, 0xdb8ca0c3U, 0xb2f53777U, 0x6006181fU, 0xc00c303eU, 0x85f4168dU,
             0x0e045bebU, 0x1c08b7d6U)},
    {SPAN256(0, 0x68032cc8U, 0xd0065990U, 0xa5e0c5d1U, 0x4e2dfd53U, 0x9c5bfaa6U, 0x3d5b83bdU,
             0x7ab7077aU, 0xf56e0ef4U)},
    {SPAN256(0, 0x493c7d27U, 0x9278fa4eU, 0x211d826dU, 0x423b04daU, 0x847609b4U, 0x0d006599U,
             0x1a00cb32U, 0x34019664U)},
};

uint32_t mini_crc32c_by_tables(uint32_t crc, const uint8_t *at, size_t size) {
  for (; size >= 8; at += 8, size -= 8) {
    uint32_t first = mini_load32(at) ^ crc;
    crc = remainders[0][at[7]] ^ remainders[1][at[6]] ^ remainders[2][at[5]] ^
          remainders[3][at[4]] ^ remainders[4][first >> 24] ^ remainders[5][(first >> 16) & 0xff] ^
          remainders[6][(first >> 8) & 0xff] ^ remainders[7][first & 0xff];
  }
  for (size_t i = 0; i < size; i++) crc = (crc >> 8) ^ remainders[0][(crc ^ at[i]) & 0xff];
  return crc;
}

/* ---- With the CPU's instructions ------------------------------------------------------------- */

#if MINI_X86_64
#define CRC_OF_8_BYTES _mm_crc32_u64
#define CRC_OF_4_BYTES _mm_crc32_u32
#define CRC_OF_1_BYTE _mm_crc32_u8
#elif defined(__aarch64__) && defined(__clang__)
/* Builtins, because older releases of <arm_acle.h> hide these unless a flag enables them. */
#define CRC_OF_8_BYTES __builtin_arm_crc32cd
#define CRC_OF_4_BYTES __builtin_arm_crc32cw
#define CRC_OF_1_BYTE __builtin_arm_crc32cb
#elif defined(__aarch64__)
#include <arm_acle.h>
#define CRC_OF_8_BYTES __crc32cd
#define CRC_OF_4_BYTES __crc32cw
#define CRC_OF_1_BYTE __crc32cb
#endif

#ifdef MINI_TARGET_CRC
MINI_TARGET_CRC static uint32_t crc_one_stream(uint32_t crc, const uint8_t *at, size_t size) {
  for (; size >= 8; at += 8, size -= 8) crc = (uint32_t)CRC_OF_8_BYTES(crc, mini_load64(at));
  if (size >= 4) crc = CRC_OF_4_BYTES(crc, mini_load32(at));
  for (size_t i = size & 4; i < size; i++) crc = CRC_OF_1_BYTE(crc, at[i]);
  return crc;
}
#endif

#if MINI_X86_64
enum { STEP_BYTES = 16, FEWEST_STEPS = 2, MOST_STEPS = 64 };

/* With n the bits in i + 1 steps, shifts[i] holds x^(n - 33) and x^(2n - 33) modulo the polynomial.
 * The missing 33 come from the carry-less product (1) and from its reduction (32). */
static const uint32_t shifts[MOST_STEPS][2] = {
    {0x493c7d27, 0xba4fc28e}, {0xba4fc28e, 0x9e4addf8}, {0xddc0152b, 0x0715ce53},
    {0x9e4addf8, 0x0d3b6092}, {0x39d3b296, 0x878a92a7}, {0x0715ce53, 0xab7aff2a},
    {0x47db8317, 0x83348832}, {0x0d3b6092, 0xb9e02b86}, {0xc96cfdc0, 0xb6dd949b},
    {0x878a92a7, 0xbac2fd7b}, {0xdaece73e, 0xce7f39f4}, {0xab7aff2a, 0xd270f1a2},
    {0x2162d385, 0x2b3cac5d}, {0x83348832, 0x1b03397f}, {0x299847d5, 0xb3e32c28},
    {0xb9e02b86, 0xdd7e3b0c}, {0x18b33a4e, 0x10746f3c}, {0xb6dd949b, 0x271d9844},
    {0x78d9ccb7, 0x93a5f730}, {0xbac2fd7b, 0x6b749fb2}, {0xa60ce07b, 0xcec3662e},
    {0xce7f39f4, 0xe6fc4e6a}, {0x61d82e56, 0xb0cd4768}, {0xd270f1a2, 0xd7a4825c},
    {0xc619809d, 0x0167d312}, {0x2b3cac5d, 0x26f6a60a}, {0x65863b64, 0x98d8d9cb},
    {0x1b03397f, 0x68bce87a}, {0xebb883bd, 0x6956fc3b}, {0xb3e32c28, 0x3771e98f},
    {0x064f7f26, 0x2178513a}, {0xdd7e3b0c, 0x170076fa}, {0xf285651c, 0x6f345e45},
    {0x10746f3c, 0xff0dba97}, {0xc7a68855, 0xf872e54c}, {0x271d9844, 0x86d8e4d2},
    {0x8e766a0c, 0x5bb8f1bc}, {0x93a5f730, 0xb3af077a}, {0x6cb08e5c, 0xca6ef3ac},
    {0x6b749fb2, 0xdd66cbbb}, {0x1393e203, 0xe9e28eb4}, {0xcec3662e, 0xc9c8b782},
    {0x96c515bb, 0x93e106a4}, {0xe6fc4e6a, 0xd813b325}, {0x8227bb8a, 0x2342001e},
    {0xb0cd4768, 0x6d9a4957}, {0x39c7ff35, 0xd2c3ed1a}, {0xd7a4825c, 0x9ef68d35},
    {0x0ab3844b, 0xf2271e60}, {0x0167d312, 0x2664fd8b}, {0xf6076544, 0x02ee03b2},
    {0x26f6a60a, 0x363bd6b3}, {0xa741c1bf, 0x5fabe670}, {0x98d8d9cb, 0x00bcf5f6},
    {0x49c3cc9c, 0x17f27698}, {0x68bce87a, 0xaa7c7ad5}, {0x57a3d037, 0xded288f8},
    {0x6956fc3b, 0x6d390dec}, {0x42d98888, 0x6353c1cc}, {0x3771e98f, 0xf48642e9},
    {0xb42ae3d9, 0xdd35bc8d}, {0x2178513a, 0x9a5ede41}, {0xe0ac139e, 0x45cddf4e},
    {0x170076fa, 0xa51b6135}};

MINI_TARGET_CRC static __m128i multiply(uint64_t crc, uint32_t shift) {
  return _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)crc), _mm_cvtsi64_si128(shift), 0);
}

MINI_TARGET_CRC static uint32_t reduce(__m128i product) {
  return (uint32_t)_mm_crc32_u64(0, (uint64_t)_mm_cvtsi128_si64(product));
}

/* The sums of three adjacent stretches. */
typedef struct streams {
  uint64_t first;
  uint64_t second;
  uint64_t third;
} streams;

MINI_TARGET_CRC MINI_INLINE void take_step(streams *sums, const uint8_t *at, size_t stretch) {
  for (size_t i = 0; i < STEP_BYTES; i += 8) {
    sums->first = _mm_crc32_u64(sums->first, mini_load64(at + i));
    sums->second = _mm_crc32_u64(sums->second, mini_load64(at + stretch + i));
    sums->third = _mm_crc32_u64(sums->third, mini_load64(at + 2 * stretch + i));
  }
}

MINI_TARGET_CRC MINI_INLINE uint32_t join_streams(streams sums, size_t steps) {
  return (uint32_t)sums.third ^ reduce(_mm_xor_si128(multiply(sums.first, shifts[steps - 1][1]),
                                                     multiply(sums.second, shifts[steps - 1][0])));
}

/* The instruction takes three cycles but can start in every one, so three adjacent stretches are
 * summed at once. The first two sums are then moved past the bytes that follow them. */
MINI_TARGET_CRC uint32_t mini_crc32c_by_instruction(uint32_t crc, const uint8_t *at, size_t size) {
  while (size / 3 / STEP_BYTES >= FEWEST_STEPS) {
    size_t steps = mini_min(size / 3 / STEP_BYTES, MOST_STEPS);
    size_t stretch = steps * STEP_BYTES;
    streams sums = {.first = crc};
    for (const uint8_t *stop = at + stretch; at < stop; at += STEP_BYTES)
      take_step(&sums, at, stretch);
    crc = join_streams(sums, steps);
    at += 2 * stretch;
    size -= 3 * stretch;
  }
  return crc_one_stream(crc, at, size);
}

/* The CRC instruction and the carry-less multiplier are separate units that each take about 8 bytes
 * a cycle. So the first half of a round's bytes is folded, as avx512.c explains, while the second
 * half goes through three streams. A turn of the loop takes a register's bytes of each sixth. */
enum {
  REGISTER_BYTES = 32,
  TURN_BYTES = 6 * REGISTER_BYTES,
  STEPS_A_TURN = REGISTER_BYTES / STEP_BYTES,
  FEWEST_TURNS = 3,
  MOST_TURNS = MOST_STEPS / STEPS_A_TURN
};

MINI_TARGET_WIDE_CLMUL MINI_INLINE __m256i fold(__m256i bytes, uint32_t first, uint32_t second) {
  __m256i factors = _mm256_set_epi64x(second, first, second, first);
  return _mm256_clmulepi64_epi128(bytes, factors, 0x00) ^
         _mm256_clmulepi64_epi128(bytes, factors, 0x11);
}

MINI_TARGET_WIDE_CLMUL static uint32_t fold_and_stream(uint32_t crc, const uint8_t *at,
                                                       size_t turns) {
  size_t stretch = turns * REGISTER_BYTES;
  const uint8_t *streamed = at + 3 * stretch;
  streams sums = {0};
  __m256i carried[3] = {_mm256_set_epi64x(0, 0, 0, crc)};
  for (size_t turn = 1;; turn++) {
    for (size_t i = 0; i < 3; i++, at += REGISTER_BYTES)
      carried[i] ^= _mm256_loadu_si256((const void *)at);
    for (size_t i = 0; i < STEPS_A_TURN; i++, streamed += STEP_BYTES)
      take_step(&sums, streamed, stretch);
    if (turn == turns) break;
    for (size_t i = 0; i < 3; i++) carried[i] = fold(carried[i], 0xc49f4f67, 0x0715ce53);
  }
  __m256i last = fold(carried[0], 0x740eef02, 0x9e4addf8) ^
                 fold(carried[1], 0x3da6d0cb, 0xba4fc28e) ^ carried[2];
  uint64_t folded = 0;
  for (size_t i = 0; i < 4; i++) folded = _mm_crc32_u64(folded, (uint64_t)last[i]);
  size_t steps = turns * STEPS_A_TURN;
  sums.first ^= reduce(multiply(folded, shifts[steps - 1][0]));
  return join_streams(sums, steps);
}

/* The odd bytes go first, since the streams need not wait for them. */
MINI_TARGET_WIDE_CLMUL uint32_t mini_crc32c_by_both(uint32_t crc, const uint8_t *at, size_t size) {
  size_t turns = size / TURN_BYTES;
  if (turns < FEWEST_TURNS) return mini_crc32c_by_instruction(crc, at, size);
  crc = mini_crc32c_by_instruction(crc, at, size % TURN_BYTES);
  at += size % TURN_BYTES;
  for (size_t some; turns > 0; turns -= some, at += some * TURN_BYTES) {
    some = mini_min(turns, MOST_TURNS);
    crc = fold_and_stream(crc, at, some);
  }
  return crc;
}
#elif defined(MINI_TARGET_CRC)
MINI_TARGET_CRC uint32_t mini_crc32c_by_instruction(uint32_t crc, const uint8_t *at, size_t size) {
  return crc_one_stream(crc, at, size);
}
#endif
