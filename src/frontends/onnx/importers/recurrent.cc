// LSTM, GRU and RNN. They differ only in the cell, which computes one time step. They are unrolled, so that
// each product can be an integer layer, unless the number of time steps follows an image's size.
#include "compiler/ops/indexing.h"
#include "compiler/ops/ops.h"
#include "frontends/onnx/importer.h"
#include "frontends/onnx/importers/axes.h"
#include "frontends/onnx/importers/gate_function.h"
#include "numerics/cells.h"
#include "support/shape.h"

namespace intaglio::onnx {
namespace {

using namespace ops;

using Names = std::vector<std::string>;

enum Input : uint8_t {
  kSequence,
  kWeights,
  kRecurrentWeights,
  kBiases,
  kLengths,
  kFirstState,
  kPeepholes = 7
};

/// The hidden state, and for an LSTM the cell state. Each is [batch, width], or one row for the whole batch.
using State = std::vector<Node*>;
/// The next state, from one time step's projected input, [batch, gates * width], and the previous state.
using Step = std::function<State(Node* input, const State& state)>;

/// The parameters of one direction.
struct Direction {
  const Call& call;
  int64_t index;
  int64_t count;
  int64_t gates;
  int64_t width;
  std::span<const GateFunction> functions;

  /// This direction's entry of an input, which must have `shape`.
  [[nodiscard]] Node* parameter(size_t input, std::string_view role, Shape shape) const {
    shape.insert(shape.begin(), count);
    require(call.input(input)->shape() == shape, "its ", role, " have the shape ", call.input(input)->shape(),
            ", but must be ", shape);
    return squeeze(slice(call.input(input), 0, index, 1), 0);
  }
  /// Part 0 is added to the projected input, and part 1 to the projected hidden state.
  [[nodiscard]] Node* biases(int64_t part) const {
    if (!call.has_input(kBiases)) return filled(call.graph(), DType::f32, {gates * width}, 0);
    return slice(parameter(kBiases, "biases", {2 * gates * width}), 0, part * gates * width, gates * width);
  }
  /// The recurrent weights, as [width, gates * width].
  [[nodiscard]] Node* recurrence() const {
    return transpose(parameter(kRecurrentWeights, "recurrent weights", {gates * width, width}), {1, 0});
  }
  [[nodiscard]] Node* gate(Node* x, int64_t first, int64_t how_many = 1) const {
    return slice(x, x->rank() - 1, first * width, how_many * width);
  }
  [[nodiscard]] Node* activate(size_t function, Node* x) const {
    const float clip = call.real("clip", 0);
    return functions[function](call.has("clip") ? clamp(x, -clip, clip) : x);
  }
};

Step plain_step(const Direction& d) {
  return [&d, weights = d.recurrence(), biases = d.biases(1)](Node* input, const State& state) {
    return State{d.activate(0, add(input, add(matmul(state[0], weights), biases)))};
  };
}

/// The gates are update, reset and candidate.
Step gru_step(const Direction& d) {
  const bool resets_product = d.call.flag("linear_before_reset");
  const auto projection = [&](int64_t first, int64_t count) {
    return [weights = d.gate(d.recurrence(), first, count),
            biases = d.gate(d.biases(1), first, count)](Node* x) { return add(matmul(x, weights), biases); };
  };
  return [&d, resets_product, project = projection(0, resets_product ? 3 : 2),
          project_candidate = projection(2, 1)](Node* input, const State& state) {
    Node* hidden = state[0];
    Node* projected = project(hidden);
    Node* gates = d.activate(0, add(d.gate(input, 0, 2), d.gate(projected, 0, 2)));
    Node* reset = d.gate(gates, 1);
    Node* recalled =
        resets_product ? mul(reset, d.gate(projected, 2)) : project_candidate(mul(reset, hidden));
    Node* candidate = d.activate(1, add(d.gate(input, 2), recalled));
    return State{add(candidate, mul(d.gate(gates, 0), sub(hidden, candidate)))};
  };
}

/// The gates are input, output, forget and candidate.
Step lstm_step(const Direction& d) {
  Node* peepholes =
      d.call.has_input(kPeepholes) ? d.parameter(kPeepholes, "peepholes", {3 * d.width}) : nullptr;
  return [&d, peepholes, weights = d.recurrence(), biases = d.biases(1)](Node* input, const State& state) {
    Node* sums = add(input, add(matmul(state[0], weights), biases));
    const auto open = [&](int64_t gate, Node* cell) {
      Node* sum = d.gate(sums, gate);
      return d.activate(0, peepholes != nullptr ? add(sum, mul(cell, d.gate(peepholes, gate))) : sum);
    };
    Node* admitted = open(0, state[1]);
    Node* kept = d.call.flag("input_forget") ? sub(1.0, admitted) : open(2, state[1]);
    Node* cell = add(mul(kept, state[1]), mul(admitted, d.activate(1, d.gate(sums, 3))));
    // As in ONNX Runtime, `clip` does not apply to the cell state.
    return State{mul(open(1, cell), d.functions[2](cell)), cell};
  };
}

struct Recurrent {
  int64_t gates;
  size_t states;
  Names default_functions;
  Step (*make_step)(const Direction&);
  /// Its cell as one node, if the attributes that only this operator has allow that.
  std::optional<Cell> whole = {};
};

/// The input's time axis, which is also a state's direction axis: 0, or 1 if the batch comes first.
int64_t outer_axis(const Call& call) { return call.flag("layout") ? 1 : 0; }

State first_state(const Direction& d, size_t states) {
  const int64_t axis = outer_axis(d.call);
  Shape shape = {d.call.input(kSequence)->shape()[1 - axis], d.width};
  shape.insert(shape.begin() + axis, d.count);
  State state(states, filled(d.call.graph(), DType::f32, {1, d.width}, 0));
  for (size_t i = 0; i < states; ++i) {
    if (!d.call.has_input(kFirstState + i)) continue;
    Node* given = d.call.input(kFirstState + i);
    require(given->shape() == shape, "its initial state has the shape ", given->shape(), ", but must be ",
            shape);
    state[i] = squeeze(slice(given, axis, d.index, 1), axis);
  }
  return state;
}

/// A [batch, 1] mask of the sequences that reach this time step, or null if all do.
Node* reaching(const Call& call, int64_t step) {
  if (Node* steps = call.input(kSequence)->type.dim(outer_axis(call)).length)
    return compare(Function::less, static_cast<double>(step), steps);
  if (!call.has_input(kLengths)) return nullptr;
  Node* lengths = call.input(kLengths);
  require(lengths->shape() == Shape{call.input(kSequence)->shape()[1 - outer_axis(call)]},
          "its lengths have the shape ", lengths->shape(), ", but must be one for each sequence");
  Node* mask = compare(Function::less, static_cast<double>(step), unsqueeze(lengths, 1));
  return mask->uniform_value() == 1.0 ? nullptr : mask;
}

Node* masked(Node* mask, Node* x, Argument otherwise) {
  return mask != nullptr ? where(mask, x, otherwise) : x;
}

Node* stack(std::vector<Node*> parts, int64_t axis) {
  for (Node*& part : parts) part = unsqueeze(part, axis);
  return concat(std::move(parts), axis);
}

Node* projected_inputs(const Direction& d) {
  Node* x = d.call.input(kSequence);
  Node* weights = d.parameter(kWeights, "weights", {d.gates * d.width, x->shape()[2]});
  return add(matmul(x, transpose(weights, {1, 0})), d.biases(0));
}

/// Returns the stacked hidden states of all time steps, followed by the parts of the final state.
std::vector<Node*> unroll(const Recurrent& cell, const Direction& d, bool backwards) {
  Node* x = d.call.input(kSequence);
  const int64_t time = outer_axis(d.call);
  if (const int64_t steps = x->shape()[time]; steps == 0 || steps > kMostIterations) {
    refuse("it has ", steps, " steps, but can be unrolled for 1 to ", kMostIterations,
           ". Run the sequence in parts, and pass the state from one to the next");
  }
  Node* inputs = projected_inputs(d);

  const Step step = cell.make_step(d);
  State state = first_state(d, cell.states);
  Shape order = iota(x->shape()[time]);
  // A bounded sequence always runs forwards, so that the steps past its end have real states in calibration.
  const Dim steps = x->type.dim(time);
  const bool is_bounded = steps.length != nullptr;
  if (is_bounded)
    inputs = x->graph->add(kUnlimit, {backwards ? reversed(inputs, time) : inputs}, {{"axis", time}});
  if (backwards && !is_bounded) std::ranges::reverse(order);
  std::vector<Node*> hidden(order.size());
  for (const int64_t t : order) {
    const State next = step(squeeze(slice(inputs, time, t, 1), time), state);
    Node* mask = reaching(d.call, t);
    hidden[t] = is_bounded ? next[0] : masked(mask, next[0], 0.0);
    for (size_t i = 0; i < state.size(); ++i) state[i] = masked(mask, next[i], state[i]);
  }

  Node* all = limit(stack(hidden, time), time, steps);
  std::vector<Node*> results = {backwards && is_bounded ? reversed(all, time) : all};
  for (Node* part : state) results.push_back(masked(reaching(d.call, 0), part, 0.0));
  return results;
}

/// Whether the length asks for a `kRecurrence`, and the attributes that all three operators have allow one.
bool stays_whole(const Call& call, const Recurrent& cell) {
  const Dim steps = call.input(kSequence)->type.dim(outer_axis(call));
  if (call.has("clip") || call.has_input(kLengths)) return false;
  for (size_t i = 0; call.has("activations") && i < call.get<Names>("activations").size(); ++i) {
    if (call.get<Names>("activations")[i] != cell.default_functions[i % cell.default_functions.size()])
      return false;
  }
  return is_size(steps) ||
         (call.context().keeps_recurrences_whole && steps.length == nullptr && steps.size > 0);
}

/// With no time steps it is zeros, as in ONNX Runtime.
Node* last_state(Node* states, bool backwards) {
  if (least_of(states->type.dim(0)) < 1) {
    Node* zeros = expand_to(filled(*states->graph, DType::f32, {}, 0), states->type.with(0, {1}).dims());
    states = backwards ? concat({states, zeros}, 0) : concat({zeros, states}, 0);
  }
  return squeeze(crop(states, 0, backwards ? Dim{0} : states->type.dim(0) - Dim{1}, {1}), 0);
}

/// Gives what `unroll` gives.
std::vector<Node*> as_one_node(Cell cell, const Direction& d, bool backwards) {
  const int64_t time = outer_axis(d.call);
  Node* inputs = move_axis(projected_inputs(d), time, 0);
  State first = first_state(d, state_count(cell));
  for (Node*& part : first) part = expand_to(part, {inputs->type.dim(1), {d.width}});
  Node* states =
      inputs->graph->add(kRecurrence, {inputs, d.recurrence(), d.biases(1), concat(first, 1)},
                         {{"cell", static_cast<int64_t>(cell)}, {"backwards", int64_t{backwards ? 1 : 0}}});
  Node* last = last_state(states, backwards);
  std::vector<Node*> results = {move_axis(d.gate(states, 0), 0, time)};
  for (int64_t i = 0; i < state_count(cell); ++i) results.push_back(d.gate(last, i));
  return results;
}

Results recurrent(const Call& call, const Recurrent& cell) {
  Node* x = call.input(kSequence);
  Node* recurrence = call.input(kRecurrentWeights);
  require(x->rank() == 3 && recurrence->rank() == 3, "its input and its recurrent weights have the shapes ",
          x->shape(), " and ", recurrence->shape(), ", but need 3 axes");
  const int64_t time = outer_axis(call);
  if (call.has_input(kLengths)) require_static(*x, time, "a recurrence with lengths of its own");

  const std::string_view way = call.choice("direction", {"forward", "reverse", "bidirectional"});
  const int64_t count = way == "bidirectional" ? 2 : 1;
  const std::vector<GateFunction> functions = read_gate_functions(call, cell.default_functions, count);
  const std::optional whole = stays_whole(call, cell) ? cell.whole : std::nullopt;
  std::vector<std::vector<Node*>> outputs(1 + cell.states);
  for (int64_t index = 0; index < count; ++index) {
    const Direction direction{call,
                              index,
                              count,
                              cell.gates,
                              recurrence->shape()[2],
                              std::span(functions).subspan(index * cell.default_functions.size())};
    const bool backwards = index == 1 || way == "reverse";
    const std::vector<Node*> results =
        whole ? as_one_node(*whole, direction, backwards) : unroll(cell, direction, backwards);
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i].push_back(results[i]);
  }

