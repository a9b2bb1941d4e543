#include "runtime/every_step.h"

#include "helpers/graphs.h"

namespace intaglio {

std::string every_kind_of_step() {
  return R"(
    %x = input "x" float32[1,6,6,3]
    %a = conv(%x) [4,3,3,3] {pads=[1,1,1,1]}
    %b = relu(%a)
    %c = pool(%b) {kernel=[2,2], strides=[2,2], reduction=3}
    %picks = constant int64[4] [2,0,3,1]
    %d = gather(%c, %picks) {axis=3}
    %e = conv(%d) [4,3,3,1] {groups=4, pads=[1,1,1,1]}
    %taps = constant int64[2,2] [0,1,1,2]
    %shares = constant float32[2,2] [0.5]
    %f = resample(%e, %taps, %shares) {axis=1}
    %wide = resample(%f, %taps, %shares) {axis=2}
    %bent = tanh(%wide)
    %g = softmax(%bent) {axis=3}
    %y = transpose(%g) {order=[0,3,1,2]}
    %h = reduce(%f) {axis=2, reduction=0}
    %across = transpose(%h) {order=[0,1,3,2]}
    %mixed = attention(%across, %h, %across, %h) {functions=[18], guarded=0}
    %guarded = attention(%across, %h, %across) {functions=[], guarded=1}
    %rounded = quantized_attention(%across, %h, %across, %h) {functions=[16], guarded=1}
    %floats = add(%mixed, %guarded)
    %both = add(%floats, %rounded)
    %standard = standardize(%both) {epsilon=0.001}
    %z = tanh(%standard)
    output %y
    output %z)";
}

std::string every_step_on_indices() {
  return R"(
    %x = input "x" float32[%n<=6,4]
    %first = slice(%x) {axis=1, start=0, count=1, step=1}
    %scores = reshape(%first) {shape=[6]}
    %half = constant float32[1] [0.5]
    %passes = less(%half, %scores)
    %mask = cast(%passes) {to=7}
    %ones = cast(%mask) {to=1}
    %total = reduce(%ones) {axis=0, reduction=0}
    %count = reshape(%total) {shape=[]}
    %places = true_positions(%mask)
    %picks = limit(%places, %count) {axis=0}
    %wrapped = wrap_indices(%picks, %n)
    %kept = gather(%x, %wrapped) {axis=0}
    %both = add(%n, %count)
    %joined = append(%x, %kept, %both) {axis=0}
    %turned = transpose(%joined) {order=[1,0]}
    %products = matmul(%turned, %joined)
    %best = top_indices(%products) {axis=1, count=2, largest=1}
    %values = gather_elements(%products, %best) {axis=1}
    %summed = scatter(%products, %values, %best) {axis=1, reduction=0}
    %same = conform(%x, %n) {axis=0}
    %padded = unlimit(%same) {axis=0}
    %boxes = reshape(%padded) {shape=[1,6,4]}
    %classes = reshape(%padded) {shape=[1,4,6]}
    %overlap = constant float32[] [0.5]
    %survivors = suppress(%boxes, %classes, %count, %overlap, %overlap) {centered=0, capacity=24}
    %image = reshape(%padded) {shape=[1,2,3,4]}
    %grid = reshape(%values) {shape=[1,4,2]}
    %sampled = grid_sample(%image, %grid) {mode=0, padding=0, align_corners=0}
    %images = constant int64[4] [0]
    %pooled = roi_align(%image, %summed, %images) {height=1, width=2, samples=2, maximum=0, half_pixel=1, whole_pixels=0}
    %view_grid = reshape(%values) {shape=[1,1,2,2,2]}
    %blended = sampled_sum(%image, %view_grid, %view_grid, %image, %view_grid, %view_grid) {mode=0, padding=0, align_corners=0}
    %step = constant float32[1,1] [100]
    %zero = constant uint8[1,1] [128]
    %codes = quantize(%x, %step, %zero)
    %thresholds = constant int32[4] [256,200,220,180]
    %reaches = filter(%codes, %thresholds)
    output %turned
    output %survivors
    output %sampled
    output %pooled
    output %blended
    output %reaches)";
}

std::string every_step_on_sizes() {
  return bounded_image(6, 8, 3) + R"(
    %a = conv(%x) [4,3,3,3] {pads=[1,1,1,1]}
    %b = pool(%a) {kernel=[1,2], strides=[1,2], reduction=3}
    %c = repeat(%b) {axis=2, times=2}
    %d = conform(%c, %w) {axis=2}
    %e = add(%a, %d)
    %tall = concat(%a, %e) {axis=1}
    %lower = crop(%tall, %h, %h) {axis=1, step=1}
    %tokens = reshape(%lower) {shape=[1,48,4]}
    %mixed = softmax(%tokens) {axis=1}
    %map = unflatten(%mixed, %h, %w) {shape=[1,6,8,4], axes=[1,2]}
    %y = conv(%map) [4,3,3,1] {groups=4, strides=[2,2]}
    %sequence = transpose(%mixed) {order=[1,0,2]}
    %weights = constant float32[1,4] [0.5,-1,2,0.25]
    %biases = constant float32[4] [0.125]
    %first = constant float32[1,2] [0.5,-0.5]
    %states = recurrence(%sequence, %weights, %biases, %first) {cell=1, backwards=1}
    output %y
    output %states)";
}

}  // namespace intaglio
