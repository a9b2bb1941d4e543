#include "runtime/cpu/kernels/generic/table.h"

#include "runtime/cpu/kernels/neon/vector.h"
#include "runtime/cpu/kernels/neondot/multiply.h"
#include "runtime/cpu/kernels/neoni8mm/multiply.h"

namespace intaglio::kernels::neon {
namespace {

struct FloatsByLane : FloatProduct<neon::Vector> {
  static Vector load_words(const void* words) { return vld1q_f32(static_cast<const float*>(words)); }
  template <int kWord>
  static Vector add_word(Vector sum, Vector words, Vector weights) {
    return vfmaq_laneq_f32(sum.lanes, weights.lanes, words.lanes, kWord);
  }
};

struct PairsByLane : PairProduct<neon::Vector> {
  static Vector load_words(const void* words) {
    return vreinterpretq_s32_s16(vld1q_s16(static_cast<const int16_t*>(words)));
  }
  template <int kWord>
  static Vector add_word(Vector sum, Vector words, Vector weights) {
    // The compiler takes the weights apart once for all rows.
    const int16x8_t values = vreinterpretq_s16_s32(words);
    sum = vmlal_laneq_s16(sum, vmovn_s32(weights), values, 2 * kWord);
    return vmlal_laneq_s16(sum, vshrn_n_s32(weights, 16), values, 2 * kWord + 1);
  }
};

/// Describes a product whose kernel is compiled elsewhere.
template <DType kCodes, class Weights, int64_t kElements>
struct WordOf {
  using Weight = Weights;
  static constexpr DType kActivations = kCodes;
  static constexpr int64_t kElementsPerWord = kElements;
};

consteval Kernels baseline_kernels() { return make_kernels<Vector, FloatsByLane, PairsByLane>("neon"); }

consteval Kernels kernels_with_sdot() {
  Kernels table = baseline_kernels();
  table.name = "neondot";
  add_product<Vector, WordOf<DType::i16, int8_t, 4>>(table, 2, neondot::multiply_wide_codes, nullptr);
  add_product<Vector, QuadProduct<Vector>>(table, 1, neondot::multiply_bytes, neondot::multiply_bytes_into);
  add_product<Vector, WordOf<DType::i16, int8_t, 4>>(table, 4, neondot::multiply_wide, nullptr);
  Product& wide = table.products[table.product_count - 1];
  wide.weights = DType::i16;
  wide.largest_weight = kLargestInPlanes;
  wide.pack = pack_byte_planes;
  wide.unpack = unpack_byte_planes;
  return table;
}

consteval Kernels kernels_with_i8mm() {
  Kernels table = kernels_with_sdot();
  table.name = "neoni8mm";
  // Two instructions add a word to two rows.
  add_product<Vector, WordOf<DType::u8, int8_t, 8>>(table, 1, neoni8mm::multiply_bytes,
                                                    neoni8mm::multiply_bytes_into);
  return table;
}

}  // namespace

extern constexpr Kernels kTable = baseline_kernels();
extern constexpr Kernels kTableWithSdot = kernels_with_sdot();
extern constexpr Kernels kTableWithI8mm = kernels_with_i8mm();

}  // namespace intaglio::kernels::neon
