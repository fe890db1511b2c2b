/* Optional instructions. A context holds a mask of these, and code picks a path by it. */
#ifndef MINI_BASE_CPU_H
#define MINI_BASE_CPU_H

#include "base/common.h"

enum {
  MINI_CPU_AVX2 = 1,  /* along with BMI1, BMI2 and POPCNT */
  MINI_CPU_CRC32C = 2 /* SSE 4.2 with PCLMUL, or the CRC extension of AArch64 */
};

#if defined(__x86_64__)
#define MINI_X86_64 1
#define MINI_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define MINI_X86_64 0
#endif

uint32_t mini_cpu_features(void);

#endif
