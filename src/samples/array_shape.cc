#include "samples/array_shape.h"

#include "support/fail.h"

namespace intaglio {
namespace {

Shape with_batch_axis(const Shape& shape) {
  Shape batched(shape.size() + 1, 1);
  std::ranges::copy(shape, batched.begin() + 1);
  return batched;
}

bool fits(const Shape& found, const Shape& expected) {
  return shape_matches(found, expected) || shape_matches(with_batch_axis(found), expected);
}

/// The advice for an image whose channels are on the wrong side of its height and width, or "".
std::string layout_advice(const Shape& found, const Shape& expected) {
  if (found.size() != 3 && found.size() != 4) return "";
  Shape moved = found;
  std::rotate(moved.end() - 3, moved.end() - 1, moved.end());
  if (fits(moved, expected)) {
    return "The array seems to have its channels last (NHWC), and the model takes them first (NCHW): "
           "save numpy.moveaxis(array, -1, -3).";
  }
  std::rotate(moved.end() - 3, moved.end() - 1, moved.end());
  if (fits(moved, expected)) {
    return "The array seems to have its channels first (NCHW), and the model takes them last (NHWC): "
           "save numpy.moveaxis(array, -3, -1).";
  }
  return "";
}

std::string advice(const Shape& found, const Shape& expected) {
  if (!found.empty() && found[0] > 0 && fits(Shape(found.begin() + 1, found.end()), expected)) {
    if (found[0] == 1) return "The array has a leading axis too many: save array[0].";
    return text("The array seems to be a stack of ", found[0],
                " samples. A sample is one run's input and is never split: give each one separately.");
  }
  if (std::string layout = layout_advice(found, expected); !layout.empty()) return layout;

  const bool is_settled = std::ranges::none_of(expected, [](int64_t size) { return size < 0; });
  if (is_settled && found.size() == 1 && found[0] == element_count(expected)) {
    return text("The array seems to be flattened: save array.reshape(", join(expected, ", "), ").");
  }
  if (is_settled &&
      (found.size() == expected.size() || (found.size() + 1 == expected.size() && expected[0] == 1))) {
    return "All samples must have the one shape that the model is compiled for. Resize or pad them; "
           "where the model's shape is dynamic, the first sample or --input-shape chooses it. "
           "To let a length vary, give its capacity, as in --input-shape 'NAME=<=40000x4'.";
  }
  return "Save the array in the model's shape, and check that it is meant for this input.";
}

}  // namespace

bool shape_matches(std::span<const int64_t> found, std::span<const int64_t> expected) {
  return std::ranges::equal(found, expected,
                            [](int64_t size, int64_t wanted) { return wanted < 0 || size == wanted; });
}

Shape fit_shape(const Shape& found, const Shape& expected, const std::string& input,
                const std::string& origin) {
  if (!fits(found, expected)) {
    fail(ErrorKind::invalid_argument, "input ", quote(input), " in ", origin, " has the shape ", found,
         ", but the model expects ", expected, ". ", advice(found, expected));
  }
  return found.size() == expected.size() ? found : with_batch_axis(found);
}

}  // namespace intaglio
