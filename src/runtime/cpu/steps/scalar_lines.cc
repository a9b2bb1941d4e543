// Steps that go along one axis element by element, in any type: scans, reductions of booleans, and TopK.
#include "numerics/integer_arithmetic.h"
#include "runtime/cpu/integer_reduction.h"
#include "runtime/cpu/lines.h"
#include "runtime/cpu/operation.h"
#include "support/dtype.h"

namespace intaglio::runtime {
namespace {

/// One line of an operand. A boolean is read as a byte, since a caller's buffer may hold any.
template <class T>
struct Line {
  using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;

  Line(const Operand& operand, int64_t offset, int64_t axis)
      : first(operand.at<Stored>(offset)), stride(operand.strides[axis]), size(operand.sizes[axis]) {}
  [[nodiscard]] T get(int64_t index) const { return static_cast<T>(first[index * stride]); }
  void set(int64_t index, T value) const { first[index * stride] = value; }

  Stored* first;
  int64_t stride;
  int64_t size;
};

class AlongAxis : public Operation {
 protected:
  AlongAxis(const Preparation& preparation, int64_t axis) : dtype_(preparation.input(0).dtype), axis_(axis) {}

  /// Calls `visit(line of the input, offset in the output, scratch)`.
  template <class Visit>
  void for_each_line(const Invocation& call, Visit visit) const {
    const Operand& input = call.inputs[0];
    const Walk lines = walk_other_axes(input, call.output, axis_);
    call.workers.parallel_items(
        lines.count(), input.sizes[axis_], [&](int64_t begin, int64_t end, std::byte* scratch) {
          visit_dtype(dtype_, [&]<class T>(T) {
            lines.for_each_run(begin, end, [&](int64_t /*line*/, int64_t count, const auto& offsets) {
              for (int64_t i = 0; i < count; ++i) {
                visit(Line<T>(input, offsets[0] + i * lines.run_strides()[0], axis_),
                      offsets[1] + i * lines.run_strides()[1], scratch);
              }
            });
          });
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
    // The usual scan gets loops that need not ask for the reduction.
    if (reduction_ == Reduction::sum) return fold(call, std::integral_constant<Reduction, Reduction::sum>());
    fold(call, reduction_);
  }

 private:
  void fold(const Invocation& call, auto reduction) const {
    for_each_line(call, [&, keeps_all = keeps_all_]<class T>(const Line<T>& input, int64_t offset,
                                                             std::byte* /*scratch*/) {
      const Line<T> output(call.output, offset, axis_);
      T result = arithmetic::start_value<T>(reduction);
      for (int64_t i = 0; i < input.size; ++i) {
        result = arithmetic::combine_values(reduction, result, input.get(i));
        if (keeps_all) output.set(i, result);
      }
      if (!keeps_all) output.set(0, result);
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
    for_each_line(call, [&]<class T>(const Line<T>& input, int64_t offset, std::byte* scratch) {
      const Line<int64_t> output(call.output, offset, axis_);
      const std::span entries(reinterpret_cast<std::pair<T, int64_t>*>(scratch), input.size);
      const int64_t count = std::min(output.size, input.size);
      if (output.size == 1 && count == 1) return output.set(0, best_of(input));
      const auto ranks_before = [&](const auto& a, const auto& b) {
        return arithmetic::ranks_before(a, b, largest_);
      };
      if (count > kMostInserted) {
        for (int64_t i = 0; i < input.size; ++i) entries[i] = {input.get(i), i};
        std::partial_sort(entries.begin(), entries.begin() + count, entries.end(), ranks_before);
      }
      for (int64_t i = 0; count <= kMostInserted && i < input.size; ++i) {
        const std::pair entry(input.get(i), i);
        int64_t place = std::min(i, count);
        for (; place > 0 && ranks_before(entry, entries[place - 1]); --place)
          entries[place] = entries[place - 1];
        entries[place] = entry;
      }
      for (int64_t i = 0; i < output.size; ++i) output.set(i, i < count ? entries[i].second : 0);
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
    const Walk lines = walk_other_axes(input, call.output, axis_);
    const Walk::Offsets& strides = lines.run_strides();
    if (lines.run_length() < kernels::kColumnBlock || (strides[0] != 1 && input.strides[axis_] != 1))
      return false;
    call.workers.parallel_items(lines.count(), size, [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
      lines.for_each_run(begin, end, [&](int64_t /*line*/, int64_t count, const auto& offsets) {
        kernels_.arg_max({input.at<float>(offsets[0]), count, strides[0], size, input.strides[axis_],
                          call.output.at<int64_t>(offsets[1]), strides[1]});
      });
    });
    return true;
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
