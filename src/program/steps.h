// Every kind of step, as lowering writes it, the file holds it and the runtime takes it. docs/format.md
// describes them.
//
// `fields` names each parameter and its range, for writing and reading. `check` is what the verifier requires
// of the operands. A kind that has `run` needs no more: the runtime calls that, on one thread. The others
// have a file under runtime/cpu/steps.
#pragma once

#include <map>
#include <utility>
#include <variant>

#include "numerics/cells.h"
#include "numerics/function.h"
#include "numerics/row_codes.h"
#include "numerics/sampling.h"
#include "program/view.h"
#include "support/dtype.h"
#include "support/elementwise.h"
#include "support/fail.h"
#include "support/limits.h"
#include "support/shape.h"

namespace intaglio {

namespace steps {

/// The defaults of a kind.
struct Kind {
  static constexpr bool kTakesEpilogue = false;
  /// Whether the step must run even if its output is empty, because it has something to check.
  static constexpr bool kRunsWhenEmpty = false;
  void fields(auto&& /*field*/) {}
};

struct AlongAxis : Kind {
  int64_t axis = 0;
  void fields(auto&& field) { field("axis", axis, 0, kMaxRank - 1); }
};

/// A window slides over a channels-last input. Each list has an entry for each spatial axis.
struct Windowed : Kind {
  static constexpr bool kTakesEpilogue = true;
  static constexpr int64_t kLargest = 1 << 20;
  Shape strides;
  Shape dilations;
  /// The padding before the first element. Whatever a window reaches after the last is padding too.
  Shape pads;

  void fields(auto&& field) {
    field("strides", strides, 1, kLargest);
    field("dilations", dilations, 1, kLargest);
    field("pads", pads, 0, kLargest);
  }
  void check_window(const View& input, const View& output, std::span<const int64_t> kernel) const {
    const size_t rank = kernel.size();
    require_rows(input);
    require(rank <= 3 && output.shape.size() == input.shape.size(), "its window has a wrong rank");
    if (rank == 0) return require_same_but(input, output, std::ssize(input.shape) - 1);
    require(input.shape.size() == rank + 2 && output.shape[0] == input.shape[0] && strides.size() == rank &&
                dilations.size() == rank && pads.size() == rank,
            "its window does not fit its input and output");
    for (size_t axis = 0; axis < rank; ++axis) {
      require(!output.is_bounded(axis + 1), "a spatial axis is bounded");
      require(kernel[axis] >= 1 && kernel[axis] <= kLargest, "its kernel size is out of range");
    }
  }
};

/// A convolution, whose inputs are the data, the weights, the biases, the multipliers and the zero points.
struct Grouped : Windowed {
  int64_t groups = 1;

  void fields(auto&& field) {
    Windowed::fields(field);
    field("groups", groups, 1, INT32_MAX);
  }
  void check(const auto& step) const {
    const Shape& weights = step.input(1).shape;
    require(weights.size() >= 2, "its weights have a wrong rank");
    check_window(step.input(0), step.output, std::span(weights).subspan(1, weights.size() - 2));
    const int64_t channels = step.input(0).shape.back();
    require(groups <= std::max<int64_t>(channels, 1) && channels % groups == 0 &&
                channels / groups == weights.back() && weights[0] % groups == 0 &&
                step.output.shape.back() == weights[0],
            "its weights do not fit its channels");
  }
};

struct Conv : Grouped {
  static constexpr std::string_view kName = "conv";
  /// How many products are summed as integers, or 0 for all.
  int64_t chunk = 0;

  void fields(auto&& field) {
    Grouped::fields(field);
    field("chunk", chunk, 0, INT32_MAX);
  }
  void check(const auto& step) const {
    Grouped::check(step);
    require(chunk % 4 == 0 && (chunk == 0 || step.input(0).dtype != DType::f32),
            "its chunk is not a whole number of words");
  }
};

struct Depthwise : Grouped {
  static constexpr std::string_view kName = "depthwise";
  void check(const auto& step) const {
    Grouped::check(step);
    const Shape& weights = step.input(1).shape;
    require(weights.back() == 1 && weights[0] == groups && step.output.shape.size() >= 3,
            "it is not depthwise");
  }
};

struct Pool : Windowed {
  static constexpr std::string_view kName = "pool";
  Shape kernel;
  Reduction reduction{};

