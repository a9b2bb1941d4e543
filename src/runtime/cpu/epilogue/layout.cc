#include "runtime/cpu/epilogue/layout.h"

namespace intaglio::runtime {

EpilogueLayout::EpilogueLayout(std::span<const int64_t> shape, std::span<const int64_t* const> strides,
                               bool follows_kernel, std::span<const uint16_t> row_invariant)
    : rows(shape.first(shape.size() - (follows_kernel ? 1 : 0)), strides) {
  if (follows_kernel) {
    columns = shape.back();
    for (size_t index = 0; index < strides.size(); ++index)
      column_strides[index] = strides[index][shape.size() - 1];
  } else if (const auto row_strides = std::span(rows.run_strides()).first(strides.size());
             row_strides[0] == 1 && std::ranges::max(row_strides) == 1) {
    columns = rows.run_length();
    std::ranges::copy(row_strides, column_strides.begin());
    rows.drop_runs();
  }
  const auto varies_by_row = [&](uint16_t index) { return rows.run_strides()[index] != 0; };
  const bool runs_are_short = rows.run_length() * columns < 256 || (rows.run_length() < 8 && columns <= 256);
  if (!follows_kernel && runs_are_short && rows.run_length() < rows.count()) {
    const Walk in_order = rows;
    rows.lengthen_runs();
    if (std::ranges::any_of(row_invariant, varies_by_row)) rows = in_order;
  }
  if (std::ranges::any_of(row_invariant, varies_by_row)) rows.split_runs();
  scales_repeat =
      std::ranges::all_of(row_invariant, [&](uint16_t index) { return column_strides[index] == 0; });
  columns_are_last_axis = follows_kernel || (columns > 1 && columns == shape.back());
}

}  // namespace intaglio::runtime
