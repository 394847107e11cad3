/* Brackets by name, and the loops that show them. */
#include "base/text.h"
#include "geometry/fields.h"
#include "geometry/flow.h"
#include "geometry/path.h"
#include <string.h>

enum { MOST_LEGS = 100000, ROWS_TO_A_LEG = 16 };

/* A field, or the bracket of two earlier terms. */
typedef struct {
    size_t left, right, field;
    size_t length, legs;
} term;

typedef struct {
    pfaff__space *space;
    pfaff__forms forms;
    const char *obstacle;
    pfaff__words names;
    PFAFF__LIST(pfaff__node *) fields;
    PFAFF__LIST(term) terms;
    const char *word, *next;
} reader;

static void take_own_fields(reader *r)
{
    const pfaff_system *s = r->space->s;
    for (size_t i = 0; i < s->fields.count; i++) {
        pfaff__nodes given = s->fields.at[i].components;
        pfaff__node *field = PFAFF__NEW(r->space->heap, pfaff__node, r->forms.axes);
        memcpy(field, given.at, given.count * sizeof *field);
        PFAFF__PUSH(r->space->heap, r->fields, field);
        PFAFF__PUSH(r->space->heap, r->names, s->fields.at[i].name);
    }
}

static void open_fields(reader *r)
{
    pfaff__space *space = r->space;
    pfaff__open_graph(space);
    r->obstacle = pfaff__gather_forms(space, &r->forms);
    if (space->s->fields.count) {
        take_own_fields(r);
        return;
    }
    pfaff__basis basis;
    pfaff__spot start = pfaff__start_spot(space);
    if (r->obstacle || !pfaff__find_basis(space, &r->forms, start, &basis))
        pfaff__throw(
            &space->job, PFAFF_E_MODEL,
            "the admissible directions are not known, since %s; give some as in 'field roll = [1, 0, y]'",
            r->obstacle ? r->obstacle : "the rows are not finite at the start");
    for (size_t i = 0; i < basis.count; i++) {
        pfaff__node *field = pfaff__smooth_field(space, &r->forms, &basis, i, start);
        const char *name = pfaff__print(space->heap, "X%zu", i + 1);
        PFAFF__PUSH(space->heap, r->fields, field);
        PFAFF__PUSH(space->heap, r->names, name);
    }
}

static const char *name_of_axis(const reader *r, size_t axis)
{
    pfaff__cell cell = pfaff__cell_of(r->space->g, r->forms.leaf[axis]);
    const pfaff_system *s = r->space->s;
    return cell.a == VAR_TIME ? "time" : (cell.a == VAR_STATE ? s->states : s->coordinates).at[cell.b].name;
}

void pfaff__name_fields(pfaff__space *space, void *unused)
{
    (void)unused;
    reader r = {.space = space};
    pfaff__heap *heap = &space->geometry->heap;
    pfaff__words axes = {0}, fields = {0};
    open_fields(&r);
    for (size_t j = 0; j < r.forms.axes; j++)
        PFAFF__PUSH(heap, axes, name_of_axis(&r, j));
    for (size_t i = 0; i < r.names.count; i++)
        PFAFF__PUSH(heap, fields, pfaff__print(heap, "%s", r.names.at[i]));
    space->geometry->names[PFAFF_GEOMETRY_AXES] = axes;
    space->geometry->names[PFAFF_GEOMETRY_FIELDS] = fields;
}

static bool accept(reader *r, char sign)
{
    r->next += strspn(r->next, " \t");
    bool is_there = *r->next == sign;
    r->next += is_there && sign;
    return is_there;
}

static void expect(reader *r, char sign)
{
    if (!accept(r, sign))
        pfaff__throw(&r->space->job, PFAFF_E_ARGUMENT,
                     "'%s' is neither a field nor a bracket of two, such as [a, [a, b]]", r->word);
}

/* A name may have indices of its own. */
static size_t read_field(reader *r)
{
    char *name = pfaff__print(r->space->heap, "%s", r->next), *end = name;
    for (int depth = 0; *r->next && (depth > 0 || (*r->next != ',' && *r->next != ']')); r->next++) {
        depth += (*r->next == '[') - (*r->next == ']');
        if (*r->next != ' ')
            *end++ = *r->next;
    }
    *end = 0;
    if (!name[0])
        expect(r, '[');
    for (size_t i = 0; i < r->names.count; i++) {
        if (strcmp(name, r->names.at[i]) == 0)
            return i;
    }
    pfaff__message known = {""};
    for (size_t i = 0; i < r->names.count && i < 12; i++)
        pfaff__append(&known, "%s%s", i ? ", " : "; there are ", r->names.at[i]);
    pfaff__throw(&r->space->job, PFAFF_E_ARGUMENT, "there is no field '%s'%s", name, known.text);
}

