#include "runtime/executable.h"

#include <bit>
#include <utility>

#include "support/float_mode.h"
#include "support/interrupt.h"

namespace intaglio::runtime {
namespace {

/// An operation depends on the offsets of its constants, but not on those of its other views.
bool prepares_alike(const View& a, View b) {
  if (a.space != Space::constants) b.offset = a.offset;
  return a == b;
}

bool is_same_term(const Term& a, const Term& b) {
  return a.kind == b.kind && a.function == b.function && a.arguments == b.arguments &&
         std::bit_cast<uint64_t>(a.parameters) == std::bit_cast<uint64_t>(b.parameters);
}

bool prepares_alike(const Step& a, const Step& b) {
  const auto alike = [](const View& first, const View& second) { return prepares_alike(first, second); };
  return a.kind == b.kind && std::ranges::equal(a.epilogue.terms, b.epilogue.terms, is_same_term) &&
         alike(a.output, b.output) && std::ranges::equal(a.inputs, b.inputs, alike) &&
         std::ranges::equal(a.epilogue.operands, b.epilogue.operands, alike);
}

[[noreturn]] void fail_as_damaged(std::string_view problem) {
  fail(ErrorKind::invalid_model, "the file is damaged, or from a newer Intaglio: ", problem,
       ". Compile the model again.");
}

}  // namespace

Executable::Executable(std::vector<std::byte> file, const kernels::Kernels& kernels)
    : file_(std::move(file)), kernels_(kernels) {
  if (!program().sizes.empty()) {
    caches_.resize(program().steps.size());
    return;
  }
  // The pointer owns nothing, since the file holds this program.
  for_all_runs_ =
      prepare_steps({std::shared_ptr<void>(), &program()}, [&](const Step& step, const Operation& made) {
        if (Unpacker unpacker = made.unpacker()) file_.release(step.inputs[1], std::move(unpacker));
      });
}

std::shared_ptr<const PreparedProgram> Executable::prepared_for(std::span<const int64_t> lengths) const {
  if (for_all_runs_ != nullptr) return for_all_runs_;
  std::shared_ptr<const Program> instance;
  try {
    instance = std::make_shared<Program>(instantiate(program(), lengths));
    verify(*instance, std::ssize(container().constants));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::invalid_argument) throw;
    fail_as_damaged(error.what());
  }
  const std::scoped_lock lock(mutex_);
  return prepare_steps(instance, [](const Step&, const Operation&) {});
}

std::shared_ptr<const PreparedProgram> Executable::prepare_steps(
    std::shared_ptr<const Program> settled,
    const std::function<void(const Step&, const Operation&)>& on_made) const {
  // Operations precompute constants, which must not depend on the caller's floating-point mode.
  const IeeeMode mode;
  PreparedProgram result{std::move(settled)};
  const std::vector<Step>& steps = result.program->steps;
  // The steps of a recurrence share their operations, which then stay in the cache with their packed weights.
  std::map<std::pair<std::string_view, int64_t>, size_t> last_of_sort;
  for (size_t index = 0; index < steps.size(); ++index) {
    allow_interrupt();
    const Step& step = steps[index];
    const Step& described = program().steps[index];
    const bool has_weights = step.inputs.size() > 1 && step.inputs[1].space == Space::constants;
    const auto [last, is_new] =
        last_of_sort.try_emplace({described.op, has_weights ? step.inputs[1].offset : -1});
    const size_t earlier = std::exchange(last->second, index);
    if (!is_new && prepares_alike(steps[earlier], step)) {
      result.operations.push_back(result.operations[earlier]);
      continue;
    }
    try {
      // A forged file could make the weights themselves follow a size.
      const bool shares = !caches_.empty() && has_weights && step.inputs[1] == described.inputs[1];
      WeightCache unshared;
      result.operations.push_back(
          prepare({step, kernels_, container().constants, shares ? caches_[index] : unshared}));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::unsupported)
        fail(error.kind(), "the step for ", printable(join(described.sources, ", ")), ": ", error.what());
      fail_as_damaged(text("step ", index, ": ", error.what()));
    }
    result.scratch_bytes = std::max(result.scratch_bytes, result.operations.back()->scratch_bytes());
    on_made(step, *result.operations.back());
  }
  return std::make_shared<PreparedProgram>(std::move(result));
}

}  // namespace intaglio::runtime
