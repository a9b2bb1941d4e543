// Which PyTorch module a node came from, as far as its exporter has left a trace of that.
#pragma once

#include <string>

namespace intaglio::onnx {

/// The key of the node's metadata in which today's exporter lists its modules.
inline constexpr std::string_view kModuleScopesKey = "pkg.torch.onnx.name_scopes";

/// From such a list: "['', 'layer1', 'layer1.0', 'conv2d']" gives "layer1.0".
std::string module_in_scopes(std::string_view scopes);

/// From the name that the older exporter gives: "/layer1/layer1.0/conv1/Conv" gives "layer1.0.conv1".
std::string module_in_node_name(std::string_view name);

}  // namespace intaglio::onnx
