#pragma once

#include "program/program.h"

namespace intaglio {

inline constexpr int64_t kSmallConstantBytes = 16;

/// y = quantize(clamp(x)), with a copy through the arena, so that it has a view into every space.
inline Program small_program() {
  const auto view = [](Space space, int64_t offset, DType dtype, const Shape& strides) {
    return View{.space = space, .offset = offset, .dtype = dtype, .shape = {2, 3}, .strides = strides};
  };
  const View staged = view(Space::arena, 8, DType::f32, {3, 1});
  const Step copy{
      .kind = steps::Copy(), .inputs = {view(Space::input, 0, DType::f32, {1, 2})}, .output = staged};
  const Step round{
      .kind = steps::Pointwise(),
      .output = view(Space::output, 0, DType::u8, {3, 1}),
      .epilogue = {.terms = {{.kind = Term::Kind::load},
                             {.kind = Term::Kind::apply, .function = Function::clamp, .parameters = {-1, 6}},
                             {.kind = Term::Kind::quantize, .arguments = {1, 1, 2}}},
                   .operands = {staged, view(Space::constants, 0, DType::f32, {0, 1}),
                                view(Space::constants, 15, DType::u8, {0, 0})}},
      .op = "clamp",
      .precision = "int8",
      .sources = {"first", "second"},
      .multiply_adds = 12};
  return {.inputs = {{"x", DType::f32, {3, 2}}},
          .outputs = {{"y", DType::u8, {2, 3}}},
          .preprocessing = {{1, 2, 3}, {255}, ColorOrder::bgr, ResizeMode::letterbox},
          .arena_bytes = 32,
          .steps = {copy, round}};
}

}  // namespace intaglio
