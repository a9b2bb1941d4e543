// The one list of instruction sets. Dispatch, tests and benchmarks all read it.
#pragma once

#include <span>

#include "intaglio/tensor.hpp"
#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::kernels {

struct InstructionSet {
  const Kernels* kernels;
  /// Whether this CPU and its operating system can run them.
  bool available;
};

/// Those in this build, from the slowest to the fastest.
std::span<const InstructionSet> instruction_sets();

/// The kernels named by `name`, or the fastest if it is empty. Throws if this CPU cannot run them.
const Kernels& choose_kernels(std::string_view name,
                              std::span<const InstructionSet> choices = instruction_sets());

/// The choice that the environment variable INTAGLIO_ISA makes.
const Kernels& default_kernels();

/// Throws for a type in which activations are never stored.
Storage storage_of(DType dtype);

}  // namespace intaglio::kernels