  void fields(auto&& field) {
    Windowed::fields(field);
    field("kernel", kernel, 1, kLargest);
    field("reduction", reduction, 0, kReductionCount - 1);
  }
  void check(const auto& step) const {
    const View& input = step.input(0);
    require(!kernel.empty(), "its input has no spatial axis");
    check_window(input, step.output, kernel);
    require_rows(step.output);
    require(input.shape.back() == step.output.shape.back(), "its input and output differ in channels");
    const bool picks_codes =
        reduction == Reduction::max && step.output.dtype == input.dtype && step.epilogue.terms.empty();
    require(
        input.dtype == DType::f32 ? reduction == Reduction::max || reduction == Reduction::sum : picks_codes,
        "it has no kernel for its reduction");
  }
};

struct MatMul : Kind {
  static constexpr std::string_view kName = "matmul";
  static constexpr bool kTakesEpilogue = true;
  void check(const auto& step) const {
    const View& left = step.input(0);
    const View& right = step.input(1);
    const int64_t rank = std::ssize(step.output.shape);
    require_same_but(left, step.output, rank - 1);
    require_same_but(right, step.output, rank - 2);
    require_float_rows({&left});
    require(right.dtype == DType::f32 && left.shape.back() == right.shape[rank - 2],
            "its matrices do not fit");
  }
};

struct Attention : Kind {
  static constexpr std::string_view kName = "attention";
  static constexpr bool kTakesEpilogue = true;
  enum Input : size_t { kQueries, kKeys, kValues, kFirstAdjustment };
  /// These adjust the scores in turn. A binary function takes them and one more input, such as a scale or a
  /// mask. `select` takes two more inputs, and then them.
  Shape functions;

  /// The inputs that these functions take. Throws for a function that cannot adjust scores.
  static size_t operand_count(const Shape& functions) {
    size_t count = 0;
    for (const int64_t function : functions) {
      require(function >= 0 && std::cmp_less(function, kFunctionCount) && kFunctions[function].arity >= 2,
              "it cannot adjust its scores so");
      count += kFunctions[function].arity - 1;
    }
    return count;
  }

  void fields(auto&& field) { field("functions", functions, 0, kFunctionCount - 1); }
  void check(const auto& step) const {
    const int64_t rank = std::ssize(step.output.shape);
    require_same_but(step.input(kQueries), step.output, rank - 1);
    require_same_but(step.input(kValues), step.output, rank - 2);
    require_rows(step.input(kQueries));
    const int64_t keys = step.input(kValues).shape[rank - 2];
    Shape shape = step.input(kQueries).shape;
    shape[rank - 2] = std::exchange(shape[rank - 1], keys);
    require(
        step.input(kKeys).shape == shape && step.inputs.size() == kFirstAdjustment + operand_count(functions),
        "its matrices do not fit");
    for (const View& input : step.inputs) require(input.dtype == DType::f32, "it takes only floats");
    shape[rank - 2] = step.output.shape[rank - 2];
    for (const View& operand : std::span(step.inputs).subspan(kFirstAdjustment))
      require(operand.shape == shape && (keys <= 1 || operand.strides.back() <= 1),
              "it cannot adjust its scores so");
  }
};

/// Where a query's softmax is NaN, as when a mask hides all its keys, it is taken for zeros. This is a kind
/// and not a parameter, since a runtime ignores the parameters that it does not know.
struct GuardedAttention : Attention {
  static constexpr std::string_view kName = "guarded_attention";
};

/// Its operands are floats, which it rounds to int8 itself.
struct QuantizedAttention : Attention {
  static constexpr std::string_view kName = "quantized_attention";
  int64_t guarded = 0;

  void fields(auto&& field) {
    Attention::fields(field);
    field("guarded", guarded, 0, 1);
  }
  void check(const auto& step) const {
    Attention::check(step);
    require(std::max(step.input(kQueries).shape.back(), step.input(kKeys).shape.back()) <=
                arithmetic::kLongestCodedRow,
            "its sums are too long");
  }
};

struct Recurrence : Kind {
  static constexpr std::string_view kName = "recurrence";
  enum Input : size_t { kInputs, kWeights, kBiases, kFirstState };
  Cell cell{};
  bool backwards = false;

