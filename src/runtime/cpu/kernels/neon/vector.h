// AArch64's Advanced SIMD, as every Cortex-A53 has it. scalar/vector.h says what each function does.
#pragma once

#include <arm_neon.h>

#include <cstdint>

#include "runtime/cpu/kernels/generic/copy_short.h"

namespace intaglio::kernels::neon {

struct Mask {
  uint32x4_t bits;
};

struct Floats {
  float32x4_t lanes;

  Floats() = default;
  Floats(float32x4_t values) : lanes(values) {}
  Floats(float value) : lanes(vdupq_n_f32(value)) {}
};

inline Floats operator+(Floats a, Floats b) { return vaddq_f32(a.lanes, b.lanes); }
inline Floats operator-(Floats a, Floats b) { return vsubq_f32(a.lanes, b.lanes); }
inline Floats operator*(Floats a, Floats b) { return vmulq_f32(a.lanes, b.lanes); }
inline Floats operator/(Floats a, Floats b) { return vdivq_f32(a.lanes, b.lanes); }
inline Floats operator-(Floats x) { return vnegq_f32(x.lanes); }
inline Mask operator<(Floats a, Floats b) { return {vcltq_f32(a.lanes, b.lanes)}; }
inline Mask operator<=(Floats a, Floats b) { return {vcleq_f32(a.lanes, b.lanes)}; }
inline Mask operator==(Floats a, Floats b) { return {vceqq_f32(a.lanes, b.lanes)}; }

inline Floats fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c.lanes, a.lanes, b.lanes); }
inline Floats square_root(Floats x) { return vsqrtq_f32(x.lanes); }
inline Floats absolute(Floats x) { return vabsq_f32(x.lanes); }
inline Floats round_down(Floats x) { return vrndmq_f32(x.lanes); }
inline Floats round_up(Floats x) { return vrndpq_f32(x.lanes); }
inline Floats round_to_even(Floats x) { return vrndnq_f32(x.lanes); }
inline Floats copy_sign(Floats magnitude, Floats sign) {
  return vbslq_f32(vdupq_n_u32(0x80000000), sign.lanes, magnitude.lanes);
}
inline Floats choose(Mask mask, Floats a, Floats b) { return vbslq_f32(mask.bits, a.lanes, b.lanes); }
// fmax and fmaxnm differ from the specification where a value is NaN, and between zeros.
inline Floats larger(Floats a, Floats b) { return choose(b < a, a, b); }
inline Floats smaller(Floats a, Floats b) { return choose(a < b, a, b); }
inline Floats low_bits_as_exponent(Floats x) {
  return vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(x.lanes), 23));
}

struct Vector {
  using Floats = neon::Floats;
  using Ints = int32x4_t;
  using Bytes = uint8x16_t;
  using Lanes = int64_t;

  static constexpr int kLanes = 4;
  static constexpr int kPanelVectors = 4;
  /// The other registers hold a row of weights, and four words of each patch.
  static constexpr int kAccumulators = 20;
  static constexpr bool kMultipliesBytes = false;

  static Lanes first_lanes(int64_t count) { return count; }
  static Floats blend(Lanes lanes, Floats inside, Floats outside) {
    return choose({vcltq_s32(Ints{0, 1, 2, 3}, broadcast(static_cast<int32_t>(lanes)))}, inside, outside);
  }

  static Floats load(const float* from) { return vld1q_f32(from); }
  static Floats load(const float* from, Lanes lanes) { return load_some<float32x4_t>(from, lanes); }
  static Ints load(const int32_t* from) { return vld1q_s32(from); }
  static Ints load(const int16_t* from, Lanes lanes) { return vmovl_s16(load_some<int16x4_t>(from, lanes)); }
  static Ints load(const uint8_t* from, Lanes lanes) {
    const uint8x16_t bytes = vreinterpretq_u8_u32(vdupq_n_u32(load_some<uint32_t>(from, lanes)));
    // An index beyond the table gives zero.
    return vreinterpretq_s32_u8(vqtbl1q_u8(bytes, vreinterpretq_u8_s32(Ints{-256, -255, -254, -253})));
  }
  static Ints broadcast(int32_t value) { return vdupq_n_s32(value); }

