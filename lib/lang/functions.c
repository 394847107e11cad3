/* Calls: of the built-in functions, and of those that a model defines. */
#include "lang/parser.h"

typedef struct {
    const pfaff__token *name;
    unsigned variant;
    size_t count;
    const pfaff__value *argument;
    const pfaff__token *const *at;
} call;

static pfaff__node number_at(pfaff__parser *p, const call *c, size_t k)
{
    return pfaff__as_number(p, c->at[k], c->argument[k]);
}

static pfaff__value vector_at(pfaff__parser *p, const call *c, size_t k)
{
    if (c->argument[k].shape != VALUE_VECTOR)
        PFAFF__ERROR(p, c->at[k], "expected a vector, not %s", pfaff__describe(p, c->argument[k]));
    pfaff__spend(p, c->argument[k].rows);
    return c->argument[k];
}

static pfaff__value elementary(pfaff__parser *p, const call *c)
{
    pfaff__node node = number_at(p, c, 0);
    if (c->variant == OP_ABS || c->variant == OP_SIGN)
        pfaff__note_kink(p->system, node, PFAFF__ZERO, c->name->place);
    if (c->count == 1)
        return pfaff__scalar(pfaff__call(p->graph, c->variant, node));
    for (size_t k = 1; k < c->count; k++) {
        if (c->variant != OP_ATAN2)
            pfaff__note_kink(p->system, node, number_at(p, c, k), c->name->place);
        node = pfaff__make(p->graph, c->variant, node, number_at(p, c, k), 0);
    }
    return pfaff__scalar(node);
}

static pfaff__value dot(pfaff__parser *p, const call *c)
{
    pfaff__value a = vector_at(p, c, 0), b = vector_at(p, c, 1);
    pfaff__same_shape(p, c->name, a, b);
    return pfaff__scalar(pfaff__dot(p->graph, a.cells, b.cells, a.rows));
}

static pfaff__value norm(pfaff__parser *p, const call *c)
{
    if (!c->argument[0].cells)
        return elementary(p, c);
    pfaff__value a = vector_at(p, c, 0);
    return pfaff__scalar(pfaff__call(p->graph, OP_SQRT, pfaff__dot(p->graph, a.cells, a.cells, a.rows)));
}

/* In a plane, a number stands for a vector along z. */
static pfaff__value cross(pfaff__parser *p, const call *c)
{
    pfaff__node whole[2][3] = {{0}}, product[3];
    size_t size[2];
    for (size_t k = 0; k < 2; k++) {
        pfaff__value v = c->argument[k];
        size[k] =
            v.shape == VALUE_NUMBER || (v.shape == VALUE_VECTOR && v.rows > 1 && v.rows <= 3) ? v.rows : 0;
        for (size_t i = 0; i < size[k]; i++)
            whole[k][size[k] == 1 ? 2 : i] = pfaff__cell_at(v, i);
    }
    if (size[0] * size[1] != 9 && size[0] * size[1] != 4 && size[0] * size[1] != 2)
        PFAFF__ERROR(p, c->name, "there is no cross product of %s and %s", pfaff__describe(p, c->argument[0]),
                     pfaff__describe(p, c->argument[1]));
    pfaff__cross(p->graph, whole[0], whole[1], product);
    if (size[0] * size[1] == 4)
        return pfaff__scalar(product[2]);
    return pfaff__vector(p, product, size[0] == 3 ? 3 : 2);
}

static pfaff__value transpose(pfaff__parser *p, const call *c)
{
    pfaff__value a = c->argument[0];
    if (a.rotation)
        return pfaff__rotation_value(p, pfaff__rotation_inverse(p->graph, p->heap, a.rotation), a.rows);
    if (!a.cells)
        return pfaff__scalar(number_at(p, c, 0));
    pfaff__node *cells;
    pfaff__value result = pfaff__array(p, a.rows == 1 ? VALUE_VECTOR : VALUE_MATRIX, a.columns, a.rows, &cells);
    for (size_t i = 0; i < pfaff__size(a); i++)
        cells[i % a.columns * a.rows + i / a.columns] = a.cells[i];
    return result;
}

