#include "code/routine.h"
#include <string.h>

static size_t count_operations(const pfaff__tape *tape, size_t from, size_t to)
{
    size_t count = 0;
    for (size_t i = from; i < to; i++)
        count += pfaff__arity(tape->code[i].op) > 0;
    return count;
}

/* Returns the values of work that the code uses. */
static size_t compile(pfaff__routine *routine, pfaff__workshop *shop, const pfaff__tape *tape)
{
    pfaff__target target = shop->target;
    routine->moving = pfaff__native_compile(shop->job, tape, target);
    shop->is_refused |= !routine->moving.run;
    routine->operations = routine->moving.operations;
    if (count_operations(tape, 0, tape->fixed) == 0)
        return routine->moving.work;
    target.is_fixed_part = true;
    routine->fixed = pfaff__native_compile(shop->job, tape, target);
    shop->is_refused |= !routine->fixed.run;
    return routine->fixed.work > routine->moving.work ? routine->fixed.work : routine->moving.work;
}

void pfaff__routine_make(pfaff__routine *routine, pfaff__workshop *shop, pfaff__graph *g,
                         const pfaff__layout *layout, const pfaff__node *roots, const uint32_t *places,
                         size_t count)
{
    size_t lanes = shop->target.lanes, work = 0;
    pfaff__tape tape = pfaff__tape_record(g, lanes ? &shop->job->scratch : shop->heap, layout, roots, count);
    *routine = (pfaff__routine){.work_at = shop->work_length};
    if (lanes) {
        tape.place = places;
        work = lanes * compile(routine, shop, &tape);
    } else {
        if (places)
            tape.place = memcpy(PFAFF__NEW(shop->heap, uint32_t, count), places, count * sizeof *places);
        routine->tape = tape;
        routine->operations = count_operations(&tape, tape.fixed, tape.length) + count;
        work = pfaff__tape_work(&tape);
    }
    shop->work_length += (work + 7) / 8 * 8;
}

void pfaff__routine_release(pfaff__routine *routine)
{
    pfaff__native_release(&routine->fixed);
    pfaff__native_release(&routine->moving);
}
