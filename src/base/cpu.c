#define _GNU_SOURCE /* sched_getaffinity */
#include "base/cpu.h"

#include <sched.h>
#include <unistd.h>
#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

#include "base/cpu_quota.h"

uint32_t mini_cpu_features(void) {
  uint32_t features = 0;
#if MINI_X86_64
  /* The compiler's runtime remembers these; CPUID itself traps in a virtual machine. */
  __builtin_cpu_init();
#define HAS(feature) __builtin_cpu_supports(feature)
  if (!(HAS("sse4.2") && HAS("pclmul"))) return features;
  features |= MINI_CPU_CRC32C;
  if (!(HAS("avx2") && HAS("bmi") && HAS("bmi2") && HAS("popcnt"))) return features;
  features |= MINI_CPU_AVX2;
  if (!HAS("vpclmulqdq")) return features;
  features |= MINI_CPU_WIDE_CLMUL;
  if (HAS("avx512f") && HAS("avx512bw") && HAS("avx512dq") && HAS("avx512vl") &&
      HAS("avx512vbmi") && HAS("avx512vbmi2") && HAS("avx512vpopcntdq")) {
    features |= MINI_CPU_AVX512;
  }
#elif defined(__ARM_FEATURE_CRC32)
  features |= MINI_CPU_CRC32C;
#elif defined(__aarch64__) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_CRC32) features |= MINI_CPU_CRC32C;
#endif
  return features;
}

static uint32_t allowed_cpus(void) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (uint32_t)CPU_COUNT(&allowed);
#endif
  long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (uint32_t)online : 1;
}

uint32_t mini_cpu_count(void) {
  return (uint32_t)mini_min(allowed_cpus(), mini_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
}
