/* Numbers, vectors and matrices, and the operators on them. */
#include "lang/parser.h"
#include <inttypes.h>

pfaff__value pfaff__array(pfaff__parser *p, pfaff__shape shape, size_t rows, size_t columns,
                          pfaff__node **cells)
{
    pfaff__spend(p, rows * columns);
    *cells = PFAFF__NEW(p->heap, pfaff__node, rows * columns);
    return (pfaff__value){
        .shape = shape, .rows = (uint32_t)rows, .columns = (uint32_t)columns, .cells = *cells};
}

pfaff__value pfaff__vector(pfaff__parser *p, const pfaff__node *components, size_t count)
{
    pfaff__node *cells;
    pfaff__value v = pfaff__array(p, VALUE_VECTOR, count, 1, &cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = components[i];
    return v;
}

pfaff__value pfaff__rotation_value(pfaff__parser *p, const pfaff__rotation *rotation, size_t dimensions)
{
    pfaff__node *cells;
    pfaff__value v = pfaff__array(p, VALUE_MATRIX, dimensions, dimensions, &cells);
    for (size_t i = 0; i < dimensions * dimensions; i++)
        cells[i] = rotation->matrix[i / dimensions * 3 + i % dimensions];
    v.rotation = rotation;
    return v;
}

const char *pfaff__describe(pfaff__parser *p, pfaff__value v)
{
    if (v.shape == VALUE_VECTOR)
        return pfaff__print(p->heap, "a vector of %" PRIu32, v.rows);
    if (v.shape == VALUE_MATRIX)
        return pfaff__print(p->heap, "a %" PRIu32 " by %" PRIu32 " matrix", v.rows, v.columns);
    return v.shape == VALUE_NUMBER ? "a number" : "a condition";
}

unsigned pfaff__value_uses(const pfaff__parser *p, pfaff__value v)
{
    unsigned uses = 0;
    for (size_t i = 0; i < pfaff__size(v); i++)
        uses |= pfaff__uses(p->graph, pfaff__cell_at(v, i));
    return uses;
}

pfaff__node pfaff__as_number(pfaff__parser *p, const pfaff__token *at, pfaff__value v)
{
    if (v.shape != VALUE_NUMBER)
        PFAFF__ERROR(p, at, "expected a number, not %s", pfaff__describe(p, v));
    return v.node;
}

pfaff__node pfaff__as_condition(pfaff__parser *p, const pfaff__token *at, pfaff__value v)
{
    if (v.shape != VALUE_CONDITION)
        PFAFF__ERROR(p, at, "expected a condition such as x < 1, not %s", pfaff__describe(p, v));
    return v.node;
}

void pfaff__same_shape(pfaff__parser *p, const pfaff__token *at, pfaff__value a, pfaff__value b)
{
    if (a.shape != b.shape || a.rows != b.rows || a.columns != b.columns)
        PFAFF__ERROR(p, at, "the two sides do not match: %s and %s", pfaff__describe(p, a),
                     pfaff__describe(p, b));
}

void pfaff__check_sides(pfaff__parser *p, const pfaff__token *sign, pfaff__value left, pfaff__value right)
{
    if (right.cells || right.node != PFAFF__ZERO)
        pfaff__same_shape(p, sign, left, right);
}

pfaff__value pfaff__cellwise(pfaff__parser *p, pfaff__op op, pfaff__value a, pfaff__value b, pfaff__value c)
{
    pfaff__value model = a.cells ? a : b;
    if (!model.cells)
        return pfaff__scalar(pfaff__make(p->graph, op, a.node, b.node, c.node));
    pfaff__node *cells;
    pfaff__value result = pfaff__array(p, model.shape, model.rows, model.columns, &cells);
    for (size_t i = 0; i < pfaff__size(result); i++)
        cells[i] = pfaff__make(p->graph, op, pfaff__cell_at(a, i), pfaff__cell_at(b, i), pfaff__cell_at(c, i));
    return result;
}

static pfaff__value matrix_product(pfaff__parser *p, const pfaff__token *sign, pfaff__value a, pfaff__value b)
{
    if (a.shape == VALUE_VECTOR && b.shape == VALUE_VECTOR)
        PFAFF__ERROR(p, sign, "two vectors have no '*'; write dot(a, b) or cross(a, b)");
    bool as_row = a.shape == VALUE_VECTOR && a.rows == b.rows;
    size_t rows = as_row ? 1 : a.rows, inner = as_row ? a.rows : a.columns;
    if (inner != b.rows)
        PFAFF__ERROR(p, sign, "cannot multiply %s by %s", pfaff__describe(p, a), pfaff__describe(p, b));
    if (a.rotation && b.rotation)
        return pfaff__rotation_value(p, pfaff__rotation_product(p->graph, p->heap, a.rotation, b.rotation),
                                     a.rows);
    pfaff__node *cells;
    pfaff__spend(p, rows * inner * b.columns);
    pfaff__value result = as_row ? pfaff__array(p, VALUE_VECTOR, b.columns, 1, &cells)
                                 : pfaff__array(p, b.shape, rows, b.columns, &cells);
    pfaff__matrix_product(p->graph, a.cells, b.cells, rows, inner, b.columns, cells);
    return pfaff__size(result) == 1 ? pfaff__scalar(cells[0]) : result;
}

/* As in ω × r. */
static bool may_be_crossed(const pfaff__parser *p, pfaff__value turn, pfaff__value arm)
{
    return arm.shape == VALUE_VECTOR && arm.rows == 2 && !turn.cells && !pfaff__is_number(p->graph, turn.node);
}

pfaff__value pfaff__combine(pfaff__parser *p, const pfaff__token *sign, pfaff__value a, pfaff__value b)
{
    pfaff__value none = pfaff__scalar(PFAFF__ZERO);
    if (a.shape == VALUE_CONDITION || b.shape == VALUE_CONDITION)
        PFAFF__ERROR(p, sign, "a condition is not a number; write if(condition, 1, 0)");
    switch (sign->kind) {
    case '*':
        if (sign->is_cross && (may_be_crossed(p, a, b) || may_be_crossed(p, b, a)))
            PFAFF__ERROR(p, sign, "in a plane, this × may be a cross product; write cross(a, b), or else '*'");
        return a.cells && b.cells ? matrix_product(p, sign, a, b) : pfaff__cellwise(p, OP_MUL, a, b, none);
    case '/':
        pfaff__as_number(p, sign + 1, b);
        return pfaff__cellwise(p, OP_DIV, a, b, none);
    case '^':
        if (a.cells)
            PFAFF__ERROR(p, sign, "%s has no powers; for its square, write dot(v, v)", pfaff__describe(p, a));
        return pfaff__scalar(pfaff__pow(p->graph, a.node, pfaff__as_number(p, sign + 1, b)));
    default:
        pfaff__same_shape(p, sign, a, b);
        return pfaff__cellwise(p, sign->kind == '-' ? OP_SUB : OP_ADD, a, b, none);
    }
}

pfaff__value pfaff__value_rate(pfaff__parser *p, pfaff__value v)
{
    if (!v.cells)
        return pfaff__scalar(pfaff__rate(p->graph, v.node));
    pfaff__node *cells;
    pfaff__value rate = pfaff__array(p, v.shape, v.rows, v.columns, &cells);
    for (size_t i = 0; i < pfaff__size(v); i++)
        cells[i] = pfaff__rate(p->graph, v.cells[i]);
    return rate;
}

pfaff__value pfaff__component(pfaff__parser *p, const pfaff__token *at, pfaff__value v, int64_t index)
{
    if (!v.cells || index < 1 || index > v.rows)
        PFAFF__ERROR(p, at, "%s has no component %" PRId64 "%s", pfaff__describe(p, v), index,
                     v.cells && index == 0 ? "; they count from 1" : "");
    if (v.shape == VALUE_VECTOR)
        return pfaff__scalar(v.cells[index - 1]);
    return (pfaff__value){
        .shape = VALUE_VECTOR, .rows = v.columns, .columns = 1, .cells = v.cells + (index - 1) * v.columns};
}
