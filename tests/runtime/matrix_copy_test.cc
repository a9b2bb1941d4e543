#include "runtime/cpu/matrix_copy.h"

#include <cstring>

#include "helpers/guarded_buffer.h"
#include "helpers/instruction_set_test.h"
#include "support/text.h"

namespace intaglio::runtime {
namespace {

class MatrixCopies : public kernels::InstructionSetTest {
 protected:
  static void expect_like_a_plain_loop(const MatrixCopy& copy) {
    const auto& [down, across, bytes, may_rewrite_gaps] = copy;
    const GuardedBuffer from(
        ((down.size - 1) * down.from_stride + (across.size - 1) * across.from_stride + 1) * bytes);
    const GuardedBuffer to(((down.size - 1) * down.to_stride + (across.size - 1) * across.to_stride + 1) *
                           bytes);
    for (size_t i = 0; i < from.bytes().size(); ++i) from.bytes()[i] = static_cast<std::byte>(i % 251);
    for (size_t i = 0; i < to.bytes().size(); ++i) to.bytes()[i] = static_cast<std::byte>(255 - i % 5);
    std::vector<std::byte> expected(to.bytes().begin(), to.bytes().end());
    for (int64_t row = 0; row < down.size; ++row) {
      for (int64_t column = 0; column < across.size; ++column) {
        std::memcpy(&expected[(row * down.to_stride + column * across.to_stride) * bytes],
                    &from.bytes()[(row * down.from_stride + column * across.from_stride) * bytes], bytes);
      }
    }
    copy.run(table(), from.bytes().data(), to.bytes().data());
    EXPECT_EQ(std::memcmp(expected.data(), to.bytes().data(), expected.size()), 0)
        << text(down.size, 'x', across.size, " of ", bytes, " bytes, from strides ", down.from_stride, ' ',
                across.from_stride, " to ", down.to_stride, ' ', across.to_stride);
  }
};
INSTANTIATE_FOR_INSTRUCTION_SETS(MatrixCopies);

TEST_P(MatrixCopies, SetTheirElementsAndKeepAllOtherBytes) {
  for (const int64_t bytes : {1, 2, 4, 8}) {
    for (const auto& [rows, columns] : std::vector<std::pair<int64_t, int64_t>>{
             {49, 1}, {53, 2}, {64, 3}, {50, 5}, {48, 9}, {19, 17}, {2, 259}}) {
      // Dense, with gaps, strided, one row, one column and transposed.
      const std::vector<std::pair<int64_t, int64_t>> sources = {
          {columns, 1}, {columns + 2, 1}, {2 * columns, 2}, {0, 1}, {1, 0}, {1, rows}};
      for (const auto& [from_row, from_column] : sources) {
        for (const auto& [to_row, to_column] : {sources[0], sources[1], sources[2], sources[5]}) {
          expect_like_a_plain_loop(
              {{rows, from_row, to_row}, {columns, from_column, to_column}, bytes, true});
          expect_like_a_plain_loop(
              {{rows, from_row, to_row}, {columns, from_column, to_column}, bytes, false});
        }
      }
    }
  }
}

}  // namespace
}  // namespace intaglio::runtime
