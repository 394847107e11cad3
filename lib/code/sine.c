/* A sine and its cosine in straight code, to within two units in the last place. Whole quarter turns are taken
 * from the angle in three parts (Cody and Waite), and two Chebyshev fits serve for what is left. */
#include "code/program.h"

enum { TERMS = 6 };
enum {
    QUARTERS,
    ROUNDER,
    HUGE_IF_LOST,
    TWO,
    FOUR,
    FOURTH,
    MINUS_HALF,
    PARTS,
    SINE = PARTS + 3,
    COSINE = SINE + TERMS
};

/* clang-format off */
static const double constants[COSINE + TERMS] = {
    [QUARTERS] = 0.6366197723675814,
    [ROUNDER] = 0x1.8p52,     /* adding it leaves no fraction */
    [HUGE_IF_LOST] = 0x1p978, /* an angle past 2^46 overflows with it, and gives NaN */
    [TWO] = 2, [FOUR] = 4, [FOURTH] = 0.25, [MINUS_HALF] = -0.5,
    [PARTS] = 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110,
    [SINE] = -0.16666666666666666, 0.0083333333333307, -0.00019841269836385435, 2.7557315910939e-06,
             -2.5051092308431318e-08, 1.5915309183057952e-10,
    [COSINE] = 0.041666666666666664, -0.0013888888888887241, 2.480158729853226e-05, -2.7557317151858866e-07,
               2.0876121534608454e-09, -1.1380868171449914e-11};
/* clang-format on */

static uint32_t nearest_whole(pfaff__program_text *p, uint32_t x, uint32_t factor)
{
    uint32_t rounder = p->sine_constants + ROUNDER;
    return pfaff__binary(p, DO_SUB, pfaff__fused(p, 0, x, p->sine_constants + factor, rounder), rounder);
}

/* In pairs (Estrin), so that fewer operations wait for each other. */
static uint32_t polynomial(pfaff__program_text *p, uint32_t first, uint32_t z, uint32_t square)
{
    uint32_t c = p->sine_constants + first, sum = pfaff__fused(p, 0, z, c + TERMS - 1, c + TERMS - 2);
    for (uint32_t k = TERMS - 2; k > 0; k -= 2)
        sum = pfaff__fused(p, 0, sum, square, pfaff__fused(p, 0, z, c + k - 1, c + k - 2));
    return sum;
}

uint32_t pfaff__sine_and_cosine(pfaff__program_text *p, uint32_t angle)
{
    if (!p->sine_constants) {
        p->sine_constants = (uint32_t)p->code.count;
        for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
            pfaff__constant(p, constants[i]);
    }
    uint32_t c = p->sine_constants, quarters = nearest_whole(p, angle, QUARTERS);
    uint32_t r = pfaff__fused(p, 0, pfaff__binary(p, DO_MUL, angle, c + HUGE_IF_LOST), CONSTANT_ZERO, angle);
    for (uint32_t k = 0; k < 3; k++)
        r = pfaff__fused(p, X86_MINUS_PRODUCT, quarters, c + PARTS + k, r);

    /* For a quadrant m from -2 to 2, the cosine is 1 - |m| and the sine m (2 - |m|). */
    uint32_t m = pfaff__fused(p, X86_MINUS_PRODUCT, nearest_whole(p, quarters, FOURTH), c + FOUR, quarters);
    uint32_t size = pfaff__binary(p, DO_AND, m, CONSTANT_OTHER_BITS);
    uint32_t along = pfaff__binary(p, DO_SUB, CONSTANT_ONE, size);
    uint32_t across = pfaff__binary(p, DO_MUL, m, pfaff__binary(p, DO_SUB, c + TWO, size));

    uint32_t z = pfaff__binary(p, DO_MUL, r, r), square = pfaff__binary(p, DO_MUL, z, z);
    uint32_t cube = pfaff__binary(p, DO_MUL, r, z), head = pfaff__fused(p, 0, z, c + MINUS_HALF, CONSTANT_ONE);
    uint32_t sine = pfaff__fused(p, 0, cube, polynomial(p, SINE, z, square), r);
    uint32_t cosine = pfaff__fused(p, 0, square, polynomial(p, COSINE, z, square), head);
    uint32_t first = pfaff__binary(p, DO_MUL, cosine, across), second = pfaff__binary(p, DO_MUL, sine, across);
    uint32_t result = pfaff__fused(p, 0, sine, along, first);
    pfaff__fused(p, X86_MINUS_ADDEND, cosine, along, second);
    return result;
}
