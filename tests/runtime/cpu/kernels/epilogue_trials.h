// Trials of the kernels that end in a register epilogue.
#pragma once

#include "runtime/cpu/kernels/trial.h"

namespace intaglio::kernels {

/// Its rows have gaps between them.
RegisterEpilogue random_epilogue(Trial& trial, int64_t rows, int64_t columns);
/// Keeps the gaps too.
void keep_results(Trial& trial, const std::string& name, const RegisterEpilogue& epilogue, int64_t rows);

void try_register_epilogues(Trial& trial);
void try_windows(Trial& trial);

}  // namespace intaglio::kernels
