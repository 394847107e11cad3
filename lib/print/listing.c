/* A system's equations as text:  M q'' - F = A^T lambda, the constraints, and the rates of states.
 *
 * Multiplying out lets the terms of a small model cancel, and makes those of a large one multiply. So it is
 * tried with several budgets, and the shortest text wins. */
#include "print/page.h"
#include "system/drag.h"
#include <string.h>

enum { MOTION, CONSTRAINTS, STATES, SECTIONS };
enum { RESIDUAL, LIMIT, SLIDING, CONDITION, OF_A_ROW };

typedef struct {
    const char *label;
    int side;
    pfaff__node left, right, clause[OF_A_ROW]; /* sums; ZERO for a clause that it does not have */
} line;

typedef struct {
    const pfaff_system *system;
    pfaff__job job;
    pfaff__heap heap; /* of one attempt */
    bool latex;
    pfaff__page page;
    PFAFF__LIST(line) lines[SECTIONS];
    pfaff__text text;
} listing;

typedef PFAFF__LIST(pfaff__term) terms;

static void append(listing *l, terms *side, pfaff__term term)
{
    if (term.number != 0)
        PFAFF__PUSH(&l->heap, *side, term);
}

static pfaff__node keep(listing *l, const terms *side)
{
    return pfaff__keep_sum(&l->page.graph, (pfaff__sum){side->at, side->count});
}

static pfaff__term variable(listing *l, pfaff__kind kind, size_t index)
{
    return pfaff__term_of_atom(&l->page.graph, pfaff__variable(&l->page.graph, kind, index));
}

static pfaff__sum with_callback(listing *l, pfaff__sum sum, const char *name)
{
    pfaff__graph *g = &l->page.graph;
    pfaff__term unknown = variable(l, VAR_SIGNAL, l->system->signals.count + l->page.unknowns.count);
    PFAFF__PUSH(&l->heap, l->page.unknowns, name);
    return pfaff__add_sums(g, sum, 1, pfaff__sum_of_term(g, unknown));
}

/* By coordinate: the left sides, then the right ones. */
static void add_inertia(listing *l, const pfaff__sum *sums, terms *sides)
{
    const pfaff_system *s = l->system;
    pfaff__graph *g = &l->page.graph;
    bool has_mass = false, has_force = false;
    for (size_t k = 0; k < s->dynamics.count; k++) {
        has_mass |= s->dynamics.at[k].mass != NULL;
        has_force |= s->dynamics.at[k].force != NULL;
    }
    for (size_t i = 0; i < s->n; i++) {
        for (size_t at = s->mass.first.at[i]; at < s->mass.first.at[i + 1]; at++) {
            size_t j = s->mass.column.at[at];
            const char *name = has_mass ? pfaff__print(&l->heap, "M_callback[%zu,%zu]", i + 1, j + 1) : NULL;
            pfaff__term mass = pfaff__bracket(g, name ? with_callback(l, sums[at], name) : sums[at]);
            append(l, sides + i, pfaff__times(g, mass, variable(l, VAR_ACCELERATION, j), 1));
            if (j != i)
                append(l, sides + j, pfaff__times(g, mass, variable(l, VAR_ACCELERATION, i), 1));
        }
    }
    for (size_t i = 0; i < s->n; i++) {
        pfaff__sum force = sums[s->mass.column.count + i];
        force = has_force ? with_callback(l, force, pfaff__print(&l->heap, "F_callback[%zu]", i + 1)) : force;
        force = pfaff__collect(g, force);
        for (const pfaff__term *t = force.at; t < force.at + force.count; t++) {
            unsigned uses = pfaff__uses(g, t->product);
            bool drives = uses & (USES(VAR_INPUT) | USES(VAR_SIGNAL)) ||
                          (uses & USES_MOTION && !(uses & USES_COORDINATES));
            append(l, sides + (drives ? s->n : 0) + i,
                   (pfaff__term){drives ? t->number : -t->number, t->product});
        }
    }
}

static void add_reactions(listing *l, const pfaff__sum *sums, terms *sides)
{
    const pfaff_system *s = l->system;
    pfaff__graph *g = &l->page.graph;
    for (size_t k = 0; k < s->m; k++) {
        for (size_t at = s->jacobian.first.at[k]; at < s->jacobian.first.at[k + 1]; at++) {
            size_t i = s->jacobian.column.at[at];
            pfaff__sum entry = sums[at];
            if (pfaff__from_callbacks(s->rows.at[k].constraint))
                entry = with_callback(l, entry, pfaff__print(&l->heap, "A_callback[%zu,%zu]", k + 1, i + 1));
            pfaff__term factor = pfaff__bracket(g, entry);
            append(l, sides + i, pfaff__times(g, factor, variable(l, VAR_MULTIPLIER, k), 1));
        }
    }
}

