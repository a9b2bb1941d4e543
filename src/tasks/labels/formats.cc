#include "tasks/labels/formats.h"

#include <charconv>
#include <cmath>
#include <utility>

#include "samples/sources/sample_finder.h"
#include "support/file.h"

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

/// The splits of a data set often number their files alike. So a label in a folder of another name is not the
/// sample's if that folder is nearby, and has another photograph.
void expect_no_other_owner(const fs::path& written, const fs::path& sample, const fs::path& origin) {
  const fs::path beside_labels = fs::absolute(origin).lexically_normal().parent_path();
  const fs::path above_sample = fs::absolute(sample).lexically_normal().parent_path().parent_path();
  const fs::path in_its_folder = written.parent_path().filename() / written.filename();
  for (const fs::path& other : {written, beside_labels / written, beside_labels.parent_path() / written,
                                above_sample / written, above_sample / in_its_folder}) {
    if (!is_there(other) || is_folder(other) || read_file(other) == read_file(sample)) continue;
    fail(ErrorKind::invalid_argument, quote(origin), " labels ", quote(other),
         ", which is another photograph than ", quote(sample),
         ". Give --data and --labels that belong together. If they do, name the samples' folder ",
         quote(written.parent_path().filename()), " too.");
  }
}

}  // namespace

std::vector<std::optional<size_t>> samples_named(std::span<const std::string> paths, const fs::path& origin,
                                                 const LabelRequest& request) {
  Paths written;
  for (std::string path : paths) {
    std::ranges::replace(path, '\\', '/');
    written.push_back(fs::path(path).lexically_normal());
  }
  std::vector samples = pair_up(written, request.samples);
  bool is_noted = false;
  for (size_t i = 0; i < written.size(); ++i) {
    if (!samples[i] || !written[i].has_parent_path()) continue;
    const fs::path& sample = request.samples[*samples[i]];
    if (common_folders(written[i], fs::absolute(sample).lexically_normal()) > 0) continue;
    expect_no_other_owner(written[i], sample, origin);
    if (!std::exchange(is_noted, true)) {
      request.notes.push_back(text("the labels of ", quote(paths[i]), " are taken for ", quote(sample),
                                   ", though its folder has another name"));
    }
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

Findings ObjectList::findings(int64_t keypoint_count, Extent photograph) const {
  const int64_t count = std::ssize(classes);
  Findings result = {{heads::kClasses, Tensor({count}, classes)}, {heads::kBoxes, Tensor({count, 4}, boxes)}};
  if (!crowds.empty()) result.insert({{kCrowds, Tensor({count}, crowds)}, {kAreas, Tensor({count}, areas)}});
  if (keypoint_count > 0) result[heads::kKeypoints] = Tensor({count, keypoint_count, 3}, keypoints);
  if (masks.empty()) return result;
  MaskBits bits(count, photograph);
  for (int64_t object = 0; object < count; ++object) masks[object].paint(bits, object, photograph);
  result[kMaskBits] = std::move(bits).finish();
  return result;
}

bool all_have_masks(int64_t objects, int64_t masks, const LabelRequest& request) {
  if (masks > 0 && masks < objects)
    request.notes.push_back(
        text("masks are not scored, since only ", masks, " of the ", objects, " objects have one"));
  return masks > 0 && masks == objects;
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
