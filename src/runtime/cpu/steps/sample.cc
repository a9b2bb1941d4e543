// Steps that read an image at positions that come with the data.
#include "runtime/cpu/indices.h"
#include "runtime/cpu/operation.h"
#include "runtime/cpu/walk.h"

namespace intaglio::runtime {

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::GridSample& kind) {
  return make_operation([&kernels = preparation.kernels, kind](const Invocation& call) {
    const Operand& image = call.inputs[0];
    const Operand& grid = call.inputs[1];
    const Operand& output = call.output;
    std::array<ImageAxis, 3> axes{};
    for (int axis = 1; axis + 1 < image.rank; ++axis)
      axes[axis - 1] = {image.sizes[axis], image.strides[axis]};
    const std::array<int64_t, kMaxRank> image_strides = {image.strides[0]};
    const Walk points(output.shape().first(output.rank - 1),
                      {image_strides.data(), grid.strides.data(), output.strides.data()});

    call.workers.parallel_items(
        points.count(), 4 * output.columns(), [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
          Taps taps;
          points.for_each_run(begin, end, [&](int64_t /*point*/, int64_t count, const auto& offsets) {
            for (int64_t i = 0; i < count; ++i) {
              const auto offset = [&](int operand) {
                return offsets[operand] + i * points.run_strides()[operand];
              };
              grid_taps(kind, std::span(axes).first(image.rank - 2), grid.at<float>(offset(1)), taps);
              kernels.blend_rows(image.at<float>(offset(0)), taps.offsets.data(), taps.weights.data(),
                                 taps.count, output.at<float>(offset(2)), output.columns());
            }
          });
        });
  });
}

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& /*preparation*/, const steps::RoiAlign& kind) {
  return make_operation([kind](const Invocation& call) {
    const Operand& image = call.inputs[0];
    const Operand& regions = call.inputs[1];
    const Operand& images = call.inputs[2];
    const Operand& output = call.output;
    check_indices(images, image.sizes[0]);
    call.workers.parallel_for(images.sizes[0], [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
      for (int64_t region = begin; region < end; ++region) {
        const int64_t which = from_start(*images.at<int64_t>(region * images.strides[0]), image.sizes[0]);
        for (int64_t bin = 0; bin < kind.height * kind.width; ++bin) {
          const auto [row, column] = std::div(bin, kind.width);
          auto* result = output.at<float>(region * output.strides[0] + row * output.strides[1] +
                                          column * output.strides[2]);
          pool_roi_bin(kind, image.at<float>(which * image.strides[0]), {image.sizes[1], image.strides[1]},
                       {image.sizes[2], image.strides[2]}, regions.at<float>(region * regions.strides[0]),
                       row, column, std::span(result, output.columns()));
        }
      }
    });
  });
}

}  // namespace intaglio::runtime
