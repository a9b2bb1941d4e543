// Trials of the kernels that end in a chain.
#pragma once

#include "runtime/cpu/kernels/trial.h"

namespace intaglio::kernels {

/// Its rows have gaps between them.
Chain random_chain(Trial& trial, int64_t rows, int64_t columns);
/// Keeps the gaps too.
void keep_chained(Trial& trial, const std::string& name, const Chain& chain, int64_t rows);

void try_chains(Trial& trial);
void try_windows(Trial& trial);

}  // namespace intaglio::kernels
