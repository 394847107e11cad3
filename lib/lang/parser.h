/* The reader of the model language. It builds no syntax tree: each expression becomes nodes as it is read, and
 * loops, functions and parts read their tokens again. */
#ifndef PFAFF_LANG_PARSER_H
#define PFAFF_LANG_PARSER_H

#include "lang/drawing.h"
#include "lang/lexer.h"

/* Keeps a function's variables out of its caller's frame, which every level of nesting repeats. */
#define PFAFF__OWN_FRAME __attribute__((noinline))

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

/* What has names of its own after a point: one use of a part, a body or a joint. */
typedef struct pfaff__group {
    enum { GROUP_USE, GROUP_BODY, GROUP_JOINT, GROUP_GROUND } kind;
    const char *name; /* in full, as in "leg[2].knee" */
    pfaff__place place;
    const struct pfaff__group *outer; /* of a use: the one in which its part was written, or NULL */
    size_t solid;                     /* of a body */
} pfaff__group;

/* What decides the meaning of a name. Text that is read later keeps its own. */
typedef struct {
    const pfaff__local *locals;
    const pfaff__group *use; /* NULL outside all parts */
    size_t horizon;          /* symbols from this one on came too late to shadow anything */
} pfaff__view;

typedef struct {
    pfaff__place place;
    pfaff__value value;
    const pfaff__token *body,
        *arguments; /* of a function or a part; every second token is an argument's name */
    size_t arity;
    double least_work; /* of a call or a use */
    pfaff__view view;
    const struct pfaff__spline *spline; /* of a table, which is a function too */
    const pfaff__group *group;          /* of a group's name, or of an argument that stands for one */
    const char *drive;                  /* of a joint's angle or travel: what a drive on it is called */
    bool is_open;                       /* of a part, while it is being read */
} pfaff__symbol;

/* Full names, to the numbers of their symbols. x[1] has the stem x. */
typedef struct {
    pfaff__names names, stems;
} pfaff__register;

/* A formula that is read last, so that it can use the multipliers of later constraints. */
typedef struct {
    pfaff_constraint *constraint;
    enum { CLAUSE_LIMIT, CLAUSE_SLIDING, CLAUSE_WHILE } kind;
    const pfaff__token *first, *end;
    pfaff__view view;
} pfaff__clause;

/* What lasts from one piece of text to the next. Groups, parts, constraints and events have their names apart.
 */
typedef struct {
    pfaff__register values, groups, parts;
    PFAFF__LIST(pfaff__symbol) symbols;
    pfaff__names events, fields;
    PFAFF__LIST(pfaff__solid) solids;
    PFAFF__LIST(pfaff__joint_record) joints;
    PFAFF__LIST(pfaff__touch_record) touches;
    PFAFF__LIST(pfaff__drawing) drawings;
    pfaff__map output_of; /* by an output's value, for the first `outputs_seen` of them */
    size_t outputs_seen;
    const pfaff__source *first_source; /* the first file or text of statements */
    PFAFF__LIST(pfaff__start) guesses; /* that bodies and joints offer */
    PFAFF__LIST(pfaff__clause) clauses;
    PFAFF__LIST(char) spelling;
    PFAFF__LIST(struct pfaff__waiting) waiting; /* operators */
    size_t work;
} pfaff__scope;

typedef struct {
    pfaff_system *system;
    pfaff__graph *graph;
    pfaff__heap *heap;
    pfaff__scope *scope;
    const pfaff__token *token; /* the next one */
    pfaff__view view;
    size_t depth;
    double repeats; /* how many more times the loops around this text are sure to read it */
} pfaff__parser;

/* parser.c */
pfaff__parser pfaff__parser_of(pfaff_system *system);
/* Keeps a copy of the text. */
const pfaff__token *pfaff__read_text(pfaff__parser *p, const char *name, const char *text);
/* In a part, the message also says which use of it was being read. */
noreturn void pfaff__refuse_text(pfaff__parser *p, const pfaff__token *token, const char *message);
#define PFAFF__ERROR(p, token, ...) pfaff__refuse_text(p, token, pfaff__print((p)->heap, __VA_ARGS__))
bool pfaff__accept(pfaff__parser *p, int kind);
bool pfaff__accept_word(pfaff__parser *p, const char *word);
const pfaff__token *pfaff__expect(pfaff__parser *p, int kind, const char *what);
noreturn void pfaff__unexpected(pfaff__parser *p, const char *what);
const char *pfaff__word(pfaff__parser *p, const pfaff__token *token);
void pfaff__descend(pfaff__parser *p);
void pfaff__spend(pfaff__parser *p, size_t work);
/* Refuses at once what is sure to pass the 'work' limit later. */
void pfaff__afford(pfaff__parser *p, const pfaff__token *at, double work);