  static void store(float* to, Floats values) { vst1q_f32(to, values.lanes); }
  static void store(float* to, Floats values, Lanes lanes) { store_some(to, values.lanes, lanes); }
  static void store(int32_t* to, Ints values) { vst1q_s32(to, values); }
  static void store(int16_t* to, Ints values, Lanes lanes) { store_some(to, vmovn_s32(values), lanes); }
  static void store(uint8_t* to, Ints values, Lanes lanes) {
    store_some(to, vqtbl1_u8(vreinterpretq_u8_s32(values), uint8x8_t{0, 4, 8, 12}), lanes);
  }

  /// The conversion and the narrowings saturate, and fmaxnm takes the bound for a NaN.
  static Ints pack_codes(const Floats (&scaled)[4], const Ints (&zero_points)[4]) {
    const int16x8_t low = pack_pair(scaled, zero_points);
    return vreinterpretq_s32_u8(vqmovun_high_s16(vqmovun_s16(low), pack_pair(scaled + 2, zero_points + 2)));
  }
  static Ints pack_codes(const Floats (&scaled)[2], const Ints (&zero_points)[2]) {
    return vreinterpretq_s32_s16(pack_pair(scaled, zero_points));
  }
  template <int kParts>
  [[gnu::always_inline]] static void store_parts(char* to, int64_t stride, int64_t parts, int64_t bytes,
                                                 Ints values) {
    copy_parts<Vector, kParts>(values, to, stride, parts, bytes);
  }

  static Floats to_floats(Floats values) { return values; }
  static Floats to_floats(Ints values) { return vcvtq_f32_s32(values); }
  static Ints round_to_ints(Floats values) { return vcvtnq_s32_f32(values.lanes); }

  static Ints add(Ints a, Ints b) {
    return vreinterpretq_s32_u32(vaddq_u32(vreinterpretq_u32_s32(a), vreinterpretq_u32_s32(b)));
  }
  static Ints dot_pairs(Ints sum, Ints a, Ints b) {
    sum = vmlal_s16(sum, vmovn_s32(a), vmovn_s32(b));
    return vmlal_s16(sum, vshrn_n_s32(a, 16), vshrn_n_s32(b, 16));
  }

  template <class Combine>
  static float fold_halves(Floats values, Combine combine) {
    values = combine(values, vextq_f32(values.lanes, values.lanes, 2));
    values = combine(values, vextq_f32(values.lanes, values.lanes, 1));
    return vgetq_lane_f32(values.lanes, 0);
  }

  static void copy_row(const uint8_t* from, void* to, int64_t count) { copy_any<Vector>(from, to, count); }

  static void widen_row(const uint8_t* from, void* to, int64_t count) {
    auto* words = static_cast<uint16_t*>(to);
    if (count < 8) {
      for (int64_t i = 0; i < count; ++i) words[i] = from[i];
      return;
    }
    for (int64_t i = 0; i < count - 8; i += 8) vst1q_u16(words + i, vmovl_u8(vld1_u8(from + i)));
    vst1q_u16(words + count - 8, vmovl_u8(vld1_u8(from + count - 8)));
  }

  static Bytes shuffle_bytes(Bytes values, Bytes indices) { return vqtbl1q_u8(values, indices); }

 private:
  /// Scaled values are products, so a NaN among them is quiet.
  static int16x8_t pack_pair(const Floats* scaled, const Ints* zero_points) {
    const auto codes = [&](int i) {
      return vqaddq_s32(round_to_ints(vmaxnmq_f32(scaled[i].lanes, vdupq_n_f32(-65536))), zero_points[i]);
    };
    return vqmovn_high_s32(vqmovn_s32(codes(0)), codes(1));
  }

  template <class Register, class T>
  static Register load_some(const T* from, Lanes lanes) {
    if (lanes == kLanes) [[likely]] {
      Register whole;
      __builtin_memcpy(&whole, from, sizeof whole);
      return whole;
    }
    Register part{};
    copy_short<Vector, 2 * sizeof(T)>(from, &part, lanes * sizeof(T));
    return part;
  }

  template <class T, class Register>
  static void store_some(T* to, Register values, Lanes lanes) {
    if (lanes == kLanes) [[likely]] {
      __builtin_memcpy(to, &values, kLanes * sizeof(T));
      return;
    }
    const Register spilled = values;
    copy_short<Vector, 2 * sizeof(T)>(&spilled, to, lanes * sizeof(T));
  }
};

}  // namespace intaglio::kernels::neon
