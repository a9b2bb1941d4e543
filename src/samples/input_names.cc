#include "samples/input_names.h"

#include "support/fail.h"

namespace intaglio {
namespace {

std::string quoted_list(std::span<const std::string> names) {
  return join(names, ", ", [](const std::string& name) { return quote(name); });
}

}  // namespace

std::string models_inputs(std::span<const std::string> input_names) {
  if (input_names.empty()) return "the model has no inputs";
  return text(input_names.size() == 1 ? "the model's only input is " : "the model's inputs are ",
              quoted_list(input_names));
}

void check_input_names(const RawSample& sample, size_t index, std::span<const std::string> input_names) {
  std::vector<std::string> missing;
  for (const std::string& name : input_names) {
    if (!sample.contains(name)) missing.push_back(name);
  }
  std::vector<std::string> unknown;
  for (const auto& [name, input] : sample) {
    if (std::ranges::count(input_names, name) == 0) unknown.push_back(name);
  }
  if (missing.empty() && unknown.empty()) return;

  std::vector<std::string> faults;
  if (!missing.empty()) faults.push_back("lacks " + quoted_list(missing));
  if (!unknown.empty()) faults.push_back("has the unknown " + quoted_list(unknown));
  fail(ErrorKind::invalid_argument, sample.empty() ? text("sample ", index) : sample.begin()->second.origin,
       " ", join(faults, " and "), ": ", models_inputs(input_names),
       ". Give each sample one array under each input's name, and no others.");
}

}  // namespace intaglio
