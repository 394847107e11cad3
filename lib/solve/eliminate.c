/* The order of pivots has to stay good as the system moves, so it rests on structure and not on sizes:
 * 1. A row with a constant entry eliminates that coordinate, as one would by hand.
 * 2. The rest goes by least degree, a multiplier only after all its coordinates. While M is positive definite
 * and the rows are independent, no such pivot is zero. If M is singular or nearly so, M + rho A^T A takes its
 * place; that changes neither motion nor multipliers. */
#include "solve/eliminate.h"
#include "expr/arithmetic.h"
#include "solve/solver.h"

typedef struct {
    uint32_t column;
    pfaff__node value;
} entry;

typedef struct {
    PFAFF__LIST(entry) entries; /* off the diagonal; those of eliminated unknowns linger */
    pfaff__node diagonal;       /* the sum of the next two */
    pfaff__node gain, loss;     /* what adds to its size, and what does not */
    uint32_t degree, waiting;   /* for a multiplier, the coordinates that must go first */
    uint32_t position;          /* scratch: 1 + its place in the list that is being worked on */
    bool gone, lost, blocks;
} vertex;

typedef struct {
    pfaff__graph *g;
    pfaff__heap *heap;
    const pfaff__equations *e;
    const uint8_t *mode;
    const double *y;
    size_t n, size, budget;
    vertex *v;
    PFAFF__LIST(double) values;  /* of the nodes, at y */
    PFAFF__LIST(uint64_t) queue; /* a heap of degree << 32 | unknown */
    pfaff__factors *f;
} matrix;

static double value_of(matrix *k, pfaff__node node)
{
    while (k->values.count <= node) {
        pfaff__cell cell = pfaff__cell_of(k->g, (pfaff__node)k->values.count);
        double value = pfaff__is_literal(cell.op) ? cell.value : NAN;
        const double *known = PFAFF__RESERVE(k->heap, k->values, k->values.count + 1);
        if (cell.op == OP_VARIABLE && cell.a < VAR_ACCELERATION)
            value = (cell.a <= VAR_STATE ? k->y : k->e->setting)[k->e->system->layout.offset[cell.a] + cell.b];
        else if (pfaff__arity(cell.op) > 0)
            value = pfaff__compute(cell.op, known[cell.a], known[cell.b], known[cell.c]);
        k->values.at[k->values.count++] = value;
    }
    return k->values.at[node];
}

/* One value while a row is spare, and another while it is not. */
static pfaff__node unless_spare(matrix *k, size_t unknown, pfaff__node if_spare, pfaff__node value)
{
    if (!k->f->has_spares || unknown < k->n)
        return value;
    return pfaff__select(k->g, pfaff__variable(k->g, VAR_CONTROL, CONTROLS + unknown - k->n), if_spare, value);
}

static void connect(matrix *k, size_t from, size_t to, pfaff__node value)
{
    PFAFF__PUSH(k->heap, k->v[from].entries, (entry){(uint32_t)to, value});
    k->v[from].degree++;
}

static void load(matrix *k, const pfaff__pattern *pattern, const pfaff__node *values, size_t offset)
{
    for (size_t row = 0; row + 1 < pattern->first.count; row++) {
        if (offset && k->mode[row] != PFAFF_MODE_HOLDING)
            continue;
        for (size_t at = pattern->first.at[row], i = offset + row; at < pattern->first.at[row + 1]; at++) {
            size_t j = pattern->column.at[at];
            if (i == j) {
                k->v[i].diagonal = k->v[i].gain = values[at];
            } else if (values[at] != PFAFF__ZERO) {
                connect(k, i, j, values[at]);
                connect(k, j, i, values[at]);
            }
        }
    }
}

