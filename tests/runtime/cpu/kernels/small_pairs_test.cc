#include <gmock/gmock.h>

#include "helpers/instruction_sets.h"

namespace intaglio::kernels {
namespace {

TEST(SmallPairs, LongSumsOfTheLargestTermsAreExact) {
  constexpr int64_t kRows = 6;
  constexpr int64_t kColumns = 16;
  constexpr int64_t kDepth = 2048;
  // The terms have the largest and the smallest high and low bytes.
  const std::vector<std::array<int8_t, 2>> pairs = {{64, 64}, {-64, -64}, {1, 0}, {-1, 0}, {-128, 127}};
  const std::vector<uint8_t> codes(kDepth, 255);
  const std::vector<float> ones(kColumns, 1);
  const std::vector<float> zeros(kColumns);
  for (const auto& [table, available] : tested_instruction_sets()) {
    const Product& product = choose_product(*table, DType::u8, DType::i8, true);
    if (!available || product.activations != DType::u8) continue;
    for (const auto& pair : pairs) {
      std::vector<int8_t> weights(kColumns * kDepth);
      for (size_t i = 0; i < weights.size(); ++i) weights[i] = pair[i % 2];
      std::vector<std::byte> packed(weights.size());
      product.pack(*table, product,
                   {reinterpret_cast<std::byte*>(weights.data()), DType::i8, kDepth, kColumns, kDepth},
                   packed.data());
      const Stretch stretch{.words = kDepth / product.tile_depth};
      std::vector<float> sums(kRows * kColumns);
      product.multiply({codes.data(), 0, nullptr, &stretch, packed.data(), stretch.words, ones.data(),
                        zeros.data(), sums.data(), kColumns, kRows, kColumns});
      EXPECT_THAT(sums, testing::Each(255.0F * (pair[0] + pair[1]) * kDepth / 2)) << table->name;
    }
  }
}

}  // namespace
}  // namespace intaglio::kernels
