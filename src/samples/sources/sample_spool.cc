#include "samples/sources/sample_spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "support/fail.h"

namespace intaglio {
namespace {

/// The header that precedes each tensor's name, shape and elements in the file.
struct Record {
  int64_t name_size;
  int64_t rank;
  int64_t dtype;
};

/// In place of a type: the shape is then the width, the height and the count of 16-bit values.
constexpr int64_t kPhotographRecord = -1;

[[noreturn]] void fail_to_spool(const std::filesystem::path& folder, int code) {
  fail(ErrorKind::io, "cannot keep the samples in a temporary file in ", quote(folder), ": ",
       std::generic_category().message(code),
       ". Set TMPDIR to a writable folder with room for all of them, or give fewer samples.");
}

/// Each cursor has its own offset into the file, so that threads can read at the same time.
struct Cursor {
  template <class T>
  void write(std::span<T> items) {
    transfer(::pwrite, std::as_bytes(items));
  }
  template <class T>
  void read(std::span<T> items) {
    transfer(::pread, std::as_writable_bytes(items));
  }

  void write_header(const std::string& input, const Shape& shape, int64_t dtype) {
    const Record record{std::ssize(input), std::ssize(shape), dtype};
    write(std::span(&record, 1));
    write(std::span(input));
    write(std::span(shape));
  }
  void write_tensor(const std::string& input, const Tensor& tensor) {
    write_header(input, tensor.shape(), static_cast<int64_t>(tensor.dtype()));
    write(tensor.bytes());
  }

  std::variant<Tensor, Photograph> read_content(int64_t dtype, Shape shape) {
    if (dtype != kPhotographRecord) {
      Tensor tensor(static_cast<DType>(dtype), std::move(shape));
      read(tensor.bytes());
      return tensor;
    }
    Photograph photograph{shape[0], shape[1], std::vector<uint8_t>(3 * shape[0] * shape[1]),
                          std::vector<uint16_t>(shape[2])};
    read(std::span(photograph.rgb));
    read(std::span(photograph.rgb16));
    return photograph;
  }

  void transfer(auto system_call, auto bytes) {
    while (!bytes.empty()) {
      const ssize_t count = system_call(descriptor, bytes.data(), bytes.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) fail_to_spool(folder, count < 0 ? errno : EIO);
      bytes = bytes.subspan(count);
      offset += count;
    }
  }

  const std::filesystem::path& folder;
  int descriptor;
  int64_t offset;
};

std::filesystem::path temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
}

}  // namespace

SampleSpool::SampleSpool() : folder_(temporary_folder()) {
  std::string path = folder_ / "intaglio-samples-XXXXXX";
  descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail_to_spool(folder_, errno);
  ::unlink(path.c_str());
}

SampleSpool::~SampleSpool() { ::close(descriptor_); }

void SampleSpool::add(const TensorMap& sample) {
  Cursor cursor{folder_, descriptor_, boundaries_.back()};
  for (const auto& [input, tensor] : sample) cursor.write_tensor(input, tensor);
  boundaries_.push_back(cursor.offset);
}

void SampleSpool::add_raw(const RawSample& sample) {
  Cursor cursor{folder_, descriptor_, boundaries_.back()};
  for (const auto& [input, raw] : sample) {
    if (const auto* photograph = std::get_if<Photograph>(&raw.content)) {
      cursor.write_header(input, {photograph->width, photograph->height, std::ssize(photograph->rgb16)},
                          kPhotographRecord);
      cursor.write(std::span(photograph->rgb));
      cursor.write(std::span(photograph->rgb16));
    } else {
      cursor.write_tensor(input, std::get<Tensor>(raw.content));
    }
  }
  boundaries_.push_back(cursor.offset);
}

RawSample SampleSpool::read(size_t index) const {
  Cursor cursor{folder_, descriptor_, boundaries_.at(index)};
  RawSample sample;
  while (cursor.offset < boundaries_.at(index + 1)) {
    Record record{};
    cursor.read(std::span(&record, 1));
    std::string input(record.name_size, '\0');
    cursor.read(std::span(input));
    Shape shape(record.rank);
    cursor.read(std::span(shape));
    sample.emplace(std::move(input),
                   RawInput{cursor.read_content(record.dtype, std::move(shape)), text("sample ", index)});
  }
  return sample;
}

std::string SampleSpool::name(size_t index) const { return text("sample_", index); }

}  // namespace intaglio