  void fields(auto&& field) {
    field("cell", cell, 0, 1);
    field("backwards", backwards, 0, 1);
  }
  void check(const auto& step) const {
    const View& weights = step.input(kWeights);
    require_float_rows(
        {&step.input(kInputs), &weights, &step.input(kBiases), &step.input(kFirstState), &step.output});
    const Shape& states = step.output.shape;
    require(states.size() == 3 && weights.shape.size() == 2, "its operands have wrong ranks");
    const int64_t width = weights.shape[0];
    const int64_t sums = weights.shape[1];
    require(sums / gate_count(cell) == width && sums % gate_count(cell) == 0 &&
                states[2] == state_count(cell) * width &&
                step.input(kInputs).shape == Shape{states[0], states[1], sums} &&
                step.input(kBiases).shape == Shape{sums} &&
                step.input(kFirstState).shape == Shape{states[1], states[2]},
            "its operands do not fit");
  }
};

/// Nothing but an epilogue, which the verifier checks for every step.
struct Pointwise : Kind {
  static constexpr std::string_view kName = "pointwise";
  static constexpr bool kTakesEpilogue = true;
  void check(const auto& /*step*/) const {}
};

struct Convert : Kind {
  static constexpr std::string_view kName = "convert";
  void check(const auto& step, int arity = 1) const {
    require(std::ssize(step.inputs) == arity, "it has a wrong number of inputs");
    for (const View& input : step.inputs)
      require(input.shape == step.output.shape && input.dtype == step.inputs[0].dtype,
              "its inputs do not fit its output");
  }
};

struct Integers : Kind {
  static constexpr std::string_view kName = "integers";
  Function function{};
  void fields(auto&& field) { field("function", function, 0, kFunctionCount - 1); }
  void check(const auto& step) const { Convert().check(step, traits_of(function).arity); }
};

struct Copy : Kind {
  static constexpr std::string_view kName = "copy";
  void check(const auto& step) const {
    const View& input = step.input(0);
    require(input.shape == step.output.shape && input.dtype == step.output.dtype &&
                input.lengths == step.output.lengths,
            "its input and output differ in shape, length or type");
  }
};

struct Append : AlongAxis {
  static constexpr std::string_view kName = "append";
  void check(const auto& step) const {
    int64_t capacity = 0;
    for (const View& part : step.inputs) {
      require_same_but(part, step.output, axis);
      capacity += part.shape[axis];
      require(part.dtype == step.output.dtype && capacity <= step.output.shape[axis],
              "its parts do not fit its output");
    }
  }
};

/// Compares its two inputs along one axis, and writes nothing.
struct SameLength : AlongAxis {
  static constexpr std::string_view kName = "same_length";
  static constexpr bool kRunsWhenEmpty = true;
  void check(const auto& step) const { require_same_but(step.input(0), step.input(1), axis); }
  void run(const auto& call) const {
    if (call.inputs[0].sizes[axis] == call.inputs[1].sizes[axis]) return;
    fail(ErrorKind::invalid_argument, "two lengths that must be equal are ", call.inputs[0].sizes[axis],
         " and ", call.inputs[1].sizes[axis], ". Check that the inputs whose length varies fit together.");
  }
};

/// Compares one of the model's inputs with a constant, and writes nothing.
struct Expect : Kind {
  static constexpr std::string_view kName = "expect";
  static constexpr bool kRunsWhenEmpty = true;
  void check(const auto& step) const {
    const View& given = step.input(0);
    for (const View* view : {&given, &step.input(1)}) {
      require(view->dtype == given.dtype && view->shape == given.shape && view->lengths.empty() &&
                  view->strides == dense_strides(given.shape),
              "its operands do not fit");
    }
  }
  void run(const auto& call) const {
    const auto& given = call.inputs[0];
    if (std::equal(given.data, given.at(element_count(given.shape())), call.inputs[1].data)) return;
    fail(ErrorKind::invalid_argument,
         "the input has another value than this, which decided the model's shapes. ",
         "Give this value, or compile the model for the other with --fix-input.");
  }
};

struct Gather : AlongAxis {
  static constexpr std::string_view kName = "gather";
  void check(const auto& step) const {
    const View& indices = step.input(1);
    require_same_but(step.input(0), step.output, axis);
    require(step.input(0).dtype == step.output.dtype && indices.dtype == DType::i64 &&
                indices.shape == Shape{step.output.shape[axis]},
            "its indices do not fit its output");
    require_rows(indices);
  }
};

struct GatherElements : AlongAxis {
  static constexpr std::string_view kName = "gather_elements";
  void check(const auto& step) const {
    require_index_for_each(step.output, step.input(1), step.input(0), axis);
  }
};

struct Scatter : AlongAxis {
  static constexpr std::string_view kName = "scatter";
  /// An update to an empty axis is an error too.
  static constexpr bool kRunsWhenEmpty = true;
  /// A `Reduction`, or -1 where the last update wins.
  int64_t reduction = -1;

