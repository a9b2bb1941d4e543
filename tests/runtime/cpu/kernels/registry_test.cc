#include "runtime/cpu/kernels/registry.h"

#include "helpers/errors.h"

#if defined(__x86_64__)
#include "runtime/cpu/kernels/x86_support.h"
#endif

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

TEST(Registry, HasNoProductForSignedCodesOrUnsignedWeights) {
  EXPECT_THAT([] { choose_product(default_kernels(), DType::i8, DType::i8); }, FailsWith("no kernel"));
  EXPECT_THAT([] { choose_product(default_kernels(), DType::u8, DType::u8); }, FailsWith("no kernel"));
}

#if defined(__x86_64__)
TEST(Registry, NeedsTheOperatingSystemToSaveTheRegisters) {
  const auto with_state = [](uint32_t xcr0) { return support_of({~0U, ~0U, ~0U, ~0U, xcr0}); };
  EXPECT_THAT(with_state(0xe7), testing::FieldsAre(true, true, true, true));
  EXPECT_THAT(with_state(0x67), testing::FieldsAre(true, true, false, false));
  EXPECT_THAT(with_state(0x07), testing::FieldsAre(true, true, false, false));
  EXPECT_THAT(with_state(0xe3), testing::FieldsAre(false, false, false, false));
}

TEST(Registry, TellsAvxVnniFromTheVnniOfAvx512) {
  EXPECT_THAT(support_of({~0U, 1U << 5, 0, 1U << 4, 0x07}), testing::FieldsAre(true, true, false, false));
  EXPECT_THAT(support_of({~0U, ~0U, ~0U, ~(1U << 4), 0xe7}), testing::FieldsAre(true, false, true, true));
}

TEST(Registry, KnowsTheCpusWithOneMultiplierByTheirSignatures) {
  constexpr uint32_t kZen1 = 0x00800f12, kZen2 = 0x00830f10, kDhyana = 0x00900f01;
  constexpr uint32_t kZen3 = 0x00a00f11, kSkylake = 0x00050654;
  for (const uint32_t signature : {kZen1, kZen2, kDhyana})
    EXPECT_TRUE(has_one_multiplier({.leaf1_eax = signature}));
  for (const uint32_t signature : {kZen3, kSkylake})
    EXPECT_FALSE(has_one_multiplier({.leaf1_eax = signature}));
}

TEST(Registry, AgreesWithTheCompilerOnTheCpusThatItKnows) {
  if (!__builtin_cpu_is("intel") && !__builtin_cpu_is("amd")) GTEST_SKIP() << "another maker's CPU";
  const X86Support support = support_of(read_x86_registers());
  EXPECT_EQ(support.avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"));
  EXPECT_EQ(support.avx512, __builtin_cpu_supports("avx512vl") != 0);
  EXPECT_EQ(support.avx512_vnni, __builtin_cpu_supports("avx512vnni") != 0);
}
#endif

}  // namespace
}  // namespace intaglio::kernels
