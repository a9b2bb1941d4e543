// Runs a step's formula on one tile at a time.
//
// The formula is interpreted: each term is one kernel call over a tile that stays in the first-level cache.
// That costs a load and a store per term, and lets any chain of pointwise ops fuse into any step without a
// kernel for each combination. The usual formulas are chains (chain.h), and take one pass or none.
#pragma once

#include <cmath>

#include "runtime/cpu/epilogue/layout.h"
#include "runtime/cpu/epilogue/register_epilogue.h"

namespace intaglio::runtime {

/// A tile has at most this many elements, with its rows padded to `kernels::kColumnBlock`.
inline constexpr int64_t kTileFloats = 4096;

/// Of a matrix product: a multiple of every instruction set's panel.
inline constexpr int64_t kTileColumns = 64;

/// A block of the output, seen as a matrix.
struct Tile {
  int64_t first_row;
  int64_t rows;
  int64_t first_column;
  int64_t columns;
  /// Its rows are not padded. That lets the formula fill its vectors from several short ones.
  bool is_dense = false;

  [[nodiscard]] int64_t stride() const {
    return is_dense ? columns : round_up(columns, kernels::kColumnBlock);
  }
};

class CompiledFormula {
 public:
  /// With `follows_kernel`, the step's kernel leaves each tile's result at the start of the scratch memory,
  /// and the columns are the output's last axis. Without, the formula chooses its own rows and columns.
  /// A bound on the magnitude of those results lets it round them faster.
  CompiledFormula(const Preparation& preparation, bool follows_kernel, double largest_result = INFINITY);

  [[nodiscard]] int64_t scratch_bytes() const;
  /// Whether it runs faster on a dense tile of whole rows.
  [[nodiscard]] bool joins_rows() const { return joined_rows_ > 1; }
  [[nodiscard]] bool is_chain() const { return chain_.has_value(); }

 private:
  friend class BoundFormula;

  struct Location {
    bool in_register = true;
    /// Operand 0 is the output; the formula's own follow.
    uint16_t index = 0;
  };
  struct Instruction {
    kernels::BlockKernel kernel;
    /// Those that the kernel does not read are register 0.
    std::array<Location, 3> inputs;
    Location output;
    FunctionParameters parameters;
  };

  void plan_joining(const Preparation& preparation);
  /// For views or operands.
  template <class Strided>
  [[nodiscard]] FormulaLayout layout_of(std::span<const int64_t> shape, const Strided& output,
                                        std::span<const Strided> operands) const;

  std::vector<Instruction> instructions_;
  /// Operands that hold scales or zero points, which the kernels read once for all rows.
  std::vector<uint16_t> row_invariant_;
  int64_t registers_ = 1;
  int64_t columns_ = 1;
  /// So many rows are whole vectors.
  int64_t joined_rows_ = 1;
  /// By operand: a constant that is the same in all rows, `joined_rows_` times over. Empty for the others.
  std::vector<std::vector<std::byte>> repeated_;
  bool follows_kernel_;
  /// Null if the output is empty, or has a length that is known only at run time.
  std::optional<FormulaLayout> layout_;
  std::optional<CompiledChain> chain_;
  /// So many rows fill a chain's registers.
  int64_t chained_rows_ = 1;
  decltype(kernels::Kernels::run_chain) run_chain_;
};

/// A formula with the addresses of one run.
class BoundFormula {
 public:
  BoundFormula(const CompiledFormula& formula, const Invocation& call);
  BoundFormula(const BoundFormula&) = delete;
  BoundFormula& operator=(const BoundFormula&) = delete;

  [[nodiscard]] int64_t rows() const { return walk_.count(); }
  [[nodiscard]] int64_t columns() const { return layout_.columns; }

  /// Computes and stores one tile of the output.
  void finish(const Tile& tile, std::byte* scratch) const;
  /// Asks for the memory that `finish` will touch, so that it arrives while the kernel works.
  void expect(const Tile& tile) const;
  /// For a kernel that can do that itself, with `together` of the tile's rows in each of its own. False if
  /// the formula is no chain, or the rows are not evenly spaced.
  bool bind(const Tile& tile, int64_t together, BoundChain& chain) const;

 private:
  /// A part of a tile whose rows are evenly spaced in every operand.
  struct Block {
    const Walk::Offsets& offsets;
    int64_t first_column;
    int64_t rows;
    int64_t columns;
    float* registers;
    int64_t register_stride;
  };

  [[nodiscard]] const Operand& operand(size_t index) const {
    return index == 0 ? call_.output : call_.formula_operands[index - 1];
  }
  /// Then its operands are seldom in the second-level cache.
  [[nodiscard]] bool is_large() const { return rows() * columns() > 1 << 17; }
  void fetch(const Block& block) const;
  void run(const Block& block, const Walk::Offsets& row_strides) const;
  void run_joined(const Block& block) const;
  void run_chain(const Block& block) const;
  [[nodiscard]] kernels::Source locate(CompiledFormula::Location location, const Block& block,
                                       const Walk::Offsets& row_strides) const;

  const CompiledFormula& formula_;
  const Invocation& call_;
  std::optional<FormulaLayout> layout_of_this_run_;
  const FormulaLayout& layout_;
  const Walk& walk_ = layout_.rows;
  const CompiledChain* chain_;
};

}  // namespace intaglio::runtime
