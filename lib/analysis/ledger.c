/* The energy ledger. Work comes from the powers and the impulses and not from the energy, so what is left over
 * is a check. Only a jump that is imposed is booked as the change that it makes. */
#include "analysis/ledger.h"
#include "analysis/saved.h"
#include <string.h>

static size_t carve(ledger *l, char *block, const pfaff__power_tapes *sizes)
{
    const pfaff_system *s = l->run->system;
    pfaff__carver carver = {block, 0};
    l->books = pfaff__carve(&carver, 1, sizeof *l->books);
    l->tape[TAPE_POWERS] = sizes->powers;
    l->tape[TAPE_LEVEL] = sizes->level;
    for (size_t k = 0; k < TAPES; k++) {
        l->tape[k].code = pfaff__carve(&carver, l->tape[k].length, sizeof *l->tape[k].code);
        l->tape[k].output = pfaff__carve(&carver, l->tape[k].outputs, sizeof *l->tape[k].output);
        l->slots[k] = pfaff__carve_doubles(&carver, pfaff__tape_work(&l->tape[k]));
    }
    l->level = pfaff__carve_doubles(&carver, sizes->level.outputs);
    l->kept_level = pfaff__carve_doubles(&carver, sizes->level.outputs);
    l->y = pfaff__carve_doubles(&carver, s->ny);
    l->inputs = pfaff__carve_doubles(&carver, s->inputs.count);
    l->rows = pfaff__carve_doubles(&carver, s->jacobian.column.count);
    l->impulses = pfaff__carve_doubles(&carver, s->m);
    l->speed = pfaff__carve_doubles(&carver, s->m);
    l->wall = pfaff__carve_doubles(&carver, s->m);
    l->scratch = pfaff__carve_doubles(&carver, 2 * s->ny);
    return carver.used;
}

static ledger ledger_of(pfaff_integrator *run)
{
    ledger l = {.run = run};
    char *block = run->followers[FOLLOWER_LEDGER].block;
    carve(&l, block, &((const books *)block)->sizes);
    return l;
}

/* The accounts now stand at the run's own state. */
static void catch_up(const ledger *l)
{
    const pfaff_integrator *run = l->run;
    books *b = l->books;
    double energy = pfaff__energy_level(l, b->t = run->t, run->y);
    memcpy(l->kept_level, l->level, l->tape[TAPE_LEVEL].outputs * sizeof *l->level);
    memcpy(l->y, run->y, run->system->ny * sizeof *l->y);
    memcpy(l->inputs, pfaff__setting(&run->equations, VAR_INPUT),
           run->system->inputs.count * sizeof *l->inputs);
    b->peak = fmax(b->peak, fmax(fabs(energy), pfaff__largest(b->work, ACCOUNTS)));
}

/* No moment tells of a new input. */
static void book_inputs(const ledger *l)
{
    const double *inputs = pfaff__setting(&l->run->equations, VAR_INPUT);
    size_t bytes = l->run->system->inputs.count * sizeof *inputs;
    if (memcmp(inputs, l->inputs, bytes) == 0)
        return;
    memcpy(l->inputs, inputs, bytes);
    l->books->work[PFAFF_WORK_EXPLICIT] += pfaff__energy_level(l, l->books->t, l->y) - l->kept_level[0];
    memcpy(l->kept_level, l->level, l->tape[TAPE_LEVEL].outputs * sizeof *l->level);
}

static void await_impulse(const ledger *l, const double *y)
{
    const pfaff_system *s = l->run->system;
    const pfaff__equations *e = &l->run->equations;
    memcpy(l->rows, e->jacobian, s->jacobian.column.count * sizeof *l->rows);
    memcpy(l->impulses, l->run->events.impulses, s->m * sizeof *l->impulses);
    for (size_t k = 0; k < s->m; k++) {
        l->speed[k] = pfaff__row_times(&s->jacobian, l->rows, k, y + s->n);
        l->wall[k] = pfaff__wall_speed(e, k, y + s->n);
    }
    l->books->due = DUE_IMPULSE;
}

