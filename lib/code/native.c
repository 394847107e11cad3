/* Instruction selection: scalar AVX, with fused multiply-adds and one call for a sine and its cosine. */
#define _GNU_SOURCE /* NOLINT: sincos */
#include "code/native.h"
#include "code/registers.h"
#include "expr/arithmetic.h"
#include <string.h>

/* Beyond the tape's own: a*b + c with signs, both of sine (here) and cosine (slot b) or the reverse, nothing.
 */
enum { OP_FUSED = OP_COUNT, OP_SINCOS, OP_COSSIN, OP_SKIP };
enum { SPARE = PFAFF__SPARE_REGISTER };

typedef struct {
    uint8_t op, signs, arity;
    uint32_t operand[3];
    uint32_t next_use[3];  /* of each operand, after this instruction */
    uint32_t first_output; /* that takes this value; the others are linked through next_output */
} instruction;

typedef struct {
    const pfaff__tape *tape;
    instruction *code;
    uint32_t *next_output;
    pfaff__x86 x;
    pfaff__registers r;
} emitter;

/* A table's address and the offset of an entry go into the code. */
static unsigned operands_read(unsigned op)
{
    return op == OP_SHIFT || op == OP_PIECE ? 2 : op > OP_SELECT ? 1 : pfaff__arity(op);
}

static void read_tape(emitter *e, uint32_t *readers)
{
    const pfaff__tape *tape = e->tape;
    for (size_t i = 0; i < tape->length; i++) {
        pfaff__cell cell = tape->code[i];
        instruction *in = &e->code[i];
        *in = (instruction){.op = OP_SKIP, .first_output = PFAFF__NONE};
        readers[i] = 0;
        if (i < tape->fixed || cell.op == OP_VARIABLE)
            continue;
        in->op = (uint8_t)cell.op;
        in->arity = (uint8_t)operands_read(cell.op);
        for (unsigned k = 0; k < in->arity; k++)
            readers[in->operand[k] = pfaff__operand(cell, k)]++;
    }
    for (size_t j = 0; j < tape->outputs; j++) {
        instruction *in = &e->code[tape->output[j]];
        e->next_output[j] = in->first_output;
        in->first_output = (uint32_t)j;
        readers[tape->output[j]]++;
    }
}

static void skip(instruction *in)
{
    in->op = OP_SKIP;
    in->arity = 0;
}

static void fuse_products(emitter *e, const uint32_t *readers)
{
    for (size_t i = e->tape->fixed; i < e->tape->length; i++) {
        instruction *in = &e->code[i];
        if (in->op != OP_ADD && in->op != OP_SUB)
            continue;
        bool can[2];
        for (unsigned k = 0; k < 2; k++)
            can[k] = e->code[in->operand[k]].op == OP_MUL && readers[in->operand[k]] == 1;
        if (!can[0] && !can[1])
            continue;
        unsigned k = can[0] && can[1] ? in->operand[1] > in->operand[0] : can[1];
        instruction *product = &e->code[in->operand[k]];
        in->signs = in->op == OP_ADD ? 0 : k == 0 ? X86_MINUS_ADDEND : X86_MINUS_PRODUCT;
        in->operand[2] = in->operand[1 - k];
        in->operand[0] = product->operand[0];
        in->operand[1] = product->operand[1];
        in->op = OP_FUSED;
        in->arity = 3;
        skip(product);
    }
}

static void pair_sines(emitter *e, uint32_t *earlier)
{
    memset(earlier, 0xFF, e->tape->length * sizeof *earlier);
    for (size_t i = e->tape->fixed; i < e->tape->length; i++) {
        instruction *in = &e->code[i];
        if (in->op != OP_SIN && in->op != OP_COS)
            continue;
        if (earlier[in->operand[0]] == PFAFF__NONE) {
            earlier[in->operand[0]] = (uint32_t)i;
            continue;
        }
        instruction *first = &e->code[earlier[in->operand[0]]];
        first->op = first->op == OP_SIN ? OP_SINCOS : OP_COSSIN;
        first->operand[1] = (uint32_t)i;
        skip(in);
    }
}

static void find_next_uses(emitter *e)
{
    for (size_t i = e->tape->length; i-- > e->tape->fixed;) {
        instruction *in = &e->code[i];
        for (unsigned k = 0; k < in->arity; k++)
            in->next_use[k] = e->r.value[in->operand[k]].next_use;
        for (unsigned k = 0; k < in->arity; k++)
            e->r.value[in->operand[k]].next_use = (uint32_t)i;
    }
}

static void move(emitter *e, unsigned to, pfaff__x86_operand from)
{
    if (from.base != X86_REGISTER || from.index != to)
        pfaff__x86_vex(&e->x, from.base == X86_REGISTER ? X86_MOVE : X86_LOAD, to, 0, from);
}

static pfaff__x86_operand constant(unsigned index)
{
    return (pfaff__x86_operand){X86_POOL, index};
}

