/* Instruction selection: fused multiply-adds, one reduction for a sine and its cosine, and no branches. */
#include "code/program.h"
#include <math.h>
#include <string.h>

typedef struct {
    pfaff__program_text p;
    const pfaff__tape *tape;
    pfaff__target target;
    uint32_t *value;  /* by slot: its instruction, or PFAFF__NONE while it has none */
    uint32_t *sine;   /* by slot: the instruction of its sine, or 0 */
    uint8_t *readers; /* by slot, counted up to 2 */
} lowering;

/* Leaves, and for the moving part all that is fixed, only become instructions once they are read. */
static uint32_t value_of(lowering *l, uint32_t slot)
{
    pfaff__cell cell = l->tape->code[slot];
    if (l->value[slot] != PFAFF__NONE)
        return l->value[slot];
    if (pfaff__is_literal(cell.op))
        return l->value[slot] = pfaff__constant(&l->p, cell.value);
    pfaff__instruction leaf = {.detail = X86_WORK, .index = slot};
    if (cell.op == OP_VARIABLE)
        leaf = (pfaff__instruction){.detail = cell.a == PFAFF__IN_Y ? X86_Y : X86_SETTING, .index = cell.b};
    return l->value[slot] = pfaff__instruct(&l->p, leaf);
}

static uint32_t choose(lowering *l, unsigned predicate, uint32_t a, uint32_t b, uint32_t then,
                       uint32_t otherwise)
{
    return pfaff__instruct(
        &l->p, (pfaff__instruction){DO_CHOOSE, (uint8_t)predicate, 4, .operand = {a, b, then, otherwise}});
}

static bool is_lone_product(const lowering *l, uint32_t slot, uint32_t value)
{
    return l->p.code.at[value].action == DO_MUL && l->readers[slot] == 1;
}

/* A product that is fused is left unread, and the schedule drops it. */
static uint32_t lower_sum(lowering *l, pfaff__cell cell, uint32_t a, uint32_t b)
{
    bool first = is_lone_product(l, cell.a, a), second = is_lone_product(l, cell.b, b);
    if (!first && !second)
        return pfaff__binary(&l->p, cell.op == OP_ADD ? DO_ADD : DO_SUB, a, b);
    second = second && (!first || b > a);
    const uint32_t *factor = l->p.code.at[second ? b : a].operand;
    unsigned signs = cell.op == OP_ADD ? 0 : second ? X86_MINUS_PRODUCT : X86_MINUS_ADDEND;
    return pfaff__fused(&l->p, signs, factor[0], factor[1], second ? a : b);
}

static uint32_t lower_select(lowering *l, uint32_t condition, uint32_t then, uint32_t otherwise)
{
    pfaff__instruction test = l->p.code.at[condition];
    if (test.action != DO_CHOOSE || test.operand[2] != CONSTANT_ONE || test.operand[3] != CONSTANT_ZERO)
        return choose(l, X86_IF_UNEQUAL, condition, CONSTANT_ZERO, then, otherwise);
    uint32_t a = test.operand[0], b = test.operand[1];
    if (test.detail == X86_IF_LESS && ((then == a && otherwise == b) || (then == b && otherwise == a)))
        return pfaff__binary(&l->p, then == a ? DO_MIN : DO_MAX, then, otherwise);
    return choose(l, test.detail, a, b, then, otherwise);
}

/* Only the sign of a zero can differ. */
static uint32_t lower_negation(lowering *l, uint32_t slot, uint32_t a)
{
    pfaff__instruction in = l->p.code.at[a];
    if (l->readers[slot] == 1 && in.action == DO_SUB)
        return pfaff__binary(&l->p, DO_SUB, in.operand[1], in.operand[0]);
    if (l->readers[slot] == 1 && in.action == DO_FUSED)
        return pfaff__fused(&l->p, in.detail ^ (X86_MINUS_PRODUCT | X86_MINUS_ADDEND), in.operand[0],
                            in.operand[1], in.operand[2]);
    return pfaff__binary(&l->p, DO_XOR, a, CONSTANT_SIGN_BIT);
}

