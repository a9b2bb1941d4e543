// What `intaglio info` says of a model: JSON for programs, and text for people.
#pragma once

#include "frontends/onnx/source_model.h"
#include "intaglio/runtime.hpp"

namespace intaglio::report {

std::string info_json(const Model& model);
std::string info_json(const onnx::SourceModel& model);

std::string info_text(const Model& model);
std::string info_text(const onnx::SourceModel& model);

}  // namespace intaglio::report
