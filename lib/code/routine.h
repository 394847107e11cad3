/* A tape that is ready to run, as machine code where there is some. Its fixed part has code too, for those that
 * run it often. */
#ifndef PFAFF_CODE_ROUTINE_H
#define PFAFF_CODE_ROUTINE_H

#include "code/native.h"

typedef struct {
    pfaff__tape tape; /* only kept for the interpreter */
    pfaff__native fixed, moving;
    size_t work_at;    /* in doubles, within the block that it is given */
    size_t operations; /* of the moving part */
} pfaff__routine;

/* Makes the routines that share a block of work. */
typedef struct {
    pfaff__job *job;
    pfaff__heap *heap;
    pfaff__target target; /* with no lanes for the interpreter, which then runs one */
    size_t work_length;
    bool is_refused; /* result: the system gave no executable memory */
} pfaff__workshop;

/* `places` are those of the outputs, or NULL. A routine that was begun must be released, even after a throw. */
void pfaff__routine_make(pfaff__routine *routine, pfaff__workshop *shop, pfaff__graph *g,
                         const pfaff__layout *layout, const pfaff__node *roots, const uint32_t *places,
                         size_t count);
void pfaff__routine_release(pfaff__routine *routine);

static inline void pfaff__routine_prepare(const pfaff__routine *r, const double *setting, double *block)
{
    if (r->fixed.run)
        r->fixed.run(setting, block, setting, block + r->work_at);
    else if (!r->moving.run)
        pfaff__tape_prepare(&r->tape, setting, block + r->work_at);
}

static inline void pfaff__routine_run(const pfaff__routine *r, const double *y, double *out,
                                      const double *setting, double *block)
{
    if (r->moving.run)
        r->moving.run(y, out, setting, block + r->work_at);
    else
        pfaff__tape_run(&r->tape, y, out, setting, block + r->work_at);
}

#endif
