#include "runtime/cpu/operation.h"

namespace intaglio::runtime {

const std::byte* Preparation::constant(size_t index, DType dtype, const Shape& shape) const {
  const View& view = input(index);
  require(view.space == Space::constants && view.dtype == dtype && view.shape == shape &&
              view.strides == dense_strides(shape),
          "input ", index, " is not a dense ", dtype, " constant of shape ", shape);
  return constants.data() + view.offset;
}

bool is_constant_row(const View& view) {
  bool is_one_row = view.space == Space::constants;
  for (size_t axis = 0; axis + 1 < view.shape.size(); ++axis)
    is_one_row &= view.strides[axis] == 0 || view.shape[axis] == 1;
  return is_one_row;
}

std::unique_ptr<Operation> prepare(const Preparation& preparation) {
  const auto prepare_kind = [&]<class Kind>(const Kind& kind) -> std::unique_ptr<Operation> {
    if constexpr (requires(const Invocation& call) { kind.run(call); }) {
      return make_operation([kind](const Invocation& call) { kind.run(call); });
    } else {
      return prepare_step(preparation, kind);
    }
  };
  return std::visit(prepare_kind, preparation.step.kind);
}

}  // namespace intaglio::runtime
