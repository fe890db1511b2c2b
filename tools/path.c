#define _XOPEN_SOURCE 700
#include "path.h"

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "command.h"

static char *joined(const char *first, const char *second) {
  size_t size = strlen(first) + strlen(second) + 1;
  char *both = resize(NULL, size, 1);
  (void)snprintf(both, size, "%s%s", first, second);
  return both;
}

/* A name that belongs to no user stays as it is, as in a shell. */
static char *expand_home(const char *path) {
  if (path[0] != '~') return joined(path, "");
  size_t end = strcspn(path, "/");
  const char *home = end == 1 ? getenv("HOME") : NULL;
  if (!home) {
    char *name = joined(path, "");
    name[end] = '\0';
    const struct passwd *user = end == 1 ? getpwuid(getuid()) : getpwnam(name + 1);
    free(name);
    if (user) home = user->pw_dir;
  }
  return home ? joined(home, path + end) : joined(path, "");
}

/* In place. %00 stays, since it would cut the path short. */
static char *decode_percents(char *path) {
  char *to = path;
  for (const char *from = path; *from; from++) {
    *to++ = *from;
    if (*from != '%' || !isxdigit((unsigned char)from[1]) || !isxdigit((unsigned char)from[2])) {
      continue;
    }
    long byte = strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
    if (byte == 0) continue;
    to[-1] = (char)byte;
    from += 2;
  }
  *to = '\0';
  return path;
}

char *resolve_path(const char *typed) {
  if (strncasecmp(typed, "file:/", 6) != 0) return expand_home(typed);
  const char *path = typed + strlen("file:");
  if (strncasecmp(path, "//localhost/", 12) == 0) {
    path += strlen("//localhost");
  } else if (path[1] == '/') {
    path += 2;
    if (path[0] != '/' && path[0] != '~' && strncmp(path, "./", 2) != 0 && strchr(path, '/')) {
      report("%s names a host; a local file is file:///folder/name, or a plain path", typed);
      return NULL;
    }
  }
  char *decoded = decode_percents(joined(path, ""));
  char *expanded = expand_home(decoded);
  free(decoded);
  return expanded;
}

bool holds_other_format(const char *path) {
  struct stat found;
  if (stat(path, &found) != 0 || !S_ISREG(found.st_mode) || found.st_size == 0) return false;
  FILE *file = fopen(path, "rb");
  if (!file) return true;
  char magic[4];
  bool is_lance = fseek(file, -4, SEEK_END) == 0 && fread(magic, 1, 4, file) == 4 &&
                  memcmp(magic, "LANC", 4) == 0;
  (void)fclose(file);
  return !is_lance;
}
