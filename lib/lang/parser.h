/* The reader of the model language. It builds no syntax tree: each expression becomes nodes as it is read, and
 * loops and functions read their tokens again. */
#ifndef PFAFF_LANG_PARSER_H
#define PFAFF_LANG_PARSER_H

#include "lang/lexer.h"
#include "system/system.h"

typedef enum { VALUE_NUMBER, VALUE_CONDITION, VALUE_VECTOR, VALUE_MATRIX } pfaff__shape;

typedef struct {
    pfaff__shape shape;
    uint32_t rows, columns;          /* a vector is one column */
    pfaff__node node;                /* of a number or a condition */
    const pfaff__node *cells;        /* of a vector or a matrix, by rows */
    const pfaff__rotation *rotation; /* its factors, if a matrix has some; about z if it is 2 by 2 */
} pfaff__value;

/* A loop's index or a function's argument. */
typedef struct pfaff__local {
    const struct pfaff__local *outer;
    const pfaff__token *name;
    pfaff__value value;
} pfaff__local;

typedef struct {
    pfaff__place place;
    pfaff__value value;
    const pfaff__token *body, *arguments; /* of a function; every second token is an argument's name */
    size_t arity;
    const pfaff__local *locals;
    const struct pfaff__spline *spline; /* of a table, which is a function too */
} pfaff__symbol;

/* A formula that is read last, so that it can use the multipliers of later constraints. */
typedef struct {
    pfaff_constraint *constraint;
    enum { CLAUSE_LIMIT, CLAUSE_SLIDING, CLAUSE_WHILE } kind;
    const pfaff__token *first, *end;
    const pfaff__local *locals;
} pfaff__clause;

/* What lasts from one piece of text to the next. Bodies, constraints and events have their names apart. */
typedef struct {
    pfaff__names names, stems, bodies; /* x[1] has the stem x */
    PFAFF__LIST(pfaff__symbol) symbols;
    pfaff__names outline_names, events;
    PFAFF__LIST(pfaff__outline) outlines;
    PFAFF__LIST(pfaff__clause) clauses;
    PFAFF__LIST(char) spelling;
    size_t work;
} pfaff__scope;

typedef struct {
    pfaff_system *system;
    pfaff__graph *graph;
    pfaff__heap *heap;
    pfaff__scope *scope;
    const pfaff__token *token; /* the next one */
    const pfaff__local *locals;
    size_t depth;
} pfaff__parser;

/* parser.c */
pfaff__parser pfaff__parser_of(pfaff_system *system);
/* Keeps a copy of the text. */
const pfaff__token *pfaff__read_text(pfaff__parser *p, const char *name, const char *text);
#define PFAFF__ERROR(p, token, ...) \
    pfaff__throw_at(&(p)->system->job, PFAFF_E_MODEL, (token)->place, __VA_ARGS__)
bool pfaff__accept(pfaff__parser *p, int kind);
bool pfaff__accept_word(pfaff__parser *p, const char *word);
const pfaff__token *pfaff__expect(pfaff__parser *p, int kind, const char *what);
noreturn void pfaff__unexpected(pfaff__parser *p, const char *what);
const char *pfaff__word(pfaff__parser *p, const pfaff__token *token);
void pfaff__descend(pfaff__parser *p);
void pfaff__spend(pfaff__parser *p, size_t work);

/* scope.c */
enum { PFAFF__MOST_INDICES = 4 };

typedef struct {
    const pfaff__token *stem;
    size_t count;
    int64_t index[PFAFF__MOST_INDICES];
} pfaff__label;

int64_t pfaff__parse_whole_number(pfaff__parser *p);
/* Reads "E..E", or also a lone "E" if `lone`. */
void pfaff__parse_range(pfaff__parser *p, bool lone, int64_t *first, int64_t *last);
pfaff__label pfaff__parse_label(pfaff__parser *p, const char *what);
/* The spelling lasts as long as the system. */
const char *pfaff__spell_kept(pfaff__parser *p, const pfaff__label *label);
const pfaff__symbol *pfaff__find_symbol(const pfaff__parser *p, const char *name, size_t length);
const pfaff__local *pfaff__find_local(const pfaff__parser *p, const pfaff__token *name);
/* A copy of the present locals that lasts as long as the system. */
const pfaff__local *pfaff__keep_locals(pfaff__parser *p);
bool pfaff__is_stem(const pfaff__parser *p, const pfaff__token *name);
void pfaff__define(pfaff__parser *p, const pfaff__label *label, const char *name, pfaff__symbol symbol);
void pfaff__note_body(pfaff__parser *p, const pfaff__label *label, pfaff__value at, const pfaff__value *turned);
/* The value of the name that comes next, with its indices. */
pfaff__value pfaff__parse_name(pfaff__parser *p);
noreturn void pfaff__unknown_name(pfaff__parser *p, const pfaff__token *token, const char *name);
const pfaff_constraint *pfaff__parse_constraint_name(pfaff__parser *p);

/* value.c; `at` is blamed for a mismatch */
static inline pfaff__value pfaff__scalar(pfaff__node node)
{
    return (pfaff__value){.shape = VALUE_NUMBER, .rows = 1, .columns = 1, .node = node};
}

static inline size_t pfaff__size(pfaff__value v)
{
    return (size_t)v.rows * v.columns;
}

static inline pfaff__node pfaff__cell_at(pfaff__value v, size_t index)
{
    return v.cells ? v.cells[index] : v.node;
}

