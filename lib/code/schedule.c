/* The order of instructions. A tape finishes one chain of operations before it begins the next, and long chains
 * fill the processor's queues with work that must wait. So each instruction is given the cycle in which a
 * machine with a longer view would start it, and they are sorted by that. */
#include "code/program.h"
#include <string.h>

/* The view is short, since whatever is started early holds a register. */
enum { ISSUED = 3, VIEW = 64 };

static uint32_t latency_of(unsigned action)
{
    static const uint8_t cycles[] = {
        [DO_ADD] = 3,    [DO_SUB] = 3,    [DO_MUL] = 3,  [DO_DIV] = 13,  [DO_MIN] = 2,
        [DO_MAX] = 2,    [DO_AND] = 1,    [DO_XOR] = 1,  [DO_SQRT] = 20, [DO_FUSED] = 4,
        [DO_CHOOSE] = 4, [DO_ENTRY] = 10, [DO_CALL] = 1, [DO_STORE] = 0};
    return cycles[action];
}

/* Leaves 1 for each instruction that a store depends on, and else 0. */
static size_t mark_needed(const pfaff__program_text *p, uint32_t *marks)
{
    size_t count = 0;
    memset(marks, 0, p->code.count * sizeof *marks);
    for (size_t i = p->code.count; i-- > 0;) {
        const pfaff__instruction *in = &p->code.at[i];
        marks[i] = in->action == DO_STORE || (marks[i] && in->action != DO_NOTHING);
        for (unsigned k = 0; k < in->arity && marks[i]; k++)
            marks[in->operand[k]] = 1;
        count += marks[i];
    }
    return count;
}

pfaff__nodes pfaff__schedule(const pfaff__program_text *p)
{
    uint32_t *cycle = pfaff__take_raw(p->heap, p->code.count, sizeof *cycle), earliest = 1;
    pfaff__nodes order = {.count = mark_needed(p, cycle)}, started = {0}; /* how many in each cycle */
    order.at = pfaff__take_raw(p->heap, order.count, sizeof *order.at);
    for (size_t i = 0, seen = 0; i < p->code.count; i++) {
        const pfaff__instruction *in = &p->code.at[i];
        if (!cycle[i])
            continue;
        if (seen >= VIEW && order.at[seen - VIEW] > earliest)
            earliest = order.at[seen - VIEW];
        uint32_t at =
            in->action == DO_CALL ? (uint32_t)started.count + 1 : earliest; /* a call costs every register */
        for (unsigned k = 0; k < in->arity; k++) {
            uint32_t ready = cycle[in->operand[k]] + latency_of(p->code.at[in->operand[k]].action);
            at = ready > at ? ready : at;
        }
        while (at < started.count && started.at[at] >= ISSUED && in->action != DO_STORE)
            at++;
        while (started.count <= at)
            PFAFF__PUSH(p->heap, started, 0);
        started.at[at]++;
        cycle[i] = order.at[seen++] = at;
        earliest = in->action == DO_CALL ? at : earliest;
    }
    for (size_t at = 1; at < started.count; at++)
        started.at[at] += started.at[at - 1];
    for (size_t i = p->code.count; i-- > 0 && started.at;) {
        if (cycle[i])
            order.at[--started.at[cycle[i]]] = (uint32_t)i;
    }
    pfaff__give_back(p->heap, started.at);
    pfaff__give_back(p->heap, cycle);
    return order;
}