static pfaff__value diag(pfaff__parser *p, const call *c)
{
    bool listed = c->count == 1 && c->argument[0].shape == VALUE_VECTOR;
    size_t n = listed ? c->argument[0].rows : c->count;
    pfaff__node *cells;
    pfaff__value result = pfaff__array(p, VALUE_MATRIX, n, n, &cells);
    for (size_t i = 0; i < n; i++)
        cells[i * (n + 1)] = listed ? c->argument[0].cells[i] : number_at(p, c, i);
    return result;
}

enum { IN_PLANE = 3 };

static pfaff__value turn(pfaff__parser *p, const call *c)
{
    unsigned axis = c->variant == IN_PLANE ? 2 : c->variant;
    const pfaff__rotation *rotation = pfaff__rotation_about(p->graph, p->heap, axis, number_at(p, c, 0));
    return pfaff__rotation_value(p, rotation, c->variant == IN_PLANE ? 2 : 3);
}

static pfaff__value quat(pfaff__parser *p, const call *c)
{
    pfaff__quaternion parameters;
    for (size_t i = 0; i < 4; i++)
        parameters.e[i] = number_at(p, c, i);
    return pfaff__rotation_value(p, pfaff__rotation_by(p->graph, p->heap, parameters, false), 3);
}

static pfaff__value omega(pfaff__parser *p, const call *c)
{
    pfaff__value r = c->argument[0];
    if (r.shape != VALUE_MATRIX || r.rows != r.columns || r.rows < 2 || r.rows > 3)
        PFAFF__ERROR(p, c->at[0], "expected a rotation, not %s", pfaff__describe(p, r));
    pfaff__node matrix[9] = {[8] = PFAFF__ONE};
    for (size_t i = 0; i < pfaff__size(r); i++)
        matrix[i / r.rows * 3 + i % r.rows] = r.cells[i];
    const pfaff__rotation *rotation = r.rotation ? r.rotation : pfaff__rotation_from(p->graph, p->heap, matrix);
    pfaff__require_rotation(p->system, c->at[0]->place, rotation);
    return r.rows == 2 ? pfaff__scalar(rotation->in_space[2]) : pfaff__vector(p, rotation->in_space, 3);
}

/* A condition that is known already leaves the other branch unread, which may then name what does not exist. */
static pfaff__value choose(pfaff__parser *p, const call *c)
{
    const pfaff__token *at = p->token;
    pfaff__node condition = pfaff__as_condition(p, at, pfaff__parse_expression(p));
    pfaff__value branch[2] = {0};
    double repeats = p->repeats;
    p->repeats = 0; /* a later pass may skip the branch */
    for (size_t k = 0; k < 2; k++) {
        pfaff__expect(p, ',', "',', as in if(a < b, this, that)");
        if (condition == (k ? PFAFF__ONE : PFAFF__ZERO))
            pfaff__skip_expression(p);
        else
            branch[k] = pfaff__parse_expression(p);
    }
    p->repeats = repeats;
    if (pfaff__is_number(p->graph, condition))
        return branch[condition == PFAFF__ZERO];
    pfaff__same_shape(p, c->name, branch[0], branch[1]);
    pfaff__value result = pfaff__cellwise(p, OP_SELECT, pfaff__scalar(condition), branch[0], branch[1]);
    result.shape = branch[0].shape;
    return result;
}

PFAFF__OWN_FRAME static void add_term(pfaff__parser *p, const call *c, pfaff__value *total, bool is_first)
{
    pfaff__value v = pfaff__parse_side(p);
    *total = is_first ? v : pfaff__combine(p, &(pfaff__token){.kind = '+', .place = c->name->place}, *total, v);
}

static pfaff__value sum(pfaff__parser *p, const call *c)
{
    pfaff__loop loop;
    pfaff__open_loop(p, &loop, "sum(i in 1..N, x[i])");
    const pfaff__token *term = pfaff__expect(p, ',', "','") + 1;
    pfaff__value total = pfaff__scalar(PFAFF__ZERO);
    if (loop.last < loop.next)
        pfaff__skip_expression(p);
    for (bool is_first = true; pfaff__next_pass(p, &loop, term); is_first = false)
        add_term(p, c, &total, is_first);
    return total;
}

