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

/// Plans byte shuffles for a gather of single elements by constant indices. Empty for any other gather.
std::optional<Picker> plan_channel_picker(const Preparation& preparation, int64_t axis) {
  const View& data = preparation.input(0);
  const View& indices = preparation.input(1);
  const View& output = preparation.step.output;
  if (indices.space != Space::constants || indices.strides[0] != 1 || output.strides[axis] != 1)
    return std::nullopt;
  for (size_t inner = axis; inner < data.shape.size(); ++inner) {
    if (data.is_bounded(inner) || output.is_bounded(inner) ||
        (std::cmp_greater(inner, axis) && data.shape[inner] != 1))
      return std::nullopt;
  }
  const int64_t size = data.shape[axis];
  Shape sources;
  for (const int64_t index : preparation.constant<int64_t>(1, {output.shape[axis]})) {
    if (index < -size || index >= size) return std::nullopt;
    sources.push_back(from_start(index, size) * data.strides[axis]);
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
    return make_operation([picker = std::move(*planned), axis = kind.axis](const Invocation& call) {
      const Operand& output = call.output;
      picker.pick_rows({output.shape().first(axis), {call.inputs[0].strides.data(), output.strides.data()}},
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

    const int64_t rows_together =
        (8 << 10) /
        std::max<int64_t>(std::max(size, std::ssize(indices)) * entry_size * data.element_bytes, 1);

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
    // With many rows of short entries, each index is looked up once for all the rows that the cache holds.
    const auto gather_columns = [&](const std::byte* from, std::byte* to, int64_t rows) {
      const int64_t bytes = data.element_bytes;
      const int64_t from_step = outer.run_strides()[0] * bytes;
      const int64_t to_step = outer.run_strides()[1] * bytes;
      for (int64_t row = 0; row < rows; row += rows_together) {
        for (int64_t i = 0; i < std::ssize(indices); ++i) {
          kernels.copy_bytes(from + row * from_step + from_start(indices[i], size) * from_stride * bytes,
                             from_step, to + row * to_step + i * to_stride * bytes, to_step,
                             std::min(rows_together, rows - row), entry_size * bytes);
        }
      }
    };
    call.workers.parallel_items(
        outer.count(), std::ssize(indices) * entry_size, [&](int64_t begin, int64_t end, std::byte*) {
          visit_size(data.element_bytes, [&]<class T>(T) {
            outer.for_each_run(begin, end, [&](int64_t /*row*/, int64_t count, const auto& offsets) {
              if ((is_dense || entry_size == 1) && entry_size * data.element_bytes <= 8 &&
                  std::min(count, rows_together) >= 16)
                return gather_columns(data.at(offsets[0]), output.at(offsets[1]), count);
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
