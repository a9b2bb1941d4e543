#include <cmath>

#include "compiler/io_adapters/feed.h"
#include "compiler/io_adapters/stored.h"
#include "samples/codecs/npy.h"
#include "samples/input_names.h"
#include "samples/sources/file_names.h"
#include "samples/sources/sample_files.h"
#include "support/convert.h"
#include "support/fail.h"
#include "support/file.h"
#include "support/output_files.h"
#include "tools/cli/commands.h"
#include "tools/report/table.h"
#include "tools/terminal/terminal.h"

namespace intaglio::cli {
namespace {

namespace fs = std::filesystem;

std::string range_text(const Tensor& tensor) {
  std::vector<float> values = to_vector<float>(tensor);
  const size_t nans = std::erase_if(values, [](float value) { return std::isnan(value); });
  if (values.empty()) return nans > 0 ? "all NaN" : "";
  const auto [least, most] = std::ranges::minmax(values);
  return text(least, " to ", most, nans > 0 ? text(", and ", nans, " NaN") : "");
}

}  // namespace

void run_command(const RunArguments& arguments) {
  const Model model = Model::load(arguments.model);
  io_adapters::expect_meaningful_outputs(model);
  Session session(model, arguments.threads);
  std::vector<std::string> notes;
  const io_adapters::Feed feed(
      model,
      [&](const std::vector<TensorSpec>& inputs, std::vector<std::string>& found) {
        return open_sample_arguments(arguments.inputs, names_of(inputs), found);
      },
      notes);
  const SampleSet& samples = feed.samples();
  print_notes(std::exchange(notes, {}));
  // A bad file among many must stop the command before it has replaced any result.
  for (size_t index = 0; index < samples.size(); ++index) samples.check(index);

  const std::vector<std::string> file_names = distinct_file_names(names_of(model.outputs()));
  const auto path_of = [&](size_t sample, const std::string& file_name) {
    if (!arguments.output_folder) return fs::path();
    return fs::path(*arguments.output_folder) / (samples.size() == 1 ? "" : samples.name(sample)) /
           (file_name + ".npy");
  };
  OutputFiles files;
  files.protect(arguments.model, "model");
  files.protect_all(samples.files(), "sample");
  for (size_t index = 0; index < samples.size() && arguments.output_folder; ++index) {
    for (const std::string& file_name : file_names)
      files.check(path_of(index, file_name), "Give another folder with -o");
  }

  report::Table table({"sample", "output", "type", "shape", "values", arguments.output_folder ? "file" : ""});
  for (size_t index = 0; index < samples.size(); ++index) {
    const TensorMap outputs = with_context(text("sample ", quote(samples.name(index))),
                                           [&] { return session.run(feed.read(index)); });
    for (size_t output = 0; output < file_names.size(); ++output) {
      const std::string& name = model.outputs()[output].name;
      const Tensor& tensor = outputs.at(name);
      const fs::path path = path_of(index, file_names[output]);
      if (arguments.output_folder) {
        with_context("-o", [&] { make_folder(path.parent_path()); });
        files.write_picked(path, encode_npy(tensor), notes);
      }
      table.add(
          {samples.name(index), name, text(tensor.dtype()), text(tensor.shape()), range_text(tensor), path});
    }
  }
  print_notes(notes);
  print(table.text());
}

}  // namespace intaglio::cli
