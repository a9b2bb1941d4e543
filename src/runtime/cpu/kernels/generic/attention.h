// Attention with a lane for each query, as templates over an instruction set V.
//
// That fills the vectors however narrow the heads are, and the softmax has nothing to add across lanes.
#pragma once

#include "runtime/cpu/kernels/generic/pair.h"
#include "runtime/cpu/kernels/generic/store_block.h"

namespace intaglio::kernels {

template <class V>
class Attending {
 public:
  [[gnu::always_inline]] explicit Attending(const AttentionArgs& args) : args_(args) {}

  [[gnu::always_inline]] void run() const {
    const Queries totals = exponentiate(score());
    const Queries shares = Queries(1.0F) / (args_.is_guarded ? clear_nans(totals) : totals);
    if (args_.columns < kTogether) return weigh<kValueBlock / 2, true>(shares, 0);
    weigh<kTogether, true>(shares, 0);
    int64_t column = kTogether;
    for (; column + kTogether <= args_.columns; column += kTogether) weigh<kTogether, false>(shares, column);
    if (column < args_.columns) weigh<kValueBlock / 2, false>(shares, column);
  }

 private:
  using Floats = typename V::Floats;
  /// One value for each query.
  using Queries = Pair<Floats>;
  static constexpr int64_t kQueries = 2 * V::kLanes;
  /// Keys or columns whose sums are in registers at once.
  static constexpr int kTogether = V::kAccumulators >= 2 * kKeyBlock ? kKeyBlock : kKeyBlock / 2;

  [[gnu::always_inline]] static Queries load(const float* from) {
    return {V::load(from), V::load(from + V::kLanes)};
  }
  [[gnu::always_inline]] static void store(float* to, Queries values) {
    V::store(to, values.a);
    V::store(to + V::kLanes, values.b);
  }

  /// Gives each query's greatest score.
  [[nodiscard, gnu::always_inline]] Queries score() const {
    const Queries scale = args_.scale;
    Queries greatest = -INFINITY;
    for (int64_t first = 0; first < args_.key_count; first += kTogether) {
      const float* keys = args_.keys + first / kKeyBlock * kKeyBlock * args_.depth + first % kKeyBlock;
      Queries sums[kTogether]{};
      for (int64_t k = 0; k < args_.depth; ++k, keys += kKeyBlock) {
        const Queries queries = load(args_.queries + k * kQueries);
        unrolled<kTogether>(
            [&](int key) __attribute__((always_inline)) { sums[key] = fma(queries, keys[key], sums[key]); });
      }
      if (args_.divides) {
        unrolled<kTogether>([&](int key) __attribute__((always_inline)) { sums[key] = sums[key] / scale; });
      } else if (args_.scale != 1) {
        unrolled<kTogether>([&](int key) __attribute__((always_inline)) { sums[key] = sums[key] * scale; });
      }
      unrolled<kTogether>([&](int key) __attribute__((always_inline)) {
        store(args_.scores + (first + key) * kQueries, sums[key]);
        if (key % 2 == 1) greatest = larger(larger(sums[key - 1], sums[key]), greatest);
      });
    }
    return greatest;
  }

  /// Replaces the scores by their exponentials, and gives each query's sum, in the order of `reduce_row`.
  [[nodiscard, gnu::always_inline]] Queries exponentiate(Queries greatest) const {
    using arithmetic::kPartials;
    constexpr int kKeys = V::kAccumulators >= 24 ? 4 : 2;
    for (int64_t key = args_.key_count; key % kKeys != 0; ++key)
      store(args_.scores + key * kQueries, -INFINITY);
    Queries partials[kPartials]{};
    for (int64_t key = 0; key < args_.key_count; key += kKeys) {
      float* const scores = args_.scores + key * kQueries;
      const auto two = [&](int i) __attribute__((always_inline)) {
        return Pair<Queries>{load(scores + i * kQueries) - greatest,
                             load(scores + (i + 1) * kQueries) - greatest};
      };
      const auto keep = [&](int i, Pair<Queries> e) __attribute__((always_inline)) {
        Queries* const partial = partials + (key & (kPartials - 1)) + i;
        store(scores + i * kQueries, e.a);
        store(scores + (i + 1) * kQueries, e.b);
        partial[0] = partial[0] + e.a;
        partial[1] = partial[1] + e.b;
      };
      if constexpr (kKeys == 4) {
        const auto e = arithmetic::decay(Pair<Pair<Queries>>{two(0), two(2)});
        keep(0, e.a);
        keep(2, e.b);
      } else {
        keep(0, arithmetic::decay(two(0)));
      }
    }
    for (int half = kPartials / 2; half > 0; half /= 2) {
      for (int i = 0; i < half; ++i) partials[i] = partials[i] + partials[i + half];
    }
    return partials[0];
  }

  /// Gives each query whose total is NaN exponentials of zero, and a total of one.
  [[nodiscard, gnu::always_inline]] Queries clear_nans(Queries totals) const {
    float lanes[kQueries];
    store(lanes, totals);
    for (int64_t query = 0; query < kQueries; ++query) {
      if (!__builtin_isnan(lanes[query])) continue;
      lanes[query] = 1;
      for (int64_t key = 0; key < args_.key_count; ++key) args_.scores[key * kQueries + query] = 0;
    }
    return load(lanes);
  }

  /// Multiplies by the values. The first block of columns normalizes the scores, and stores them for others.
  template <int kColumns, bool kIsFirst>
  [[gnu::always_inline]] void weigh(Queries shares, int64_t first) const {
    const float* values =
        args_.values + first / kValueBlock * kValueBlock * args_.key_count + first % kValueBlock;
    Queries sums[kColumns]{};
    for (int64_t key = 0; key < args_.key_count; ++key, values += kValueBlock) {
      Queries weights = load(args_.scores + key * kQueries);
      if constexpr (kIsFirst) {
        weights = weights * shares;
        if (args_.columns > kColumns) store(args_.scores + key * kQueries, weights);
      }
      unrolled<kColumns>([&](int column) __attribute__((always_inline)) {
        sums[column] = fma(weights, values[column], sums[column]);
      });
    }
    unrolled<kColumns>([&](int column) __attribute__((always_inline)) {
      store(args_.output + (first + column) * kQueries, sums[column]);
    });
  }

  const AttentionArgs args_;
};

template <class V>
void attend(const AttentionArgs& args) {
  Attending<V>(args).run();
}

}  // namespace intaglio::kernels