static size_t read_term(reader *r, size_t depth)
{
    term read = {.length = 1, .legs = 1};
    if (depth > r->space->job.host->limit[PFAFF_LIMIT_NESTING])
        pfaff__throw(&r->space->job, PFAFF_E_LIMIT, "the brackets are nested past the 'nesting' limit of %zu",
                     depth - 1);
    if (accept(r, '[')) {
        read.left = read_term(r, depth + 1);
        expect(r, ',');
        read.right = read_term(r, depth + 1);
        expect(r, ']');
        term left = r->terms.at[read.left], right = r->terms.at[read.right];
        read.length = left.length + right.length;
        read.legs = left.legs + right.legs > MOST_LEGS ? MOST_LEGS + 1 : 2 * (left.legs + right.legs);
    } else {
        read.field = read_field(r);
    }
    PFAFF__PUSH(r->space->heap, r->terms, read);
    return r->terms.count - 1;
}

static void read_word(reader *r, const char *word)
{
    if (!word)
        pfaff__throw(&r->space->job, PFAFF_E_ARGUMENT, "the word is NULL");
    open_fields(r);
    r->word = r->next = pfaff__respell_kept(r->space->heap, word, strlen(word));
    read_term(r, 0);
    expect(r, 0);
}

/* Derivatives along a plain field are kept from one bracket to the next, which keeps deep words small. */
static pfaff__node *field_of_word(reader *r)
{
    pfaff__space *space = r->space;
    pfaff__node **values = PFAFF__NEW(space->heap, pfaff__node *, r->terms.count);
    pfaff__direction *letters = PFAFF__NEW(space->heap, pfaff__direction, r->fields.count);
    for (size_t i = 0; i < r->terms.count; i++) {
        term t = r->terms.at[i];
        if (t.length == 1) {
            values[i] = r->fields.at[t.field];
            continue;
        }
        bool is_turned = r->terms.at[t.left].length > r->terms.at[t.right].length;
        size_t shorter = is_turned ? t.right : t.left;
        pfaff__direction own = {0};
        pfaff__direction *x = r->terms.at[shorter].length == 1 ? &letters[r->terms.at[shorter].field] : &own;
        if (!x->at)
            *x = pfaff__direction_of(space, &r->forms, values[shorter]);
        values[i] = pfaff__lie_bracket(space, &r->forms, x, values[is_turned ? t.left : t.right]);
        for (size_t j = 0; j < r->forms.axes && is_turned; j++)
            values[i][j] = pfaff__neg(space->g, values[i][j]);
        pfaff__give_back(space->heap, own.rates.at);
    }
    return values[r->terms.count - 1];
}

typedef struct {
    const char *word;
    double *values, size;
    size_t count;
    int *is_admissible;
} request;

static void work_out_bracket(pfaff__space *space, void *argument)
{
    const request *q = argument;
    reader r = {.space = space};
    read_word(&r, q->word);
    size_t axes = r.forms.axes, count = axes + r.forms.rows;
    if (!q->values || q->count < axes)
        pfaff__throw(&space->job, PFAFF_E_ARGUMENT, "the bracket needs room for %zu values", axes);
    pfaff__node *nodes =
        memcpy(PFAFF__NEW(space->heap, pfaff__node, count), field_of_word(&r), axes * sizeof *nodes);
    for (size_t k = 0; k < r.forms.rows; k++)
        nodes[axes + k] = pfaff__dot(space->g, r.forms.entry + k * axes, nodes, axes);
    pfaff__shaken *values = PFAFF__NEW(space->heap, pfaff__shaken, count);
    if (!pfaff__shake(space, pfaff__start_spot(space), nodes, count, values))
        pfaff__throw(&space->job, PFAFF_E_NONFINITE, "%s is not finite at the start", q->word);
    for (size_t j = 0; j < axes; j++)
        q->values[j] = pfaff__is_noise(values[j]) ? 0 : values[j].lane[0];
    if (q->is_admissible)
        *q->is_admissible = r.obstacle ? -1 : pfaff__all_noise(values + axes, r.forms.rows);
}

pfaff_status pfaff_geometry_bracket(pfaff_geometry *geometry, const char *word, double *values, size_t count,
                                    int *is_admissible)
{
    request q = {.word = word, .values = values, .count = count, .is_admissible = is_admissible};
    return geometry ? pfaff__explore(geometry, work_out_bracket, &q, NULL) : PFAFF_E_ARGUMENT;
}

