#include "fuzz/harness.h"
#include "vendors/horizon/configs/config.h"

using namespace intaglio;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::filesystem::path file = fuzz::as_file(fuzz::bytes_of(data, size));
  fuzz::attempt([&] { horizon::read_config(file); });
  fuzz::attempt([&] {
    std::vector<std::string> notes;
    horizon::read_quantization_file(file, notes);
  });
  return 0;
}
