#include "tasks/labels/class_match.h"

#include <set>

#include "samples/sources/text_lines.h"

namespace intaglio::tasks {
namespace {

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(without_spaces(name));
  std::ranges::replace_if(plain, [](char letter) { return letter == '_' || letter == '-'; }, ' ');
  return plain;
}

/// Such a name fills a gap in the model's numbers, and no data set labels it.
bool is_placeholder(std::string_view name) {
  const std::string plain(without_spaces(plain_name(name)));
  return plain.empty() || plain == "n/a" || plain == "background";
}

std::string few_names(std::span<const std::string> names) {
  return some_of(names, [](const std::string& name) { return quote(name); });
}

/// For a model whose classes have no names: the labels' order, or else their numbers, must be the model's.
std::map<int64_t, int64_t> match_by_count(const std::map<int64_t, std::string>& names,
                                          const std::filesystem::path& origin, const LabelRequest& request) {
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

ClassMatch::ClassMatch(const std::map<int64_t, std::string>& names, const std::filesystem::path& origin,
                       const LabelRequest& request) {
  const ClassIndex index(request.head);
  const std::vector<std::string>& own_names = request.head.class_names;
  std::set<int64_t> matched;
  std::vector<std::string> unknown;
  for (const auto& [number, name] : names) {
    // Two classes may have one name, as ImageNet's cranes do.
    const bool is_in_place = number >= 0 && number < std::ssize(own_names) && own_names[number] == name;
    if (const std::optional own = is_in_place ? number : index.find(name)) {
      matched.insert(numbers_[number] = *own);
    } else {
      unknown.push_back(only_labelled_[number] = name);
    }
  }
  is_guess_ = !index.has_names() && (numbers_.empty() || !unknown.empty());
  if (is_guess_) {
    numbers_ = match_by_count(names, origin, request);
    return;
  }
  if (numbers_.empty()) {
    fail(ErrorKind::invalid_argument, "no class of ", quote(origin), " (", few_names(unknown),
         ") is one of the model's (", few_names(own_names),
         "). Give the model's classes the labels' names with --classes.");
  }
  if (unknown.empty()) return;
  request.notes.push_back(text("left out the classes that the model lacks: ", few_names(unknown)));
  for (int64_t own = 0; own < std::ssize(own_names) && !request.takes_common_classes; ++own) {
    if (!matched.contains(own) && !is_placeholder(own_names[own])) only_own_.push_back(own_names[own]);
  }
}

std::optional<int64_t> ClassMatch::own_class(int64_t labelled) const {
  if (const auto found = numbers_.find(labelled); found != numbers_.end()) return found->second;
  if (only_own_.empty() || !only_labelled_.contains(labelled)) return std::nullopt;
  fail(ErrorKind::invalid_argument, "the model lacks the labels' class ", quote(only_labelled_.at(labelled)),
       ", and the labels lack its ", few_names(only_own_),
       ". If one is another name for the other, give the model's classes the labels' names with --classes. "
       "Otherwise --common-classes scores those that both have.");
}

}  // namespace intaglio::tasks
