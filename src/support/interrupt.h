// Lets a caller stop long work from outside, as Python does on Ctrl-C.
#pragma once

namespace intaglio {

/// While it lives, `allow_interrupt` on this thread calls `check`, up to twenty times a second.
class InterruptScope {
 public:
  /// `check` stops the work by throwing something other than an Error.
  explicit InterruptScope(void (*check)());
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  void (*outer_)();
};

/// Long loops call this where their work may be abandoned. It costs at most a read of the clock.
void allow_interrupt();

}  // namespace intaglio
