#include "runtime/cpu/epilogue/register_epilogue.h"

#include <cmath>
#include <utility>

#include "numerics/quantized_type.h"
#include "numerics/saturation.h"
#include "runtime/cpu/kernels/registry.h"
#include "support/convert.h"

namespace intaglio::runtime {
namespace {

/// A longer row is probably a flat tensor, whose one scale would be copied for every element.
constexpr int64_t kMostColumns = 8192;

/// Empty unless the operand is a constant that is the same in all rows.
template <class T>
std::vector<T> constant_row(const Preparation& preparation, size_t operand) {
  const View& view = preparation.step.epilogue.operands[operand];
  if (!is_constant_row(view) || view.strides.back() > 1) return {};
  const int64_t period = view.strides.back() == 0 ? 1 : view.shape.back();
  std::vector<T> row(view.shape.back() + CompiledRegisterEpilogue::kMostJoinedColumns);
  convert_elements(preparation.constants.data() + view.offset, view.dtype,
                   reinterpret_cast<std::byte*>(row.data()), dtype_of<T>(), period);
  for (size_t column = period; column < row.size(); ++column) row[column] = row[column - period];
  return row;
}

double magnitude(std::span<const float> values) {
  double largest = 0;
  for (const float value : values)
    largest = std::isnan(value) ? INFINITY : std::max<double>(largest, std::fabs(value));
  return largest;
}

bool is_leaf(const Term& term) {
  return term.kind == Term::Kind::load || term.kind == Term::Kind::dequantize;
}

}  // namespace

double CompiledRegisterEpilogue::Link::largest_operand() const {
  if (!operand) return magnitude(row);
  return storage == kernels::kFloat32 ? INFINITY : UINT16_MAX * magnitude(scales);
}

double CompiledRegisterEpilogue::Link::largest_after(double largest) const {
  switch (function) {
    case Function::clamp: return std::max<double>({largest, parameters.first, -parameters.second});
    case Function::leaky_relu: return largest * (1 + std::fabs(parameters.first));
    case Function::hard_swish:
    case Function::silu: return largest;
    case Function::add: return largest + largest_operand();
    case Function::mul:
    case Function::prelu: return largest * (1 + largest_operand());
    default: return INFINITY;
  }
}

void CompiledRegisterEpilogue::lighten_rounding(double largest_start) {
  double largest = largest_start;
  for (const Link& link : std::span(links_).subspan(1)) {
    // An intermediate value this large could overflow a float, so the bound is lost.
    largest = largest < kernels::kSafeMagnitude ? link.largest_after(largest) : INFINITY;
  }
  const auto all_are = [](const std::vector<float>& values, float wanted) {
    return std::ranges::count(values, wanted) == std::ssize(values);
  };
  if (!(largest * std::max(magnitude(inverse_scales_), 1.0) < kernels::kSafeMagnitude / 2) ||
      !all_are(ceilings_, kernels::kCeiling))
    return;
  ceilings_.clear();
  if (all_are(inverse_scales_, 1)) inverse_scales_.clear();
}

std::optional<CompiledRegisterEpilogue::Link> CompiledRegisterEpilogue::link_to(
    const Preparation& preparation, const Term& leaf, Function function) {
  if (!is_leaf(leaf)) return std::nullopt;
  Link link{.function = function};
  if (leaf.kind == Term::Kind::load) {
    link.row = constant_row<float>(preparation, leaf.arguments[0]);
    if (!link.row.empty()) return link;
  } else {
    link.scales = constant_row<float>(preparation, leaf.arguments[1]);
    link.zero_points = constant_row<float>(preparation, leaf.arguments[2]);
    const bool takes_codes = function == Function::add || function == Function::identity;
    if (!takes_codes || link.scales.empty() || link.zero_points.empty()) return std::nullopt;
  }
  const View& view = preparation.step.epilogue.operands[leaf.arguments[0]];
  if (view.strides.back() != 1 && view.shape.back() > 1) return std::nullopt;
  link.operand = leaf.arguments[0];
  link.storage = kernels::storage_of(view.dtype);
  return link;
}

bool CompiledRegisterEpilogue::absorb(const Term& clamp) {
  const auto [low, high] = clamp.parameters;
  const QuantizedType codes = codes_of(kernels::kStorageTypes[storage_]);
  const auto saturates = [&](float inverse_scale, int32_t zero_point) {
    return std::isnormal(inverse_scale) &&
           saturates_below(clamp.parameters.first, inverse_scale, static_cast<float>(zero_point), codes);
  };
  if (clamp.kind != Term::Kind::apply || clamp.function != Function::clamp || !(low <= high) ||
      !std::ranges::equal(inverse_scales_, zero_points_, saturates)) {
    return false;
  }
  for (size_t column = 0; column < ceilings_.size(); ++column)
    ceilings_[column] = std::clamp(high * inverse_scales_[column], -kernels::kCeiling, kernels::kCeiling);
  return true;
}

std::optional<CompiledRegisterEpilogue> CompiledRegisterEpilogue::of(const Preparation& preparation,
                                                                     bool follows_kernel,
                                                                     double largest_result) {
  const View& output = preparation.step.output;
  if (output.shape.empty() || element_count(output.shape) == 0 || output.shape.back() > kMostColumns)
    return std::nullopt;
  const std::vector<Term>& terms = preparation.step.epilogue.terms;
  CompiledRegisterEpilogue epilogue;
  epilogue.storage_ = kernels::storage_of(output.dtype);
  const Term* term = &terms.back();
  if (term->kind == Term::Kind::quantize) {
    epilogue.inverse_scales_ = constant_row<float>(preparation, term->arguments[1]);
    epilogue.zero_points_ = constant_row<int32_t>(preparation, term->arguments[2]);
    if (epilogue.inverse_scales_.empty() || epilogue.zero_points_.empty()) return std::nullopt;
    epilogue.ceilings_.assign(epilogue.zero_points_.size(), kernels::kCeiling);
    term = &terms[term->arguments[0]];
    if (epilogue.absorb(*term)) term = &terms[term->arguments[0]];
  }

  while (term->kind == Term::Kind::apply) {
    const Function function = term->function;
    if (std::ranges::count(kernels::kLinkFunctions, function) == 0 || epilogue.links_.size() == kMostLinks)
      return std::nullopt;
    std::optional link = Link{.function = function, .parameters = term->parameters};
    const Term* earlier = &terms[term->arguments[0]];
    if (traits_of(function).arity == 2) {
      const Term* second = &terms[term->arguments[1]];
      link = link_to(preparation, *second, function);
      if (!link && function != Function::prelu)
        link = link_to(preparation, *std::exchange(earlier, second), function);
    }
    if (!link) return std::nullopt;
    epilogue.links_.push_back(std::move(*link));
    term = earlier;
  }

  if (follows_kernel != (term->kind == Term::Kind::result)) return std::nullopt;
  std::optional start = follows_kernel ? Link() : link_to(preparation, *term, Function::identity);
  if (!start) return std::nullopt;
  epilogue.links_.push_back(std::move(*start));
  std::ranges::reverse(epilogue.links_);
  epilogue.lighten_rounding(follows_kernel ? largest_result : epilogue.links_.front().largest_operand());
  return epilogue;
}

bool CompiledRegisterEpilogue::bind(const Invocation& call, const Place& place,
                                    BoundRegisterEpilogue& bound) const {
  const auto& [offsets, row_strides, column, columns, together] = place;
  const auto from_column = [&](const auto& row) { return row.empty() ? nullptr : &row[place.first_column]; };
  bool is_dense = row_strides[0] == columns;
  kernels::Link* next = bound.all_links.data();
  for (const Link& link : links_) {
    *next = {link.function,
             link.storage,
             link.parameters,
             from_column(link.row),
             0,
             from_column(link.scales),
             from_column(link.zero_points)};
    if (link.operand) {
      const size_t index = *link.operand + 1;
      next->operand = call.epilogue_operands[*link.operand].at(offsets[index] + column);
      next->row_stride = row_strides[index] * together;
      is_dense &= row_strides[index] == columns;
    }
    ++next;
  }
  static_cast<kernels::RegisterEpilogue&>(bound) = {.links = &bound.all_links[1],
                                                    .link_count = std::ssize(links_) - 1,
                                                    .storage = storage_,
                                                    .inverse_scales = from_column(inverse_scales_),
                                                    .ceilings = from_column(ceilings_),
                                                    .zero_points = from_column(zero_points_),
                                                    .output = call.output.at(offsets[0] + column),
                                                    .output_stride = row_strides[0] * together,
                                                    .columns = columns * together};
  return together == 1 || (is_dense && columns == call.output.columns());
}

}  // namespace intaglio::runtime
