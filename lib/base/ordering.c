/* An order of elimination with little fill: approximate minimum degree, after Amestoy, Davis and Duff (1996).
 *
 * An unknown that has been eliminated lives on as a clique of its neighbours, so that fill is never written
 * out. Unknowns that have come to have the same neighbours are twins, and go together. */
#include "base/sparse.h"
#include <math.h>
#include <string.h>

#define NOBODY UINT32_MAX

typedef struct {
    uint32_t first, length, cliques; /* its list in the pool: so many cliques, and then unknowns */
    uint32_t weight;                 /* the unknowns that it stands for, or 0 once it is gone */
    uint32_t degree;                 /* of a clique: the weight of its members, or 0 once it is absorbed */
    uint32_t outside;                /* the weight that it reaches beyond the newest clique */
    uint32_t waiting, mark, hash;
    uint32_t next, previous; /* among those of its degree */
    uint32_t twin;           /* in a ring */
} vertex;

typedef struct {
    pfaff__heap *heap;
    const pfaff__adjacency *graph;
    vertex *v;
    PFAFF__LIST(uint32_t) pool;
    uint32_t *of_degree, *of_hash, *position;
    uint32_t least, stamp, placed;
} ordering;

static void enqueue(ordering *o, uint32_t i)
{
    vertex *own = &o->v[i];
    if (own->waiting)
        return;
    own->previous = NOBODY;
    own->next = o->of_degree[own->degree];
    if (own->next != NOBODY)
        o->v[own->next].previous = i;
    o->of_degree[own->degree] = i;
    o->least = own->degree < o->least ? own->degree : o->least;
}

static void dequeue(const ordering *o, uint32_t i)
{
    const vertex *own = &o->v[i];
    if (own->waiting)
        return;
    if (own->next != NOBODY)
        o->v[own->next].previous = own->previous;
    *(own->previous == NOBODY ? &o->of_degree[own->degree] : &o->v[own->previous].next) = own->next;
}

/* One that has very many neighbours would be looked through at every turn. It is set aside, and comes last. */
static void begin(ordering *o)
{
    const pfaff__adjacency *g = o->graph;
    double crowd = 32 + 10 * sqrt((double)g->size);
    PFAFF__RESERVE(o->heap, o->pool, 2 * (size_t)g->first[g->size] + 1);
    o->pool.count = g->first[g->size];
    memcpy(o->pool.at, g->neighbour, o->pool.count * sizeof *o->pool.at);
    memset(o->of_degree, 0xFF, 2 * (g->size + 1) * sizeof *o->of_degree);
    memset(o->position, 0xFF, g->size * sizeof *o->position);
    for (uint32_t i = (uint32_t)g->size; i-- > 0;) {
        uint32_t length = g->first[i + 1] - g->first[i];
        o->v[i] = (vertex){.first = g->first[i], .twin = i};
        if (length > crowd)
            continue;
        o->v[i].length = length;
        o->v[i].weight = 1;
        for (const uint32_t *j = g->neighbour + g->first[i]; j < g->neighbour + g->first[i + 1]; j++) {
            o->v[i].degree += g->first[*j + 1] - g->first[*j] <= crowd;
            o->v[i].waiting += i >= g->leaders && *j < g->leaders;
        }
        enqueue(o, i);
    }
}

static void take_members(ordering *o, uint32_t first, uint32_t last)
{
    for (uint32_t at = first; at < last; at++) {
        uint32_t i = o->pool.at[at];
        if (o->v[i].weight == 0 || o->v[i].mark == o->stamp)
            continue;
        o->v[i].mark = o->stamp;
        dequeue(o, i);
        PFAFF__PUSH(o->heap, o->pool, i);
    }
}

static void form_clique(ordering *o, vertex *pivot)
{
    uint32_t first = (uint32_t)o->pool.count;
    o->stamp++;
    pivot->weight = pivot->degree = 0;
    for (uint32_t k = 0; k < pivot->cliques; k++) {
        vertex *old = &o->v[o->pool.at[pivot->first + k]];
        if (old->degree)
            take_members(o, old->first, old->first + old->length);
        old->degree = 0;
    }
    take_members(o, pivot->first + pivot->cliques, pivot->first + pivot->length);
    pivot->first = first;
    pivot->length = (uint32_t)o->pool.count - first;
    for (size_t at = first; at < o->pool.count; at++)
        pivot->degree += o->v[o->pool.at[at]].weight;
}

static void place(ordering *o, uint32_t pivot)
{
    const pfaff__adjacency *g = o->graph;
    uint32_t i = pivot;
    do {
        o->position[i] = o->placed++;
        for (size_t at = g->first[i]; at < g->first[i + 1] && i < g->leaders; at++)
            o->v[g->neighbour[at]].waiting -= o->v[g->neighbour[at]].waiting > 0;
        i = o->v[i].twin;
    } while (i != pivot);
}