/* Lists the rows that meet the pivot's columns. */
static pfaff__pivot *begin_pivot(matrix *k, pfaff__pivot pivot)
{
    pfaff__factors *f = k->f;
    size_t columns = pivot.kind == PIVOT_PAIR ? 2 : 1;
    pivot.first = f->links.count;
    for (size_t c = 0; c < columns; c++)
        k->v[pivot.unknown[c]].gone = pivot.kind != PIVOT_LENDING;
    for (size_t c = 0; c < columns; c++) {
        const vertex *own = &k->v[pivot.unknown[c]];
        for (size_t at = 0; at < own->entries.count; at++) {
            entry found = own->entries.at[at];
            vertex *other = &k->v[found.column];
            if (other->gone)
                continue;
            if (!other->position) {
                PFAFF__PUSH(k->heap, f->links, (pfaff__link){.row = found.column});
                other->position = (uint32_t)(f->links.count - pivot.first);
            }
            f->links.at[pivot.first + other->position - 1].entry[c] = found.value;
            other->degree -= own->gone;
        }
    }
    pivot.last = f->links.count;
    for (size_t r = pivot.first; r < pivot.last; r++)
        k->v[f->links.at[r].row].position = 0;
    PFAFF__PUSH(k->heap, f->pivots, pivot);
    return &f->pivots.at[f->pivots.count - 1];
}

/* What the pivot takes from the entry of two of its rows, the same node whichever comes first. */
static pfaff__node taken(matrix *k, size_t r, size_t s)
{
    return pfaff__dot(k->g, k->f->links.at[r > s ? r : s].factor, k->f->links.at[r > s ? s : r].entry, 2);
}

static void update_row(matrix *k, const pfaff__pivot *pivot, size_t r)
{
    size_t row = k->f->links.at[r].row, kept = 0;
    vertex *own = &k->v[row];
    for (size_t at = 0; at < own->entries.count; at++) {
        entry old = own->entries.at[at];
        if (!k->v[old.column].gone) {
            own->entries.at[kept++] = old;
            k->v[old.column].position = (uint32_t)kept;
        }
    }
    own->entries.count = kept;
    for (size_t s = pivot->first; s < pivot->last; s++) {
        size_t column = k->f->links.at[s].row, position = k->v[column].position;
        pfaff__node change = s == r ? PFAFF__ZERO : taken(k, r, s);
        if (position)
            own->entries.at[position - 1].value = pfaff__sub(k->g, own->entries.at[position - 1].value, change);
        else if (change != PFAFF__ZERO)
            connect(k, row, column, pfaff__neg(k->g, change));
    }
    for (size_t at = 0; at < kept; at++)
        k->v[own->entries.at[at].column].position = 0;
}

/* Returns false if the code would grow too long. */
static bool finish_pivot(matrix *k, const pfaff__pivot *pivot)
{
    size_t count = pivot->last - pivot->first;
    if (count * count > k->budget)
        return false;
    k->budget -= count * count;
    for (size_t r = pivot->first; r < pivot->last; r++) {
        pfaff__link *link = &k->f->links.at[r];
        link->factor[0] = pfaff__mul(k->g, link->entry[pivot->kind == PIVOT_PAIR], pivot->inverse[0]);
        if (pivot->kind == PIVOT_PAIR)
            link->factor[1] = pfaff__dot(k->g, link->entry, pivot->inverse, 2);
    }
    for (size_t r = pivot->first; r < pivot->last; r++) {
        size_t row = k->f->links.at[r].row;
        vertex *own = &k->v[row];
        pfaff__node *part =
            pivot->kind == PIVOT_SINGLE && (row < k->n) == (pivot->unknown[0] < k->n) ? &own->loss : &own->gain;
        *part = pfaff__sub(k->g, *part, taken(k, r, r));
        own->diagonal = pfaff__add(k->g, own->gain, own->loss);
        own->lost |= part == &own->loss;
        if (count > 1)
            update_row(k, pivot, r);
    }
    return true;
}

/* The entry of a row that is constant and not small, on the coordinate with fewest neighbours. */
static const entry *constant_entry(matrix *k, const vertex *row)
{
    const entry *best = NULL;
    double largest = 0;
    for (size_t at = 0; at < row->entries.count; at++) {
        if (!k->v[row->entries.at[at].column].gone)
            largest = pfaff__larger(fabs(value_of(k, row->entries.at[at].value)), largest);
    }
    for (size_t at = 0; at < row->entries.count; at++) {
        const entry *candidate = &row->entries.at[at];
        const vertex *coordinate = &k->v[candidate->column];
        if (!coordinate->gone && pfaff__is_fixed(k->g, candidate->value) &&
            fabs(value_of(k, candidate->value)) > 0.01 * largest &&
            (!best || coordinate->degree < k->v[best->column].degree))
            best = candidate;
    }
    return best;
}

