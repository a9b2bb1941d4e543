// The readers of samples that no library provides: .npy and .npz.
#include "fuzz/harness.h"
#include "samples/codecs/npy.h"
#include "samples/codecs/npz.h"
#include "samples/codecs/signature.h"
#include "support/characters.h"
#include "support/fail.h"

using namespace intaglio;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::span bytes = fuzz::bytes_of(data, size);
  fuzz::attempt([&] {
    if (as_characters(bytes).starts_with(kZipSignature)) {
      parse_npz(bytes, "it");
    } else {
      const Tensor array = parse_npy(bytes, "it");
      ensure(parse_npy(encode_npy(array), "its copy") == array, "an array changes when it is saved");
    }
  });
  return 0;
}
