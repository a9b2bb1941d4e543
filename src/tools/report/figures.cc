#include "tools/report/figures.h"

#include <charconv>
#include <cmath>

namespace intaglio::report {

Json figure(std::optional<double> value) {
  if (!value) return nullptr;
  if (std::isnan(*value)) return "NaN";
  if (std::isinf(*value)) return *value > 0 ? "Infinity" : "-Infinity";
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), *value, std::chars_format::general, 6).ptr;
  std::from_chars(digits.begin(), end, *value);
  return *value + 0.0;  // Adding zero turns -0 into 0.
}

Json error_json(const OutputError& error) {
  return {{"name", error.name}, {"decibels", figure(error.decibels)}, {"cosine", figure(error.cosine)}};
}

Json outputs_json(std::span<const TensorSpec> outputs, std::span<const OutputError> errors,
                  const std::map<std::string, double>& agreements) {
  return array_of(outputs, [&](const TensorSpec& output) {
    const auto error = std::ranges::find(errors, output.name, &OutputError::name);
    Json json = error != errors.end()
                    ? error_json(*error)
                    : Json{{"name", output.name}, {"decibels", nullptr}, {"cosine", nullptr}};
    json["shape"] = output.shape;
    json["agreement"] = agreements.contains(output.name) ? figure(agreements.at(output.name)) : Json();
    return json;
  });
}

}  // namespace intaglio::report