static pfaff__value lambda(pfaff__parser *p, const call *c)
{
    (void)c;
    const pfaff_constraint *constraint = pfaff__parse_constraint_name(p);
    pfaff__node *cells;
    pfaff__value all = pfaff__array(p, VALUE_VECTOR, constraint->rows, 1, &cells);
    for (size_t i = 0; i < constraint->rows; i++)
        cells[i] = pfaff__variable(p->graph, VAR_MULTIPLIER, constraint->first_row + i);
    return constraint->is_vector ? all : pfaff__scalar(cells[0]);
}

static pfaff__value reaction(pfaff__parser *p, const call *c)
{
    const pfaff_constraint *constraint = pfaff__parse_constraint_name(p);
    if (pfaff__from_callbacks(constraint))
        PFAFF__ERROR(p, c->name, "'%s' comes from a callback; ask the integrator for its reaction",
                     constraint->name);
    const pfaff__token *at = pfaff__expect(p, ',', "',' and a coordinate") + 1;
    pfaff__value on = pfaff__parse_side(p);
    pfaff__node *cells;
    pfaff__value all = pfaff__array(p, on.shape, on.rows, on.columns, &cells);
    for (size_t i = 0; i < pfaff__size(on); i++) {
        pfaff__cell cell = pfaff__cell_of(p->graph, pfaff__cell_at(on, i));
        if (cell.op != OP_VARIABLE || cell.a != VAR_POSITION)
            PFAFF__ERROR(p, at, "a reaction acts on a coordinate, or on a vector of them");
        pfaff__spend(p, constraint->rows);
        cells[i] = pfaff__reaction(p->system, constraint, cell.b);
    }
    return on.cells ? all : pfaff__scalar(cells[0]);
}

static pfaff__value grip(pfaff__parser *p, const call *c)
{
    const pfaff_constraint *constraint = pfaff__parse_constraint_name(p);
    if (!constraint->has_friction && constraint->side) /* the grip of a contact is that of its friction */
        constraint =
            pfaff_system_find_constraint(p->system, pfaff__print(p->heap, "%s.friction", constraint->name));
    if (!constraint || !constraint->has_friction)
        PFAFF__ERROR(p, c->name, "only a constraint with a 'limit' has a grip");
    return pfaff__scalar(pfaff__variable(p->graph, VAR_GRIP, constraint->index));
}

static pfaff__value point(pfaff__parser *p, const call *c)
{
    (void)c;
    return pfaff__parse_drawn_point(p);
}

enum { OWN_SYNTAX = 0, ANY = 255 };

typedef struct {
    const char *name;
    pfaff__value (*apply)(pfaff__parser *p, const call *c);
    unsigned least, most, variant;
} builtin;

static const builtin builtins[] = {
    {"sin", elementary, 1, 1, OP_SIN},
    {"cos", elementary, 1, 1, OP_COS},
    {"tan", elementary, 1, 1, OP_TAN},
    {"asin", elementary, 1, 1, OP_ASIN},
    {"acos", elementary, 1, 1, OP_ACOS},
    {"atan", elementary, 1, 1, OP_ATAN},
    {"sinh", elementary, 1, 1, OP_SINH},
    {"cosh", elementary, 1, 1, OP_COSH},
    {"tanh", elementary, 1, 1, OP_TANH},
    {"exp", elementary, 1, 1, OP_EXP},
    {"log", elementary, 1, 1, OP_LOG},
    {"sqrt", elementary, 1, 1, OP_SQRT},
    {"abs", elementary, 1, 1, OP_ABS},
    {"sign", elementary, 1, 1, OP_SIGN},
    {"atan2", elementary, 2, 2, OP_ATAN2},
    {"min", elementary, 2, ANY, OP_MIN},
    {"max", elementary, 2, ANY, OP_MAX},
    {"dot", dot, 2, 2, 0},
    {"cross", cross, 2, 2, 0},
    {"norm", norm, 1, 1, OP_ABS},
    {"transpose", transpose, 1, 1, 0},
    {"diag", diag, 1, ANY, 0},
    {"rot", turn, 1, 1, IN_PLANE},
    {"rotx", turn, 1, 1, 0},
    {"roty", turn, 1, 1, 1},
    {"rotz", turn, 1, 1, 2},
    {"quat", quat, 4, 4, 0},
    {"omega", omega, 1, 1, 0},
    {"if", choose, OWN_SYNTAX, 0, 0},
    {"sum", sum, OWN_SYNTAX, 0, 0},
    {"lambda", lambda, OWN_SYNTAX, 0, 0},
    {"reaction", reaction, OWN_SYNTAX, 0, 0},
    {"grip", grip, OWN_SYNTAX, 0, 0},
    {"point", point, OWN_SYNTAX, 0, 0},
};

