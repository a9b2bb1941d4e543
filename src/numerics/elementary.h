// Functions that are too rare in networks to be worth vector code. They are our own series in double
// precision, because libm's results differ between systems.
#pragma once

namespace intaglio::elementary {

float log(float x);
float log1p(float x);
float expm1(float x);
float sin(float x);
float cos(float x);
float atan(float x);
float pow(float base, float exponent);
float fmod(float dividend, float divisor);

}  // namespace intaglio::elementary
