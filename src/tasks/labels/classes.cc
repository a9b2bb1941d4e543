// A classifier's labels: a list of files with their classes, or a folder for each class.
#include <set>

#include "samples/sources/text_lines.h"
#include "tasks/labels/formats.h"

namespace intaglio::tasks {
namespace {

/// A sample's class, as it is written.
struct ClassWord {
  std::string word;
  /// For messages.
  std::string place;
};

std::string unquoted(std::string_view word) {
  word = without_spaces(word);
  const bool is_quoted = word.size() >= 2 && word.front() == '"' && word.back() == '"';
  return std::string(is_quoted ? without_spaces(word.substr(1, word.size() - 2)) : word);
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
  constexpr std::string_view kSeparators = "\t,; ";
  const SampleIndex index(request.samples);
  std::map<size_t, ClassWord> words;
  for (const auto& [place, line] : read_lines(file)) {
    // A path may hold a separator too, so each is tried until a sample is found.
    for (size_t end = line.find_first_of(kSeparators); end != std::string::npos;
         end = line.find_first_of(kSeparators, end + 1)) {
      const std::string path = unquoted(line.substr(0, end));
      const std::optional sample = index.find(path);
      const std::string_view rest = std::string_view(line).substr(end + 1);
      if (!sample ||
          (line[end] == ' ' && rest.find(request.samples[*sample].extension().native()) != std::string::npos))
        continue;
      const size_t first = std::min(rest.find_first_not_of(kSeparators), rest.size());
      const ClassWord written{unquoted(rest.substr(first, rest.find_last_not_of(kSeparators) + 1 - first)),
                              place};
      if (const auto entry = words.try_emplace(*sample, written).first; entry->second.word != written.word) {
        fail(ErrorKind::invalid_argument, place, " and ", entry->second.place, " give ",
             quote(request.samples[*sample]), " two classes. Keep one.");
      }
      break;
    }
  }
  return labels_from(words, {.origin = file}, request);
}

Labels read_class_folders(const LabelRequest& request) {
  std::map<size_t, ClassWord> words;
  for (const std::filesystem::path& sample : request.samples)
    words.emplace(words.size(),
                  ClassWord{sample.parent_path().filename(), text("the folder of ", quote(sample))});
  return labels_from(words, {.origin = request.samples.front().parent_path().parent_path()}, request);
}

}  // namespace intaglio::tasks
