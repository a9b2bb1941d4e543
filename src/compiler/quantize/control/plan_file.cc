#include "compiler/quantize/control/plan_file.h"

#include <charconv>
#include <cmath>

#include "compiler/quantize/control/words.h"
#include "compiler/quantize/control/yaml_text.h"
#include "compiler/quantize/ranges/per_tensor.h"
#include "support/nearest.h"

namespace intaglio::control {
namespace {

/// A YAML node with the line for messages, which an empty node does not record itself.
struct Item {
  YAML::Node node;
  int line = 1;
  std::string key;
};
using Fields = std::map<std::string, Item>;

class PlanReader {
 public:
  explicit PlanReader(const std::filesystem::path& path) : plan_{path} {}

  PlanFile run() {
    const Item root{parse_yaml(read_yaml_file(plan_.path), text("the plan ", quote(plan_.path))), 1,
                    "a plan"};
    check_version(root);
    const Fields fields =
        fields_of(root, {"version", "weights", "target_db", kTargetNameKey, "activation_scales", "symmetric",
                         "round_products", "whole_recurrences", "rounding", "learned_biases", "float_layers",
                         "int16_weights", "int8_attention", "separate_gates", "shared_scales", "rescales",
                         "tensors", "bias_shifts"});
    if (fields.contains(kTargetNameKey)) plan_.target_name = name_of(fields.at(kTargetNameKey)).spelling;
    if (fields.contains("weights")) plan_.weights = name_of(fields.at("weights")).spelling;
    plan_.target_decibels = parse_field(fields, "target_db", parse_number<double>);
    plan_.activation_scales = parse_field(fields, "activation_scales", parse_activation_scales);
    plan_.symmetric = parse_field(fields, "symmetric", parse_boolean);
    plan_.round_products = parse_field(fields, "round_products", parse_boolean);
    plan_.rounding = parse_field(fields, "rounding", parse_rounding);
    plan_.whole_recurrences = parse_field(fields, "whole_recurrences", parse_boolean).value_or(false);
    plan_.learned_biases = parse_field(fields, "learned_biases", parse_boolean).value_or(false);
    for (const Item& item : list_field(fields, "float_layers")) plan_.float_layers.push_back(name_of(item));
    for (const Item& item : list_field(fields, "int16_weights")) plan_.int16_weights.push_back(name_of(item));
    for (const Item& item : list_field(fields, "int8_attention"))
      plan_.int8_attention.push_back(name_of(item));
    for (const Item& item : list_field(fields, "separate_gates"))
      plan_.separate_gates.push_back(name_of(item));
    for (const Item& list : list_field(fields, "shared_scales")) {
      std::vector<PlanName>& names = plan_.shared_scales.emplace_back();
      for (const Item& item : items_of(list)) names.push_back(name_of(item));
    }
    if (fields.contains("rescales")) plan_.rescales.emplace();
    for (const Item& item : list_field(fields, "rescales")) plan_.rescales->push_back(read_rescale(item));
    for (const Item& item : list_field(fields, "tensors")) plan_.tensors.push_back(read_tensor(item));
    for (const Item& item : list_field(fields, "bias_shifts")) plan_.bias_shifts.push_back(read_shifts(item));
    return std::move(plan_);
  }

 private:
  /// The version is checked first, since another version may have keys that this one does not know.
  void check_version(const Item& root) const {
    if (!root.node.IsMap() || !root.node["version"])
      plan_.refuse(1, "a plan starts with `version: ", kPlanVersion,
                   "`. Give a file that --save-plan wrote.");
    const YAML::Node version = root.node["version"];
    if (version.Scalar() == text(kPlanVersion)) return;
    plan_.refuse(version.Mark().line + 1, "the version is ", quote(version.Scalar()),
                 ", but this Intaglio reads ", kPlanVersion,
                 ". Save the plan again with --save-plan, or use the Intaglio that wrote it.");
  }

  [[nodiscard]] Fields fields_of(const Item& item, const std::vector<std::string>& known) const {
    if (!item.node.IsMap())
      plan_.refuse(item.line, "this needs keys and values, such as `", known[0], ": ...`.");
    Fields fields;
    for (const auto& field : item.node) {
      const std::string& key = field.first.Scalar();
      const int line = field.first.Mark().line + 1;
      if (std::ranges::count(known, key) == 0)
        plan_.refuse(line, "there is no key ", quote(key), " here. ", suggest_nearest(key, known));
      if (!fields.emplace(key, Item{field.second, line, key}).second)
        plan_.refuse(line, quote(key), " is given twice. Keep one.");
    }
    return fields;
  }

  [[nodiscard]] std::vector<Item> items_of(const Item& list) const {
    if (!list.node.IsSequence() && !list.node.IsNull())
      plan_.refuse(list.line, list.key, " needs a list here, in brackets or with `- ` before each item.");
    std::vector<Item> items;
    for (const YAML::Node& node : list.node)
      items.push_back({node, node.IsNull() ? list.line : node.Mark().line + 1, list.key});
    return items;
  }

  [[nodiscard]] std::vector<Item> list_field(const Fields& fields, const std::string& key) const {
    return fields.contains(key) ? items_of(fields.at(key)) : std::vector<Item>();
  }

