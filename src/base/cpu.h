/* Optional instructions. A context holds a mask of these, which picks its table of kernels. Each is
 * reported only along with those before it. */
#ifndef MINI_BASE_CPU_H
#define MINI_BASE_CPU_H

#include "base/common.h"

enum {
  MINI_CPU_CRC32C = 1,     /* SSE 4.2 with PCLMUL, or the CRC extension of AArch64 */
  MINI_CPU_AVX2 = 2,       /* along with BMI1, BMI2 and POPCNT */
  MINI_CPU_WIDE_CLMUL = 4, /* VPCLMULQDQ, as of Zen 3 and Alder Lake */
  /* As of Ice Lake and Zen 4. Earlier CPUs lack the byte instructions, and slow their clocks. */
  MINI_CPU_AVX512 = 8
};

#if defined(__x86_64__)
#define MINI_X86_64 1
#define MINI_AVX2_FEATURES "sse4.2,pclmul,avx2,bmi,bmi2,popcnt"
#define MINI_TARGET_CRC __attribute__((target("sse4.2,pclmul")))
#define MINI_TARGET_AVX2 __attribute__((target(MINI_AVX2_FEATURES)))
#define MINI_TARGET_WIDE_CLMUL __attribute__((target(MINI_AVX2_FEATURES ",vpclmulqdq")))
#define MINI_TARGET_AVX512 \
  __attribute__((target(   \
      MINI_AVX2_FEATURES   \
      ",avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,avx512vpopcntdq,vpclmulqdq")))
#else
#define MINI_X86_64 0
#endif

#if defined(__aarch64__) && defined(__clang__)
#define MINI_TARGET_CRC __attribute__((target("crc")))
#elif defined(__aarch64__)
#define MINI_TARGET_CRC __attribute__((target("+crc")))
#endif

uint32_t mini_cpu_features(void);

#endif
