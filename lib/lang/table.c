/* The `table` statement. */
#include "lang/parser.h"

void pfaff__parse_table(pfaff__parser *p)
{
    PFAFF__ERROR(p, p->token - 1, "this release has no 'table' statement");
}

pfaff__value pfaff__apply_table(pfaff__parser *p, const pfaff__token *name, const pfaff__symbol *table)
{
    (void)table;
    PFAFF__ERROR(p, name, "this release has no tables");
}
