#include "runtime/cases.h"

#include "numerics/function.h"
#include "program/program.h"
#include "runtime/every_step.h"
#include "support/text.h"

namespace intaglio {
namespace {

/// `body` leads from the float input %x to the output %y.
Case from(std::string name, std::string_view shape, std::string_view body) {
  return {std::move(name), text("%x = input \"x\" float32", shape, '\n', body, "\noutput %y")};
}

/// The op as an output, and again with an activation before a convolution, where it gives codes.
Case window(std::string_view shape, std::string_view op, int64_t channels) {
  return from(text(op, " on ", shape), shape,
              text("%y = ", op, "\n%again = ", op, "\n%active = hard_swish(%again)\n%z = conv(%active) [3,",
                   channels, "]\noutput %z"));
}

std::vector<Case> convolutions() {
  return {
      window("[7]", "conv(%x) [5,7]", 5),
      window("[1,130]", "conv(%x) [200,130]", 200),
      window("[2,3,45,12]", "conv(%x) [18,6] {groups=2}", 18),
      window("[2,37,5]", "conv(%x) [7,3,5] {pads=[1,1]}", 7),
      window("[1,40,3]", "conv(%x) [9,4,3] {strides=[3], dilations=[2], pads=[0,5]}", 9),
      window("[1,17,19,3]", "conv(%x) [19,3,3,3] {strides=[2,2], pads=[1,1,1,1]}", 19),
      window("[1,16,16,3]", "conv(%x) [8,7,7,3] {strides=[2,2], pads=[3,3,3,3]}", 8),
      window("[2,9,11,13]", "conv(%x) [67,1,1,13]", 67),
      window("[1,9,11,16]", "conv(%x) [33,1,1,16] {strides=[2,2]}", 33),
      window("[1,3,3,4]", "conv(%x) [5,1,1,4] {pads=[2,0,1,3]}", 5),
      window("[1,9,8,7]", "conv(%x) [5,3,2,7] {dilations=[2,3], pads=[2,1,0,4]}", 5),
      window("[2,4,5,8]", "conv(%x) [260,3,3,8] {dilations=[200,200], pads=[200,200,200,200]}", 260),
      window("[1,2,2,9]", "conv(%x) [130,5,5,9] {pads=[2,2,2,2]}", 130),
      window("[1,7,6,15]", "conv(%x) [21,3,3,5] {groups=3, pads=[1,1,1,1]}", 21),
      window("[1,7,6,5]", "conv(%x) [10,3,3,1] {groups=5}", 10),
      window("[1,5,5,1]", "conv(%x) [1,3,3,1]", 1),
      window("[2,4,5,6,3]", "conv(%x) [7,2,3,3,3] {strides=[1,2,1], pads=[1,1,0,0,1,2]}", 7),
      window("[1,300,3]", "conv(%x) [3,5,1] {groups=3, pads=[4,0]}", 3),
      window("[2,21,23,19]", "conv(%x) [19,3,3,1] {groups=19, pads=[1,1,1,1]}", 19),
      window("[1,12,9,33]", "conv(%x) [33,5,5,1] {groups=33, strides=[2,2], pads=[2,2,1,1]}", 33),
      window("[1,6,7,16]", "conv(%x) [16,3,3,1] {groups=16, dilations=[4,2], pads=[4,9,4,2]}", 16),
      window("[1,4,5,6,7]", "conv(%x) [7,3,2,3,1] {groups=7, strides=[2,1,2], pads=[1,0,1,1,1,1]}", 7),
      // Lines too long to stage at once.
      window("[1,3,1100,1]", "conv(%x) [2,2,3,1] {pads=[1,1,0,1]}", 2),
      window("[1,5,150,2]", "conv(%x) [2,3,3,1] {groups=2, pads=[1,1,1,1]}", 2),
      // Pixels that are joined, with rows that fill a vector or do not.
      window("[2,5,48,3]", "conv(%x) [8,3,3,3] {strides=[2,2], pads=[1,1,1,1]}", 8),
      window("[1,4,35,5]", "conv(%x) [3,2,4,5] {pads=[0,1,1,2]}", 3),
      window("[1,9,32,2]", "conv(%x) [1,3,3,2] {pads=[1,1,1,1]}", 1),
      window("[1,11,13,5]", "conv(%x) [24,1,1,5]", 24),
      window("[2,9,20,8]", "conv(%x) [8,1,1,8]", 8),
      window("[1,9,36,3]", "conv(%x) [24,3,3,3] {strides=[2,2], pads=[1,1,1,1]}", 24),
      // Groups that are merged, but not all into one.
      window("[1,5,6,24]", "conv(%x) [48,3,3,2] {groups=12, pads=[1,1,1,1]}", 48),
      // In int8 these take Winograd's way.
      window("[2,13,18,33]", "conv(%x) [67,3,3,33] {pads=[1,1,1,1]}", 67),
      window("[1,7,103,64]", "conv(%x) [15,3,3,64] {pads=[0,2,1,0]}", 15),
      window("[1,3,12,12,24]", "conv(%x) [16,1,3,3,24] {strides=[2,1,1], pads=[1,1,1,1,1,1]}", 16),
      // Depthwise: lines that share words or do not, joined pixels, and lines in several pieces.
      window("[1,7,22,32]", "conv(%x) [32,5,5,1] {groups=32, pads=[2,2,2,2]}", 32),
      window("[1,41,300,17]", "conv(%x) [17,3,3,1] {groups=17, pads=[1,1,1,1]}", 17),
      window("[1,9,24,16]", "conv(%x) [16,1,3,1] {groups=16, pads=[0,1,0,1]}", 16),
      window("[1,13,24,6]", "conv(%x) [6,7,3,1] {groups=6, strides=[3,1], pads=[3,1,3,1]}", 6),
      window("[1,17,6,9]", "conv(%x) [9,3,2,1] {groups=9, strides=[5,1]}", 9),
      window("[1,11,21,40]", "conv(%x) [40,5,5,1] {groups=40, strides=[2,1], pads=[2,2,2,2]}", 40),
      window("[1,3,5,23,9]", "conv(%x) [9,2,3,3,1] {groups=9, pads=[1,1,1,0,1,1]}", 9),
      window("[1,24,25,5]", "conv(%x) [5,23,23,1] {groups=5}", 5),
      window("[1,2,9,70]", "conv(%x) [70,5,5,1] {groups=70, pads=[2,2,2,2]}", 70),
      window("[1,10,4,16]", "conv(%x) [16,5,5,1] {groups=16, pads=[2,2,2,2]}", 16),
      window("[2,13,141,8]", "conv(%x) [8,3,3,1] {groups=8, pads=[1,1,1,1]}", 8),
      window("[1,14,75,24]", "conv(%x) [24,3,3,1] {groups=24, strides=[2,2], pads=[0,0,1,1]}", 24),
      window("[1,9,19,129]", "conv(%x) [129,3,3,1] {groups=129}", 129),
      // Outputs that share lanes, with patches in place or staged, and in chunks.
      window("[1,5,21,64]", "conv(%x) [1,1,1,64]", 1),
      window("[1,5,21,50]", "conv(%x) [2,1,1,50]", 2),
      window("[1,7,5,32]", "conv(%x) [3,3,3,32] {strides=[2,2], pads=[1,1,1,1]}", 3),
      window("[1,7,5,37]", "conv(%x) [6,2,2,37] {dilations=[2,2]}", 6),
      window("[101,600]", "conv(%x) [12,600]", 12),
      window("[1,6,9,96]", "conv(%x) [24,3,3,96] {pads=[1,1,1,1]}", 24),
      // In int16, these sums need chunks.
      window("[3,2503]", "conv(%x) [5,2503]", 5),
      window("[1,3,4,257]", "conv(%x) [18,3,3,257] {pads=[1,1,1,1]}", 18),
      window("[1,1210,2]", "conv(%x) [2,1200,1] {groups=2}", 2),
  };
}

/// Epilogues that kernels run in registers, and their near misses, after each kind of kernel and after none.
std::vector<Case> chains() {
  std::vector<Case> cases;
  for (const char* kernel : {"conv(%a) [24,1,1,24]", "conv(%a) [24,3,3,1] {groups=24, pads=[1,1,1,1]}",
                             "reshape(%a) {shape=[1,5,22,24]}"}) {
    for (const char* links :
         {"%c = clamp(%b) {min=0.0, max=0.4}", "%c = clamp(%b) {min=0.1, max=inf}",
          "%c = leaky_relu(%b) {slope=1e30}", "%d = silu(%b)\n%c = add(%a, %d)",
          "%d = prelu(%b, %row)\n%e = mul(%row, %d)\n%c = add(%e, %free)", "%c = prelu(%row, %b)",
          "%d = mul(%b, %a)\n%c = add(%d, %b)", "%d = mul(%b, %huge)\n%c = hard_swish(%d)"}) {
      cases.push_back(
          from(text(links, " after ", kernel), "[1,5,22,3]",
               text(R"(
        %free = input "free" float32[1,5,22,24]
        %row = constant float32[1,1,1,24] [0.5]
        %huge = constant float32[1,1,1,1] [-1e9]
        %a = conv(%x) [24,1,1,3]
        %b = )",
                    kernel, '\n', links, "\n%y = conv(%c) [3,1,1,24]\n%z = conv(%a) [3,1,1,24]\noutput %z")));
    }
  }
  return cases;
}

std::vector<Case> pools() {
  std::vector<Case> cases;
  for (const Reduction reduction : {Reduction::sum, Reduction::max}) {
    const auto add = [&](std::string_view shape, std::string_view attributes, int64_t channels) {
      const std::string pool =
          text("pool(%x) {reduction=", static_cast<int>(reduction), ", ", attributes, "}");
      cases.push_back(from(text(pool, " on ", shape), shape,
                           text("%y = ", pool, "\n%z = conv(%y) [3,", channels, "]\noutput %z")));
    };
    add("[2,9,5]", "kernel=[7], strides=[3], pads=[3,4]", 5);
    add("[1,35,33,17]", "kernel=[3,3], strides=[2,2], pads=[1,1,1,1]", 17);
    add("[1,5,5,35]", "kernel=[13,13], pads=[6,6,6,6]", 35);
    add("[1,4,5,6,3]", "kernel=[2,2,3], dilations=[2,1,2]", 3);
    add("[1,3,600,70]", "kernel=[2,2], strides=[2,2]", 70);
    add("[1,6,41,1]", "kernel=[3,3], pads=[1,0,1,1]", 1);
    // Some windows lie wholly in the padding.
    add("[1,3,3,4]", "kernel=[2,2], pads=[3,0,0,3]", 4);
  }
  for (const char* type : {"uint8", "int16"}) {
    for (const auto& [shape, attributes] :
         {std::pair("[2,7,600,9]", "kernel=[3,3], strides=[2,2], pads=[1,1,1,1]"),
          {"[1,5,4,80]", "kernel=[3,2], dilations=[4,2], pads=[6,3,7,0]"},
          {"[1,5,9,2]", "kernel=[2,1], strides=[1,3], pads=[0,2,0,2]"},
          {"[2,4,5,6,3]", "kernel=[3,2,3], strides=[2,1,1], dilations=[2,1,1], pads=[5,1,0,2,1,1]"}}) {
      const std::string pool = text(" {reduction=", static_cast<int>(Reduction::max), ", ", attributes, "}");
      cases.push_back({text("maximum of ", type, shape, pool),
                       text("%x = input \"x\" ", type, shape, "\n%some = slice(%x) {axis=",
                            std::ranges::count(std::string_view(shape), ','), ", start=1, count=1, step=1}",
                            "\n%y = pool(%x)", pool, "\n%z = pool(%some)", pool, "\noutput %y\noutput %z")});
    }
  }
  return cases;
}

std::vector<Case> functions() {
  std::vector<Case> cases;
  for (size_t index = 0; index < kFunctionCount; ++index) {
    if (!takes_floats(static_cast<Function>(index))) continue;
    const FunctionTraits& function = kFunctions[index];
    const std::vector<std::string> names = {"%x", "%other", "%x"};
    const std::string call = text(function.name, '(', join(std::span(names).first(function.arity), ", "),
                                  ") {min=-0.25, max=0.5, slope=0.1}");
    cases.push_back(from(std::string(function.name), "[19,37]",
                         text(R"(
      %other = input "other" float32[19,37]
      %inverse = constant float32[1,1] [100]
      %zero = constant uint8[1,1] [128]
      %y = )",
                              call, "\n%again = ", call, R"(
      %codes = quantize(%again, %inverse, %zero)
      output %codes)")));
  }
  return cases;
}

std::vector<Case> broadcasts() {
  std::vector<Case> cases;
  for (const char* shape : {"[1,1,1]", "[1,1,21]", "[1,50,1]", "[9,1,21]", "[9,50,1]"}) {
    cases.push_back(
        from(text("broadcast of ", shape), "[9,50,21]", text("%b = input \"b\" float32", shape, R"(
      %y = sub(%b, %x)
      %c = conv(%x) [21,1,21]
      %gated = mul(%c, %b)
      %z = conv(%gated) [2,21]
      output %z)")));
  }
  return cases;
}

std::vector<Case> along_one_axis() {
  std::vector<Case> cases;
  for (int axis = 0; axis < 3; ++axis) {
    const auto add = [&](const std::string& op, std::string_view attributes) {
      const std::string call = text(op, " {axis=", axis, attributes, "}");
      cases.push_back(from(call, "[5,19,301]",
                           text(R"(
        %picks = constant int64[6] [4,0,-1,2,2,-5]
        %given = input "given" int64[7]
        %taps = constant int64[4,2] [0,1, 1,1, 4,2, 3,4]
        %shares = constant float32[4,2] [0.25,0.75, 1,0, -0.1,1.1, 0.3,0.7]
        %a = )",
                                call, "\n%y = negate(%a)\noutput %a")));
    };
    for (size_t reduction = 0; reduction < kReductionCount; ++reduction)
      add("reduce(%x)", text(", reduction=", reduction));
    for (const char* op : {"softmax(%x)", "gather(%x, %picks)", "gather(%x, %given)",
                           "resample(%x, %taps, %shares)", "concat(%x, %x)"}) {
      add(op, "");
    }
    add("slice(%x)", ", start=1, count=2, step=3");
    add("slice(%x)", ", start=2, count=0, step=1");
  }
  return cases;
}

std::vector<Case> short_rows() {
  std::vector<Case> cases;
  for (const int columns : {1, 2, 3, 5, 8, 9, 17, 300}) {
    cases.push_back(from(text("rows of ", columns), text("[3,", columns < 100 ? 700 : 20, ',', columns, ']'),
                         text("%row = input \"row\" int32[1,1,", columns, R"(]
      %y = reduce(%x) {axis=2, reduction=0}
      %largest = reduce(%x) {axis=2, reduction=3}
      %ties = round(%x)
      %along = top_indices(%ties) {axis=2, count=1, largest=1}
      %across = top_indices(%ties) {axis=1, count=1, largest=1}
      %whole = cast(%x) {to=)",
                              static_cast<int>(DType::i32), R"(}
      %column = slice(%whole) {axis=2, start=0, count=1, step=1}
      %shifted = sub(%row, %whole)
      %scaled = mul(%shifted, %column)
      %joined = concat(%scaled, %whole) {axis=2}
      %picks = constant int64[4] [7,0,-1,7]
      %picked = gather(%joined, %picks) {axis=1}
      %first = slice(%x) {axis=2, start=0, count=1, step=1}
      %line = slice(%x) {axis=1, start=5, count=1, step=1}
      %weighted = mul(%x, %first)
      %moved = add(%x, %line)
      %gate = sigmoid(%weighted)
      %table = concat(%gate, %moved, %first) {axis=2}
      %sums = reduce(%scaled) {axis=2, reduction=0}
      %least = reduce(%scaled) {axis=1, reduction=2}
      output %table
      output %sums
      output %least
      output %largest
      output %along
      output %across
      output %joined
      output %picked)")));
  }
  return cases;
}

std::vector<Case> interpolations() {
  std::vector<Case> cases;
  for (const int channels : {1, 19, 600}) {
    for (int axis = 0; axis < 4; ++axis) {
      const int last = axis == 3 && channels == 1 ? 0 : 2;
      cases.push_back(
          from(text("interpolation into an epilogue along ", axis, " with ", channels, " channels"),
               text("[3,5,70,", channels, "]"),
               text(R"(
        %taps = constant int64[3,2] [0,0, 0,)",
                    last, ", ", last, R"(,0]
        %shares = constant float32[3,2] [0.25,0.75, 1,0, -0.1,1.1]
        %strided = slice(%x) {axis=2, start=1, count=33, step=2}
        %a = resample(%x, %taps, %shares) {axis=)",
                    axis, R"(}
        %b = resample(%strided, %taps, %shares) {axis=)",
                    axis, R"(}
        %y = tanh(%a)
        %inverse = constant float32[1,1,1,1] [100]
        %zero = constant uint8[1,1,1,1] [128]
        %codes = quantize(%b, %inverse, %zero)
        output %codes)")));
    }
  }
  return cases;
}

std::vector<Case> attentions() {
  const auto attention = [](std::string name, int keys, std::string_view mask, std::string_view adjust) {
    return from(std::move(name), "[2,3,29,5]",
                text("%k = input \"k\" float32[2,1,", keys, ",5]\n%v = input \"v\" float32[1,3,", keys,
                     ",70]\n%m = input \"m\" float32", mask, R"(
      %turned = transpose(%k) {order=[0,1,3,2]}
      %scores = matmul(%x, %turned)
      )",
                     adjust, R"(
      %shares = softmax(%adjusted) {axis=3}
      %mixed = matmul(%shares, %v)
      %y = tanh(%mixed))"));
  };
  return {
      attention("attention", 3, "[]", "%adjusted = reshape(%scores) {shape=[2,3,29,3]}"),
      attention("scaled attention", 1100, "[1,1,1,1]", "%adjusted = div(%scores, %m)"),
      attention("masked attention", 67, "[2,1,29,67]", "%a = mul(%m, %scores)\n%adjusted = sub(%a, %m)"),
      attention(
          "attention with a selection", 21, "[2,1,1,21]",
          "%one = constant float32[1,1,1,1] [1]\n%c = less(%m, %one)\n%adjusted = select(%c, %scores, %m)"),
      attention("attention with scores that are wanted", 9, "[1,3,1,9]",
                "%adjusted = add(%scores, %m)\noutput %scores"),
  };
}

std::vector<Case> scaled_attentions() {
  std::vector<Case> cases;
  for (const auto& [keys, columns, function, scale] : {std::tuple(1, 1, "mul", "0.3"),
                                                       {8, 4, "div", "0.5"},
                                                       {37, 9, "div", "3"},
                                                       {130, 32, "mul", "-40"},
                                                       {21, 20, "mul", "1"},
                                                       {70, 40, "mul", "-0.3"},
                                                       {70, 40, "div", "8"},
                                                       {9, 40, "div", "3"},
                                                       {19, 3, "sub", "2"}}) {
    cases.push_back(from(text("attention over ", keys, " keys with heads of ", columns, ' ', function),
                         "[2,71,5]",
                         text("%k = input \"k\" float32[2,5,", keys, "]\n%v = input \"v\" float32[1,", keys,
                              ',', columns, "]\n%scale = constant float32[1,1,1] [", scale,
                              "]\n%scores = matmul(%x, %k)\n%scaled = ", function, R"((%scores, %scale)
      %shares = softmax(%scaled) {axis=2}
      %mixed = matmul(%shares, %v)
      %y = tanh(%mixed))")));
  }
  return cases;
}

/// The special values among the inputs make some rows of each softmax NaN.
std::vector<Case> guarded_attentions() {
  std::vector<Case> cases;
  for (const int columns : {6, 40}) {
    cases.push_back(
        from(text("guarded attention with heads of ", columns), "[2,71,5]",
             text("%k = constant float32[1,5,3] [0.5]\n%v = constant float32[1,3,", columns, R"(] [2]
      %scores = matmul(%x, %k)
      %shares = softmax(%scores) {axis=2}
      %one = constant float32[1,1,1] [1]
      %zero = constant float32[1,1,1] [0]
      %is_number = equal(%shares, %shares)
      %is_nan = sub(%one, %is_number)
      %guarded = select(%is_nan, %zero, %shares)
      %y = matmul(%guarded, %v))")));
  }
  return cases;
}

std::vector<Case> quantized_attentions() {
  std::vector<Case> cases;
  for (const auto& [depth, keys, columns] :
       {std::tuple(1, 1, 1), {5, 3, 70}, {16, 64, 32}, {33, 67, 9}, {8, 1030, 5}}) {
    // Both layouts of the keys and of the values occur.
    const bool is_turned = depth % 2 == 0;
    const auto matrices = [&](std::string_view name, std::string_view batch, int rows, int across) {
      return text('%', name, "_given = input \"", name, "\" float32[", batch, ',', is_turned ? across : rows,
                  ',', is_turned ? rows : across, "]\n%", name, " = transpose(%", name,
                  "_given) {order=[0,1,", is_turned ? "3,2" : "2,3", "]}\n");
    };
    cases.push_back(from(text("quantized attention over ", keys, " keys"), text("[2,2,29,", depth, ']'),
                         text(matrices("k", "2,1", depth, keys), matrices("v", "1,2", keys, columns),
                              "%m = input \"m\" float32[1,1,29,", keys, R"(]
      %mixed = quantized_attention(%x, %k, %v, %m) {functions=[)",
                              static_cast<int>(Function::add), "], guarded=", keys % 2, R"(}
      %y = tanh(%mixed))")));
  }
  return cases;
}

std::vector<Case> layer_norms() {
  std::vector<Case> cases;
  for (const int columns : {2, 19, 384, 1100, 4096, 4097}) {
    cases.push_back(from(text("layer norm of ", columns),
                         text("[3,", columns < 500 ? 150 : 3, ',', columns, ']'),
                         text("%count = constant float32[1,1,1] [", columns, R"(]
      %turned = transpose(%x) {order=[1,0,2]}
      %sum = reduce(%turned) {axis=2, reduction=0}
      %mean = div(%sum, %count)
      %centered = sub(%turned, %mean)
      %squares = mul(%centered, %centered)
      %total = reduce(%squares) {axis=2, reduction=0}
      %variance = div(%total, %count)
      %epsilon = constant float32[1,1,1] [0.001]
      %shifted = add(%variance, %epsilon)
      %deviation = sqrt(%shifted)
      %one = constant float32[1,1,1] [1]
      %inverse = div(%one, %deviation)
      %standard = mul(%centered, %inverse)
      %scaled = mul(%standard, %epsilon)
      %y = conv(%scaled) [3,)",
                              columns, ']')));
  }
  return cases;
}

/// Copies that shuffle bytes, in elements of each size.
std::vector<Case> picks() {
  std::vector<Case> cases;
  for (const char* type : {"uint8", "int16", "float32"}) {
    const auto add = [&](std::string_view shape, std::string_view body) {
      cases.push_back({text(body, " of ", type, shape),
                       text("%x = input \"x\" ", type, shape, '\n', body, "\noutput %y")});
    };
    for (const char* shape : {"[2,3,4100]", "[1,2,37]", "[2,9,150]", "[3,7,21]", "[2,67,70]"})
      add(shape, "%y = transpose(%x) {order=[0,2,1]}");
    add("[2,3,10,70]", R"(
      %even = slice(%x) {axis=2, start=0, count=5, step=2}
      %odd = slice(%x) {axis=2, start=1, count=5, step=2}
      %a = slice(%even) {axis=3, start=0, count=35, step=2}
      %b = slice(%odd) {axis=3, start=0, count=35, step=2}
      %c = slice(%even) {axis=3, start=1, count=35, step=2}
      %d = slice(%odd) {axis=3, start=1, count=35, step=2}
      %deep = concat(%a, %b, %c, %d) {axis=1}
      %y = transpose(%deep) {order=[0,2,3,1]}
      %uneven = concat(%a, %b, %d, %c) {axis=1}
      output %uneven)");
    for (const char* shape : {"[40,20,1]", "[40,20,2]"}) {
      add(shape,
          "%i = constant int64[17] [3,1,4,1,5,9,2,6,5,3,5,8,9,7,19,-3,-20]\n%y = gather(%x, %i) {axis=1}");
      add(shape, "%y = concat(%x, %x, %x) {axis=2}");
    }
    add("[5,1,2]", "%y = expand(%x) {shape=[5,19,2]}");
    add("[3,20]", "%i = constant int64[1] [7]\n%y = gather(%x, %i) {axis=1}");
    add("[3,75]", "%y = slice(%x) {axis=1, start=1, count=37, step=2}");
    add("[3,75,3]", "%y = slice(%x) {axis=1, start=0, count=38, step=2}");
    add("[300,20]",
        "%i = constant int64[19] [0,10,1,11,2,12,3,13,4,14,5,15,6,16,7,17,8,-2,-1]\n%y = gather(%x, %i) "
        "{axis=1}");
  }
  return cases;
}

std::vector<Case> upsamplings() {
  const auto upsampled = [](std::string name, std::string_view rest) {
    return from(std::move(name), "[2,3,2,5]",
                text(R"(
      %fine = input "fine" float32[2,6,6,5]
      %twice = constant int64[6] [0,0,1,1,2,2]
      %thrice = constant int64[6] [0,0,0,1,1,1]
      %a = conv(%x) [5,1,1,5]
      %tall = gather(%a, %twice) {axis=1}
      %up = gather(%tall, %thrice) {axis=2}
      )",
                     rest));
  };
  return {
      upsampled("upsampled output", "%y = reshape(%up) {shape=[72,5]}"),
      upsampled("upsampled, added and convolved",
                "%sum = add(%up, %fine)\n%y = conv(%sum) [3,1,1,5]\n"
                "%z = conv(%up) [3,3,3,5]\noutput %z"),
      upsampled("upsampled into a concat", "%all = concat(%fine, %up) {axis=3}\n%y = conv(%all) [3,1,1,10]"),
      upsampled("upsampled into a convolution's epilogue", "%b = conv(%fine) [5,1,1,5]\n%y = add(%b, %up)"),
      upsampled("upsampled in two ways", R"(
        %turned = transpose(%a) {order=[0,2,1,3]}
        %wide = gather(%turned, %twice) {axis=2}
        %other = gather(%wide, %thrice) {axis=1}
        %line = slice(%fine) {axis=1, start=0, count=1, step=1}
        %gated = mul(%up, %line)
        %y = sub(%gated, %other))"),
  };
}

std::vector<Case> filters() {
  std::vector<Case> cases;
  for (const auto& [type, inverse, thresholds] : {std::tuple("uint8", "100", "[99]"),
                                                  {"uint8", "100", "[0]"},
                                                  {"uint8", "1e6", "[256]"},
                                                  {"int16", "9e3", "[8800]"}}) {
    cases.push_back(from(text("filter of ", type, " from ", thresholds), "[300,37]",
                         text("%inverse = constant float32[1,1] [", inverse, "]\n%zero = constant ", type,
                              "[1,1] [0]\n%thresholds = constant int32[37] ", thresholds, R"(
      %codes = quantize(%x, %inverse, %zero)
      %y = filter(%codes, %thresholds))")));
  }
  return cases;
}

std::vector<Case> sampled_sums() {
  std::vector<Case> cases;
  for (const char* sampling : {"mode=0, padding=0, align_corners=0", "mode=2, padding=0, align_corners=1",
                               "mode=1, padding=2, align_corners=0"}) {
    cases.push_back(from(text("sampled sum with ", sampling), "[6,9,13,140]",
                         text(R"(
      %coarse = input "coarse" float32[2,1,2,140]
      %near = input "near" float32[2,3,19,5,2]
      %three = constant float32[1,1,1,1,1] [3]
      %grid = mul(%near, %three)
      %weights = input "weights" float32[2,3,19,5,2]
      %one_view = slice(%grid) {axis=1, start=1, count=1, step=1}
      %one_group = input "one_group" float32[2,1,19,5,1]
      %y = sampled_sum(%x, %grid, %weights, %coarse, %one_view, %one_group) {)",
                              sampling, "}")));
  }
  return cases;
}

Case recurrence() {
  std::string body =
      "%w = constant float32[3,3] [1,2,3,-4,5,6,7,8,-9]\n%b = constant float32[3] [1]\n%h0 = tanh(%x)\n";
  for (int i = 0; i < 6; ++i) {
    body += text("%p", i, " = conv(%h", i, ", %w, %b) {groups=1, strides=[], dilations=[], pads=[]}\n%h",
                 i + 1, " = clamp(%p", i, ") {min=-1.0, max=", 1 + i / 3, ".5}\n");
  }
  return from("steps that share weights, and not all an epilogue", "[2,3]", body + "%y = exp(%h6)");
}

Case residual_blocks(int count) {
  std::string body = "%r0 = conv(%x) [11,1,1,3]\n";
  for (int i = 0; i < count; ++i) {
    body += text("%a", i, " = conv(%r", i, ") [5,3,3,11] {pads=[1,1,1,1]}\n%b", i, " = relu(%a", i, ")\n%c",
                 i, " = conv(%b", i, ") [11,1,1,5]\n%r", i + 1, " = add(%c", i, ", %r", i, ")\n");
  }
  return from(text(count, " residual blocks"), "[1,6,5,3]",
              text(body, "%y = conv(%r", count, ") [4,1,1,11]"));
}

Case too_many_operands_for_one_epilogue() {
  std::string body = "%s0 = conv(%x) [5,5]\n";
  const size_t count = 2 * Epilogue::kMostOperands;
  for (size_t i = 0; i < count; ++i) {
    body += text("%t", i, " = input \"t", i, "\" float32[3,5]\n%s", i + 1, " = add(%s", i, ", %t", i, ")\n");
  }
  return from("too many operands for one epilogue", "[3,5]", text(body, "%y = conv(%s", count, ") [2,5]"));
}

std::vector<Case> networks() {
  return {
      residual_blocks(29),
      recurrence(),
      too_many_operands_for_one_epilogue(),
      {"every kind of step", every_kind_of_step()},
      from("nested concats, and one tensor in two", "[1,7,9,5]", R"(
        %a = conv(%x) [3,1,1,5]
        %b = conv(%x) [17,3,3,5] {pads=[1,1,1,1]}
        %inner = concat(%a, %x) {axis=3}
        %outer = concat(%b, %inner, %a) {axis=3}
        %y = conv(%outer) [4,3,3,28]
        %z = conv(%inner) [8,3,3,1] {groups=8}
        output %z
        output %b)"),
      from("shuffle unit", "[1,8,7,12]", R"(
        %a = conv(%x) [12,1,1,12]
        %left = slice(%a) {axis=3, start=0, count=6, step=1}
        %right = slice(%a) {axis=3, start=6, count=6, step=1}
        %b = conv(%right) [6,3,3,1] {groups=6, pads=[1,1,1,1]}
        %joined = concat(%left, %b) {axis=3}
        %picks = constant int64[12] [0,6,1,7,2,8,3,9,4,10,5,11]
        %shuffled = gather(%joined, %picks) {axis=3}
        %y = conv(%shuffled) [5,1,1,12])"),
      from("squeeze and excite", "[2,6,7,18]", R"(
        %a = conv(%x) [18,1,1,18]
        %lines = reduce(%a) {axis=1, reduction=0}
        %total = reduce(%lines) {axis=2, reduction=0}
        %b = conv(%total) [18,1,1,18]
        %gate = sigmoid(%b)
        %gated = mul(%a, %gate)
        %y = conv(%gated) [3,1,1,18])"),
      from("channels first outside, with a detection head", "[1,3,70,64]", R"(
        %last = transpose(%x) {order=[0,2,3,1]}
        %fine = conv(%last) [5,1,1,3]
        %coarse = conv(%last) [5,2,2,3] {strides=[2,2]}
        %fine_rows = reshape(%fine) {shape=[1,4480,5]}
        %coarse_rows = reshape(%coarse) {shape=[1,1120,5]}
        %rows = concat(%fine_rows, %coarse_rows) {axis=1}
        %y = transpose(%rows) {order=[0,2,1]})"),
      from("outputs that no step computes", "[2,3]", R"(
        %y = constant float32[2] [1,-nan]
        output %x
        output "twice" %x)"),
      from("short rows, with operands that repeat in several ways", "[9,8,6,2]", R"(
        %centres = input "centres" float32[9,1,1,2]
        %sizes = constant float32[1,1,6,1] [1,2,3,4,5,6]
        %row = constant float32[1,1,1,2] [0.5,-3]
        %a = mul(%x, %sizes)
        %b = add(%a, %centres)
        %y = sub(%b, %row))"),
      from("a scalar", "[]", "%y = exp(%x)"),
      from("sums of nothing", "[3,0]", R"(
        %y = reduce(%x) {axis=1, reduction=0}
        %z = softmax(%x) {axis=1}
        output %z)"),
      from("a clamp far below the lowest code", "[9,20]", R"(
        %scales = constant float32[1,1] [100]
        %zeros = constant int16[1,1] [-7]
        %low = clamp(%x) {min=-inf, max=-1e20}
        %y = quantize(%low, %scales, %zeros))"),
      from("scales along rows", "[3,20]", R"(
        %scales = constant float32[3,1] [10,100,1000]
        %zeros = constant int16[3,1] [-7,0,32700]
        %codes = quantize(%x, %scales, %zeros)
        %y = dequantize(%codes, %scales, %zeros))"),
  };
}

}  // namespace

std::vector<Case> runtime_cases() {
  std::vector<Case> cases;
  for (const auto family :
       {convolutions, chains, pools, functions, broadcasts, along_one_axis, short_rows, interpolations,
        attentions, scaled_attentions, guarded_attentions, quantized_attentions, layer_norms, picks,
        upsamplings, filters, sampled_sums, networks}) {
    for (Case& one : family()) cases.push_back(std::move(one));
  }
  return cases;
}

}  // namespace intaglio
