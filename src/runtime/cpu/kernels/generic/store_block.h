// Stores a block of vectors, several to one instruction where they become narrower codes.
#pragma once

#include "numerics/arithmetic.h"
#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::kernels {

/// Calls `visit(index)` for each index below `kCount`, with no loop left.
template <int kCount, class Visit>
[[gnu::always_inline]] inline void unrolled(Visit visit) {
#pragma GCC unroll 32
  for (int index = 0; index < kCount; ++index) visit(index);
}

/// Hides a pointer's value from the optimizer, which would otherwise compute the address of every vector of a
/// block ahead of the loop, and spill them all to memory.
template <class V, class T>
[[gnu::always_inline]] inline T* opaque(T* pointer) {
  asm volatile("" : "+r"(pointer));
  return pointer;
}

/// Clamps scaled values to the range that `V::pack_codes` accepts.
template <class Code, class Floats>
[[gnu::always_inline]] inline Floats bounded(Floats scaled, Floats ceiling) {
  using arithmetic::larger, arithmetic::smaller;
  if constexpr (sizeof(Code) == 2) scaled = larger(scaled, Floats(-kCeiling));
  return smaller(ceiling, scaled);
}

/// `scaled` are values times their inverse scales. Only the first `rows` are stored, and `columns` ends
/// within the last vector.
template <class V, class Code, int kFirst = 0, int kRows, int kVectors>
[[gnu::always_inline]] inline void store_codes(Code* to, int64_t stride, int64_t rows, int64_t columns,
                                               const typename V::Floats (&scaled)[kRows][kVectors],
                                               const typename V::Ints (&zero_points)[kVectors]) {
  // One register of codes takes `kAcross` vectors from each of `kDown` rows.
  constexpr int kPacked = 4 / sizeof(Code);
  constexpr int kDown = kPacked / (kVectors - kFirst < kPacked ? kVectors - kFirst : kPacked);
  constexpr int kAcross = kPacked / kDown;
  constexpr bool kIsLast = kFirst + kAcross >= kVectors;
  const int64_t bytes = (kIsLast ? columns - kFirst * V::kLanes : kAcross * V::kLanes) * sizeof(Code);
  Code* place = opaque<V>(to) + kFirst * V::kLanes;
#pragma GCC unroll 8
  for (int first = 0; first < kRows; first += kDown, place = opaque<V>(place + kDown * stride)) {
    typename V::Floats values[kPacked];
    typename V::Ints zeros[kPacked];
    unrolled<kPacked>([&](int i) __attribute__((always_inline)) {
      const int row = first + i / kAcross < kRows ? first + i / kAcross : first;
      const int vector = kFirst + i % kAcross < kVectors ? kFirst + i % kAcross : kVectors - 1;
      values[i] = scaled[row][vector];
      zeros[i] = zero_points[vector];
    });
    if (first == 0 || first < rows) {
      V::template store_parts<kDown>(reinterpret_cast<char*>(place), stride * int64_t{sizeof(Code)},
                                     rows - first, bytes, V::pack_codes(values, zeros));
    }
  }
  if constexpr (!kIsLast)
    store_codes<V, Code, kFirst + kAcross>(to, stride, rows, columns, scaled, zero_points);
}

}  // namespace intaglio::kernels
