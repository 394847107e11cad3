/* The statement that names a vector field, for brackets. */
#include "lang/parser.h"

enum { USES_FIELD = USES(VAR_PARAMETER) | USES(VAR_INPUT) | USES(VAR_POSITION) };

/* "x' = E, y' = E" */
static void parse_components(pfaff__parser *p, pfaff__field *field)
{
    bool *is_given = PFAFF__NEW(&p->system->job.scratch, bool, field->components.count);
    do {
        const pfaff__token *at = p->token;
        pfaff__value left = pfaff__parse_limited(p, USES_STATE, "a field");
        const pfaff__token *sign = pfaff__expect(p, '=', "'='");
        pfaff__value right = pfaff__parse_limited(p, USES_FIELD, "a field");
        pfaff__check_sides(p, sign, left, right);
        for (size_t i = 0; i < pfaff__size(left); i++) {
            pfaff__cell cell = pfaff__cell_of(p->graph, pfaff__cell_at(left, i));
            if (cell.op != OP_VARIABLE || cell.a != VAR_VELOCITY)
                PFAFF__ERROR(p, at, "expected a velocity, as in \"field turn: φ' = 1\"");
            if (is_given[cell.b])
                PFAFF__ERROR(p, at, "this field has its %s' already", p->system->coordinates.at[cell.b].name);
            is_given[cell.b] = true;
            field->components.at[cell.b] = pfaff__cell_at(right, i);
        }
    } while (pfaff__next_item(p));
}

static void parse_vector(pfaff__parser *p, pfaff__field *field)
{
    const pfaff__token *at = p->token;
    pfaff__value v = pfaff__parse_limited(p, USES_FIELD, "a field");
    if (v.shape == VALUE_MATRIX || pfaff__size(v) != field->components.count)
        PFAFF__ERROR(p, at, "a field has a component for each of the %zu coordinates, but this is %s",
                     field->components.count, pfaff__describe(p, v));
    for (size_t i = 0; i < pfaff__size(v); i++)
        field->components.at[i] = pfaff__cell_at(v, i);
}

void pfaff__parse_field(pfaff__parser *p)
{
    pfaff_system *s = p->system;
    const pfaff__token *at = p->token;
    pfaff__label label = pfaff__parse_label(p, "a name, as in 'field roll = [cos(φ), sin(φ), 0]'");
    pfaff__field field = {
        pfaff__spell_kept(p, &label),
        at->place,
        {.at = PFAFF__NEW(p->heap, pfaff__node, s->coordinates.count), .count = s->coordinates.count}};
    if (!pfaff__names_add(p->heap, &p->scope->fields, field.name, s->fields.count))
        PFAFF__ERROR(p, at, "there is a field named '%s' already", field.name);
    if (pfaff__accept(p, ':')) {
        parse_components(p, &field);
    } else {
        pfaff__expect(p, '=', "'=' and a vector, or ':' and velocities");
        parse_vector(p, &field);
    }
    PFAFF__PUSH(p->heap, s->fields, field);
}
