// Steps that read an image at positions that come with the data.
#include "runtime/cpu/grid_sampling.h"
#include "runtime/cpu/indices.h"
#include "runtime/cpu/steps/steps.h"
#include "runtime/cpu/walk.h"
#include "support/limits.h"

namespace intaglio::runtime {
namespace {

void require_float_rows(std::initializer_list<const View*> views) {
  for (const View* view : views) {
    require(view->dtype == DType::f32, "it takes only floats");
    require_rows(*view);
  }
}

class GridSample final : public Operation {
 public:
  explicit GridSample(const Preparation& preparation)
      : kernels_(preparation.kernels), sampling_(grid_sampling_of(preparation)) {
    const View& image = preparation.input(0);
    const View& grid = preparation.input(1);
    const View& output = preparation.step.output;
    require_float_rows({&image, &grid, &output});
    require_same_but(grid, output, std::ssize(grid.shape) - 1);
    require(image.shape.size() >= 3 && image.shape.size() <= 5 && grid.shape.size() >= 2 &&
                grid.shape.back() == std::ssize(image.shape) - 2 && grid.shape[0] == image.shape[0] &&
                output.shape.back() == image.shape.back(),
            "its grid does not fit its image");
  }

  void run(const Invocation& call) const override {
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
              grid_taps(sampling_, std::span(axes).first(image.rank - 2), grid.at<float>(offset(1)), taps);
              kernels_.blend_rows(image.at<float>(offset(0)), taps.offsets.data(), taps.weights.data(),
                                  taps.count, output.at<float>(offset(2)), output.columns());
            }
          });
        });
  }

 private:
  const kernels::Kernels& kernels_;
  GridSampling sampling_;
};

class RoiAlign final : public Operation {
 public:
  explicit RoiAlign(const Preparation& preparation) {
    const View& image = preparation.input(0);
    const View& images = preparation.input(2);
    const View& output = preparation.step.output;
    require_float_rows({&image, &preparation.input(1), &output});
    require(image.shape.size() == 4 && output.shape.size() == 4 && output.shape[3] == image.shape[3] &&
                images.dtype == DType::i64 && images.shape == Shape{output.shape[0]} &&
                preparation.input(1).shape == Shape{output.shape[0], 4},
            "its regions do not fit its output");
    sampling_ = {output.shape[1],
                 output.shape[2],
                 preparation.parameter("samples", 0, kMostBinSamples),
                 preparation.parameter("maximum", 0, 1) == 1,
                 preparation.parameter("half_pixel", 0, 1) == 1,
                 preparation.parameter("whole_pixels", 0, 1) == 1};
  }

  void run(const Invocation& call) const override {
    const Operand& image = call.inputs[0];
    const Operand& regions = call.inputs[1];
    const Operand& images = call.inputs[2];
    const Operand& output = call.output;
    check_indices(images, image.sizes[0]);
    call.workers.parallel_for(images.sizes[0], [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
      for (int64_t region = begin; region < end; ++region) {
        const int64_t which = from_start(*images.at<int64_t>(region * images.strides[0]), image.sizes[0]);
        for (int64_t bin = 0; bin < sampling_.height * sampling_.width; ++bin) {
          const auto [row, column] = std::div(bin, sampling_.width);
          auto* result = output.at<float>(region * output.strides[0] + row * output.strides[1] +
                                          column * output.strides[2]);
          pool_roi_bin(sampling_, image.at<float>(which * image.strides[0]),
                       {image.sizes[1], image.strides[1]}, {image.sizes[2], image.strides[2]},
                       regions.at<float>(region * regions.strides[0]), row, column,
                       std::span(result, output.columns()));
        }
      }
    });
  }

 private:
  RoiSampling sampling_;
};

}  // namespace

std::unique_ptr<Operation> prepare_grid_sample(const Preparation& preparation) {
  return std::make_unique<GridSample>(preparation);
}

std::unique_ptr<Operation> prepare_roi_align(const Preparation& preparation) {
  return std::make_unique<RoiAlign>(preparation);
}

}  // namespace intaglio::runtime
