// A program as a FlatBuffer, and back.
#pragma once

#include "program/program.h"

namespace intaglio {

std::vector<std::byte> encode_program(const Program& program);

/// Throws unless `bytes`, which must start on a multiple of 8, is a well-formed FlatBuffer of the schema.
Program decode_program(std::span<const std::byte> bytes);

}  // namespace intaglio
