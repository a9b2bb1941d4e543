// All primitives.
#pragma once

#include "compiler/ops/attention.h"
#include "compiler/ops/bounded.h"
#include "compiler/ops/constants.h"
#include "compiler/ops/layout.h"
#include "compiler/ops/matrix.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/pointwise.h"
#include "compiler/ops/recurrence.h"
#include "compiler/ops/reduce.h"
#include "compiler/ops/sample.h"
#include "compiler/ops/scatter.h"
#include "compiler/ops/selection.h"
#include "compiler/ops/sized_layout.h"
#include "compiler/ops/sizes.h"
#include "compiler/ops/threshold.h"
#include "compiler/ops/window.h"
