#include "samples/sources/sample_files.h"

#include "samples/codecs/photograph.h"
#include "samples/input_names.h"
#include "samples/sources/sample_finder.h"
#include "support/fail.h"
#include "support/file.h"

namespace intaglio {
namespace {

namespace fs = std::filesystem;

SampleFile parse_argument(const std::string& argument, std::span<const std::string> input_names) {
  if (argument.find('=') == std::string::npos || is_there(argument)) return {argument, std::nullopt};
  // An input's name may hold '=' too, so the longest one that fits is meant.
  for (size_t sign = argument.size(); sign-- > 0;) {
    if (argument[sign] == '=' && std::ranges::count(input_names, argument.substr(0, sign)) > 0) {
      return {argument.substr(sign + 1), argument.substr(0, sign)};
    }
  }
  fail(ErrorKind::invalid_argument, quote(argument),
       " is neither a file nor NAME=FILE with an input's name: ", models_inputs(input_names),
       ". Check the path or the name.");
}

bool holds_whole_samples(const SampleFile& file) {
  return !file.input && (kind_of(file.path) == FileKind::npz || is_folder(file.path) || is_list(file.path));
}

void name_by_position(SampleFiles& files, std::span<const std::string> input_names) {
  if (files.size() != input_names.size()) {
    fail(ErrorKind::invalid_argument, "got ", counted(std::ssize(files), "file"), ", but ",
         models_inputs(input_names),
         ". Give one file for each, in that order or as NAME=FILE, or one .npz file for each sample.");
  }
  for (size_t i = 0; i < files.size(); ++i) files[i].input = input_names[i];
}

/// Returns one file for each input, in the model's order. Throws if the files do not make one whole sample.
SampleFiles as_one_sample(SampleFiles files, std::span<const std::string> input_names) {
  if (std::ranges::none_of(files, [](const SampleFile& file) { return file.input.has_value(); })) {
    name_by_position(files, input_names);
  }
  for (const SampleFile& file : files) {
    if (!file.input) {
      fail(ErrorKind::invalid_argument, quote(file.path),
           " has no input's name, while other files do. Write all of them as NAME=FILE, or none.");
    }
    if (is_folder(file.path)) {
      fail(ErrorKind::invalid_argument, quote(file.path), " is a folder, but input ", quote(*file.input),
           " needs a file here. For many samples, name one folder that has a subfolder for each input.");
    }
  }
  SampleFiles sample;
  for (const std::string& name : input_names) {
    const int64_t count = std::ranges::count(files, name, &SampleFile::input);
    if (count != 1) {
      fail(ErrorKind::invalid_argument, "got ", counted(count, "file"), " for input ", quote(name), ", but ",
           models_inputs(input_names), ". Give one NAME=FILE for each.");
    }
    sample.push_back(*std::ranges::find(files, name, &SampleFile::input));
  }
  return sample;
}

}  // namespace

std::unique_ptr<SampleSource> open_sample_folder(const fs::path& path,
                                                 std::span<const std::string> input_names,
                                                 std::vector<std::string>& notes,
                                                 const RecordingOptions& options) {
  SampleFinder finder(input_names, notes);
  expect_exists(path);
  const Paths recordings = recordings_at(path);
  if (!recordings.empty()) {
    std::unique_ptr source = spool_moments(
        read_recordings({recordings, {input_names.begin(), input_names.end()}, options}), recordings);
    notes.push_back(text("took ", counted(static_cast<int64_t>(source->size()), "frame"), " from ",
                         first_few(recordings), ", as different as there are"));
    return source;
  }
  if (!options.topics.empty())
    fail(ErrorKind::invalid_argument, "--topic is for a ROS 2 bag, and ", quote(path),
         " is none. Leave it out.");
  finder.add(path);
  return std::move(finder).finish();
}

std::unique_ptr<SampleSource> open_sample_arguments(std::span<const std::string> arguments,
                                                    std::span<const std::string> input_names,
                                                    std::vector<std::string>& notes) {
  SampleFinder finder(input_names, notes);
  if (arguments.empty()) {
    fail(ErrorKind::invalid_argument, "no sample was given, but ", models_inputs(input_names),
         ". Name a photograph (", kPhotographFormats, "), an array (.npy, .npz) or a folder of them.");
  }
  SampleFiles files;
  for (const std::string& argument : arguments) {
    expect_exists(files.emplace_back(parse_argument(argument, input_names)).path);
  }
  if (input_names.size() == 1 || std::ranges::all_of(files, holds_whole_samples)) {
    for (const SampleFile& file : files) finder.add(file.path);
  } else {
    finder.add(as_one_sample(std::move(files), input_names));
  }
  return std::move(finder).finish();
}

}  // namespace intaglio
