// Interpolates along one axis, by tables that the compiler made or that earlier steps compute.
#include "runtime/cpu/epilogue/epilogue.h"
#include "runtime/cpu/lines.h"
#include "runtime/cpu/operation.h"

namespace intaglio::runtime {
namespace {

class Interpolation {
 public:
  Interpolation(const Preparation& preparation, int64_t axis) : kernels_(preparation.kernels), axis_(axis) {
    const View& input = preparation.input(0);
    const Shape& table = preparation.input(1).shape;
    taps_ = table[1];
    if (preparation.input(1).space != Space::constants) {
      require(taps_ <= steps::Resample::kMostComputedTaps, "its tables are too wide");
      return;
    }
    for (const int64_t index : preparation.constant<int64_t>(1, table)) {
      require(index >= 0 && index < input.shape[axis_], "its table points outside its input");
      offsets_.push_back(index * input.strides[axis_]);
    }
    weights_ = preparation.constant<float>(2, table).data();
  }

  [[nodiscard]] int64_t axis() const { return axis_; }

  /// For `count` neighbouring lines along the axis, the first of which starts at `lines`.
  void blend(const Invocation& call, const float* lines, int64_t position, float* output,
             int64_t count) const {
    if (weights_ != nullptr) {
      return kernels_.blend_rows(lines, offsets_.data() + position * taps_, weights_ + position * taps_,
                                 taps_, output, count);
    }
    const auto row_of = [&]<class T>(const Operand& table, T) {
      return table.at<T>(position * table.strides[0]);
    };
    const Operand& input = call.inputs[0];
    const int64_t taps = input.sizes[axis_] > 0 ? taps_ : 0;
    std::array<int64_t, steps::Resample::kMostComputedTaps> offsets{};
    for (int64_t tap = 0; tap < taps; ++tap) {
      offsets[tap] = std::clamp<int64_t>(row_of(call.inputs[1], int64_t{})[tap], 0, input.sizes[axis_] - 1) *
                     input.strides[axis_];
    }
    kernels_.blend_rows(lines, offsets.data(), row_of(call.inputs[2], float{}), taps, output, count);
  }

 private:
  const kernels::Kernels& kernels_;
  int64_t axis_;
  int64_t taps_;
  std::vector<int64_t> offsets_;
  /// Null where the tables are computed.
  const float* weights_ = nullptr;
};

class ResampleIntoEpilogue final : public Operation {
 public:
  ResampleIntoEpilogue(const Preparation& preparation, int64_t axis)
      : interpolation_(preparation, axis), epilogue_(preparation, true) {}

  void run(const Invocation& call) const override {
    const BoundEpilogue epilogue(epilogue_, call);
    const std::span shape = call.output.shape();
    const int64_t* strides = call.inputs[0].strides.data();
    const int64_t axis = interpolation_.axis();
    const Source source{call,
                        {shape.first(axis), {strides}},
                        shape[axis],
                        {shape.subspan(axis + 1, shape.size() - axis - 2), {strides + axis + 1}}};
    const int64_t columns = std::min(epilogue.columns(), kTileFloats / 8);
    const int64_t rows = kTileFloats / round_up(columns, kernels::kColumnBlock);
    const int64_t across = ceil_div(epilogue.columns(), columns);
    call.workers.parallel_items(ceil_div(epilogue.rows(), rows) * across, rows * columns,
                                [&](int64_t begin, int64_t end, std::byte* scratch) {
                                  for (int64_t index = begin; index < end; ++index) {
                                    const int64_t row = index / across * rows;
                                    const int64_t column = index % across * columns;
                                    const Tile tile{row, std::min(rows, epilogue.rows() - row), column,
                                                    std::min(columns, epilogue.columns() - column), true};
                                    fill(source, tile, reinterpret_cast<float*>(scratch));
                                    epilogue.finish(tile, scratch);
                                  }
                                });
  }

  [[nodiscard]] int64_t scratch_bytes() const override { return epilogue_.scratch_bytes(); }

 private:
  /// The output's rows, as they lie in the input: the axes before the one of `size`, and those after it.
  struct Source {
    const Invocation& call;
    Walk before;
    int64_t size;
    Walk after;
  };

  void fill(const Source& source, const Tile& tile, float* results) const {
    const Walk& before = source.before;
    const Walk& after = source.after;
    const int64_t stride = after.run_strides()[0];
    const int64_t entry = tile.first_row / after.count();
    int64_t first = tile.first_row % after.count();
    int64_t position = entry % source.size;
    int64_t outer = entry / source.size;
    int64_t start = 0;
    for (int64_t done = 0, rows = 0; done < tile.rows; done += rows, first = 0) {
      if (done == 0 || position == 0) start = before.offsets(outer++)[0] + tile.first_column;
      rows = std::min(after.count() - first, tile.rows - done);
      after.for_each_run(first, first + rows, [&](int64_t /*row*/, int64_t count, const auto& offsets) {
        const int64_t together = stride == tile.columns ? count : 1;
        for (int64_t row = 0; row < count; row += together, results += together * tile.columns) {
          interpolation_.blend(source.call,
                               source.call.inputs[0].at<float>(start + offsets[0] + row * stride), position,
                               results, together * tile.columns);
        }
      });
      if (++position == source.size) position = 0;
    }
  }

  Interpolation interpolation_;
  CompiledEpilogue epilogue_;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Resample& kind) {
  if (!preparation.step.epilogue.terms.empty())
    return std::make_unique<ResampleIntoEpilogue>(preparation, kind.axis);
  return make_operation([interpolation = Interpolation(preparation, kind.axis)](const Invocation& call) {
    const Operand& input = call.inputs[0];
    const Operand& output = call.output;
    const int64_t axis = interpolation.axis();
    const Lines lines(input, output, axis);
    const int64_t size = output.sizes[axis];
    call.workers.parallel_items(
        lines.walk().count() * size, lines.columns(), [&](int64_t begin, int64_t end, std::byte*) {
          Walk::Offsets line{};
          for (int64_t item = begin, position = begin % size; item < end; ++item, ++position) {
            if (position == size) position = 0;
            if (item == begin || position == 0) line = lines.walk().offsets(item / size);
            interpolation.blend(call, input.at<float>(line[0]), position,
                                output.at<float>(line[1] + position * output.strides[axis]), lines.columns());
          }
        });
  });
}

}  // namespace intaglio::runtime
