#include "compiler/quantize/control/statistics_file.h"

#include <cmath>
#include <cstring>

#include "compiler/ops/recurrence.h"
#include "compiler/quantize/control/words.h"
#include "statistics_generated.h"
#include "support/dtype.h"
#include "support/fail.h"
#include "support/file.h"
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace intaglio::control {

namespace {

uint64_t hash_of(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

/// Hashes all that the graph's values depend on, which leaves out names.
uint64_t fingerprint_of(const Graph& graph) {
  std::string facts;
  for (const Node* node : graph.nodes()) {
    facts += text(node->op->name, node->dtype(), node->shape(),
                  node->is_constant() ? hash_of(node->value->bytes()) : 0);
    for (const Node* input : node->inputs) facts += text(',', input->id);
    for (const auto& [name, attribute] : node->attributes) {
      const float* real = std::get_if<float>(&attribute);
      facts += real != nullptr ? text(name, std::bit_cast<uint32_t>(*real))
                               : std::visit([&](const auto& value) { return text(name, value); }, attribute);
    }
  }
  for (const GraphOutput& output : graph.outputs()) facts += text(',', output.value->id);
  return hash_of(std::as_bytes(std::span(facts)));
}

/// Hashes the weights, and the ops that compute on the inputs' values. Moves and constants follow the size.
uint64_t fingerprint_at_any_size(const Graph& graph, std::string_view weights_digest) {
  std::string facts(weights_digest);
  std::vector<bool> holds_data(graph.nodes().size());
  for (const Node* node : graph.nodes()) {
    holds_data[node->id] = node->is(kInput) || std::ranges::any_of(node->inputs, [&](const Node* input) {
                             return holds_data[input->id];
                           });
    if (!holds_data[node->id] || !is_float(node->dtype()) || !node->moved_inputs().empty()) continue;
    facts += text(',', node->op->name);
    for (const auto& [name, attribute] : node->attributes) {
      if (const float* real = std::get_if<float>(&attribute))
        facts += text(name, std::bit_cast<uint32_t>(*real));
    }
  }
  return hash_of(std::as_bytes(std::span(facts)));
}

std::map<std::string, InputShape> shapes_of(const Graph& graph) {
  std::map<std::string, InputShape> shapes;
  for (const Node* input : graph.inputs()) shapes[input->name] = {input->shape(), input->type.bounded_axes()};
  return shapes;
}

std::string shapes_text(const std::map<std::string, InputShape>& shapes) {
  return join(shapes, ", ", [](const auto& input) {
    const TensorSpec spec{.shape = input.second.shape, .bounded_axes = input.second.bounded_axes};
    return text(quote(input.first), " of ", shape_text(spec));
  });
}

template <class Table>
Table& add_to(std::vector<std::unique_ptr<Table>>& tables) {
  return *tables.emplace_back(std::make_unique<Table>());
}

void store(const quantize::ChannelStatistics& channel, stored::ChannelT& table) {
  // The binding names every member, so that a new one does not compile until it is stored too.
  const auto& [sides, peaks, examples, background, factor] = channel;
  ensure(factor == 1, "statistics are saved after equalization");
  std::tie(table.examples, table.background) = std::tie(examples, background);
  for (const int side : {0, 1}) {
    const auto& [largest, counts] = sides[side];
    stored::HistogramT& histogram = add_to(table.sides);
    std::tie(histogram.zeros, histogram.largest) = std::tie(counts[0], largest);
    histogram.counts.assign(
        std::find_if(counts.begin() + 1, counts.end(), [](uint64_t count) { return count > 0; }),
        counts.end());
    histogram.peaks.assign(peaks[side].begin(), peaks[side].end());
  }
}

}  // namespace

std::vector<std::byte> encode_statistics(const Graph& graph, std::string_view weights_digest,
                                         const quantize::Statistics& statistics,
                                         const std::optional<Preprocessing>& preprocessing) {
  const auto& [values, unreached, samples, scenes] = statistics;
  stored::StatisticsT file;
  std::tie(file.fingerprint, file.samples, file.scenes) = std::tuple(fingerprint_of(graph), samples, scenes);
  file.fingerprint_at_any_size = fingerprint_at_any_size(graph, weights_digest);
  file.whole_recurrences = ops::has_whole_recurrences(graph);
  const std::set<size_t> kernels = quantize::plan_structure(graph).kernels;
  for (const size_t id : unreached)
    file.unreached.push_back(std::distance(kernels.begin(), kernels.find(id)));
  for (const auto& [name, input] : shapes_of(graph)) {
    stored::InputT& table = add_to(file.inputs);
    std::tie(table.name, table.shape, table.bounded_axes) = std::tie(name, input.shape, input.bounded_axes);
  }
  if (preprocessing) {
    stored::PreprocessingT& table = *(file.preprocessing = std::make_unique<stored::PreprocessingT>());
    std::tie(table.mean, table.deviation, table.color, table.resize) =
        std::tuple(preprocessing->mean, preprocessing->std, word_for(preprocessing->color),
                   word_for(preprocessing->resize));
  }
  for (const auto& [id, value] : values) {
    if (graph.nodes()[id]->is_constant()) continue;
    stored::ValueT& table = add_to(file.values);
    std::tie(table.axis, table.non_finite) = std::tie(value.axis, value.non_finite);
    for (const quantize::ChannelStatistics& channel : value.channels) store(channel, add_to(table.channels));
  }

  flatbuffers::FlatBufferBuilder builder;
  stored::FinishStatisticsBuffer(builder, stored::Statistics::Pack(builder, &file));
  const std::span buffer = std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize()));
  std::vector<std::byte> bytes(buffer.size() + sizeof(uint64_t));
  const uint64_t checksum = hash_of(buffer);
  std::memcpy(&*std::ranges::copy(buffer, bytes.begin()).out, &checksum, sizeof checksum);
  return bytes;
}

