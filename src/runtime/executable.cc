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

}  // namespace

Executable::Executable(std::vector<std::byte> file, const kernels::Kernels& kernels)
    : file_(std::move(file)), kernels_(kernels) {
  // Operations precompute constants, which must not depend on the caller's floating-point mode.
  const IeeeMode mode;
  // The steps of a recurrence share their operations, which then stay in the cache with their packed weights.
  std::map<std::pair<std::string_view, int64_t>, size_t> last_of_sort;
  for (const Step& step : program().steps) {
    allow_interrupt();
    const bool has_weights = step.inputs.size() > 1 && step.inputs[1].space == Space::constants;
    const auto [last, is_new] = last_of_sort.try_emplace({step.op, has_weights ? step.inputs[1].offset : -1});
    const size_t earlier = std::exchange(last->second, operations_.size());
    if (!is_new && prepares_alike(program().steps[earlier], step)) {
      operations_.push_back(operations_[earlier]);
      continue;
    }
    try {
      operations_.push_back(prepare({step, kernels, container().constants}));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::unsupported)
        fail(error.kind(), "the step for ", printable(join(step.sources, ", ")), ": ", error.what());
      fail(ErrorKind::invalid_model, "the file is damaged, or from a newer Intaglio: step ",
           operations_.size(), ": ", error.what(), ". Compile the model again.");
    }
    scratch_bytes_ = std::max(scratch_bytes_, operations_.back()->scratch_bytes());
    if (Unpacker unpacker = operations_.back()->unpacker())
      file_.release(step.inputs[1], std::move(unpacker));
  }
}

}  // namespace intaglio::runtime
