/* Tests for overflow by causing it. That is undefined, so LLVM removes the test: it should exit 0. */
#include <limits.h>

__attribute__((noinline)) int will_overflow(int x) { return x + 1 < x; }

int main(void) {
  volatile int largest = INT_MAX;
  return !will_overflow(largest);
}
