#include "samples/codecs/npz.h"

#include <zip.h>

#include <memory>

#include "samples/codecs/npy.h"
#include "samples/codecs/signature.h"
#include "support/characters.h"
#include "support/fail.h"

namespace intaglio {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;
using Member = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

[[noreturn]] void fail_to_unpack(const std::string& origin, std::string_view reason) {
  fail(ErrorKind::invalid_argument, origin, " is truncated or damaged (", reason,
       "). Copy it again, or save it again with numpy.savez.");
}

Archive open_archive(std::span<const std::byte> bytes, const std::string& origin) {
  if (!as_characters(bytes).starts_with(kZipSignature)) {
    fail(ErrorKind::invalid_argument, origin, " is not a .npz file", actual_format_remark(bytes),
         ". Save the arrays with numpy.savez.");
  }
  zip_error_t error;
  zip_error_init(&error);
  const std::unique_ptr<zip_error_t, decltype(&zip_error_fini)> release_error(&error, zip_error_fini);
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  zip_t* archive = source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, &error);
  if (archive == nullptr) {
    zip_source_free(source);  // only an archive that opened owns its source
    fail_to_unpack(origin, zip_error_strerror(&error));
  }
  return {archive, zip_discard};
}

std::vector<zip_stat_t> list_members(zip_t* archive, const std::string& origin) {
  std::vector<zip_stat_t> members(zip_get_num_entries(archive, 0));
  uint64_t allowance = kMostNpzBytes;
  for (size_t i = 0; i < members.size(); ++i) {
    if (zip_stat_index(archive, i, ZIP_FL_ENC_RAW, &members[i]) != 0) {
      fail_to_unpack(origin, zip_strerror(archive));
    }
    if (members[i].size > allowance) {
      fail(ErrorKind::invalid_argument, origin, " unpacks to more than the limit of ", kMostNpzBytes >> 30U,
           " GiB. Save one sample to a file.");
    }
    allowance -= members[i].size;
  }
  return members;
}

/// The buffer grows with what really unpacks, since the stated size may be false.
std::vector<std::byte> unpack(zip_t* archive, const zip_stat_t& stated, const std::string& origin) {
  const Member member(zip_fopen_index(archive, stated.index, 0), zip_fclose);
  if (member == nullptr) fail_to_unpack(origin, zip_strerror(archive));

  constexpr size_t kFirstSize = size_t{1} << 20U;
  std::vector<std::byte> content;
  size_t filled = 0;
  while (filled <= stated.size) {
    // The spare byte lets a read reach the end, which is where libzip compares checksums.
    if (filled == content.size()) content.resize(std::min<size_t>(kFirstSize + 4 * filled, stated.size + 1));
    const zip_int64_t count = zip_fread(member.get(), &content[filled], content.size() - filled);
    if (count < 0) fail_to_unpack(origin, zip_file_strerror(member.get()));
    if (count == 0) break;
    filled += count;
  }
  if (filled != stated.size) fail_to_unpack(origin, text(quote(stated.name), " is not of its stated size"));
  content.resize(filled);
  return content;
}

}  // namespace

TensorMap parse_npz(std::span<const std::byte> bytes, const std::string& origin) {
  constexpr std::string_view kExtension = ".npy";
  const Archive archive = open_archive(bytes, origin);
  TensorMap arrays;
  for (const zip_stat_t& member : list_members(archive.get(), origin)) {
    std::string_view name = member.name;
    if (name.ends_with('/') || name.starts_with("__MACOSX/")) continue;  // added by tools that zip by hand
    if (name.ends_with(kExtension)) name.remove_suffix(kExtension.size());
    Tensor array = parse_npy(unpack(archive.get(), member, origin), text(quote(name), " in ", origin));
    if (!arrays.emplace(name, std::move(array)).second) {
      fail(ErrorKind::invalid_argument, origin, " holds two arrays named ", quote(name),
           ", so it is unclear which is meant. Save it again with numpy.savez.");
    }
  }
  return arrays;
}

}  // namespace intaglio
