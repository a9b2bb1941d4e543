#include "runtime/cpu/operation.h"
#include "runtime/cpu/picker.h"
#include "runtime/cpu/strided_copy.h"

namespace intaglio::runtime {
namespace {

class Copy final : public Operation {
 public:
  explicit Copy(const kernels::Kernels& kernels) : kernels_(kernels) {}

  void run(const Invocation& call) const override {
    const Operand& input = call.inputs[0];
    const StridedCopy copy(kernels_, input.shape(), input.strides.data(), call.output.strides.data(),
                           input.element_bytes);
    call.workers.parallel_items(copy.rows(), copy.columns() / 4,
                                [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
                                  copy.copy_rows(input.data, call.output.data, begin, end);
                                });
  }

 private:
  const kernels::Kernels& kernels_;
};

/// For rows that are strided in the input, and short enough for a picker each.
class PickRows final : public Operation {
 public:
  PickRows(const Walk& rows, Picker picker) : rows_(rows), picker_(std::move(picker)) {}

  void run(const Invocation& call) const override { picker_.pick_rows(rows_, call); }

 private:
  Walk rows_;
  Picker picker_;
};

/// Pixels that are dense in the output.
struct DenseLines {
  Walk starts;
  int64_t pixels;
  int64_t channels;
  /// In the input.
  int64_t pixel_stride;
};

/// For long lines of small pixels. The picker takes several pixels as a row.
class PickLines final : public Operation {
 public:
  PickLines(const DenseLines& lines, int64_t together, Picker picker)
      : lines_(lines), together_(together), picker_(std::move(picker)) {}

  void run(const Invocation& call) const override {
    // The last piece of a line takes what is left over.
    constexpr int64_t kPiece = 2048;
    const int64_t pieces = std::max<int64_t>(lines_.pixels / kPiece, 1);
    call.workers.parallel_items(
        lines_.starts.count() * pieces, lines_.pixels / pieces * lines_.channels / 4,
        [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
          for (int64_t item = begin; item < end; ++item) {
            const Walk::Offsets offsets = lines_.starts.offsets(item / pieces);
            const auto pick = [&](int64_t pixel, int64_t times) {
              picker_.pick(call.inputs[0].at(offsets[0] + pixel * lines_.pixel_stride),
                           together_ * lines_.pixel_stride,
                           call.output.at(offsets[1] + pixel * lines_.channels), together_ * lines_.channels,
                           times);
            };
            const int64_t first = item % pieces * kPiece;
            const int64_t count = item % pieces == pieces - 1 ? lines_.pixels - first : kPiece;
            pick(first, count / together_);
            if (count % together_ != 0) pick(first + count - together_, 1);
          }
        });
  }

 private:
  DenseLines lines_;
  int64_t together_;
  Picker picker_;
};

/// Null where a picker gains nothing.
std::unique_ptr<Operation> plan_picking(const kernels::Kernels& kernels, const View& input,
                                        const View& output) {
  constexpr int64_t kLongestRow = 256;
  const int64_t bytes = size_of(input.dtype);
  const StridedCopy copy(kernels, input.shape, input.strides.data(), output.strides.data(), bytes);
  if (copy.to_stride() != 1 || (copy.from_stride() == 1 && copy.columns() * bytes >= 16)) return nullptr;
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
    if (std::optional picker = Picker::plan(kernels, pixel, bytes))
      return std::make_unique<PickRows>(lines.starts, std::move(*picker));
    if (lines.starts.run_strides()[1] != std::ssize(pixel) || std::ssize(pixel) > kLongestRow) return nullptr;
    lines = {lines.starts, lines.starts.run_length(), std::ssize(pixel), lines.starts.run_strides()[0]};
    lines.starts.drop_runs();
  }
  std::optional picker = Picker::plan(kernels, repeated(pixel, together, lines.pixel_stride), bytes);
  return picker ? std::make_unique<PickLines>(lines, together, std::move(*picker)) : nullptr;
}

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Copy& /*kind*/) {
  const View& input = preparation.input(0);
  const View& output = preparation.step.output;
  if (input.lengths.empty() && element_count(input.shape) > 0) {
    if (auto picking = plan_picking(preparation.kernels, input, output)) return picking;
  }
  return std::make_unique<Copy>(preparation.kernels);
}

}  // namespace intaglio::runtime
