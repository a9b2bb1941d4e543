#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace intaglio::quantize {

/// Counts magnitudes in eight bins to the octave, over the sixteen octaves below the largest so far.
///
/// The bins' edges are fixed, being the leading bits of a float. So one pass is enough, nothing is ever
/// interpolated, and the counts do not depend on the order of the values. At 64 bits they never overflow.
struct Histogram {
  static constexpr int kShift = 20;
  static constexpr int kBins = 128;

  /// The bits of the largest magnitude.
  uint32_t largest = 0;
  /// Bin 0 counts zeros, bin 1 all that is too small for the other bins, and the last bin holds `largest`.
  std::array<uint64_t, kBins> counts{};

  /// Both take the bits of a finite float that is not negative.
  void make_room_for(uint32_t magnitude) {
    if (magnitude <= largest) return;
    const int rise = static_cast<int>((magnitude >> kShift) - (largest >> kShift));
    for (int bin = 2; rise > 0 && bin < kBins; ++bin)
      counts[std::max(bin - rise, 1)] += std::exchange(counts[bin], 0);
    largest = magnitude;
  }
  void add(uint32_t magnitude) {
    ++counts[bin_of(static_cast<int32_t>(magnitude), static_cast<int32_t>(largest))];
  }
  static int32_t bin_of(int32_t magnitude, int32_t top) {
    return std::max(kBins - 1 - ((top >> kShift) - (magnitude >> kShift)), 1) &
           -static_cast<int32_t>(magnitude != 0);
  }

  /// Calls `visit(low, high, count)` for each bin that holds a magnitude other than zero.
  template <class Visit>
  void for_each_bin(Visit visit) const {
    for (int bin = 1; bin < kBins; ++bin) {
      if (counts[bin] == 0) continue;
      const uint32_t number = (largest >> kShift) - (kBins - 1 - bin);
      visit(bin == 1 ? 0 : std::bit_cast<float>(number << kShift),
            std::bit_cast<float>(std::min((number + 1) << kShift, largest)), counts[bin]);
    }
  }

  bool operator==(const Histogram&) const = default;
};

}  // namespace intaglio::quantize
