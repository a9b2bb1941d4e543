#include <cmath>

#include "base/convert.h"
#include "base/fail.h"
#include "base/file.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "data/file_names.h"
#include "data/input_names.h"
#include "data/npy.h"
#include "data/sample_files.h"
#include "interface/feed.h"
#include "interface/stored.h"
#include "report/table.h"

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
  Session session(model, arguments.threads);
  std::vector<std::string> notes;
  const interface::Feed feed(
      model,
      [&](const std::vector<TensorSpec>& inputs, std::vector<std::string>& found) {
        return open_sample_arguments(arguments.inputs, names_of(inputs), found);
      },
      notes);
  const SampleSet& samples = feed.samples();
  print_notes(interface::timing_warning(model), "warning");
  print_notes(notes);
  // A bad file among many must stop the command before it has replaced any result.
  for (size_t index = 0; index < samples.size(); ++index) samples.check(index);

  const std::vector<std::string> file_names = distinct_file_names(names_of(model.outputs()));
  report::Table table({"sample", "output", "type", "shape", "values", arguments.output_folder ? "file" : ""});
  for (size_t index = 0; index < samples.size(); ++index) {
    const TensorMap outputs = with_context(text("sample ", quote(samples.name(index))),
                                           [&] { return session.run(feed.read(index)); });
    for (size_t output = 0; output < file_names.size(); ++output) {
      const std::string& name = model.outputs()[output].name;
      const Tensor& tensor = outputs.at(name);
      fs::path path;
      if (arguments.output_folder) {
        const fs::path folder = samples.size() == 1
                                    ? fs::path(*arguments.output_folder)
                                    : fs::path(*arguments.output_folder) / samples.name(index);
        with_context("-o", [&] { make_folder(folder); });
        path = folder / (file_names[output] + ".npy");
        write_file_atomically(path, encode_npy(tensor));
      }
      table.add(
          {samples.name(index), name, text(tensor.dtype()), text(tensor.shape()), range_text(tensor), path});
    }
  }
  print(table.text());
}

}  // namespace intaglio::cli
