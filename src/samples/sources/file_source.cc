#include "samples/sources/file_source.h"

#include <set>

#include "samples/codecs/npy.h"
#include "samples/codecs/npz.h"
#include "samples/sources/file_names.h"
#include "support/fail.h"
#include "support/file.h"

namespace intaglio {
namespace {

std::variant<Tensor, Photograph> read_input(const SampleFile& file) {
  const std::vector<std::byte> bytes = read_file(file.path);
  const std::string origin = quote(file.path);
  const FileKind kind = kind_of(file.path);
  if (kind == FileKind::npy) return parse_npy(bytes, origin);
  if (kind != FileKind::npz) return decode_photograph(bytes, origin);

  TensorMap arrays = parse_npz(bytes, origin);
  if (arrays.size() != 1) {
    fail(ErrorKind::invalid_argument, origin, " is given for input ", quote(*file.input),
         " alone, but holds ", counted(std::ssize(arrays), "array"),
         ". Save one array in it, or give it as a whole sample.");
  }
  return std::move(arrays.begin()->second);
}

RawSample read_archive(const SampleFile& file) {
  const std::string origin = quote(file.path);
  TensorMap arrays = parse_npz(read_file(file.path), origin);
  if (arrays.empty()) {
    fail(ErrorKind::invalid_argument, origin, " holds no arrays. Save it with numpy.savez(file, **inputs).");
  }
  // numpy.savez(file, array) names the array 'arr_0', so the key is ignored where the input is not in doubt.
  const bool ignore_key = file.input && arrays.size() == 1;
  RawSample sample;
  for (auto& [key, array] : arrays)
    sample.emplace(ignore_key ? *file.input : key, RawInput{std::move(array), origin});
  return sample;
}

}  // namespace

FileKind kind_of(const std::filesystem::path& file) {
  static const std::set<std::string_view> kPhotographs = {".jpg",  ".jpeg", ".jpe",  ".jfif", ".png", ".bmp",
                                                          ".webp", ".tif",  ".tiff", ".pgm",  ".ppm"};
  static const std::set<std::string_view> kOtherImages = {".avif", ".dng", ".gif", ".heic",
                                                          ".heif", ".jp2", ".jxl"};
  static const std::set<std::string_view> kOtherArrays = {".bin", ".h5",  ".pb", ".pkl",
                                                          ".pt",  ".pth", ".raw"};
  const std::string extension = lower_case(file.extension().native());
  if (extension == ".npy") return FileKind::npy;
  if (extension == ".npz") return FileKind::npz;
  if (kPhotographs.contains(extension)) return FileKind::photograph;
  if (kOtherImages.contains(extension)) return FileKind::unreadable_image;
  return kOtherArrays.contains(extension) ? FileKind::unreadable_array : FileKind::other;
}

FileSource::FileSource(std::vector<SampleFiles> samples) : samples_(std::move(samples)) {
  for (const SampleFiles& files : samples_) names_.push_back(files.front().path.stem());
  names_ = distinct_file_names(names_);
}

std::vector<std::filesystem::path> FileSource::files() const {
  std::vector<std::filesystem::path> paths;
  for (const SampleFiles& sample : samples_)
    std::ranges::transform(sample, std::back_inserter(paths), &SampleFile::path);
  return paths;
}

RawSample FileSource::read(size_t index) const {
  const SampleFiles& files = samples_.at(index);
  if (files.size() == 1 && kind_of(files[0].path) == FileKind::npz) return read_archive(files[0]);
  RawSample sample;
  for (const SampleFile& file : files)
    sample.emplace(*file.input, RawInput{read_input(file), quote(file.path)});
  return sample;
}

}  // namespace intaglio
