#include "code/registers.h"

void pfaff__registers_init(pfaff__registers *r, pfaff__x86 *x, const pfaff__program_text *p, size_t first_slot)
{
    uint32_t usable = (x->has_avx512 ? UINT32_MAX : UINT16_MAX) & ~(1U << X86_SPARE);
    *r = (pfaff__registers){.x = x, .usable = usable, .vacant = usable, .next_slot = (uint32_t)first_slot};
    r->value = pfaff__take_raw(x->heap, p->code.count, sizeof *r->value);
    for (size_t i = 0; i < p->code.count; i++) {
        const pfaff__instruction *in = &p->code.at[i];
        r->value[i] =
            (pfaff__residence){PFAFF__NONE, -1, in->action == DO_NOTHING, false, in->detail, in->index};
    }
}

static pfaff__x86_operand home_of(const pfaff__residence *v)
{
    return (pfaff__x86_operand){(pfaff__x86_base)v->base, v->index};
}

pfaff__x86_operand pfaff__registers_slot(pfaff__registers *r, uint32_t value)
{
    pfaff__residence *v = &r->value[value];
    v->base = X86_WORK;
    v->index = r->free_slots.count ? r->free_slots.at[--r->free_slots.count] : r->next_slot++;
    v->in_memory = v->spilled = true;
    return home_of(v);
}

static void vacate(pfaff__registers *r, unsigned number)
{
    if (!(r->vacant >> number & 1))
        r->value[r->holds[number]].in_register = -1;
    r->vacant |= 1U << number;
}

static void spill(pfaff__registers *r, unsigned number)
{
    const pfaff__residence *v = &r->value[r->holds[number]];
    if (!v->in_memory && v->next_use != PFAFF__NONE)
        pfaff__x86_vector(r->x, X86_STORE, number, 0, pfaff__registers_slot(r, r->holds[number]));
    vacate(r, number);
}

unsigned pfaff__registers_take(pfaff__registers *r)
{
    if (r->vacant & ~r->locked)
        return (unsigned)__builtin_ctz(r->vacant & ~r->locked);
    unsigned best = 0;
    uint32_t latest = 0;
    for (uint32_t left = r->usable & ~r->locked; left; left &= left - 1) {
        unsigned k = (unsigned)__builtin_ctz(left);
        uint32_t next = r->value[r->holds[k]].next_use;
        best = next >= latest ? k : best;
        latest = next >= latest ? next : latest;
    }
    spill(r, best);
    return best;
}

pfaff__x86_operand pfaff__registers_find(pfaff__registers *r, uint32_t value)
{
    const pfaff__residence *v = &r->value[value];
    if (v->in_register < 0)
        return home_of(v);
    r->locked |= 1U << v->in_register;
    return pfaff__xmm((unsigned)v->in_register);
}

static void occupy(pfaff__registers *r, uint32_t value, unsigned number)
{
    r->holds[number] = value;
    r->vacant &= ~(1U << number);
    r->value[value].in_register = (int8_t)number;
}

unsigned pfaff__registers_load(pfaff__registers *r, uint32_t value)
{
    if (r->value[value].in_register < 0) {
        unsigned number = pfaff__registers_take(r);
        pfaff__x86_vector(r->x, X86_LOAD, number, 0, home_of(&r->value[value]));
        occupy(r, value, number);
    }
    return pfaff__registers_find(r, value).index;
}

void pfaff__registers_bind(pfaff__registers *r, uint32_t value, unsigned number)
{
    vacate(r, number);
    occupy(r, value, number);
    r->locked = 0;
}

void pfaff__registers_retire(pfaff__registers *r, uint32_t value)
{
    pfaff__residence *v = &r->value[value];
    if (v->next_use != PFAFF__NONE)
        return;
    if (v->in_register >= 0)
        vacate(r, (unsigned)v->in_register);
    if (v->spilled)
        PFAFF__PUSH(r->x->heap, r->free_slots, v->index);
    v->spilled = false;
}

void pfaff__registers_save(pfaff__registers *r)
{
    for (uint32_t left = r->usable & ~r->vacant; left; left &= left - 1)
        spill(r, (unsigned)__builtin_ctz(left));
}
