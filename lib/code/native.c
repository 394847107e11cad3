/* From scheduled instructions to machine code. */
#include "code/registers.h"
#include "expr/arithmetic.h"

/* Past this, the cache of decoded instructions is too small, and short encodings beat more registers. */
enum { LONG_CODE = 8000 };

typedef struct {
    const pfaff__tape *tape;
    pfaff__program_text p;
    pfaff__x86 x;
    pfaff__registers r;
    pfaff__nodes later;       /* for each operand, backwards through the schedule: its next use after that */
    const uint32_t *next_use; /* those of the present instruction */
} emitter;

static void find_next_uses(emitter *e, const pfaff__nodes *order)
{
    PFAFF__RESERVE(e->p.heap, e->later, 4 * order->count);
    for (size_t at = order->count; at-- > 0;) {
        const pfaff__instruction *in = &e->p.code.at[order->at[at]];
        for (unsigned k = 0; k < in->arity; k++)
            e->later.at[e->later.count++] = e->r.value[in->operand[k]].next_use;
        for (unsigned k = 0; k < in->arity; k++)
            e->r.value[in->operand[k]].next_use = (uint32_t)at;
    }
}

static void pass_uses(emitter *e, const pfaff__instruction *in)
{
    for (unsigned k = 0; k < in->arity; k++)
        e->r.value[in->operand[k]].next_use = e->next_use[k];
}

static bool in_register(const emitter *e, uint32_t value)
{
    return e->r.value[value].in_register >= 0;
}

static bool dies_in_register(const emitter *e, uint32_t value)
{
    return in_register(e, value) && e->r.value[value].next_use == PFAFF__NONE;
}

/* Of two operands that commute, the one to have in a register: that which is there, or is needed again sooner.
 */
static unsigned better_first(const emitter *e, const pfaff__instruction *in)
{
    return !in_register(e, in->operand[0]) &&
           (in_register(e, in->operand[1]) || e->next_use[1] < e->next_use[0]);
}

static unsigned emit_arithmetic(emitter *e, const pfaff__instruction *in)
{
    static const unsigned opcodes[] = {X86_ADD, X86_SUB, X86_MUL, X86_DIV, X86_MIN,
                                       X86_MAX, X86_AND, X86_XOR, X86_SQRT};
    unsigned k = in->action == DO_ADD || in->action == DO_MUL ? better_first(e, in) : 0;
    uint32_t a = in->operand[k], b = in->operand[in->action == DO_SQRT ? 0 : !k];
    pfaff__registers_find(&e->r, b);
    unsigned first = pfaff__registers_load(&e->r, a);
    pfaff__x86_operand last = pfaff__registers_find(&e->r, b);
    pass_uses(e, in);
    unsigned to = dies_in_register(e, a)   ? first
                  : dies_in_register(e, b) ? last.index
                                           : pfaff__registers_take(&e->r);
    pfaff__x86_vector(&e->x, opcodes[in->action - DO_ADD], to,
                      in->action == DO_SQRT && e->x.lanes > 1 ? 0 : first, last);
    return to;
}

static unsigned emit_fused(emitter *e, const pfaff__instruction *in)
{
    unsigned k = better_first(e, in);
    uint32_t a = in->operand[k], b = in->operand[!k], c = in->operand[2];
    pfaff__registers_find(&e->r, b);
    pfaff__registers_find(&e->r, c);
    unsigned first = pfaff__registers_load(&e->r, a);
    pfaff__x86_operand factor = pfaff__registers_find(&e->r, b), addend = pfaff__registers_find(&e->r, c);
    pass_uses(e, in);
    if (dies_in_register(e, c)) {
        pfaff__x86_vector(&e->x, X86_FMA_231 + in->detail, addend.index, first, factor);
        return addend.index;
    }
    if (factor.base == X86_REGISTER && (dies_in_register(e, a) || dies_in_register(e, b))) {
        unsigned to = dies_in_register(e, a) ? first : factor.index;
        pfaff__x86_vector(&e->x, X86_FMA_213 + in->detail, to, to == first ? factor.index : first, addend);
        return to;
    }
    if (addend.base == X86_REGISTER && dies_in_register(e, a)) {
        pfaff__x86_vector(&e->x, X86_FMA_132 + in->detail, first, addend.index, factor);
        return first;
    }
    unsigned to = pfaff__registers_take(&e->r);
    pfaff__x86_vector(&e->x, addend.base == X86_REGISTER ? X86_MOVE : X86_LOAD, to, 0, addend);
    pfaff__x86_vector(&e->x, X86_FMA_231 + in->detail, to, first, factor);
    return to;
}

