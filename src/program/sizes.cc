#include "program/sizes.h"

#include "numerics/integer_arithmetic.h"
#include "program/program.h"
#include "support/dtype.h"

namespace intaglio {
namespace {

class Instance {
 public:
  Instance(const Program& program, std::span<const int64_t> input_lengths)
      : template_(program),
        given_(input_lengths),
        values_(program.length_count),
        is_size_(program.length_count) {
    for (const Size& size : program.sizes) {
      values_[size.slot] = value_of(size);
      is_size_[size.slot] = true;
    }
    for (const SizeRule& rule : program.size_rules) check(rule);
  }

  [[nodiscard]] Program finish() const {
    Program result{.inputs = template_.inputs,
                   .outputs = template_.outputs,
                   .preprocessing = template_.preprocessing,
                   .arena_bytes = template_.arena_bytes,
                   .length_count = template_.length_count,
                   .output_lengths = template_.output_lengths};
    for (int64_t slot = 0; slot < template_.length_count; ++slot)
      result.fixed_lengths.push_back(is_size_[slot] ? std::optional(values_[slot]) : std::nullopt);
    for (const Space space : {Space::input, Space::output}) {
      std::vector<TensorSpec>& specs = space == Space::input ? result.inputs : result.outputs;
      for (size_t index = 0; index < specs.size(); ++index)
        specs[index].shape = settled(whole_view(template_, space, index), true).shape;
    }
    result.steps.reserve(template_.steps.size());
    for (const Step& step : template_.steps) result.steps.push_back(settled(step, result));
    return result;
  }

 private:
  [[nodiscard]] int64_t value_of(const Size& size) const {
    if (size.arguments.size() == 2) {
      return arithmetic::evaluate_integers(size.function, DType::i64, values_[size.arguments[0]],
                                           values_[size.arguments[1]], 0);
    }
    if (size.is_given()) {
      if (given_[size.slot] < 1) refuse("a height or a width is 0");
      return given_[size.slot];
    }
    if (size.arguments.empty()) return size.table[0];
    const int64_t length = values_[size.arguments[0]];
    require(length >= 1 && length <= std::ssize(size.table), "a table of sizes is too short");
    return size.table[length - 1];
  }

  void check(const SizeRule& rule) const {
    const int64_t left = values_[rule.left];
    const int64_t right = values_[rule.right];
    if (left == right || (left > right && rule.may_be_larger)) return;
    const std::string nodes = join(rule.sources, ", ", [](const std::string& name) { return quote(name); });
    if (rule.may_be_larger)
      refuse("node ", nodes, " gets a length of ", left, ", but needs at least ", right);
    refuse("node ", nodes, " gets the lengths ", left, " and ", right, ", which must be equal");
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... reason) const {
    std::vector<std::string> inputs;
    std::string advice = "Give a larger input";
    auto next = given_.begin();
    for (const TensorSpec& spec : template_.inputs) {
      Shape shape = spec.shape;
      for (const int64_t axis : spec.bounded_axes) shape[axis] = *next++;
      if (spec.multiples.empty()) continue;
      inputs.push_back(text("input ", quote(spec.name), " of shape ", shape));
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (spec.multiples[axis] > 0 && shape[axis] % spec.multiples[axis] != 0)
          advice = text("Pad or resize axis ", axis, " of ", quote(spec.name), " to a multiple of ",
                        spec.multiples[axis]);
      }
    }
    if (inputs.size() > 1 && advice.starts_with("Give")) advice = "Check that the inputs' sizes fit together";
    fail(ErrorKind::invalid_argument, "the model cannot take ", join(inputs, " with "), ": ", reason..., ". ",
         advice, ".");
  }

  [[nodiscard]] int64_t times_sizes(int64_t product, std::span<const int64_t> slots) const {
    for (const int64_t slot : slots) {
      require(slot >= 0 && slot < template_.length_count && is_size_[slot] && values_[slot] >= 0 &&
                  !__builtin_mul_overflow(product, values_[slot], &product),
              "a view has a wrong factor");
    }
    return product;
  }