static void add_motion(listing *l, const pfaff__sum *sums)
{
    const pfaff_system *s = l->system;
    terms *sides = PFAFF__NEW(&l->heap, terms, 2 * s->n);
    add_inertia(l, sums, sides);
    add_reactions(l, sums + s->results[PROGRAM_INERTIA].count, sides + s->n);
    for (size_t i = 0; i < s->n; i++) {
        line made = {.label = pfaff__spell_name(&l->page, s->coordinates.at[i].name, 0)};
        made.left = keep(l, sides + i);
        made.right = keep(l, sides + s->n + i);
        PFAFF__PUSH(&l->heap, l->lines[MOTION], made);
    }
}

/* Left minus right stays what was written, since the multiplier follows it. */
static void add_constraints(listing *l, const pfaff__sum *sums)
{
    pfaff__graph *g = &l->page.graph;
    for (size_t k = 0; k < l->system->m; k++, sums += OF_A_ROW) {
        const pfaff_constraint *c = l->system->rows.at[k].constraint;
        bool is_callback = pfaff__from_callbacks(c);
        pfaff__sum f = is_callback
                           ? with_callback(l, sums[RESIDUAL], pfaff__print(&l->heap, "f_callback[%zu]", k + 1))
                           : pfaff__collect(g, sums[RESIDUAL]);
        /* A motor's equation is that its prescribed row carries nothing. */
        pfaff__term relieved = {0};
        for (size_t i = 0; c->is_motor && i < l->system->servos.count; i++) {
            if (l->system->servos.at[i].motor == k)
                relieved = variable(l, VAR_MULTIPLIER, l->system->servos.at[i].prescribed);
        }
        terms sides[2] = {{0}};
        if (c->is_motor) {
            append(l, sides, relieved);
            f.count = 0;
        }
        bool is_balance = f.count == 2 && (f.at[0].number < 0) != (f.at[1].number < 0);
        for (const pfaff__term *t = f.at; t < f.at + f.count; t++) {
            bool is_given =
                is_balance ? t->number < 0 : !is_callback && !(pfaff__uses(g, t->product) & USES_COORDINATES);
            append(l, sides + is_given, (pfaff__term){is_given ? -t->number : t->number, t->product});
        }
        line made = {.label = pfaff__spell_row(&l->page, k), .side = c->watched ? 0 : c->side};
        made.left = keep(l, sides);
        made.right = keep(l, sides + 1);
        for (size_t i = LIMIT; i < OF_A_ROW; i++)
            made.clause[i] = pfaff__keep_sum(g, pfaff__collect(g, sums[i]));
        PFAFF__PUSH(&l->heap, l->lines[CONSTRAINTS], made);
    }
}

static void add_states(listing *l, const pfaff__sum *sums)
{
    pfaff__graph *g = &l->page.graph;
    for (size_t i = 0; i < l->system->states.count; i++) {
        pfaff__node rate = pfaff__intern(g, OP_RATE, pfaff__variable(g, VAR_STATE, i), 0, 0);
        line made = {.label = ""};
        made.left = pfaff__keep_sum(g, pfaff__sum_of_term(g, pfaff__term_of_atom(g, rate)));
        made.right = pfaff__keep_sum(g, pfaff__collect(g, sums[i]));
        PFAFF__PUSH(&l->heap, l->lines[STATES], made);
    }
}

/* F shows the drag already. */
static bool is_drag(const pfaff_system *s, size_t result)
{
    return s->drag && result < s->mass.column.count && s->drag->moves[s->mass.column.at[result]];
}

static pfaff__nodes roots_of(listing *l, size_t section)
{
    const pfaff_system *s = l->system;
    pfaff__nodes roots = {0};
    for (size_t i = 0; section == MOTION && i < s->results[PROGRAM_INERTIA].count; i++)
        PFAFF__PUSH(&l->heap, roots, is_drag(s, i) ? PFAFF__ZERO : s->unheld[PROGRAM_INERTIA][i]);
    for (size_t i = 0; section == MOTION && i < s->jacobian.column.count; i++)
        PFAFF__PUSH(&l->heap, roots, s->unheld[PROGRAM_ROWS][i]);
    for (size_t k = 0; section == CONSTRAINTS && k < s->m; k++) {
        const pfaff__row *row = &s->rows.at[k];
        const pfaff_constraint *c = row->constraint;
        pfaff__node nodes[OF_A_ROW] = {row->residual, row->limit, row->sliding, c->condition};
        for (size_t i = 0; i < OF_A_ROW; i++)
            PFAFF__PUSH(&l->heap, roots, nodes[i] == PFAFF__NONE ? PFAFF__ZERO : nodes[i]);
    }
    for (size_t i = 0; section == STATES && i < s->states.count; i++)
        PFAFF__PUSH(&l->heap, roots, s->states.at[i].rate);
    return roots;
}

