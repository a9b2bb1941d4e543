#include "tools/cli/run_results.h"

#include <cmath>

#include "samples/codecs/npy.h"
#include "samples/input_names.h"
#include "samples/sources/file_names.h"
#include "support/convert.h"
#include "support/file.h"
#include "tasks/drawing.h"
#include "tools/terminal/terminal.h"

namespace intaglio::cli {
namespace {

std::string range_text(const Tensor& tensor) {
  std::vector<float> values = to_vector<float>(tensor);
  const size_t nans = std::erase_if(values, [](float value) { return std::isnan(value); });
  if (values.empty()) return nans > 0 ? "all NaN" : "";
  const auto [least, most] = std::ranges::minmax(values);
  return text(least, " to ", most, nans > 0 ? text(", and ", nans, " NaN") : "");
}

}  // namespace

RunResults::RunResults(const RunArguments& arguments, const Model& model,
                       const std::optional<heads::Head>& head,
                       std::span<const std::filesystem::path> sample_files, bool is_only_sample)
    : arguments_(arguments),
      output_names_(names_of(model.outputs())),
      file_names_(distinct_file_names(output_names_)),
      head_(head),
      is_only_sample_(is_only_sample) {
  if (head)
    decoder_ = tasks::make_decoder(*head, tasks::to_show(*head, parse_head(arguments.head).min_score),
                                   output_names_);
  files_.protect(arguments.model, "model");
  files_.protect_all(sample_files, "sample");
}

std::filesystem::path RunResults::array_path(const std::string& sample, size_t output) const {
  if (!arguments_.output_folder) return {};
  return std::filesystem::path(*arguments_.output_folder) / (is_only_sample_ ? "" : sample) /
         (file_names_[output] + ".npy");
}

std::filesystem::path RunResults::drawing_path(const std::string& sample) const {
  return std::filesystem::path(*arguments_.drawing_folder) / (sample + ".jpg");
}

void RunResults::check(const std::string& sample) const {
  for (size_t output = 0; output < file_names_.size() && arguments_.output_folder; ++output)
    files_.check(array_path(sample, output), "Give another folder with -o");
  if (arguments_.drawing_folder) files_.check(drawing_path(sample), "Give another folder with --draw");
}

void RunResults::write(const std::filesystem::path& path, OutputFiles::Content content,
                       std::string_view flag) {
  with_context(flag, [&] { make_folder(path.parent_path()); });
  files_.write_picked(path, content, notes_);
}

void RunResults::add(const std::string& sample, const TensorMap& outputs, const tasks::Picture* picture) {
  const bool shows_findings = picture != nullptr && picture->photograph;
  if (shows_findings) {
    const tasks::Findings findings =
        tasks::in_frame(decoder_(outputs, picture->input_size()), picture->mapping);
    print(tasks::findings_text(sample, findings, *head_));
    if (arguments_.drawing_folder) {
      drawings_.push_back(drawing_path(sample));
      write(drawings_.back(), tasks::draw_findings(*picture->photograph, findings, *head_), "--draw");
    }
  } else if (arguments_.drawing_folder) {
    fail(ErrorKind::invalid_argument, "sample ", quote(sample),
         " is an array. Give photographs to --draw on.");
  }
  if (shows_findings && !arguments_.output_folder) return;
  if (!table_)
    table_.emplace(std::vector<std::string>{"sample", "output", "type", "shape", "values",
                                            arguments_.output_folder ? "file" : ""});
  for (size_t output = 0; output < file_names_.size(); ++output) {
    const Tensor& tensor = outputs.at(output_names_[output]);
    if (arguments_.output_folder) write(array_path(sample, output), encode_npy(tensor), "-o");
    table_->add({sample, output_names_[output], text(tensor.dtype()), text(tensor.shape()),
                 range_text(tensor), array_path(sample, output)});
  }
}

void RunResults::finish() {
  print_notes(notes_);
  if (table_) print(table_->text());
  if (drawings_.size() <= 1) return print_written(drawings_);
  print(text("Wrote ", drawings_.size(), " pictures in ", printable(*arguments_.drawing_folder), '\n'));
}

}  // namespace intaglio::cli
