// The head of a model that is being compiled.
#pragma once

#include "compiler/heads/image_input.h"
#include "compiler/io_adapters/adapter.h"
#include "compiler/ir/graph.h"

namespace intaglio::heads {

/// From the options and the model's metadata, before anything is known of the outputs.
std::optional<Head> choose_head(const onnx::SourceModel& model, const CompileOptions& options);

/// Opens samples for all inputs, or only for the image where the head can give the rest.
std::unique_ptr<SampleSource> open_for_head(const onnx::SourceModel& model, const CompileOptions& options,
                                            const ImageInput::Opener& open);

/// Checks the head against the imported graph. One that only the metadata suggested, and that does not fit,
/// is dropped.
std::optional<Head> settle_head(std::optional<Head> head, const CompileOptions& options, const Graph& graph,
                                const io_adapters::Adapter& adapter);

}  // namespace intaglio::heads
