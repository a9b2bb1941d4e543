// Parses the YAML of plans and configs, within limits.
#pragma once

#include <yaml-cpp/yaml.h>

#include <string>

namespace intaglio::control {

/// What it gives may be walked recursively, in time that is linear in the text. `origin` starts each message.
YAML::Node parse_yaml(const std::string& yaml, const std::string& origin);

}  // namespace intaglio::control