static uint32_t lower_operation(lowering *l, uint32_t slot)
{
    pfaff__cell cell = l->tape->code[slot];
    pfaff__program_text *p = &l->p;
    uint32_t a = value_of(l, cell.a), b = value_of(l, cell.b), c = value_of(l, cell.c);
    /* clang-format off */
    switch (cell.op) {
    case OP_NEG: return lower_negation(l, cell.a, a);
    case OP_ABS: return pfaff__binary(p, DO_AND, a, CONSTANT_OTHER_BITS);
    case OP_SQRT: return pfaff__instruct(p, (pfaff__instruction){DO_SQRT, 0, 1, .operand = {a}});
    case OP_ADD: case OP_SUB: return lower_sum(l, cell, a, b);
    case OP_MUL: return pfaff__binary(p, DO_MUL, a, b);
    case OP_DIV: return pfaff__binary(p, DO_DIV, a, b);
    case OP_LESS: return choose(l, X86_IF_LESS, a, b, CONSTANT_ONE, CONSTANT_ZERO);
    case OP_AT_MOST: return choose(l, X86_IF_AT_MOST, a, b, CONSTANT_ONE, CONSTANT_ZERO);
    case OP_SELECT: return lower_select(l, a, b, c);
    case OP_FENCE: return lower_select(l, a, CONSTANT_ZERO, CONSTANT_NAN);
    case OP_SIGN:
        return choose(l, X86_IF_LESS, CONSTANT_ZERO, a, CONSTANT_ONE,
                      choose(l, X86_IF_LESS, a, CONSTANT_ZERO, CONSTANT_MINUS_ONE, a));
    case OP_MIN: case OP_MAX:
        return choose(l, X86_IF_UNORDERED, a, a, a, pfaff__binary(p, cell.op == OP_MIN ? DO_MIN : DO_MAX, a, b));
    case OP_SIN: case OP_COS:
        l->sine[cell.a] = l->sine[cell.a] ? l->sine[cell.a] : pfaff__sine_and_cosine(p, a);
        return l->sine[cell.a] + (cell.op == OP_COS);
    default: break;
    }
    /* clang-format on */
    if (cell.op == OP_ENTRY && l->target.lanes == 1)
        return pfaff__instruct(p, (pfaff__instruction){DO_ENTRY, 0, 1, slot, {a}});
    return pfaff__instruct(p, (pfaff__instruction){DO_CALL, (uint8_t)cell.op, (uint8_t)pfaff__arity(cell.op),
                                                   .operand = {a, b, c}});
}

static void store(lowering *l, uint32_t slot, pfaff__x86_base base, uint32_t index)
{
    uint32_t value = value_of(l, slot);
    pfaff__instruct(&l->p, (pfaff__instruction){DO_STORE, (uint8_t)base, 1, index, {value}});
}

static void count_readers(const lowering *l, size_t from, size_t to, uint8_t *readers)
{
    for (size_t i = from; i < to; i++) {
        pfaff__cell cell = l->tape->code[i];
        for (unsigned k = 0; k < pfaff__arity(cell.op); k++)
            readers[pfaff__operand(cell, k)] += readers[pfaff__operand(cell, k)] < 2;
    }
    for (size_t j = 0; j < l->tape->outputs; j++)
        readers[l->tape->output[j]] = 2;
}

/* Only what the moving part reads is kept. */
static void lower_fixed_part(lowering *l)
{
    uint8_t *is_kept = memset(pfaff__take_raw(l->p.heap, l->tape->length, 1), 0, l->tape->length);
    count_readers(l, l->tape->fixed, l->tape->length, is_kept);
    for (uint32_t i = 0; i < l->tape->fixed; i++) {
        if (pfaff__arity(l->tape->code[i].op) == 0)
            continue;
        l->readers[i] = is_kept[i] ? 2 : l->readers[i];
        l->value[i] = lower_operation(l, i);
        if (is_kept[i])
            store(l, i, X86_WORK, i);
    }
    pfaff__give_back(l->p.heap, is_kept);
}

/* An output is stored as soon as it is known, which frees its register. */
static void lower_moving_part(lowering *l)
{
    const pfaff__tape *tape = l->tape;
    uint32_t *first = pfaff__take_raw(l->p.heap, tape->length + tape->outputs, sizeof *first),
             *next = first + tape->length;
    memset(first, 0xFF, tape->length * sizeof *first);
    for (uint32_t j = 0; j < tape->outputs; j++) {
        next[j] = first[tape->output[j]];
        first[tape->output[j]] = j;
    }
    for (uint32_t i = 0; i < tape->length; i++) {
        if (i >= tape->fixed && pfaff__arity(tape->code[i].op) > 0)
            l->value[i] = lower_operation(l, i);
        for (uint32_t j = first[i]; j != PFAFF__NONE; j = next[j])
            store(l, i, X86_OUT, tape->place ? tape->place[j] : j);
    }
    pfaff__give_back(l->p.heap, first);
}

pfaff__program_text pfaff__lower(pfaff__heap *heap, const pfaff__tape *tape, pfaff__target target)
{
    lowering l = {.p = {.heap = heap}, .tape = tape, .target = target};
    double constants[] = {0, 1, -1, NAN, -0.0, 0};
    memcpy(&constants[CONSTANT_OTHER_BITS], &(int64_t){INT64_MAX}, sizeof(double));
    PFAFF__RESERVE(heap, l.p.code, tape->length + tape->outputs + tape->length / 8 + 64);
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        pfaff__constant(&l.p, constants[i]);
    l.value = pfaff__take_raw(heap, tape->length, 2 * sizeof *l.value + 1);
    l.sine = l.value + tape->length;
    l.readers = (uint8_t *)(l.sine + tape->length);
    memset(l.value, 0xFF, tape->length * sizeof *l.value);
    memset(l.sine, 0, tape->length * (sizeof *l.sine + 1));
    count_readers(&l, 0, tape->length, l.readers);
    if (target.is_fixed_part)
        lower_fixed_part(&l);
    else
        lower_moving_part(&l);
    pfaff__give_back(heap, l.value);
    return l.p;
}
