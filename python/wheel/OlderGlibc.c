// Where glibc has arc4random, LLVM is built to call it. It came with 2.36, and
// is all that would keep the wheel from systems with 2.35, such as
// Ubuntu 22.04.

#include <stdint.h>
#include <stdlib.h>
#include <sys/random.h>

__attribute__((visibility("hidden"))) uint32_t arc4random(void) {
  uint32_t value = 0;
  if (getentropy(&value, sizeof value) != 0)
    abort();
  return value;
}
