#include "program/steps.h"

namespace intaglio {

namespace {

template <class Value>
void read_field(const Parameters& parameters, const char* name, Value& value, int64_t lowest,
                int64_t highest) {
  const auto found = parameters.find(name);
  const Shape values = found == parameters.end() ? Shape() : found->second;
  for (const int64_t number : values)
    require(lowest <= number && number <= highest, name, " is out of range");
  if constexpr (std::is_same_v<Value, Shape>) {
    value = values;
  } else {
    require(values.size() == 1, "it needs one value for ", name);
    value = static_cast<Value>(values[0]);
  }
}

template <class... Kinds>
std::optional<StepKind> default_named(std::string_view name,
                                      std::type_identity<std::variant<Kinds...>> /*all*/) {
  std::optional<StepKind> kind;
  ((Kinds::kName == name ? void(kind = Kinds()) : void()), ...);
  return kind;
}

}  // namespace

StepKind::StepKind(const StepKind& other)
    : steps::AnyKind(std::visit([](const auto& typed) { return steps::AnyKind(typed); }, other)) {}

StepKind StepKind::named(std::string_view name, const Parameters& parameters) {
  std::optional kind = default_named(name, std::type_identity<steps::AnyKind>());
  require(kind.has_value(), "its kind ", quote(name), " is unknown");
  std::visit([&](auto& typed) { typed.fields([&](auto&&... field) { read_field(parameters, field...); }); },
             *kind);
  return *kind;
}

std::string_view StepKind::name() const {
  return std::visit([](const auto& typed) { return typed.kName; }, *this);
}

Parameters StepKind::parameters() const {
  Parameters parameters;
  const auto write = [&]<class Value>(const char* name, const Value& value, int64_t /*lowest*/,
                                      int64_t /*highest*/) {
    if constexpr (std::is_same_v<Value, Shape>) {
      if (!value.empty()) parameters[name] = value;
    } else {
      parameters[name] = {static_cast<int64_t>(value)};
    }
  };
  std::visit([&](auto typed) { typed.fields(write); }, *this);
  return parameters;
}

}  // namespace intaglio