static unsigned emit_choice(emitter *e, const pfaff__instruction *in)
{
    for (unsigned k = 0; k < in->arity; k++)
        pfaff__registers_find(&e->r, in->operand[k]);
    unsigned first = pfaff__registers_load(&e->r, in->operand[0]),
             then = pfaff__registers_load(&e->r, in->operand[2]),
             otherwise = pfaff__registers_load(&e->r, in->operand[3]);
    pfaff__x86_compare(&e->x, in->detail, first, pfaff__registers_find(&e->r, in->operand[1]));
    pass_uses(e, in);
    unsigned to = dies_in_register(e, in->operand[3]) ? otherwise : pfaff__registers_take(&e->r);
    pfaff__x86_choose(&e->x, to, then, otherwise);
    return to;
}

static unsigned emit_entry(emitter *e, const pfaff__instruction *in)
{
    const pfaff__cell *code = e->tape->code, cell = code[in->index];
    const double *entries = (const double *)pfaff__spline_of(code[cell.b].value)->piece;
    unsigned index = pfaff__registers_load(&e->r, in->operand[0]);
    pass_uses(e, in);
    unsigned to = pfaff__registers_take(&e->r);
    pfaff__x86_load_entry(&e->x, to, entries + (size_t)code[cell.c].value, index);
    return to;
}

static void compute_lanes(double *result, const double *a, const double *b, const double *c,
                          uint32_t op_and_lanes)
{
    for (size_t lane = 0; lane < op_and_lanes >> 8; lane++)
        result[lane] = pfaff__compute(op_and_lanes & 0xFF, a[lane], b[lane], c[lane]);
}

static void emit_call(emitter *e, const pfaff__instruction *in, uint32_t value)
{
    pfaff__registers_save(&e->r);
    pfaff__x86_operand places[4] = {pfaff__registers_slot(&e->r, value)};
    for (unsigned k = 0; k < 3; k++)
        places[1 + k] = pfaff__registers_find(&e->r, in->operand[k < in->arity ? k : 0]);
    pfaff__x86_call(&e->x, (uintptr_t)compute_lanes, places, e->x.lanes << 8 | in->detail);
    pass_uses(e, in);
}

static void emit(emitter *e, uint32_t value)
{
    const pfaff__instruction *in = &e->p.code.at[value];
    e->later.count -= in->arity;
    e->next_use = e->later.at + e->later.count;
    if (in->action == DO_STORE) {
        pfaff__x86_vector(&e->x, X86_STORE, pfaff__registers_load(&e->r, in->operand[0]), 0,
                          (pfaff__x86_operand){(pfaff__x86_base)in->detail, in->index});
        pass_uses(e, in);
        pfaff__residence *v = &e->r.value[in->operand[0]];
        if (!v->in_memory) /* it need never be spilled */
            *v = (pfaff__residence){v->next_use, v->in_register, true, false, in->detail, in->index};
    } else if (in->action == DO_CALL) {
        emit_call(e, in, value);
    } else {
        pfaff__registers_bind(&e->r, value,
                              in->action == DO_FUSED    ? emit_fused(e, in)
                              : in->action == DO_CHOOSE ? emit_choice(e, in)
                              : in->action == DO_ENTRY  ? emit_entry(e, in)
                                                        : emit_arithmetic(e, in));
    }
    e->r.locked = 0;
    for (unsigned k = 0; k < in->arity; k++)
        pfaff__registers_retire(&e->r, in->operand[k]);
}

pfaff__native pfaff__native_compile(pfaff__job *job, const pfaff__tape *tape, pfaff__target target)
{
    pfaff__heap *heap = &job->scratch;
    emitter e = {.tape = tape,
                 .p = pfaff__lower(heap, tape, target),
                 .x = {.heap = heap, .lanes = target.lanes, .has_avx512 = target.has_avx512}};
    pfaff__nodes order = pfaff__schedule(&e.p);
    e.x.has_windows = target.lanes == 1 && order.count > LONG_CODE;
    e.x.has_avx512 &= !e.x.has_windows;
    pfaff__registers_init(&e.r, &e.x, &e.p, tape->fixed);
    find_next_uses(&e, &order);
    PFAFF__RESERVE(heap, e.x.bytes, 14 * order.count + 1024);
    size_t entry = pfaff__x86_begin(&e.x, e.p.constants.at, e.p.constants.count);
    for (size_t at = 0; at < order.count; at++)
        emit(&e, order.at[at]);
    pfaff__x86_end(&e.x);

    void *scratch[] = {e.p.code.at, e.p.constants.at, order.at, e.later.at, e.r.value, e.r.free_slots.at};
    for (size_t i = 0; i < sizeof scratch / sizeof *scratch; i++)
        pfaff__give_back(heap, scratch[i]);
    pfaff__native native = {0};
    if (e.r.next_slot <= pfaff__tape_work(tape))
        native = pfaff__native_install(e.x.bytes.at, e.x.bytes.count, entry);
    native.work = e.r.next_slot;
    native.operations = order.count;
    pfaff__give_back(heap, e.x.bytes.at);
    return native;
}
