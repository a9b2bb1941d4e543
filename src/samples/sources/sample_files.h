// Opens the samples that a user names by path. Files are found at once, but read only when asked for.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "samples/sources/file_names.h"
#include "samples/sources/recordings.h"

namespace intaglio {

/// The samples in a folder, sorted by the bytes of their names, or the one sample in a file.
///
/// The folder holds a subfolder for each input, named as `distinct_file_names` says, whose files pair up as
/// `pair_files` says. Or it holds, at any depth, a file for each sample: a .npz, or for a model with one
/// input also a .npy or a photograph. Whatever else it holds is skipped, and `notes` says so.
///
/// The path may also be a text file that lists such paths, or recordings, of which some moments are picked.
std::unique_ptr<SampleSource> open_sample_folder(const std::filesystem::path& path,
                                                 std::span<const std::string> input_names,
                                                 std::vector<std::string>& notes,
                                                 const RecordingOptions& options = {});

/// The samples on a command line. Each argument is a path as above, or together they are one sample: a file
/// for each input, in the model's order or as NAME=FILE. An argument that exists as a path is a path.
std::unique_ptr<SampleSource> open_sample_arguments(std::span<const std::string> arguments,
                                                    std::span<const std::string> input_names,
                                                    std::vector<std::string>& notes);

}  // namespace intaglio
