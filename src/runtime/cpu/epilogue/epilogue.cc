#include "runtime/cpu/epilogue/epilogue.h"

#include <numeric>

#include "runtime/cpu/kernels/registry.h"
#include "runtime/cpu/matrix_copy.h"

namespace intaglio::runtime {
namespace {

/// A little over a tile, so that the same element of two registers falls in different cache sets.
constexpr int64_t kRegisterFloats = kTileFloats + 20 * kernels::kColumnBlock;

int term_arguments(const Term& term) {
  if (term.kind == Term::Kind::apply) return traits_of(term.function).arity;
  return term.kind == Term::Kind::quantize ? 1 : 0;
}

}  // namespace

template <class Strided>
EpilogueLayout CompiledEpilogue::layout_of(std::span<const int64_t> shape, const Strided& output,
                                           std::span<const Strided> operands) const {
  std::array<const int64_t*, Walk::kMostOperands> strides{output.strides.data()};
  for (size_t index = 0; index < operands.size(); ++index)
    strides[index + 1] = operands[index].strides.data();
  return {shape, std::span(strides).first(operands.size() + 1), follows_kernel_, row_invariant_};
}

CompiledEpilogue::CompiledEpilogue(const Preparation& preparation, bool follows_kernel, double largest_result)
    : follows_kernel_(follows_kernel), kernels_(preparation.kernels) {
  const kernels::Kernels& kernels = preparation.kernels;
  const auto& [terms, operands] = preparation.step.epilogue;
  require(!terms.empty() && terms.size() <= UINT16_MAX, "it has no epilogue, or too long a one");
  if (follows_kernel) {
    require_rows(preparation.step.output);
    for (const View& view : operands)
      require(view.shape.back() <= 1 || view.strides.back() <= 1, "a strided operand");
  }

  std::vector<int> uses(terms.size());
  for (const Term& term : terms) {
    for (int i = 0; i < term_arguments(term); ++i) ++uses[term.arguments[i]];
  }

  const auto operand = [](uint16_t index) { return Location{false, static_cast<uint16_t>(index + 1)}; };
  const auto scales_of = [&](const Term& term, Location values) {
    row_invariant_.insert(row_invariant_.end(),
                          {operand(term.arguments[1]).index, operand(term.arguments[2]).index});
    return std::array{values, operand(term.arguments[1]), operand(term.arguments[2])};
  };
  std::vector<Location> places(terms.size());
  std::vector<Location> free_registers;
  const auto consume = [&](uint16_t term) {
    if (--uses[term] == 0 && places[term].in_register) free_registers.push_back(places[term]);
    return places[term];
  };
  const auto emit = [&](size_t index, kernels::BlockKernel kernel, std::array<Location, 3> inputs,
                        FunctionParameters parameters) {
    if (free_registers.empty()) free_registers.push_back({true, static_cast<uint16_t>(registers_++)});
    places[index] = index + 1 == terms.size() ? Location{false, 0} : free_registers.back();
    free_registers.pop_back();
    instructions_.push_back({kernel, inputs, places[index], parameters});
  };

  for (size_t index = 0; index < terms.size(); ++index) {
    const Term& term = terms[index];
    switch (term.kind) {
      case Term::Kind::result:
        require(follows_kernel && index == 0, "its epilogue has a stray result");
        break;
      case Term::Kind::load: places[index] = operand(term.arguments[0]); break;
      case Term::Kind::dequantize:
        emit(index, kernels.dequantize[kernels::storage_of(operands[term.arguments[0]].dtype)],
             scales_of(term, operand(term.arguments[0])), {});
        break;
      case Term::Kind::apply: {
        std::array<Location, 3> inputs{};
        for (int i = 0; i < term_arguments(term); ++i) inputs[i] = consume(term.arguments[i]);
        emit(index, kernels.apply[static_cast<size_t>(term.function)], inputs, term.parameters);
        break;
      }
      case Term::Kind::quantize: {
        // An activation function right before the rounding shares its pass over the tile.
        Term activation{.kind = Term::Kind::apply};
        Location values = places[term.arguments[0]];
        const Term& previous = terms[index - 1];
        if (term.arguments[0] == index - 1 && previous.kind == Term::Kind::apply &&
            term_arguments(previous) == 1) {
          activation = previous;
          values = instructions_.back().inputs[0];
          instructions_.pop_back();
        }
        const auto storage = kernels::storage_of(preparation.step.output.dtype);
        emit(index, kernels.quantize[storage][static_cast<size_t>(activation.function)],
             scales_of(term, values), activation.parameters);
        break;
      }
    }
  }
  if (const Term::Kind last = terms.back().kind; last == Term::Kind::result || last == Term::Kind::load) {
    emit(terms.size() - 1, kernels.apply[static_cast<size_t>(Function::identity)], {places.back()}, {});
  }
  const View& output = preparation.step.output;
  if (!output.shape.empty()) plan_joining(preparation);
  if (output.lengths.empty() && element_count(output.shape) > 0)
    layout_ = layout_of<View>(output.shape, output, operands);
  in_registers_ = CompiledRegisterEpilogue::of(preparation, follows_kernel, largest_result);
}

void CompiledEpilogue::plan_joining(const Preparation& preparation) {
  const int64_t lanes = preparation.kernels.lanes;
  columns_ = preparation.step.output.shape.back();
  if (columns_ == 0) return;
  const int64_t whole = std::lcm(columns_, lanes);
  const int64_t panel_columns =
      kernels::choose_product(preparation.kernels, DType::f32, DType::f32).panel_columns;
  if (whole <= std::min(5 * lanes, CompiledRegisterEpilogue::kMostJoinedColumns))
    register_rows_ = std::max<int64_t>(panel_columns / whole, 1) * whole / columns_;
  if (4 * round_up(columns_, lanes) < 5 * columns_) return;
  joined_rows_ = lanes / std::gcd(columns_, lanes);
  if (2 * columns_ <= lanes) first_spare_ = std::exchange(registers_, registers_ + 4);
  repeated_.emplace_back();
  for (const View& view : preparation.step.epilogue.operands) {
    std::vector<std::byte>& repeated = repeated_.emplace_back();
    if (!is_constant_row(view) || view.strides.back() != 1 || element_count(view.shape) == 0) continue;
    for (int64_t row = 0; row < joined_rows_; ++row) {
      const auto bytes = preparation.constants.subspan(view.offset, columns_ * size_of(view.dtype));
      repeated.insert(repeated.end(), bytes.begin(), bytes.end());
    }
  }
}

int64_t CompiledEpilogue::scratch_bytes() const {
  return registers_ * kRegisterFloats * int64_t{sizeof(float)};
}

BoundEpilogue::BoundEpilogue(const CompiledEpilogue& epilogue, const Invocation& call)
    : epilogue_(epilogue),
      call_(call),
      layout_(epilogue.layout_ ? *epilogue.layout_
                               : layout_of_this_run_.emplace(epilogue.layout_of(
                                     call.output.shape(), call.output, call.epilogue_operands))),
      in_registers_(epilogue.in_registers_ && layout_.columns_are_last_axis ? &*epilogue.in_registers_
                                                                            : nullptr) {}

bool BoundEpilogue::bind(const Tile& tile, int64_t together, BoundRegisterEpilogue& in_registers) const {
  const int64_t run = walk_.run_length();
  const bool is_one_run = run == walk_.count() || tile.first_row % run + tile.rows <= run;
  return in_registers_ != nullptr && is_one_run &&
         in_registers_->bind(
             call_,
             {walk_.offsets(tile.first_row), walk_.run_strides(), tile.first_column, tile.columns, together},
             in_registers);
}

void BoundEpilogue::expect(Tile& tile) const {
  if (!is_large()) return;
  tile.is_fetched = true;
  walk_.for_each_run(tile.first_row, tile.first_row + tile.rows,
                     [&](int64_t /*row*/, int64_t rows, const auto& offsets) {
                       fetch({offsets, tile.first_column, rows, tile.columns});
                     });
}

void BoundEpilogue::finish(const Tile& tile, std::byte* scratch) const {
  walk_.for_each_run(
      tile.first_row, tile.first_row + tile.rows, [&](int64_t row, int64_t rows, const auto& offsets) {
        float* const registers = reinterpret_cast<float*>(scratch) + (row - tile.first_row) * tile.stride();
        const Block block{offsets, tile.first_column, rows, tile.columns, registers, tile.stride()};
        const bool is_dense = tile.is_dense && tile.columns == epilogue_.columns_ && epilogue_.joins_rows() &&
                              rows >= epilogue_.joined_rows_;
        if (in_registers_ != nullptr && rows >= 4 && run_in_registers(block, is_dense)) return;
        if (rows > 1 && is_large() && !tile.is_fetched) fetch(block);
        if (is_dense) return run_joined(block);
        if (rows > 1 || !layout_.scales_repeat || tile.columns < 4 * kernels::kColumnBlock)
          return run(block, walk_.run_strides());

        // The kernels go down columns, so one long row runs faster folded into many short ones.
        Walk::Offsets folded_strides = layout_.column_strides;
        for (int64_t& stride : folded_strides) stride *= kernels::kColumnBlock;
        const int64_t whole = tile.columns / kernels::kColumnBlock * kernels::kColumnBlock;
        run({offsets, tile.first_column, whole / kernels::kColumnBlock, kernels::kColumnBlock, registers,
             kernels::kColumnBlock},
            folded_strides);
        if (whole < tile.columns)
          run({offsets, tile.first_column + whole, 1, tile.columns - whole, registers + whole, 0},
              folded_strides);
      });
}

/// Kernels go down columns, and the CPU fetches ahead well only where memory is read in order.
void BoundEpilogue::fetch(const Block& block) const {
  for (size_t index = 0; index <= call_.epilogue_operands.size(); ++index) {
    const int64_t stride = walk_.run_strides()[index];
    if (stride == 0 || layout_.column_strides[index] == 0) continue;
    const int64_t together = stride == block.columns ? block.rows : 1;
    const int64_t bytes = together * block.columns * operand(index).element_bytes;
    for (int64_t row = 0; row < block.rows; row += together) {
      const std::byte* first = operand(index).at(block.offsets[index] + row * stride + block.first_column);
      for (int64_t byte = 0; byte < bytes; byte += kAlignment) __builtin_prefetch(first + byte, 0, 2);
    }
  }
  asm volatile("");  // or GCC drops the call, as one without effect
}

inline kernels::Source BoundEpilogue::locate(CompiledEpilogue::Location location, const Block& block,
                                             const Walk::Offsets& row_strides) const {
  const size_t index = location.index;
  if (location.in_register) return {block.registers + index * kRegisterFloats, block.register_stride};
  return {operand(index).at(block.offsets[index] + block.first_column * layout_.column_strides[index]),
          row_strides[index], layout_.column_strides[index] == 0};
}

void BoundEpilogue::run(const Block& block, const Walk::Offsets& row_strides) const {
  const auto at = [&](CompiledEpilogue::Location location) { return locate(location, block, row_strides); };
  for (const auto& [kernel, inputs, output, parameters] : epilogue_.instructions_) {
    const kernels::Source target = at(output);
    kernel({{at(inputs[0]), at(inputs[1]), at(inputs[2])},
            const_cast<void*>(target.data),
            target.row_stride,
            block.rows,
            block.columns,
            parameters});
  }
}

bool BoundEpilogue::run_in_registers(const Block& block, bool is_dense) const {
  const auto run = [&](int64_t first, int64_t rows, int64_t together) {
    Walk::Offsets offsets;
    for (size_t index = 0; index <= call_.epilogue_operands.size(); ++index)
      offsets[index] = block.offsets[index] + first * walk_.run_strides()[index];
    BoundRegisterEpilogue in_registers;
    if (!in_registers_->bind(
            call_, {offsets, walk_.run_strides(), block.first_column, block.columns, together}, in_registers))
      return false;
    kernels::Link& start = in_registers.all_links.front();
    if (epilogue_.follows_kernel_) {
      start.operand = block.registers + first * block.register_stride;
      start.row_stride = together * block.register_stride;
    }
    epilogue_.kernels_.run_in_registers(start, in_registers, rows);
    return true;
  };
  const int64_t together = epilogue_.register_rows_;
  const bool may_join = together > 1 && block.rows >= 2 * together && block.columns == epilogue_.columns_ &&
                        (!epilogue_.follows_kernel_ || block.register_stride == block.columns);
  const int64_t groups = may_join ? block.rows / together : 0;
  const int64_t done = may_join && run(0, groups, together) ? groups * together : 0;
  if (done == 0 && is_dense && moves_rows(block)) return false;
  if (done < block.rows) run(done, block.rows - done, 1);
  return true;
}

void BoundEpilogue::load_rows(const Block& block, uint16_t index, float* dense) const {
  const kernels::Source rows = locate({false, index}, block, walk_.run_strides());
  MatrixCopy{{block.rows, rows.row_stride, block.columns},
             {block.columns, rows.repeats ? 0 : 1, 1},
             operand(index).element_bytes}
      .run(epilogue_.kernels_, static_cast<const std::byte*>(rows.data), reinterpret_cast<std::byte*>(dense));
}

void BoundEpilogue::store_rows(const Block& block, const float* dense) const {
  const kernels::Source rows = locate({false, 0}, block, walk_.run_strides());
  MatrixCopy{{block.rows, block.columns, rows.row_stride}, {block.columns, 1, 1}, call_.output.element_bytes}
      .run(epilogue_.kernels_, reinterpret_cast<const std::byte*>(dense),
           static_cast<std::byte*>(const_cast<void*>(rows.data)));
}

/// Each instruction joins rows if all its operands allow that, and then takes the last few singly. Very short
/// rows of other operands are first laid end to end.
void BoundEpilogue::run_joined(const Block& block) const {
  const int64_t together = epilogue_.joined_rows_;
  const int64_t groups = static_cast<uint32_t>(block.rows) / static_cast<uint32_t>(together);
  for (const auto& [kernel, inputs, output, parameters] : epilogue_.instructions_) {
    std::array<kernels::Source, 4> single;
    std::array<kernels::Source, 4> joined;
    bool can_join = true;
    float* dense_output = nullptr;
    for (size_t i = 0; i < single.size(); ++i) {
      const CompiledEpilogue::Location place = i < inputs.size() ? inputs[i] : output;
      const auto& [data, stride, repeats] = single[i] = joined[i] = locate(place, block, walk_.run_strides());
      if (stride == block.columns && (!repeats || block.columns == 1)) {
        joined[i] = {data, together * stride};
      } else if (!epilogue_.repeated_[place.index].empty()) {
        joined[i] = {epilogue_.repeated_[place.index].data()};
      } else if (stride != 0 || !repeats || i == inputs.size()) {
        can_join &= moves_rows(block);
        if (!can_join) continue;
        float* const dense = block.registers + (epilogue_.first_spare_ + i) * kRegisterFloats;
        if (i < inputs.size()) load_rows(block, place.index, dense);
        if (i == inputs.size()) dense_output = dense;
        single[i] = {dense, block.columns};
        joined[i] = {dense, together * block.columns};
      }
    }
    const auto call = [&](const auto& places, int64_t rows, int64_t columns) {
      kernel({{places[0], places[1], places[2]},
              const_cast<void*>(places[3].data),
              places[3].row_stride,
              rows,
              columns,
              parameters});
    };
    const int64_t done = can_join ? groups * together : 0;
    if (can_join) call(joined, groups, together * block.columns);
    for (size_t i = 0; i < single.size(); ++i) {
      const CompiledEpilogue::Location place = i < inputs.size() ? inputs[i] : output;
      const int64_t bytes = place.in_register ? 4 : operand(place.index).element_bytes;
      single[i].data = static_cast<const std::byte*>(single[i].data) + done * single[i].row_stride * bytes;
    }
    if (done < block.rows) call(single, block.rows - done, block.columns);
    if (dense_output != nullptr) store_rows(block, dense_output);
  }
}

}  // namespace intaglio::runtime
