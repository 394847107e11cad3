/* From a pattern to the layout of its factors, by way of the elimination tree (Liu, 1990). */
#include "base/sparse.h"
#include <string.h>

#define NOBODY UINT32_MAX

typedef struct {
    pfaff__adjacency graph;
    uint32_t *position, *unknown; /* each other's inverse */
    uint32_t *parent, *count, *seen;
} tree;

static void drop_repeats(pfaff__adjacency *g, uint32_t *seen)
{
    memset(seen, 0xFF, g->size * sizeof *seen);
    for (uint32_t i = 0, at = 0, kept = 0; i < g->size; i++) {
        for (seen[i] = i; at < g->first[i + 1]; at++) {
            if (seen[g->neighbour[at]] != i)
                g->neighbour[kept++] = g->neighbour[at];
            seen[g->neighbour[at]] = i;
        }
        g->first[i + 1] = kept;
    }
}

static void connect(pfaff__heap *scratch, const pfaff__sketch *sketch, pfaff__adjacency *g, uint32_t *next)
{
    const pfaff__tie *pairs = sketch->pairs.at;
    g->neighbour = pfaff__take_raw(scratch, 2 * sketch->pairs.count, sizeof *g->neighbour);
    memset(g->first, 0, (g->size + 1) * sizeof *g->first);
    for (size_t k = 0; k < sketch->pairs.count; k++) {
        g->first[pairs[k].row + 1]++;
        g->first[pairs[k].column + 1]++;
    }
    for (size_t i = 0; i < g->size; i++) {
        next[i] = g->first[i];
        g->first[i + 1] += g->first[i];
    }
    for (size_t k = 0; k < sketch->pairs.count; k++) {
        g->neighbour[next[pairs[k].row]++] = pairs[k].column;
        g->neighbour[next[pairs[k].column]++] = pairs[k].row;
    }
    drop_repeats(g, next);
}

/* A row of the factor has an entry in each column on the way up the tree from those of the matrix. They are
 * counted, and listed too if there is a plan. Returns the work. */
static double trace_rows(const tree *t, double most_work, const pfaff__plan *plan)
{
    const pfaff__adjacency *g = &t->graph;
    double work = 0;
    for (uint32_t i = 0; i < g->size; i++)
        t->unknown[t->position[i]] = i;
    for (uint32_t k = 0; k < g->size && work <= most_work; k++) {
        t->parent[k] = NOBODY;
        t->seen[k] = k;
        t->count[k] = 1;
        if (plan)
            plan->row[plan->first[k]] = k;
        for (size_t at = g->first[t->unknown[k]]; at < g->first[t->unknown[k] + 1]; at++) {
            for (uint32_t j = t->position[g->neighbour[at]]; j < k && t->seen[j] != k; j = t->parent[j]) {
                t->parent[j] = t->parent[j] == NOBODY ? k : t->parent[j];
                t->seen[j] = k;
                if (plan)
                    plan->row[plan->first[j] + t->count[j]] = k;
                work += t->count[j]++;
            }
        }
    }
    return work;
}

/* Puts each subtree in one piece, just before its root. The fill stays the same, and panels come together. */
static void gather_subtrees(const tree *t)
{
    uint32_t size = (uint32_t)t->graph.size, *weight = t->seen, *end = t->unknown, left = size;
    memset(weight, 0, size * sizeof *weight);
    for (uint32_t k = 0; k < size; k++) {
        weight[k]++;
        if (t->parent[k] != NOBODY)
            weight[t->parent[k]] += weight[k];
    }
    for (uint32_t k = size; k-- > 0;) {
        uint32_t *room = t->parent[k] == NOBODY ? &left : &end[t->parent[k]], place = *room - 1;
        *room -= weight[k];
        end[k] = weight[k] = place;
    }
    for (uint32_t i = 0; i < size; i++)
        t->position[i] = weight[t->position[i]];
}

/* The entry in a column, from `low` on. */
static uint32_t search(const pfaff__plan *plan, uint32_t row, uint32_t column, uint32_t low)
{
    for (uint32_t high = plan->first[column + 1]; plan->row[low] != row;) {
        uint32_t middle = low + (high - low) / 2;
        *(plan->row[middle] <= row ? &low : &high) = middle;
    }
    return low;
}

