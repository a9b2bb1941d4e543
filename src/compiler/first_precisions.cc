#include "compiler/first_precisions.h"

#include "quantize/names.h"

namespace intaglio {

std::vector<Precision> choose_first_precisions(const Graph& graph, const quantize::Pins& pins,
                                               Precision asked, bool is_for_chip, quantize::Plan& plan,
                                               std::vector<std::string>& notes) {
  const quantize::Structure& structure = plan.structure;
  plan.groups.assign(structure.group_count, {asked, "the precision given for the whole model"});
  std::vector<std::optional<std::pair<int, Precision>>> strongest(plan.groups.size());
  std::vector<bool> is_least(plan.groups.size());
  for (const quantize::Pin& pin : pins.values) {
    if (!pin.precision || !structure.coded.contains(pin.value)) continue;
    const int group = structure.group_of(*graph.nodes()[pin.value]);
    if (strongest[group] >= std::pair(pin.rank, *pin.precision)) continue;
    strongest[group] = {pin.rank, *pin.precision};
    plan.groups[group] = {*pin.precision, pin.origin};
    is_least[group] = pin.is_least;
  }

  std::vector<Precision> highest;
  for (quantize::GroupChoice& choice : plan.groups) {
    const bool is_free = choice.precision == Precision::automatic;
    highest.push_back(!is_free ? choice.precision : is_for_chip ? Precision::int16 : Precision::float32);
    if (is_free) choice = {Precision::int8, "the default"};
  }

  const std::vector<std::string> names = quantize::name_values(graph);
  std::vector<std::string> narrowed;
  for (const size_t id : pins.narrow_values) {
    if (!structure.coded.contains(id)) continue;
    const int group = structure.group_of(*graph.nodes()[id]);
    if (highest[group] != Precision::int16) continue;
    if (is_least[group]) {
      highest[group] = plan.groups[group].precision = Precision::float32;
      continue;
    }
    if (plan.groups[group].precision == Precision::int16) narrowed.push_back(quote(names[id]));
    highest[group] = Precision::int8;
    plan.groups[group] = {Precision::int8, "the chip has no int16 for an operator that reads it"};
  }
  if (!narrowed.empty())
    notes.push_back(text("the chip has no int16 for what reads ", quantize::some_of(narrowed),
                         ", so int8 is used there"));
  return highest;
}

}  // namespace intaglio
