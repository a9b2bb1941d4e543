// A register of an instruction set V as lanes of any integer, with the operators that the compiler gives it.
#pragma once

namespace intaglio::kernels {

template <class V, class Lane>
struct WholeVector {
  typedef Lane Type __attribute__((vector_size(4 * V::kLanes)));  // NOLINT(modernize-use-using): GCC needs it

  [[gnu::always_inline]] static Type load(const Lane* from) {
    Type values;
    __builtin_memcpy(&values, from, sizeof values);
    return values;
  }
};

}  // namespace intaglio::kernels
