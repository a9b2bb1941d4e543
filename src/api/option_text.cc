#include "api/option_text.h"

#include <charconv>
#include <cmath>

#include "compiler/heads/class_names.h"
#include "compiler/io_adapters/camera.h"
#include "compiler/quantize/control/words.h"

namespace intaglio {
namespace {

/// Returns no numbers if any item is missing or is not a number.
template <class Number>
std::vector<Number> parse_list(std::string_view words, std::string_view separators) {
  const auto skip = [&](std::string_view characters) {
    words.remove_prefix(std::min(words.find_first_not_of(characters), words.size()));
  };
  skip(" [(");
  words = words.substr(0, words.find_last_not_of(" ])") + 1);
  std::vector<Number> numbers;
  while (true) {
    const auto [end, error] =
        std::from_chars(words.data(), words.data() + words.size(), numbers.emplace_back());
    if (error != std::errc()) return {};
    words.remove_prefix(end - words.data());
    if (words.empty()) return numbers;
    const bool spaced = words.starts_with(' ');
    skip(" ");
    const bool separated = separators.find(words.front()) != std::string_view::npos;
    if (!spaced && !separated) return {};
    words.remove_prefix(separated ? 1 : 0);
    skip(" ");
  }
}

/// Adds an override for each SELECTOR=VALUE. The last = divides them, since only a selector may hold one.
template <class Value>
void add_overrides(const std::vector<std::string>& words, std::string_view flag, std::string_view example,
                   std::optional<Value> Override::* choice,
                   Value (*parse)(std::string_view, std::string_view), std::vector<Override>& overrides) {
  for (const std::string& word : words) {
    const size_t equals = word.rfind('=');
    if (equals == std::string::npos) {
      fail(ErrorKind::invalid_argument, flag, " ", quote(word), " needs a selector and a value, as in ",
           example, ".");
    }
    overrides.emplace_back(Override{word.substr(0, equals)}).*choice = with_context(
        text(flag, ' ', quote(word)), [&] { return parse(word.substr(equals + 1), "the value"); });
  }
}

std::vector<Override> parse_overrides(const OptionWords& words) {
  std::vector<Override> overrides;
  add_overrides(words.set_precision, "--set-precision", "conv1=int16", &Override::precision,
                control::parse_precision, overrides);
  add_overrides(words.set_range, "--set-range", "relu1=0:6", &Override::range, control::parse_range,
                overrides);
  for (const std::string& word : words.share_scale) {
    const bool has_value = word.ends_with("=yes") || word.ends_with("=no");
    overrides.push_back({.selector = has_value ? word.substr(0, word.rfind('=')) : word,
                         .share_scale = !word.ends_with("=no")});
  }
  return overrides;
}

Camera parse_camera(const std::string& word) {
  const size_t equals = word.rfind('=');
  std::string_view format = std::string_view(word).substr(equals == std::string::npos ? 0 : equals + 1);
  Camera camera{equals == std::string::npos ? "" : word.substr(0, equals)};
  for (size_t colon = format.rfind(':'); colon != std::string_view::npos; colon = format.rfind(':')) {
    const bool is_video =
        control::parse_choice<int>(format.substr(colon + 1), "what follows a colon in --input-format",
                                   {"video", "nchw"}) == 0;
    (is_video ? camera.is_video_range : camera.has_channels_first) = true;
    format = format.substr(0, colon);
  }
  camera.format =
      static_cast<PixelFormat>(control::parse_choice(format, "--input-format", io_adapters::kPixelFormats));
  return camera;
}

std::map<std::string, std::string> parse_feedback(const std::vector<std::string>& words) {
  std::map<std::string, std::string> feedback;
  for (const std::string& word : words) {
    const size_t equals = word.rfind('=');
    if (equals == std::string::npos ||
        !feedback.emplace(word.substr(0, equals), word.substr(equals + 1)).second)
      fail(ErrorKind::invalid_argument, "--feedback is ", quote(word),
           ". Give OUTPUT=INPUT, once for each output.");
  }
  return feedback;
}

Interface parse_interface(const OptionWords& words) {
  const std::vector<int64_t> batch = parse_list<int64_t>(words.input_batch, "");
  if (batch.size() != 1)
    fail(ErrorKind::invalid_argument, "--input-batch is ", quote(words.input_batch),
         ". Give a whole number.");
  Interface interface{.batch = batch[0],
                      .separate_batch = words.separate_batch,
                      .output_nodes = words.output_nodes,
                      .removed_types = words.remove_node_types};
  std::ranges::transform(words.input_formats, std::back_inserter(interface.cameras), parse_camera);
  return interface;
}

}  // namespace

std::vector<float> parse_numbers(std::string_view words, std::string_view option) {
  std::vector<float> numbers = parse_list<float>(words, ",");
  if (numbers.empty()) {
    fail(ErrorKind::invalid_argument, option, " is ", quote(words),
         ". Give one number, or one for each channel: 123.7,116.3,103.5.");
  }
  return numbers;
}

InputShape parse_shape(std::string_view words) {
  if (words == "scalar") return {};
  InputShape result;
  std::string sizes(words);
  for (size_t mark = sizes.find("<="); mark != std::string::npos; mark = sizes.find("<=")) {
    result.bounded_axes.push_back(std::ssize(parse_list<int64_t>(sizes.substr(0, mark) + "1", "xX,")) - 1);
    sizes.erase(mark, 2);
  }
  result.shape = parse_list<int64_t>(sizes, "xX,");
  if (result.shape.empty()) {
    fail(ErrorKind::invalid_argument, quote(words),
         " is not a shape. Write whole numbers, as in 1x3x320x320, or <=40000x4 for a length that varies.");
  }
  return result;
}

std::vector<std::pair<std::string, std::string>> split_input_shapes(const std::vector<std::string>& flags) {
  std::vector<std::pair<std::string, std::string>> shapes;
  for (const std::string& flag : flags) {
    size_t equals = flag.rfind('=');  // The last = that is not part of <=, since a name may hold one too.
    while (equals != std::string::npos && equals > 0 && flag[equals - 1] == '<')
      equals = flag.rfind('=', equals - 1);
    if (equals == std::string::npos) {
      fail(ErrorKind::invalid_argument, "--input-shape ", quote(flag),
           " names no input. Write NAME=1x3x320x320; `intaglio info` lists the names.");
    }
    shapes.emplace_back(flag.substr(0, equals), flag.substr(equals + 1));
  }
  return shapes;
}

HeadOptions parse_head(const HeadWords& words) {
  HeadOptions options{
      words.name, words.classes ? heads::parse_class_names(*words.classes) : words.class_names, words.decode};
  if (words.min_score) options.min_score = control::parse_number<float>(*words.min_score, "--min-score");
  return options;
}

CompileOptions parse_options(const OptionWords& words) {
  CompileOptions options{
      .precision = control::parse_precision(words.precision, "--precision"),
      .activation_scales = control::parse_activation_scales(words.activation_scales.value_or("per-channel"),
                                                            "--activation-scales"),
      .symmetric = words.symmetric,
      .ranges = control::parse_range_method(words.ranges, "--ranges"),
      .rounding = control::parse_rounding(words.rounding, "--rounding"),
      .overrides = parse_overrides(words),
      .plan = words.plan,
      .statistics = words.statistics,
      .preprocessing = {parse_numbers(words.mean.value_or("0"), "--mean"),
                        parse_numbers(words.deviation.value_or("1"), "--std"),
                        control::parse_color(words.color.value_or("rgb"), "--color"),
                        control::parse_resize(words.resize.value_or("stretch"), "--resize")},
      .interface = parse_interface(words),
      .timing_only = words.fast_perf,
      .threads = words.threads,
      .stated = {words.mean.has_value(), words.deviation.has_value(), words.color.has_value(),
                 words.resize.has_value()},
      .feedback = parse_feedback(words.feedback),
      .effort = control::parse_effort(words.effort.value_or("medium"), "--effort"),
      .round_products = words.round_products,
      .head = parse_head(words.head),
      .topics = words.topics};
  if (words.march) options.target = {*words.march};
  if (words.activation_scales && options.activation_scales == ActivationScales::per_channel) {
    if (words.march)
      fail(ErrorKind::invalid_argument,
           "a BPU has one scale for each tensor. Leave out either --march or --activation-scales "
           "per-channel.");
    if (words.round_products)
      fail(ErrorKind::invalid_argument,
           "--round-products gives each tensor one scale. Leave out either it or "
           "--activation-scales per-channel.");
  }
  if (words.target_db)
    options.target_decibels = control::parse_number<double>(*words.target_db, "--target-db");
  for (const std::string& flag : words.fixed_inputs) {
    const size_t equals = flag.rfind('=');
    const std::vector values = equals == std::string::npos ? std::vector<double>()
                                                           : parse_list<double>(flag.substr(equals + 1), ",");
    if (values.empty() ||
        options.fixed_inputs.try_emplace(flag.substr(0, equals), values).first->second != values) {
      fail(ErrorKind::invalid_argument, "--fix-input is ", quote(flag),
           ". Give each input's name once, and then its numbers: NAME=0.25, or NAME=480,640.");
    }
  }
  for (const auto& entry : words.input_shapes) {
    const InputShape shape = with_context(text("--input-shape: the shape of ", quote(entry.first)),
                                          [&] { return parse_shape(entry.second); });
    if (options.input_shapes.try_emplace(entry.first, shape).first->second != shape)
      fail(ErrorKind::invalid_argument, "--input-shape gives ", quote(entry.first), " two shapes. Keep one.");
  }
  return options;
}

}  // namespace intaglio
