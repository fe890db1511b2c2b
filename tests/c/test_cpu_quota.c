/* CPU quotas, from files laid out as Linux lays out its control groups. */
#define _DEFAULT_SOURCE
#include <sys/stat.h>

#include "base/cpu_quota.h"
#include "support/scratch_directory.h"

static void version_2_takes_the_least_on_the_way_up(void **state) {
  (void)state;
  assert_int_equal(mini_cpu_quota("groups", "."), UINT32_MAX);
  assert_int_equal(mkdir("pod", 0700), 0);
  put_file("groups", "0::/pod/unseen\n");
  put_file("pod/cpu.max", "max 100000\n");
  assert_int_equal(mini_cpu_quota("groups", "."), UINT32_MAX);
  put_file("pod/cpu.max", "250000 100000\n");
  assert_int_equal(mini_cpu_quota("groups", "."), 3);
  put_file("cpu.max", "10000 100000\n");
  assert_int_equal(mini_cpu_quota("groups", "."), 1);
  assert_int_equal(unlink("pod/cpu.max"), 0);
}

static void version_1_is_found_by_its_controller(void **state) {
  (void)state;
  assert_int_equal(mkdir("cpu", 0700), 0);
  put_file("cpu/cpu.cfs_quota_us", "200000\n");
  put_file("cpu/cpu.cfs_period_us", "50000\n");
  put_file("groups", "nonsense\n3:cpuset:/\n0::/\n");
  assert_int_equal(mini_cpu_quota("groups", "."), UINT32_MAX);
  put_file("groups", "3:cpuset:/\n2:cpuacct,cpu:/docker/abc\n0::/\n");
  assert_int_equal(mini_cpu_quota("groups", "."), 4);
  put_file("cpu/cpu.cfs_quota_us", "-1\n");
  assert_int_equal(mini_cpu_quota("groups", "."), UINT32_MAX);
  assert_int_equal(unlink("cpu/cpu.cfs_quota_us") | unlink("cpu/cpu.cfs_period_us"), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(version_2_takes_the_least_on_the_way_up),
      SCRATCH_TEST(version_1_is_found_by_its_controller),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
