// An epilogue in which each term takes the one before and at most one operand. Kernels run it in registers.
#pragma once

#include <optional>

#include "runtime/cpu/operation.h"
#include "runtime/cpu/walk.h"

namespace intaglio::runtime {

inline constexpr size_t kMostLinks = 6;

/// A register epilogue with the addresses of one block. It points into itself.
struct BoundRegisterEpilogue : kernels::RegisterEpilogue {
  BoundRegisterEpilogue() {}  // NOLINT(modernize-use-equals-default): that would clear it for every tile
  BoundRegisterEpilogue(const BoundRegisterEpilogue&) = delete;
  BoundRegisterEpilogue& operator=(const BoundRegisterEpilogue&) = delete;

  /// The first link loads the starting values of an epilogue that follows no kernel.
  std::array<kernels::Link, kMostLinks + 1> all_links;
};

class CompiledRegisterEpilogue {
 public:
  /// Rows that are joined have no more columns than this.
  static constexpr int64_t kMostJoinedColumns = 80;

  /// Null if the step's epilogue does not fit the registers. The columns are the output's last axis, and
  /// `largest_result` bounds the magnitude of the kernel's results.
  static std::optional<CompiledRegisterEpilogue> of(const Preparation& preparation, bool follows_kernel,
                                                    double largest_result);

  /// Where a block lies in the output and in the epilogue's operands.
  struct Place {
    const Walk::Offsets& offsets;
    const Walk::Offsets& row_strides;
    int64_t first_column;
    int64_t columns;
    /// This many whole rows are joined into one.
    int64_t together;
  };
  /// False if rows are to be joined that have gaps between them.
  bool bind(const Invocation& call, const Place& place, BoundRegisterEpilogue& bound) const;

 private:
  /// Each constant row is extended by repeating it, so that joined rows and whole vectors can read past it.
  struct Link {
    Function function = Function::identity;
    FunctionParameters parameters;
    kernels::Storage storage = kernels::kFloat32;
    std::optional<size_t> operand;
    /// This copy replaces `operand` if that is a constant and the same in all rows.
    std::vector<float> row;
    std::vector<float> scales;
    std::vector<float> zero_points;

    /// These bound the magnitude of the operand and of the result. An unknown bound is infinite or NaN.
    [[nodiscard]] double largest_operand() const;
    [[nodiscard]] double largest_after(double largest) const;
  };

  static std::optional<Link> link_to(const Preparation& preparation, const Term& leaf, Function function);

  /// Folds a clamp before the quantization into the ceilings, if saturation already enforces its lower bound.
  bool absorb(const Term& clamp);
  /// Drops the ceilings if the scaled values are provably in range, and then inverse scales that are all 1.
  void lighten_rounding(double largest_start);

  /// The first link is the start, as in `BoundRegisterEpilogue::all_links`.
  std::vector<Link> links_;
  kernels::Storage storage_ = kernels::kFloat32;
  std::vector<float> inverse_scales_;
  std::vector<float> ceilings_;
  std::vector<int32_t> zero_points_;
};

}  // namespace intaglio::runtime
