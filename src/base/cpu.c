#define _GNU_SOURCE /* sched_getaffinity */
#include "base/cpu.h"

#include <sched.h>
#include <unistd.h>
#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

uint32_t mini_cpu_features(void) {
  uint32_t features = 0;
#if MINI_X86_64
  /* The compiler's runtime remembers these; CPUID itself traps in a virtual machine. */
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
      __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt")) {
    features |= MINI_CPU_AVX2;
  }
  if (__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul")) {
    features |= MINI_CPU_CRC32C;
  }
#elif defined(__ARM_FEATURE_CRC32)
  features |= MINI_CPU_CRC32C;
#elif defined(__aarch64__) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_CRC32) features |= MINI_CPU_CRC32C;
#endif
  return features;
}

uint32_t mini_cpu_count(void) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (uint32_t)CPU_COUNT(&allowed);
#endif
  long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (uint32_t)online : 1;
}