/* Variables come first, so that factors and terms stand in the order of their declarations. */
static void begin(listing *l, bool latex)
{
    const pfaff_system *s = l->system;
    pfaff__heap_release(&l->heap, l->job.host);
    memset(l->lines, 0, sizeof l->lines);
    l->text = (pfaff__text){0};
    l->page = (pfaff__page){.system = s, .heap = &l->heap, .latex = latex};
    pfaff__graph_init(&l->page.graph, &l->heap);
    const size_t count[VAR_KINDS] = {[VAR_POSITION] = s->n,
                                     [VAR_VELOCITY] = s->n,
                                     [VAR_STATE] = s->states.count,
                                     [VAR_PARAMETER] = s->parameters.count,
                                     [VAR_INPUT] = s->inputs.count};
    for (pfaff__kind kind = 0; kind < VAR_KINDS; kind++) {
        for (size_t i = 0; i < count[kind]; i++)
            pfaff__variable(&l->page.graph, kind, i);
    }
}

static bool add_section(listing *l, size_t section, pfaff__effort *effort)
{
    pfaff__nodes roots = roots_of(l, section);
    const pfaff__sum *sums =
        pfaff__multiply_out(&l->page.graph, &l->system->graph, roots.at, roots.count, effort);
    if (sums)
        (section == MOTION ? add_motion : section == CONSTRAINTS ? add_constraints : add_states)(l, sums);
    return sums != NULL;
}

static void say(listing *l, const char *plain, const char *latex)
{
    pfaff__put(&l->page, &l->text, l->page.latex ? latex : plain);
}

static void write_clauses(listing *l, const line *it, const pfaff_constraint *c, size_t *column)
{
    pfaff__page *p = &l->page;
    if (c->has_friction && !c->watched) {
        say(l, ", limit ", ", \\quad\\text{limit } ");
        pfaff__put_sum(p, &l->text, "", it->clause[LIMIT], column);
        if (it->clause[SLIDING] != it->clause[LIMIT]) {
            say(l, ", sliding ", ", \\quad\\text{sliding } ");
            pfaff__put_sum(p, &l->text, "", it->clause[SLIDING], column);
        }
    }
    if (c->condition != PFAFF__NONE) {
        say(l, ", while ", ", \\quad\\text{while } ");
        pfaff__put(p, &l->text, pfaff__spell_condition(p, it->clause[CONDITION]));
    }
}

static void write_section(listing *l, size_t section)
{
    static const char *const titles[] = {"Lagrange's equations", "Constraints", "States"};
    static const char *const relations[][2] = {{"<=", "\\le"}, {"=", "="}, {">=", "\\ge"}};
    pfaff__page *p = &l->page;
    size_t count = l->lines[section].count;
    for (size_t i = 0; i < count; i++) {
        const line *it = l->lines[section].at + i;
        if (i == 0) {
            say(l, section ? "\n# " : "# ", section ? "\n" : "");
            say(l, titles[section], titles[section]);
            say(l, "\n", "\n\\begin{align*}\n");
        }
        size_t column = pfaff__width(p, it->label) + 2;
        say(l, it->label, it->label);
        say(l, *it->label ? ": " : "", *it->label ? "\\colon\\quad & " : "& ");
        pfaff__put_sum(p, &l->text, "", it->left, &column);
        pfaff__put_sum(p, &l->text, relations[it->side + 1][p->latex], it->right, &column);
        if (section == CONSTRAINTS)
            write_clauses(l, it, l->system->rows.at[i].constraint, &column);
        say(l, "\n", i + 1 < count ? " \\\\\n" : "\n\\end{align*}\n");
    }
}

static void write_pieces(listing *l)
{
    size_t count = l->page.pieces.count;
    for (size_t i = 0; i < count; i++) {
        const pfaff__definition *piece = l->page.pieces.at + i;
        if (i == 0)
            say(l, "\n# where\n", "\nwhere\n\\begin{align*}\n");
        say(l, "let ", "");
        say(l, piece->name, piece->name);
        say(l, " = ", " &= ");
        say(l, piece->formula, piece->formula);
        say(l, "\n", i + 1 < count ? " \\\\\n" : "\n\\end{align*}\n");
    }
}

