/* Splits the masses and the two-sided rows into parts that only contacts join, such as the bodies of a pile. */
#include "base/forest.h"
#include "system/system.h"

static void join_row(uint32_t *parent, const pfaff__pattern *pattern, size_t row, uint32_t unknown)
{
    for (size_t k = pattern->first.at[row]; k < pattern->first.at[row + 1]; k++)
        pfaff__unite(parent, unknown, pattern->column.at[k]);
}

static size_t reach_of(const pfaff_system *s, size_t row, size_t *seen_by)
{
    const pfaff__islands *islands = &s->islands;
    size_t reach = 0;
    for (size_t k = s->jacobian.first.at[row]; k < s->jacobian.first.at[row + 1]; k++) {
        uint32_t i = islands->of[s->jacobian.column.at[k]];
        reach += seen_by[i] == row + 1 ? 0 : islands->first[i + 1] - islands->first[i];
        seen_by[i] = row + 1;
    }
    return reach;
}

/* Those that are too large to be dense become one, which the sparse solver takes. Returns its root. */
static uint32_t merge_large(pfaff_system *s, uint32_t *parent, uint32_t size)
{
    enum { LARGEST_DENSE = 64 };
    uint32_t *members = PFAFF__NEW(&s->job.scratch, uint32_t, size), root = PFAFF__NONE;
    for (uint32_t i = 0; i < size; i++) {
        if (parent[i] != PFAFF__NONE)
            members[pfaff__root_of(parent, i)]++;
    }
    for (uint32_t i = 0; i < size; i++) {
        if (members[i] > LARGEST_DENSE)
            parent[i] = root = root == PFAFF__NONE ? i : root;
    }
    return root;
}

void pfaff__find_islands(pfaff_system *s)
{
    pfaff__islands *islands = &s->islands;
    uint32_t size = (uint32_t)(s->n + s->m), *parent = PFAFF__NEW(&s->job.scratch, uint32_t, size);
    for (uint32_t i = 0; i < size; i++) {
        parent[i] = i < s->n || pfaff__is_two_sided(s->rows.at[i - s->n].constraint) ? i : PFAFF__NONE;
        if (parent[i] != PFAFF__NONE)
            join_row(parent, i < s->n ? &s->mass : &s->jacobian, i < s->n ? i : i - s->n, i);
    }
    uint32_t large = s->is_sparse ? merge_large(s, parent, size) : PFAFF__NONE;
    uint32_t **arrays[] = {&islands->first, &islands->member, &islands->of, &islands->position};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        *arrays[k] = PFAFF__NEW(&s->heap, uint32_t, size + 1);
    for (uint32_t i = 0; i < size; i++) {
        if (parent[i] == PFAFF__NONE)
            continue;
        islands->of[i] = parent[i] == i ? (uint32_t)islands->count++ : islands->of[pfaff__root_of(parent, i)];
        islands->position[i] = islands->first[islands->of[i] + 1]++;
    }
    islands->large = large == PFAFF__NONE ? SIZE_MAX : islands->of[large];
    islands->offset = PFAFF__NEW(&s->heap, size_t, islands->count + 1);
    for (size_t i = 0; i < islands->count; i++) {
        size_t side = i == islands->large ? 0 : islands->first[i + 1];
        islands->offset[i + 1] = islands->offset[i] + side * side;
        islands->first[i + 1] += islands->first[i];
    }
    size_t *seen_by = PFAFF__NEW(&s->job.scratch, size_t, islands->count);
    for (uint32_t i = 0; i < size; i++) {
        size_t reach = parent[i] == PFAFF__NONE ? reach_of(s, i - s->n, seen_by) : 0;
        islands->widest = reach > islands->widest ? reach : islands->widest;
        if (parent[i] != PFAFF__NONE)
            islands->member[islands->first[islands->of[i]] + islands->position[i]] = i;
    }
}
