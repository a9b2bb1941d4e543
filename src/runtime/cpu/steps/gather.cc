// Picks entries of one axis by a list of indices.
#include <array>
#include <cstring>
#include <tuple>
#include <utility>

#include "runtime/cpu/indices.h"
#include "runtime/cpu/operation.h"
#include "runtime/cpu/picker.h"
#include "runtime/cpu/strided_copy.h"

namespace intaglio::runtime {
namespace {

/// Plans byte shuffles for a gather of short entries by constant indices. Empty for any other gather.
std::optional<Picker> plan_channel_picker(const Preparation& preparation, int64_t axis) {
  const View& data = preparation.input(0);
  const View& indices = preparation.input(1);
  const View& output = preparation.step.output;
  if (indices.space != Space::constants || indices.strides[0] != 1) return std::nullopt;
  int64_t entry = 1;
  for (int64_t inner = std::ssize(data.shape) - 1; inner >= axis; --inner) {
    if (data.is_bounded(inner) || output.is_bounded(inner)) return std::nullopt;
    if (inner == axis || data.shape[inner] == 1) continue;
    if (data.strides[inner] != entry || output.strides[inner] != entry) return std::nullopt;
    entry *= data.shape[inner];
  }
  if (output.strides[axis] != entry || entry * size_of(data.dtype) >= kernels::kShuffleBytes)
    return std::nullopt;
  const int64_t size = data.shape[axis];
  Shape sources;
  for (const int64_t index : preparation.constant<int64_t>(1, {output.shape[axis]})) {
    if (index < -size || index >= size) return std::nullopt;
    for (int64_t i = 0; i < entry; ++i) sources.push_back(from_start(index, size) * data.strides[axis] + i);
  }
  return Picker::plan(preparation.kernels, sources, size_of(data.dtype), entry);
}

/// Gives `visit` a function that copies this many bytes. A short copy is one or two pieces of a fixed size,
/// which may overlap, and needs no call.
template <size_t kPiece = 1, class Visit>
void visit_short_copy(size_t bytes, Visit visit) {
  if constexpr (kPiece > 32) {
    visit([bytes](const void* from, void* to) { std::memmove(to, from, bytes); });
  } else if (bytes == kPiece) {
    visit([](const void* from, void* to) { std::memmove(to, from, kPiece); });
  } else if (bytes < kPiece || bytes >= 2 * kPiece) {
    visit_short_copy<2 * kPiece>(bytes, visit);
  } else {
    visit([last = bytes - kPiece](const void* from, void* to) {
      std::memmove(to, from, kPiece);
      std::memmove(static_cast<std::byte*>(to) + last, static_cast<const std::byte*>(from) + last, kPiece);
    });
  }
}

/// One run of a gather. A *row* is a position in the axes before the gathered one, and an *entry* is what one
/// index picks there.
class Gathering {
 public:
  Gathering(const kernels::Kernels& kernels, const Invocation& call, int64_t axis)
      : data_(call.inputs[0]),
        output_(call.output),
        indices_(call.inputs[1].at<int64_t>(0), call.inputs[1].sizes[0]),
        axis_(axis),
        rows_(output_.shape().first(axis), {data_.strides.data(), output_.strides.data()}),
        entry_(kernels, output_.shape().subspan(axis + 1), data_.strides.data() + axis + 1,
               output_.strides.data() + axis + 1, data_.element_bytes) {}

  void run(Workers& workers) const {
    const int64_t entry_size = entry_.rows() * entry_.columns();
    const auto gather = [&](auto copy_entry) {
      workers.parallel_items(rows_.count(), std::ssize(indices_) * entry_size,
                             [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
                               for (int64_t first = 0; first < std::ssize(indices_); first += kIndicesAtOnce)
                                 gather_part(begin, end, first, copy_entry);
                             });
    };
    if (entry_size == 1 || (entry_.rows() == 1 && entry_.from_stride() == 1 && entry_.to_stride() == 1))
      return visit_short_copy(entry_size * data_.element_bytes, gather);
    gather([&](const std::byte* from, std::byte* to) { entry_.copy_rows(from, to, 0, entry_.rows()); });
  }

 private:
  static constexpr int64_t kIndicesAtOnce = 1024;

  /// Looks up some of the indices, once for all of these rows.
  void gather_part(int64_t begin, int64_t end, int64_t first_index, auto copy_entry) const {
    const int64_t count = std::min(kIndicesAtOnce, std::ssize(indices_) - first_index);
    const int64_t bytes = data_.element_bytes;
    std::array<int64_t, kIndicesAtOnce> sources;
    for (int64_t i = 0; i < count; ++i)
      sources[i] = from_start(indices_[first_index + i], data_.sizes[axis_]) * data_.strides[axis_] * bytes;
    rows_.for_each_run(begin, end, [&](int64_t /*row*/, int64_t rows, const auto& offsets) {
      // These are local copies, since a store of bytes could alias what the lambda refers to.
      const auto [places, to_step, copy] =
          std::tuple(std::span(sources).first(count), output_.strides[axis_] * bytes, copy_entry);
      for (int64_t row = 0; row < rows; ++row) {
        const std::byte* const from = data_.at(offsets[0] + row * rows_.run_strides()[0]);
        std::byte* to = output_.at(offsets[1] + row * rows_.run_strides()[1]) + first_index * to_step;
#pragma GCC unroll 4
        for (const int64_t place : places) {
          copy(from + place, to);
          to += to_step;
        }
      }
    });
  }

  const Operand& data_;
  const Operand& output_;
  std::span<const int64_t> indices_;
  int64_t axis_;
  Walk rows_;
  StridedCopy entry_;
};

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
    check_indices(call.inputs[1], call.inputs[0].sizes[axis]);
    Gathering(kernels, call, axis).run(call.workers);
  });
}

}  // namespace intaglio::runtime
