#include "program/encoding.h"

#include <cstring>

#include "schema_generated.h"
#include "support/fail.h"

namespace intaglio {
namespace {

template <class Enum>
uint8_t number_of(Enum value) {
  return static_cast<uint8_t>(value);
}

// Each part is built in a statement of its own. As arguments of one call their order, and so the file's
// bytes, would depend on the compiler.
class Encoder {
 public:
  std::vector<std::byte> finish(const Program& program) {
    const auto inputs = each<schema::TensorSpec>(program.inputs);
    const auto outputs = each<schema::TensorSpec>(program.outputs);
    const auto preprocessing = one(program.preprocessing);
    const auto steps = each<schema::Step>(program.steps);
    const auto metadata = each<schema::Entry>(program.metadata);
    const auto sizes = if_any<schema::Size>(program.sizes);
    const auto rules = if_any<schema::SizeRule>(program.size_rules);
    builder_.Finish(schema::CreateProgram(builder_, inputs, outputs, preprocessing, program.arena_bytes,
                                          steps, program.length_count, one(program.output_lengths), metadata,
                                          sizes, rules));
    const auto bytes = std::as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize()));
    return {bytes.begin(), bytes.end()};
  }

 private:
  template <class T>
  using Offset = flatbuffers::Offset<T>;

  Offset<flatbuffers::String> one(const std::string& name) { return builder_.CreateSharedString(name); }

  /// Most shapes and strides recur many times.
  Offset<flatbuffers::Vector<int64_t>> one(const Shape& values) {
    const auto [place, is_new] = shapes_.try_emplace(values);
    if (is_new) place->second = builder_.CreateVector(values);
    return place->second;
  }

  Offset<schema::TensorSpec> one(const TensorSpec& spec) {
    const auto name = one(spec.name);
    const auto shape = one(spec.shape);
    const auto annotation = one(spec.annotation);
    const auto multiples = spec.multiples.empty() ? 0 : one(spec.multiples);
    return schema::CreateTensorSpec(builder_, name, number_of(spec.dtype), shape, one(spec.bounded_axes),
                                    spec.step, spec.zero_point, annotation, multiples);
  }

  Offset<schema::Preprocessing> one(const Preprocessing& preprocessing) {
    return schema::CreatePreprocessingDirect(builder_, &preprocessing.mean, &preprocessing.std,
                                             number_of(preprocessing.color), number_of(preprocessing.resize));
  }

  Offset<schema::View> one(const View& view) {
    const auto shape = one(view.shape);
    const auto strides = one(view.strides);
    const auto factors = lists(view.stride_factors);
    const auto terms = lists(view.offset_terms);
    return schema::CreateView(builder_, number_of(view.space), view.index, view.offset, number_of(view.dtype),
                              shape, strides, one(view.lengths), factors, terms);
  }

  Offset<flatbuffers::Vector<Offset<schema::Numbers>>> lists(const std::vector<Shape>& all) {
    if (all.empty()) return 0;
    const auto [place, is_new] = lists_.try_emplace(all);
    if (!is_new) return place->second;
    std::vector<Offset<schema::Numbers>> tables;
    tables.reserve(all.size());
    for (const Shape& values : all) tables.push_back(schema::CreateNumbers(builder_, one(values)));
    return place->second = builder_.CreateVector(tables);
  }

  Offset<schema::Size> one(const Size& size) {
    const auto arguments = one(size.arguments);
    return schema::CreateSize(builder_, size.slot, arguments, builder_.CreateVector(size.table),
                              number_of(size.function));
  }

  Offset<schema::SizeRule> one(const SizeRule& rule) {
    return schema::CreateSizeRule(builder_, rule.left, rule.right, rule.may_be_larger,
                                  each<flatbuffers::String>(rule.sources));
  }

  Offset<schema::Parameter> one(const std::pair<const std::string, Shape>& parameter) {
    const auto name = one(parameter.first);
    return schema::CreateParameter(builder_, name, one(parameter.second));
  }

  Offset<schema::Entry> one(const std::pair<const std::string, std::string>& entry) {
    const auto key = one(entry.first);
    return schema::CreateEntry(builder_, key, one(entry.second));
  }

  Offset<schema::Step> one(const Step& step) {
    std::vector<schema::Term> terms;
    for (const auto& [kind, function, arguments, parameters] : step.epilogue.terms) {
      terms.emplace_back(number_of(kind), number_of(function), arguments[0], arguments[1], arguments[2],
                         parameters.first, parameters.second);
    }
    const auto kind = one(std::string(step.kind.name()));
    const auto inputs = each<schema::View>(step.inputs);
    const auto output = one(step.output);
    const auto parameters = each<schema::Parameter>(step.kind.parameters());
    const auto epilogue = builder_.CreateVectorOfStructs(terms);
    const auto operands = each<schema::View>(step.epilogue.operands);
    const auto op = one(step.op);
    const auto precision = one(step.precision);
    const auto sources = each<flatbuffers::String>(step.sources);
    return schema::CreateStep(builder_, kind, inputs, output, parameters, epilogue, operands, op, precision,
                              sources, step.multiply_adds);
  }

  template <class Table, class Items>
  Offset<flatbuffers::Vector<Offset<Table>>> each(const Items& items) {
    std::vector<Offset<Table>> offsets;
    offsets.reserve(items.size());
    for (const auto& item : items) offsets.push_back(one(item));
    return builder_.CreateVector(offsets);
  }

