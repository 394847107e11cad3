/* Parts of a tape that can run on their own. */
#include "base/sort.h"
#include "code/tape.h"
#include <stdlib.h>

static void take(pfaff__slicer *slicer, uint32_t slot)
{
    uint32_t mark = (uint32_t)slicer->slices->ends.count + 1;
    if (slot < slicer->tape->fixed || slicer->seen[slot] == mark)
        return;
    slicer->seen[slot] = mark;
    PFAFF__PUSH(slicer->heap, slicer->slices->steps, slot);
}

void pfaff__slice_output(pfaff__slicer *slicer, size_t output)
{
    PFAFF__PUSH(slicer->heap, slicer->slices->outputs, (uint32_t)output);
    take(slicer, slicer->tape->output[output]);
}

static int by_size(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

void pfaff__end_slice(pfaff__slicer *slicer)
{
    pfaff__slices *slices = slicer->slices;
    size_t first = slices->ends.count ? slices->ends.at[slices->ends.count - 1].steps : 0;
    for (size_t i = first; i < slices->steps.count; i++) {
        pfaff__cell cell = slicer->tape->code[slices->steps.at[i]];
        for (unsigned k = 0; k < pfaff__arity(cell.op); k++)
            take(slicer, pfaff__operand(cell, k));
    }
    if (slices->steps.count > first)
        pfaff__sort(slicer->heap, slices->steps.at + first, slices->steps.count - first,
                    sizeof *slices->steps.at, by_size);
    PFAFF__PUSH(slicer->heap, slices->ends, (pfaff__slice_end){slices->steps.count, slices->outputs.count});
}
