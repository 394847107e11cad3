/* Projected Gauss-Seidel: each contact in turn takes the force that satisfies its own law, given the others.
 * Two-sided rows are solved exactly all along, as part of their islands. */
#include "solve/contact.h"
#include <string.h>

enum { CROWD = 64 }; /* rows */

/* An unknown that a row moves: its entry in the row, and what a unit multiplier does to it. */
typedef struct {
    size_t unknown;
    double entry, response;
} term;

/* A row of a contact that takes part. */
typedef struct {
    uint32_t contact, row, rows;
    uint32_t entries;     /* the unknowns that it moves, in threes */
    uint32_t first, last; /* of its row of A */
    term *terms;
    double side, bias;
    double mobility, inertia; /* what a unit multiplier does to its own row, and the inverse or 0 */
    double limit[2];          /* at x = 0: static and sliding */
    double scratch[2];
    double slope[2];    /* of those limits, if each follows one unknown at most */
    uint32_t source[2]; /* that unknown, or PFAFF__NONE for several */
    uint32_t next;      /* in the order of a sweep */
    pfaff_mode mode;    /* of a first row */
    bool is_kinetic, is_moving;
} member;

typedef struct {
    pfaff__solver *solver;
    const pfaff_system *s;
    double *x;
    pfaff__island_work islands;
    member *members;
    term *terms;         /* for each member, room for the widest */
    double change, size; /* the greatest of a sweep, squared and as energies */
} sweeper;

static size_t carve(sweeper *p, const pfaff_system *s, char *block)
{
    pfaff__carver carver = {block, 0};
    p->members = pfaff__carve(&carver, s->contact_room, sizeof *p->members);
    p->terms = pfaff__carve(&carver, s->contact_room * (s->islands.widest + 2), sizeof *p->terms);
    pfaff__islands_carve(&p->islands, s, &carver);
    return carver.used;
}

size_t pfaff__sweeping_bytes(const pfaff_system *s)
{
    return carve(&(sweeper){0}, s, NULL);
}

static sweeper sweeper_of(pfaff__solver *solver)
{
    sweeper p = {.solver = solver, .s = solver->e->system, .x = pfaff__setting(solver->e, VAR_ACCELERATION)};
    carve(&p, p.s, solver->sweeping);
    return p;
}

static void add_solution(const sweeper *p, const double *force, const double *bias)
{
    const pfaff__islands *islands = &p->s->islands;
    for (size_t island = 0; island < islands->count; island++) {
        const uint32_t *own = islands->member + islands->first[island];
        size_t size = islands->first[island + 1] - islands->first[island], n = p->s->n;
        for (size_t i = 0; i < size; i++)
            p->islands.local[i] = own[i] < n ? force[own[i]] : bias ? -bias[own[i] - n] : 0;
        pfaff__solve_island(p->solver, &p->islands, island);
        for (size_t i = 0; i < size; i++)
            p->x[own[i]] += p->islands.local[i];
    }
}

pfaff_status pfaff__begin_sweeps(pfaff__solver *solver, const pfaff__task *task)
{
    sweeper p = sweeper_of(solver);
    pfaff_status status = pfaff__factor_islands(solver, &p.islands);
    memset(p.x, 0, (p.s->n + p.s->m) * sizeof *p.x);
    if (status == PFAFF_OK)
        add_solution(&p, task->force, task->bias);
    return status;
}

void pfaff__add_load(pfaff__solver *solver, const double *force)
{
    sweeper p = sweeper_of(solver);
    add_solution(&p, force, NULL);
}

static void find_response(const sweeper *p, size_t index)
{
    const pfaff__islands *islands = &p->s->islands;
    const uint32_t *column = p->s->jacobian.column.at;
    const double *a = p->solver->e->jacobian;
    member *m = &p->members[index];
    double free = 0;
    m->terms = index ? m[-1].terms + m[-1].entries : p->terms;
    for (size_t k = m->first; k < m->last; k++) {
        size_t island = islands->of[column[k]], earlier = m->first;
        while (islands->of[column[earlier]] != island)
            earlier++;
        if (earlier < k)
            continue;
        size_t first = islands->first[island], size = islands->first[island + 1] - first;
        double *local = memset(p->islands.local, 0, size * sizeof *local);
        for (size_t j = k; j < m->last; j++) {
            if (islands->of[column[j]] == island)
                local[islands->position[column[j]]] = a[j];
        }
        term *own = m->terms + m->entries;
        for (size_t i = 0; i < size; i++)
            own[i] = (term){islands->member[first + i], local[i], 0};
        pfaff__solve_island(p->solver, &p->islands, island);
        for (size_t i = 0; i < size; i++, m->entries++) {
            double scaled = own[i].entry * p->islands.scale[first + i];
            own[i].response = local[i];
            m->mobility += own[i].entry * local[i];
            free += scaled * scaled;
        }
    }
    while (m->entries % 3)
        m->terms[m->entries++] = (term){p->s->n + m->row, 0, 0};
    m->inertia = m->mobility > 1e-13 * free ? 1 / m->mobility : 0; /* else two-sided rows hold it fast */
}

