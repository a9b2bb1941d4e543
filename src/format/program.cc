#include "format/program.h"

#include <cmath>
#include <set>

#include "base/dtype.h"
#include "base/shape.h"

namespace intaglio {
namespace {

void verify_dtype(DType dtype) { require(static_cast<int>(dtype) < kDTypeCount, "an unknown element type"); }

void verify_specs(const std::vector<TensorSpec>& specs) {
  std::set<std::string> names;
  for (const TensorSpec& spec : specs) {
    verify_dtype(spec.dtype);
    element_count(spec.shape);
    require(names.insert(spec.name).second, "two tensors are named ", quote(spec.name));
  }
}

void verify_preprocessing(const Preprocessing& preprocessing) {
  require(preprocessing.color <= ColorOrder::bgr && preprocessing.resize <= ResizeMode::letterbox,
          "unknown preprocessing");
  for (const std::vector<float>& values : {preprocessing.mean, preprocessing.std}) {
    require(values.size() == 1 || values.size() == 3, "a mean or std of ", values.size(), " values");
    require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }),
            "a mean or std that is not finite");
  }
}

class StepVerifier {
 public:
  StepVerifier(const Program& program, int64_t constant_bytes)
      : program_(program), constant_bytes_(constant_bytes) {}

  void verify(const Step& step) const {
    for (const View& view : step.inputs) verify(view);
    verify(step.output);
    require(step.output.space == Space::arena || step.output.space == Space::output,
            "it writes to read-only memory");
    require(step.multiply_adds >= 0, "a negative count of multiply-adds");

    require(step.formula.operands.size() <= Formula::kMostOperands, "its formula has too many operands");
    for (const View& view : step.formula.operands) {
      verify(view);
      require(view.shape == step.output.shape, "an operand of its formula is not of the output's shape");
    }
    for (size_t index = 0; index < step.formula.terms.size(); ++index) verify_term(step, index);
  }

 private:
  [[nodiscard]] int64_t size_of_space(const View& view) const {
    require(view.space <= Space::output, "a view into an unknown space");
    if (view.space == Space::arena) return program_.arena_bytes;
    if (view.space == Space::constants) return constant_bytes_;
    const auto& specs = view.space == Space::input ? program_.inputs : program_.outputs;
    require(view.index < specs.size(), "a view of an input or output that does not exist");
    require(view.dtype == specs[view.index].dtype, "a view of ", quote(specs[view.index].name),
            " as another type");
    return byte_size(specs[view.index]);
  }

  void verify(const View& view) const {
    verify_dtype(view.dtype);
    require(view.shape.size() == view.strides.size() && view.shape.size() <= kMaxRank,
            "a view of a wrong rank");
    require(view.offset >= 0 && view.offset % size_of(view.dtype) == 0, "a misaligned view");
    require(extent_of(view) <= size_of_space(view) - view.offset, "a view that reaches outside its memory");
  }

  static void verify_term(const Step& step, size_t index) {
    const auto& [terms, operands] = step.formula;
    const Term& term = terms[index];
    const auto operand_type = [&](int argument) {
      require(term.arguments[argument] < operands.size(), "its formula reads an operand that does not exist");
      return step.formula.operands[term.arguments[argument]].dtype;
    };
    const auto verify_scales = [&](DType codes) {
      require(operand_type(1) == DType::f32 && operand_type(2) == codes &&
                  (codes == DType::u8 || codes == DType::i16),
              "its formula has scales or codes of a wrong type");
    };
    const bool last = index + 1 == terms.size();

    require(term.kind <= Term::Kind::quantize && static_cast<size_t>(term.function) < kFunctionCount,
            "its formula has an unknown term");
    if (term.kind == Term::Kind::load)
      require(operand_type(0) == DType::f32, "its formula loads codes as floats");
    if (term.kind == Term::Kind::dequantize) verify_scales(operand_type(0));
    if (term.kind == Term::Kind::apply) {
      for (int argument = 0; argument < traits_of(term.function).arity; ++argument) {
        require(term.arguments[argument] < index, "its formula uses a term before computing it");
      }
    }
    if (term.kind == Term::Kind::quantize) {
      require(last && term.arguments[0] < index, "its formula quantizes before its end");
      verify_scales(step.output.dtype);
    } else if (last) {
      require(step.output.dtype == DType::f32, "its formula gives floats, but its output is ",
              step.output.dtype);
    }
  }

  const Program& program_;
  int64_t constant_bytes_;
};

}  // namespace

int64_t extent_of(const View& view) {
  constexpr int64_t kLargest = int64_t{1} << 48;
  const bool empty = element_count(view.shape) == 0;
  int64_t last = 0;
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    const int64_t stride = view.strides[axis];
    require(stride >= 0 && stride <= kLargest / std::max<int64_t>(view.shape[axis], 1),
            "a stride out of range");
    last += (view.shape[axis] - 1) * stride;
  }
  return empty ? 0 : (last + 1) * size_of(view.dtype);
}

void verify(const Program& program, int64_t constant_bytes) {
  verify_specs(program.inputs);
  verify_specs(program.outputs);
  verify_preprocessing(program.preprocessing);
  require(program.arena_bytes >= 0, "an arena of negative size");
  const StepVerifier verifier(program, constant_bytes);
  for (size_t index = 0; index < program.steps.size(); ++index) {
    with_context(text("step ", index), [&] { verifier.verify(program.steps[index]); });
  }
}

}  // namespace intaglio
