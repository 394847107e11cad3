/* Passes over the graph. They keep their own stack, so depth costs no call stack. */
#include "expr/graph.h"

/* Marks a node on the stack whose operands lie above it, or are done. */
#define OPENED ((pfaff__node)1 << 31)

static inline bool is_wanted(const pfaff__graph *g, pfaff__node node, unsigned uses, const pfaff__map *known)
{
    return g->visited.at[node] != g->visit && (!uses || pfaff__uses(g, node) & uses) &&
           (!known || pfaff__map_get(known, node) == PFAFF__NONE);
}

/* The latest operand tends to be the deepest, and finishing it first keeps fewer values waiting. */
static inline void push_operands(pfaff__graph *g, pfaff__cell cell, unsigned uses, const pfaff__map *known)
{
    size_t bottom = g->stack.count;
    for (unsigned k = 0; k < pfaff__arity(cell.op); k++) {
        pfaff__node operand = pfaff__operand(cell, k);
        if (!is_wanted(g, operand, uses, known))
            continue;
        PFAFF__PUSH(g->heap, g->stack, operand);
        for (size_t at = g->stack.count - 1; at > bottom && g->stack.at[at - 1] > operand; at--) {
            g->stack.at[at] = g->stack.at[at - 1];
            g->stack.at[at - 1] = operand;
        }
    }
}

/* Many formulas that share a large one add no nodes, so the 'graph' limit does not bound the time they take. */
static void count_work(pfaff__graph *g, size_t nodes)
{
    enum { TO_A_TERM = 4, BETWEEN_CHECKS = 1 << 20 };
    size_t before = g->walked;
    g->walked += nodes;
    if (before / BETWEEN_CHECKS == g->walked / BETWEEN_CHECKS)
        return;
    pfaff__job *job = g->heap->job;
    size_t limit = job->host->limit[PFAFF_LIMIT_WORK];
    if (limit && g->walked / TO_A_TERM > limit) /* a job within a step has no such limit */
        pfaff__throw(job, PFAFF_E_LIMIT, "deriving the equations is past the 'work' limit of %zu terms", limit);
    pfaff__poll(job);
}

void pfaff__walk(pfaff__graph *g, const pfaff__node *roots, size_t count, unsigned uses,
                 const pfaff__map *known, pfaff__nodes *order)
{
    g->visit++;
    order->count = g->stack.count = 0;
    pfaff__map_set(g, &g->visited, (pfaff__node)g->cells.count - 1, PFAFF__NONE); /* makes room for all */
    for (size_t i = 0; i < count; i++) {
        if (is_wanted(g, roots[i], uses, known))
            PFAFF__PUSH(g->heap, g->stack, roots[i]);
        while (g->stack.count) {
            pfaff__node node = g->stack.at[g->stack.count - 1];
            if (node & OPENED) {
                g->stack.count--;
                PFAFF__PUSH(g->heap, *order, node & ~OPENED);
            } else if (g->visited.at[node] == g->visit) {
                g->stack.count--;
            } else {
                g->visited.at[node] = g->visit;
                g->stack.at[g->stack.count - 1] |= OPENED;
                push_operands(g, pfaff__cell_of(g, node), uses, known);
            }
        }
    }
    count_work(g, order->count);
}

static pfaff__node image_of(const pfaff__rewriter *rewriter, pfaff__node node)
{
    pfaff__node image = pfaff__map_get(&rewriter->images, node);
    return image == PFAFF__NONE ? node : image;
}

pfaff__node pfaff__rewrite(pfaff__graph *g, pfaff__rewriter *rewriter, pfaff__node root)
{
    pfaff__walk(g, &root, 1, rewriter->uses, &rewriter->images, &rewriter->order);
    for (size_t i = 0; i < rewriter->order.count; i++) {
        pfaff__node node = rewriter->order.at[i], image;
        pfaff__cell cell = pfaff__cell_of(g, node);
        if (pfaff__arity(cell.op) == 0)
            image = rewriter->leaf(rewriter->user, node);
        else
            image = pfaff__make(g, cell.op, image_of(rewriter, cell.a), image_of(rewriter, cell.b),
                                image_of(rewriter, cell.c));
        pfaff__map_set(g, &rewriter->images, node, image);
    }
    return image_of(rewriter, root);
}

void pfaff__rewriter_release(pfaff__graph *g, pfaff__rewriter *rewriter)
{
    pfaff__map_clear(g, &rewriter->images);
    pfaff__give_back(g->heap, rewriter->order.at);
    rewriter->order = (pfaff__nodes){0};
}

pfaff__node pfaff__find_leaf(const pfaff__graph *g, pfaff__node root, unsigned uses)
{
    for (pfaff__cell cell = pfaff__cell_of(g, root); pfaff__arity(cell.op); cell = pfaff__cell_of(g, root))
        root = pfaff__uses(g, cell.a) & uses ? cell.a : pfaff__uses(g, cell.b) & uses ? cell.b : cell.c;
    return root;
}
