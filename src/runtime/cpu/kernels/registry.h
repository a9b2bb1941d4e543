// The one list of instruction sets. Dispatch, tests and benchmarks all read it.
#pragma once

#include <array>
#include <span>

#include "intaglio/tensor.hpp"
#include "runtime/cpu/kernels/kernels.h"

namespace intaglio::kernels {

struct InstructionSet {
  const Kernels* kernels;
  /// Whether this CPU and its operating system can run them.
  bool available;
};

/// The instruction sets in this build, from the slowest to the fastest.
std::span<const InstructionSet> instruction_sets();

/// The kernels named by `name`, or the fastest if it is empty. Throws if this CPU cannot run them.
const Kernels& choose_kernels(std::string_view name,
                              std::span<const InstructionSet> choices = instruction_sets());

/// The choice that the environment variable INTAGLIO_ISA makes.
const Kernels& default_kernels();

/// Throws for a type in which activations are never stored.
Storage storage_of(DType dtype);
inline constexpr std::array<DType, kStorageCount> kStorageTypes = {DType::f32, DType::u8, DType::i16};

/// The cheapest product that is exact for such operands, widened as needed. Of equals it is the last. Throws
/// if there is none.
const Product& choose_product(const Kernels& kernels, DType activations, DType weights,
                              bool has_small_pairs = false, int32_t largest_weight = INT16_MAX);
/// The narrow form of `wide`, for few columns, or null if there is none.
const Product* narrow_form(const Kernels& kernels, const Product& wide);

}  // namespace intaglio::kernels
