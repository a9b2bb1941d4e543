// A classifier's labels: a list of files with their classes, or a folder for each class.
#include <set>

#include "samples/sources/file_source.h"
#include "samples/sources/text_lines.h"
#include "tasks/labels/class_match.h"
#include "tasks/labels/formats.h"

namespace intaglio::tasks {
namespace {

/// A sample's class, as it is written.
struct ClassWord {
  std::string word;
  /// For messages.
  std::string place;
};

/// Splits at tabs, or else at semicolons or commas, but not between quotes.
std::vector<std::string> fields_of(std::string_view line) {
  const size_t tab = line.find('\t');
  const size_t mark = tab != std::string::npos ? tab : line.find_first_of(";,");
  std::vector<std::string> fields(1);
  bool is_quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && mark != std::string::npos && letter == line[mark]) {
      fields.emplace_back();
    } else {
      fields.back() += letter;
    }
  }
  for (std::string& field : fields) field = std::string(without_spaces(field));
  return fields;
}

/// The path on a line, and its class: the next field, or the one before if the path is last.
std::optional<std::pair<std::string, ClassWord>> entry_in(const TextLine& text_line) {
  const std::string& line = text_line.words;
  std::vector<std::string> fields = fields_of(line);
  const auto is_file = [](const std::string& field) { return kind_of(field) != FileKind::other; };
  // With spaces between the two, the path may hold some too, and ends with its extension.
  for (size_t end = 0; (end = line.find(' ', end + 1)) != std::string::npos;) {
    const bool ends_path = is_file(line.substr(0, end)) || (fields.size() == 1 && end == line.rfind(' '));
    if (!ends_path || std::ranges::any_of(fields, is_file)) continue;
    fields = {line.substr(0, end), std::string(without_spaces(line.substr(end)))};
  }
  const auto file = std::ranges::find_if(fields, is_file);
  const size_t path = file != fields.end() ? file - fields.begin() : 0;
  if (fields.size() < 2) return std::nullopt;
  const auto is_flag = [](const std::string& field) { return field == "0" || field == "1"; };
  if (fields.size() > path + 2 && std::all_of(fields.begin() + path + 1, fields.end(), is_flag)) {
    fail(ErrorKind::invalid_argument, text_line.place,
         " has a flag for each class. Write the file and its one class, or give a folder for each class.");
  }
  return std::pair(fields[path],
                   ClassWord{fields[path + 1 < fields.size() ? path + 1 : path - 1], text_line.place});
}

/// Each word is one of the model's names, or else one of its numbers. Otherwise the words must be as many as
/// its classes, which then have their sorted order, as torchvision's ImageFolder gives them.
Labels labels_from(const std::map<size_t, ClassWord>& words, Labels labels, const LabelRequest& request) {
  const ClassIndex index(request.head);
  const int64_t count = request.head.class_count;
  std::set<std::string> distinct;
  for (const auto& [sample, written] : words) distinct.insert(written.word);
  const auto is_named = [&](const std::string& word) { return index.find(word).has_value(); };
  const bool goes_by_name = index.has_names() && std::ranges::any_of(distinct, is_named);
  const bool goes_by_order = !goes_by_name && std::ssize(distinct) == count &&
                             std::ranges::none_of(distinct, [](const std::string& word) {
                               return class_number_in(word).has_value();
                             });
  labels.guesses_classes = goes_by_order;
  if (goes_by_order)
    request.notes.emplace_back(
        "the labels have none of the model's names, so they are matched in sorted order");

  std::map<size_t, int64_t> classes;
  for (const auto& [sample, written] : words) {
    const std::optional<int64_t> number = goes_by_name ? index.find(written.word)
                                          : goes_by_order
                                              ? std::distance(distinct.begin(), distinct.find(written.word))
                                              : class_number_in(written.word);
    if (!number || (count > 0 && *number >= count)) {
      fail(ErrorKind::invalid_argument, written.place, " has the class ", quote(written.word),
           ", which is none of the model's ", count,
           ". Label with its numbers from 0, or name its classes with --classes.");
    }
    classes[sample] = *number;
    labels.samples.push_back(sample);
  }
  expect_labelled(labels, request);
  labels.read = [classes = std::move(classes)](size_t sample, Extent /*photograph*/) {
    return Findings{{heads::kClasses, Tensor({1}, Shape{classes.at(sample)})}};
  };
  return labels;
}

}  // namespace

Labels read_class_list(const std::filesystem::path& file, const LabelRequest& request) {
  std::vector<std::string> paths;
  std::vector<ClassWord> classes;
  for (const TextLine& line : read_lines(file)) {
    if (std::optional entry = entry_in(line)) {
      paths.push_back(std::move(entry->first));
      classes.push_back(std::move(entry->second));
    }
  }
  const std::vector samples = samples_named(paths, file, request);
  std::map<size_t, ClassWord> words;
  for (size_t i = 0; i < paths.size(); ++i) {
    const std::optional<size_t> sample = samples[i];
    if (!sample) continue;
    if (const ClassWord& first = words.try_emplace(*sample, classes[i]).first->second;
        first.word != classes[i].word) {
      fail(ErrorKind::invalid_argument, first.place, " and ", classes[i].place, " give ", quote(paths[i]),
           " two classes. Keep one.");
    }
  }
  return labels_from(words, {.origin = file}, request);
}

Labels read_class_folders(const LabelRequest& request) {
  std::map<size_t, ClassWord> words;
  for (const std::filesystem::path& sample : request.samples)
    words.emplace(words.size(),
                  ClassWord{std::filesystem::absolute(sample).lexically_normal().parent_path().filename(),
                            text("the folder of ", quote(sample))});
  Labels labels =
      labels_from(words, {.origin = request.samples.front().parent_path().parent_path()}, request);
  // ImageFolder puts the folder "10" before "2", so a model that it trained has other numbers than its
  // folders.
  labels.guesses_classes |= request.head.class_count > 10 && !ClassIndex(request.head).has_names();
  return labels;
}

}  // namespace intaglio::tasks
