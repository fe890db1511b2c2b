/* Each line of /proc/self/cgroup is "id:controllers:/path". Version 2 has one line with no
 * controllers, and keeps "quota period" in cpu.max. Version 1 has a line that lists "cpu", and a
 * file for each number. A group is bound by the quotas of all above it too. Walking up also finds
 * the quota in a container that sees its own group mounted at the top, whatever the path says. */
#define _POSIX_C_SOURCE 200809L
#include "base/cpu_quota.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LIST_BYTES = 4096, PATH_BYTES = 1024, NUMBERS_BYTES = 64 };

/* What cannot be read is empty. Not by stdio, which allocates. */
static void read_text(const char *path, char *text, size_t room) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t got = fd < 0 ? 0 : read(fd, text, room - 1);
  text[got < 0 ? 0 : got] = '\0';
  if (fd >= 0) (void)close(fd);
}

/* The number at `position` in a group's file; not positive for "max", -1 or a missing file. */
static long long read_number(const char *hierarchy, const char *group, const char *name,
                             int position) {
  char path[PATH_BYTES];
  char text[NUMBERS_BYTES];
  if (snprintf(path, sizeof path, "%s%s/%s", hierarchy, group, name) >= PATH_BYTES) return 0;
  read_text(path, text, sizeof text);
  char *rest = text;
  long long number = strtoll(rest, &rest, 10);
  return position == 0 ? number : strtoll(rest, NULL, 10);
}

/* Cuts `group` down as it goes. */
static uint64_t least_quota(const char *hierarchy, char *group, bool version_2) {
  uint64_t least = UINT32_MAX;
  for (;;) {
    long long quota = read_number(hierarchy, group, version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota > 0) {
      long long period = version_2 ? read_number(hierarchy, group, "cpu.max", 1)
                                   : read_number(hierarchy, group, "cpu.cfs_period_us", 0);
      if (period > 0) least = mini_min(least, (uint64_t)((quota - 1) / period + 1));
    }
    char *slash = strrchr(group, '/');
    if (!slash) return least;
    *slash = '\0';
  }
}

static bool lists_cpu(char *controllers) {
  char *rest = NULL;
  for (char *name = strtok_r(controllers, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
    if (strcmp(name, "cpu") == 0) return true;
  }
  return false;
}

uint32_t mini_cpu_quota(const char *groups, const char *mounts) {
  char list[LIST_BYTES];
  read_text(groups, list, sizeof list);
  uint64_t least = UINT32_MAX;
  char *rest = NULL;
  for (char *line = strtok_r(list, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    char *controllers = strchr(line, ':');
    char *group = controllers ? strchr(++controllers, ':') : NULL;
    if (!group) continue;
    *group++ = '\0';
    bool version_2 = controllers[0] == '\0';
    if (!version_2 && !lists_cpu(controllers)) continue;
    char hierarchy[PATH_BYTES];
    (void)snprintf(hierarchy, sizeof hierarchy, "%s%s", mounts, version_2 ? "" : "/cpu");
    least = mini_min(least, least_quota(hierarchy, group, version_2));
  }
  return (uint32_t)least;
}