uint32_t pfaff__entry_of(const pfaff__plan *plan, size_t i, size_t j)
{
    uint32_t a = plan->position[i], b = plan->position[j], column = a < b ? a : b;
    return search(plan, a < b ? b : a, column, plan->first[column]);
}

static size_t height_of(const pfaff__plan *plan, size_t column)
{
    return plan->first[column + 1] - plan->first[column];
}

static void find_panels(pfaff__heap *heap, pfaff__plan *plan, const tree *t)
{
    size_t targets = 0;
    plan->panel = pfaff__take_raw(heap, plan->size + 1, sizeof *plan->panel);
    plan->panel[0] = 0;
    for (uint32_t j = 0; j < plan->size; j++) {
        size_t count = height_of(plan, j);
        if (t->parent[j] == j + 1 && count == height_of(plan, j + 1) + 1)
            continue;
        plan->panel[++plan->panels] = j + 1;
        targets += count * (count - 1) / 2;
    }
    uint32_t *target = plan->target = pfaff__take_raw(heap, targets, sizeof *plan->target);
    for (size_t p = 1; p <= plan->panels; p++) {
        uint32_t end = plan->first[plan->panel[p]];
        for (uint32_t j = plan->first[plan->panel[p] - 1] + 1; j < end; j++) {
            for (uint32_t i = j, low = plan->first[plan->row[j]]; i < end; i++, low++)
                *target++ = low = search(plan, plan->row[i], plan->row[j], low);
        }
    }
}

/* A column that lacks only a few rows of the next one takes them as zeros, and so joins its panel. */
static size_t pad_columns(const tree *t)
{
    size_t entries = 0;
    for (size_t j = t->graph.size; j-- > 0;) {
        if (t->parent[j] == j + 1 && t->count[j + 1] + 1 <= t->count[j] + t->count[j] / 4)
            t->count[j] = t->count[j + 1] + 1;
        entries += t->count[j];
    }
    return entries;
}

static bool lay_out(pfaff__heap *heap, pfaff__plan *plan, tree *t, double most_work)
{
    if (!pfaff__order_by_degree(&heap->job->scratch, &t->graph, most_work, t->position) ||
        (plan->work = trace_rows(t, most_work, NULL)) > most_work)
        return false;
    gather_subtrees(t);
    trace_rows(t, most_work, NULL);
    if ((plan->entries = pad_columns(t)) > INT32_MAX)
        return false;
    plan->first = pfaff__take_raw(heap, plan->size + 1, sizeof *plan->first);
    plan->first[0] = 0;
    for (size_t j = 0; j < plan->size; j++)
        plan->first[j + 1] = plan->first[j] + t->count[j];
    plan->row = pfaff__take_raw(heap, plan->entries, sizeof *plan->row);
    trace_rows(t, most_work, plan);
    for (size_t j = plan->size; j-- > 0;) {
        if (t->count[j] < height_of(plan, j))
            memcpy(plan->row + plan->first[j] + 1, plan->row + plan->first[j + 1],
                   height_of(plan, j + 1) * sizeof *plan->row);
    }
    find_panels(heap, plan, t);
    return true;
}

bool pfaff__make_plan(pfaff__heap *heap, pfaff__plan *plan, const pfaff__sketch *sketch, double most_work)
{
    pfaff__heap *scratch = &heap->job->scratch;
    size_t size = sketch->size;
    *plan = (pfaff__plan){.size = size};
    if (sketch->pairs.count > INT32_MAX / 4)
        return false;
    plan->position = pfaff__take_raw(heap, size, sizeof *plan->position);
    uint32_t *block = pfaff__take_raw(scratch, 5 * size + 1, sizeof *block);
    tree t = {{size, sketch->leaders, block + 4 * size, NULL},
              plan->position,
              block,
              block + size,
              block + 2 * size,
              block + 3 * size};
    connect(scratch, sketch, &t.graph, t.seen);
    bool is_made = lay_out(heap, plan, &t, most_work);
    pfaff__give_back(scratch, t.graph.neighbour);
    pfaff__give_back(scratch, block);
    return is_made;
}