static void weigh_cliques(const ordering *o, const vertex *member)
{
    for (uint32_t k = 0; k < member->cliques; k++) {
        vertex *clique = &o->v[o->pool.at[member->first + k]];
        if (clique->mark != o->stamp)
            clique->outside = clique->degree;
        clique->mark = o->stamp;
        clique->outside -= clique->degree ? member->weight : 0;
    }
}

/* Drops what the pivot's clique covers. That is at least one item, so the clique finds room. */
static void prune(const ordering *o, vertex *member, uint32_t pivot)
{
    uint32_t *list = o->pool.at + member->first, kept = 0, cliques = 0, hash = 0;
    uint64_t outside = 0;
    for (uint32_t k = 0; k < member->length; k++) {
        vertex *other = &o->v[list[k]];
        bool is_clique = k < member->cliques;
        uint32_t reach = is_clique ? other->outside : other->mark == o->stamp ? 0 : other->weight;
        if (reach == 0) {
            other->degree = is_clique ? 0 : other->degree;
            continue;
        }
        outside += reach;
        hash += list[k];
        cliques += is_clique;
        list[kept++] = list[k];
    }
    list[kept] = list[cliques];
    list[cliques] = pivot;
    member->length = kept + 1;
    member->cliques = cliques + 1;
    member->outside = outside < member->degree ? (uint32_t)outside : member->degree;
    member->hash = hash;
}

static bool are_twins(ordering *o, const vertex *a, const vertex *b)
{
    if (a->hash != b->hash || a->length != b->length)
        return false;
    o->stamp++;
    for (uint32_t k = 0; k < a->length; k++)
        o->v[o->pool.at[a->first + k]].mark = o->stamp;
    uint32_t k = 0;
    while (k < b->length && o->v[o->pool.at[b->first + k]].mark == o->stamp)
        k++;
    return k == b->length;
}

/* Those of one hash are chained through `next`, which is free while they are out of the queue. */
static void find_twin(ordering *o, uint32_t i)
{
    vertex *own = &o->v[i];
    uint32_t *head = &o->of_hash[own->hash % o->graph->size], j = *head;
    while (j != NOBODY && !are_twins(o, own, &o->v[j]))
        j = o->v[j].next;
    if (j == NOBODY) {
        own->next = *head;
        *head = i;
        return;
    }
    uint32_t ring = o->v[j].twin;
    o->v[j].twin = own->twin;
    own->twin = ring;
    o->v[j].weight += own->weight;
    own->weight = own->degree = 0;
}

static void eliminate(ordering *o, uint32_t pivot)
{
    vertex *clique = &o->v[pivot];
    dequeue(o, pivot);
    form_clique(o, clique);
    place(o, pivot);
    const uint32_t *members = o->pool.at + clique->first;
    for (uint32_t k = 0; k < clique->length; k++)
        weigh_cliques(o, &o->v[members[k]]);
    for (uint32_t k = 0; k < clique->length; k++)
        prune(o, &o->v[members[k]], pivot);
    for (uint32_t k = 0; k < clique->length; k++) {
        if (!o->v[members[k]].waiting)
            find_twin(o, members[k]);
    }
    for (uint32_t k = 0, left = (uint32_t)o->graph->size - o->placed; k < clique->length; k++) {
        vertex *member = &o->v[members[k]];
        o->of_hash[member->hash % o->graph->size] = NOBODY;
        if (member->weight == 0)
            continue;
        uint32_t reach = member->outside + clique->degree;
        member->degree = (reach < left ? reach : left) - member->weight;
        enqueue(o, members[k]);
    }
}

bool pfaff__order_by_degree(pfaff__heap *scratch, const pfaff__adjacency *graph, double most_work,
                            uint32_t *position)
{
    size_t size = graph->size;
    ordering o = {.heap = scratch, .graph = graph, .position = position};
    o.v = pfaff__take_raw(scratch, size, sizeof *o.v);
    o.of_degree = pfaff__take_raw(scratch, 2 * (size + 1), sizeof *o.of_degree);
    o.of_hash = o.of_degree + size + 1;
    begin(&o);
    double work = 0;
    while (o.least < size && work <= most_work && o.pool.count < INT32_MAX) {
        uint32_t pivot = o.of_degree[o.least];
        if (pivot == NOBODY) {
            o.least++;
            continue;
        }
        double weight = o.v[pivot].weight;
        eliminate(&o, pivot);
        work += weight * o.v[pivot].degree * o.v[pivot].degree / 2;
    }
    for (size_t i = 0; i < size; i++)
        position[i] = position[i] == NOBODY ? o.placed++ : position[i];
    pfaff__give_back(scratch, o.v);
    pfaff__give_back(scratch, o.of_degree);
    pfaff__give_back(scratch, o.pool.at);
    return o.least >= size;
}
