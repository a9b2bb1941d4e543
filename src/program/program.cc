#include "program/program.h"

#include <cmath>
#include <set>

#include "support/dtype.h"
#include "support/limits.h"
#include "support/shape.h"

namespace intaglio {
namespace {

int64_t count_lengths(std::span<const TensorSpec> specs) {
  int64_t count = 0;
  for (const TensorSpec& spec : specs) count += std::ssize(spec.bounded_axes);
  return count;
}

void verify_dtype(DType dtype) { require(static_cast<int>(dtype) < kDTypeCount, "an unknown element type"); }

void verify_specs(const std::vector<TensorSpec>& specs) {
  require(std::ranges::all_of(
              specs, [](const TensorSpec& spec) { return std::isfinite(spec.step) && spec.step >= 0; }),
          "a scale that is negative or not finite");
  std::set<std::string> names;
  for (const TensorSpec& spec : specs) {
    verify_dtype(spec.dtype);
    checked_byte_size(spec.dtype, spec.shape);
    const Shape& axes = spec.bounded_axes;
    require(spec.shape.size() <= kMaxRank &&
                std::ranges::adjacent_find(axes, std::greater_equal()) == axes.end() &&
                (axes.empty() || (axes.front() >= 0 && axes.back() < std::ssize(spec.shape))),
            quote(spec.name), " has wrong axes");
    require(spec.multiples.empty() || (spec.multiples.size() == spec.shape.size() &&
                                       std::ranges::equal(spec.multiples, spec.shape,
                                                          [](int64_t multiple, int64_t size) {
                                                            return multiple >= 0 && multiple <= size;
                                                          })),
            quote(spec.name), " has wrong multiples");
    require(names.insert(spec.name).second, "two tensors are named ", quote(spec.name));
  }
}

void verify_preprocessing(const Preprocessing& preprocessing) {
  require(preprocessing.color <= ColorOrder::yuv && preprocessing.resize <= ResizeMode::crop,
          "unknown preprocessing");
  for (const std::vector<float>& values : {preprocessing.mean, preprocessing.std}) {
    require(values.size() == 1 || values.size() == 3, "a mean or std of ", values.size(), " values");
    require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }),
            "a mean or std that is not finite");
  }
}

/// What holds of a step before its sizes are known, and lets a report describe it.
void verify_outline(const Step& step, int64_t length_count) {
  const auto verify_view = [&](const View& view) {
    require((view.lengths.empty() || view.lengths.size() == view.shape.size()) &&
                std::ranges::all_of(view.lengths, [&](int64_t length) { return length < length_count; }),
            "a view with wrong lengths");
    verify_dtype(view.dtype);
    checked_byte_size(view.dtype, view.shape);
    require(view.shape.size() == view.strides.size() && view.shape.size() <= kMaxRank,
            "a view of a wrong rank");
  };
  std::ranges::for_each(step.inputs, verify_view);
  std::ranges::for_each(step.epilogue.operands, verify_view);
  verify_view(step.output);
  require(step.multiply_adds >= 0, "a negative count of multiply-adds");
}

class StepVerifier {
 public:
  StepVerifier(const Program& program, int64_t constant_bytes)
      : program_(program), constant_bytes_(constant_bytes) {}

  void verify(const Step& step) const {
    for (const View& view : step.inputs) verify(step, view);
    verify(step, step.output);
    const bool sets_length = step.output.space == Space::lengths &&
                             step.output.offset >= count_lengths(program_.inputs) * size_of(DType::i64);
    require(step.output.space == Space::arena || step.output.space == Space::output || sets_length,
            "it writes to read-only memory");

    require(step.epilogue.operands.size() <= Epilogue::kMostOperands, "its epilogue has too many operands");
    for (const View& view : step.epilogue.operands) {
      verify(step, view);
      require(view.shape == step.output.shape, "an operand of its epilogue is not of the output's shape");
    }
    for (size_t index = 0; index < step.epilogue.terms.size(); ++index) verify_term(step, index);
    std::visit(
        [&](const auto& kind) {
          // An epilogue that a later release adds to this kind must not be silently ignored.
          require(kind.kTakesEpilogue || step.epilogue.terms.empty(), "its kind takes no epilogue");
          kind.check(step);
        },
        step.kind);
  }

 private:
  [[nodiscard]] int64_t size_of_space(const Step& step, const View& view) const {
    require(view.space <= Space::lengths, "a view into an unknown space");
    if (view.space == Space::arena) return program_.arena_bytes;
    if (view.space == Space::constants) return constant_bytes_;
    if (view.space == Space::lengths) return program_.length_count * size_of(DType::i64);
    const auto& specs = view.space == Space::input ? program_.inputs : program_.outputs;
    require(view.index < specs.size(), "a view of an input or output that does not exist");
    require(view.dtype == specs[view.index].dtype, "a view of ", quote(specs[view.index].name),
            " as another type");
    require(!is_packed_in_each_run(program_, view) || (holds_alternative<steps::Copy>(step.kind) &&
                                                       view == whole_view(program_, view.space, view.index)),
            "a partial view of ", quote(specs[view.index].name));
    return byte_size(specs[view.index]);
  }

