#include "kernels/registry.h"

#include "support/errors.h"

namespace intaglio::kernels {
namespace {

constexpr Kernels kSlow{.name = "slow"};
constexpr Kernels kFast{.name = "fast"};
constexpr Kernels kFastest{.name = "fastest"};
constexpr InstructionSet kChoices[] = {{&kSlow, true}, {&kFast, true}, {&kFastest, false}};

TEST(Registry, ChoosesByNameOrElseTheFastestThatTheCpuHas) {
  EXPECT_EQ(&choose_kernels("slow", kChoices), &kSlow);
  EXPECT_EQ(&choose_kernels("", kChoices), &kFast);
}

TEST(Registry, RefusesASetThatTheCpuLacks) {
  EXPECT_THAT([] { choose_kernels("fastest", kChoices); },
              FailsWith("'fastest'", "this CPU lacks", "from: slow, fast."));
}

TEST(Registry, RefusesAnUnknownName) {
  EXPECT_THAT([] { choose_kernels("mmx"); },
              FailsWith("INTAGLIO_ISA", "'mmx'", "not an instruction set", "scalar"));
}

}  // namespace
}  // namespace intaglio::kernels
