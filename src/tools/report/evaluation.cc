#include "tools/report/evaluation.h"

#include <fmt/core.h>
#include <yaml-cpp/binary.h>

#include "tools/report/table.h"

namespace intaglio::report {
namespace {

std::string points_text(double points) {
  return fmt::format("{:.2f}", std::abs(points) < 0.005 ? 0 : points);
}

std::string data_url(std::span<const std::byte> jpeg) {
  return "data:image/jpeg;base64," +
         YAML::EncodeBase64(reinterpret_cast<const unsigned char*>(jpeg.data()), jpeg.size());
}

}  // namespace

std::string evaluation_text(const Evaluation& evaluation) {
  const bool has_float = evaluation.scores.front().of_float.has_value();
  const std::string samples = counted(static_cast<int64_t>(evaluation.samples), "sample");
  Table table({"", ">file", has_float ? ">float" : "", has_float ? ">loss" : ""});
  for (const auto& [kind, of_file, of_float, uncertainty] : evaluation.scores) {
    table.add({std::string(kind->title), points_text(of_file), of_float ? points_text(*of_float) : "",
               of_float ? text(points_text(*of_float - of_file), " +- ", points_text(uncertainty)) : ""});
  }
  return text(
      evaluation.labels ? text("On ", samples, ", with the labels in ", quote(*evaluation.labels), ":\n")
                        : text("On ", samples, " with no labels, so against what float finds:\n"),
      table.text(),
      has_float ? "On other such samples, the loss would be within that range 19 times in 20.\n" : "");
}

std::string evaluation_json(const Evaluation& evaluation) {
  Json json = {{"samples", evaluation.samples},
               {"labels", evaluation.labels ? Json(evaluation.labels->native()) : Json()}};
  for (const auto& [kind, of_file, of_float, uncertainty] : evaluation.scores) {
    const std::string key(kind->key);
    json[key] = of_file;
    if (!of_float) continue;
    const std::string prefix = key.substr(0, key.rfind('_') + 1);
    json["float_" + key] = *of_float;
    json[prefix + "loss"] = *of_float - of_file;
    json[prefix + "uncertainty"] = uncertainty;
  }
  return dump(json);
}

std::string agreement_text(const Agreement& agreement) {
  return fmt::format("Agreement with what float finds in those samples: {:.1f} {}, of 100.\n",
                     agreement.score.of_file, agreement.score.kind->title);
}

Json agreement_json(const Agreement& agreement, bool has_pictures) {
  const auto describe = [&](const Disagreement& sample) {
    Json json = {{"sample", sample.sample}, {"points", sample.points}};
    if (has_pictures) json.update({{"float", data_url(sample.of_float)}, {"file", data_url(sample.of_file)}});
    return json;
  };
  return {{"metric", agreement.score.kind->key}, {"title", agreement.score.kind->title},
          {"points", agreement.score.of_file},   {"uncertainty", agreement.score.uncertainty},
          {"samples", agreement.samples},        {"worst", array_of(agreement.worst, describe)}};
}

}  // namespace intaglio::report
