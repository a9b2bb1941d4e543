#include "samples/array_values.h"

#include <cmath>

#include "support/convert.h"
#include "support/dtype.h"

namespace intaglio {
namespace {

/// How many elements of an array are at fault, and the offset of the first.
struct Faults {
  int64_t count = 0;
  int64_t first = 0;
};

Faults find_faults(int64_t size, auto is_at_fault) {
  Faults faults;
  for (int64_t i = 0; i < size; ++i) {
    if (is_at_fault(i) && faults.count++ == 0) faults.first = i;
  }
  return faults;
}

/// "[0, 2, 5]", as NumPy would index the element.
std::string position_text(int64_t offset, const Shape& shape) {
  Shape position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    position[axis] = offset % shape[axis];
    offset /= shape[axis];
  }
  return text('[', join(position, ", "), ']');
}

std::string element_text(const Tensor& array, int64_t offset) {
  if (is_float(array.dtype())) return text(to_vector<double>(array)[offset]);
  if (array.dtype() == DType::u64) return text(array.values<uint64_t>()[offset]);
  return text(to_vector<int64_t>(array)[offset]);
}

Faults find_float_overflows(const Tensor& original, const Tensor& converted) {
  const std::vector<double> before = to_vector<double>(original);
  const std::vector<double> after = to_vector<double>(converted);
  return find_faults(original.size(),
                     [&](int64_t i) { return std::isinf(after[i]) && !std::isinf(before[i]); });
}

Faults find_integer_overflows(const Tensor& original, const Tensor& converted) {
  const std::vector<int64_t> before = to_vector<int64_t>(original);
  const std::vector<int64_t> after = to_vector<int64_t>(converted);
  // Read as int64, the upper half of uint64 looks negative. No other type shares a value with it.
  const bool involves_uint64 = original.dtype() == DType::u64 || converted.dtype() == DType::u64;
  return find_faults(original.size(),
                     [&](int64_t i) { return before[i] != after[i] || (involves_uint64 && before[i] < 0); });
}

std::string dtype_advice(DType found, DType expected) {
  if (found == DType::u8 && is_float(expected)) {
    return text(
        "These look like pixels that are not yet normalised. Arrays are used as they are: normalise them as "
        "in training and save them as ",
        expected, ", or give photographs with --mean and --std.");
  }
  if (is_float(found) && expected == DType::u8) {
    return "The model probably takes raw pixels, from 0 to 255: save them as uint8, without normalising.";
  }
  return text("If the values are right, convert them with array.astype('",
              expected == DType::bf16 ? DType::f32 : expected, "').");
}

}  // namespace

Tensor fit_dtype(Tensor array, DType expected, const std::string& input, const std::string& origin) {
  const DType found = array.dtype();
  if (found == expected) return array;
  const bool are_floats = is_float(found) && is_float(expected);
  if (!are_floats && !(is_integer(found) && is_integer(expected))) {
    fail(ErrorKind::invalid_argument, "input ", quote(input), " in ", origin, " is ", found, " of shape ",
         array.shape(), ", but the model expects ", expected, ". ", dtype_advice(found, expected));
  }
  Tensor converted = convert(array, expected);
  const Faults overflows =
      are_floats ? find_float_overflows(array, converted) : find_integer_overflows(array, converted);
  if (overflows.count > 0) {
    fail(ErrorKind::invalid_argument, "input ", quote(input), " in ", origin, " is ", found, " with ",
         counted(overflows.count, "value"), " beyond the range of the model's ", expected, ", first ",
         element_text(array, overflows.first), " at ", position_text(overflows.first, array.shape()),
         ". Correct or clip the values.");
  }
  return converted;
}

void refuse_nan(const Tensor& array, const std::string& input, const std::string& origin) {
  if (!is_float(array.dtype())) return;
  const std::vector<float> values = to_vector<float>(array);
  const Faults nans = find_faults(array.size(), [&](int64_t i) { return std::isnan(values[i]); });
  if (nans.count == 0) return;
  fail(ErrorKind::invalid_argument, "input ", quote(input), " in ", origin, " holds ",
       counted(nans.count, "NaN"), ", first at ", position_text(nans.first, array.shape()),
       ". Remove that sample, or correct the code that made it.");
}

}  // namespace intaglio
