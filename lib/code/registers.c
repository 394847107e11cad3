#include "code/registers.h"

void pfaff__registers_init(pfaff__registers *r, pfaff__x86 *x, const pfaff__tape *tape)
{
    *r = (pfaff__registers){.x = x, .next_slot = (uint32_t)tape->fixed};
    r->value = pfaff__take_raw(x->heap, tape->length, sizeof *r->value);
    for (unsigned k = 0; k < PFAFF__REGISTERS; k++)
        r->holds[k] = PFAFF__NONE;
    for (size_t i = 0; i < tape->length; i++) {
        pfaff__cell cell = tape->code[i];
        pfaff__residence *v = &r->value[i];
        *v = (pfaff__residence){.next_use = PFAFF__NONE, .in_register = -1};
        v->in_memory = i < tape->fixed || cell.op == OP_VARIABLE;
        if (i < tape->fixed)
            v->home = (pfaff__x86_operand){X86_WORK, (uint32_t)i};
        else if (cell.op == OP_VARIABLE)
            v->home = (pfaff__x86_operand){cell.a == PFAFF__IN_Y ? X86_Y : X86_SETTING, cell.b};
    }
}

uint32_t pfaff__registers_slot(pfaff__registers *r, uint32_t value)
{
    pfaff__residence *v = &r->value[value];
    uint32_t slot = r->free_slots.count ? r->free_slots.at[--r->free_slots.count] : r->next_slot++;
    v->home = (pfaff__x86_operand){X86_WORK, slot};
    v->in_memory = v->spilled = true;
    return slot;
}

static void store(pfaff__registers *r, unsigned number)
{
    uint32_t value = r->holds[number];
    if (value == PFAFF__NONE || r->value[value].in_memory || r->value[value].next_use == PFAFF__NONE)
        return;
    pfaff__registers_slot(r, value);
    pfaff__x86_vex(r->x, X86_STORE, number, 0, r->value[value].home);
}

static void vacate(pfaff__registers *r, unsigned number)
{
    if (r->holds[number] != PFAFF__NONE)
        r->value[r->holds[number]].in_register = -1;
    r->holds[number] = PFAFF__NONE;
}

unsigned pfaff__registers_take(pfaff__registers *r)
{
    unsigned best = 0;
    uint32_t latest = 0;
    for (unsigned k = 0; k < PFAFF__REGISTERS; k++) {
        if (r->locked >> k & 1)
            continue;
        if (r->holds[k] == PFAFF__NONE)
            return k;
        if (r->value[r->holds[k]].next_use >= latest) {
            latest = r->value[r->holds[k]].next_use;
            best = k;
        }
    }
    store(r, best);
    vacate(r, best);
    return best;
}

pfaff__x86_operand pfaff__registers_find(pfaff__registers *r, uint32_t value)
{
    const pfaff__residence *v = &r->value[value];
    if (v->in_register < 0)
        return v->home;
    r->locked |= 1U << v->in_register;
    return pfaff__xmm((unsigned)v->in_register);
}

unsigned pfaff__registers_load(pfaff__registers *r, uint32_t value)
{
    if (r->value[value].in_register < 0) {
        unsigned number = pfaff__registers_take(r);
        pfaff__x86_vex(r->x, X86_LOAD, number, 0, r->value[value].home);
        r->holds[number] = value;
        r->value[value].in_register = (int8_t)number;
    }
    return pfaff__registers_find(r, value).index;
}

void pfaff__registers_bind(pfaff__registers *r, uint32_t value, unsigned number)
{
    vacate(r, number);
    r->holds[number] = value;
    r->value[value].in_register = (int8_t)number;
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
        PFAFF__PUSH(r->x->heap, r->free_slots, v->home.index);
    v->spilled = false;
}

void pfaff__registers_save(pfaff__registers *r)
{
    for (unsigned k = 0; k < PFAFF__REGISTERS; k++)
        store(r, k);
}

void pfaff__registers_forget(pfaff__registers *r)
{
    for (unsigned k = 0; k < PFAFF__REGISTERS; k++)
        vacate(r, k);
    r->locked = 0;
}
