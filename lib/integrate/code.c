/* Generates a run's machine code. */
#include "integrate/integrator.h"
#include "solve/fuse.h"
#include "solve/overdamped.h"

#include <string.h>

/* Beyond this many operations a whole step would crowd the instruction cache, and a loop costs little anyway.
 */
enum { LONGEST_STEP = 6000 };
/* Past the first of these, a series gains too little over a fast path to be worth its making; past the second,
 * the table of its products outgrows the cache. The default method then goes without. */
enum { MOST_PAIRS = 1000, MOST_PIVOTED_PAIRS = 30000 };

/* Past this, histories are better summed as vectors than written out. */
enum { MOST_WRITTEN = 6 };

typedef struct {
    pfaff_integrator *run;
    const double *y;
    pfaff__job job;
    pfaff__code *code;
    pfaff__workshop shop;
    pfaff__heap graphs; /* given back before compiling, which halves the most that is held at once */
} generation;

static void drop_pages(pfaff__code *code)
{
    for (unsigned p = 0; p < PROGRAMS; p++)
        pfaff__native_release(&code->programs[p]);
    for (unsigned p = 0; p < PFAFF__VARIANTS * FAST_PATHS; p++)
        pfaff__native_release(&code->variants[p / FAST_PATHS].fast[p % FAST_PATHS]);
    for (unsigned i = 0; i < PFAFF__VARIANTS; i++)
        pfaff__expansion_release(&code->variants[i].series);
    pfaff__expansion_release(&code->pivoted.series);
    code->pivoted.series.length = 0;
    pfaff__native_release(&code->momenta);
    code->variant_count = 0;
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
        *native = pfaff__native_compile(&work->job, tape, pfaff__native_target(1));
        work->code->is_native = native->run != NULL;
    }
}

static void copy_graph(generation *work, pfaff__graph *g)
{
    pfaff__heap_release(&work->graphs, work->job.host);
    pfaff__graph_copy(g, &work->graphs, &work->run->system->graph);
}

static void add_fast_path(generation *work, pfaff__graph *g, pfaff__fast_path path, const pfaff__node *nodes,
                          size_t count)
{
    pfaff__variant *variant = &work->code->variants[work->code->variant_count];
    variant->tape[path] = pfaff__tape_record(g, &work->code->heap, &work->run->system->layout, nodes, count);

    variant->work_at[path] = work->shop.work_length;
    work->shop.work_length += pfaff__tape_work(&variant->tape[path]);
}

/* Series want projection, and the reference engine is to stay an independent check of them. */
static bool wants_series(const generation *work)
{
    const pfaff_integrator *run = work->run;
    return run->method == PFAFF_METHOD_TAYLOR ||
           (run->method == PFAFF_METHOD_AUTO && run->engine == PFAFF_ENGINE_NATIVE && !run->feeds_back);
}

static void add_series(generation *work, pfaff__graph *g, pfaff__variant *variant, const pfaff__fusion *fusion)
{
    const pfaff_integrator *run = work->run;
    pfaff__expansion_task task = {.system = run->system,
                                  .mode = fusion ? fusion->used : variant->mode,
                                  .fusion = fusion,
                                  .feedback = run->feeds_back,
                                  .most_written = MOST_WRITTEN,
                                  .written_order = PFAFF__WRITTEN_ORDER,
                                  .most_pairs = run->method == PFAFF_METHOD_TAYLOR ? SIZE_MAX
                                                : fusion                           ? MOST_PAIRS
                                                                                   : MOST_PIVOTED_PAIRS};
    if (run->system->n > task.most_pairs)
        return;
    const char *obstacle = pfaff__make_expansion(&variant->series, &work->shop, g, &task);
    if (obstacle && run->method == PFAFF_METHOD_TAYLOR)
        work->code->series_note = obstacle;
    work->code->is_native &= !work->shop.is_refused;
}