/* loop.c: the "i in 1..N" of a for or a sum */
typedef struct {
    pfaff__local index;
    int64_t next, last;
    double outer_repeats, later_passes;
} pfaff__loop;

/* `example` shows the form. */
void pfaff__open_loop(pfaff__parser *p, pfaff__loop *loop, const char *example);
/* Binds the index and goes to the body; or, after the last pass, unbinds it and returns false. */
bool pfaff__next_pass(pfaff__parser *p, pfaff__loop *loop, const pfaff__token *body);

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
/* The full name of a label in a group, which may be NULL. It lasts until the next spelling. */
const char *pfaff__spell(pfaff__parser *p, const pfaff__group *in, const pfaff__label *label);
/* The full name of what is being defined. It lasts as long as the system. */
const char *pfaff__spell_kept(pfaff__parser *p, const pfaff__label *label);
/* By its full name. */
const pfaff__symbol *pfaff__find_symbol(const pfaff__parser *p, const char *name, size_t length);
/* A copy of the present view that lasts as long as the system. */
pfaff__view pfaff__keep_view(pfaff__parser *p);
void pfaff__enter(pfaff__parser *p, pfaff__register *in, const pfaff__label *label, const char *name,
                  pfaff__symbol symbol);
void pfaff__define(pfaff__parser *p, const pfaff__label *label, const char *name, pfaff__symbol symbol);
pfaff__group *pfaff__define_group(pfaff__parser *p, const pfaff__label *label, int kind);
/* Returns the member's full name. */
const char *pfaff__define_member(pfaff__parser *p, const pfaff__group *group, const char *word,
                                 pfaff__symbol symbol);

/* lookup.c. A name is sought in the group `in`, or if that is NULL, from the present part outwards. */
typedef struct {
    const pfaff__group *in;
    pfaff__label label;
    const pfaff__symbol *symbol; /* NULL if there is none; it lasts until the next definition */
} pfaff__path;

const pfaff__local *pfaff__find_local(const pfaff__parser *p, const pfaff__token *name);
/* The symbol of a word with no indices, or NULL. */
pfaff__symbol *pfaff__find_word(pfaff__parser *p, const pfaff__register *among, const pfaff__group *in,
                                const pfaff__token *word);
const pfaff__symbol *pfaff__find_function(pfaff__parser *p, const pfaff__group *in, const pfaff__token *word);
/* True if the word is a local, or begins the name of a value or a group. */
bool pfaff__is_in_view(pfaff__parser *p, const pfaff__token *word);
/* Reads a name such as leg[2].knee.x, up to any components. */
pfaff__path pfaff__parse_path(pfaff__parser *p);
/* The same if that is a whole item of a list and has a symbol. Otherwise it reads nothing. */
pfaff__path pfaff__accept_lone_path(pfaff__parser *p);
/* Reads the name of a group. If none comes next, it reads nothing and returns NULL. */
const pfaff__group *pfaff__accept_group(pfaff__parser *p);
const pfaff__group *pfaff__parse_body_name(pfaff__parser *p, const char *what);
/* The value of the name or the call that comes next. */
pfaff__value pfaff__parse_name(pfaff__parser *p);
const pfaff_constraint *pfaff__parse_constraint_name(pfaff__parser *p);

/* unknown.c */
void pfaff__suggest_in_view(pfaff__parser *p, pfaff__suggestion *suggestion, const pfaff__names *names);
noreturn void pfaff__unknown_name(pfaff__parser *p, const pfaff__group *in, const pfaff__label *label);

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
pfaff__value pfaff__vector(pfaff__parser *p, const pfaff__node *components, size_t count);
pfaff__value pfaff__rotation_value(pfaff__parser *p, const pfaff__rotation *rotation, size_t dimensions);
const char *pfaff__describe(pfaff__parser *p, pfaff__value v);
unsigned pfaff__value_uses(const pfaff__parser *p, pfaff__value v);
pfaff__node pfaff__as_number(pfaff__parser *p, const pfaff__token *at, pfaff__value v);
pfaff__node pfaff__as_condition(pfaff__parser *p, const pfaff__token *at, pfaff__value v);
void pfaff__same_shape(pfaff__parser *p, const pfaff__token *at, pfaff__value a, pfaff__value b);
/* The same for an equation, in which a vector may be set to a plain 0. */
void pfaff__check_sides(pfaff__parser *p, const pfaff__token *sign, pfaff__value left, pfaff__value right);
/* Applies an operation cell by cell; a number is taken for every cell. For OP_SELECT, `a` is the condition. */
pfaff__value pfaff__cellwise(pfaff__parser *p, pfaff__op op, pfaff__value a, pfaff__value b, pfaff__value c);
pfaff__value pfaff__combine(pfaff__parser *p, const pfaff__token *sign, pfaff__value a, pfaff__value b);
pfaff__value pfaff__value_rate(pfaff__parser *p, pfaff__value v);
pfaff__value pfaff__component(pfaff__parser *p, const pfaff__token *at, pfaff__value v, int64_t index);