static inline void set_multiplier(sweeper *p, const member *m, double multiplier)
{
    double *x = p->x, change = multiplier - x[p->s->n + m->row];
    p->size = pfaff__larger(multiplier * multiplier * m->mobility, p->size);
    if (change == 0)
        return;
    for (const term *t = m->terms; t < m->terms + m->entries; t += 3) {
        x[t[0].unknown] += change * t[0].response;
        x[t[1].unknown] += change * t[1].response;
        x[t[2].unknown] += change * t[2].response;
    }
    x[p->s->n + m->row] = multiplier;
    p->change = pfaff__larger(change * change * m->mobility, p->change);
}

static inline double coming_at(const sweeper *p, const member *m)
{
    const double *x = p->x;
    double sum = m->bias;
    for (const term *t = m->terms; t < m->terms + m->entries; t += 3)
        sum += t[0].entry * x[t[0].unknown] + t[1].entry * x[t[1].unknown] + t[2].entry * x[t[2].unknown];
    return sum;
}

static inline double slope_of_limit(const sweeper *p, const member *m, bool kinetic)
{
    return pfaff__row_times(&p->s->limit_gradient, pfaff__limits(p->solver) + 2 * p->s->m,
                            m->row + (kinetic ? p->s->m : 0), p->x);
}

static inline double limit_at(const sweeper *p, const member *m)
{
    bool k = m->is_kinetic;
    double slope = m->source[k] != PFAFF__NONE ? m->slope[k] * p->x[m->source[k]] : slope_of_limit(p, m, k);
    return pfaff__larger(m->limit[k] + slope, 0);
}

static void linearize_limits(const sweeper *p, size_t count)
{
    const pfaff__pattern *pattern = &p->s->limit_gradient;
    const double *limits = pfaff__limits(p->solver);
    for (member *m = p->members; m < p->members + count; m++) {
        for (size_t kinetic = 0; kinetic < 2 && m->side == 0; kinetic++) {
            size_t k = m->row + kinetic * p->s->m, at = pattern->first.at[k],
                   entries = pattern->first.at[k + 1] - at;
            m->limit[kinetic] = limits[k] - slope_of_limit(p, m, kinetic);
            m->source[kinetic] = entries > 1 ? PFAFF__NONE : entries ? pattern->column.at[at] : 0;
            m->slope[kinetic] = entries == 1 ? limits[2 * p->s->m + at] : 0;
        }
    }
}

/* Neighbours by name share a body, so each would wait for the last. Taking them from four places in turn lets
 * the processor work on several at once. */
static void order_sweep(const sweeper *p, size_t count)
{
    enum { LANES = 4 };
    size_t lanes = count > CROWD ? LANES : 1, length = (count + lanes - 1) / lanes;
    member *last = p->members;
    for (size_t k = 1; k < lanes * length; k++) {
        size_t i = k % lanes * length + k / lanes;
        if (i < count && p->members[i].row == p->s->contacts.at[p->members[i].contact].first) {
            last->next = (uint32_t)i;
            last = &p->members[i];
        }
    }
    if (count)
        last->next = PFAFF__NONE;
}

pfaff_status pfaff__gather_contacts(pfaff__solver *solver, const pfaff__task *task, const double *guess,
                                    size_t *count)
{
    sweeper p = sweeper_of(solver);
    const pfaff_system *s = p.s;
    size_t used = 0;
    for (size_t j = 0; j < solver->e->near_count; j++) {
        uint32_t i = solver->e->near[j];
        const pfaff__contact *c = &s->contacts.at[i];
        pfaff__role role = solver->gauge[i].role;
        if (role == ROLE_OUT || role == ROLE_FIXED)
            continue;
        if (used + c->rows > s->contact_room)
            return pfaff__fail(
                solver->e->message, PFAFF_E_LIMIT,
                "at t = %s, more than %zu rows of contacts touch at once; do the bodies overlap?",
                pfaff__when(solver->e).text, s->contact_room);
        bool slid = role == ROLE_MOVING || pfaff__mode_of(solver, c) == PFAFF_MODE_SLIDING;
        for (uint32_t row = c->first; row < c->first + c->rows; row++, used++) {
            p.members[used] = (member){i,
                                       row,
                                       c->rows,
                                       .first = s->jacobian.first.at[row],
                                       .last = s->jacobian.first.at[row + 1],
                                       .side = c->side,
                                       .is_kinetic = slid,
                                       .is_moving = role == ROLE_MOVING};
            find_response(&p, used);
        }
    }
    *count = used;
    order_sweep(&p, used);
    linearize_limits(&p, used);
    for (size_t i = 0; i < used && guess; i++)
        set_multiplier(&p, &p.members[i], guess[p.members[i].row]);
    pfaff_status status = s->limits_are_curved ? pfaff__evaluate_limits(solver->e, task->y) : PFAFF_OK;
    if (s->limits_are_curved)
        linearize_limits(&p, used);
    return status;
}

