// Parses the YAML of plans and configs, within limits.
#pragma once

#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <string>

namespace intaglio::control {

/// Reads the file, with line ends that yaml-cpp knows. yaml-cpp handles byte-order marks and UTF-16 itself.
std::string read_yaml_file(const std::filesystem::path& path);

/// The result is safe to walk recursively, in time that is linear in the text. `origin` starts each message.
YAML::Node parse_yaml(const std::string& yaml, const std::string& origin);

}  // namespace intaglio::control
