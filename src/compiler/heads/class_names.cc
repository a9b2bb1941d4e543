#include "compiler/heads/class_names.h"

#include <yaml-cpp/yaml.h>

#include <sstream>

#include "samples/sources/text_lines.h"
#include "support/fail.h"
#include "support/file.h"

namespace intaglio::heads {
namespace {

constexpr size_t kMostClasses = 1 << 20;

std::vector<std::string> names_under(const YAML::Node& node) {
  std::vector<std::string> names;
  for (const auto& entry : node) {
    const size_t number = node.IsMap() ? entry.first.as<size_t>() : names.size();
    if (number >= kMostClasses) return {};
    names.resize(std::max(names.size(), number + 1));
    names[number] = (node.IsMap() ? entry.second : YAML::Node(entry)).as<std::string>();
  }
  return names;
}

bool is_structured(const std::filesystem::path& file) {
  const std::string extension = lower_case(file.extension().native());
  return extension == ".yaml" || extension == ".yml" || extension == ".json";
}

std::vector<std::string> read_structured_names(const std::filesystem::path& file) {
  try {
    const YAML::Node root = YAML::Load(read_text(file));
    for (const char* key : {"names", "id2label"}) {
      if (root.IsMap() && root[key].IsDefined()) return names_under(root[key]);
    }
    return names_under(root);
  } catch (const YAML::Exception& error) {
    fail(ErrorKind::invalid_argument, "cannot read the classes in ", quote(file), ": ",
         printable(error.what()),
         ". It needs `names` or `id2label`: a list, or a map from numbers to names.");
  }
}

}  // namespace

std::vector<std::string> class_names_in(const std::string& literal) {
  try {
    return names_under(YAML::Load(literal));
  } catch (const YAML::Exception&) {
    return {};
  }
}

std::vector<std::string> read_class_names(const std::filesystem::path& file) {
  std::vector<std::string> names;
  if (is_structured(file)) {
    names = read_structured_names(file);
  } else {
    for (TextLine& line : read_lines(file)) names.push_back(std::move(line.words));
  }
  if (names.empty())
    fail(ErrorKind::invalid_argument, quote(file), " names no classes. Write one name on each line.");
  return names;
}

std::vector<std::string> parse_class_names(const std::string& words) {
  const std::filesystem::path path = words;
  const bool is_named_like_file =
      is_structured(path) || path.extension() == ".txt" || path.extension() == ".names";
  if (is_named_like_file || (is_there(path) && std::filesystem::is_regular_file(path)))
    return read_class_names(path);
  std::vector<std::string> names;
  std::istringstream list(words);
  for (std::string name; std::getline(list, name, ',');) names.emplace_back(without_spaces(name));
  return names;
}

}  // namespace intaglio::heads
