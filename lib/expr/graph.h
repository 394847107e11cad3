/* One hash-consed graph of scalar expressions. A node's operands always have smaller numbers than it has. */
#ifndef PFAFF_EXPR_GRAPH_H
#define PFAFF_EXPR_GRAPH_H

#include "base/job.h"
#include <stdbool.h>
#include <stdint.h>

typedef uint32_t pfaff__node;
typedef PFAFF__LIST(pfaff__node) pfaff__nodes;

#define PFAFF__ZERO ((pfaff__node)0)
#define PFAFF__ONE ((pfaff__node)1)
#define PFAFF__NONE UINT32_MAX

typedef enum {
    /* leaves */
    OP_NUMBER,
    OP_VARIABLE, /* a: its kind, b: its index */
    OP_RATE,     /* the time derivative of leaf a, which only the finished system can tell */
    OP_TABLE,    /* a spline: see spline.h */
    /* one operand */
    OP_NEG,
    OP_ABS,
    OP_SIGN,
    OP_SQRT,
    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_SINH,
    OP_COSH,
    OP_TANH,
    OP_EXP,
    OP_LOG,
    /* two; min and max give NaN if either is, and a comparison gives 0 or 1 */
    OP_ADD,
    OP_SUB,
    OP_MUL,
    OP_DIV,
    OP_MIN,
    OP_MAX,
    OP_LESS,
    OP_AT_MOST,
    OP_POW,
    OP_ATAN2,
    /* three: b where a is not 0, else c */
    OP_SELECT,
    /* three, of which b is a table */
    OP_FENCE,  /* 0 where a is not 0, else NaN; c is the argument to blame */
    OP_SPLINE, /* its derivative of order c at a. A tape has a polynomial on the next three instead. */
    OP_SHIFT,  /* the whole periods in a */
    OP_PIECE,  /* where the piece for a begins among its doubles */
    OP_ENTRY,  /* its double a + c */
    OP_COUNT
} pfaff__op;

typedef enum {
    VAR_POSITION,
    VAR_VELOCITY,
    VAR_STATE,
    VAR_TIME,
    VAR_CONTROL, /* the integrator's own: gains and step */
    VAR_SIDE,    /* of a kink or an event: the sign that its function had, which is held through a step */
    VAR_PARAMETER,
    VAR_INPUT,
    VAR_SIGNAL, /* from a callback */
    VAR_ACCELERATION,
    VAR_MULTIPLIER,
    VAR_ENERGY, /* stands in for Jacobi's energy until the Lagrangian is complete */
    VAR_GRIP,   /* stands in for a constraint's grip until its limit is read */
    VAR_DRAWN,  /* only in a drawing: what runs along a curve, and then each output */
    VAR_KINDS
} pfaff__kind;

/* Sets of the kinds of leaf that a node depends on. */
#define USES(kind) (1U << (kind))
#define USES_RATE USES(VAR_KINDS)
#define USES_ANY (2 * USES_RATE - 1)
#define USES_MOTION (USES_ANY & ~USES(VAR_PARAMETER))
#define USES_COORDINATES (USES(VAR_POSITION) | USES(VAR_VELOCITY))
#define USES_SOLUTION (USES(VAR_ACCELERATION) | USES(VAR_MULTIPLIER))

typedef struct {
    uint16_t op, uses;
    pfaff__node a;
    union {
        struct {
            pfaff__node b, c;
        };
        double value;
    };
} pfaff__cell;

/* From nodes to nodes, with PFAFF__NONE where nothing is stored. */
typedef struct {
    pfaff__node *at;
    size_t room;
} pfaff__map;

typedef struct {
    pfaff__heap *heap;
    PFAFF__LIST(pfaff__cell) cells;
    pfaff__node *table; /* open addressing */
    size_t table_room;

    /* Scratch and memory of the passes; each is meaningless to the others. */
    pfaff__map visited, rate[2], adjoint, guard;
    pfaff__node visit;
    pfaff__nodes stack, order;
    size_t walked; /* nodes, in all the passes so far */
} pfaff__graph;

static inline unsigned pfaff__arity(unsigned op)
{
    return (unsigned)(op >= OP_NEG) + (unsigned)(op >= OP_ADD) + (unsigned)(op >= OP_SELECT);
}

/* True for the leaves that carry their value. */
static inline bool pfaff__is_literal(unsigned op)
{
    return op == OP_NUMBER || op == OP_TABLE;
}

static inline pfaff__node pfaff__operand(pfaff__cell cell, unsigned which)
{
    return which == 0 ? cell.a : which == 1 ? cell.b : cell.c;
}

