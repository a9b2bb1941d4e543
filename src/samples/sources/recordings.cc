#include "samples/sources/recordings.h"

#include <set>

#include "samples/sources/file_names.h"
#include "samples/sources/sample_finder.h"
#include "samples/sources/sample_spool.h"
#include "support/fail.h"
#include "support/file.h"

namespace intaglio {
namespace {

RecordingReader recording_reader = nullptr;

bool is_bag_file(const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().native());
  return extension == ".mcap" || extension == ".db3";
}

class RecordedSource : public SampleSource {
 public:
  RecordedSource(const MomentStream& moments, const Paths& recordings) {
    while (std::optional moment = moments()) {
      spool_.add_raw(moment->sample);
      names_.push_back(std::move(moment->name));
    }
    names_ = distinct_file_names(names_);
    for (const std::filesystem::path& recording : recordings) {
      const Paths files = is_folder(recording) ? list_folder(recording).strays : Paths{recording};
      files_.insert(files_.end(), files.begin(), files.end());
    }
  }

  [[nodiscard]] size_t size() const override { return names_.size(); }
  [[nodiscard]] std::string name(size_t index) const override { return names_.at(index); }
  [[nodiscard]] Paths files() const override { return files_; }
  [[nodiscard]] RawSample read(size_t index) const override {
    RawSample sample = spool_.read(index);
    for (auto& [input, raw] : sample) raw.origin = quote(names_[index]);
    return sample;
  }

 private:
  SampleSpool spool_;
  std::vector<std::string> names_;
  Paths files_;
};

}  // namespace

void set_recording_reader(RecordingReader reader) { recording_reader = reader; }

bool is_recording(const std::filesystem::path& path) {
  static const std::set<std::string_view> kVideos = {".mp4",  ".m4v",  ".mov",  ".mkv", ".webm", ".avi",
                                                     ".mpg",  ".mpeg", ".ts",   ".mts", ".flv",  ".wmv",
                                                     ".h264", ".264",  ".h265", ".265", ".hevc"};
  if (path.filename().native().starts_with("._")) return false;
  if (!is_folder(path)) return is_bag_file(path) || kVideos.contains(lower_case(path.extension().native()));
  return is_there(path / "metadata.yaml") &&
         std::ranges::any_of(list_folder(path).strays,
                             [](const auto& file) { return is_bag_file(file) || is_bag_file(file.stem()); });
}

Paths recordings_at(const std::filesystem::path& path) {
  if (is_recording(path)) return {path};
  if (is_there(path) && is_list(path)) {
    const Paths listed = read_list(path);
    return std::ranges::all_of(listed, is_recording) ? listed : Paths();
  }
  if (!is_folder(path)) return {};
  const FolderListing listing = list_folder(path);
  Paths recordings;
  for (const Paths* paths : {&listing.strays, &listing.subfolders})
    std::ranges::copy_if(*paths, std::back_inserter(recordings), is_recording);
  return !recordings.empty() && list_tree(path).samples.empty() ? recordings : Paths();
}

MomentStream read_recordings(const RecordingRequest& request) {
  if (recording_reader == nullptr) {
    fail(ErrorKind::unsupported, quote(request.recordings.front()),
         " is a recording, which only the Python package and its `intaglio` command can read. Install that "
         "with pip install 'intaglio[video,ros]'.");
  }
  return recording_reader(request);
}

std::unique_ptr<SampleSource> spool_moments(const MomentStream& moments, const Paths& recordings) {
  auto source = std::make_unique<RecordedSource>(moments, recordings);
  if (source->size() == 0)
    fail(ErrorKind::invalid_argument, "there is no frame in ", first_few(recordings),
         ". Give another recording.");
  return source;
}

}  // namespace intaglio
