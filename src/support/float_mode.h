#pragma once

#include <cstdint>

namespace intaglio {

/// While this object lives, the thread rounds to nearest, keeps denormals and traps on nothing, whatever the
/// host program had set. x86 and Arm flush denormals differently, so only this mode gives the same bytes.
class IeeeMode {
 public:
  IeeeMode();
  IeeeMode(const IeeeMode&) = delete;
  IeeeMode& operator=(const IeeeMode&) = delete;
  ~IeeeMode();

 private:
  uint64_t callers_mode_;
};

}  // namespace intaglio
