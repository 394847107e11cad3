#include "geometry/flow.h"
#include "integrate/tableau.h"
#include <float.h>
#include <string.h>

/* A jump takes some dozens of tiny steps, and a singularity takes no end of them. */
enum { MOST_STEPS = 200000, MOST_TINY_STEPS = 3000 };

pfaff__flow pfaff__flow_new(pfaff__space *space, size_t size, const double *unit, double reach)
{
    pfaff__flow flow = {.size = size, .job = &space->job, .longest = INFINITY, .step = INFINITY};
    flow.x = pfaff__zeros(space->heap, (pfaff__rk8.stages + 3) * size);
    flow.allowed = flow.x + size;
    flow.stages = flow.allowed + size;
    for (size_t i = 0; i < size; i++)
        flow.allowed[i] = 1e-13 * reach * unit[i] + DBL_MIN;
    return flow;
}

static double blend(const pfaff__flow *flow, const double *weights, size_t count, size_t i)
{
    double sum = 0;
    for (size_t j = 0; j < count; j++)
        sum += weights[j] * flow->stages[j * flow->size + i];
    return sum;
}

/* Leaves the end of the step after the stages, and returns its error in units of what is allowed. */
static double attempt(pfaff__flow *flow, double h)
{
    const pfaff__tableau *rk = &pfaff__rk8;
    double *point = flow->stages + rk->stages * flow->size, fifth = 0, third = 0;
    for (size_t k = 0; k <= rk->stages; k++) {
        for (size_t i = 0; i < flow->size; i++)
            point[i] = flow->x[i] + h * blend(flow, rk->a[k], k, i);
        if (!pfaff__finite(point, flow->size) ||
            (k < rk->stages &&
             !flow->rate(flow->user, flow->t + rk->c[k] * h, point, flow->stages + k * flow->size)))
            return INFINITY;
    }
    for (size_t i = 0; i < flow->size; i++) {
        double allowed = flow->allowed[i] + 4 * DBL_EPSILON * fabs(point[i]);
        fifth = fmax(fifth, fabs(h * blend(flow, rk->error[0], rk->stages, i)) / allowed);
        third = fmax(third, fabs(h * blend(flow, rk->error[1], rk->stages, i)) / allowed);
    }
    return fifth > 0 ? fifth * (fifth / hypot(fifth, 0.1 * third)) : 0;
}

bool pfaff__flow_to(pfaff__flow *flow, double t)
{
    double tiny = 1e-6 * (t - flow->t);
    for (size_t steps = 1, tiny_steps = 0; flow->t < t; steps++) {
        double wanted = fmin(flow->step, flow->longest), h = t - flow->t;
        bool arrives = h <= 1.01 * wanted;
        h = arrives ? h : wanted;
        tiny_steps = h < tiny ? tiny_steps + 1 : 0;
        if (steps > MOST_STEPS || tiny_steps > MOST_TINY_STEPS || (!arrives && h < 4 * DBL_EPSILON * fabs(t)))
            return false;
        if (flow->attempts++ % 256 == 0)
            pfaff__poll(flow->job);
        double error = attempt(flow, h), factor = fmin(fmax(0.8 * pow(error, -0.125), 0.1), 6);
        flow->step = arrives && factor > 1 ? fmax(h * factor, wanted) : h * factor;
        if (error <= 1) {
            memcpy(flow->x, flow->stages + pfaff__rk8.stages * flow->size, flow->size * sizeof *flow->x);
            flow->t = arrives ? t : flow->t + h;
        }
    }
    return true;
}
