#pragma once

#include <gtest/gtest.h>

#include "helpers/instruction_sets.h"

namespace intaglio::kernels {

inline std::ostream& operator<<(std::ostream& stream, const InstructionSet& set) {
  return stream << set.kernels->name;
}

/// A suite whose tests run once for each instruction set.
class InstructionSetTest : public testing::TestWithParam<InstructionSet> {
 protected:
  void SetUp() override {
    if (!GetParam().available) GTEST_SKIP() << "this CPU lacks " << table().name;
  }

  static const Kernels& table() { return *GetParam().kernels; }
};

}  // namespace intaglio::kernels

#define INSTANTIATE_FOR_INSTRUCTION_SETS(suite)                                                        \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn(::intaglio::kernels::tested_instruction_sets()), \
                           testing::PrintToStringParamName())