  void fields(auto&& field) {
    AlongAxis::fields(field);
    field("reduction", reduction, -1, kReductionCount - 1);
  }
  void check(const auto& step) const {
    require_index_for_each(step.input(0), step.input(1), step.output, axis);
    require_computable(step.output);
  }
};

struct WrapIndices : Kind {
  static constexpr std::string_view kName = "wrap_indices";
  void check(const auto& step) const {
    require(step.output.dtype == DType::i64 && step.input(0).dtype == DType::i64 &&
                step.input(0).shape == step.output.shape,
            "its operands do not fit");
    require_scalar(step.input(1), DType::i64);
  }
};

struct Reduce : AlongAxis {
  static constexpr std::string_view kName = "reduce";
  Reduction reduction{};

  void fields(auto&& field) {
    AlongAxis::fields(field);
    field("reduction", reduction, 0, kReductionCount - 1);
  }
  void check(const auto& step) const {
    require(step.input(0).dtype == DType::f32 && step.output.dtype == DType::f32, "it takes only floats");
    require_same_but(step.input(0), step.output, axis);
    require(step.output.shape[axis] == 1, "its output keeps the axis that it reduces");
    if (axis + 1 == std::ssize(step.output.shape)) require_float_rows({&step.input(0), &step.output});
  }
};

/// A reduction in order, in any type.
struct Fold : Reduce {
  static constexpr std::string_view kName = "fold";
  /// Whether the output holds every partial result, as in a cumulative sum.
  bool scan = false;

  void fields(auto&& field) {
    Reduce::fields(field);
    field("scan", scan, 0, 1);
  }
  void check(const auto& step) const {
    const View& input = step.input(0);
    require_same_but(input, step.output, axis);
    require_computable(input);
    require(step.output.dtype == input.dtype && step.output.shape[axis] == (scan ? input.shape[axis] : 1),
            "its output does not fit");
  }
};

struct Softmax : Kind {
  static constexpr std::string_view kName = "softmax";
  void check(const auto& step) const {
    require_float_rows({&step.input(0), &step.output});
    require(step.input(0).shape == step.output.shape, "its input and output differ in shape");
  }
};

/// A layer normalization along the last axis, without its scales and shifts. Input 1 is its epsilon.
struct Standardize : Kind {
  static constexpr std::string_view kName = "standardize";
  static constexpr bool kTakesEpilogue = true;
  void check(const auto& step) const {
    require_float_rows({&step.input(0)});
    require(step.input(0).shape == step.output.shape, "its input and output differ in shape");
    require(step.output.shape.back() <= kLongestStandardizedRow, "its rows are too long");
  }
};

struct Resample : AlongAxis {
  static constexpr std::string_view kName = "resample";
  /// The most entries in a row of tables that are not constant.
  static constexpr int64_t kMostComputedTaps = 4;
  static constexpr bool kTakesEpilogue = true;
  void check(const auto& step) const {
    const Shape& table = step.input(1).shape;
    require_same_but(step.input(0), step.output, axis);
    require(step.input(0).dtype == DType::f32 && table.size() == 2 && table[0] == step.output.shape[axis],
            "its tables do not fit its output");
    require(step.input(1).dtype == DType::i64 && step.input(2).shape == table,
            "its tables do not fit each other");
    require_rows(step.input(1));
    require_float_rows({&step.input(2)});
    if (step.epilogue.terms.empty())
      return require(step.output.dtype == DType::f32, "its output is not float");
    require_rows(step.input(0));
    require(axis + 1 < std::ssize(step.output.shape), "it has an epilogue, but works along rows");
  }
};

struct Sampling : Kind, GridSampling {
  void fields(auto&& field) {
    field("mode", mode, 0, 2);
    field("padding", padding, 0, 2);
    field("align_corners", align_corners, 0, 1);
  }
};

struct GridSample : Sampling {
  static constexpr std::string_view kName = "grid_sample";
  void check(const auto& step) const {
    const View& image = step.input(0);
    const View& grid = step.input(1);
    require_float_rows({&image, &grid, &step.output});
    require_same_but(grid, step.output, std::ssize(grid.shape) - 1);
    require(image.shape.size() >= 3 && image.shape.size() <= 5 && grid.shape.size() >= 2 &&
                grid.shape.back() == std::ssize(image.shape) - 2 && grid.shape[0] == image.shape[0] &&
                step.output.shape.back() == image.shape.back(),
            "its grid does not fit its image");
  }
};

/// Deformable sampling. Each level has three inputs: images, a grid and weights.
struct SampledSum : Sampling {
  static constexpr std::string_view kName = "sampled_sum";
  /// The axes of grids and weights.
  enum Axis : size_t { kBatch, kViews, kQueryAxis, kPoints, kLast };

