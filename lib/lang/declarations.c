/* The statements that bring in names. Each function reads one item of a list. */
#include "lang/parser.h"
#include <math.h>
#include <string.h>

/* Reads "= E", or takes the host's formula in its place. */
static pfaff__value parse_settable(pfaff__parser *p, const char *name, unsigned allowed, const char *what)
{
    pfaff_system *s = p->system;
    pfaff__expect(p, '=', "'=' and a value");
    pfaff__value v = pfaff__parse_limited(p, allowed, what);
    const pfaff__named *found = pfaff__names_find_spelled(&s->override_names, name, strlen(name));
    if (!found)
        return v;
    pfaff__override *override = &s->overrides.at[found->value];
    override->used = true;
    pfaff__parser other = *p;
    other.view.use = NULL; /* the host writes from outside */
    other.token = pfaff__read_text(p, pfaff__print(p->heap, "<value of %s>", name), override->formula);
    const pfaff__token *at = other.token;
    pfaff__value given = pfaff__parse_limited(&other, allowed, what);
    pfaff__same_shape(p, at, v, given);
    pfaff__end_value(&other);
    return given;
}

static const char *name_of_cell(pfaff__parser *p, const char *name, pfaff__value v, size_t i)
{
    if (v.shape == VALUE_MATRIX)
        return pfaff__print(p->heap, "%s[%zu,%zu]", name, i / v.columns + 1, i % v.columns + 1);
    return v.cells ? pfaff__print(p->heap, "%s%s", name, pfaff__component_suffix(p->heap, i, v.rows)) : name;
}

/* A vector makes one variable of each component. */
static void declare(pfaff__parser *p, pfaff__kind kind, const pfaff__label *label, const char *name,
                    pfaff__value v)
{
    pfaff__node *cells;
    pfaff__value variables = pfaff__array(p, v.shape, v.rows, v.columns, &cells);
    for (size_t i = 0; i < pfaff__size(v); i++)
        cells[i] = pfaff__add_variable(p->system, kind, name_of_cell(p, name, v, i), label->stem->place,
                                       pfaff__cell_at(v, i));
    pfaff__define(p, label, name, (pfaff__symbol){.value = v.cells ? variables : pfaff__scalar(cells[0])});
}

void pfaff__parse_param(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "the name of a parameter");
    const char *name = pfaff__spell_kept(p, &label);
    declare(p, VAR_PARAMETER, &label, name, parse_settable(p, name, USES(VAR_PARAMETER), "a param"));
}

void pfaff__parse_input(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "the name of an input");
    const char *name = pfaff__spell_kept(p, &label);
    declare(p, VAR_INPUT, &label, name, parse_settable(p, name, USES(VAR_PARAMETER), "an input"));
}

void pfaff__parse_const(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "the name of a constant");
    const char *name = pfaff__spell_kept(p, &label);
    pfaff__value v = parse_settable(p, name, 0, "a const");
    for (size_t i = 0; i < pfaff__size(v); i++) {
        if (!isfinite(pfaff__cell_of(p->graph, pfaff__cell_at(v, i)).value))
            PFAFF__ERROR(p, label.stem, "constant '%s' is not finite", name);
        pfaff__mark_constant(p->system, pfaff__cell_of(p->graph, pfaff__cell_at(v, i)).value);
    }
    pfaff__define(p, &label, name, (pfaff__symbol){.value = v});
}

void pfaff__parse_state(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "the name of a state");
    const char *name = pfaff__spell_kept(p, &label);
    pfaff__expect(p, '=', "'=' and the value at the start");
    declare(p, VAR_STATE, &label, name,
            pfaff__parse_limited(p, USES_STATE & ~USES_RATE, "the start of a state"));
}

pfaff__value pfaff__parse_assigned(pfaff__parser *p, pfaff__value left, const char *role)
{
    const pfaff__token *sign = pfaff__expect(p, '=', "'='");
    pfaff__value right = pfaff__parse_limited(p, USES_ANY, role);
    pfaff__check_sides(p, sign, left, right);
    return right;
}

void pfaff__parse_rate(pfaff__parser *p)
{
    const pfaff__token *at = p->token;
    pfaff__value states = pfaff__parse_side(p), rates = pfaff__parse_assigned(p, states, "a rate");
    for (size_t i = 0; i < pfaff__size(states); i++) {
        pfaff__cell cell = pfaff__cell_of(p->graph, pfaff__cell_at(states, i));
        if (cell.op != OP_VARIABLE || cell.a != VAR_STATE)
            PFAFF__ERROR(p, at, "expected the name of a state, as in 'state z = 0' and then 'rate z = -z'");
        pfaff__entity *state = &p->system->states.at[cell.b];
        if (state->rate != PFAFF__NONE)
            PFAFF__ERROR(p, at, "'%s' has its rate already", state->name);
        state->rate = pfaff__cell_at(rates, i);
        state->place = at->place;
    }
}

