#include "compiler/lower/views.h"

#include <gtest/gtest.h>

#include <numeric>

#include "compiler/ops/indexing.h"
#include "support/text.h"

namespace intaglio::lower {
namespace {

View dense(const Shape& shape) { return {.shape = shape, .strides = dense_strides(shape)}; }

/// Where each element is, in row-major order.
Shape addresses(const View& view) {
  Shape result;
  ops::for_each_index(view.shape, [&](const Shape& index) {
    const int64_t first = view.offset / size_of(view.dtype);
    result.push_back(std::inner_product(index.begin(), index.end(), view.strides.begin(), first));
  });
  return result;
}

/// If any strides reach these addresses, they are the distances from the first element to its neighbours.
bool has_strides(const Shape& wanted, const Shape& shape) {
  View guess = dense(shape);
  guess.offset = wanted[0] * size_of(guess.dtype);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    guess.strides[axis] = shape[axis] == 1 ? 0 : wanted[guess.strides[axis]] - wanted[0];
  }
  return addresses(guess) == wanted;
}

TEST(Views, AddressTheElementsThatTheirOpsName) {
  EXPECT_EQ(addresses(transposed(dense({2, 3}), {1, 0})), (Shape{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(addresses(sliced(dense({2, 5}), 1, 1, 2, 3)), (Shape{1, 4, 6, 9}));
  EXPECT_EQ(addresses(broadcast(dense({2, 1}), {2, 3})), (Shape{0, 0, 0, 1, 1, 1}));
}

TEST(Views, StackExactlyWhereTheirStartsMakeAGrid) {
  const auto stack = [](const Shape& starts) {
    std::vector<View> parts;
    for (const int64_t start : starts) parts.push_back(sliced(dense({2, 50}), 1, start, 1));
    const std::optional all = stacked(parts, 1);
    return all ? addresses(*all) : Shape();
  };
  for (const Shape& starts : {Shape{7}, {3, 3, 3}, {1, 4, 7}, {0, 10, 1, 11}, {2, 3, 4, 12, 13, 14}}) {
    Shape expected = starts;
    for (const int64_t start : starts) expected.push_back(50 + start);
    EXPECT_EQ(stack(starts), expected);
  }
  for (const Shape& starts : {Shape{1, 0}, {0, 1, 3}, {0, 1, 10, 12}, {0, 1, 10, 11, 21, 22}})
    EXPECT_EQ(stack(starts), Shape()) << starts.size();
  EXPECT_FALSE(stacked(std::array{dense({2, 3}), dense({2, 4})}, 1));
}

TEST(Views, AReshapeIsAViewExactlyWhereStridesCanDescribeIt) {
  const View views[] = {dense({2, 3, 4}),
                        sliced(dense({2, 3, 7}), 2, 1, 4),
                        sliced(dense({2, 5, 4}), 1, 2, 3),
                        sliced(dense({6, 8}), 1, 1, 4, 2),
                        sliced(dense({4, 3, 6}), 1, 1, 1),
                        transposed(dense({4, 6}), {1, 0}),
                        transposed(dense({3, 2, 4}), {1, 0, 2}),
                        transposed(dense({4, 1, 2, 3}), {2, 1, 3, 0}),
                        broadcast(dense({1, 1, 4}), {2, 3, 4}),
                        broadcast(dense({6, 1}), {6, 4})};
  for (const View& view : views) {
    // Every shape of four axes and 24 elements.
    ops::for_each_index({24, 24, 24}, [&](const Shape& index) {
      const int64_t outer = (index[0] + 1) * (index[1] + 1) * (index[2] + 1);
      if (24 % outer != 0) return;
      const Shape shape = {index[0] + 1, index[1] + 1, index[2] + 1, 24 / outer};
      SCOPED_TRACE(text(view.shape, " with strides ", view.strides, " to ", shape));
      const std::optional result = reshaped(view, shape);
      EXPECT_EQ(result.has_value(), has_strides(addresses(view), shape));
      EXPECT_TRUE(!result || (result->shape == shape && addresses(*result) == addresses(view)));
    });
  }
}

TEST(Views, AnEmptyOneTakesAnyEmptyShape) {
  EXPECT_EQ(reshaped(transposed(dense({0, 3}), {1, 0}), {5, 0}).value().shape, (Shape{5, 0}));
}

TEST(Views, TheStrideOfAnAxisOfSizeOneDoesNotMatter) {
  EXPECT_TRUE(same_elements(transposed(dense({1, 3}), {1, 0}), dense({3, 1})));
  EXPECT_FALSE(same_elements(transposed(dense({3, 3}), {1, 0}), dense({3, 3})));
  EXPECT_TRUE(has_rows(transposed(dense({1, 3}), {1, 0})));
  EXPECT_FALSE(has_rows(transposed(dense({2, 3}), {1, 0})));
}

}  // namespace
}  // namespace intaglio::lower
