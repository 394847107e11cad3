#include "expr/graph.h"
#include <string.h>

static size_t hash(pfaff__cell cell)
{
    uint64_t h = ((uint64_t)cell.a << 8 | cell.op) * 0x9e3779b97f4a7c15U;
    h = (h ^ h >> 32 ^ ((uint64_t)cell.b << 32 | cell.c)) * 0xff51afd7ed558ccdU;
    return (size_t)(h ^ h >> 32);
}

static pfaff__node *slot_of(const pfaff__graph *g, pfaff__cell cell)
{
    for (size_t i = hash(cell);; i++) {
        pfaff__node *slot = &g->table[i & (g->table_room - 1)];
        if (*slot == PFAFF__NONE)
            return slot;
        const pfaff__cell *old = &g->cells.at[*slot];
        if (old->a == cell.a && old->b == cell.b && old->c == cell.c && old->op == cell.op)
            return slot;
    }
}

static void rebuild_table(pfaff__graph *g)
{
    size_t room = 1024;
    while (room < 3 * g->cells.count)
        room *= 2;
    pfaff__node *table = pfaff__take_raw(g->heap, room, sizeof *table);
    pfaff__give_back(g->heap, g->table);
    g->table = memset(table, 0xFF, room * sizeof *table);
    g->table_room = room;
    for (size_t i = 0; i < g->cells.count; i++)
        *slot_of(g, g->cells.at[i]) = (pfaff__node)i;
}

static pfaff__node find_or_add(pfaff__graph *g, pfaff__cell cell)
{
    if (2 * g->cells.count >= g->table_room)
        rebuild_table(g);
    pfaff__node *slot = slot_of(g, cell);
    if (*slot != PFAFF__NONE)
        return *slot;
    pfaff__job *job = g->heap->job;
    size_t limit = job->host->limit[PFAFF_LIMIT_GRAPH];
    if (g->cells.count >= limit || g->cells.count >= INT32_MAX / 16)
        pfaff__throw(job, PFAFF_E_LIMIT, "the equations are past the limit of %zu operations", g->cells.count);
    if (g->cells.count % 65536 == 65535)
        pfaff__poll(job);
    PFAFF__PUSH(g->heap, g->cells, cell);
    *slot = (pfaff__node)(g->cells.count - 1);
    return *slot;
}

pfaff__node pfaff__number(pfaff__graph *g, double value)
{
    return find_or_add(g, (pfaff__cell){.op = OP_NUMBER, .value = value + 0.0});
}

pfaff__node pfaff__variable(pfaff__graph *g, pfaff__kind kind, size_t index)
{
    return find_or_add(
        g, (pfaff__cell){.op = OP_VARIABLE, .uses = (uint16_t)USES(kind), .a = kind, .b = (pfaff__node)index});
}

pfaff__node pfaff__table(pfaff__graph *g, const struct pfaff__spline *spline)
{
    pfaff__cell cell = {.op = OP_TABLE};
    const void *address = spline;
    memcpy(&cell.value, &address, sizeof address);
    return find_or_add(g, cell);
}

pfaff__node pfaff__intern(pfaff__graph *g, pfaff__op op, pfaff__node a, pfaff__node b, pfaff__node c)
{
    unsigned uses = op == OP_RATE ? USES_RATE : pfaff__uses(g, a) | pfaff__uses(g, b) | pfaff__uses(g, c);
    return find_or_add(g, (pfaff__cell){.op = (uint16_t)op, .uses = (uint16_t)uses, .a = a, .b = b, .c = c});
}

void pfaff__graph_init(pfaff__graph *g, pfaff__heap *heap)
{
    *g = (pfaff__graph){.heap = heap};
    pfaff__number(g, 0);
    pfaff__number(g, 1);
}

void pfaff__graph_copy(pfaff__graph *g, pfaff__heap *heap, const pfaff__graph *original)
{
    *g = (pfaff__graph){.heap = heap};
    PFAFF__RESERVE(heap, g->cells, original->cells.count);
    memcpy(g->cells.at, original->cells.at, original->cells.count * sizeof *g->cells.at);
    g->cells.count = original->cells.count;
}

void pfaff__map_set(pfaff__graph *g, pfaff__map *map, pfaff__node node, pfaff__node image)
{
    if (node >= map->room) {
        size_t old = map->room;
        PFAFF__RESERVE(g->heap, *map, g->cells.count);
        memset(map->at + old, 0xFF, (map->room - old) * sizeof *map->at);
    }
    map->at[node] = image;
}

void pfaff__map_clear(pfaff__graph *g, pfaff__map *map)
{
    pfaff__give_back(g->heap, map->at);
    *map = (pfaff__map){0};
}

void pfaff__graph_trim(pfaff__graph *g)
{
    void *scratch[] = {g->table,      g->visited.at, g->rate[0].at, g->rate[1].at,
                       g->adjoint.at, g->guard.at,   g->stack.at,   g->order.at};
    for (size_t i = 0; i < sizeof scratch / sizeof *scratch; i++)
        pfaff__give_back(g->heap, scratch[i]);
    *g = (pfaff__graph){.heap = g->heap, .cells = g->cells};
}