  void verify(const Step& step, const View& view) const {
    require(view.stride_factors.empty() && view.offset_terms.empty(), "a view with sizes that do not exist");
    require(view.offset >= 0 && view.offset % size_of(view.dtype) == 0, "a misaligned view");
    require(extent_of(view) <= size_of_space(step, view) - view.offset,
            "a view that reaches outside its memory");
  }

  static void verify_term(const Step& step, size_t index) {
    const auto& [terms, operands] = step.epilogue;
    const Term& term = terms[index];
    const auto operand_type = [&](int argument) {
      require(term.arguments[argument] < operands.size(),
              "its epilogue reads an operand that does not exist");
      return step.epilogue.operands[term.arguments[argument]].dtype;
    };
    const auto verify_scales = [&](DType codes) {
      require(operand_type(1) == DType::f32 && operand_type(2) == codes &&
                  (codes == DType::u8 || codes == DType::i16),
              "its epilogue has scales or codes of a wrong type");
    };
    const bool last = index + 1 == terms.size();

    require(term.kind <= Term::Kind::quantize && static_cast<size_t>(term.function) < kFunctionCount,
            "its epilogue has an unknown term");
    if (term.kind == Term::Kind::load)
      require(operand_type(0) == DType::f32, "its epilogue loads codes as floats");
    if (term.kind == Term::Kind::dequantize) verify_scales(operand_type(0));
    if (term.kind == Term::Kind::apply) {
      for (int argument = 0; argument < traits_of(term.function).arity; ++argument) {
        require(term.arguments[argument] < index, "its epilogue uses a term before computing it");
      }
    }
    if (term.kind == Term::Kind::quantize) {
      require(last && term.arguments[0] < index, "its epilogue quantizes before its end");
      verify_scales(step.output.dtype);
    } else if (last) {
      require(step.output.dtype == DType::f32, "its epilogue gives floats, but its output is ",
              step.output.dtype);
    }
  }

  const Program& program_;
  int64_t constant_bytes_;
};

}  // namespace

View whole_view(const Program& program, Space space, size_t index) {
  const std::span specs = space == Space::input ? program.inputs : program.outputs;
  const TensorSpec& spec = specs[index];
  View view{space, static_cast<uint32_t>(index), 0, spec.dtype, spec.shape, dense_strides(spec.shape)};
  if (spec.bounded_axes.empty()) return view;
  view.lengths.assign(spec.shape.size(), -1);
  int64_t next = count_lengths(specs.first(index));
  for (const int64_t axis : spec.bounded_axes)
    view.lengths[axis] = space == Space::input ? next++ : program.output_lengths[next++];
  return view;
}

bool is_packed_in_each_run(const Program& program, const View& view) {
  if (view.space != Space::input && view.space != Space::output) return false;
  const std::span specs = view.space == Space::input ? program.inputs : program.outputs;
  if (view.index >= specs.size()) return false;
  const int64_t count = std::ssize(specs[view.index].bounded_axes);
  if (program.fixed_lengths.empty()) return count > 0;
  const int64_t first = count_lengths(specs.first(view.index));
  for (int64_t place = first; place < first + count; ++place) {
    if (!program.fixed_lengths[view.space == Space::input ? place : program.output_lengths[place]])
      return true;
  }
  return false;
}

void verify(const Program& program, int64_t constant_bytes) {
  verify_specs(program.inputs);
  verify_specs(program.outputs);
  verify_preprocessing(program.preprocessing);
  require(program.arena_bytes >= 0, "an arena of negative size");
  check_arena_size(program.arena_bytes);
  require(
      program.length_count >= count_lengths(program.inputs) && program.length_count <= kMostNodes &&
          std::ssize(program.output_lengths) == count_lengths(program.outputs) &&
          std::ranges::all_of(program.output_lengths,
                              [&](int64_t length) { return length >= 0 && length < program.length_count; }),
      "wrong lengths for its inputs or outputs");
  verify_sizes(program);
  const StepVerifier verifier(program, constant_bytes);
  for (size_t index = 0; index < program.steps.size(); ++index) {
    with_context(text("step ", index), [&] {
      verify_outline(program.steps[index], program.length_count);
      // A program with sizes is verified in full for each size that it runs at.
      if (program.sizes.empty()) verifier.verify(program.steps[index]);
    });
  }
}

}  // namespace intaglio
