/* What each operation means on numbers. Constant folding and the interpreter share it. */
#ifndef PFAFF_EXPR_ARITHMETIC_H
#define PFAFF_EXPR_ARITHMETIC_H

#include "expr/spline.h"
#include <math.h>

static inline double pfaff__sign(double a)
{
    return isnan(a) ? a : (double)((a > 0) - (a < 0));
}

/* Simplification may turn 0 into -0, which must not carry the angle across the cut. */
static inline double pfaff__atan2(double y, double x)
{
    return atan2(y + 0.0, x + 0.0);
}

static inline __attribute__((always_inline)) double pfaff__compute(unsigned op, double a, double b, double c)
{
    /* clang-format off */
    switch (op) {
    case OP_NEG: return -a;
    case OP_ABS: return fabs(a);
    case OP_SIGN: return pfaff__sign(a);
    case OP_SQRT: return sqrt(a);
    case OP_SIN: return sin(a);
    case OP_COS: return cos(a);
    case OP_TAN: return tan(a);
    case OP_ASIN: return asin(a);
    case OP_ACOS: return acos(a);
    case OP_ATAN: return atan(a);
    case OP_SINH: return sinh(a);
    case OP_COSH: return cosh(a);
    case OP_TANH: return tanh(a);
    case OP_EXP: return exp(a);
    case OP_LOG: return log(a);
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_MUL: return a * b;
    case OP_DIV: return a / b;
    case OP_MIN: return a < b || isnan(a) ? a : b;
    case OP_MAX: return a > b || isnan(a) ? a : b;
    case OP_LESS: return a < b;
    case OP_AT_MOST: return a <= b;
    case OP_POW: return pow(a, b);
    case OP_ATAN2: return pfaff__atan2(a, b);
    case OP_SELECT: return a != 0 ? b : c;
    case OP_FENCE: return a != 0 ? 0 : NAN;
    case OP_SPLINE: case OP_SHIFT: case OP_PIECE: case OP_ENTRY: return pfaff__look_up(op, a, b, c);
    default: return NAN;
    }
    /* clang-format on */
}

#endif
