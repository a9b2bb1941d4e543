// Sizes: the lengths that follow from the inputs' heights and widths alone, and so are known before a run.
//
// A size that depends on one input length is a table, with an entry for each value of that length. So two
// formulas that always agree become one node, and their dimensions compare equal with no algebra.
#pragma once

#include "compiler/ir/graph.h"

namespace intaglio::ops {

inline bool is_size(Dim dim) { return dim.length != nullptr && dim.length->is(kSize); }
/// Whether it is static or a size.
inline bool is_foreseen(Dim dim) { return dim.length == nullptr || is_size(dim); }
inline bool is_foreseen(const Type& type) {
  return std::ranges::all_of(type.dims(), [](Dim dim) { return is_foreseen(dim); });
}
inline bool has_sizes(const Type& type) { return std::ranges::any_of(type.dims(), is_size); }
bool has_sizes(const Graph& graph);

/// The integer scalar as a size or a constant, if it is one. With `adopts`, the lengths of inputs that it
/// follows from become sizes. Otherwise they must be sizes already.
std::optional<Dim> as_size(Node* scalar, bool adopts = false);

/// Integer arithmetic on sizes and constants. The result may be negative.
Dim calculate(Function function, Dim a, Dim b);
inline Dim operator+(Dim a, Dim b) { return calculate(Function::add, a, b); }
inline Dim operator-(Dim a, Dim b) { return calculate(Function::sub, a, b); }
inline Dim operator*(Dim a, Dim b) { return calculate(Function::mul, a, b); }
inline Dim operator/(Dim a, Dim b) { return calculate(Function::div, a, b); }
/// max((a + offset) / divisor, 0), as for the places of a window.
Dim strided(Dim a, int64_t offset, int64_t divisor);
inline Dim divided_up(Dim a, int64_t divisor) { return strided(a, divisor - 1, divisor); }

/// The smallest value that it can have.
inline int64_t least_of(Dim dim) { return dim.length == nullptr ? dim.size : dim.length->integer("low"); }
/// The greatest number that divides all its values, as far as is known.
int64_t factor_of(Dim dim);
/// The lengths of the inputs that it follows from, in no order.
std::vector<const Node*> roots_of(Dim dim);

/// As `TensorSpec::multiples`.
Shape multiples_of(const Node& input);

}  // namespace intaglio::ops
