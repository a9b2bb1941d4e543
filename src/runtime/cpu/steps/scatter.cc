// Steps that take an index for each element.
#include <atomic>

#include "numerics/integer_arithmetic.h"
#include "runtime/cpu/elements.h"
#include "runtime/cpu/indices.h"
#include "runtime/cpu/operation.h"
#include "runtime/cpu/walk.h"
#include "support/dtype.h"

namespace intaglio::runtime {
namespace {

/// Pairs each element of `listed` with the element of `indexed` that its index names.
class Pairing {
 public:
  Pairing(const Operand& listed, const Operand& indices, const Operand& indexed, int64_t axis)
      : listed_(listed),
        indices_(indices),
        indexed_(indexed),
        axis_(axis),
        walk_(walk_of(listed, indices, indexed, axis)) {
    // An empty axis has no element that a wrong index could be clamped to.
    if (indexed.sizes[axis] == 0) check_indices(indices, 0);
    // Short runs become the columns of longer ones.
    if (walk_.run_length() > 256) return;
    columns_ = walk_.run_length();
    across_ = walk_.run_strides();
    walk_.drop_runs();
  }

  [[nodiscard]] int64_t count() const { return walk_.count(); }
  [[nodiscard]] int64_t columns() const { return columns_; }

  /// Call it after `for_each`, which only clamps. A pass over the indices is as slow as the step itself, so
  /// it is made only if one was negative or too large.
  void check() const {
    if (has_unusual_index_) check_indices(indices_, indexed_.sizes[axis_]);
  }

  template <class T, class Visit>
  void for_each(int64_t begin, int64_t end, Visit visit) const {
    walk_.for_each_run(begin, end, [&](int64_t /*position*/, int64_t rows, const auto& offsets) {
      // These are local copies, since a store of an element could alias the members.
      const auto [down, across, columns] = std::tuple(walk_.run_strides(), across_, columns_);
      const auto [size, stride] = std::pair(indexed_.sizes[axis_], indexed_.strides[axis_]);
      T* listed = listed_.at<T>(offsets[0]);
      const int64_t* indices = indices_.at<int64_t>(offsets[1]);
      T* indexed = indexed_.at<T>(offsets[2]);
      const auto place = [this, length = size](int64_t index) {
        if (static_cast<uint64_t>(index) < static_cast<uint64_t>(length)) [[likely]]
          return index;
        has_unusual_index_.store(true, std::memory_order_relaxed);
        return from_start(index, length);
      };
      // The usual case, along the last axis, has few enough strides for all to stay in registers.
      if (stride == 1 && across[0] == 1 && across[1] == 1 && across[2] == 0) {
        for (; rows > 0; --rows, listed += down[0], indices += down[1], indexed += down[2]) {
#pragma GCC unroll 4
          for (int64_t i = 0; i < columns; ++i) visit(listed[i], indexed[place(indices[i])]);
        }
        return;
      }
      for (; rows > 0; --rows, listed += down[0], indices += down[1], indexed += down[2]) {
        for (int64_t i = 0; i < columns; ++i)
          visit(listed[i * across[0]], indexed[i * across[2] + place(indices[i * across[1]]) * stride]);
      }
    });
  }

 private:
  static Walk walk_of(const Operand& listed, const Operand& indices, Operand indexed, int64_t axis) {
    indexed.strides[axis] = 0;
    return {indices.shape(), {listed.strides.data(), indices.strides.data(), indexed.strides.data()}};
  }

  const Operand& listed_;
  const Operand& indices_;
  const Operand& indexed_;
  int64_t axis_;
  Walk walk_;
  int64_t columns_ = 1;
  Walk::Offsets across_{};
  mutable std::atomic<bool> has_unusual_index_ = false;
};

}  // namespace

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& /*preparation*/,
                                        const steps::GatherElements& kind) {
  return make_operation([axis = kind.axis](const Invocation& call) {
    const Pairing pairing(call.output, call.inputs[1], call.inputs[0], axis);
    call.workers.parallel_items(pairing.count(), pairing.columns(),
                                [&](int64_t begin, int64_t end, std::byte* /*scratch*/) {
                                  visit_size(call.output.element_bytes, [&]<class T>(T) {
                                    pairing.for_each<T>(begin, end, [](T& to, const T& from) { to = from; });
                                  });
                                });
    pairing.check();
  });
}

/// Updates the output in place, on one thread, since the order of the updates matters.
template <>
std::unique_ptr<Operation> prepare_step(const Preparation& preparation, const steps::Scatter& kind) {
  const DType dtype = preparation.step.output.dtype;
  return make_operation([axis = kind.axis, reduction = kind.reduction, dtype](const Invocation& call) {
    const Pairing pairing(call.inputs[0], call.inputs[1], call.output, axis);
    if (reduction < 0) {
      visit_size(call.output.element_bytes, [&]<class T>(T) {
        pairing.for_each<T>(0, pairing.count(), [](const T& from, T& to) { to = from; });
      });
      return pairing.check();
    }
    visit_dtype(dtype, [&]<class T>(T) {
      using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
      pairing.for_each<Stored>(0, pairing.count(), [&](const Stored& from, Stored& to) {
        to = arithmetic::combine_values(static_cast<Reduction>(reduction), static_cast<T>(to),
                                        static_cast<T>(from));
      });
    });
    pairing.check();
  });
}

template <>
std::unique_ptr<Operation> prepare_step(const Preparation& /*preparation*/,
                                        const steps::WrapIndices& /*kind*/) {
  return make_operation([](const Invocation& call) {
    const int64_t size = std::clamp<int64_t>(*call.inputs[1].at<int64_t>(0), 0, INT64_MAX / 2);
    wrap_indices(call.inputs[0], size, call.output);
  });
}

}  // namespace intaglio::runtime
