#include "fuzz/harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>

#include "runtime/executable.h"
#include "support/convert.h"
#include "support/interrupt.h"

namespace intaglio::fuzz {
namespace {

using Clock = std::chrono::steady_clock;

struct OutOfTime {};

Clock::time_point deadline;
std::atomic<int64_t> bytes_left = INT64_MAX;

void* allocate(size_t bytes, size_t alignment) {
  // Small requests always succeed, as they do on Linux.
  constexpr size_t kSmall = 1 << 16;
  if (bytes > INT32_MAX) throw std::bad_alloc();
  if (bytes > kSmall) {
    bytes_left -= static_cast<int64_t>(bytes);
    if (bytes_left < 0) throw std::bad_alloc();
  }
  void* memory = nullptr;
  if (::posix_memalign(&memory, std::max(alignment, sizeof(void*)), bytes) != 0) throw std::bad_alloc();
  return memory;
}

/// By its words, since a reader may give it another kind. libFuzzer would copy them into inputs from memcmp.
bool is_internal(const Error& error) {
  return !std::ranges::search(std::string_view(error.what()), std::string_view("internal error: ")).empty();
}

/// A rough count of operations.
double work_of(const Step& step) {
  double work = static_cast<double>(element_count(step.output.shape));
  double largest = 1;
  for (const View& view : step.inputs)
    largest = std::max(largest, static_cast<double>(element_count(view.shape)));
  const Parameters parameters = step.kind.parameters();
  // Samples count along both sides of a bin.
  for (const char* name : {"kernel", "samples", "samples"}) {
    if (!parameters.contains(name)) continue;
    for (const int64_t size : parameters.at(name)) work *= std::max(static_cast<double>(size), 1.0);
  }
  return std::max(work * std::min(largest, 4096.0), largest * 64);
}

}  // namespace

void attempt(const std::function<void()>& work) {
  deadline = Clock::now() + std::chrono::seconds(1);
  bytes_left = 24 << 20;
  const InterruptScope timed([] {
    if (Clock::now() > deadline) throw OutOfTime();
  });
  try {
    work();
  } catch (const Error& error) {
    if (is_internal(error)) throw;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): every caller reports it
  } catch (const OutOfTime&) {       // NOLINT(bugprone-empty-catch)
  }
  bytes_left = INT64_MAX;
}

std::filesystem::path as_file(std::span<const std::byte> bytes) {
  static const int file = ::memfd_create("input", 0);
  if (::ftruncate(file, 0) != 0 || ::pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return text("/proc/self/fd/", file);
}

void run_if_small(const Model& model, Random& random) {
  const auto is_long = [](const Step& step) { return work_of(step) > 3e8; };
  if (std::ranges::any_of(model.executable().program().steps, is_long)) return;
  TensorMap inputs;
  for (TensorSpec spec : model.inputs()) {
    for (const int64_t axis : spec.bounded_axes) spec.shape[axis] = random.below(spec.shape[axis] + 1);
    Tensor values(DType::i8, spec.shape);
    const int64_t lowest = -random.below(2);
    for (int8_t& value : values.values<int8_t>()) value = static_cast<int8_t>(lowest + random.below(3));
    inputs[spec.name] = convert(values, spec.dtype);
  }
  Session(model, 1).run(inputs);
}

int64_t changed(int64_t value, Random& random) {
  constexpr int64_t kEdges[] = {
      INT64_MIN, INT64_MIN + 1, -(int64_t{1} << 32), INT32_MIN,        127,      256, 65536,
      1 << 20,   INT32_MAX,     int64_t{1} << 32,    int64_t{1} << 62, INT64_MAX};
  switch (random.below(6)) {
    case 0: return static_cast<int64_t>(static_cast<uint64_t>(value) + 2 * random.below(2) - 1);
    case 1: return random.pick(kEdges);
    case 2: return random.below(70);
    default: return random.below(8) - 3;
  }
}

void change(Shape& values, Random& random) {
  const int64_t kind = random.below(8);
  if (values.empty() || kind == 0) return values.push_back(changed(1, random));
  const auto place = values.begin() + random.below(std::ssize(values));
  if (kind == 1) {
    values.erase(place);
  } else {
    *place = changed(*place, random);
  }
}

size_t replace_input(std::span<const std::byte> bytes, uint8_t* data, size_t size, size_t room) {
  if (bytes.size() > room) return size;
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(data));
  return bytes.size();
}

}  // namespace intaglio::fuzz

// AddressSanitizer's own would end the process where these throw.
void* operator new(size_t bytes) { return intaglio::fuzz::allocate(bytes, alignof(std::max_align_t)); }
void* operator new(size_t bytes, std::align_val_t alignment) {
  return intaglio::fuzz::allocate(bytes, static_cast<size_t>(alignment));
}
void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