/* A pivot that is NaN shows in the results. */
static pfaff__node least_of(matrix *k, pfaff__node a, pfaff__node b)
{
    return pfaff__if_less(k->g, a, b, a, b);
}

static void narrow_margin(matrix *k, pfaff__node spare)
{
    k->f->margin = k->f->margin == PFAFF__ONE ? spare : least_of(k, k->f->margin, spare);
}

static bool eliminate_by_hand(matrix *k)
{
    enum { WIDEST = 12 }; /* a wider row would fill in more than it saves */
    for (size_t i = k->n; i < k->size && !k->f->has_spares; i++) {
        const entry *found = k->v[i].degree <= WIDEST ? constant_entry(k, &k->v[i]) : NULL;
        if (!found)
            continue;
        if (!pfaff__is_number(k->g, found->value)) { /* the host may yet turn a parameter down */
            pfaff__node floor = pfaff__number(k->g, 1e-3 * fabs(value_of(k, found->value)));
            narrow_margin(k, pfaff__sub(k->g, pfaff__call(k->g, OP_ABS, found->value), floor));
        }
        pfaff__pivot pivot = {.kind = PIVOT_PAIR, .unknown = {found->column, (uint32_t)i}};
        pfaff__node inverse = pivot.inverse[0] = pfaff__div(k->g, PFAFF__ONE, found->value);
        pfaff__node mass = pfaff__neg(k->g, k->v[found->column].diagonal);
        pivot.inverse[1] = pfaff__mul(k->g, mass, pfaff__mul(k->g, inverse, inverse));
        if (!finish_pivot(k, begin_pivot(k, pivot)))
            return false;
    }
    return true;
}

/* The masses of a row's coordinates, and its squared length. */
typedef struct {
    double lightest, heaviest, square;
} survey;

static survey survey_row(matrix *k, const vertex *row)
{
    survey s = {INFINITY, 0, 0};
    for (size_t at = 0; at < row->entries.count; at++) {
        const vertex *coordinate = &k->v[row->entries.at[at].column];
        if (coordinate->gone)
            continue;
        double mass = fabs(value_of(k, coordinate->diagonal)), slope = value_of(k, row->entries.at[at].value);
        s = (survey){fmin(s.lightest, mass), fmax(s.heaviest, mass), s.square + slope * slope};
    }
    return s;
}

static bool has_light_parts(matrix *k)
{
    for (size_t i = k->n; i < k->size; i++) {
        survey s = survey_row(k, &k->v[i]);
        if (!k->v[i].gone && s.lightest < PFAFF__LEAST_PIVOT * s.heaviest)
            return true;
    }
    return false;
}

static bool lend_mass(matrix *k)
{
    double *weights = PFAFF__NEW(k->heap, double, k->size), heaviest = 0;
    for (size_t i = 0; i < k->n; i++)
        heaviest = fmax(heaviest, k->v[i].gone ? 0 : fabs(value_of(k, k->v[i].diagonal)));
    for (size_t i = k->n; i < k->size; i++) {
        survey s = survey_row(k, &k->v[i]);
        weights[i] = (s.heaviest > 0 ? s.heaviest
                      : heaviest > 0 ? heaviest
                                     : 1) /
                     (s.square > 1e-24 || !k->f->has_spares ? s.square : 1);
    }
    for (size_t i = k->n; i < k->size; i++) {
        if (k->v[i].gone)
            continue;
        pfaff__pivot pivot = {.kind = PIVOT_LENDING,
                              .unknown = {(uint32_t)i},
                              .inverse = {unless_spare(k, i, PFAFF__ZERO, pfaff__number(k->g, -weights[i]))}};
        if (!finish_pivot(k, begin_pivot(k, pivot)))
            return false;
    }
    return true;
}