  std::vector<Node*> results = {stack(outputs[0], time + 1)};
  for (size_t i = 1; i < outputs.size(); ++i) results.push_back(stack(outputs[i], time));
  return results;
}

Results rnn(const Call& call) { return recurrent(call, {1, 1, {"Tanh"}, plain_step}); }

Results gru(const Call& call) {
  const std::optional whole = call.flag("linear_before_reset") ? std::optional(Cell::gru) : std::nullopt;
  return recurrent(call, {3, 1, {"Sigmoid", "Tanh"}, gru_step, whole});
}

Results lstm(const Call& call) {
  const bool is_plain = !call.has_input(kPeepholes) && !call.flag("input_forget");
  const std::optional whole = is_plain ? std::optional(Cell::lstm) : std::nullopt;
  return recurrent(call, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, lstm_step, whole});
}

}  // namespace

std::vector<Importer> recurrent_importers() {
  constexpr std::string_view kLimits =
      "at most 4096 steps if it is unrolled, which [depends on its length](varying-lengths.md#recurrences)";
  return {
      {"GRU", gru, Runs::in_integers, kLimits},
      {"LSTM", lstm, Runs::in_integers, kLimits},
      {"RNN", rnn, Runs::in_integers,
       "unrolled, so at most 4096 steps; for a bounded number, all are computed"},
  };
}

}  // namespace intaglio::onnx