void pfaff__parse_coord(pfaff__parser *p)
{
    pfaff__label label = {.stem = pfaff__expect(p, TOKEN_NAME, "the name of a coordinate")};
    int64_t first[PFAFF__MOST_INDICES] = {0}, last[PFAFF__MOST_INDICES] = {0};
    double members = 1;
    for (bool more = pfaff__accept(p, '['); more; more = pfaff__accept(p, ',')) {
        size_t k = label.count++;
        if (k == PFAFF__MOST_INDICES)
            PFAFF__ERROR(p, p->token, "a name takes at most %d indices", PFAFF__MOST_INDICES);
        pfaff__parse_range(p, true, &first[k], &last[k]);
        label.index[k] = first[k];
        members *= fmax(0, (double)(last[k] - first[k] + 1));
    }
    if (label.count)
        pfaff__expect(p, ']', "']'");
    if (p->token->kind == '=')
        PFAFF__ERROR(p, p->token, "a coordinate takes its value in a 'start' or a 'guess' statement");
    size_t limit = p->system->host.limit[PFAFF_LIMIT_RANGE];
    if (members > (double)limit)
        pfaff__throw_at(&p->system->job, PFAFF_E_LIMIT, label.stem->place,
                        "these ranges are past the 'range' limit of %zu", limit);
    for (size_t i = 0; i < (size_t)members; i++) {
        declare(p, VAR_POSITION, &label, pfaff__spell_kept(p, &label), pfaff__scalar(PFAFF__NONE));
        for (size_t k = label.count; k-- > 0 && ++label.index[k] > last[k];)
            label.index[k] = first[k];
    }
}

static bool is_known(pfaff__parser *p, const pfaff__token *name)
{
    static const char *const names[] = {"t", "pi", "π", "energy"}, *const words[] = {"deg", "ground", "in",
                                                                                     "and", "or",     "not"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (pfaff__is_word(name, words[i]) ||
            (i < sizeof names / sizeof *names && pfaff__is_name(name, names[i])))
            return true;
    }
    bool of_constraint =
        name[-1].kind == '(' && (pfaff__is_name(name - 2, "lambda") || pfaff__is_name(name - 2, "reaction") ||
                                 pfaff__is_name(name - 2, "grip"));
    return name[-1].kind == '.' || of_constraint || pfaff__is_in_view(p, name) ||
           (name[1].kind == '(' && pfaff__is_builtin(name));
}

typedef struct {
    pfaff__local local;
    size_t depth; /* in brackets, where it was bound */
} binding;

/* A body is only read when it is called, but its names must exist now. That also rules out recursion. */
static void check_names(pfaff__parser *p, const pfaff__symbol *function)
{
    const pfaff__local *outer = p->view.locals;
    size_t depth = 0, parser_depth = p->depth;
    for (const pfaff__token *name = function->arguments; name < p->token; name++) {
        depth += name >= function->body && name->kind == '(';
        depth -= name >= function->body && name->kind == ')';
        for (; p->view.locals != outer && ((const binding *)p->view.locals)->depth > depth; p->depth--)
            p->view.locals = p->view.locals->outer;
        if (name->kind != TOKEN_NAME)
            continue;
        if (name < function->body || pfaff__is_word(name + 1, "in")) {
            binding *bound = PFAFF__NEW(&p->system->job.scratch, binding, 1);
            *bound = (binding){{.outer = p->view.locals, .name = name}, depth};
            p->view.locals = &bound->local;
            if (name >= function->body)
                pfaff__descend(p);
        } else if (!is_known(p, name)) {
            pfaff__unknown_name(p, NULL, &(pfaff__label){.stem = name});
        }
    }
    p->view.locals = outer;
    p->depth = parser_depth;
}

/* The calls before any 'if' or 'sum' are sure to be made. */
static double least_work_of(pfaff__parser *p, const pfaff__token *body)
{
    double work = 1;
    for (const pfaff__token *name = body; name < p->token; name++) {
        if (pfaff__is_name(name, "if") || pfaff__is_name(name, "sum"))
            break;
        bool is_call = name->kind == TOKEN_NAME && name[1].kind == '(' && name[-1].kind != '.';
        const pfaff__symbol *called = is_call ? pfaff__find_function(p, NULL, name) : NULL;
        work += called ? called->least_work : 0;
    }
    return work;
}

