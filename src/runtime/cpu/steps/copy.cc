#include "runtime/cpu/operation.h"
#include "runtime/cpu/picker.h"
#include "runtime/cpu/strided_copy.h"

namespace intaglio::runtime {
namespace {

/// Pixels that are dense in the output.
struct DenseLines {
  Walk starts;
  int64_t pixels;
  int64_t channels;
  /// The stride between pixels in the input.
  int64_t pixel_stride;
};

/// Copies long lines of small pixels. The picker takes `together` pixels as one row.
std::unique_ptr<Operation> pick_lines(const DenseLines& lines, int64_t together, const Picker& picker) {
  return make_operation([lines, together, picker](const Invocation& call) {
    // The last piece of a line takes what is left over.
    constexpr int64_t kPiece = 2048;
    const int64_t pieces = std::max<int64_t>(lines.pixels / kPiece, 1);
    call.workers.parallel_items(
        lines.starts.count() * pieces, lines.pixels / pieces * lines.channels / 4,
        [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
          for (int64_t item = begin; item < end; ++item) {
            const Walk::Offsets offsets = lines.starts.offsets(item / pieces);
            const auto pick = [&](int64_t pixel, int64_t times) {
              picker.pick(call.inputs[0].at(offsets[0] + pixel * lines.pixel_stride),
                          together * lines.pixel_stride, call.output.at(offsets[1] + pixel * lines.channels),
                          together * lines.channels, times);
            };
            const int64_t first = item % pieces * kPiece;
            const int64_t count = item % pieces == pieces - 1 ? lines.pixels - first : kPiece;
            pick(first, count / together);
            if (count % together != 0) pick(first + count - together, 1);
          }
        });
  });
}

/// Plans the copy as byte shuffles. Null where they gain nothing.
std::unique_ptr<Operation> plan_picking(const kernels::Kernels& kernels, const View& input,
                                        const View& output) {
  constexpr int64_t kLongestRow = 256;
  const int64_t bytes = size_of(input.dtype);
  const StridedCopy copy(kernels, input.shape, input.strides.data(), output.strides.data(), bytes);
  if (copy.to_stride() != 1 || copy.is_transposition() ||
      (copy.from_stride() == 1 && copy.columns() * bytes >= 16))
    return nullptr;
  const auto repeated = [](const Shape& sources, int64_t times, int64_t stride) {
    Shape all;
    for (int64_t i = 0; i < times * std::ssize(sources); ++i)
      all.push_back(i / std::ssize(sources) * stride + sources[i % sources.size()]);
    return all;
  };

  const int64_t together = 16 / bytes;
  DenseLines lines{copy.walk(), copy.columns(), 1, copy.from_stride()};
  Shape pixel = {0};
  // A short line becomes the pixel of the next axis out, until one is long enough or the output has a gap.
  for (int64_t longest = kLongestRow; lines.pixels <= longest; longest = together - 1) {
    pixel = repeated(pixel, lines.pixels, lines.pixel_stride);
    if (std::optional picker = Picker::plan(kernels, pixel, bytes)) {
      return make_operation([rows = lines.starts, planned = std::move(*picker)](const Invocation& call) {
        planned.pick_rows(rows, call);
      });
    }
    if (lines.starts.run_strides()[1] != std::ssize(pixel) || std::ssize(pixel) > kLongestRow) return nullptr;
    lines = {lines.starts, lines.starts.run_length(), std::ssize(pixel), lines.starts.run_strides()[0]};
    lines.starts.drop_runs();
  }
  std::optional picker = Picker::plan(kernels, repeated(pixel, together, lines.pixel_stride), bytes);
  return picker ? pick_lines(lines, together, *picker) : nullptr;
}

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Copy& /*kind*/) {
  if (const View& input = preparation.input(0); input.lengths.empty() && element_count(input.shape) > 0) {
    if (auto picking = plan_picking(preparation.kernels, input, preparation.step.output)) return picking;
  }
  return make_operation([&kernels = preparation.kernels](const Invocation& call) {
    const Operand& input = call.inputs[0];
    const StridedCopy copy(kernels, input.shape(), input.strides.data(), call.output.strides.data(),
                           input.element_bytes, true);
    call.workers.parallel_items(copy.rows(), copy.columns() / 4,
                                [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
                                  copy.copy_rows(input.data, call.output.data, begin, end);
                                });
  });
}

}  // namespace intaglio::runtime