  void check(const auto& step) const {
    const std::span<const View> inputs = step.inputs;
    const auto is_plain = [](const View& view) { return view.dtype == DType::f32 && view.lengths.empty(); };
    require(!inputs.empty() && inputs.size() % 3 == 0 && is_plain(step.output) &&
                std::ranges::all_of(inputs, is_plain),
            "it takes three static floats for each level");
    for (size_t level = 0; level < inputs.size(); level += 3) {
      const Shape& images = inputs[level].shape;
      const Shape& weights = inputs[level + 2].shape;
      require(images.size() == 4 && weights.size() == 5 && element_count(weights) > 0 &&
                  images[0] == weights[kBatch] * weights[kViews] && images[3] % weights[kLast] == 0 &&
                  step.output.shape == Shape{weights[kBatch], weights[kQueryAxis], images[3]} &&
                  weights[kViews] * weights[kPoints] <= INT32_MAX,
              "its weights do not fit its images");
      require_same_but(inputs[level + 1], inputs[level + 2], kLast);
      require(inputs[level + 1].shape[kLast] == 2, "its points are not pairs");
      require_float_rows({&inputs[level], &inputs[level + 1], &step.output});
    }
  }
};

struct RoiAlign : Kind, RoiSampling {
  static constexpr std::string_view kName = "roi_align";
  void fields(auto&& field) {
    field("height", height, 0, INT64_MAX);
    field("width", width, 0, INT64_MAX);
    field("samples", samples, 0, kMostBinSamples);
    field("maximum", maximum, 0, 1);
    field("half_pixel", half_pixel, 0, 1);
    field("whole_pixels", whole_pixels, 0, 1);
  }
  void check(const auto& step) const {
    const View& image = step.input(0);
    const View& images = step.input(2);
    require_float_rows({&image, &step.input(1), &step.output});
    const int64_t regions = step.output.shape[0];
    require(image.shape.size() == 4 && step.output.shape == Shape{regions, height, width, image.shape[3]} &&
                images.dtype == DType::i64 && images.shape == Shape{regions} &&
                step.input(1).shape == Shape{regions, 4},
            "its regions do not fit its output");
  }
};

struct TopIndices : AlongAxis {
  static constexpr std::string_view kName = "top_indices";
  bool largest = true;