  template <class Value>
  Value parse_word(const Item& item, Value (*parse)(std::string_view, std::string_view)) const {
    if (!item.node.IsScalar()) plan_.refuse(item.line, item.key, " needs one word or number here.");
    return with_context(plan_.place(item.line), [&] { return parse(item.node.Scalar(), item.key); });
  }

  template <class Value>
  std::optional<Value> parse_field(const Fields& fields, const std::string& key,
                                   Value (*parse)(std::string_view, std::string_view)) const {
    if (!fields.contains(key) || fields.at(key).node.IsNull()) return std::nullopt;
    return parse_word(fields.at(key), parse);
  }

  [[nodiscard]] const Item& required(const Fields& fields, const std::string& key, const Item& entry) const {
    if (!fields.contains(key))
      plan_.refuse(entry.line, "this entry has no `", key, "`. Add it, or delete the entry.");
    return fields.at(key);
  }

  [[nodiscard]] PlanName name_of(const Item& item) const {
    if (!item.node.IsScalar())
      plan_.refuse(item.line, item.key, " needs a name here. Put it in single quotes.");
    return {printable(item.node.Scalar()), item.line};
  }

  [[nodiscard]] quantize::Range read_pair(const Item& pair) const {
    if (!pair.node.IsSequence() || pair.node.size() != 2)
      plan_.refuse(pair.line,
                   "a range is [low, high], a list of those with one for each channel, or a method.");
    const std::vector<Item> ends = items_of({pair.node, pair.line, "an end of the range"});
    const RangeRule rule{.method = RangeMethod::fixed,
                         .low = parse_word(ends[0], parse_number<float>),
                         .high = parse_word(ends[1], parse_number<float>)};
    with_context(plan_.place(pair.line), [&] { check_range(rule); });
    return {rule.low, rule.high};
  }

  void read_range(const Item& range, PlanEntry& entry) const {
    entry.range_line = range.line;
    if (range.node.IsScalar()) {
      const RangeRule rule = parse_word(range, parse_range);
      if (rule.method == RangeMethod::fixed) {
        entry.ranges = {{rule.low, rule.high}};
      } else {
        entry.rule = rule;
      }
    } else if (range.node.IsSequence() && range.node.size() > 0 && range.node[0].IsSequence()) {
      for (const Item& pair : items_of(range)) entry.ranges.push_back(read_pair(pair));
    } else if (!range.node.IsNull()) {
      entry.ranges = {read_pair(range)};
    }
  }

  [[nodiscard]] PlanEntry read_entry(const Fields& fields, const Item& name) const {
    PlanEntry entry{.name = name_of(name),
                    .precision = parse_field(fields, "precision", parse_precision),
                    .range_for = parse_field(fields, "range_for", parse_precision),
                    .equalized = parse_field(fields, "equalized", parse_boolean)};
    if (fields.contains("reason")) entry.reason = fields.at("reason").node.Scalar();
    if (fields.contains("range")) read_range(fields.at("range"), entry);
    return entry;
  }

  [[nodiscard]] PlanEntry read_tensor(const Item& item) const {
    const Fields fields = fields_of(
        item, {"name", "precision", "reason", "group", "equalized", "factors", "range_for", "range"});
    PlanEntry entry = read_entry(fields, required(fields, "name", item));
    for (const Item& factor : list_field(fields, "factors")) {
      entry.factors_line = fields.at("factors").line;
      const float value = entry.factors.emplace_back(parse_word(factor, parse_number<float>));
      if (!(value >= 1 / quantize::kLargestFactor && value <= quantize::kLargestFactor))
        plan_.refuse(factor.line, "a factor lies between 1/", quantize::kLargestFactor, " and ",
                     quantize::kLargestFactor, ". Delete `factors` to have them chosen anew.");
    }
    return entry;
  }

  [[nodiscard]] PlanEntry read_rescale(const Item& item) const {
    const Fields fields = fields_of(item, {"concat", "input", "precision", "reason", "range_for", "range"});
    PlanEntry entry = read_entry(fields, required(fields, "concat", item));
    const Item& input = required(fields, "input", item);
    const std::string& word = input.node.Scalar();
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), entry.input.emplace());
    if (error != std::errc() || end != word.data() + word.size())
      plan_.refuse(input.line, "input is ", quote(word),
                   ". Give its place among the Concat's inputs, from 0.");
    return entry;
  }

  [[nodiscard]] PlanShifts read_shifts(const Item& item) const {
    const Fields fields = fields_of(item, {"layer", "shifts"});
    PlanShifts entry{.layer = name_of(required(fields, "layer", item))};
    for (const Item& shift : items_of(required(fields, "shifts", item))) {
      if (!std::isfinite(entry.shifts.emplace_back(parse_word(shift, parse_number<float>))))
        plan_.refuse(shift.line,
                     "a shift must be finite. Delete `bias_shifts` to have the biases measured anew.");
    }
    return entry;
  }

  PlanFile plan_;
};

}  // namespace

PlanFile read_plan(const std::filesystem::path& path) { return PlanReader(path).run(); }

}  // namespace intaglio::control