StatisticsFile::StatisticsFile(std::filesystem::path path) : path_(std::move(path)) {
  const std::vector<std::byte> bytes = read_file(path_);
  uint64_t checksum = 0;
  if (bytes.size() < 2 * sizeof checksum || !stored::StatisticsBufferHasIdentifier(bytes.data())) {
    fail(ErrorKind::invalid_argument, quote(path_),
         " is not a file of statistics, or is from another release. Calibrate with --calib and "
         "--save-statistics.");
  }
  const std::span buffer = std::span(bytes).first(bytes.size() - sizeof checksum);
  std::memcpy(&checksum, &bytes[buffer.size()], sizeof checksum);
  check(checksum == hash_of(buffer) && buffer.size() < FLATBUFFERS_MAX_BUFFER_SIZE,
        "the checksum is wrong, as when a file is cut short");
  constexpr unsigned kMostDepth = 8;
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(buffer.data()), buffer.size(), kMostDepth,
                                 buffer.size() / 8);
  check(stored::VerifyStatisticsBuffer(verifier), "the file is malformed");
  file_ = stored::UnPackStatistics(buffer.data());

  for (const auto& input : file_->inputs) {
    input_shapes_[input->name] = {input->shape, input->bounded_axes};
    for (const int64_t axis : input->bounded_axes)
      check(axis >= 0 && axis < std::ssize(input->shape), "an input has no such axis");
  }
  if (const auto& table = file_->preprocessing) {
    preprocessing_ = {table->mean, table->deviation,
                      parse_color(table->color, "the statistics' order of colours"),
                      parse_resize(table->resize, "the statistics' way to resize")};
  }
}

bool StatisticsFile::has_whole_recurrences() const { return file_->whole_recurrences; }

void StatisticsFile::check(bool holds, std::string_view problem) const {
  if (holds) return;
  fail(ErrorKind::invalid_argument, "the statistics ", quote(path_), " are damaged: ", problem,
       ". Copy the file again, or calibrate with --calib and --save-statistics.");
}

quantize::ChannelStatistics StatisticsFile::decode(const stored::ChannelT& table) const {
  quantize::ChannelStatistics channel{.examples = table.examples, .background = table.background};
  check(table.sides.size() == 2 && std::isfinite(table.background), "a channel is malformed");
  for (const int side : {0, 1}) {
    const stored::HistogramT& from = *table.sides[side];
    auto& [largest, counts] = channel.sides[side];
    check(from.largest < std::bit_cast<uint32_t>(INFINITY) && from.counts.size() < counts.size() &&
              from.counts.size() <= (from.largest >> quantize::Histogram::kShift) + 1 &&
              (from.largest > 0 ? !from.counts.empty() && from.counts.back() > 0 : from.counts.empty()),
          "a histogram does not fit its largest magnitude");
    std::tie(largest, counts[0]) = std::tie(from.largest, from.zeros);
    std::ranges::copy_backward(from.counts, counts.end());
    const auto is_within = [&](float peak) {
      return peak >= 0 && peak <= std::bit_cast<float>(from.largest);
    };
    check(from.peaks.size() == quantize::kPeaks && std::ranges::all_of(from.peaks, is_within) &&
              std::ranges::is_sorted(from.peaks, std::greater()),
          "the peaks do not fit their range");
    std::ranges::copy(from.peaks, channel.peaks[side].begin());
  }
  for (const float example : channel.examples)
    check(channel.range().low <= example && example <= channel.range().high,
          "an example is outside its range");
  return channel;
}

quantize::Statistics StatisticsFile::decode(const Graph& graph, std::string_view weights_digest) const {
  const std::map<std::string, InputShape> shapes = shapes_of(graph);
  const auto require_same_model = [&](bool holds) {
    if (holds) return;
    fail(ErrorKind::invalid_argument, "the statistics ", quote(path_), " are ",
         shapes == input_shapes_
             ? "of another model, of other weights, for another target or --round-products, or from an "
               "Intaglio that simplifies it differently"
             : text("of another model, or of one whose layers change with the shape: they are for ",
                    shapes_text(input_shapes_), ", not ", shapes_text(shapes)),
         ". Calibrate this one, with --calib and --save-statistics.");
  };
  require_same_model(shapes == input_shapes_
                         ? file_->fingerprint == fingerprint_of(graph)
                         : file_->fingerprint_at_any_size == fingerprint_at_any_size(graph, weights_digest));
  check(file_->samples > 0, "they are of no samples");

  const quantize::Structure structure = quantize::plan_structure(graph);
  quantize::Statistics statistics{.samples = file_->samples, .scenes = file_->scenes};
  for (const uint64_t number : file_->unreached) {
    check(number < structure.kernels.size(), "they name a layer that the model lacks");
    statistics.unreached.insert(*std::next(structure.kernels.begin(), static_cast<int64_t>(number)));
  }
  auto next = file_->values.begin();
  for (const size_t id : structure.rounded) {
    const Node& node = *graph.nodes()[id];
    const int64_t axis = structure.coded.at(id).axis;
    quantize::ValueStatistics& value = statistics.values[id] = {.axis = axis};
    if (node.is_constant()) {
      value.observe(*node.value);
      continue;
    }
    require_same_model(next != file_->values.end());
    const stored::ValueT& table = **next++;
    require_same_model(table.axis == axis &&
                       std::ssize(table.channels) == (axis < 0 ? 1 : node.shape()[axis]));
    value.non_finite = table.non_finite;
    for (const auto& channel : table.channels) value.channels.push_back(decode(*channel));
  }
  require_same_model(next == file_->values.end());
  return statistics;
}

}  // namespace intaglio::control
