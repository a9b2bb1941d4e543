// Each rule against finite differences.
#include <gtest/gtest.h>

#include "compiler/autodiff/backward.h"
#include "helpers/graphs.h"
#include "support/text.h"

namespace intaglio::autodiff {
namespace {

std::string input(const std::string& name, const std::string& shape, const std::string& dtype = "float32") {
  return text('%', name, " = input \"", name, "\" ", dtype, '[', shape, "];");
}

/// `x` is the shape of %x, and the last statement of each body defines %y.
void expect_each_exact(const std::string& x, std::initializer_list<std::string> bodies) {
  for (const std::string& body : bodies) expect_exact(input("x", x) + body);
}

TEST(Rules, UnaryFunctions) {
  const std::string wide = "%k = constant float32[1] [4.0]; %w = mul(%x, %k);";
  for (const char* function : {"identity", "negate", "abs", "exp", "expm1", "tanh", "erf", "sigmoid", "silu",
                               "gelu", "hard_swish", "sin", "cos", "atan"}) {
    expect_each_exact("16", {text(wide, "%y = ", function, "(%w)")});
  }
  for (const char* function : {"sqrt", "log", "log1p"})
    expect_each_exact("16", {text("%p = exp(%x); %y = ", function, "(%p)")});
  expect_each_exact(
      "16", {"%y = relu(%x)", "%y = clamp(%x) {min=-0.5, max=0.25}", "%y = leaky_relu(%x) {slope=0.1}"});
}

TEST(Rules, BinaryFunctionsBroadcast) {
  const std::string b = input("b", "1,3,4");
  for (const char* function : {"add", "sub", "mul", "min", "max", "prelu"})
    expect_each_exact("2,1,4", {text(b, "%y = ", function, "(%x, %b)")});
  expect_each_exact("2,1,4", {b + "%p = exp(%b); %y = div(%x, %p)", b + "%p = exp(%b); %y = pow(%p, %x)",
                              b + "%p = exp(%b); %y = fmod(%x, %p)", "%y = mul(%x, %x)", "%y = max(%x, %x)",
                              "%k = constant float32[1,1,1] [3.0]; %y = pow(%x, %k)",
                              b + "%c = less(%b, %x); %y = select(%c, %x, %b)"});
}

TEST(Rules, Convolutions) {
  expect_each_exact("4", {"%y = conv(%x) [3,4]"});
  expect_each_exact("2,3,4", {"%y = conv(%x) [5,4]", "%y = conv(%x) [6,2] {groups=2}"});
  expect_each_exact("1,5,6,4", {"%y = conv(%x) [3,3,3,4] {pads=[1,1,1,1]}",
                                "%y = conv(%x) [3,3,2,4] {strides=[2,3], pads=[1,0,1,2]}",
                                "%y = conv(%x) [2,1,1,4] {strides=[2,2]}",
                                "%y = conv(%x) [6,2,3,2] {groups=2, dilations=[3,2], strides=[1,2]}",
                                "%y = conv(%x) [4,3,3,1] {groups=4, strides=[2,2], pads=[1,1,1,1]}",
                                "%y = conv(%x) [8,2,2,1] {groups=4}"});
  expect_each_exact("1,3,4,3,2", {"%y = conv(%x) [2,2,3,2,2] {strides=[2,2,1], pads=[1,1,0,0,1,1]}"});
}

TEST(Rules, WindowsOverBoundedImages) {
  for (const int width : {7, 8, 9}) {
    for (const char* window : {"strides=[1,1], pads=[1,1,1,1]}", "strides=[2,2], pads=[0,1,1,1]}",
                               "strides=[2,3]}", "strides=[1,2], dilations=[2,2], pads=[2,0,0,3]}"}) {
      for (const char* op :
           {"conv(%x) [2,2,3,2] {", "conv(%x) [2,1,1,2] {", "pool(%x) {kernel=[2,3], reduction=0, ",
            "pool(%x) {kernel=[3,3], reduction=3, "})
        expect_exact(text(bounded_image(6, width, 2), "%y = ", op, window));
    }
  }
}

TEST(Rules, MovesAlongSizes) {
  for (const char* body :
       {"%y = repeat(%x) {axis=1, times=3}", "%e = exp(%x); %y = concat(%x, %e) {axis=2}",
        "%c = concat(%x, %x, %x) {axis=1}; %y = crop(%c, %h, %h) {axis=1, step=2}",
        "%t = reshape(%x) {shape=[1,20,2]}; %y = unflatten(%t, %h, %w) {shape=[1,4,5,2], axes=[1,2]}"})
    expect_exact(bounded_image(4, 5, 2) + body);
}

TEST(Rules, EveryShortWindow) {
  for (const int taps : {1, 2, 3}) {
    for (const int stride : {1, 2, 3, 8}) {
      for (const int dilation : {1, 2, 3}) {
        const auto window = [&](int before, int after) {
          return text("strides=[", stride, "], dilations=[", dilation, "], pads=[", before, ",", after, "]}");
        };
        const std::string conv = text("%y = conv(%x) [2,", taps, ",2] {");
        const std::string pool = text("%y = pool(%x) {kernel=[", taps, "], reduction=");
        expect_each_exact("1,7,2", {conv + window(0, 0), conv + window(4, 5), pool + "0," + window(1, 2),
                                    pool + "3," + window(0, 0), pool + "3," + window(taps - 1, taps / 2)});
      }
    }
  }
}

TEST(Rules, Pools) {
  for (const char* reduction : {"0", "3"}) {
    const std::string pool = text("%y = pool(%x) {reduction=", reduction, ", ");
    expect_each_exact("1,5,6,2", {pool + "kernel=[3,3], strides=[2,2], pads=[1,1,1,1]}",
                                  pool + "kernel=[13,13], pads=[6,6,6,6]}", pool + "kernel=[5,6]}"});
    expect_each_exact("2,3,2,4,1", {pool + "kernel=[2,1,2], strides=[1,1,2]}"});
  }
}

TEST(Rules, MatrixProducts) {
  expect_each_exact("2,1,3,4", {input("b", "1,3,4,2") + "%y = matmul(%x, %b)",
                                input("b", "2,1,4,5") + "%y = matmul(%x, %b)"});
}

TEST(Rules, Layouts) {
  expect_each_exact("2,1,6", {"%y = reshape(%x) {shape=[3,4]}", "%y = transpose(%x) {order=[2,0,1]}",
                              "%y = expand(%x) {shape=[2,3,6]}", "%y = concat(%x, %x) {axis=1}",
                              input("b", "2,1,3") + "%y = concat(%b, %x, %b) {axis=2}"});
}

TEST(Rules, SlicesAndConstantGathers) {
  const auto slice = [](char name, int start, int count, int step) {
    return text('%', name, " = slice(%x) {axis=1, start=", start, ", count=", count, ", step=", step, "};");
  };
  const std::string product = "%y = mul(%a, %b)";
  const std::string gather = "; %y = gather(%x, %i) {axis=1}";
  expect_each_exact("2,6,2", {slice('y', 1, 3, 1), slice('y', 1, 2, 3), slice('y', 0, 0, 1),
                              slice('a', 3, 3, 1) + slice('b', 0, 3, 1) + product,
                              slice('a', 0, 3, 1) + slice('b', 2, 3, 1) + product,
                              slice('a', 0, 3, 2) + slice('b', 1, 3, 1) + product,
                              "%i = constant int64[6] [0,3,1,4,2,-1]" + gather,
                              "%i = constant int64[5] [0,0,1,1,4]" + gather});
  expect_each_exact("1,100", {"%i = constant int64[200] [7]" + gather});
}

TEST(Rules, GathersAndScatters) {
  const std::string indices = input("i", "2,6", "int64");
  expect_each_exact("2,4,3", {input("i", "6", "int64") + "%y = gather(%x, %i) {axis=1}"});
  expect_each_exact("1,4", {indices + "%y = gather_elements(%x, %i) {axis=1}"});
  for (const int reduction : {-1, 0, 2, 3}) {
    expect_each_exact("2,4", {text(indices, input("u", "2,6"),
                                   "%y = scatter(%x, %u, %i) {axis=1, reduction=", reduction, "}")});
  }
}

TEST(Rules, AlongOneAxis) {
  for (const char* axis : {"0", "1"}) {
    for (const int reduction : {0, 2, 3})
      expect_each_exact("3,4", {text("%y = reduce(%x) {axis=", axis, ", reduction=", reduction, "}")});
    expect_each_exact("3,4", {text("%y = scan(%x) {axis=", axis, ", reduction=0}"),
                              text("%y = softmax(%x) {axis=", axis, "}"),
                              text("%i = constant int64[3,2] [0,0,0,2,2,1];",
                                   "%w = constant float32[3,2] [0.5,0.25,-1.0,2.0,1.0,0.0];",
                                   "%y = resample(%x, %i, %w) {axis=", axis, "}")});
  }
}

TEST(Rules, GridSamples) {
  for (const int padding : {0, 1, 2}) {
    for (const int align_corners : {0, 1}) {
      const std::string sampling = text("padding=", padding, ", align_corners=", align_corners, "}");
      const std::string linear = "%w = add(%g, %g); %y = grid_sample(%x, %w) {mode=0, " + sampling;
      expect_each_exact("2,3,4,2", {input("g", "2,2,3,2") + linear});
      expect_each_exact("1,2,3,2,2", {input("g", "1,4,3") + linear});
      expect_each_exact("1,5,2", {"%g = constant float32[1,4,1] [-1.3,-0.1,0.45,1.7];"
                                  "%y = grid_sample(%x, %g) {mode=1, " +
                                  sampling});
    }
  }
}

TEST(Rules, BoundedBatches) {
  expect_each_exact(
      "%n<=3,5,2",
      {"%y = conv(%x) [3,3,2] {strides=[2]}", "%y = conv(%x) [3,1,2] {strides=[2]}",
       "%y = pool(%x) {reduction=3, kernel=[3], strides=[2], pads=[1,1]}",
       "%y = pool(%x) {reduction=0, kernel=[2]}", "%y = slice(%x) {axis=1, start=1, count=2, step=2}",
       "%y = reshape(%x) {shape=[3,10]}", "%t = transpose(%x) {order=[0,2,1]}; %y = matmul(%x, %t)",
       input("b", "1,5,1") + "%y = mul(%x, %b)"});
  expect_each_exact("%n<=3,5,2", {"%g = reduce(%x) {axis=2, reduction=3};"
                                  "%y = grid_sample(%x, %g) {mode=0, padding=0, align_corners=0}"});
}

TEST(Rules, BoundedAxes) {
  expect_each_exact("%n<=4,2",
                    {"%y = reduce(%x) {axis=0, reduction=0}", "%y = reduce(%x) {axis=0, reduction=3}",
                     "%y = scan(%x) {axis=0, reduction=0}", "%y = softmax(%x) {axis=0}",
                     "%y = unlimit(%x) {axis=0}", "%y = conform(%x) {axis=0, capacity=3}",
                     "%i = constant int64[3] [-1,0,0]; %y = gather(%x, %i) {axis=0}",
                     input("b", "5,2") + "%l = limit(%b, %n) {axis=0, capacity=4}; %y = mul(%x, %l)",
                     "%m = add(%n, %n); %y = regroup(%x, %m) {shape=[8], axis=0}",
                     "%m = add(%n, %n); %e = exp(%x); %y = append(%x, %e, %m) {axis=0}"});
}

}  // namespace
}  // namespace intaglio::autodiff