static void write_all(listing *l)
{
    pfaff__nodes sums = {0};
    for (size_t section = 0; section < SECTIONS; section++) {
        for (size_t i = 0; i < l->lines[section].count; i++) {
            const line *it = l->lines[section].at + i;
            pfaff__node sliding = it->clause[SLIDING] == it->clause[LIMIT] ? PFAFF__ZERO : it->clause[SLIDING];
            pfaff__node used[] = {it->left, it->right, it->clause[LIMIT], sliding, it->clause[CONDITION]};
            for (size_t k = 0; k < sizeof used / sizeof *used; k++)
                PFAFF__PUSH(&l->heap, sums, used[k]);
        }
    }
    pfaff__spell_atoms(&l->page, sums.at, sums.count);
    for (size_t section = 0; section < SECTIONS; section++)
        write_section(l, section);
    write_pieces(l);
    for (size_t i = 0; i < l->system->signals.count; i++) {
        say(l, "\n# A callback gives ", "\nA callback gives $");
        pfaff__put(&l->page, &l->text, pfaff__spell_name(&l->page, l->system->signals.at[i].name, 0));
        say(l, ".\n", "$.\n");
    }
}

/* A name costs the reader more than its letters. Lagrange's equations may be a little longer for being
 * multiplied out, and the rest a little longer for being as written. */
static pfaff__effort best_effort(listing *l, size_t section)
{
    static const pfaff__effort efforts[] = {
        {.budget = 1},  {.budget = 4},  {.budget = 16, .keeps_constants = true},
        {.budget = 16}, {.budget = 64}, {.budget = 512, .keeps_constants = true},
        {.budget = 512}};
    size_t best = 0, nodes = l->system->graph.cells.count;
    double least = 0;
    for (size_t k = 0; k < sizeof efforts / sizeof *efforts && nodes < 200000; k++) {
        pfaff__effort effort = efforts[k];
        effort.work = k ? 100000 + 16 * nodes : SIZE_MAX;
        pfaff__poll(&l->job);
        begin(l, false);
        if (!add_section(l, section, &effort))
            break;
        write_all(l);
        double cost = (double)(l->text.count + 16 * l->page.pieces.count);
        cost *= section == MOTION ? (effort.held_back ? 1 : 0.85) : (k ? 1.05 : 1);
        if (k == 0 || cost < least) {
            least = cost;
            best = k;
        }
        if (!effort.held_back && !effort.keeps_constants)
            break;
    }
    pfaff__effort effort = efforts[best];
    effort.work = SIZE_MAX;
    return effort;
}

static void compose(void *argument)
{
    listing *l = argument;
    pfaff__effort effort[SECTIONS];
    for (size_t section = 0; section < SECTIONS; section++)
        effort[section] = best_effort(l, section);
    begin(l, l->latex);
    for (size_t section = 0; section < SECTIONS; section++)
        add_section(l, section, effort + section);
    write_all(l);
}

pfaff_status pfaff_system_write_equations(const pfaff_system *system, pfaff_notation notation,
                                          pfaff_write_fn write, void *user, pfaff_context *context)
{
    if (!system || !write)
        return pfaff__context_report(context, PFAFF_E_ARGUMENT,
                                     "the system or the function that writes is NULL");
    if (notation != PFAFF_NOTATION_PLAIN && notation != PFAFF_NOTATION_LATEX)
        return pfaff__context_report(context, PFAFF_E_ARGUMENT, "there is no such notation");
    if (!system->compiled)
        return pfaff__context_report(context, PFAFF_E_ORDER, "the system must be compiled first");
    pfaff__message message = {""};
    listing l = {.system = system,
                 .job = {.host = context ? &context->host : &system->host, .message = &message},
                 .latex = notation == PFAFF_NOTATION_LATEX};
    l.heap.job = &l.job;
    pfaff_status status = pfaff__protect(&l.job, compose, &l);
    if (status == PFAFF_OK && (status = write(user, l.text.at, l.text.count)) != PFAFF_OK)
        status = pfaff__fail(&message, status == PFAFF_E_CANCELLED ? status : PFAFF_E_CALLBACK,
                             "the function that writes the equations returned %d", (int)status);
    pfaff__heap_release(&l.heap, l.job.host);
    return pfaff__context_report(context, status, message.text);
}
