// Runs a step's epilogue on one tile at a time.
//
// The epilogue is interpreted: each term is one kernel call over a tile that stays in the first-level cache.
// That costs a load and a store for each term, but lets any pointwise ops fuse into any step without a kernel
// for each combination. The usual ones also have a faster form that stays in registers (register_epilogue.h).
#pragma once

#include <cmath>

#include "runtime/cpu/epilogue/layout.h"
#include "runtime/cpu/epilogue/register_epilogue.h"

namespace intaglio::runtime {

/// A tile fits the first-level cache: it has at most this many floats, with rows padded to `kColumnBlock`.
inline constexpr int64_t kTileFloats = 4096;

/// The width of a matrix product's tile, which is a multiple of every instruction set's panel width.
inline constexpr int64_t kTileColumns = 64;

/// A block of the output, seen as a matrix.
struct Tile {
  int64_t first_row;
  int64_t rows;
  int64_t first_column;
  int64_t columns;
  /// A dense tile's rows are not padded, which lets the epilogue fill a vector from several short rows.
  bool is_dense = false;
  /// Whether the tile's output and operands have been prefetched.
  bool is_fetched = false;

  [[nodiscard]] int64_t stride() const {
    return is_dense ? columns : round_up(columns, kernels::kColumnBlock);
  }
};

class CompiledEpilogue {
 public:
  /// With `follows_kernel`, the step's kernel leaves each tile's result at the start of the scratch memory,
  /// and the columns are the output's last axis. Without, the epilogue chooses its own rows and columns.
  /// `largest_result` bounds the magnitude of the kernel's results, which may spare the quantization a clamp.
  CompiledEpilogue(const Preparation& preparation, bool follows_kernel, double largest_result = INFINITY);

  [[nodiscard]] int64_t scratch_bytes() const;
  /// Whether the epilogue runs faster on a dense tile of whole rows.
  [[nodiscard]] bool joins_rows() const { return joined_rows_ > 1; }
  [[nodiscard]] bool fits_registers() const { return in_registers_.has_value(); }

 private:
  friend class BoundEpilogue;

  struct Location {
    bool in_register = true;
    /// Operand 0 is the output; the epilogue's own follow.
    uint16_t index = 0;
  };
  struct Instruction {
    kernels::BlockKernel kernel;
    /// Inputs that the kernel does not read are register 0.
    std::array<Location, 3> inputs;
    Location output;
    FunctionParameters parameters;
  };

  void plan_joining(const Preparation& preparation);
  /// `Strided` is `View` at load, and `Operand` in a run.
  template <class Strided>
  [[nodiscard]] EpilogueLayout layout_of(std::span<const int64_t> shape, const Strided& output,
                                         std::span<const Strided> operands) const;

  std::vector<Instruction> instructions_;
  /// Operands that hold scales or zero points, which the kernels read once for all rows.
  std::vector<uint16_t> row_invariant_;
  int64_t registers_ = 1;
  int64_t columns_ = 1;
  /// This many rows, laid end to end, are a whole number of vectors.
  int64_t joined_rows_ = 1;
  /// For each operand that is one constant row, that row `joined_rows_` times over. Empty for the others.
  std::vector<std::vector<std::byte>> repeated_;
  /// The first of four registers in which `run_joined` lays rows end to end. It is 0 if they are too long to
  /// gain.
  int64_t first_spare_ = 0;
  bool follows_kernel_;
  /// Null if the output is empty, or has a length that is known only at run time.
  std::optional<EpilogueLayout> layout_;
  std::optional<CompiledRegisterEpilogue> in_registers_;
  /// The register epilogue joins this many rows into one, to fill its registers.
  int64_t register_rows_ = 1;
  const kernels::Kernels& kernels_;
};

/// An epilogue with the addresses of one run.
class BoundEpilogue {
 public:
  BoundEpilogue(const CompiledEpilogue& epilogue, const Invocation& call);
  BoundEpilogue(const BoundEpilogue&) = delete;
  BoundEpilogue& operator=(const BoundEpilogue&) = delete;

  [[nodiscard]] int64_t rows() const { return walk_.count(); }
  [[nodiscard]] int64_t columns() const { return layout_.columns; }

  /// Computes and stores one tile of the output.
  void finish(const Tile& tile, std::byte* scratch) const;
  /// Prefetches the memory that `finish` will touch, so that it arrives while the kernel works.
  void expect(Tile& tile) const;
  /// Binds the register epilogue for a kernel that runs it itself, and treats `together` of the tile's rows
  /// as one. False if the epilogue does not fit the registers, or the rows are not evenly spaced.
  bool bind(const Tile& tile, int64_t together, BoundRegisterEpilogue& in_registers) const;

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
    return index == 0 ? call_.output : call_.epilogue_operands[index - 1];
  }
  /// Whether the output is so large that the operands are seldom in the second-level cache, and worth
  /// prefetching.
  [[nodiscard]] bool is_large() const { return rows() * columns() > 1 << 17; }
  /// Whether the rows are so short and so many that laying them end to end pays.
  [[nodiscard]] bool moves_rows(const Block& block) const {
    return epilogue_.first_spare_ != 0 && block.rows >= 64;
  }
  void fetch(const Block& block) const;
  void run(const Block& block, const Walk::Offsets& row_strides) const;
  void run_joined(const Block& block) const;
  /// False if it has left rows that are too short for a vector to `run_joined`.
  [[nodiscard]] bool run_in_registers(const Block& block, bool is_dense) const;
  /// Lays an operand's rows end to end in a register.
  void load_rows(const Block& block, uint16_t index, float* dense) const;
  /// Spreads such a register over the output's rows.
  void store_rows(const Block& block, const float* dense) const;
  [[nodiscard]] kernels::Source locate(CompiledEpilogue::Location location, const Block& block,
                                       const Walk::Offsets& row_strides) const;

  const CompiledEpilogue& epilogue_;
  const Invocation& call_;
  std::optional<EpilogueLayout> layout_of_this_run_;
  const EpilogueLayout& layout_;
  const Walk& walk_ = layout_.rows;
  const CompiledRegisterEpilogue* in_registers_;
};

}  // namespace intaglio::runtime