/* One factorization serves a whole step here too, though it is the solver's. */
static void add_pivoted_series(generation *work)
{
    const pfaff_system *s = work->run->system;
    const pfaff__regime *regime = &work->run->solver.regime;
    pfaff__variant *variant = &work->code->pivoted;
    if (s->has_callbacks || s->servos.count || regime->sliding ||
        (regime->rank < regime->holding && pfaff__feels_sharing(&s->graph, s, regime->mode)))
        return;
    pfaff__graph g;
    copy_graph(work, &g);
    variant->mode = memcpy(PFAFF__NEW(&work->code->heap, uint8_t, s->m), regime->mode, s->m);
    variant->rank = regime->rank;
    add_series(work, &g, variant, NULL);
}

/* Returns why there is none, or NULL. */
static const char *add_variant(generation *work, const uint8_t *mode, const double *spares)
{
    const pfaff_integrator *run = work->run;
    const pfaff_system *s = run->system;
    pfaff__variant *variant = &work->code->variants[work->code->variant_count];
    pfaff__graph g;
    pfaff__fusion fusion;
    copy_graph(work, &g);
    const char *obstacle = pfaff__fuse(&g, &run->solver, mode, spares, work->y, run->feeds_back, &fusion);
    if (obstacle)
        return obstacle;
    variant->mode = memcpy(PFAFF__NEW(&work->code->heap, uint8_t, s->m), mode, s->m);
    variant->rank = fusion.rank;
    variant->has_spares = fusion.has_spares;
    if (spares)
        variant->spares = memcpy(PFAFF__NEW(&work->code->heap, double, s->m), spares, s->m * sizeof *spares);
    add_fast_path(work, &g, FAST_MOTION, fusion.motion + s->n,
                  s->ny - s->n + 1 + s->m + pfaff__reading_count(s, false));
    add_fast_path(work, &g, FAST_CORRECTION, fusion.correction, fusion.rank ? 2 * s->n + 2 : 0);
    if (s->drag)
        add_fast_path(work, &g, FAST_BALANCE, fusion.balance, s->n + 1);
    const pfaff__tableau *tableau = pfaff__tableau_of(run->method);
    pfaff__nodes stand_ins = spares ? pfaff__fuse_stand_ins(&g, s, mode, &fusion) : (pfaff__nodes){0};
    if (stand_ins.count)
        add_fast_path(work, &g, FAST_STAND_INS, stand_ins.at, stand_ins.count);
    if ((fusion.has_spares && !stand_ins.count) || tableau->family == FAMILY_RATTLE)
        add_fast_path(work, &g, FAST_SOLVE, pfaff__fuse_solve(&g, s, &fusion), s->n + s->m + 1);
    const pfaff__tape *motion = &variant->tape[FAST_MOTION];
    if (tableau->family == FAMILY_EXPLICIT &&
        (motion->length - motion->fixed + 6 * s->ny) * tableau->stages <= LONGEST_STEP) {
        pfaff__nodes step = pfaff__step_nodes(&g, s, tableau, fusion.motion);
        add_fast_path(work, &g, FAST_STEP, step.at, step.count);
    }
    if (wants_series(work) && !fusion.factors.has_spares)
        add_series(work, &g, variant, &fusion);
    pfaff__heap_release(&work->graphs, work->job.host);
    for (unsigned path = 0; path < FAST_PATHS; path++)
        compile(work, &variant->tape[path], &variant->fast[path]);
    work->code->variant_count++;
    return NULL;
}

/* For the modes of the start, for free flight, and for all contacts holding. Others go through the general
 * solver. */
static void add_variants(generation *work)
{
    const pfaff_system *s = work->run->system;
    const uint8_t *start = work->run->solver.regime.mode;
    uint8_t *mode = PFAFF__NEW(&work->job.scratch, uint8_t, s->m);
    work->code->note = add_variant(work, start, NULL);
    bool is_plain = work->code->variant_count && !work->code->variants[0].has_spares;
    if (!is_plain && work->run->solver.regime.rank < work->run->solver.regime.holding)
        work->code->note =
            add_variant(work, start, pfaff__setting(&work->run->equations, VAR_CONTROL) + CONTROLS);
    for (uint8_t all = PFAFF_MODE_OFF; all <= PFAFF_MODE_HOLDING && s->contacts.count; all++) {
        memset(mode, PFAFF_MODE_HOLDING, s->m);
        for (size_t i = 0; i < s->contacts.count; i++)
            memset(mode + s->contacts.at[i].first, all, s->contacts.at[i].rows);
        if (memcmp(mode, start, s->m) != 0)
            add_variant(work, mode, NULL);
    }
}