  void fields(auto&& field) {
    AlongAxis::fields(field);
    field("largest", largest, 0, 1);
  }
  void check(const auto& step) const {
    require_same_but(step.input(0), step.output, axis);
    require_computable(step.input(0));
    require(step.output.dtype == DType::i64, "its output is not int64");
  }
};

struct TruePositions : Kind {
  static constexpr std::string_view kName = "true_positions";
  void check(const auto& step) const {
    const View& mask = step.input(0);
    require(mask.dtype == DType::boolean && mask.shape.size() == 1 && step.output.dtype == DType::i64 &&
                step.output.shape.size() == 1 && step.output.shape[0] >= mask.shape[0],
            "its operands do not fit");
    require_rows(step.output);
  }
  /// What lies after the last position is never read.
  void run(const auto& call) const {
    // These are local copies, since a store of a position could alias the operand's fields.
    const auto [size, stride] = std::pair(call.inputs[0].sizes[0], call.inputs[0].strides[0]);
    const uint8_t* const mask = call.inputs[0].template at<uint8_t>(0);
    int64_t* next = call.output.template at<int64_t>(0);
    const auto take = [&](int64_t position) {
      // A branch here could not be predicted.
      *next = position;
      next += mask[position * stride] != 0 ? 1 : 0;
    };
    constexpr int64_t kGroup = 16;
    int64_t first = 0;
    for (; stride == 1 && first + kGroup <= size; first += kGroup) {
      // A detector's mask is nearly all false.
      if (bits_of_any<uint8_t>(kGroup, [&](int64_t i) { return mask[first + i]; }) == 0) continue;
#pragma GCC unroll 16
      for (int64_t i = 0; i < kGroup; ++i) take(first + i);
    }
    for (; first < size; ++first) take(first);
  }
};

/// Non-maximum suppression.
struct Suppress : Kind {
  static constexpr std::string_view kName = "suppress";
  bool centered = false;

  void fields(auto&& field) { field("centered", centered, 0, 1); }
  void check(const auto& step) const {
    const View& scores = step.input(1);
    require_float_rows({&step.input(0), &scores});
    require_rows(step.output);
    require(scores.shape.size() == 3 && step.input(0).shape == Shape{scores.shape[0], scores.shape[2], 4} &&
                step.output.dtype == DType::i64 && step.output.shape == Shape{step.output.shape[0], 3},
            "its operands do not fit");
    require_scalar(step.input(2), DType::i64);
    require_scalar(step.input(3), DType::f32);
    require_scalar(step.input(4), DType::f32);
  }
};

/// Finds the rows of codes in which some score reaches its threshold.
struct AnyAtLeast : Kind {
  static constexpr std::string_view kName = "filter";
  void check(const auto& step) const {
    const View& codes = step.input(0);
    const int64_t last = std::ssize(codes.shape) - 1;
    require_same_but(codes, step.output, last);
    require_rows(codes);
    require(step.output.dtype == DType::boolean && step.output.shape[last] == 1 && !codes.is_bounded(last),
            "it gives one boolean for each row");
  }
};

using AnyKind =
    std::variant<Copy, Conv, Depthwise, Pool, MatMul, Attention, GuardedAttention, QuantizedAttention,
                 Pointwise, Convert, Integers, Append, SameLength, Gather, GatherElements, Scatter,
                 WrapIndices, Reduce, Fold, Softmax, Standardize, Resample, GridSample, SampledSum, RoiAlign,
                 TopIndices, TruePositions, Suppress, AnyAtLeast, Expect, Recurrence>;

}  // namespace steps

/// A kind's fields as a file holds them. A single value is a list of one.
using Parameters = std::map<std::string, Shape>;

/// One of the kinds, with its parameters.
struct StepKind : steps::AnyKind {
  using steps::AnyKind::variant;

  StepKind() = default;
  // Where an allocation fails in a copy, GCC 11's variant destroys a value that it never made.
  StepKind(const StepKind& other);
  StepKind& operator=(const StepKind& other) { return *this = StepKind(other); }
  StepKind(StepKind&&) = default;
  StepKind& operator=(StepKind&&) = default;
  ~StepKind() = default;

  /// Throws if the name is unknown, or a parameter is missing or out of range. Ignores unknown parameters.
  static StepKind named(std::string_view name, const Parameters& parameters);

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] Parameters parameters() const;
  bool operator==(const StepKind& other) const {
    return index() == other.index() && parameters() == other.parameters();
  }
};

}  // namespace intaglio
