// Files are forged: their checksum always fits. What loads is described and run.
#include <cstring>

#include "compiler/io_adapters/stored.h"
#include "fuzz/harness.h"
#include "runtime/cpu/kernels/registry.h"
#include "runtime/executable.h"
#include "support/dtype.h"
#include "support/shape.h"
#include "tools/report/info.h"

namespace intaglio {
namespace {

std::vector<std::byte> forged(const uint8_t* data, uint64_t size) {
  constexpr size_t kSizeAt = 24;
  const std::span bytes = fuzz::bytes_of(data, size);
  std::vector file(bytes.begin(), bytes.end());
  if (size < kSizeAt + sizeof size) return file;
  std::memcpy(&file[kSizeAt], &size, sizeof size);
  seal_container(file);
  return file;
}

std::vector<View*> views_of(Step& step) {
  std::vector views = {&step.output};
  for (View& view : step.inputs) views.push_back(&view);
  for (View& view : step.epilogue.operands) views.push_back(&view);
  return views;
}

/// Changes one size wherever the step has it, so that its shapes still fit each other.
void resize(Step& step, Random& random) {
  const Shape shape = random.pick(views_of(step))->shape;
  if (shape.empty()) return;
  const int64_t from = random.pick(shape);
  const int64_t to = std::clamp<int64_t>(fuzz::changed(from, random), 0, 300);
  for (View* view : views_of(step)) {
    const bool was_dense = view->strides == dense_strides(view->shape);
    std::ranges::replace(view->shape, from, to);
    if (was_dense && view->shape.size() <= 6) view->strides = dense_strides(view->shape);
  }
}

/// The value may be out of its range, so that reading the file must refuse it.
void change_parameter(StepKind& kind, Random& random) {
  const auto change = [&]<class Value>(const char* /*name*/, Value& value, int64_t /*lowest*/,
                                       int64_t /*highest*/) {
    if (random.below(3) != 0) return;
    if constexpr (std::is_same_v<Value, Shape>) {
      fuzz::change(value, random);
    } else {
      Shape values = {static_cast<int64_t>(value)};
      fuzz::change(values, random);
      value = static_cast<Value>(values.empty() ? 0 : values[0]);
    }
  };
  std::visit([&](auto& typed) { typed.fields(change); }, kind);
}

void change_sizes(Program& program, View& view, Random& random) {
  Size& size = program.sizes[random.below(std::ssize(program.sizes))];
  switch (random.below(5)) {
    case 0: return fuzz::change(size.arguments, random);
    case 1:
      for (int32_t& entry : size.table) entry = static_cast<int32_t>(fuzz::changed(entry, random));
      return;
    case 2: return program.size_rules.clear();
    case 3: return view.offset_terms.push_back({8 * random.below(4), size.slot});
    default:
      view.stride_factors.resize(view.shape.size());
      for (Shape& factors : view.stride_factors) fuzz::change(factors, random);
  }
}

void mutate(Program& program, Random& random) {
  Step& step = program.steps[random.below(std::ssize(program.steps))];
  Step other = random.pick(program.steps);
  View& view = *random.pick(views_of(step));
  if (!program.sizes.empty() && random.below(3) == 0) return change_sizes(program, view, random);
  switch (random.below(12)) {
    case 0: view = *random.pick(views_of(other)); break;
    case 1: return fuzz::change(view.shape, random);
    case 2: return fuzz::change(view.strides, random);
    case 3:
      view.lengths.resize(view.shape.size(), -1);
      program.length_count += 1;
      return fuzz::change(view.lengths, random);
    case 4: view.dtype = static_cast<DType>(random.below(kDTypeCount)); break;
    case 5: step.kind = other.kind; break;
    case 6:
      view.space = Space::arena, view.offset = 8 * random.below(4), program.arena_bytes = 1 << 18;
      break;
    case 7:
    case 8: return change_parameter(step.kind, random);
    default: return resize(step, random);
  }
}

const kernels::Kernels& any_kernels(Random& random) {
  while (true) {
    if (const kernels::InstructionSet set = random.pick(kernels::instruction_sets()); set.available)
      return *set.kernels;
  }
}

}  // namespace
}  // namespace intaglio

using namespace intaglio;

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  Random random(seed);
  std::vector<std::byte> mutated;
  fuzz::attempt([&] {
    if (random.below(3) == 0) return;
    const std::vector<std::byte> file = forged(data, size);
    Container container = read_container(file);
    if (container.program.steps.empty()) return;
    mutate(container.program, random);
    mutated = write_container(container.program, container.constants);
  });
  return mutated.empty() ? LLVMFuzzerMutate(data, size, room)
                         : fuzz::replace_input(mutated, data, size, room);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Random random(std::hash<std::string_view>()({reinterpret_cast<const char*>(data), size}));
  fuzz::attempt([&] {
    const Model model(std::make_shared<runtime::Executable>(forged(data, size), any_kernels(random)));
    fuzz::run_if_small(model, random);
    if (random.below(8) != 0) return;
    io_adapters::adapter_of(model);
    report::info_json(model);
    report::info_text(model);
  });
  return 0;
}