static inline pfaff__cell pfaff__cell_of(const pfaff__graph *g, pfaff__node node)
{
    return g->cells.at[node];
}

static inline unsigned pfaff__uses(const pfaff__graph *g, pfaff__node node)
{
    return g->cells.at[node].uses;
}

/* True if the node holds still through a run. */
static inline bool pfaff__is_fixed(const pfaff__graph *g, pfaff__node node)
{
    return !(pfaff__uses(g, node) & USES_MOTION);
}

static inline bool pfaff__all_fixed(const pfaff__graph *g, const pfaff__node *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!pfaff__is_fixed(g, nodes[i]))
            return false;
    }
    return true;
}

static inline bool pfaff__is_number(const pfaff__graph *g, pfaff__node node)
{
    return g->cells.at[node].op == OP_NUMBER;
}

static inline pfaff__node pfaff__map_get(const pfaff__map *map, pfaff__node node)
{
    return node < map->room ? map->at[node] : PFAFF__NONE;
}

/* graph.c */
void pfaff__graph_init(pfaff__graph *g, pfaff__heap *heap);
void pfaff__graph_copy(pfaff__graph *g, pfaff__heap *heap, const pfaff__graph *original);
/* Gives back the scratch of the passes. */
void pfaff__graph_trim(pfaff__graph *g);
pfaff__node pfaff__number(pfaff__graph *g, double value);
pfaff__node pfaff__variable(pfaff__graph *g, pfaff__kind kind, size_t index);
struct pfaff__spline;
pfaff__node pfaff__table(pfaff__graph *g, const struct pfaff__spline *spline);
/* The node exactly as given, with no simplification. Unused operands are zero. */
pfaff__node pfaff__intern(pfaff__graph *g, pfaff__op op, pfaff__node a, pfaff__node b, pfaff__node c);
void pfaff__map_set(pfaff__graph *g, pfaff__map *map, pfaff__node node, pfaff__node image);
void pfaff__map_clear(pfaff__graph *g, pfaff__map *map);

/* algebra.c: constructors that simplify, in a bounded number of steps each */
pfaff__node pfaff__make(pfaff__graph *g, pfaff__op op, pfaff__node a, pfaff__node b, pfaff__node c);
pfaff__node pfaff__call(pfaff__graph *g, pfaff__op op, pfaff__node a);
pfaff__node pfaff__neg(pfaff__graph *g, pfaff__node a);
pfaff__node pfaff__add(pfaff__graph *g, pfaff__node a, pfaff__node b);
pfaff__node pfaff__sub(pfaff__graph *g, pfaff__node a, pfaff__node b);
pfaff__node pfaff__mul(pfaff__graph *g, pfaff__node a, pfaff__node b);
pfaff__node pfaff__div(pfaff__graph *g, pfaff__node a, pfaff__node b);
pfaff__node pfaff__pow(pfaff__graph *g, pfaff__node a, pfaff__node b);
pfaff__node pfaff__scale(pfaff__graph *g, double factor, pfaff__node a);
pfaff__node pfaff__select(pfaff__graph *g, pfaff__node condition, pfaff__node a, pfaff__node b);
/* Choosing between a and b themselves takes one instruction, unlike a minimum that keeps a NaN. */
pfaff__node pfaff__if_less(pfaff__graph *g, pfaff__node a, pfaff__node b, pfaff__node then,
                           pfaff__node otherwise);
pfaff__node pfaff__dot(pfaff__graph *g, const pfaff__node *a, const pfaff__node *b, size_t count);

/* walk.c */
/* Lists, operands first, the nodes below the roots that depend on `uses` (all, if it is 0) and are not in
 * `known`, which may be NULL. */
void pfaff__walk(pfaff__graph *g, const pfaff__node *roots, size_t count, unsigned uses,
                 const pfaff__map *known, pfaff__nodes *order);

/* Replaces leaves of the kinds in `uses`. Images are remembered from one root to the next. */
typedef struct {
    unsigned uses;
    pfaff__node (*leaf)(void *user, pfaff__node leaf);
    void *user;
    pfaff__map images;
    pfaff__nodes order;
} pfaff__rewriter;

pfaff__node pfaff__rewrite(pfaff__graph *g, pfaff__rewriter *rewriter, pfaff__node root);
void pfaff__rewriter_release(pfaff__graph *g, pfaff__rewriter *rewriter);
/* Some leaf below the root of a kind in `uses`, of which there must be one. */
pfaff__node pfaff__find_leaf(const pfaff__graph *g, pfaff__node root, unsigned uses);

#endif
