// Videos and ROS 2 bags. The Python package reads them, since their libraries are there.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "samples/sources/folder_listing.h"
#include "samples/sources/sample_source.h"

namespace intaglio {

struct RecordingOptions {
  /// Each is TOPIC or INPUT=TOPIC.
  std::vector<std::string> topics;
  std::function<void(std::string_view stage, size_t done, size_t total)> progress;
};

/// A recording's inputs at one time.
struct Moment {
  std::string name;
  RawSample sample;
};
/// Gives nothing at the end.
using MomentStream = std::function<std::optional<Moment>()>;

struct RecordingRequest {
  Paths recordings;
  std::vector<std::string> inputs;
  RecordingOptions options;
  /// Whether a limited number of moments that differ are wanted, and not all.
  bool picks = true;
};

using RecordingReader = MomentStream (*)(const RecordingRequest&);
void set_recording_reader(RecordingReader reader);

/// A video, a bag's file, or a bag's folder.
bool is_recording(const std::filesystem::path& path);

/// The recording at `path`, or else those in a list or a folder that holds no other samples.
Paths recordings_at(const std::filesystem::path& path);

/// Throws if no reader is set.
MomentStream read_recordings(const RecordingRequest& request);

/// Keeps the moments in a temporary file. Throws if there are none.
std::unique_ptr<SampleSource> spool_moments(const MomentStream& moments, const Paths& recordings);

}  // namespace intaglio
