#include "runtime/cpu/integer_reduction.h"

#include "numerics/integer_arithmetic.h"
#include "runtime/cpu/lines.h"
#include "support/dtype.h"

namespace intaglio::runtime {
namespace {

/// This many partial results are independent, and fill whole vectors.
constexpr int64_t kLanes = 16;

template <class T, Reduction kReduction>
struct Reducer {
  static T combine(T so_far, T next) { return arithmetic::combine_values(kReduction, so_far, next); }

  /// Lane i takes `size` elements from i * `lane_stride` on.
  [[gnu::always_inline]] static std::array<T, kLanes> in_lanes(const T* first, int64_t lane_stride,
                                                               int64_t size, int64_t stride) {
    std::array<T, kLanes> results;
    results.fill(arithmetic::start_value<T>(kReduction));
    for (; size > 0; --size, first += stride) {
      for (int64_t lane = 0; lane < kLanes; ++lane)
        results[lane] = combine(results[lane], first[lane * lane_stride]);
    }
    return results;
  }

  static T of_line(const T* first, int64_t size, int64_t stride) {
    T result = arithmetic::start_value<T>(kReduction);
    int64_t done = 0;
    if (stride == 1 && size >= 2 * kLanes) {
      for (const T partial : in_lanes(first, 1, size / kLanes, kLanes)) result = combine(result, partial);
      done = size / kLanes * kLanes;
    }
#pragma GCC unroll 4
    for (; done < size; ++done) result = combine(result, first[done * stride]);
    return result;
  }

  static void run(LineRun<const T> from, LineRun<T> to, int64_t lines, int64_t size) {
    const auto [input, from_step, stride] = from;
    T* const output = to.first;
    const int64_t to_step = to.line_stride;
    int64_t line = 0;
    for (; (stride != 1 || size < 2 * kLanes) && line + kLanes <= lines; line += kLanes) {
      // A constant stride lets the compiler load whole vectors.
      const std::array results = from_step == 1 ? in_lanes(input + line, 1, size, stride)
                                                : in_lanes(input + line * from_step, from_step, size, stride);
      for (int64_t lane = 0; lane < kLanes; ++lane) output[(line + lane) * to_step] = results[lane];
    }
    for (; line < lines; ++line) output[line * to_step] = of_line(input + line * from_step, size, stride);
  }
};

template <class T, size_t... kIndex>
auto loop_for(Reduction reduction, std::index_sequence<kIndex...> /*reductions*/) {
  return std::array{Reducer<T, Reduction{kIndex}>::run...}[static_cast<size_t>(reduction)];
}

}  // namespace

void reduce_integers(const Invocation& call, DType dtype, int64_t axis, Reduction reduction) {
  visit_dtype(dtype, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      const auto loop = loop_for<T>(reduction, std::make_index_sequence<kReductionCount>());
      for_each_run_of_lines<T, T>(call, axis,
                                  [&](auto input, auto output, int64_t lines, std::byte* /*scratch*/) {
                                    loop(input, output, lines, call.inputs[0].sizes[axis]);
                                  });
    }
  });
}

}  // namespace intaglio::runtime