  [[nodiscard]] View settled(const View& sized, bool keeps_lengths) const {
    View view{sized.space, sized.index, sized.offset, sized.dtype, sized.shape, sized.strides, sized.lengths};
    require((view.lengths.empty() || view.lengths.size() == view.shape.size()) &&
                (sized.stride_factors.empty() || sized.stride_factors.size() == view.strides.size()),
            "a view of a wrong rank");
    for (size_t axis = 0; axis < view.lengths.size(); ++axis) {
      const int64_t slot = view.lengths[axis];
      if (slot < 0 || slot >= template_.length_count || !is_size_[slot]) continue;
      view.shape[axis] = std::clamp<int64_t>(values_[slot], 0, std::max<int64_t>(view.shape[axis], 0));
      if (!keeps_lengths) view.lengths[axis] = -1;
    }
    if (std::ranges::all_of(view.lengths, [](int64_t slot) { return slot < 0; })) view.lengths.clear();
    for (size_t axis = 0; axis < sized.stride_factors.size(); ++axis)
      view.strides[axis] = times_sizes(view.strides[axis], sized.stride_factors[axis]);
    // An empty view could otherwise start past its memory's end.
    if (std::ranges::count(view.shape, 0) > 0) {
      view.offset = 0;
      return view;
    }
    for (const Shape& term : sized.offset_terms) {
      require(
          !term.empty() && !__builtin_add_overflow(
                               view.offset, times_sizes(term[0], std::span(term).subspan(1)), &view.offset),
          "a view has a wrong offset");
    }
    return view;
  }

  [[nodiscard]] Step settled(const Step& sized, const Program& result) const {
    // A copy from or to a tensor that has other bounded axes too must name all its lengths.
    const bool keeps_lengths =
        holds_alternative<steps::Copy>(sized.kind) && !sized.inputs.empty() &&
        (is_packed_in_each_run(result, sized.inputs[0]) || is_packed_in_each_run(result, sized.output));
    Step step{.kind = sized.kind,
              .output = settled(sized.output, keeps_lengths),
              .epilogue = {sized.epilogue.terms}};
    step.inputs.reserve(sized.inputs.size());
    for (const View& view : sized.inputs) step.inputs.push_back(settled(view, keeps_lengths));
    step.epilogue.operands.reserve(sized.epilogue.operands.size());
    for (const View& view : sized.epilogue.operands) step.epilogue.operands.push_back(settled(view, false));
    return step;
  }

  const Program& template_;
  std::span<const int64_t> given_;
  Shape values_;
  std::vector<bool> is_size_;
};

}  // namespace

void verify_sizes(const Program& program) {
  int64_t input_lengths = 0;
  for (const TensorSpec& input : program.inputs) input_lengths += std::ssize(input.bounded_axes);
  std::vector<bool> is_size(program.length_count);
  const auto is_known = [&](int64_t slot) {
    return slot >= 0 && slot < program.length_count && is_size[slot];
  };
  for (const Size& size : program.sizes) {
    require(size.slot >= 0 && size.slot < program.length_count && !is_size[size.slot] &&
                size.is_given() == (size.slot < input_lengths) && size.arguments.size() <= 2 &&
                std::ranges::all_of(size.arguments, is_known) &&
                static_cast<size_t>(size.function) < kFunctionCount &&
                arithmetic::takes_integers(size.function),
            "a malformed size");
    is_size[size.slot] = true;
  }
  for (const SizeRule& rule : program.size_rules)
    require(is_known(rule.left) && is_known(rule.right), "a rule for a size that does not exist");
}

Program instantiate(const Program& program, std::span<const int64_t> input_lengths) {
  return Instance(program, input_lengths).finish();
}

}  // namespace intaglio
