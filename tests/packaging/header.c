/* mini.h as C99 or C++11, before or after Arrow's own declarations of the same structs. */
#ifdef ARROW_FIRST
#include <arrow/c/abi.h>
#endif

#include <mini.h>

#ifdef ARROW_LAST
#include <arrow/c/abi.h>
#endif

int main(void) {
  mini_read_options options = MINI_INIT(mini_read_options);
  struct ArrowArrayStream stream;
  stream.release = NULL;
  return options.struct_size != sizeof options || options.batch_rows != 0 ||
         stream.release != NULL || mini_version()[0] != '0' + MINI_VERSION_MAJOR;
}