static const builtin *find_builtin(const pfaff__token *name)
{
    for (size_t i = 0; i < sizeof builtins / sizeof *builtins; i++) {
        if (pfaff__is_name(name, builtins[i].name))
            return &builtins[i];
    }
    return NULL;
}

bool pfaff__is_builtin(const pfaff__token *name)
{
    return find_builtin(name) != NULL;
}

void pfaff__suggest_builtins(pfaff__suggestion *suggestion)
{
    for (size_t i = 0; i < sizeof builtins / sizeof *builtins; i++)
        pfaff__suggest(suggestion, builtins[i].name);
}

static pfaff__value expand(pfaff__parser *p, const pfaff__symbol *function, const call *c)
{
    pfaff__afford(p, c->name, function->least_work);
    const pfaff__token *resume = p->token;
    pfaff__view outer = p->view;
    pfaff__local *bound = pfaff__take_raw(&p->system->job.scratch, c->count, sizeof *bound);
    p->view = function->view;
    for (size_t k = 0; k < c->count; k++) {
        bound[k] = (pfaff__local){p->view.locals, function->arguments + 2 * k, c->argument[k]};
        p->view.locals = &bound[k];
    }
    p->token = function->body;
    pfaff__value result = pfaff__parse_expression(p);
    pfaff__end_item(p);
    p->token = resume;
    p->view = outer;
    pfaff__give_back(&p->system->job.scratch, bound);
    return result;
}

PFAFF__OWN_FRAME static pfaff__value apply(pfaff__parser *p, call *c, const pfaff__symbol *function,
                                           const builtin *known)
{
    pfaff__heap *scratch = &p->system->job.scratch;
    PFAFF__LIST(pfaff__value) arguments = {0};
    PFAFF__LIST(const pfaff__token *) places = {0};
    while (p->token->kind != ')' && (!arguments.count || pfaff__accept(p, ','))) {
        PFAFF__PUSH(scratch, places, p->token);
        PFAFF__PUSH(scratch, arguments, pfaff__parse_expression(p));
    }
    if (p->token->kind != ')')
        pfaff__unexpected(p, "',' or ')'");
    c->count = arguments.count;
    c->argument = arguments.at;
    c->at = places.at;
    size_t least = known ? known->least : function->arity, most = known ? known->most : least;
    if (c->count < least || (c->count > most && most != ANY))
        PFAFF__ERROR(p, c->name, "'%s' takes %s%zu argument%s, not %zu", pfaff__word(p, c->name),
                     least < most ? "at least " : "", least, least == 1 ? "" : "s", c->count);
    pfaff__value result = known ? known->apply(p, c) : expand(p, function, c);
    pfaff__give_back(scratch, arguments.at);
    pfaff__give_back(scratch, places.at);
    return result;
}

pfaff__value pfaff__parse_call(pfaff__parser *p, const pfaff__group *in)
{
    call c = {.name = p->token};
    const pfaff__symbol *function = pfaff__find_function(p, in, c.name);
    if (function && function->spline)
        return pfaff__apply_table(p, c.name, function);
    const builtin *known = function || in ? NULL : find_builtin(c.name);
    if (!known && !function) {
        if (pfaff__find_word(p, &p->scope->values, in, c.name) || pfaff__find_local(p, c.name) ||
            pfaff__is_name(c.name, "t") || pfaff__is_name(c.name, "pi"))
            PFAFF__ERROR(p, c.name, "'%s' is not a function; for a product, write a '*' after it",
                         pfaff__word(p, c.name));
        pfaff__unknown_name(p, in, &(pfaff__label){.stem = c.name});
    }
    p->token += 2;
    c.variant = known ? known->variant : 0;
    pfaff__value result =
        known && known->least == OWN_SYNTAX ? known->apply(p, &c) : apply(p, &c, function, known);
    pfaff__expect(p, ')', "')'");
    return result;
}