typedef struct {
    reader r;
    pfaff__flow flow;
    const pfaff__formula *fields;
    size_t *place; /* of each field among those of the formula */
    size_t leg;    /* the field that is being followed */
    double sign, size;
    size_t legs;
} manoeuvre;

static bool follow_field(void *user, double t, const double *x, double *rate)
{
    (void)t;
    manoeuvre *m = user;
    pfaff__space *space = m->r.space;
    size_t axes = m->r.forms.axes;
    for (size_t j = 0; j < axes; j++)
        *pfaff__along_axis(space, m->r.forms.leaf[j], space->y, space->setting) = x[j];
    const double *field = pfaff__work_out(space, m->fields) + m->place[m->leg] * axes;
    for (size_t j = 0; j < axes; j++)
        rate[j] = m->sign * field[j];
    return pfaff__finite(rate, axes);
}

static void record(manoeuvre *m, double t)
{
    memcpy(pfaff__path_add_row(m->r.space->path, t), m->flow.x, m->flow.size * sizeof(double));
}

/* Back along [a, b] is forward along [b, a]. */
static void drive(manoeuvre *m, size_t index, bool is_back)
{
    term t = m->r.terms.at[index];
    for (int part = 0; part < 4 && t.length > 1; part++)
        drive(m, (part % 2 == 0) != is_back ? t.left : t.right, part >= 2);
    if (t.length > 1)
        return;
    m->leg = t.field;
    m->sign = is_back ? -1 : 1;
    m->flow.t = 0;
    for (int row = 1; row <= ROWS_TO_A_LEG; row++) {
        if (!pfaff__flow_to(&m->flow, m->size * row / ROWS_TO_A_LEG))
            pfaff__throw(&m->r.space->job, PFAFF_E_STEP,
                         "the field '%s' cannot be followed for %s in leg %zu; take a smaller loop",
                         m->r.names.at[t.field], pfaff__show(m->size).text, m->legs + 1);
        record(m, m->size * (double)m->legs + m->flow.t);
    }
    m->legs++;
}

static void drive_loop(pfaff__space *space, void *argument)
{
    const request *q = argument;
    manoeuvre m = {.r.space = space, .size = q->size};
    read_word(&m.r, q->word);
    size_t axes = m.r.forms.axes, legs = m.r.terms.at[m.r.terms.count - 1].legs;
    if (!(q->size > 0 && isfinite(q->size)))
        pfaff__throw(&space->job, PFAFF_E_ARGUMENT, "the size of a loop must be positive and finite");
    if (legs > MOST_LEGS)
        pfaff__throw(&space->job, PFAFF_E_LIMIT, "that loop is past the limit of %d legs", MOST_LEGS);
    pfaff__nodes nodes = {0};
    m.place = PFAFF__NEW(space->heap, size_t, m.r.fields.count);
    for (size_t i = 0; i < m.r.fields.count; i++) {
        bool is_used = false;
        for (size_t k = 0; k < m.r.terms.count; k++)
            is_used |= m.r.terms.at[k].length == 1 && m.r.terms.at[k].field == i;
        m.place[i] = nodes.count / axes;
        for (size_t j = 0; j < axes && is_used; j++)
            PFAFF__PUSH(space->heap, nodes, m.r.fields.at[i][j]);
    }
    m.fields = pfaff__formula_of(space, nodes.at, nodes.count);
    const double *at_start = pfaff__work_out(space, m.fields);
    double speed = 0;
    for (size_t i = 0; i < nodes.count; i++)
        speed = fmax(speed, fabs(at_start[i]) / m.r.forms.unit[i % axes]);
    m.flow = pfaff__flow_new(space, axes, m.r.forms.unit, speed * q->size / 100);
    m.flow.rate = follow_field;
    m.flow.user = &m;
    pfaff_path *path = pfaff__path_begin(space);
    for (size_t j = 0; j < axes; j++) {
        pfaff__path_add_column(path, name_of_axis(&m.r, j));
        m.flow.x[j] = *pfaff__along_axis(space, m.r.forms.leaf[j], space->y, space->setting);
    }
    record(&m, 0);
    drive(&m, m.r.terms.count - 1, false);
    pfaff__append(&path->description, "a loop of %zu leg%s", legs, legs == 1 ? "" : "s");
}

pfaff_status pfaff_geometry_loop(pfaff_path **path, pfaff_geometry *geometry, const char *word, double size)
{
    return pfaff__trace(path, geometry, drive_loop, &(request){.word = word, .size = size});
}
