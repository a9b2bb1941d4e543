// Figures that more than one report gives.
#pragma once

#include "frontends/onnx/source_model.h"
#include "intaglio/interface.hpp"
#include "intaglio/runtime.hpp"
#include "program/program.h"

namespace intaglio::report {

std::map<std::string, int64_t> multiply_adds_by_precision(const Program& program);
int64_t multiply_adds(const Program& program);
/// "0.52 G multiply-adds: 100% int8".
std::string precision_text(const Program& program);

/// How many nodes there are of each operator.
std::map<std::string, int64_t> operator_counts(const onnx::SourceModel& model);
bool is_supported(const std::string& operator_name);

/// The camera's format as --input-format spells it, such as "nv12:video".
std::string format_text(const Camera& camera);

/// Lines that say how the file makes its inputs from pixels. `remark` ends each.
std::string pixels_text(const Model& model, std::string_view remark = "");

/// Empty if the file has no head.
std::string head_line(const Model& model);

}  // namespace intaglio::report
