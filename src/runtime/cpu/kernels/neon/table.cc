#include "runtime/cpu/kernels/generic/table.h"

#include "runtime/cpu/kernels/neon/vector.h"
#include "runtime/cpu/kernels/neondot/multiply.h"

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

consteval Kernels baseline_kernels() { return make_kernels<Vector, FloatsByLane, PairsByLane>("neon"); }

consteval Kernels kernels_with_sdot() {
  Kernels table = baseline_kernels();
  table.name = "neondot";
  add_product<Vector, QuadProduct<Vector>>(table, 1, neondot::multiply_bytes, neondot::multiply_bytes_into);
  return table;
}

}  // namespace

extern constexpr Kernels kTable = baseline_kernels();
extern constexpr Kernels kTableWithSdot = kernels_with_sdot();

}  // namespace intaglio::kernels::neon
