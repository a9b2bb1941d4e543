// Which of the model's classes each labelled one is.
#pragma once

#include "tasks/labels/labels.h"

namespace intaglio::tasks {

/// The model's classes by name. Unless one has the very spelling, case does not count, and a hyphen or an
/// underscore is a space.
class ClassIndex {
 public:
  explicit ClassIndex(const heads::Head& head);

  /// False too if the names are only the numbers, as in a model that was never given any.
  [[nodiscard]] bool has_names() const { return has_names_; }
  [[nodiscard]] std::optional<int64_t> find(std::string_view name) const;

 private:
  std::map<std::string, int64_t> numbers_;
  std::map<std::string, int64_t, std::less<>> by_spelling_;
  bool has_names_ = false;
};

class ClassMatch {
 public:
  /// The labels' classes are given by their own numbers.
  ClassMatch(const std::map<int64_t, std::string>& names, const std::filesystem::path& origin,
             const LabelRequest& request);

  /// Empty for a class that the model lacks. Throws if the model may only have another name for it.
  [[nodiscard]] std::optional<int64_t> own_class(int64_t labelled) const;
  /// Whether they were matched by their order or their numbers, for lack of names.
  [[nodiscard]] bool is_guess() const { return is_guess_; }

 private:
  std::map<int64_t, int64_t> numbers_;
  std::map<int64_t, std::string> only_labelled_;
  /// The model's names that could mean one of those.
  std::vector<std::string> only_own_;
  bool is_guess_ = false;
};

}  // namespace intaglio::tasks
