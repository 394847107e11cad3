#include "code/tape.h"
#include "code/expand.h"

/* A call costs every register, so calls go first, before there is much to lose. */
static void schedule(pfaff__graph *g, const pfaff__node *roots, size_t count, pfaff__nodes *order)
{
    pfaff__nodes goals = {0};
    pfaff__walk(g, roots, count, 0, NULL, order);
    for (size_t i = 0; i < order->count; i++) {
        if (pfaff__is_call(pfaff__cell_of(g, order->at[i]).op))
            PFAFF__PUSH(g->heap, goals, order->at[i]);
    }
    if (goals.count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        PFAFF__PUSH(g->heap, goals, roots[i]);
    pfaff__walk(g, goals.at, goals.count, 0, NULL, order);
    pfaff__give_back(g->heap, goals.at);
}

static pfaff__cell translate(pfaff__cell cell, const pfaff__layout *layout, const uint32_t *slot)
{
    unsigned arity = pfaff__arity(cell.op);
    if (cell.op == OP_VARIABLE) {
        cell.b += layout->offset[cell.a];
        cell.a = cell.a <= VAR_STATE ? PFAFF__IN_Y : PFAFF__IN_SETTING;
    } else if (arity > 0) {
        cell.a = slot[cell.a];
        cell.b = arity > 1 ? slot[cell.b] : cell.a;
        cell.c = arity > 2 ? slot[cell.c] : cell.a;
    }
    return cell;
}

pfaff__tape pfaff__tape_record(pfaff__graph *g, pfaff__heap *heap, const pfaff__layout *layout,
                               const pfaff__node *roots, size_t count)
{
    pfaff__nodes *order = &g->order;
    schedule(g, roots, count, order);
    pfaff__node *expanded = pfaff__expand_tables(g, roots, count);
    bool has_tables = expanded;
    if (has_tables)
        schedule(g, roots = expanded, count, order);
    pfaff__cell *code = PFAFF__NEW(heap, pfaff__cell, order->count);
    uint32_t *output = PFAFF__NEW(heap, uint32_t, count);
    uint32_t *slot = pfaff__take_raw(g->heap, g->cells.count, sizeof *slot);
    size_t fixed = 0;
    for (size_t i = 0; i < order->count; i++)
        fixed += pfaff__is_fixed(g, order->at[i]);

    size_t next_fixed = 0, next_moving = fixed;
    for (size_t i = 0; i < order->count; i++) {
        pfaff__node node = order->at[i];
        slot[node] = (uint32_t)(pfaff__is_fixed(g, node) ? next_fixed++ : next_moving++);
        code[slot[node]] = translate(pfaff__cell_of(g, node), layout, slot);
    }
    for (size_t i = 0; i < count; i++)
        output[i] = slot[roots[i]];
    pfaff__give_back(g->heap, slot);
    pfaff__give_back(g->heap, expanded);
    return (pfaff__tape){.code = code,
                         .output = output,
                         .fixed = fixed,
                         .length = order->count,
                         .outputs = count,
                         .has_tables = has_tables};
}
