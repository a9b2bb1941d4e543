// A task's figures, for people and as JSON.
#pragma once

#include "api/evaluate.h"
#include "compiler/agreement.h"
#include "tools/report/json.h"

namespace intaglio::report {

std::string evaluation_text(const Evaluation& evaluation);
std::string evaluation_json(const Evaluation& evaluation);

/// The line of a compilation's summary.
std::string agreement_text(const Agreement& agreement);
/// Only the page gets the pictures.
Json agreement_json(const Agreement& agreement, bool has_pictures);

}  // namespace intaglio::report
