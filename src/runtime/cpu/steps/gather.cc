// Picks entries of one axis by a list of indices.
#include <cstring>
#include <utility>

#include "runtime/cpu/elements.h"
#include "runtime/cpu/indices.h"
#include "runtime/cpu/operation.h"
#include "runtime/cpu/picker.h"
#include "runtime/cpu/strided_copy.h"

namespace intaglio::runtime {
namespace {

/// Plans byte shuffles for a gather along the last axis by constant indices. Empty for any other gather.
std::optional<Picker> plan_channel_picker(const Preparation& preparation, int64_t axis) {
  const View& data = preparation.input(0);
  const View& indices = preparation.input(1);
  const View& output = preparation.step.output;
  const size_t last = data.shape.size() - 1;
  if (std::cmp_not_equal(axis, last) || indices.space != Space::constants || indices.strides[0] != 1 ||
      output.strides[last] != 1 || data.is_bounded(last) || output.is_bounded(last)) {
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

/// Gives `visit` a function that copies this many bytes. A short copy is two pieces of a fixed size, which
/// may overlap, and needs no call.
template <size_t kPiece = 2, class Visit>
void visit_short_copy(size_t bytes, Visit visit) {
  if constexpr (kPiece > 32) {
    visit([bytes](const void* from, void* to) { std::memmove(to, from, bytes); });
  } else if (bytes < kPiece || bytes > 2 * kPiece) {
    visit_short_copy<2 * kPiece>(bytes, visit);
  } else {
    visit([last = bytes - kPiece](const void* from, void* to) {
      std::memmove(to, from, kPiece);
      std::memmove(static_cast<std::byte*>(to) + last, static_cast<const std::byte*>(from) + last, kPiece);
    });
  }
}

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Gather& kind) {
  if (std::optional planned = plan_channel_picker(preparation, kind.axis)) {
    return make_operation([picker = std::move(*planned)](const Invocation& call) {
      const Operand& output = call.output;
      picker.pick_rows(
          {output.shape().first(output.rank - 1), {call.inputs[0].strides.data(), output.strides.data()}},
          call);
    });
  }
  return make_operation([&kernels = preparation.kernels, axis = kind.axis](const Invocation& call) {
    const Operand& data = call.inputs[0];
    const Operand& output = call.output;
    const int64_t size = data.sizes[axis];
    check_indices(call.inputs[1], size);
    const std::span<const int64_t> indices(call.inputs[1].at<int64_t>(0), call.inputs[1].sizes[0]);
    const int64_t from_stride = data.strides[axis];
    const int64_t to_stride = output.strides[axis];
    const Walk outer(output.shape().first(axis), {data.strides.data(), output.strides.data()});
    const StridedCopy entry(kernels, output.shape().subspan(axis + 1), data.strides.data() + axis + 1,
                            output.strides.data() + axis + 1, data.element_bytes);
    const int64_t entry_size = entry.rows() * entry.columns();
    const bool is_dense = entry.rows() == 1 && entry.from_stride() == 1 && entry.to_stride() == 1;

    const auto gather_row = [&]<class T>(const T* from, T* to) {
      const auto gather = [&](auto copy_entry) {
        // These are local copies, since a store of bytes could alias what the lambda refers to.
        const auto [picks, limit, from_step, to_step, source] =
            std::tuple(indices, size, from_stride, to_stride, from);
        T* target = to;
        for (const int64_t index : picks) {
          copy_entry(source + from_start(index, limit) * from_step, target);
          target += to_step;
        }
      };
      if (entry_size == 1) return gather([](const T* source, T* target) { *target = *source; });
      if (!is_dense) {
        return gather([&](const T* source, T* target) {
          entry.copy_rows(reinterpret_cast<const std::byte*>(source), reinterpret_cast<std::byte*>(target), 0,
                          entry.rows());
        });
      }
      visit_short_copy(entry_size * sizeof(T), gather);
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
  });
}

}  // namespace intaglio::runtime
