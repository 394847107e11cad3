#include "system/backward.h"
#include <string.h>

#define OPENED (1U << 31) /* marks an instruction on the stack whose operands lie above it */

void pfaff__backward_carve(pfaff__backward *b, const pfaff_system *s, pfaff__carver *carver)
{
    size_t longest = 0, outputs = 0;
    for (unsigned p = PROGRAM_INERTIA; p <= PROGRAM_RATES; p++) {
        longest = s->tape[p].length > longest ? s->tape[p].length : longest;
        outputs = s->tape[p].outputs > outputs ? s->tape[p].outputs : outputs;
    }
    b->slopes = pfaff__carve(carver, longest, sizeof *b->slopes);
    b->adjoint = pfaff__carve_doubles(carver, longest);
    b->outputs = pfaff__carve_doubles(carver, outputs);
    b->seen = pfaff__carve(carver, longest, sizeof *b->seen);
    b->order = pfaff__carve(carver, longest, sizeof *b->order);
    b->stack = pfaff__carve(carver, 3 * longest + 1, sizeof *b->stack);
}

void pfaff__backward_begin(pfaff__backward *b, const pfaff_system *s, pfaff__program program,
                           pfaff__equations *e, const double *y)
{
    b->tape = &s->tape[program];
    b->mark = 0;
    b->has_numbers = e;
    memset(b->seen, 0, b->tape->length * sizeof *b->seen);
    if (!e)
        return;
    pfaff__tape_run(b->tape, y, b->outputs, e->setting, e->work[program]);
    pfaff__tape_slopes(b->tape, e->work[program], b->slopes);
}

/* Operands come first. */
static size_t trace(pfaff__backward *b, uint32_t root)
{
    size_t height = 1, count = 0;
    b->mark++;
    for (b->stack[0] = root; height > 0;) {
        uint32_t i = b->stack[--height];
        if (i & OPENED) {
            b->order[count++] = i & ~OPENED;
        } else if (i >= b->tape->fixed && b->seen[i] != b->mark) {
            b->seen[i] = b->mark;
            b->adjoint[i] = 0;
            b->stack[height++] = i | OPENED;
            for (unsigned k = 0; k < pfaff__arity(b->tape->code[i].op); k++)
                b->stack[height++] = pfaff__operand(b->tape->code[i], k);
        }
    }
    return count;
}

/* What does not count passes nothing on, even through a slope that is infinite. */
size_t pfaff__backward_from(pfaff__backward *b, size_t output, double weight)
{
    size_t count = trace(b, b->tape->output[output]);
    b->adjoint[b->tape->output[output]] = weight;
    for (size_t k = count; k-- > 0 && b->has_numbers;) {
        uint32_t i = b->order[k];
        const pfaff__slope *slope = &b->slopes[i];
        for (size_t side = 0; side < 2 && pfaff__arity(b->tape->code[i].op) && b->adjoint[i] != 0; side++) {
            if (slope->from[side] >= b->tape->fixed && slope->by[side] != 0)
                b->adjoint[slope->from[side]] += b->adjoint[i] * slope->by[side];
        }
    }
    return count;
}