static void add_momenta(generation *work)
{
    const pfaff_system *s = work->run->system;
    pfaff__code *code = work->code;
    pfaff__graph g;
    copy_graph(work, &g);
    code->momentum_tape =
        pfaff__tape_record(&g, &code->heap, &s->layout, pfaff__momentum_nodes(&g, s), 2 * s->n);
    compile(work, &code->momentum_tape, &code->momenta);
    work->shop.work_length += pfaff__tape_work(&code->momentum_tape);
}

static bool serves(const pfaff__variant *variant, const pfaff__regime *regime, size_t rows)
{
    return variant->rank == regime->rank && memcmp(variant->mode, regime->mode, rows) == 0;
}

static const pfaff__variant *find_variant(const pfaff__code *code, const pfaff_integrator *run,
                                          bool shuns_first_spares)
{
    for (size_t i = code->variant_count; i-- > 0;) {
        const pfaff__variant *variant = &code->variants[i];
        if (!(variant->spares && shuns_first_spares) && serves(variant, &run->solver.regime, run->system->m))
            return variant;
    }
    return NULL;
}

/* Where one fast path serves the whole run, these are only for its rows of output, which take longer to write
 * than to interpret. */
static void compile_programs(generation *work)
{
    const pfaff_integrator *run = work->run;
    const pfaff_system *s = run->system;
    const pfaff__variant *variant = find_variant(work->code, run, false);
    bool are_rare = variant && !variant->has_spares && !s->contacts.count && run->method != PFAFF_METHOD_RATTLE;
    for (unsigned p = PROGRAM_INERTIA; p < PROGRAMS; p++) {
        if (!are_rare || s->tape[p].length <= LONGEST_STEP)
            compile(work, &s->tape[p], &work->code->programs[p]);
    }
}

static void carve_origin(pfaff__origin *origin, const pfaff_system *s, pfaff__carver *carver)
{
    origin->setting = pfaff__carve_doubles(carver, s->setting_length);
    origin->y = pfaff__carve_doubles(carver, s->ny);
    pfaff__regime_carve(&origin->regime, s, carver);
}

static void note_origin(generation *work)
{
    const pfaff_integrator *run = work->run;
    const pfaff_system *s = run->system;
    pfaff__origin *origin = &work->code->origin;
    pfaff__carver carver = {0};
    carve_origin(origin, s, &carver);
    carve_origin(origin, s, &(pfaff__carver){pfaff__take(&work->code->heap, carver.used, 1), 0});
    memcpy(origin->setting, run->equations.setting, s->setting_length * sizeof *origin->setting);
    memcpy(origin->y, work->y, s->ny * sizeof *origin->y);
    pfaff__regime_copy(&origin->regime, &run->solver.regime, s);
    origin->is_skewed = s->drag && run->solver.overdamped->is_skewed;
}

static void generate(void *argument)
{
    generation *work = argument;
    pfaff_integrator *run = work->run;
    pfaff__code *code = work->code;
    note_origin(work);
    if (run->engine == PFAFF_ENGINE_NATIVE) {
        code->note = pfaff__native_obstacle();
        code->is_native = !code->note;
    }
    work->shop = (pfaff__workshop){.job = &work->job, .heap = &code->heap};
    if (code->is_native)
        work->shop.target = pfaff__native_target(1);
    pfaff__make_room_for_radau(run);
    if (run->method == PFAFF_METHOD_RATTLE)
        add_momenta(work);
    if (code->is_native && !run->is_moreau)
        add_variants(work);
    compile_programs(work);
    if (!find_variant(code, run, false) && wants_series(work) &&
        code->is_native == (work->shop.target.lanes > 0))
        add_pivoted_series(work);
    if (!code->is_native && work->shop.target.lanes) {
        code->note = "the operating system refuses executable memory";
        drop_pages(code);
    }
    pfaff__take_fast_block(run, work->shop.work_length);
}

