// Steps that go along one axis element by element, in any type: scans, reductions of booleans, and TopK.
#include <utility>

#include "numerics/integer_arithmetic.h"
#include "runtime/cpu/integer_reduction.h"
#include "runtime/cpu/lines.h"
#include "runtime/cpu/operation.h"
#include "support/dtype.h"

namespace intaglio::runtime {
namespace {

/// A boolean is read as a byte, since a caller's buffer may hold any.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

template <class T>
struct Line {
  [[nodiscard]] T get(int64_t index) const { return static_cast<T>(first[index * stride]); }

  const Stored<T>* first;
  int64_t stride;
  int64_t size;
};

/// Sums several lines side by side, since each sum must wait for the one before it.
template <int kLines, class T>
void scan_sums(LineRun<const T> input, LineRun<T> output, int64_t lines, int64_t size) {
  for (; lines >= kLines; lines -= kLines) {
    std::array<T, kLines> sums;
    sums.fill(arithmetic::start_value<T>(Reduction::sum));
    const T* from = std::exchange(input.first, input.first + kLines * input.line_stride);
    T* to = std::exchange(output.first, output.first + kLines * output.line_stride);
    for (int64_t left = size; left > 0; --left, from += input.stride, to += output.stride) {
#pragma GCC unroll 4
      for (int line = 0; line < kLines; ++line) {
        sums[line] = arithmetic::combine_values(Reduction::sum, sums[line], from[line * input.line_stride]);
        to[line * output.line_stride] = sums[line];
      }
    }
  }
  if constexpr (kLines > 1) scan_sums<1>(input, output, lines, size);
}

class AlongAxis : public Operation {
 protected:
  AlongAxis(const Preparation& preparation, int64_t axis) : dtype_(preparation.input(0).dtype), axis_(axis) {}

  /// Calls `visit(line of the input, start of the output's line, its stride, scratch)`.
  template <class T, class Output, class Visit>
  void for_each_line(const Invocation& call, Visit visit) const {
    const int64_t size = call.inputs[0].sizes[axis_];
    for_each_run_of_lines<Stored<T>, Output>(
        call, axis_, [&](auto input, auto output, int64_t lines, std::byte* scratch) {
          for (int64_t line = 0; line < lines; ++line) {
            visit(Line<T>{input.first + line * input.line_stride, input.stride, size},
                  output.first + line * output.line_stride, output.stride, scratch);
          }
        });
  }

  DType dtype_;
  int64_t axis_;
};

class Fold final : public AlongAxis {
 public:
  Fold(const Preparation& preparation, const steps::Fold& kind)
      : AlongAxis(preparation, kind.axis), reduction_(kind.reduction), keeps_all_(kind.scan) {}

  void run(const Invocation& call) const override {
    if (!keeps_all_ && is_integer(dtype_)) return reduce_integers(call, dtype_, axis_, reduction_);
    visit_dtype(dtype_, [&]<class T>(T) {
      if constexpr (!std::is_same_v<T, bool>) {
        if (keeps_all_ && reduction_ == Reduction::sum) return accumulate<T>(call);
      }
      fold<T>(call);
    });
  }

 private:
  template <class T>
  void accumulate(const Invocation& call) const {
    for_each_run_of_lines<T, T>(call, axis_,
                                [&](auto input, auto output, int64_t lines, std::byte* /*scratch*/) {
                                  scan_sums<4>(input, output, lines, call.inputs[0].sizes[axis_]);
                                });
  }

  template <class T>
  void fold(const Invocation& call) const {
    for_each_line<T, Stored<T>>(
        call, [reduction = reduction_, keeps_all = keeps_all_](Line<T> input, Stored<T>* output,
                                                               int64_t stride, std::byte* /*scratch*/) {
          T result = arithmetic::start_value<T>(reduction);
          for (int64_t i = 0; i < input.size; ++i) {
            result = arithmetic::combine_values(reduction, result, input.get(i));
            if (keeps_all) output[i * stride] = result;
          }
          if (!keeps_all) *output = result;
        });
  }

