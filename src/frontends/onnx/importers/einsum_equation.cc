#include "frontends/onnx/importers/einsum_equation.h"

#include "support/fail.h"

namespace intaglio::onnx {
namespace {

/// The axes of an ellipsis take the last of these labels, so that they line up from the right.
constexpr std::string_view kEllipsisLabels = "()0123456789";
constexpr std::string_view kEllipsis = "...";

bool is_letter(char label) { return (label >= 'a' && label <= 'z') || (label >= 'A' && label <= 'Z'); }

int64_t letter_count(std::string_view term) { return std::ranges::count_if(term, is_letter); }

std::string spelled_out(std::string term, int64_t ellipsis_rank) {
  const size_t ellipsis = term.find(kEllipsis);
  const bool has_ellipsis = ellipsis != std::string::npos;
  require(std::ssize(term) == letter_count(term) + (has_ellipsis ? std::ssize(kEllipsis) : 0), "the term ",
          quote(term), " of its equation may hold only letters and one ellipsis");
  if (!has_ellipsis) return term;
  require(ellipsis_rank >= 0 && ellipsis_rank <= std::ssize(kEllipsisLabels), "the term ", quote(term),
          " of its equation does not fit the rank of its operand");
  return term.replace(ellipsis, kEllipsis.size(),
                      kEllipsisLabels.substr(kEllipsisLabels.size() - ellipsis_rank));
}

/// The ellipsis, then the letters that appear once, in ASCII order.
std::string implicit_result(const std::string& labels) {
  std::string once;
  for (const char label : labels) {
    if (is_letter(label) && std::ranges::count(labels, label) == 1) once += label;
  }
  std::ranges::sort(once);
  return text(kEllipsis, once);
}

}  // namespace

EinsumEquation parse_einsum(std::string equation, const Shape& ranks) {
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string terms = equation.substr(0, arrow);
  require(std::ranges::count(terms, ',') + 1 == std::ssize(ranks), "its equation ", quote(equation),
          " is not one for ", counted(std::ssize(ranks), "input"));

  EinsumEquation parsed;
  int64_t ellipsis_rank = 0;
  size_t start = 0;
  for (const int64_t rank : ranks) {
    const std::string term = terms.substr(start, terms.find(',', start) - start);
    start += term.size() + 1;
    parsed.operands.push_back(spelled_out(term, rank - letter_count(term)));
    require(std::ssize(parsed.operands.back()) == rank, "the term ", quote(term),
            " of its equation does not fit an operand of rank ", rank);
    ellipsis_rank = std::max(ellipsis_rank, rank - letter_count(term));
  }

  const std::string labels = join(parsed.operands, "");
  parsed.result = spelled_out(
      arrow == std::string::npos ? implicit_result(labels) : equation.substr(arrow + 2), ellipsis_rank);
  for (const char label : parsed.result) {
    require(std::ranges::count(parsed.result, label) == 1 && labels.find(label) != std::string::npos,
            "the result of its equation ", quote(equation), " repeats the letter ", label,
            ", or takes it from no operand");
  }
  return parsed;
}

}  // namespace intaglio::onnx
