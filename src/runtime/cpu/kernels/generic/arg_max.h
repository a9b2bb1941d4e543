// ArgMax with a lane for each line, as a template over an instruction set V.
#pragma once

#include "runtime/cpu/kernels/generic/pointwise.h"
#include "runtime/cpu/kernels/generic/turned_rows.h"

namespace intaglio::kernels {

/// Ties go to the lowest index, and NaN is the largest.
template <class V>
[[gnu::flatten]] void arg_max(const ArgMaxArgs& shared_args) {
  using arithmetic::choose;
  using Floats = typename V::Floats;
  const ArgMaxArgs args = shared_args;
  TurnedRows<V> turned;
  for (int64_t first = 0; first < args.lines; first += kTurnedRows) {
    const int64_t lines = args.lines - first < kTurnedRows ? args.lines - first : kTurnedRows;
    float bests[kTurnedRows];
    float places[kTurnedRows];
    for (int64_t start = 0; start < args.size; start += kTurnedColumns) {
      const int64_t count = args.size - start < kTurnedColumns ? args.size - start : kTurnedColumns;
      const bool is_turned = args.line_stride != 1;
      if (is_turned) turned.take({args.input, args.line_stride}, first, args.lines, start, count);
      const float* const entries = is_turned ? turned.columns[0] : args.input + start * args.stride + first;
      const int64_t stride = is_turned ? kTurnedRows : args.stride;
      for_each_vector<V>(lines, [&](int64_t line, auto lanes) {
        Floats best = start == 0 ? Floats(-INFINITY) : V::load(bests + line);
        Floats place = start == 0 ? Floats{} : V::load(places + line);
        Floats index = static_cast<float>(start);
        for (int64_t entry = 0; entry < count; ++entry, index = index + 1.0F) {
          const Floats value = V::load(entries + entry * stride + line, lanes);
          // NOLINTNEXTLINE(misc-redundant-expression)
          place = choose(best == best, choose(value <= best, place, index), place);
          best = arithmetic::maximum(best, value);
        }
        V::store(bests + line, best);
        V::store(places + line, place);
      });
    }
    for (int64_t line = 0; line < lines; ++line)
      args.output[(first + line) * args.output_stride] = static_cast<int64_t>(places[line]);
  }
}

}  // namespace intaglio::kernels
