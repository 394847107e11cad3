/* The `table` statement, and the call of a table. */
#include "base/csv.h"
#include "base/number.h"
#include "expr/spline.h"
#include "lang/parser.h"

enum { WORK_TO_OPEN = 1000 };

typedef struct {
    pfaff__parser *p;
    const pfaff__token *file;
    pfaff__csv csv;
    size_t column[2]; /* of the argument and the value */
    bool is_chosen;
    const pfaff__token *periodic;
    double period; /* if it is given */
    size_t count, *line;
    double *x, *y;
} sheet;

/* Beside the model's file; a model given as text or through a pipe has no folder. */
static const char *path_of(pfaff__heap *heap, const pfaff__token *file)
{
    const char *model = file->place.source->name, *slash = strrchr(model, '/'), *name = pfaff__token_text(file);
    bool is_piped = strcmp(model, "/dev/stdin") == 0 || strncmp(model, "/dev/fd/", 8) == 0;
    int folder = slash && !is_piped && *name != '/' ? (int)(slash + 1 - model) : 0;
    return pfaff__print(heap, "%.*s%.*s", folder, model, (int)file->length, name);
}

/* Says the message of the reader again, at the statement. */
static void insist(const sheet *t, const pfaff__token *at, pfaff_status status)
{
    pfaff__job *job = &t->p->system->job;
    pfaff__message reason = *job->message;
    job->message->text[0] = 0;
    if (status != PFAFF_OK)
        pfaff__throw_at(job, status == PFAFF_E_ARGUMENT ? PFAFF_E_MODEL : status, at->place, "%s", reason.text);
}

static void read_cells(void *argument)
{
    sheet *t = argument;
    pfaff__heap *scratch = &t->p->system->job.scratch;
    t->csv = pfaff__read_csv(scratch, path_of(scratch, t->file), NAMED_BY_MODEL);
}

static void read_file(sheet *t)
{
    pfaff__job *outer = &t->p->system->job, inner = {.host = outer->host, .message = outer->message};
    outer->scratch.job = &inner;
    pfaff_status status = pfaff__protect(&inner, read_cells, t);
    outer->scratch.job = outer;
    insist(t, t->file, status);
}

static size_t parse_column(sheet *t)
{
    pfaff__parser *p = t->p;
    const pfaff__token *at = p->token;
    size_t column = 0;
    if (pfaff__accept(p, TOKEN_STRING)) {
        insist(t, at, pfaff__csv_find(&t->csv, pfaff__word(p, at), &column, &p->system->message));
        return column;
    }
    int64_t number = pfaff__parse_whole_number(p);
    if (number < 1 || (size_t)number > t->csv.columns)
        PFAFF__ERROR(p, at, "'%s' has the columns 1 to %zu", t->csv.path, t->csv.columns);
    return (size_t)number - 1;
}

static void parse_option(sheet *t)
{
    pfaff__parser *p = t->p;
    bool chooses = pfaff__is_word(p->token, "columns") || pfaff__is_word(p->token, "column");
    if (chooses ? t->is_chosen : t->periodic && pfaff__is_word(p->token, "periodic"))
        PFAFF__ERROR(p, p->token, "the table has its %s already", chooses ? "columns" : "period");
    t->is_chosen |= chooses;
    if (pfaff__accept_word(p, "columns")) {
        t->column[0] = parse_column(t);
        pfaff__expect(p, ',', "a comma and the column of the values");
        t->column[1] = parse_column(t);
    } else if (pfaff__accept_word(p, "column")) {
        t->column[1] = parse_column(t);
    } else if (pfaff__accept_word(p, "periodic")) {
        t->periodic = p->token - 1;
        if (p->token->kind == ',' || p->token->kind == TOKEN_LINE)
            return;
        pfaff__cell period = pfaff__cell_of(p->graph, pfaff__as_number(p, t->periodic, pfaff__parse_side(p)));
        if (period.op != OP_NUMBER || !(period.value > 0 && isfinite(period.value)))
            PFAFF__ERROR(p, t->periodic + 1, "a period is a positive number or a 'const'");
        t->period = period.value;
    } else {
        pfaff__unexpected(p, "'column', 'columns' or 'periodic'");
    }
}

#define REFUSE(t, row, format, ...) \
    PFAFF__ERROR((t)->p, (t)->file, "%s:%zu: " format, (t)->csv.path, (t)->line[row], __VA_ARGS__)