  /// A file of version 1 lacks the field.
  template <class Table, class Items>
  Offset<flatbuffers::Vector<Offset<Table>>> if_any(const Items& items) {
    return items.empty() ? 0 : each<Table>(items);
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::map<std::vector<Shape>, Offset<flatbuffers::Vector<Offset<schema::Numbers>>>> lists_;
  std::map<Shape, Offset<flatbuffers::Vector<int64_t>>> shapes_;
};

/// Copies bytes: the verifier proves that a vector is in bounds, but not that 8-byte elements are aligned.
template <class T>
std::vector<T> decode_numbers(const flatbuffers::Vector<T>& stored) {
  std::vector<T> values(stored.size());
  if (!values.empty()) std::memcpy(values.data(), stored.Data(), values.size() * sizeof(T));
  return values;
}

std::string decode(const flatbuffers::String& name) { return name.str(); }

TensorSpec decode(const schema::TensorSpec& spec) {
  return {spec.name()->str(),
          DType{spec.dtype()},
          decode_numbers(*spec.shape()),
          decode_numbers(*spec.bounded_axes()),
          spec.step(),
          spec.zero_point(),
          flatbuffers::GetString(spec.annotation()),
          spec.multiples() != nullptr ? decode_numbers(*spec.multiples()) : Shape()};
}

std::vector<Shape> decode_lists(const flatbuffers::Vector<flatbuffers::Offset<schema::Numbers>>* lists) {
  std::vector<Shape> decoded;
  for (flatbuffers::uoffset_t i = 0; lists != nullptr && i < lists->size(); ++i)
    decoded.push_back(decode_numbers(*lists->Get(i)->values()));
  return decoded;
}

Size decode(const schema::Size& size) {
  return {size.slot(), decode_numbers(*size.arguments()), decode_numbers(*size.values()),
          Function{size.function()}};
}

SizeRule decode(const schema::SizeRule& stored) {
  SizeRule rule{stored.left(), stored.right(), stored.may_be_larger()};
  for (const auto* source : *stored.sources()) rule.sources.push_back(source->str());
  return rule;
}

View decode(const schema::View& view) {
  return {Space{view.space()},
          view.index(),
          view.offset(),
          DType{view.dtype()},
          decode_numbers(*view.shape()),
          decode_numbers(*view.strides()),
          decode_numbers(*view.lengths()),
          decode_lists(view.stride_factors()),
          decode_lists(view.offset_terms())};
}

Term decode(const schema::Term& term) {
  return {Term::Kind{term.kind()},
          Function{term.function()},
          {term.argument0(), term.argument1(), term.argument2()},
          {term.parameter0(), term.parameter1()}};
}

template <class Stored>
auto decode_each(const Stored& items) {
  std::vector<decltype(decode(**items.begin()))> decoded;
  for (const auto* item : items) decoded.push_back(decode(*item));
  return decoded;
}

Step decode(const schema::Step& stored) {
  Parameters parameters;
  for (const auto* parameter : *stored.parameters())
    parameters[parameter->name()->str()] = decode_numbers(*parameter->values());
  return {.kind = StepKind::named(stored.kind()->string_view(), parameters),
          .inputs = decode_each(*stored.inputs()),
          .output = decode(*stored.output()),
          .epilogue = {decode_each(*stored.terms()), decode_each(*stored.operands())},
          .op = stored.op()->str(),
          .precision = stored.precision()->str(),
          .sources = decode_each(*stored.sources()),
          .multiply_adds = stored.multiply_adds()};
}

}  // namespace

std::vector<std::byte> encode_program(const Program& program) { return Encoder().finish(program); }

Program decode_program(std::span<const std::byte> bytes) {
  require(bytes.size() < FLATBUFFERS_MAX_BUFFER_SIZE, "its program is over 2 GB");
  constexpr unsigned kMostDepth = 8;
  const auto most_tables = static_cast<flatbuffers::uoffset_t>(bytes.size() / 2);
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), kMostDepth,
                                 most_tables);
  require(schema::VerifyProgramBuffer(verifier), "its program is malformed");

  const schema::Program& stored = *schema::GetProgram(bytes.data());
  const schema::Preprocessing& preprocessing = *stored.preprocessing();
  std::vector<Step> steps;
  for (const auto* step : *stored.steps())
    steps.push_back(with_context(text("step ", steps.size()), [&] { return decode(*step); }));
  std::map<std::string, std::string> metadata;
  for (const auto* entry : *stored.metadata()) metadata[entry->key()->str()] = entry->value()->str();
  return {.inputs = decode_each(*stored.inputs()),
          .outputs = decode_each(*stored.outputs()),
          .preprocessing = {decode_numbers(*preprocessing.mean()), decode_numbers(*preprocessing.std()),
                            ColorOrder{preprocessing.color()}, ResizeMode{preprocessing.resize()}},
          .arena_bytes = stored.arena_bytes(),
          .steps = std::move(steps),
          .length_count = stored.length_count(),
          .output_lengths = decode_numbers(*stored.output_lengths()),
          .metadata = std::move(metadata),
          .sizes = stored.sizes() != nullptr ? decode_each(*stored.sizes()) : std::vector<Size>(),
          .size_rules =
              stored.size_rules() != nullptr ? decode_each(*stored.size_rules()) : std::vector<SizeRule>()};
}

}  // namespace intaglio
