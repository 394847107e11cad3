/* Formulas of a picture, and their values at a row. */
#include "picture/picture.h"
#include <math.h>

#define USES_UNKNOWN (USES_RATE | USES(VAR_SIGNAL) | USES(VAR_ACCELERATION) | USES(VAR_ENERGY) | USES(VAR_GRIP))

static pfaff__node unknown(void *user, pfaff__node leaf)
{
    (void)leaf;
    return pfaff__number(user, NAN);
}

pfaff__tracing pfaff__tracing_of(pfaff__studio *it, pfaff__heap *heap, const pfaff__node *nodes, size_t count)
{
    pfaff__rewriter rewriter = {.uses = USES_UNKNOWN, .leaf = unknown, .user = it->g};
    pfaff__node *known = PFAFF__NEW(it->heap, pfaff__node, count);
    for (size_t i = 0; i < count; i++)
        known[i] =
            pfaff__uses(it->g, nodes[i]) & USES_UNKNOWN ? pfaff__rewrite(it->g, &rewriter, nodes[i]) : nodes[i];
    pfaff__rewriter_release(it->g, &rewriter);
    pfaff__tracing tracing = {.tape = pfaff__tape_record(it->g, heap, &it->p->layout, known, count)};
    tracing.work = PFAFF__NEW(heap, double, pfaff__tape_work(&tracing.tape));
    tracing.out = PFAFF__NEW(heap, double, count);
    pfaff__tape_prepare(&tracing.tape, it->p->setting, tracing.work);
    return tracing;
}

const double *pfaff__run_tracing(const pfaff_picture *p, const pfaff__tracing *tracing)
{
    pfaff__tape_run(&tracing->tape, p->y, tracing->out, p->setting, tracing->work);
    return tracing->out;
}

pfaff__triple pfaff__spot_along(pfaff__graph *g, pfaff__triple a, pfaff__node factor, pfaff__triple b)
{
    for (size_t i = 0; i < 3; i++)
        a.x[i] = pfaff__add(g, a.x[i], pfaff__mul(g, factor, b.x[i]));
    return a;
}

pfaff__triple pfaff__spot_turned(pfaff__graph *g, const pfaff__pose *pose, pfaff__triple v)
{
    pfaff__triple turned;
    pfaff__matrix_product(g, pfaff__rotation_of(g, g->heap, pose)->matrix, v.x, 3, 3, 1, turned.x);
    return turned;
}
