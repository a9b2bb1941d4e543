// Picks entries of one axis by a list of indices.
#include <utility>

#include "runtime/cpu/elements.h"
#include "runtime/cpu/indices.h"
#include "runtime/cpu/operation.h"
#include "runtime/cpu/picker.h"
#include "runtime/cpu/strided_copy.h"

namespace intaglio::runtime {
namespace {

class Gather final : public Operation {
 public:
  explicit Gather(const Preparation& preparation)
      : kernels_(preparation.kernels), axis_(preparation.as<steps::Gather>().axis) {}

  void run(const Invocation& call) const override {
    const Operand& data = call.inputs[0];
    const Operand& output = call.output;
    const int64_t size = data.sizes[axis_];
    check_indices(call.inputs[1], size);
    const std::span<const int64_t> indices(call.inputs[1].at<int64_t>(0), call.inputs[1].sizes[0]);
    const int64_t from_stride = data.strides[axis_];
    const int64_t to_stride = output.strides[axis_];
    const Walk outer(output.shape().first(axis_), {data.strides.data(), output.strides.data()});
    const StridedCopy entry(kernels_, output.shape().subspan(axis_ + 1), data.strides.data() + axis_ + 1,
                            output.strides.data() + axis_ + 1, data.element_bytes);
    const int64_t entry_size = entry.rows() * entry.columns();

    const auto gather_row = [&]<class T>(const T* from, T* to) {
      // Copies, since a store of bytes could alias what the lambda refers to.
      const auto [picks, limit, from_step, to_step] = std::tuple(indices, size, from_stride, to_stride);
      for (const int64_t index : picks) {
        if (entry_size == 1) {
          *to = from[from_start(index, limit) * from_step];
        } else {
          entry.copy_rows(reinterpret_cast<const std::byte*>(from + from_start(index, limit) * from_step),
                          reinterpret_cast<std::byte*>(to), 0, entry.rows());
        }
        to += to_step;
      }
    };
    call.workers.parallel_items(
        outer.count(), std::ssize(indices) * entry_size, [&](int64_t begin, int64_t end, std::byte*) {
          visit_size(data.element_bytes, [&]<class T>(T) {
            outer.for_each_run(begin, end, [&](int64_t /*row*/, int64_t count, const auto& offsets) {
              for (int64_t i = 0; i < count; ++i) {
                gather_row(data.at<const T>(offsets[0] + i * outer.run_strides()[0]),
                           output.at<T>(offsets[1] + i * outer.run_strides()[1]));
              }
            });
          });
        });
  }

 private:
  const kernels::Kernels& kernels_;
  int64_t axis_;
};

/// Along the last axis, by indices that are known now.
class PickChannels final : public Operation {
 public:
  explicit PickChannels(Picker picker) : picker_(std::move(picker)) {}

  static std::optional<Picker> plan(const Preparation& preparation) {
    const View& data = preparation.input(0);
    const View& indices = preparation.input(1);
    const View& output = preparation.step.output;
    const size_t last = data.shape.size() - 1;
    if (std::cmp_not_equal(preparation.as<steps::Gather>().axis, last) || indices.space != Space::constants ||
        indices.strides[0] != 1 || output.strides[last] != 1 || data.is_bounded(last) ||
        output.is_bounded(last)) {
      return std::nullopt;
    }
    const int64_t size = data.shape[last];
    Shape sources;
    for (const int64_t index : preparation.constant<int64_t>(1, {output.shape[last]})) {
      if (index < -size || index >= size) return std::nullopt;
      sources.push_back(from_start(index, size) * data.strides[last]);
    }
    return Picker::plan(preparation.kernels, sources, size_of(data.dtype));
  }

  void run(const Invocation& call) const override {
    const Operand& output = call.output;
    picker_.pick_rows(
        {output.shape().first(output.rank - 1), {call.inputs[0].strides.data(), output.strides.data()}},
        call);
  }

 private:
  Picker picker_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Gather& /*kind*/) {
  if (std::optional picker = PickChannels::plan(preparation))
    return std::make_unique<PickChannels>(std::move(*picker));
  return std::make_unique<Gather>(preparation);
}

}  // namespace intaglio::runtime
