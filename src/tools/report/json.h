// Helpers for writing JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "program/program.h"

namespace intaglio::report {

using Json = nlohmann::ordered_json;

/// A name that is not UTF-8 still gives valid JSON. A negative `indent` gives one line.
inline std::string dump(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class Items, class Describe>
Json array_of(const Items& items, Describe describe) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(describe(item));
  return array;
}

inline Json step_json(const Step& step) {
  return {{"op", step.op},
          {"precision", step.precision},
          {"sources", step.sources},
          {"shape", step.output.shape},
          {"multiply_adds", step.multiply_adds}};
}

}  // namespace intaglio::report
