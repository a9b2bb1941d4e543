// The definitions of `VnniKernels`, for the sources that are compiled with VNNI.
#pragma once

#include "runtime/cpu/kernels/generic/vnni.h"

namespace intaglio::kernels {

template <class V>
void VnniKernels<V>::multiply_bytes(const GemmArgs& args) {
  multiply<V, QuadProduct<V>>(args);
}
template <class V>
void VnniKernels<V>::multiply_pairs(const GemmArgs& args) {
  multiply<V, PairProduct<V>>(args);
}
template <class V>
void VnniKernels<V>::multiply_bytes_into(const GemmArgs& args, const RegisterEpilogue& epilogue) {
  multiply_into<V, QuadProduct<V>>(args, epilogue);
}
template <class V>
void VnniKernels<V>::multiply_pairs_into(const GemmArgs& args, const RegisterEpilogue& epilogue) {
  multiply_into<V, PairProduct<V>>(args, epilogue);
}
template <class V>
void VnniKernels<V>::multiply_narrow_bytes(const GemmArgs& args) {
  multiply_narrow<V, QuadProduct<V>>(args);
}
template <class V>
void VnniKernels<V>::multiply_narrow_pairs(const GemmArgs& args) {
  multiply_narrow<V, PairProduct<V>>(args);
}
template <class V>
void VnniKernels<V>::slide_bytes(const WindowArgs& args, const RegisterEpilogue& epilogue) {
  slide<V, QuadProduct<V>>(args, epilogue);
}
template <class V>
void VnniKernels<V>::slide_pairs(const WindowArgs& args, const RegisterEpilogue& epilogue) {
  slide<V, PairProduct<V>>(args, epilogue);
}

}  // namespace intaglio::kernels
