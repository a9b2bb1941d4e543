#include "compiler/quantize/control/statistics_file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cmath>
#include <cstring>

#include "compiler/quantize/control/words.h"
#include "support/characters.h"

namespace intaglio::control {
namespace {

using quantize::Histogram;

constexpr std::string_view kMagic = "ITGSTATS";
constexpr uint32_t kVersion = 2;
constexpr size_t kChecksumAt = kMagic.size() + sizeof(kVersion);
constexpr size_t kContentAt = kChecksumAt + sizeof(uint64_t);
static_assert(std::endian::native == std::endian::little);

uint64_t hash_of(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

struct Writer {
  std::vector<std::byte> bytes;

  void fixed(auto value) { append(std::as_bytes(std::span(&value, 1))); }
  void append(std::span<const std::byte> more) { bytes.insert(bytes.end(), more.begin(), more.end()); }
  /// Seven bits to the byte, as most counts are small.
  void number(uint64_t value) {
    for (; value >= 0x80; value >>= 7U) bytes.push_back(static_cast<std::byte>(value | 0x80U));
    bytes.push_back(static_cast<std::byte>(value));
  }
  void numbers(const auto& values) {
    number(values.size());
    for (const auto value : values) number(value);
  }
  void words(std::string_view value) {
    number(value.size());
    append(std::as_bytes(std::span(value)));
  }
};

struct Reader {
  const std::filesystem::path& path;
  std::span<const std::byte> rest;

  void check(bool holds, std::string_view problem) const {
    if (holds) return;
    fail(ErrorKind::invalid_argument, "the statistics ", quote(path), " are damaged: ", problem,
         ". Copy the file again, or calibrate with --calib and --save-statistics.");
  }
  std::span<const std::byte> take(size_t count) {
    check(count <= rest.size(), "the file ends too early");
    return std::exchange(rest, rest.subspan(count)).first(count);
  }
  template <class Value>
  Value fixed() {
    Value value;
    std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
    return value;
  }
  /// Under 2^56, so that no sum of a histogram's counts overflows.
  uint64_t number() {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      check(shift < 56, "a number is too large");
      const uint64_t byte = fixed<uint8_t>();
      value |= (byte & 0x7fU) << shift;
      if (byte < 0x80) return value;
    }
  }
  Shape numbers() {
    Shape values;
    for (uint64_t left = number(); left > 0; --left) values.push_back(static_cast<int64_t>(number()));
    return values;
  }
  std::string words() { return std::string(as_characters(take(number()))); }
};

/// Of all that the values depend on, and so not of names.
uint64_t fingerprint_of(const Graph& graph) {
  Writer out;
  for (const Node* node : graph.nodes()) {
    out.words(node->op->name);
    out.words(name_of(node->dtype()));
    out.numbers(node->shape());
    out.number(node->inputs.size());
    for (const Node* input : node->inputs) out.number(input->id);
    for (const auto& [name, attribute] : node->attributes) {
      out.words(name);
      if (const Shape* list = std::get_if<Shape>(&attribute)) out.numbers(*list);
      if (const int64_t* integer = std::get_if<int64_t>(&attribute)) out.fixed(*integer);
      if (const float* real = std::get_if<float>(&attribute)) out.fixed(*real);
    }
    if (node->is_constant()) out.fixed(hash_of(node->value->bytes()));
  }
  for (const GraphOutput& output : graph.outputs()) out.number(output.value->id);
  return hash_of(out.bytes);
}

void write_preprocessing(const std::optional<Preprocessing>& preprocessing, Writer& out) {
  out.number(preprocessing ? 1 : 0);
  if (!preprocessing) return;
  const auto& [mean, deviation, color, resize] = *preprocessing;
  for (const std::vector<float>& values : {mean, deviation}) {
    out.number(values.size());
    for (const float value : values) out.fixed(value);
  }
  out.words(word_for(color));
  out.words(word_for(resize));
}

std::optional<Preprocessing> read_preprocessing(Reader& in) {
  if (in.number() == 0) return std::nullopt;
  Preprocessing preprocessing{{}, {}};
  for (std::vector<float>* values : {&preprocessing.mean, &preprocessing.std}) {
    for (uint64_t left = in.number(); left > 0; --left) values->push_back(in.fixed<float>());
  }
  preprocessing.color = parse_color(in.words(), "the statistics' order of colours");
  preprocessing.resize = parse_resize(in.words(), "the statistics' way to resize");
  return preprocessing;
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

void write_histogram(const Histogram& histogram, Writer& out) {
  const auto& [largest, counts] = histogram;
  out.number(counts[0]);
  out.fixed(largest);
  // The bins far below the largest are mostly empty.
  const auto* first =
      std::find_if(counts.begin() + 1, counts.end(), [](uint64_t count) { return count > 0; });
  out.numbers(std::span(first, counts.end()));
}

Histogram read_histogram(Reader& in) {
  Histogram histogram;
  histogram.counts[0] = in.number();
  histogram.largest = in.fixed<uint32_t>();
  const uint64_t bins = in.number();
  in.check(histogram.largest < std::bit_cast<uint32_t>(INFINITY), "a magnitude is not finite");
  in.check(bins < Histogram::kBins && bins <= (histogram.largest >> Histogram::kShift) + 1,
           "a histogram has too many bins");
  for (uint64_t& count : std::span(histogram.counts).last(bins)) count = in.number();
  in.check(histogram.largest > 0 ? histogram.counts.back() > 0 : bins == 0,
           "a histogram does not hold its largest magnitude");
  return histogram;
}

void write_channel(const quantize::ChannelStatistics& channel, Writer& out) {
  // A new member must be stored too, so this names them all.
  const auto& [sides, peaks, examples, background, factor] = channel;
  ensure(factor == 1, "statistics are saved after equalization");
  for (const Histogram& side : sides) write_histogram(side, out);
  out.fixed(peaks);
  out.number(examples.size());
  for (const float example : examples) out.fixed(example);
  out.fixed(background);
}

quantize::ChannelStatistics read_channel(Reader& in) {
  quantize::ChannelStatistics channel;
  for (Histogram& side : channel.sides) side = read_histogram(in);
  const quantize::Range range = channel.range();
  channel.peaks = in.fixed<decltype(channel.peaks)>();
  for (const auto& peaks : channel.peaks) {
    in.check(std::ranges::all_of(peaks, [&](float peak) { return peak >= 0 && peak <= range.magnitude(); }) &&
                 std::ranges::is_sorted(peaks, std::greater()),
             "the peaks do not fit their range");
  }
  for (uint64_t left = in.number(); left > 0; --left) {
    const float example = channel.examples.emplace_back(in.fixed<float>());
    in.check(range.low <= example && example <= range.high, "an example is outside its range");
  }
  channel.background = in.fixed<float>();
  in.check(std::isfinite(channel.background), "a background is not finite");
  return channel;
}

}  // namespace

std::vector<std::byte> encode_statistics(const Graph& graph, const quantize::Statistics& statistics,
                                         const std::optional<Preprocessing>& preprocessing) {
  Writer out;
  out.append(std::as_bytes(std::span(kMagic)));
  out.fixed(kVersion);
  out.fixed(uint64_t{0});
  out.fixed(fingerprint_of(graph));
  out.number(graph.inputs().size());
  for (const auto& [name, input] : shapes_of(graph)) {
    out.words(name);
    out.numbers(input.shape);
    out.numbers(input.bounded_axes);
  }
  write_preprocessing(preprocessing, out);

  const auto& [values, unreached, samples, scenes] = statistics;
  out.number(samples);
  out.number(scenes);
  out.numbers(unreached);
  for (const auto& [id, value] : values) {
    const auto& [axis, channels, non_finite] = value;
    out.numbers(Shape{static_cast<int64_t>(id), axis + 1, std::ssize(channels)});
    out.number(non_finite);
    for (const quantize::ChannelStatistics& channel : channels) write_channel(channel, out);
  }
  const uint64_t checksum = hash_of(std::span(out.bytes).subspan(kContentAt));
  std::memcpy(&out.bytes[kChecksumAt], &checksum, sizeof(checksum));
  return std::move(out.bytes);
}

StatisticsFile::StatisticsFile(std::filesystem::path path, std::vector<std::byte> bytes)
    : path_(std::move(path)), bytes_(std::move(bytes)) {
  Reader in{path_, bytes_};
  if (bytes_.size() < kMagic.size() ||
      !std::ranges::equal(in.take(kMagic.size()), std::as_bytes(std::span(kMagic)))) {
    fail(ErrorKind::invalid_argument, quote(path_),
         " is not a file of statistics. Give one that --save-statistics wrote.");
  }
  if (const auto version = in.fixed<uint32_t>(); version != kVersion) {
    fail(ErrorKind::invalid_argument, "the statistics ", quote(path_), " have version ", version,
         ", but this Intaglio reads ", kVersion, ". Calibrate again, with --calib and --save-statistics.");
  }
  const auto checksum = in.fixed<uint64_t>();
  in.check(checksum == hash_of(in.rest), "the checksum is wrong, as when a file is cut short");
  fingerprint_ = in.fixed<uint64_t>();
  for (uint64_t left = in.number(); left > 0; --left) {
    InputShape& input = input_shapes_[in.words()];
    input.shape = in.numbers();
    input.bounded_axes = in.numbers();
    in.check(
        std::ranges::all_of(input.bounded_axes, [&](int64_t axis) { return axis < std::ssize(input.shape); }),
        "an input has no such axis");
  }
  preprocessing_ = read_preprocessing(in);
  body_ = bytes_.size() - in.rest.size();
}

quantize::Statistics StatisticsFile::decode(const Graph& graph) const {
  if (fingerprint_ != fingerprint_of(graph)) {
    const std::map<std::string, InputShape> shapes = shapes_of(graph);
    fail(ErrorKind::invalid_argument, "the statistics ", quote(path_), " are ",
         shapes == input_shapes_ ? "of another model, of other weights, for another target, or from an "
                                   "Intaglio that simplifies it differently"
                                 : text("of another model or shape: they are for ",
                                        shapes_text(input_shapes_), ", not ", shapes_text(shapes)),
         ". Calibrate this one, with --calib and --save-statistics.");
  }
  const quantize::Structure structure = quantize::plan_structure(graph);
  Reader in{path_, std::span(bytes_).subspan(body_)};
  quantize::Statistics statistics{.samples = in.number(), .scenes = in.number()};
  in.check(statistics.samples > 0, "they are of no samples");
  for (const int64_t id : in.numbers()) {
    in.check(structure.kernels.contains(id), "they name a layer that the model lacks");
    statistics.unreached.insert(id);
  }
  for (const size_t id : structure.rounded) {
    quantize::ValueStatistics& value = statistics.values[id] = {structure.coded.at(id).axis};
    const int64_t channels = value.axis < 0 ? 1 : graph.nodes()[id]->shape()[value.axis];
    in.check(in.numbers() == Shape{static_cast<int64_t>(id), value.axis + 1, channels},
             "they are not of the tensors that the model rounds");
    value.non_finite = static_cast<int64_t>(in.number());
    value.channels.resize(channels);
    for (quantize::ChannelStatistics& channel : value.channels) channel = read_channel(in);
  }
  in.check(in.rest.empty(), "there is more after their end");
  return statistics;
}

}  // namespace intaglio::control
