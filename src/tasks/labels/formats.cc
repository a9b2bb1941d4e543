#include "tasks/labels/formats.h"

#include <charconv>
#include <cmath>

#include "samples/sources/text_lines.h"

namespace intaglio::tasks {
namespace {

namespace fs = std::filesystem;

/// How many folders, from the innermost on, two paths have in common.
size_t common_folders(fs::path a, fs::path b) {
  size_t count = 0;
  for (a = a.parent_path(), b = b.parent_path(); a.has_filename() && a.filename() == b.filename(); ++count)
    a = a.parent_path(), b = b.parent_path();
  return count;
}

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(without_spaces(name));
  std::ranges::replace_if(plain, [](char letter) { return letter == '_' || letter == '-'; }, ' ');
  return plain;
}

std::string few_names(std::span<const std::string> names) {
  constexpr size_t kShown = 5;
  return text(join(names.first(std::min(names.size(), kShown)), ", ",
                   [](const std::string& name) { return quote(name); }),
              names.size() > kShown ? text(" and ", names.size() - kShown, " more") : "");
}

/// For a model whose classes have no names: the labels' order, or else their numbers, must be the model's.
std::map<int64_t, int64_t> match_by_count(const std::map<int64_t, std::string>& names, const fs::path& origin,
                                          const LabelRequest& request) {
  const int64_t count = request.head.class_count;
  const bool goes_by_order = count == 0 || count == std::ssize(names);
  // DETR has a logit for each of COCO's numbers, with their gaps.
  if (!goes_by_order && (names.empty() || names.rbegin()->first != count - 1 || names.begin()->first < 0)) {
    fail(ErrorKind::invalid_argument, "the model has ", count, " classes with no names, and ", quote(origin),
         " has ", names.size(), ". Name the model's with --classes, so that they can be matched.");
  }
  request.notes.push_back(text("the model's classes have no names, so they are matched to those of ",
                               quote(origin), goes_by_order ? " in order" : " by number"));
  std::map<int64_t, int64_t> numbers;
  for (const auto& [number, name] : names)
    numbers.emplace(number, goes_by_order ? std::ssize(numbers) : number);
  return numbers;
}

}  // namespace

SampleIndex::SampleIndex(const Paths& samples) : samples_(samples) {
  for (size_t index = 0; index < samples.size(); ++index) by_stem_.emplace(samples[index].stem(), index);
}

std::optional<size_t> SampleIndex::find(std::string path) const {
  std::ranges::replace(path, '\\', '/');
  const fs::path wanted = path;
  std::multimap<std::pair<size_t, bool>, size_t, std::greater<>> by_fit;
  const std::string stem = by_stem_.contains(wanted.stem()) ? wanted.stem() : wanted.filename();
  for (auto [next, end] = by_stem_.equal_range(stem); next != end; ++next) {
    const fs::path& sample = samples_[next->second];
    by_fit.emplace(std::pair(common_folders(sample, wanted), sample.filename() == wanted.filename()),
                   next->second);
  }
  if (by_fit.empty()) return std::nullopt;
  if (const auto best = by_fit.begin(); by_fit.count(best->first) > 1) {
    fail(ErrorKind::invalid_argument, "the labels of ", quote(path), " fit both ",
         quote(samples_[best->second]), " and ", quote(samples_[std::next(best)->second]),
         ". Give --data the folder that they are for.");
  }
  return by_fit.begin()->second;
}

Paths files_named_alike(const Paths& samples, const fs::path& folder,
                        std::span<const std::string_view> extensions) {
  const FolderListing tree = list_tree(folder);
  Paths files;
  for (const Paths* paths : {&tree.samples, &tree.strays}) {
    std::ranges::copy_if(*paths, std::back_inserter(files), [&](const fs::path& file) {
      return std::ranges::count(extensions, lower_case(file.extension().native())) > 0;
    });
  }
  const SampleIndex index(files);
  Paths found;
  for (const fs::path& sample : samples) {
    const std::optional place = index.find(sample);
    found.push_back(place ? files[*place] : fs::path());
  }
  return found;
}

void expect_labelled(const Labels& labels, const LabelRequest& request) {
  Paths unlabelled;
  for (size_t sample = 0; sample < request.samples.size(); ++sample) {
    if (!std::ranges::binary_search(labels.samples, sample)) unlabelled.push_back(request.samples[sample]);
  }
  if (labels.samples.empty()) {
    fail(ErrorKind::invalid_argument, quote(labels.origin), " has labels for none of the samples, such as ",
         first_few(unlabelled), ". Give --data and --labels that belong together.");
  }
  if (!unlabelled.empty())
    request.notes.push_back(
        text("left out ", first_few(unlabelled), ": no labels in ", quote(labels.origin)));
}

ClassIndex::ClassIndex(const heads::Head& head) {
  for (int64_t number = 0; number < std::ssize(head.class_names); ++number) {
    const std::string name = plain_name(head.class_names[number]);
    has_names_ |= name != text(number) && name != text("class", number) && name != text("label ", number);
    if (!name.empty()) numbers_.try_emplace(name, number);
  }
}

std::optional<int64_t> ClassIndex::find(std::string_view name) const {
  const auto found = numbers_.find(plain_name(name));
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::map<int64_t, int64_t> match_classes(const std::map<int64_t, std::string>& names, const fs::path& origin,
                                         const LabelRequest& request) {
  const ClassIndex index(request.head);
  std::map<int64_t, int64_t> numbers;
  std::vector<std::string> unknown;
  for (const auto& [number, name] : names) {
    if (const std::optional own = index.find(name)) {
      numbers[number] = *own;
    } else {
      unknown.push_back(name);
    }
  }
  if (!index.has_names() && (numbers.empty() || !unknown.empty()))
    return match_by_count(names, origin, request);
  if (numbers.empty()) {
    fail(ErrorKind::invalid_argument, "no class of ", quote(origin), " (", few_names(unknown),
         ") is one of the model's (", few_names(request.head.class_names),
         "). Give the model's classes the labels' names with --classes.");
  }
  if (!unknown.empty())
    request.notes.push_back(text("left out the classes that the model lacks: ", few_names(unknown)));
  return numbers;
}

Findings ObjectList::findings(int64_t keypoint_count) const {
  const int64_t count = std::ssize(classes);
  Findings result = {{heads::kClasses, Tensor({count}, classes)}, {heads::kBoxes, Tensor({count, 4}, boxes)}};
  if (!crowds.empty()) result.insert({{kCrowds, Tensor({count}, crowds)}, {kAreas, Tensor({count}, areas)}});
  if (keypoint_count > 0) result[heads::kKeypoints] = Tensor({count, keypoint_count, 3}, keypoints);
  return result;
}

std::optional<double> number_in(std::string_view word) {
  double number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  const bool is_whole_word = error == std::errc() && end == word.data() + word.size();
  return is_whole_word && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> class_number_in(std::string_view word) {
  const double number = number_in(word).value_or(-1);
  if (number < 0 || number > INT32_MAX || number != std::floor(number)) return std::nullopt;
  return static_cast<int64_t>(number);
}

}  // namespace intaglio::tasks
