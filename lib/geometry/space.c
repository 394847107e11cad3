/* The graph, the values and the formulas of one call on a geometry. */
#include "base/carve.h"
#include "geometry/geometry.h"
#include <string.h>

typedef struct {
    pfaff__space space;
    void (*work)(pfaff__space *space, void *argument);
    void *argument;
} call;

static void begin(void *argument)
{
    call *c = argument;
    pfaff__space *space = &c->space;
    space->heap = &space->job.scratch;
    space->passing.job = &space->job;
    space->y = pfaff__clone(space->heap, space->geometry->y, space->s->ny);
    space->setting = pfaff__clone(space->heap, space->geometry->setting, space->s->setting_length);
    c->work(space, c->argument);
}

pfaff_status pfaff__explore(pfaff_geometry *geometry, void (*work)(pfaff__space *space, void *argument),
                            void *argument, pfaff_path **made)
{
    if (geometry->heap.job)
        return pfaff__refuse_reentry(&geometry->message, "a geometry");
    call c = {.space = {.job = {.host = &geometry->host, .message = &geometry->message},
                        .geometry = geometry,
                        .s = geometry->system},
              .work = work,
              .argument = argument};
    geometry->heap.job = &c.space.job;
    pfaff_status status = pfaff__protect(&c.space.job, begin, &c);
    geometry->heap.job = NULL;
    pfaff__heap_release(&c.space.passing, &geometry->host);
    for (size_t i = 0; i < c.space.formula_count; i++)
        pfaff__routine_release(&c.space.formulas[i].routine);
    if (status == PFAFF_OK && made)
        *made = c.space.path;
    else
        pfaff_path_free(c.space.path);
    return status;
}

void pfaff__open_graph(pfaff__space *space)
{
    if (space->g)
        return;
    space->g = &space->graph;
    pfaff__graph_copy(space->g, space->heap, &space->s->graph);
}

double *pfaff__weights(pfaff__space *space, size_t count)
{
    size_t before = space->s->layout.offset[VAR_MULTIPLIER];
    double *setting = pfaff__zeros(space->heap, before + count + space->s->m);
    space->setting = memcpy(setting, space->setting, before * sizeof *setting);
    return setting + before;
}

pfaff__formula *pfaff__formula_of(pfaff__space *space, const pfaff__node *nodes, size_t count)
{
    pfaff__formula *formula = &space->formulas[space->formula_count++];
    pfaff__workshop shop = {.job = &space->job, .heap = space->heap};
    if (space->geometry->is_native)
        shop.target = pfaff__native_target(1);
    pfaff__routine_make(&formula->routine, &shop, space->g, &space->s->layout, nodes, NULL, count);
    if (shop.is_refused) {
        pfaff__routine_release(&formula->routine);
        shop = (pfaff__workshop){.job = &space->job, .heap = space->heap};
        pfaff__routine_make(&formula->routine, &shop, space->g, &space->s->layout, nodes, NULL, count);
    }
    formula->block = pfaff__first_line(pfaff__take(space->heap, shop.work_length + 8, sizeof(double)));
    formula->out = pfaff__zeros(space->heap, count);
    pfaff__routine_prepare(&formula->routine, space->setting, formula->block);
    return formula;
}

static pfaff__node zero(void *user, pfaff__node leaf)
{
    (void)user;
    (void)leaf;
    return PFAFF__ZERO;
}

void pfaff__set_to_zero(pfaff__space *space, unsigned uses, pfaff__node *nodes, size_t count)
{
    pfaff__rewriter rewriter = {.uses = uses, .leaf = zero};
    for (size_t i = 0; i < count; i++)
        nodes[i] = pfaff__rewrite(space->g, &rewriter, nodes[i]);
    pfaff__rewriter_release(space->g, &rewriter);
}

unsigned pfaff__uses_of(const pfaff__space *space, const pfaff__node *nodes, size_t count)
{
    unsigned uses = 0;
    for (size_t i = 0; i < count; i++)
        uses |= pfaff__uses(space->g ? space->g : &space->s->graph, nodes[i]);
    return uses;
}

unsigned pfaff__row_uses(const pfaff__space *space, size_t row)
{
    const pfaff_system *s = space->s;
    unsigned uses = pfaff__uses_of(space, (pfaff__node[]){pfaff__gap_of(s, row), pfaff__slip_of(s, row)}, 2);
    for (size_t i = 0; i < s->states.count && uses & USES(VAR_STATE); i++) {
        if (s->unheld[PROGRAM_RATES][i] != PFAFF__ZERO)
            return uses;
    }
    return uses & ~USES(VAR_STATE);
}

void pfaff__dense_row(const pfaff__space *space, size_t row, pfaff__node *entries)
{
    const pfaff__pattern *pattern = &space->s->jacobian;
    memset(entries, 0, space->s->n * sizeof *entries);
    for (size_t at = pattern->first.at[row]; at < pattern->first.at[row + 1]; at++)
        entries[pattern->column.at[at]] = space->s->unheld[PROGRAM_ROWS][at];
}

const char *pfaff__row_obstacle(const pfaff__row *row)
{
    return pfaff__from_callbacks(row->constraint)  ? "comes from callbacks, which have no exact derivatives"
           : row->kind == PFAFF_CONSTRAINT_CHETAEV ? "is not linear in the velocities"
                                                   : NULL;
}

void pfaff__refuse_row(pfaff__space *space, size_t row, const char *fault)
{
    const pfaff_constraint *c = space->s->rows.at[row].constraint;
    pfaff__throw_at(&space->job, PFAFF_E_MODEL, c->place, "constraint '%s' %s", c->name, fault);
}
