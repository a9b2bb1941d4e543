// From a file as people save it to settings.
#include <iconv.h>
#include <yaml-cpp/yaml.h>

#include "base/file.h"
#include "data/signature.h"
#include "openexplorer/keys.h"

namespace intaglio::openexplorer {
namespace {

/// Nothing if the text is not in that encoding.
std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) return std::nullopt;
  std::string result(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = result.data();
  size_t unread = bytes.size();
  size_t room = result.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  return unread == 0 ? std::optional(result.substr(0, result.size() - room)) : std::nullopt;
}

std::string decode(const std::string& bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    return to_utf8(bytes, "UTF-16").value_or(bytes);
  // Line by line, since editors with different encodings may each have added to the file.
  std::string result;
  for (size_t start = bytes.starts_with("\xef\xbb\xbf") ? 3 : 0; start < bytes.size();) {
    const size_t end = std::min(bytes.find_first_of("\r\n", start), bytes.size());
    const std::string line = bytes.substr(start, end - start);
    result += (to_utf8(line, "UTF-8") ? line : to_utf8(line, "GB18030").value_or(line)) + '\n';
    start = end + (bytes.compare(end, 2, "\r\n") == 0 ? 2 : 1);
  }
  return result;
}

/// What is pasted from a web page loses its indentation, or has no-break spaces for it.
std::string restore_indentation(std::string yaml) {
  for (size_t place = yaml.find("\u00a0"); place != std::string::npos; place = yaml.find("\u00a0", place))
    yaml.replace(place, 2, " ");
  if (yaml.find("\n ") != std::string::npos) return yaml;
  std::string result;
  bool has_section = false;
  for (const std::string& line : split_words(yaml, "\n")) {
    const std::string key = line.substr(0, line.find(':'));
    has_section |= is_section(key);
    result += text(is_section(key) || !has_section                     ? ""
                   : line.starts_with('-') || !section_of(key).empty() ? "  "
                                                                       : "    ",
                   line, '\n');
  }
  return result;
}

class Converter {
 public:
  explicit Converter(std::string origin) : origin_(std::move(origin)) {}

  Setting convert(const YAML::Node& node, const std::string& key, int line, int depth) {
    constexpr int kDeepest = 32;
    constexpr int kMostValues = 1'000'000;
    Setting setting{.key = key, .place = text(origin_, ", line ", line + 1)};
    if (depth > kDeepest || ++count_ > kMostValues)
      setting.refuse("this nests or repeats far more than any config does. Write it without aliases.");
    if (node.IsScalar()) setting.word = split_words(node.Scalar(), "")[0];
    if (node.IsSequence()) {
      setting.kind = Setting::Kind::list;
      for (const YAML::Node& item : node)
        setting.items.push_back(convert(item, key, item.IsNull() ? line : item.Mark().line, depth + 1));
    } else if (node.IsMap()) {
      setting.kind = Setting::Kind::map;
      for (const auto& entry : node) add_entry(entry.first, entry.second, setting, depth);
    }
    return setting;
  }

 private:
  void add_entry(const YAML::Node& key, const YAML::Node& value, Setting& map, int depth) {
    // A template's {OP_name} is itself a map.
    const std::string name = key.IsMap() && key.size() == 1 ? key.begin()->first.Scalar() : key.Scalar();
    Setting entry = convert(value, name, key.Mark().line, depth + 1);
    if (name == "<<") {
      map.items.insert(map.items.begin(), entry.entries().begin(), entry.entries().end());
    } else {
      map.items.push_back(std::move(entry));
    }
  }

  std::string origin_;
  int count_ = 0;
};

}  // namespace

Setting parse_settings(const std::string& yaml, const std::string& origin) {
  try {
    return Converter(origin).convert(YAML::Load(yaml), "", 0, 0);
  } catch (const YAML::Exception& error) {
    fail(ErrorKind::invalid_argument, origin, ", line ", std::max(error.mark.line, 0) + 1,
         ": this is not valid YAML (", printable(error.msg),
         "). Check the indentation, which must be spaces, and the brackets and quotes here and just above.");
  }
}

Setting read_settings(const std::filesystem::path& path) {
  return parse_settings(restore_indentation(decode(std::string(as_characters(read_file(path))))),
                        quote(path));
}

}  // namespace intaglio::openexplorer
