#include "compiler/ops/ops.h"

namespace intaglio::ops {

std::vector<const Op*> all() {
  std::vector<const Op*> ops = {&kReshape,    &kTranspose,     &kSlice,          &kExpand,     &kConcat,
                                &kGather,     &kLimit,         &kCast,           &kQuantize,   &kDequantize,
                                &kConv,       &kQuantizedConv, &kPool,           &kReduce,     &kSoftmax,
                                &kResample,   &kAppend,        &kConform,        &kUnlimit,    &kRegroup,
                                &kScan,       &kMatMul,        &kGatherElements, &kScatter,    &kWrapIndices,
                                &kTopIndices, &kTruePositions, &kSuppress,       &kGridSample, &kRoiAlign,
                                &kSampledSum, &kAnyAtLeast};
  for (size_t function = 0; function < kFunctionCount; ++function)
    ops.push_back(&op_for(static_cast<Function>(function)));
  return ops;
}

}  // namespace intaglio::ops
