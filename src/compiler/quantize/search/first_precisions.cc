#include "compiler/quantize/search/first_precisions.h"

#include "compiler/quantize/names.h"

namespace intaglio {

std::vector<Precision> choose_first_precisions(const Graph& graph, const quantize::Pins& pins,
                                               Precision asked, const TargetDescription& target,
                                               quantize::Plan& plan, std::vector<std::string>& notes) {
  const quantize::Structure& structure = plan.structure;
  plan.groups.assign(structure.group_count, {asked, "the precision given for the whole model"});
  std::vector<std::optional<std::pair<int, Precision>>> strongest(plan.groups.size());
  std::vector<bool> is_least(plan.groups.size());
  std::vector<bool> is_saved(plan.groups.size());
  for (const quantize::Pin& pin : pins.values) {
    if (!pin.precision || !structure.coded.contains(pin.value)) continue;
    const int group = structure.group_of(*graph.nodes()[pin.value]);
    if (strongest[group] == std::pair(pin.rank, *pin.precision) && pin.is_least) is_least[group] = true;
    if (strongest[group] >= std::pair(pin.rank, *pin.precision)) continue;
    strongest[group] = {pin.rank, *pin.precision};
    plan.groups[group] = {*pin.precision, pin.origin};
    is_least[group] = pin.is_least;
    is_saved[group] = pins.keeps_saved_precisions && pin.ranges_for == pin.precision;
  }

  for (const auto& [id, group] : structure.attention_groups) {
    const auto pin = pins.attention.find(id);
    if (pin == pins.attention.end() ||
        strongest[group] >= std::pair(pin->second.rank, *pin->second.precision))
      continue;
    strongest[group] = {pin->second.rank, *pin->second.precision};
    plan.groups[group] = {*pin->second.precision, pin->second.origin};
  }
  for (const auto& [id, group] : structure.attention_groups) {
    if (plan.groups[group].precision == Precision::int16)
      plan.groups[group] = {Precision::float32, "attention has no int16"};
  }

  std::vector<Precision> highest;
  for (quantize::GroupChoice& choice : plan.groups) {
    const bool is_free = choice.precision == Precision::automatic;
    highest.push_back(!is_free ? choice.precision : target.has_float ? Precision::float32 : target.highest());
    if (is_free) choice = {target.lowest(), "the default"};
  }

  std::map<size_t, Precision> ceilings = pins.ceilings;
  for (const size_t id : structure.rounded) ceilings.emplace(id, target.highest());
  std::map<std::pair<Precision, Precision>, std::vector<std::string>> narrowed;
  std::vector<std::string> kept;
  for (const auto& [id, ceiling] : ceilings) {
    if (!structure.coded.contains(id)) continue;
    const int group = structure.group_of(*graph.nodes()[id]);
    if (highest[group] <= ceiling || highest[group] == Precision::float32) continue;
    quantize::GroupChoice& choice = plan.groups[group];
    if (is_saved[group] && choice.precision <= target.highest()) {
      kept.push_back(quantize::describe_value(*graph.nodes()[id]));
      continue;
    }
    if (is_least[group]) {
      highest[group] = choice.precision = Precision::float32;
      continue;
    }
    if (choice.precision > ceiling)
      narrowed[{choice.precision, ceiling}].push_back(quantize::describe_value(*graph.nodes()[id]));
    choice = {std::min(choice.precision, ceiling),
              text("the chip has no ", quantize::name_of(highest[group]), " for an operator that reads it")};
    highest[group] = ceiling;
  }
  for (const auto& [change, tensors] : narrowed) {
    notes.push_back(text("the chip has no ", quantize::name_of(change.first), " for what reads ",
                         some_of(tensors), ", so ", quantize::name_of(change.second), " is used there"));
  }
  if (!kept.empty())
    notes.push_back(
        text("the chip will read ", some_of(kept),
             " with less precision than the plan gives. Compile without the plan before you export"));
  return highest;
}

}  // namespace intaglio
