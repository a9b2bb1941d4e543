#include "frontends/onnx/module_names.h"

#include <vector>

namespace intaglio::onnx {
namespace {

/// The pieces that a separator ends.
std::vector<std::string_view> pieces_before(std::string_view words, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = 0; (end = words.find(separator)) != std::string_view::npos; words.remove_prefix(end + 1))
    pieces.push_back(words.substr(0, end));
  return pieces;
}

}  // namespace

std::string module_in_scopes(std::string_view scopes) {
  // Every second piece is between quotes, and the last of those is the call.
  const std::vector pieces = pieces_before(scopes, '\'');
  return pieces.size() >= 4 ? std::string(pieces[pieces.size() - 3]) : "";
}

std::string module_in_node_name(std::string_view name) {
  if (!name.starts_with('/')) return "";
  std::string module;
  std::string previous;
  for (const std::string_view scope : pieces_before(name.substr(1), '/')) {
    // An entry of a Sequential repeats that container's name.
    const bool is_entry = !previous.empty() && scope.starts_with(previous + '.');
    if (!is_entry && !module.empty()) module += '.';
    module += scope.substr(is_entry ? previous.size() : 0);
    previous = scope;
  }
  return module;
}

}  // namespace intaglio::onnx
