#include "compiler/quantize/control/yaml_text.h"

#include <yaml-cpp/depthguard.h>

#include "support/characters.h"
#include "support/fail.h"
#include "support/file.h"

namespace intaglio::control {
namespace {

[[noreturn]] void refuse(const std::string& origin, const YAML::Mark& mark, std::string_view problem) {
  fail(ErrorKind::invalid_argument, origin, ", line ", std::max(mark.line, 0) + 1, ": ", problem);
}

constexpr int kDeepest = 32;

[[noreturn]] void refuse_nesting(const std::string& origin, const YAML::Mark& mark) {
  refuse(origin, mark, text("this nests over the limit of ", kDeepest, " deep. Check its brackets."));
}

/// Limits aliases, with which a few lines can stand for billions of values, or for a list that holds itself.
class Expansion {
 public:
  Expansion(const std::string& yaml, const std::string& origin)
      : origin_(origin), allowance_(4 * std::ssize(yaml) + 100'000) {}

  void check(const YAML::Node& node, int depth) {
    allowance_ -= 1 + std::ssize(node.Scalar());
    if (!is_utf8(node.Scalar()))
      refuse(origin_, node.Mark(),
             text(quote(node.Scalar()),
                  " is not UTF-8, which only a comment need not be. Save the file as UTF-8."));
    if (depth > kDeepest) refuse_nesting(origin_, node.Mark());
    if (allowance_ < 0)
      refuse(origin_, node.Mark(),
             "with its aliases this repeats far more than the limit. Write it without them.");
    for (const auto& item : node) {
      if (node.IsMap()) check(item.first, depth + 1);
      check(node.IsMap() ? item.second : item, depth + 1);
    }
  }

 private:
  const std::string& origin_;
  /// How many more values and characters the text may expand to.
  int64_t allowance_;
};

}  // namespace

std::string read_yaml_file(const std::filesystem::path& path) {
  std::string yaml(as_characters(read_file(path)));
  if (yaml.find('\n') == std::string::npos) std::ranges::replace(yaml, '\r', '\n');
  return yaml;
}

YAML::Node parse_yaml(const std::string& yaml, const std::string& origin) {
  try {
    YAML::Node root = YAML::Load(yaml);
    Expansion(yaml, origin).check(root, 0);
    return root;
  } catch (const YAML::DeepRecursion& error) {
    refuse_nesting(origin, error.mark);
  } catch (const YAML::Exception& error) {
    refuse(origin, error.mark,
           text("this is not valid YAML (", printable(error.msg),
                "). Check the indentation, which must be spaces, and the brackets and quotes here and just "
                "above."));
  }
}

}  // namespace intaglio::control