  Reduction reduction_;
  bool keeps_all_;
};

class TopIndices final : public AlongAxis {
 public:
  TopIndices(const Preparation& preparation, const steps::TopIndices& kind)
      : AlongAxis(preparation, kind.axis),
        kernels_(preparation.kernels),
        largest_(kind.largest),
        capacity_(preparation.input(0).shape[axis_]) {}

  void run(const Invocation& call) const override {
    if (run_in_lanes(call)) return;
    const int64_t wanted = call.output.sizes[axis_];
    visit_dtype(dtype_, [&]<class T>(T) {
      for_each_line<T, int64_t>(call,
                                [&](Line<T> input, int64_t* output, int64_t stride, std::byte* scratch) {
                                  const int64_t count = std::min(wanted, input.size);
                                  if (wanted == 1 && count == 1) {
                                    *output = best_of(input);
                                    return;
                                  }
                                  auto* const entries = reinterpret_cast<std::pair<T, int64_t>*>(scratch);
                                  rank(input, count, entries);
                                  for (int64_t i = 0; i < wanted; ++i)
                                    output[i * stride] = i < count ? entries[i].second : 0;
                                });
    });
  }

  [[nodiscard]] int64_t scratch_bytes() const override {
    return capacity_ * int64_t{sizeof(std::pair<int64_t, int64_t>)};
  }

 private:
  /// Runs an ArgMax of floats with a lane for each line. False if it is none, or the lines are too few.
  [[nodiscard]] bool run_in_lanes(const Invocation& call) const {
    const Operand& input = call.inputs[0];
    const int64_t size = input.sizes[axis_];
    if (dtype_ != DType::f32 || !largest_ || call.output.sizes[axis_] != 1 || size == 0 ||
        size > kernels::kLongestArgMax)
      return false;
    const Walk others = walk_other_axes(input, call.output, axis_);
    if (others.run_length() < kernels::kColumnBlock ||
        (others.run_strides()[0] != 1 && input.strides[axis_] != 1))
      return false;
    for_each_run_of_lines<float, int64_t>(
        call, axis_, [&](auto from, auto to, int64_t lines, std::byte* /*scratch*/) {
          kernels_.arg_max(
              {from.first, lines, from.line_stride, size, from.stride, to.first, to.line_stride});
        });
    return true;
  }

  /// Leaves the line's first `count` values, in order and with their places, at the start of `entries`.
  template <class T>
  void rank(const Line<T>& line, int64_t count, std::pair<T, int64_t>* entries) const {
    const auto ranks_before = [&](const auto& a, const auto& b) {
      return arithmetic::ranks_before(a, b, largest_);
    };
    if (count > kMostInserted) {
      for (int64_t i = 0; i < line.size; ++i) entries[i] = {line.get(i), i};
      return std::partial_sort(entries, entries + count, entries + line.size, ranks_before);
    }
    for (int64_t i = 0; i < line.size; ++i) {
      const std::pair entry(line.get(i), i);
      int64_t place = std::min(i, count);
      for (; place > 0 && ranks_before(entry, entries[place - 1]); --place)
        entries[place] = entries[place - 1];
      entries[place] = entry;
    }
  }

  /// The first place in the order of `ranks_before`. Only a better value or a NaN takes the slow comparison.
  template <class T>
  [[nodiscard]] int64_t best_of(const Line<T>& line) const {
    std::pair<T, int64_t> best(line.get(0), 0);
    for (int64_t i = 1; i < line.size; ++i) {
      const T value = line.get(i);
      if (largest_ ? value <= best.first : value >= best.first) continue;
      if (arithmetic::ranks_before({value, i}, best, largest_)) best = {value, i};
    }
    return best.second;
  }

  /// Up to this many results, insertion into a sorted list is faster than a heap.
  static constexpr int64_t kMostInserted = 16;

  const kernels::Kernels& kernels_;
  bool largest_;
  int64_t capacity_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Fold& kind) {
  return std::make_unique<Fold>(preparation, kind);
}

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::TopIndices& kind) {
  return std::make_unique<TopIndices>(preparation, kind);
}

}  // namespace intaglio::runtime