/* A row without a value is a missing measurement. */
static void gather(sheet *t)
{
    pfaff__job *job = &t->p->system->job;
    if (t->csv.columns < 2)
        PFAFF__ERROR(t->p, t->file, "'%s' has one column; a table needs an argument and a value in each row",
                     t->csv.path);
    t->x = PFAFF__NEW(&job->scratch, double, t->csv.rows + 1);
    t->y = PFAFF__NEW(&job->scratch, double, t->csv.rows + 1);
    t->line = PFAFF__NEW(&job->scratch, size_t, t->csv.rows + 1);
    insist(t, t->file, pfaff__csv_column(&t->csv, t->column[0], t->x, job->message));
    insist(t, t->file, pfaff__csv_column(&t->csv, t->column[1], t->y, job->message));
    for (size_t row = 0; row < t->csv.rows; row++) {
        if (isnan(t->y[row]))
            continue;
        size_t i = t->count++;
        t->x[i] = t->x[row];
        t->y[i] = t->y[row];
        t->line[i] = t->csv.row[row].line;
        if (isnan(t->x[i]))
            REFUSE(t, i, "this row has a value, but column %zu is empty; fill it or remove the row",
                   t->column[0] + 1);
        if (i > 0 && t->x[i] == t->x[i - 1])
            REFUSE(t, i, "the abscissa %s is repeated from line %zu; keep one of the rows, or save more digits",
                   pfaff__show(t->x[i]).text, t->line[i - 1]);
        if (i > 0 && t->x[i] < t->x[i - 1])
            REFUSE(t, i,
                   "the abscissa %s comes after %s; sort the rows so that column %zu is increasing, or choose "
                   "other 'columns'",
                   pfaff__show(t->x[i]).text, pfaff__show(t->x[i - 1]).text, t->column[0] + 1);
    }
    if (t->count < 2)
        PFAFF__ERROR(t->p, t->file, "a table needs at least two rows with values, and '%s' has %zu",
                     t->csv.path, t->count);
}

static void close_period(sheet *t, double spread)
{
    size_t last = t->count - 1;
    double span = t->x[last] - t->x[0], near = 1e-2 * (t->x[last] - t->x[last - 1]);
    if (t->period > span + near) {
        t->x[t->count] = t->x[0] + t->period;
        t->y[t->count] = t->y[0];
        t->line[t->count++] = t->line[0];
        return;
    }
    if (t->period > 0 && t->period < span - near)
        PFAFF__ERROR(t->p, t->periodic, "the rows span %s, which is more than this period",
                     pfaff__show(span).text);
    t->x[last] = t->period > 0 ? t->x[0] + t->period : t->x[last];
    if (fabs(t->y[last] - t->y[0]) > 1e-6 * spread)
        REFUSE(
            t, last,
            "a periodic table ends with the value that it begins with, %s, not %s; if the closing row is left "
            "out, give the period, as in 'periodic 360'",
            pfaff__show(t->y[0]).text, pfaff__show(t->y[last]).text);
}

/* A smooth curve through a sudden jump swings far out in a long gap beside it. */
static void check_swings(const sheet *t, const pfaff__spline *spline, double least, double most)
{
    double room = 2 * (most - least) + 1e-9 * fabs(most);
    for (size_t i = 0; i < spline->count; i++) {
        for (int quarter = 1; quarter < 4; quarter++) {
            double value = pfaff__spline_value(spline, t->x[i] + quarter * (t->x[i + 1] - t->x[i]) / 4, 0);
            if (!(value >= least - room && value <= most + room))
                REFUSE(t, i,
                       "after this row a smooth curve swings to %s, though the values lie between %s and %s; "
                       "space the rows more evenly",
                       pfaff__show_digits(value, 3).text, pfaff__show(least).text, pfaff__show(most).text);
        }
    }
}

static pfaff__spline *fit(sheet *t)
{
    double least = INFINITY, most = -INFINITY;
    for (size_t i = 0; i < t->count; i++) {
        least = pfaff__smaller(t->y[i], least);
        most = pfaff__larger(t->y[i], most);
    }
    if (t->periodic)
        close_period(t, most - least);
    pfaff__spline *spline = pfaff__fit_spline(t->p->heap, t->x, t->y, t->count, t->periodic);
    check_swings(t, spline, least, most);
    return spline;
}

void pfaff__parse_table(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "the table's name");
    if (label.count)
        PFAFF__ERROR(p, label.stem + 1, "a table's name takes no index");
    pfaff__expect(p, '=', "'='");
    sheet t = {.p = p, .column = {0, 1}};
    t.file = pfaff__expect(p, TOKEN_STRING, "the name of a file in double quotes");
    read_file(&t);
    while (pfaff__next_item(p))
        parse_option(&t);
    pfaff__spend(p, WORK_TO_OPEN + t.csv.rows);
    gather(&t);
    pfaff__mark_numbers(p->system, t.x, t.count);
    pfaff__mark_numbers(p->system, t.y, t.count);
    pfaff__spline *spline = fit(&t);
    spline->name = pfaff__spell_kept(p, &label);
    spline->place = label.stem->place;
    pfaff__define(p, &label, spline->name, (pfaff__symbol){.spline = spline});
}

pfaff__value pfaff__apply_table(pfaff__parser *p, const pfaff__token *name, const pfaff__symbol *table)
{
    const pfaff__spline *spline = table->spline;
    while (!pfaff__accept(p, '('))
        p->token++;
    const pfaff__token *at = p->token;
    pfaff__node x = pfaff__as_number(p, at, pfaff__parse_expression(p));
    int64_t order = pfaff__accept(p, ',') ? pfaff__parse_whole_number(p) : 0;
    if (order < 0 || order > PFAFF__DEGREE)
        PFAFF__ERROR(p, name, "a table's second argument is the order of a derivative, from 0 to %d",
                     PFAFF__DEGREE);
    pfaff__expect(p, ')', "')'");
    return pfaff__scalar(pfaff__spline_call(p->graph, spline, x, (unsigned)order));
}