static void store_outputs(emitter *e, uint32_t value)
{
    uint32_t first = e->code[value].first_output;
    if (first != PFAFF__NONE) {
        pfaff__x86_operand from = pfaff__registers_find(&e->r, value);
        unsigned number = from.base == X86_REGISTER ? from.index : SPARE;
        move(e, number, from);
        for (uint32_t j = first; j != PFAFF__NONE; j = e->next_output[j])
            pfaff__x86_vex(&e->x, X86_STORE, number, 0, (pfaff__x86_operand){X86_OUT, j});
    }
    e->r.locked = 0;
    pfaff__registers_retire(&e->r, value);
}

static void pass_uses(emitter *e, const instruction *in)
{
    for (unsigned k = 0; k < in->arity; k++)
        e->r.value[in->operand[k]].next_use = in->next_use[k];
}

static bool dies_in_register(const emitter *e, uint32_t value)
{
    return e->r.value[value].in_register >= 0 && e->r.value[value].next_use == PFAFF__NONE;
}

static bool in_register(const emitter *e, uint32_t value)
{
    return e->r.value[value].in_register >= 0;
}

static void compare(emitter *e, unsigned to, unsigned first, pfaff__x86_operand last, unsigned predicate)
{
    pfaff__x86_vex(&e->x, X86_COMPARE, to, first, last);
    pfaff__x86_byte(&e->x, predicate);
}

static unsigned emit_arithmetic(emitter *e, const instruction *in)
{
    static const unsigned opcodes[] = {X86_ADD, X86_SUB, X86_MUL, X86_DIV};
    uint32_t a = in->operand[0], b = in->operand[1];
    bool swap = (in->op == OP_ADD || in->op == OP_MUL) && !in_register(e, a);
    pfaff__x86_operand last = pfaff__registers_find(&e->r, swap ? a : b);
    unsigned first = pfaff__registers_load(&e->r, swap ? b : a);
    pass_uses(e, in);
    unsigned to = dies_in_register(e, swap ? b : a) ? first : pfaff__registers_take(&e->r);
    pfaff__x86_vex(&e->x, opcodes[in->op - OP_ADD], to, first, last);
    return to;
}

static unsigned emit_fused(emitter *e, const instruction *in)
{
    bool swap = !in_register(e, in->operand[0]);
    uint32_t a = in->operand[swap], b = in->operand[!swap], c = in->operand[2];
    pfaff__x86_operand factor = pfaff__registers_find(&e->r, b), addend = pfaff__registers_find(&e->r, c);
    unsigned first = pfaff__registers_load(&e->r, a);
    pass_uses(e, in);
    if (addend.base == X86_REGISTER && dies_in_register(e, c)) {
        pfaff__x86_vex(&e->x, X86_FMA_231 + in->signs, addend.index, first, factor);
        return addend.index;
    }
    if (factor.base == X86_REGISTER && (dies_in_register(e, a) || dies_in_register(e, b))) {
        unsigned to = dies_in_register(e, a) ? first : factor.index;
        pfaff__x86_vex(&e->x, X86_FMA_213 + in->signs, to, to == first ? factor.index : first, addend);
        return to;
    }
    unsigned to = pfaff__registers_take(&e->r);
    move(e, to, addend);
    pfaff__x86_vex(&e->x, X86_FMA_231 + in->signs, to, first, factor);
    return to;
}

/* Sets every bit of `to`, which makes a NaN, if a or b is one. */
static void keep_nan(emitter *e, unsigned to, unsigned a, unsigned b)
{
    compare(e, SPARE, a, pfaff__xmm(b), X86_IF_UNORDERED);
    pfaff__x86_vex(&e->x, X86_OR, to, to, pfaff__xmm(SPARE));
}

static void emit_sign(emitter *e, unsigned to, unsigned a)
{
    pfaff__x86_vex(&e->x, X86_AND, to, a, constant(X86_SIGN_BIT));
    pfaff__x86_vex(&e->x, X86_OR, to, to, constant(X86_ONE));
    compare(e, SPARE, a, constant(X86_ZERO), X86_IF_UNEQUAL);
    pfaff__x86_vex(&e->x, X86_AND, to, to, pfaff__xmm(SPARE));
    keep_nan(e, to, a, a);
}

static void emit_entry(emitter *e, unsigned to, unsigned index, pfaff__cell cell)
{
    const double *entries = (const double *)pfaff__spline_of(e->tape->code[cell.b].value)->piece;
    pfaff__x86_load_entry(&e->x, to, entries + (size_t)e->tape->code[cell.c].value, index);
}

