#include "system/range.h"
#include "expr/spline.h"

/* Follows a NaN to where it was made, through the branches that were taken. */
static pfaff__cell source_of(const pfaff__tape *tape, const double *work, uint32_t slot)
{
    for (;;) {
        pfaff__cell cell = tape->code[slot];
        if (pfaff__arity(cell.op) == 0)
            return cell;
        if (cell.op == OP_SELECT)
            slot = work[cell.a] != 0 ? cell.b : cell.c;
        else if (cell.op == OP_ENTRY)
            slot = tape->code[cell.a].a;
        else if (isnan(work[cell.a]) || isnan(work[cell.b]) || isnan(work[cell.c]))
            slot = isnan(work[cell.a]) ? cell.a : isnan(work[cell.b]) ? cell.b : cell.c;
        else
            return cell;
    }
}

bool pfaff__blame_table(pfaff__equations *e, pfaff__program program, size_t result, const double *y)
{
    const pfaff__tape *tape = &e->system->tape[program];
    double *work = e->work[program];
    if (tape->has_tables && y)
        pfaff__tape_run(tape, y, e->results[program], e->setting, work);
    for (size_t i = 0; i < tape->outputs && tape->has_tables; i++) {
        if ((result != PFAFF__NONE && i != result) || !isnan(work[tape->output[i]]))
            continue;
        pfaff__cell source = source_of(tape, work, tape->output[i]);
        if (source.op != OP_FENCE)
            continue;
        const pfaff__spline *spline = pfaff__spline_of(work[source.b]);
        pfaff__fail(e->message, PFAFF_E_NONFINITE, "table ");
        pfaff__append_origin(e->message, spline->name, spline->place);
        pfaff__append(e->message, " is used at %s, outside its range from %s to %s, at t = %s",
                      pfaff__show(work[source.c]).text, pfaff__show(spline->first).text,
                      pfaff__show(spline->last).text, pfaff__when(e).text);
        return true;
    }
    return false;
}
