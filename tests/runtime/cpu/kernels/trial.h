#pragma once

#include <bit>
#include <cmath>
#include <deque>
#include <set>
#include <string>
#include <vector>

#include "helpers/guarded_buffer.h"
#include "helpers/random.h"
#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::kernels {

enum class Floats {
  ordinary,  ///< These show the order of a sum.
  tiny,      ///< Zeros of both signs, and denormals.
  rare_specials,
  wild,  ///< Specials, ties and arbitrary bits.
};
inline constexpr Floats kAllFloats[] = {Floats::ordinary, Floats::tiny, Floats::rare_specials, Floats::wild};

/// Gives data to the kernels of one table, and keeps what they make of it. Every trial draws the same data.
class Trial {
 public:
  struct Result {
    std::string call;
    /// One element in each, with all NaNs alike.
    std::vector<uint32_t> bits;
  };

  explicit Trial(const Kernels& kernels) : table(kernels) {}

  /// Notes that a member of the table is under test.
  template <class Entry>
  const Entry& use(const Entry& entry) {
    const size_t first = reinterpret_cast<const char*>(&entry) - reinterpret_cast<const char*>(&table);
    for (size_t byte = 0; byte < sizeof(Entry); ++byte) used_bytes.insert(first + byte);
    return entry;  // NOLINT(bugprone-return-const-ref-from-parameter): it is a member of the table
  }

  /// Integers cover their type, and favour its ends.
  template <class T>
  std::vector<T> values(int64_t count, Floats kind = Floats::ordinary) {
    std::vector<T> result(count);
    for (T& value : result) {
      if constexpr (std::is_same_v<T, float>) {
        value = draw(kind);
      } else {
        const T end = random.below(2) == 0 ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
        value = random.below(4) == 0 ? end : static_cast<T>(random.bits());
      }
    }
    return result;
  }

  /// Buffers end at an unmapped page, and live until the next `keep`.
  template <class T>
  T* buffer(const std::vector<T>& content) {
    return buffers_.emplace_back(std::as_bytes(std::span(content))).template data<T>();
  }
  template <class T>
  T* input(int64_t count, Floats kind = Floats::ordinary) {
    return buffer(values<T>(count, kind));
  }
  template <class T>
  T* output(int64_t count) {
    return buffers_.emplace_back(count * sizeof(T)).template data<T>();
  }

  /// Keeps the first `columns` elements of each row.
  template <class T>
  void keep(std::string call, const T* data, int64_t columns, int64_t rows = 1, int64_t stride = 0) {
    Result result{std::move(call)};
    for (int64_t i = 0; i < rows * columns; ++i) {
      const T value = data[i / columns * stride + i % columns];
      if constexpr (std::is_same_v<T, float>) {
        result.bits.push_back(std::bit_cast<uint32_t>(std::isnan(value) ? NAN : value));
      } else {
        result.bits.push_back(static_cast<std::make_unsigned_t<T>>(value));
      }
    }
    results.push_back(std::move(result));
    buffers_.clear();
  }

  const Kernels& table;
  Random random;
  std::vector<Result> results;
  /// Offsets into the table.
  std::set<size_t> used_bytes;

 private:
  float draw(Floats kind) {
    const int64_t choice = random.below(64);
    if (kind == Floats::tiny) return random.real() * (choice < 56 ? 0.0F : 1e-39F);
    if (kind == Floats::rare_specials && choice == 0) return random.pick(kSpecialFloats);
    if (kind == Floats::wild && choice < 16) return random.pick(kSpecialFloats);
    if (kind == Floats::wild && choice < 24) return static_cast<float>(random.below(600) - 300) + 0.5F;
    if (kind == Floats::wild && choice < 36)
      return std::bit_cast<float>(static_cast<uint32_t>(random.bits()));
    return random.real() * 6;
  }

  std::deque<GuardedBuffer> buffers_;
};

}  // namespace intaglio::kernels