/* The rarer operations, on registers only. */
static unsigned emit_other(emitter *e, const instruction *in)
{
    unsigned from[3] = {0};
    for (unsigned k = 0; k < in->arity; k++)
        from[k] = pfaff__registers_load(&e->r, in->operand[k]);
    pass_uses(e, in);
    unsigned to = pfaff__registers_take(&e->r), a = from[0];
    switch (in->op) {
    case OP_NEG:
        pfaff__x86_vex(&e->x, X86_XOR, to, a, constant(X86_SIGN_BIT));
        break;
    case OP_ABS:
        pfaff__x86_vex(&e->x, X86_AND, to, a, constant(X86_OTHER_BITS));
        break;
    case OP_SIGN:
        emit_sign(e, to, a);
        break;
    case OP_SQRT:
        pfaff__x86_vex(&e->x, X86_SQRT, to, a, pfaff__xmm(a));
        break;
    case OP_MIN:
    case OP_MAX:
        pfaff__x86_vex(&e->x, in->op == OP_MIN ? X86_MIN : X86_MAX, to, a, pfaff__xmm(from[1]));
        keep_nan(e, to, a, from[1]);
        break;
    case OP_SELECT:
        compare(e, SPARE, a, constant(X86_ZERO), X86_IF_UNEQUAL);
        pfaff__x86_vex(&e->x, X86_BLEND, to, from[2], pfaff__xmm(from[1]));
        pfaff__x86_byte(&e->x, SPARE << 4);
        break;
    case OP_FENCE: /* all bits set make a NaN */
        compare(e, to, a, constant(X86_ZERO), X86_IF_EQUAL);
        break;
    case OP_ENTRY:
        emit_entry(e, to, a, e->tape->code[in - e->code]);
        break;
    default:
        compare(e, to, a, pfaff__xmm(from[1]), in->op == OP_LESS ? X86_IF_LESS : X86_IF_AT_MOST);
        pfaff__x86_vex(&e->x, X86_AND, to, to, constant(X86_ONE));
    }
    return to;
}

static uintptr_t function_of(unsigned op)
{
    double (*const functions[])(double) = {sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, exp, log};
    if (op == OP_POW || op == OP_ATAN2)
        return op == OP_POW ? (uintptr_t)pow : (uintptr_t)pfaff__atan2;
    if (op == OP_SHIFT || op == OP_PIECE)
        return op == OP_SHIFT ? (uintptr_t)pfaff__spline_shift : (uintptr_t)pfaff__spline_piece;
    return op <= OP_LOG ? (uintptr_t)functions[op - OP_SIN] : (uintptr_t)sincos;
}

static void emit_call(emitter *e, uint32_t i)
{
    const instruction *in = &e->code[i];
    pass_uses(e, in);
    pfaff__registers_save(&e->r);
    if (in->arity == 2)
        move(e, SPARE, pfaff__registers_find(&e->r, in->operand[1]));
    move(e, 0, pfaff__registers_find(&e->r, in->operand[0]));
    if (in->arity == 2)
        move(e, 1, pfaff__xmm(SPARE));
    pfaff__registers_forget(&e->r);
    if (in->op < OP_SINCOS) {
        pfaff__x86_call(&e->x, function_of(in->op));
        pfaff__registers_bind(&e->r, i, 0);
        return;
    }
    uint32_t own = pfaff__registers_slot(&e->r, i), other = pfaff__registers_slot(&e->r, in->operand[1]);
    pfaff__x86_pass_slots(&e->x, in->op == OP_SINCOS ? own : other, in->op == OP_SINCOS ? other : own);
    pfaff__x86_call(&e->x, function_of(in->op));
    store_outputs(e, in->operand[1]);
}

static void emit(emitter *e, uint32_t i)
{
    const instruction *in = &e->code[i];
    if (pfaff__is_call(in->op) || in->op >= OP_SINCOS)
        emit_call(e, i);
    else if (in->op == OP_FUSED)
        pfaff__registers_bind(&e->r, i, emit_fused(e, in));
    else if (in->op >= OP_ADD && in->op <= OP_DIV)
        pfaff__registers_bind(&e->r, i, emit_arithmetic(e, in));
    else
        pfaff__registers_bind(&e->r, i, emit_other(e, in));
    for (unsigned k = 0; k < in->arity; k++)
        pfaff__registers_retire(&e->r, in->operand[k]);
    store_outputs(e, i);
}

pfaff__native pfaff__native_compile(pfaff__job *job, const pfaff__tape *tape)
{
    pfaff__heap *heap = &job->scratch;
    emitter e = {.tape = tape, .x = {.heap = heap}};
    e.code = pfaff__take_raw(heap, tape->length, sizeof *e.code);
    e.next_output = pfaff__take_raw(heap, tape->outputs, sizeof *e.next_output);
    uint32_t *by_slot = pfaff__take_raw(heap, tape->length, sizeof *by_slot);
    pfaff__registers_init(&e.r, &e.x, tape);
    read_tape(&e, by_slot);
    fuse_products(&e, by_slot);
    pair_sines(&e, by_slot);
    find_next_uses(&e);

    pfaff__x86_begin(&e.x);
    for (uint32_t i = 0; i < tape->length; i++) {
        if (i < tape->fixed || tape->code[i].op == OP_VARIABLE)
            store_outputs(&e, i);
        else if (e.code[i].op != OP_SKIP)
            emit(&e, i);
    }
    pfaff__x86_end(&e.x);

    pfaff__native native = pfaff__native_install(e.x.bytes.at, e.x.bytes.count, X86_ENTRY);
    void *scratch[] = {e.code, e.next_output, by_slot, e.r.value, e.r.free_slots.at, e.x.bytes.at};
    for (size_t i = 0; i < sizeof scratch / sizeof *scratch; i++)
        pfaff__give_back(heap, scratch[i]);
    return native;
}
