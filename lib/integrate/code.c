/* Generates a run's machine code. */
#include "integrate/integrator.h"
#include "solve/fuse.h"
#include <string.h>

/* Beyond this many operations a whole step would crowd the instruction cache, and a loop costs little anyway.
 */
enum { LONGEST_STEP = 6000 };

typedef struct {
    pfaff_integrator *run;
    const double *y;
    pfaff__job job;
    pfaff__code *code;
    double *work;
    size_t work_length;
} generation;

static void drop_pages(pfaff__code *code)
{
    for (unsigned p = 0; p < PROGRAMS; p++)
        pfaff__native_release(&code->programs[p]);
    for (unsigned p = 0; p < FAST_PATHS; p++)
        pfaff__native_release(&code->fast[p]);
}

void pfaff__code_release(pfaff__code *code, const pfaff__host *host)
{
    if (!code || atomic_fetch_sub(&code->owners, 1) != 1)
        return;
    drop_pages(code);
    pfaff__heap_release(&code->heap, host);
    host->release(host->allocator_user, code);
}

static void compile(generation *work, const pfaff__tape *tape, pfaff__native *native)
{
    if (work->code->is_native && tape->outputs > 0) {
        *native = pfaff__native_compile(&work->job, tape);
        work->code->is_native = native->run != NULL;
    }
}

static void add_fast_path(generation *work, pfaff__graph *g, pfaff__fast_path path, const pfaff__node *nodes,
                          size_t count)
{
    pfaff__code *code = work->code;
    code->tape[path] = pfaff__tape_record(g, &code->heap, &work->run->system->layout, nodes, count);
    compile(work, &code->tape[path], &code->fast[path]);
    work->work_length += pfaff__tape_work(&code->tape[path]);
}

static void add_fast_paths(generation *work)
{
    const pfaff_integrator *run = work->run;
    const pfaff_system *s = run->system;
    pfaff__graph g;
    pfaff__fusion fusion;
    pfaff__graph_copy(&g, &work->job.scratch, &s->graph);
    work->code->note = pfaff__fuse(&g, &run->solver, work->y, run->feeds_back, &fusion);
    if (work->code->note)
        return;
    add_fast_path(work, &g, FAST_MOTION, fusion.motion, s->ny + 1 + s->m);
    add_fast_path(work, &g, FAST_CORRECTION, fusion.correction, s->m ? 2 * s->n + 1 : 0);
    const pfaff__tape *motion = &work->code->tape[FAST_MOTION];
    if ((motion->length - motion->fixed + 6 * s->ny) * run->tableau->stages <= LONGEST_STEP) {
        pfaff__nodes step = pfaff__step_nodes(&g, s, run->tableau, fusion.motion);
        add_fast_path(work, &g, FAST_STEP, step.at, step.count);
    }
}

static void generate(void *argument)
{
    generation *work = argument;
    pfaff_integrator *run = work->run;
    pfaff__code *code = work->code;
    code->rank = run->solver.rank;
    if (run->engine == PFAFF_ENGINE_NATIVE) {
        code->note = pfaff__native_obstacle();
        code->is_native = !code->note;
    }
    if (code->is_native) {
        for (unsigned p = PROGRAM_INERTIA; p < PROGRAMS; p++)
            compile(work, &run->system->tape[p], &code->programs[p]);
        if (code->is_native)
            add_fast_paths(work);
        if (!code->is_native) {
            code->note = "the operating system refuses executable memory";
            drop_pages(code);
        }
    }
    work->work = pfaff__take_raw(&run->heap, work->work_length, sizeof(double));
    pfaff__give_back(&run->heap, run->fast_block);
}

void pfaff__place_fast_work(pfaff_integrator *run)
{
    double *next = run->fast_block;
    for (unsigned p = 0; p < FAST_PATHS; p++) {
        run->fast_work[p] = run->code && run->code->fast[p].run ? next : NULL;
        if (run->fast_work[p]) {
            pfaff__tape_prepare(&run->code->tape[p], run->equations.setting, next);
            next += pfaff__tape_work(&run->code->tape[p]);
        }
    }
}

pfaff_status pfaff__generate(pfaff_integrator *run, const double *y)
{
    generation work = {.run = run, .y = y, .job = {.host = &run->host, .message = &run->trouble}};
    work.code = run->host.allocate(run->host.allocator_user, sizeof *work.code);
    if (!work.code)
        return pfaff__fail(&run->trouble, PFAFF_E_MEMORY, "out of memory");
    memset(work.code, 0, sizeof *work.code);
    atomic_init(&work.code->owners, 1);
    run->heap.job = work.code->heap.job = &work.job;
    pfaff_status status = pfaff__protect(&work.job, generate, &work);
    run->heap.job = work.code->heap.job = NULL;
    pfaff__code_release(status == PFAFF_OK ? run->code : work.code, &run->host);
    if (status != PFAFF_OK)
        return status;
    run->code = work.code;
    run->equations.native = work.code->programs;
    run->fast_block = work.work;
    run->fast_length = work.work_length;
    pfaff__place_fast_work(run);
    return PFAFF_OK;
}

pfaff_status pfaff__settle(pfaff_integrator *run)
{
    pfaff_status status = pfaff__equations_settle(&run->equations);
    pfaff__place_fast_work(run);
    run->view = NULL;
    return status;
}
