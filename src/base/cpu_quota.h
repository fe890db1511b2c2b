/* The CPU time that Linux's control groups allow a process, as a container's limit sets it. */
#ifndef MINI_BASE_CPU_QUOTA_H
#define MINI_BASE_CPU_QUOTA_H

#include "base/common.h"

/* In CPUs, rounded up; UINT32_MAX if there is no quota. `groups` is the file that lists the
 * process's groups, and `mounts` the folder that holds their hierarchies. */
uint32_t mini_cpu_quota(const char *groups, const char *mounts);

#endif
