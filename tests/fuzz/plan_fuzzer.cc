// A plan that reads is also followed, for the model that INTAGLIO_FUZZ_SEEDS holds.
#include "compiler/quantize/control/plan_file.h"
#include "fuzz/harness.h"
#include "intaglio/compiler.hpp"
#include "support/file.h"

using namespace intaglio;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const char* folder = std::getenv("INTAGLIO_FUZZ_SEEDS");
  static const std::filesystem::path seeds = folder != nullptr ? folder : ".";
  static const std::vector<std::byte> model = read_file(seeds / "planned.onnx");
  const std::filesystem::path plan = fuzz::as_file(fuzz::bytes_of(data, size));
  fuzz::attempt([&] {
    CompileOptions options{.plan = plan, .threads = 1};
    options.statistics =
        seeds / (control::read_plan(plan).target_name.empty() ? "cpu.statistics" : "chip.statistics");
    compile_bytes(model, {}, options);
  });
  return 0;
}
