// What the bindings share: how values cross between Python and C++, and how work runs without the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "intaglio/compiler.hpp"
#include "intaglio/tensor.hpp"
#include "support/dtype.h"
#include "support/fail.h"
#include "support/interrupt.h"

namespace nb = nanobind;

namespace intaglio {

/// Arrays cross as their bytes, since the buffer protocol has no bfloat16.
using Bytes = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig>;
using WritableBytes = nb::ndarray<uint8_t, nb::ndim<1>, nb::c_contig>;
/// By name: NumPy's name for the type, the shape, and the elements.
using Arrays = std::map<std::string, std::tuple<std::string, Shape, Bytes>>;

inline std::span<const std::byte> span_of(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

/// Paths and command lines cross as bytes, since they need not be UTF-8.
inline std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

inline std::vector<std::string> strings_of(const std::vector<nb::bytes>& list) {
  std::vector<std::string> strings(list.size());
  std::ranges::transform(list, strings.begin(), string_of);
  return strings;
}

inline DType dtype_for(const std::string& input, const std::string& numpy_name) {
  const std::optional dtype = dtype_named(numpy_name);
  if (!dtype)
    fail(ErrorKind::invalid_argument, "input ", quote(input), " is an array of ", numpy_name,
         ". Give an array of numbers.");
  return *dtype;
}

inline TensorMap to_tensors(const Arrays& arrays) {
  TensorMap tensors;
  for (const auto& [name, array] : arrays) {
    const auto& [dtype, shape, bytes] = array;
    tensors[name] =
        Tensor(dtype_for(name, dtype), shape, std::as_bytes(std::span(bytes.data(), bytes.size())));
  }
  return tensors;
}

inline void stop_on_signal() {
  const nb::gil_scoped_acquire acquire;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

/// Runs `work` with the GIL released. Ctrl-C interrupts it.
template <class Work>
auto without_gil(const Work& work) {
  const InterruptScope interruptible(stop_on_signal);
  const nb::gil_scoped_release release;
  return work();
}

/// Gives a dict from each tensor's name to its type, its shape and a copy of its elements.
inline nb::dict to_python(const TensorMap& tensors) {
  nb::dict arrays;
  for (const auto& [name, tensor] : tensors)
    arrays[nb::cast(name)] = nb::make_tuple(text(tensor.dtype()), tensor.shape(),
                                            nb::bytes(tensor.bytes().data(), tensor.bytes().size()));
  return arrays;
}

inline SampleStream stream_of(nb::handle next_sample) {
  return [next_sample]() -> std::optional<TensorMap> {
    const nb::gil_scoped_acquire acquire;
    const nb::object sample = next_sample();
    return sample.is_none() ? std::nullopt : std::optional(to_tensors(nb::cast<Arrays>(sample)));
  };
}

/// The fields of a `FrameMapping`, in order.
using MappingValues = std::tuple<float, float, float, float, int64_t, int64_t, int64_t, int64_t>;

void define_tasks(nb::module_& module);
/// Adds the bindings that `intaglio.torch` needs of the planner.
void define_training(nb::module_& module);

}  // namespace intaglio