/* In the coordinates that make the ellipse a circle. */
static pfaff_mode relax_ellipse(sweeper *p, member *m)
{
    double *heading = p->solver->regime.heading + m->row, top = 0, most = 0, sum = 0, length = 0;
    for (size_t i = 0; i < m->rows; i++)
        top = pfaff__larger(m[i].scratch[0] = limit_at(p, m + i), top);
    for (size_t i = 0; i < m->rows; i++) {
        double axis = m[i].scratch[0] = top > 0 ? m[i].scratch[0] / top : 0;
        double mobility = m[i].inertia > 0 ? m[i].mobility * axis * axis : 0;
        most = pfaff__larger(mobility, most);
        sum += mobility;
    }
    for (size_t i = 0; i < m->rows; i++) {
        double axis = m[i].scratch[0], *wanted = &m[i].scratch[1];
        if (m->is_moving || axis == 0 || most == 0)
            *wanted = -axis * (m->is_moving ? heading[i] : coming_at(p, m + i));
        else
            *wanted = p->x[p->s->n + m[i].row] / axis - axis * coming_at(p, m + i) * 2 / (most + sum);
        length += *wanted * *wanted;
    }
    length = sqrt(length);
    bool slides = length > (m->is_moving || most == 0 ? 0 : top);
    for (size_t i = 0; i < m->rows; i++) {
        set_multiplier(p, m + i, m[i].scratch[0] * m[i].scratch[1] * (slides ? top / length : 1));
        if (slides && !m->is_moving)
            heading[i] = m[i].scratch[0] > 0 ? -m[i].scratch[1] / m[i].scratch[0] : 0;
    }
    return top == 0 ? PFAFF_MODE_OFF : slides ? PFAFF_MODE_SLIDING : PFAFF_MODE_HOLDING;
}

static inline pfaff_mode relax(sweeper *p, member *m)
{
    if (m->side == 0 && (m->rows > 1 || m->is_moving || m->inertia == 0))
        return relax_ellipse(p, m);
    double wanted = p->x[p->s->n + m->row] - coming_at(p, m) * m->inertia;
    if (m->side != 0) {
        double before = p->x[p->s->n + m->row], after = m->side * wanted > 0 ? wanted : 0, *last = m->scratch;
        /* Friction can add so much to a contact's mobility that its force swings to and fro. */
        if ((after - before) * last[0] < -0.6 * last[0] * last[0] && last[0] * last[1] < 0 &&
            m->inertia * m->mobility > 0.05)
            m->inertia *= 0.6;
        last[1] = last[0];
        last[0] = after - before;
        set_multiplier(p, m, after);
        return m->side * wanted > 0 ? PFAFF_MODE_HOLDING : PFAFF_MODE_OFF;
    }
    double limit = limit_at(p, m);
    set_multiplier(p, m, pfaff__smaller(pfaff__larger(wanted, 0 - limit), limit));
    p->solver->regime.heading[m->row] = -wanted;
    return limit == 0 ? PFAFF_MODE_OFF : fabs(wanted) > limit ? PFAFF_MODE_SLIDING : PFAFF_MODE_HOLDING;
}

static bool settle(sweeper *p, const pfaff__task *task, size_t count, size_t most)
{
    for (size_t sweep = 0; sweep < most; sweep++) {
        p->change = p->size = 0;
        for (uint32_t i = 0; i < count; i = p->members[i].next)
            p->members[i].mode = relax(p, &p->members[i]);
        /* In a crowd the last digits come slowly, and the next step goes on with them. */
        double precision = count > CROWD && sweep >= 8 ? task->leniency + task->precision : task->precision;
        if (!(p->change > precision * precision * p->size))
            return true;
        if (p->s->limits_are_curved && sweep % 4 == 0 &&
            pfaff__evaluate_limits(p->solver->e, task->y) == PFAFF_OK)
            linearize_limits(p, count);
    }
    return false;
}

/* What has broken loose goes on under its sliding force. */
static bool break_loose(const sweeper *p, size_t count)
{
    bool weaker = false;
    for (member *m = p->members; m < p->members + count; m++) {
        const member *first = m - (m->row - p->s->contacts.at[m->contact].first);
        if (m->is_kinetic || first->mode != PFAFF_MODE_SLIDING)
            continue;
        double limit = limit_at(p, m);
        m->is_kinetic = true;
        weaker |= limit_at(p, m) != limit;
    }
    return weaker;
}

bool pfaff__sweep(pfaff__solver *solver, const pfaff__task *task, size_t count, size_t most)
{
    sweeper p = sweeper_of(solver);
    for (member *m = p.members; m < p.members + count; m++)
        m->bias = task->bias[m->row];
    bool settled = settle(&p, task, count, most);
    if (break_loose(&p, count))
        settled = settle(&p, task, count, most);
    for (const member *m = p.members; m < p.members + count; m += m->rows) {
        const pfaff__contact *c = &p.s->contacts.at[m->contact];
        pfaff__set_mode(solver, c, m->mode);
        if (c->law == LAW_FRICTION)
            pfaff__set_heading(solver, c, solver->regime.heading + c->first);
    }
    return settled;
}
