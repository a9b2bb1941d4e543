// What counts as a finding: a crash, a sanitizer's report, an internal error, an exception other than Error,
// or long work that cannot be interrupted.
#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "helpers/random.h"
#include "intaglio/runtime.hpp"

// libFuzzer's.
extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace intaglio::fuzz {

/// The limits allow far more than a fuzzer can wait for. So `work` gets little memory and little time.
void attempt(const std::function<void()>& work);

inline std::span<const std::byte> bytes_of(const uint8_t* data, size_t size) {
  return std::as_bytes(std::span(data, size));
}

/// A file in memory that holds these bytes until the next call.
std::filesystem::path as_file(std::span<const std::byte> bytes);

/// Once, on inputs of small numbers, unless a single step could take long.
void run_if_small(const Model& model, Random& random);

/// A neighbour of `value`, a small number, or one at which arithmetic overflows.
int64_t changed(int64_t value, Random& random);

/// Changes, adds or removes one entry.
void change(Shape& values, Random& random);

/// For a mutator: replaces the input if the bytes fit, and gives its size.
size_t replace_input(std::span<const std::byte> bytes, uint8_t* data, size_t size, size_t room);

}  // namespace intaglio::fuzz
