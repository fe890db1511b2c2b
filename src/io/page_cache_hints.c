#define _GNU_SOURCE /* preadv2 */
#include "io/page_cache_hints.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>

#include "io/descriptor.h"

#ifdef RWF_NOWAIT

/* Linux reads at most its read-ahead size, 128 KiB by default, for one piece of advice. */
enum { ADVICE_BYTES = 128 << 10 };

bool mini_input_has_page_cache(const mini_input *input) {
  return input->source.read == mini_fd_source_read;
}

bool mini_input_read_cached(mini_input *input, mini_requester *requester, mini_read read) {
  int fd = mini_fd_from_state(input->source.state);
  struct iovec vector = {read.into, read.size};
  ssize_t got = preadv2(fd, &vector, 1, (off_t)read.offset, RWF_NOWAIT);
  /* File systems in memory, and some others, do not know the flag. That is no miss. */
  if (got < 0 && errno != EAGAIN) got = preadv(fd, &vector, 1, (off_t)read.offset);
  if (got < 0 || (uint64_t)got != read.size) return false;
  mini_input_count(input, requester, 1, read.size);
  return true;
}

void mini_input_will_need(const mini_input *input, mini_range bytes) {
  for (uint64_t at = bytes.start; at < bytes.stop; at += ADVICE_BYTES) {
    (void)posix_fadvise(mini_fd_from_state(input->source.state), (off_t)at,
                        (off_t)mini_min(ADVICE_BYTES, bytes.stop - at), POSIX_FADV_WILLNEED);
  }
}

#else

bool mini_input_has_page_cache(const mini_input *input) {
  (void)input;
  return false;
}

bool mini_input_read_cached(mini_input *input, mini_requester *requester, mini_read read) {
  (void)input, (void)requester, (void)read;
  return false;
}

void mini_input_will_need(const mini_input *input, mini_range bytes) { (void)input, (void)bytes; }

#endif
