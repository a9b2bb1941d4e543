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

/// A label's path and a sample of the same name, with how well the rest of their paths fits.
struct Fit {
  std::pair<size_t, bool> closeness;
  size_t label;
  size_t sample;
};

std::vector<Fit> fits_between(const Paths& labels, const Paths& samples) {
  std::multimap<std::string, size_t> by_stem;
  for (size_t index = 0; index < samples.size(); ++index) by_stem.emplace(samples[index].stem(), index);
  std::vector<Fit> fits;
  for (size_t label = 0; label < labels.size(); ++label) {
    const fs::path& path = labels[label];
    const std::string stem = by_stem.contains(path.stem()) ? path.stem() : path.filename();
    for (auto [next, end] = by_stem.equal_range(stem); next != end; ++next) {
      const fs::path sample = fs::absolute(samples[next->second]).lexically_normal();
      fits.push_back(
          {{common_folders(sample, path), sample.filename() == path.filename()}, label, next->second});
    }
  }
  return fits;
}

/// For each label, its sample. The closest pairs are made first, and a label that is written twice keeps
/// both.
std::vector<std::optional<size_t>> pair_up(const Paths& labels, const Paths& samples) {
  std::vector<Fit> fits = fits_between(labels, samples);
  std::ranges::stable_sort(fits, std::greater(), &Fit::closeness);
  std::vector<const Fit*> of_label(labels.size());
  std::vector<const Fit*> of_sample(samples.size());
  std::vector<std::optional<size_t>> paired(labels.size());
  for (const Fit& fit : fits) {
    const Fit* owner = of_sample[fit.sample];
    if (owner != nullptr && labels[owner->label] == labels[fit.label]) owner = nullptr;
    const std::array rivals = {of_label[fit.label], owner};
    if (std::ranges::any_of(
            rivals, [&](const Fit* rival) { return rival != nullptr && rival->closeness > fit.closeness; }))
      continue;
    if (rivals[0] != nullptr) {
      fail(ErrorKind::invalid_argument, "the labels of ", quote(labels[fit.label]), " fit both ",
           quote(samples[rivals[0]->sample]), " and ", quote(samples[fit.sample]),
           ". Give --data the folder that they are for.");
    }
    if (owner != nullptr) {
      fail(ErrorKind::invalid_argument, quote(samples[fit.sample]), " fits the labels of both ",
           quote(labels[owner->label]), " and ", quote(labels[fit.label]),
           ". Give --labels only those of these samples.");
    }
    of_label[fit.label] = of_sample[fit.sample] = &fit;
    paired[fit.label] = fit.sample;
  }
  return paired;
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

std::vector<std::optional<size_t>> samples_named(std::span<const std::string> paths,
                                                 const LabelRequest& request) {
  Paths written;
  for (std::string path : paths) {
    std::ranges::replace(path, '\\', '/');
    written.push_back(fs::path(path).lexically_normal());
  }
  std::vector samples = pair_up(written, request.samples);
  for (size_t i = 0; i < written.size(); ++i) {
    if (!samples[i] || !written[i].has_parent_path() ||
        common_folders(written[i], fs::absolute(request.samples[*samples[i]]).lexically_normal()) > 0)
      continue;
    request.notes.push_back(text("the labels of ", quote(paths[i]), " are taken for ",
                                 quote(request.samples[*samples[i]]),
                                 ", though its folder has another name"));
    break;
  }
  return samples;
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
  const std::vector owners = pair_up(files, samples);
  Paths found(samples.size());
  for (size_t i = 0; i < files.size(); ++i) {
    if (owners[i]) found[*owners[i]] = files[i];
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
    if (name.empty()) continue;
    numbers_.try_emplace(name, number);
    by_spelling_.try_emplace(head.class_names[number], number);
  }
}

std::optional<int64_t> ClassIndex::find(std::string_view name) const {
  if (const auto exact = by_spelling_.find(name); exact != by_spelling_.end()) return exact->second;
  const auto found = numbers_.find(plain_name(name));
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::map<int64_t, int64_t> match_classes(const std::map<int64_t, std::string>& names, const fs::path& origin,
                                         const LabelRequest& request) {
  const ClassIndex index(request.head);
  std::map<int64_t, int64_t> numbers;
  std::vector<std::string> unknown;
  for (const auto& [number, name] : names) {
    // Two classes may have one name, as ImageNet's cranes do.
    const bool is_in_place = number >= 0 && number < std::ssize(request.head.class_names) &&
                             request.head.class_names[number] == name;
    if (const std::optional own = is_in_place ? number : index.find(name)) {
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