/* The change that was announced has led to y. An impulse works at the mean of the speeds (Kelvin and Tait). */
static void book_due(const ledger *l, const double *y)
{
    const pfaff_system *s = l->run->system;
    books *b = l->books;
    if (b->due == DUE_RESET)
        b->tentative[PFAFF_WORK_SWITCHES] +=
            pfaff__energy_level(l, l->run->equations.setting[0], y) - b->before_reset;
    for (size_t k = 0; k < s->m && b->due == DUE_IMPULSE; k++) {
        double impulse = l->run->events.impulses[k] - l->impulses[k];
        if (impulse == 0)
            continue;
        double mean = (l->speed[k] + pfaff__row_times(&s->jacobian, l->rows, k, y + s->n)) / 2;
        double driven = s->rows.at[k].constraint->is_motor ? mean : l->wall[k];
        b->tentative[PFAFF_WORK_IMPACTS] += impulse * (mean - driven);
        b->tentative[PFAFF_WORK_DRIVES] += impulse * driven;
    }
    b->due = DUE_NOTHING;
}

static void forget_instant(books *b)
{
    b->due = DUE_NOTHING;
    memset(b->tentative, 0, sizeof b->tentative);
}

static void close_instant(const ledger *l)
{
    books *b = l->books;
    l->run->equations.setting[0] = l->run->t;
    book_due(l, l->run->y);
    for (size_t k = 0; k < ACCOUNTS; k++)
        b->work[k] += b->tentative[k];
    forget_instant(b);
    catch_up(l);
}

/* At a state that no motion led to, and which impacts may have changed at once. */
static void take_over(const ledger *l, const double *y, bool is_new)
{
    books *b = l->books;
    for (size_t k = 0; k < TAPES; k++)
        pfaff__tape_prepare(&l->tape[k], l->run->equations.setting, l->slots[k]);
    b->pieces = 0;
    if (is_new) {
        memset(b->work, 0, sizeof b->work);
        b->status = PFAFF_OK;
        b->peak = 0;
        b->opening = pfaff__energy_level(l, l->run->t, y);
    } else {
        b->work[PFAFF_WORK_EDITS] += pfaff__energy_level(l, l->run->t, y) - l->kept_level[0];
    }
    close_instant(l);
}

static void follow_step(const ledger *l)
{
    const pfaff_integrator *run = l->run;
    const double *end = run->is_moreau ? run->stages : run->y;
    forget_instant(l->books);
    book_inputs(l);
    pfaff__book_step(l, end);
    catch_up(l);
    if (run->is_moreau && run->system->resets.count)
        l->books->work[PFAFF_WORK_SWITCHES] += l->kept_level[0] - pfaff__energy_level(l, run->t, end);
}

static void follow(pfaff_integrator *run, const pfaff__moment *moment)
{
    ledger l = ledger_of(run);
    books *b = l.books;
    if (b->status != PFAFF_OK && moment->kind == MOMENT_STEP)
        return;
    switch (moment->kind) {
    case MOMENT_START:
    case MOMENT_EDIT:
        take_over(&l, run->past.y, moment->kind == MOMENT_START);
        break;
    case MOMENT_STEP:
        follow_step(&l);
        break;
    case MOMENT_ARRIVAL:
        forget_instant(b);
        book_inputs(&l);
        break;
    case MOMENT_IMPULSE:
        book_due(&l, moment->y);
        await_impulse(&l, moment->y);
        break;
    case MOMENT_RESET:
        book_due(&l, moment->y);
        b->before_reset = pfaff__energy_level(&l, run->equations.setting[0], moment->y);
        b->due = DUE_RESET;
        break;
    case MOMENT_DEPARTURE:
        close_instant(&l);
        break;
    case MOMENT_RECALL:
    case MOMENT_ASSEMBLED:
        forget_instant(b);
        break;
    default:
        break;
    }
}

static void copy_tape(const pfaff__tape *to, const pfaff__tape *from)
{
    memcpy((pfaff__cell *)to->code, from->code, from->length * sizeof *from->code);
    memcpy((uint32_t *)to->output, from->output, from->outputs * sizeof *from->output);
}

typedef struct {
    pfaff_integrator *run;
    pfaff__job job;
    pfaff_status attached;
} opening;

static void open_books(void *argument)
{
    opening *o = argument;
    pfaff__power_tapes tapes = pfaff__derive_powers(o->run->system, &o->job);
    ledger l = {.run = o->run};
    o->attached = pfaff__attach(o->run, FOLLOWER_LEDGER, follow, carve(&l, NULL, &tapes));
    if (o->attached != PFAFF_OK)
        return;
    carve(&l, o->run->followers[FOLLOWER_LEDGER].block, &tapes);
    copy_tape(&l.tape[TAPE_POWERS], &tapes.powers);
    copy_tape(&l.tape[TAPE_LEVEL], &tapes.level);
    l.books->sizes = tapes; /* whose pointers are never followed again */
    if (o->run->started)
        take_over(&l, o->run->y, true);
}

