#include "expr/graph.h"
#include <string.h>

/* A node is filed under its latest operand that moves, since that was most likely just in use, and a table that
 * scatters would miss the cache for every node of a large graph. Only leaves, and the users of an operand that
 * has many, go by a hash. The table has two links for each node that there is room for, and then the buckets.
 */
enum { FIRST_USER, NEXT, LINKS, MOST_USERS = 6, NODES_TO_A_BUCKET = 2 };

static pfaff__node *bucket_of(const pfaff__graph *g, pfaff__cell cell)
{
    uint64_t h = ((uint64_t)cell.a << 8 | cell.op) * 0x9e3779b97f4a7c15U;
    if (cell.op != OP_VARIABLE)
        h = (h ^ h >> 32 ^ ((uint64_t)cell.b << 32 | cell.c)) * 0xff51afd7ed558ccdU;
    h = (h ^ h >> 32) + (cell.op == OP_VARIABLE ? cell.b : 0);
    return g->table + LINKS * g->table_room + (h & (g->table_room / NODES_TO_A_BUCKET - 1));
}

static inline pfaff__node host_of(const pfaff__graph *g, pfaff__cell cell)
{
    pfaff__node latest = cell.a, moving = pfaff__is_fixed(g, cell.a) ? 0 : cell.a;
    for (unsigned k = 1; k < pfaff__arity(cell.op); k++) {
        pfaff__node operand = pfaff__operand(cell, k);
        latest = operand > latest ? operand : latest;
        moving = operand > moving && !pfaff__is_fixed(g, operand) ? operand : moving;
    }
    return moving ? moving : latest;
}

/* Follows a list to the cell or to its end, and counts the nodes on the way. */
static inline pfaff__node *follow(const pfaff__graph *g, pfaff__node *link, pfaff__cell cell, unsigned *count)
{
    for (; *link != PFAFF__NONE; link = &g->table[LINKS * (size_t)*link + NEXT], ++*count) {
        const pfaff__cell *old = &g->cells.at[*link];
        if (old->a == cell.a && old->b == cell.b && old->c == cell.c && old->op == cell.op)
            break;
    }
    return link;
}

static inline pfaff__node *slot_of(const pfaff__graph *g, pfaff__cell cell)
{
    unsigned count = 0;
    if (pfaff__arity(cell.op) > 0) {
        pfaff__node *link = follow(g, &g->table[LINKS * (size_t)host_of(g, cell) + FIRST_USER], cell, &count);
        if (count < MOST_USERS)
            return link;
    }
    return follow(g, bucket_of(g, cell), cell, &count);
}

static inline pfaff__node file(const pfaff__graph *g, pfaff__node *slot, size_t node)
{
    g->table[LINKS * node + FIRST_USER] = g->table[LINKS * node + NEXT] = PFAFF__NONE;
    return *slot = (pfaff__node)node;
}

/* The lists of users stay as they are. */
static void grow_table(pfaff__graph *g)
{
    pfaff__node *old = g->table;
    size_t old_room = g->table_room, filed = old ? g->cells.count : 0;
    for (g->table_room = 512; g->table_room <= g->cells.count;)
        g->table_room *= 2;
    size_t buckets = g->table_room / NODES_TO_A_BUCKET;
    g->table = pfaff__take_raw(g->heap, LINKS * g->table_room + buckets, sizeof *g->table);
    memset(g->table + LINKS * g->table_room, 0xFF, buckets * sizeof *g->table);
    if (old)
        memcpy(g->table, old, LINKS * filed * sizeof *old);
    for (size_t i = 0; old && i < old_room / NODES_TO_A_BUCKET; i++) {
        for (size_t node = old[LINKS * old_room + i]; node != PFAFF__NONE; node = old[LINKS * node + NEXT]) {
            pfaff__node *bucket = bucket_of(g, g->cells.at[node]);
            g->table[LINKS * node + NEXT] = *bucket;
            *bucket = (pfaff__node)node;
        }
    }
    pfaff__give_back(g->heap, old);
    for (size_t i = filed; i < g->cells.count; i++)
        file(g, slot_of(g, g->cells.at[i]), i);
}

static pfaff__node find_or_add(pfaff__graph *g, pfaff__cell cell)
{
    if (g->cells.count >= g->table_room)
        grow_table(g);
    pfaff__node *slot = slot_of(g, cell);
    if (*slot != PFAFF__NONE)
        return *slot;
    pfaff__job *job = g->heap->job;
    size_t limit = job->host->limit[PFAFF_LIMIT_GRAPH];
    if (g->cells.count >= limit || g->cells.count >= INT32_MAX / 16)
        pfaff__throw(job, PFAFF_E_LIMIT, "the equations are past the 'graph' limit of %zu operations",
                     g->cells.count);
    if (g->cells.count % 65536 == 65535)
        pfaff__poll(job);
    PFAFF__PUSH(g->heap, g->cells, cell);
    return file(g, slot, g->cells.count - 1);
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