void pfaff__take_fast_block(pfaff_integrator *run, size_t length)
{
    char *memory = pfaff__take_raw(&run->heap, length + 8, sizeof(double));
    pfaff__give_back(&run->heap, run->fast_memory);
    run->fast_memory = memory;
    run->fast_block = pfaff__first_line(memory);
    run->fast_length = length;
}

/* Each variant's, and then the one without. */
static const pfaff__expansion *series_number(const pfaff__code *code, size_t i)
{
    const pfaff__expansion *x = i < code->variant_count ? &code->variants[i].series : &code->pivoted.series;
    return x->length ? x : NULL;
}

void pfaff__prepare_fast_work(pfaff_integrator *run)
{
    if (run->code && run->code->momentum_tape.outputs)
        pfaff__tape_prepare(&run->code->momentum_tape, run->equations.setting, run->fast_block);
    for (size_t i = 0; run->code && i < run->code->variant_count; i++) {
        const pfaff__variant *variant = &run->code->variants[i];
        for (unsigned p = 0; p < FAST_PATHS; p++) {
            if (variant->fast[p].run)
                pfaff__tape_prepare(&variant->tape[p], run->equations.setting,
                                    run->fast_block + variant->work_at[p]);
        }
    }
    for (size_t i = 0; run->code && i <= run->code->variant_count; i++) {
        if (series_number(run->code, i))
            pfaff__prepare_expansion(series_number(run->code, i), run->equations.setting, run->fast_block);
    }
}

void pfaff__adopt_regime(pfaff_integrator *run)
{
    const pfaff__regime *regime = &run->solver.regime;
    run->guards.count = pfaff__reading_count(run->system, regime->sliding > 0);
    run->variant = run->code ? find_variant(run->code, run, run->shuns_first_spares) : NULL;
    const pfaff__variant *owner = run->variant ? run->variant : run->code ? &run->code->pivoted : NULL;
    bool has_series = owner && owner->series.length && (run->variant || serves(owner, regime, run->system->m));
    run->series = has_series ? &owner->series : NULL;
}

pfaff_status pfaff__generate(pfaff_integrator *run, const double *y)
{
    generation work = {.run = run, .y = y, .job = {.host = &run->host, .message = &run->trouble}};
    if (run->solver.regime.rank < run->solver.regime.holding && !run->is_moreau)
        pfaff__flag_spares(run, y);
    work.code = run->host.allocate(run->host.allocator_user, sizeof *work.code);
    if (!work.code)
        return pfaff__fail(&run->trouble, PFAFF_E_MEMORY, "out of memory");
    memset(work.code, 0, sizeof *work.code);
    atomic_init(&work.code->owners, 1);
    run->heap.job = work.code->heap.job = work.graphs.job = &work.job;
    pfaff_status status = pfaff__protect(&work.job, generate, &work);
    run->heap.job = work.code->heap.job = NULL;
    pfaff__heap_release(&work.graphs, &run->host);
    pfaff__code_release(status == PFAFF_OK ? run->code : work.code, &run->host);
    if (status != PFAFF_OK)
        return status;
    run->code = work.code;
    run->equations.native = work.code->programs;
    run->series_cost.of = NULL;
    for (size_t i = 0; i <= run->code->variant_count; i++) {
        if (series_number(run->code, i))
            pfaff__clear_expansion(series_number(run->code, i), run->fast_block);
    }
    run->past.variant = NULL;
    run->shuns_first_spares = false;
    pfaff__prepare_fast_work(run);
    pfaff__adopt_regime(run);
    return PFAFF_OK;
}

pfaff_status pfaff__settle(pfaff_integrator *run)
{
    pfaff_status status = pfaff__equations_settle(&run->equations);
    pfaff__replay(run, run->t);
    pfaff__prepare_fast_work(run);
    run->view = NULL;
    run->control.newton.jacobian_expires = 0;
    return status;
}