pfaff_status pfaff_integrator_set_ledger(pfaff_integrator *run, int keep)
{
    if (!run || run->is_moving)
        return pfaff__refuse_run(run);
    if (!keep)
        return pfaff__outcome(run, pfaff__attach(run, FOLLOWER_LEDGER, NULL, 0));
    if (run->system->count[PFAFF_ENERGY] == 0)
        return pfaff__fail(&run->message, PFAFF_E_MODEL,
                           "a ledger needs the energy, and a callback for the mass came without one for that");
    pfaff_status status = run->started ? pfaff__ready(run) : PFAFF_OK;
    opening o = {run, {.host = &run->host, .message = &run->trouble}, PFAFF_OK};
    if (status == PFAFF_OK)
        status = pfaff__protect(&o.job, open_books, &o);
    return pfaff__outcome(run, status == PFAFF_OK ? o.attached : status);
}

static pfaff_status read_books(pfaff_integrator *run, double t, double work[ACCOUNTS])
{
    ledger l = ledger_of(run);
    const books *b = l.books;
    const double *energy = NULL;
    book_inputs(&l);
    if (b->status != PFAFF_OK)
        return pfaff__fail(&run->trouble, b->status, "the ledger could not be kept: %s", b->reason.text);
    pfaff_status status = pfaff__observe(run, t, PFAFF_ENERGY, &energy);
    if (status != PFAFF_OK)
        return status;
    if (t != run->t && b->pieces == 0)
        return pfaff__fail(&run->trouble, PFAFF_E_ARGUMENT, "the ledger was opened after t = %s",
                           pfaff__show(t).text);
    const piece *p = b->piece;
    while (p + 1 < b->piece + b->pieces && p[1].from <= t)
        p++;
    memcpy(work, t == run->t ? b->work : p->work, sizeof b->work);
    if (t != run->t)
        pfaff__add_work(b, p, t, work);
    work[PFAFF_WORK_LEFTOVER] = *energy - b->opening;
    for (size_t k = PFAFF_WORK_LEFTOVER + 1; k < ACCOUNTS; k++)
        work[PFAFF_WORK_LEFTOVER] -= work[k];
    return PFAFF_OK;
}

pfaff_status pfaff_integrator_sample_ledger(pfaff_integrator *run, double t, double *values, size_t count)
{
    if (!run)
        return PFAFF_E_ARGUMENT;
    if (!values || count > ACCOUNTS)
        return pfaff__fail(&run->message, PFAFF_E_ARGUMENT,
                           "the ledger is read into an array of up to %d accounts", ACCOUNTS);
    if (!run->followers[FOLLOWER_LEDGER].follow)
        return pfaff__fail(&run->message, PFAFF_E_ORDER, "no ledger is open; call pfaff_integrator_set_ledger");
    double work[ACCOUNTS];
    pfaff_status status = pfaff__ready(run);
    if (status == PFAFF_OK && (status = read_books(run, t, work)) == PFAFF_OK)
        memcpy(values, work, count * sizeof *values);
    return pfaff__outcome(run, status);
}

const char *pfaff_account_name(pfaff_account account)
{
    static const char *const names[ACCOUNTS] = {"work(leftover)", "work(applied)",  "work(damping)",
                                                "work(friction)", "work(impacts)",  "work(drives)",
                                                "work(explicit)", "work(switches)", "work(edits)"};
    return (unsigned)account < ACCOUNTS ? names[account] : NULL;
}

void pfaff__keep_ledger(pfaff__archive *a, pfaff_integrator *run)
{
    if (a->fields && !pfaff__keeps_on(a, run, pfaff_integrator_set_ledger(run, 1)))
        return;
    ledger l = ledger_of(run);
    book_inputs(&l);
    pfaff__keep_failure(a, &l.books->status, &l.books->reason);
    PFAFF__KEEP(a, "opening", l.books->opening, PFAFF__ANY);
    PFAFF__KEEP(a, "peak", l.books->peak, PFAFF__ANY);
    PFAFF__KEEP_ALL(a, "work", l.books->work, ACCOUNTS, PFAFF__ANY);
}
