// The last stage: the quantized graph gets the inputs and outputs that were asked for, and becomes a file.
#pragma once

#include "compiler/stages.h"

namespace intaglio {

Built finish_model(const Request& request, const ImportedModel& imported, const Samples& samples,
                   const Quantized& quantized, std::map<std::string, std::string> metadata,
                   std::vector<std::string>& notes);

/// Builds the compilation's file again, keeping the nodes that its interface removes.
Model with_removed_nodes(const Compilation& compilation);

}  // namespace intaglio
