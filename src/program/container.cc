#include "program/container.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <cstring>

#include "program/encoding.h"
#include "support/aligned_buffer.h"
#include "support/fail.h"
#include "support/shape.h"

namespace intaglio {
namespace {

static_assert(std::endian::native == std::endian::little);

/// As in PNG, the first byte and the line ends reveal a transfer that treated the file as text.
constexpr std::array<uint8_t, 8> kMagic = {0x89, 'I', 'T', 'G', '\r', '\n', 0x1a, '\n'};

/// The fields up to `file_bytes` keep their place and meaning in every version.
struct Header {
  std::array<uint8_t, 8> magic;
  uint64_t checksum;
  uint32_t version;
  uint32_t reserved;
  uint64_t file_bytes;
  uint64_t program_bytes;
  std::array<uint64_t, 3> more_reserved;
};
static_assert(sizeof(Header) == kAlignment);

uint64_t checksum_of(std::span<const std::byte> file) {
  // The magic number is the seed, so that every byte but the checksum's own counts.
  uint64_t seed = 0;
  std::memcpy(&seed, file.data(), sizeof seed);
  const auto rest = file.subspan(offsetof(Header, version));
  return XXH3_64bits_withSeed(rest.data(), rest.size(), seed);
}

size_t constants_offset(const Header& header) {
  return sizeof(Header) + round_up(header.program_bytes, kAlignment);
}

constexpr std::string_view kWayOut = ". Copy the file again, or compile the model again.";

Header read_header(std::span<const std::byte> file) {
  require(!file.empty(), "the file is empty", kWayOut);
  require(has_container_magic(file),
          "not an Intaglio model, or one whose first bytes are damaged. `intaglio compile` makes an .itg "
          "file from ONNX.");
  require(file.size() >= sizeof(Header), "the file is truncated: it has only ", counted(file.size(), "byte"),
          kWayOut);
  Header header{};
  std::memcpy(&header, file.data(), sizeof header);

  const bool intact = header.checksum == checksum_of(file);
  if (header.version > kFormatVersion) {
    fail(intact ? ErrorKind::unsupported : ErrorKind::invalid_model, "the file has format version ",
         header.version, ", which is newer than this Intaglio reads (up to ", kFormatVersion, ")",
         intact ? "" : ", or it is damaged", ". Upgrade Intaglio, or compile the model again with this one.");
  }
  require(file.size() >= header.file_bytes, "the file is truncated or damaged: it has ", file.size(), " of ",
          header.file_bytes, " bytes", kWayOut);
  require(intact && file.size() == header.file_bytes, "the file is damaged: its checksum does not match",
          kWayOut);
  require(
      header.version > 0 && header.program_bytes <= file.size() && constants_offset(header) <= file.size(),
      "the file is damaged: its header is inconsistent", kWayOut);
  return header;
}

}  // namespace

bool has_container_magic(std::span<const std::byte> file) {
  return !file.empty() && std::memcmp(file.data(), kMagic.data(), std::min(file.size(), kMagic.size())) == 0;
}

void seal_container(std::span<std::byte> file) {
  const uint64_t checksum = checksum_of(file);
  std::memcpy(file.data() + offsetof(Header, checksum), &checksum, sizeof checksum);
}

std::vector<std::byte> write_container(const Program& program, std::span<const std::byte> constants) {
  const std::vector<std::byte> encoded = encode_program(program);
  Header header{.magic = kMagic,
                .version = program.sizes.empty() ? 1 : kFormatVersion,
                .program_bytes = encoded.size()};
  header.file_bytes = constants_offset(header) + constants.size();

  std::vector<std::byte> file(header.file_bytes);
  std::memcpy(file.data(), &header, sizeof header);
  std::ranges::copy(encoded, file.data() + sizeof header);
  std::ranges::copy(constants, file.data() + constants_offset(header));
  seal_container(file);
  return file;
}

Container read_container(std::span<const std::byte> file) {
  const Header header = read_header(file);
  try {
    Container container{header.version, decode_program(file.subspan(sizeof header, header.program_bytes)),
                        file.subspan(constants_offset(header))};
    verify(container.program, std::ssize(container.constants));
    return container;
  } catch (const Error& error) {
    fail(ErrorKind::invalid_model, "the file is damaged, or from a newer Intaglio: ", error.what(), kWayOut);
  }
}

}  // namespace intaglio