/* operators.c */
pfaff__value pfaff__parse_expression(pfaff__parser *p);
/* Stops at a comparison, for the sides of an equation. */
pfaff__value pfaff__parse_side(pfaff__parser *p);

/* expression.c */
pfaff__value pfaff__parse_primary(pfaff__parser *p);
void pfaff__parse_suffixes(pfaff__parser *p, pfaff__value *operand);
/* Skips to the comma, bracket or line end that closes an expression. */
void pfaff__skip_expression(pfaff__parser *p);

/* functions.c */
bool pfaff__is_builtin(const pfaff__token *name);
void pfaff__suggest_builtins(pfaff__suggestion *suggestion);
pfaff__value pfaff__parse_call(pfaff__parser *p, const pfaff__group *in);

/* table.c: reads the argument of a table's call */
pfaff__value pfaff__apply_table(pfaff__parser *p, const pfaff__token *name, const pfaff__symbol *table);

/* statement.c */
void pfaff__parse_statements(pfaff__parser *p);
/* Stops at "end" or at the end of the text. */
void pfaff__parse_block(pfaff__parser *p);
/* Skips from the end of the line that `word` begins, to its "end". Returns the block's first token. */
const pfaff__token *pfaff__skip_block(pfaff__parser *p, const pfaff__token *word);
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
void pfaff__read_clauses(pfaff__parser *p);

/* declarations.c */
/* Reads the names of a function's or a part's arguments, and the closing bracket. */
void pfaff__parse_argument_names(pfaff__parser *p, pfaff__symbol *symbol);
/* A column for each component. */
void pfaff__add_output(pfaff__parser *p, const char *name, pfaff__place place, pfaff__value v);

/* mechanics.c */
/* A guess for a coordinate or a velocity, which counts if the model gives it no other. */
void pfaff__offer_guess(pfaff__parser *p, pfaff__place place, pfaff__node variable, pfaff__node value);
void pfaff__take_guesses(pfaff__parser *p);

/* bodies.c */
/* Returns how many components it has. */
size_t pfaff__parse_point(pfaff__parser *p, unsigned allowed, const char *what, pfaff__value *v,
                          pfaff__node point[3]);
/* Of a body or of the ground, with exact rotations. */
pfaff__solid pfaff__solid_of(pfaff__parser *p, const pfaff__group *body);
/* Reads the arguments of point(b, V). */
pfaff__value pfaff__parse_drawn_point(pfaff__parser *p);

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
/* Returns left minus right. */
pfaff__value pfaff__parse_right_side(pfaff__parser *p, const pfaff__token *sign, pfaff__value left);
void pfaff__parse_clauses(pfaff__parser *p, pfaff_constraint *c);
void pfaff__parse_outline(pfaff__parser *p);
void pfaff__parse_contact(pfaff__parser *p);
void pfaff__parse_event(pfaff__parser *p);
void pfaff__parse_table(pfaff__parser *p);
void pfaff__parse_field(pfaff__parser *p);
void pfaff__parse_draw(pfaff__parser *p);
void pfaff__parse_joint(pfaff__parser *p);
void pfaff__parse_part(pfaff__parser *p);
void pfaff__parse_use(pfaff__parser *p);

/* drive.c */
void pfaff__parse_drive(pfaff__parser *p);
/* The same with any left side, for pfaff_system_prescribe. */
void pfaff__parse_motion(pfaff__parser *p);
void pfaff__set_motors(pfaff__parser *p, pfaff_constraint *c);
/* Once all clauses are known. */
void pfaff__check_servos(pfaff_system *s);

/* fingerprint.c */
void pfaff__mark_statements(pfaff_system *s, const pfaff__token *token);
/* Up to the end of its line. */
void pfaff__mark_formula(pfaff_system *s, const char *word, const pfaff__token *token);
void pfaff__mark_numbers(pfaff_system *s, const double *values, size_t count);
void pfaff__mark_constant(pfaff_system *s, double value);

#endif
