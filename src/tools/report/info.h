// What `intaglio info` and `intaglio operators` print: JSON for programs, and text for people.
#pragma once

#include "frontends/onnx/source_model.h"
#include "intaglio/runtime.hpp"

namespace intaglio::report {

std::string info_json(const Model& model);
std::string info_json(const onnx::SourceModel& model);

std::string info_text(const Model& model);
std::string info_text(const onnx::SourceModel& model);

/// Generates docs/operators.md from the table of importers.
std::string operators_markdown();

}  // namespace intaglio::report
