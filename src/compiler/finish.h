// The last stage: the quantized graph gets the inputs and outputs that were asked for, and becomes a file.
#pragma once

#include "compiler/record.h"

namespace intaglio {

/// Also fills in the record's final graph and its example.
Model finish_model(CompileRecord& record, std::map<std::string, std::string> metadata,
                   std::vector<std::string>& notes);

/// The same file, but with the nodes that the interface removes.
Model with_removed_nodes(const Compilation& compilation);

}  // namespace intaglio