void pfaff__parse_argument_names(pfaff__parser *p, pfaff__symbol *symbol)
{
    enum { MOST_ARGUMENTS = 255 }; /* they are sought one by one */
    symbol->arguments = p->token;
    do {
        const pfaff__token *name = pfaff__expect(p, TOKEN_NAME, "the name of an argument");
        for (const pfaff__token *other = symbol->arguments; other < name; other += 2) {
            if (pfaff__same_word(name, other))
                PFAFF__ERROR(p, name, "there is an argument named '%s' already", pfaff__word(p, name));
        }
        if (symbol->arity == MOST_ARGUMENTS)
            PFAFF__ERROR(p, name, "there may be at most %d arguments; gather some in a vector", MOST_ARGUMENTS);
        pfaff__spend(p, ++symbol->arity);
    } while (pfaff__accept(p, ','));
    pfaff__expect(p, ')', "',' or ')'");
}

static pfaff__symbol parse_function(pfaff__parser *p)
{
    pfaff__symbol function = {.view = pfaff__keep_view(p)};
    function.view.horizon = p->scope->symbols.count;
    pfaff__parse_argument_names(p, &function);
    function.body = pfaff__expect(p, '=', "'='") + 1;
    pfaff__skip_expression(p);
    check_names(p, &function);
    function.least_work = least_work_of(p, function.body);
    return function;
}

void pfaff__parse_let(pfaff__parser *p)
{
    pfaff__label label = pfaff__parse_label(p, "a name");
    pfaff__symbol symbol = {0};
    if (!label.count && pfaff__accept(p, '(')) {
        symbol = parse_function(p);
    } else {
        pfaff__expect(p, '=', "'='");
        symbol.value = pfaff__parse_expression(p);
    }
    pfaff__define(p, &label, pfaff__spell_kept(p, &label), symbol);
}

static bool same_value(pfaff__value a, pfaff__value b)
{
    bool same = a.shape == b.shape && a.rows == b.rows && a.columns == b.columns;
    for (size_t i = 0; same && i < pfaff__size(a); i++)
        same = pfaff__cell_at(a, i) == pfaff__cell_at(b, i);
    return same;
}

void pfaff__add_output(pfaff__parser *p, const char *name, pfaff__place place, pfaff__value v)
{
    for (size_t i = 0; i < pfaff__size(v); i++) {
        pfaff__entity output = {name_of_cell(p, name, v, i), place, pfaff__cell_at(v, i), PFAFF__NONE};
        PFAFF__PUSH(p->heap, p->system->outputs, output);
    }
}

/* "output left.r" reports a member under its full name. */
static void output_member(pfaff__parser *p, const pfaff__token *at)
{
    p->token = at;
    pfaff__value v = pfaff__parse_limited(p, USES_ANY, "an output");
    p->token = at;
    pfaff__path path = pfaff__accept_lone_path(p);
    if (!path.in)
        PFAFF__ERROR(p, at, "this output needs a name of its own, as in 'output speed = norm(v)'");
    pfaff__add_output(p, pfaff__print(p->heap, "%s", pfaff__spell(p, path.in, &path.label)), at->place, v);
}

/* "output r" reports a name that exists. Otherwise the output's name can be used further on. */
void pfaff__parse_output(pfaff__parser *p)
{
    const pfaff__token *at = p->token;
    pfaff__label label = pfaff__parse_label(p, "the name of an output");
    if (p->token->kind == '.') {
        output_member(p, at);
        return;
    }
    const char *name = pfaff__spell_kept(p, &label);
    if (!pfaff__accept(p, '=')) {
        if (p->token->kind != ',' && p->token->kind != TOKEN_LINE)
            pfaff__unexpected(p, "'=', as in 'output speed = norm(v)'");
        p->token = at;
    }
    pfaff__value v = pfaff__parse_limited(p, USES_ANY, "an output");
    const pfaff__symbol *old = pfaff__find_symbol(p, name, strlen(name));
    if (!old || !same_value(old->value, v))
        pfaff__define(p, &label, name, (pfaff__symbol){.value = v});
    pfaff__add_output(p, name, at->place, v);
}

void pfaff__parse_until(pfaff__parser *p)
{
    if (p->system->until != PFAFF__NONE)
        PFAFF__ERROR(p, p->token - 1, "the model has its 'until' already");
    p->system->until = pfaff__parse_limited_number(p, USES(VAR_PARAMETER), "the end time");
}