/* A vector or a matrix of zeros, to be filled through `cells`. */
pfaff__value pfaff__array(pfaff__parser *p, pfaff__shape shape, size_t rows, size_t columns,
                          pfaff__node **cells);
pfaff__value pfaff__rotation_value(pfaff__parser *p, const pfaff__rotation *rotation, size_t dimensions);
const char *pfaff__describe(pfaff__parser *p, pfaff__value v);
unsigned pfaff__value_uses(const pfaff__parser *p, pfaff__value v);
pfaff__node pfaff__as_number(pfaff__parser *p, const pfaff__token *at, pfaff__value v);
pfaff__node pfaff__as_condition(pfaff__parser *p, const pfaff__token *at, pfaff__value v);
void pfaff__same_shape(pfaff__parser *p, const pfaff__token *at, pfaff__value a, pfaff__value b);
/* Applies an operation cell by cell; a number is taken for every cell. For OP_SELECT, `a` is the condition. */
pfaff__value pfaff__cellwise(pfaff__parser *p, pfaff__op op, pfaff__value a, pfaff__value b, pfaff__value c);
pfaff__value pfaff__combine(pfaff__parser *p, const pfaff__token *sign, pfaff__value a, pfaff__value b);
pfaff__value pfaff__value_rate(pfaff__parser *p, pfaff__value v);
pfaff__value pfaff__component(pfaff__parser *p, const pfaff__token *at, pfaff__value v, int64_t index);

/* expression.c */
pfaff__value pfaff__parse_expression(pfaff__parser *p);
/* Stops at a comparison, for the sides of an equation. */
pfaff__value pfaff__parse_side(pfaff__parser *p);
/* Skips to the comma, bracket or line end that closes an expression. */
void pfaff__skip_expression(pfaff__parser *p);

/* functions.c */
bool pfaff__is_builtin(const pfaff__token *name);
void pfaff__suggest_builtins(pfaff__suggestion *suggestion);
pfaff__value pfaff__parse_call(pfaff__parser *p);

/* table.c: reads the argument of a table's call */
pfaff__value pfaff__apply_table(pfaff__parser *p, const pfaff__token *name, const pfaff__symbol *table);

/* statement.c */
void pfaff__parse_statements(pfaff__parser *p);
/* Reads an expression that may only depend on the kinds in `allowed`; `what` names it in the refusal. */
pfaff__value pfaff__parse_limited(pfaff__parser *p, unsigned allowed, const char *what);
pfaff__node pfaff__parse_limited_number(pfaff__parser *p, unsigned allowed, const char *what);
void pfaff__end_item(pfaff__parser *p);
/* After a formula that the host gave on its own. */
void pfaff__end_value(pfaff__parser *p);
/* Reads a comma that parts two items. */
bool pfaff__next_item(pfaff__parser *p);

#define USES_GIVEN (USES(VAR_PARAMETER) | USES(VAR_INPUT) | USES(VAR_TIME) | USES(VAR_STATE) | USES_RATE)
#define USES_PLACE (USES_GIVEN | USES(VAR_POSITION))
#define USES_STATE (USES_GIVEN | USES_COORDINATES)
#define USES_SENSED (USES_STATE | USES(VAR_SIGNAL))

/* constraints.c; those that set a clause read it */
pfaff_constraint *pfaff__add_rows(pfaff__parser *p, const pfaff__token *at, const char *name,
                                  pfaff__value residual);
void pfaff__set_side(pfaff__parser *p, const pfaff__token *at, pfaff_constraint *c, int side);
void pfaff__set_restitution(pfaff__parser *p, pfaff_constraint *c);
void pfaff__set_limit(pfaff__parser *p, pfaff_constraint *c);
void pfaff__set_sliding(pfaff__parser *p, pfaff_constraint *c);
void pfaff__set_while(pfaff__parser *p, pfaff_constraint *c);
void pfaff__set_watch(pfaff__parser *p, pfaff_constraint *c);

/* Each of these reads what follows its word. */
void pfaff__parse_param(pfaff__parser *p);
void pfaff__parse_const(pfaff__parser *p);
void pfaff__parse_input(pfaff__parser *p);
void pfaff__parse_state(pfaff__parser *p);
/* Reads "= E", of the same shape as `left`. */
pfaff__value pfaff__parse_assigned(pfaff__parser *p, pfaff__value left, const char *role);
void pfaff__parse_rate(pfaff__parser *p);
void pfaff__parse_coord(pfaff__parser *p);
void pfaff__parse_let(pfaff__parser *p);
void pfaff__parse_output(pfaff__parser *p);
void pfaff__parse_until(pfaff__parser *p);
void pfaff__parse_start(pfaff__parser *p);
void pfaff__parse_guess(pfaff__parser *p);
void pfaff__parse_lagrangian(pfaff__parser *p);
void pfaff__parse_potential(pfaff__parser *p);
void pfaff__parse_dissipation(pfaff__parser *p);
void pfaff__parse_gravity(pfaff__parser *p);
void pfaff__parse_body(pfaff__parser *p);
void pfaff__parse_force(pfaff__parser *p);
void pfaff__parse_constraint(pfaff__parser *p);
void pfaff__parse_drive(pfaff__parser *p);
void pfaff__parse_outline(pfaff__parser *p);
void pfaff__parse_contact(pfaff__parser *p);
void pfaff__parse_event(pfaff__parser *p);
void pfaff__parse_table(pfaff__parser *p);

#endif