static void enqueue(matrix *k, size_t unknown)
{
    if (k->v[unknown].gone || k->v[unknown].waiting)
        return;
    uint64_t key = (uint64_t)k->v[unknown].degree << 32 | unknown;
    PFAFF__PUSH(k->heap, k->queue, key);
    size_t at = k->queue.count - 1;
    for (; at > 0 && k->queue.at[(at - 1) / 2] > key; at = (at - 1) / 2)
        k->queue.at[at] = k->queue.at[(at - 1) / 2];
    k->queue.at[at] = key;
}

static uint64_t dequeue(matrix *k)
{
    uint64_t *heap = k->queue.at, least = heap[0], key = heap[--k->queue.count];
    size_t at = 0;
    for (size_t child = 1; child < k->queue.count; child = 2 * at + 1) {
        child += child + 1 < k->queue.count && heap[child + 1] < heap[child];
        if (heap[child] >= key)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = key;
    return least;
}

/* Among many rows the product would swing too widely in plain motion, and the least factor stands in for it. */
static void note_regularity(matrix *k, size_t unknown)
{
    enum { MOST_FACTORS = 24 };
    const vertex *own = &k->v[unknown];
    double usual = fabs(value_of(k, k->f->has_spares ? own->gain : own->diagonal));
    if (pfaff__is_fixed(k->g, own->diagonal) && !k->f->has_spares)
        return;
    pfaff__node share = pfaff__scale(k->g, usual > 1e-24 ? -1 / usual : -1, own->diagonal),
                before = k->f->regularity;
    share = unless_spare(k, unknown, PFAFF__ONE, share);
    k->f->regularity =
        k->size - k->n <= MOST_FACTORS ? pfaff__mul(k->g, before, share) : least_of(k, before, share);
}

/* Adds a pivot to the margin, and tells whether it is sound now. */
static bool watch(matrix *k, size_t unknown)
{
    const vertex *own = &k->v[unknown];
    double sign = unknown < k->n ? 1 : -1, size = sign * value_of(k, own->diagonal);
    bool is_sound = size > 0 || value_of(k, unless_spare(k, unknown, PFAFF__ONE, PFAFF__ZERO)) != 0;
    pfaff__node floor = pfaff__scale(k->g, PFAFF__LEAST_PIVOT, own->gain);
    if (unknown >= k->n)
        note_regularity(k, unknown);
    if (own->blocks && !pfaff__is_fixed(k->g, own->diagonal)) /* a mass that fades away is as bad as none */
        floor =
            pfaff__add(k->g, own->lost ? floor : PFAFF__ZERO, pfaff__number(k->g, PFAFF__LEAST_PIVOT * size));
    else if (!own->lost)
        return is_sound;
    pfaff__node room =
        unless_spare(k, unknown, PFAFF__ONE, pfaff__scale(k->g, sign, pfaff__sub(k->g, own->diagonal, floor)));
    narrow_margin(k, room);
    return is_sound && value_of(k, room) > 0;
}

static const char *const too_dense =
    "the matrix fills in too much for straight code, so the general solver takes it";

static const char *eliminate_by_degree(matrix *k)
{
    /* Fill-in between multipliers and coordinates comes later, and is nothing to wait for. */
    pfaff__nodes *waiters = PFAFF__NEW(k->heap, pfaff__nodes, k->n);
    for (size_t i = k->size; i-- > 0;) {
        vertex *own = &k->v[i];
        for (size_t at = 0; at < own->entries.count && i >= k->n && !own->gone; at++) {
            size_t j = own->entries.at[at].column;
            if (!k->v[j].gone) {
                PFAFF__PUSH(k->heap, waiters[j], (pfaff__node)i);
                k->v[j].blocks = true;
                own->waiting++;
            }
        }
        enqueue(k, i);
    }
    while (k->queue.count) {
        uint64_t key = dequeue(k);
        uint32_t i = (uint32_t)key;
        if (k->v[i].gone || k->v[i].degree != key >> 32)
            continue;
        if (!watch(k, i))
            return "no order of pivots is safe for this matrix, so the general solver takes it";
        pfaff__node inverse = unless_spare(k, i, PFAFF__ZERO, pfaff__div(k->g, PFAFF__ONE, k->v[i].diagonal));
        const pfaff__pivot *pivot =
            begin_pivot(k, (pfaff__pivot){.kind = PIVOT_SINGLE, .unknown = {i}, .inverse = {inverse}});
        if (!finish_pivot(k, pivot))
            return too_dense;
        for (size_t at = 0; i < k->n && at < waiters[i].count; at++)
            k->v[waiters[i].at[at]].waiting--;
        for (size_t r = pivot->first; r < pivot->last; r++)
            enqueue(k, k->f->links.at[r].row);
    }
    return NULL;
}

static size_t entries_of(const pfaff_system *s)
{
    return s->n + s->m + s->mass.column.count + s->jacobian.column.count;
}

static const char *attempt(matrix *k, bool second)
{
    const pfaff_system *s = k->e->system;
    k->v = PFAFF__NEW(k->heap, vertex, k->size);
    k->queue.count = k->f->pivots.count = k->f->links.count = 0;
    k->f->margin = k->f->regularity = PFAFF__ONE;
    k->budget = 40 * entries_of(s) + 10000;
    load(k, &s->mass, s->results[PROGRAM_INERTIA].at, 0);
    load(k, &s->jacobian, s->results[PROGRAM_ROWS].at, s->n);
    for (size_t i = k->n; i < k->size; i++)
        k->v[i].gone = k->v[i].degree == 0; /* such as the third row of a pin in a plane */
    if (!eliminate_by_hand(k) || (has_light_parts(k) != second && !lend_mass(k)))
        return too_dense;
    return eliminate_by_degree(k);
}

const char *pfaff__eliminate(pfaff__graph *g, const pfaff__equations *e, const uint8_t *mode, const double *y,
                             pfaff__factors *factors)
{
    const pfaff_system *s = e->system;
    matrix k = {
        .g = g, .heap = g->heap, .e = e, .mode = mode, .y = y, .n = s->n, .size = s->n + s->m, .f = factors};
    *factors = (pfaff__factors){.has_spares = factors->has_spares};
    if (s->is_sparse && !s->contacts.count && s->saddle.plan.work > (double)(6 * entries_of(s) + 5000))
        return too_dense; /* from a net of about 13 by 13 on, loops over the panels are faster */
    const char *obstacle = attempt(&k, false);
    if (obstacle)
        obstacle = attempt(&k, true);
    double usual = obstacle ? 0 : value_of(&k, factors->regularity);
    if (usual > 0)
        factors->regularity = pfaff__scale(g, 1 / usual, factors->regularity);
    pfaff__give_back(k.heap, k.values.at);
    return obstacle;
}

void pfaff__substitute(pfaff__graph *g, const pfaff__factors *factors, pfaff__node *x)
{
    const pfaff__link *links = factors->links.at;
    for (size_t i = 0; i < factors->pivots.count; i++) {
        const pfaff__pivot *p = &factors->pivots.at[i];
        pfaff__node own[2] = {x[p->unknown[0]], p->kind == PIVOT_PAIR ? x[p->unknown[1]] : PFAFF__ZERO};
        for (size_t r = p->first; r < p->last; r++)
            x[links[r].row] = pfaff__sub(g, x[links[r].row], pfaff__dot(g, links[r].factor, own, 2));
        if (p->kind == PIVOT_PAIR)
            x[p->unknown[1]] = pfaff__dot(g, own, p->inverse, 2);
        if (p->kind != PIVOT_LENDING)
            x[p->unknown[0]] = pfaff__mul(g, own[p->kind == PIVOT_PAIR], p->inverse[0]);
    }
    for (size_t i = factors->pivots.count; i-- > 0;) {
        const pfaff__pivot *p = &factors->pivots.at[i];
        size_t columns = p->kind == PIVOT_PAIR ? 2 : p->kind == PIVOT_SINGLE;
        for (size_t c = 0; c < columns; c++) {
            for (size_t r = p->first; r < p->last; r++)
                x[p->unknown[c]] =
                    pfaff__sub(g, x[p->unknown[c]], pfaff__mul(g, links[r].factor[c], x[links[r].row]));
        }
    }
}
