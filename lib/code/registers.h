/* Register allocation for straight code: when none is free, the value needed latest gives way (Belady's rule).
 */
#ifndef PFAFF_CODE_REGISTERS_H
#define PFAFF_CODE_REGISTERS_H

#include "code/program.h"

typedef struct {
    uint32_t next_use;       /* a place in the schedule, or PFAFF__NONE once the value is dead */
    int8_t in_register;      /* or -1 */
    bool in_memory, spilled; /* a spilled value's slot is handed on when it dies */
    uint8_t base;
    uint32_t index;
} pfaff__residence;

typedef struct {
    pfaff__x86 *x;
    pfaff__residence *value; /* by instruction */
    uint32_t holds[32];
    uint32_t usable, vacant, locked; /* sets; the last of those that the present instruction reads */
    PFAFF__LIST(uint32_t) free_slots;
    uint32_t next_slot;
} pfaff__registers;

/* Values are spilled to the work, from `first_slot` on. */
void pfaff__registers_init(pfaff__registers *r, pfaff__x86 *x, const pfaff__program_text *p, size_t first_slot);
/* Where a value is now; a register is locked until the next pfaff__registers_bind. */
pfaff__x86_operand pfaff__registers_find(pfaff__registers *r, uint32_t value);
/* The same, loaded into a register if it was not in one. */
unsigned pfaff__registers_load(pfaff__registers *r, uint32_t value);
/* A register that holds nothing and is not locked. */
unsigned pfaff__registers_take(pfaff__registers *r);
/* Gives a value a slot in memory, without storing it there. */
pfaff__x86_operand pfaff__registers_slot(pfaff__registers *r, uint32_t value);
void pfaff__registers_bind(pfaff__registers *r, uint32_t value, unsigned number);
/* Frees what a value holds, if it has no next use. */
void pfaff__registers_retire(pfaff__registers *r, uint32_t value);
/* Ahead of a call: moves every value to memory. */
void pfaff__registers_save(pfaff__registers *r);

#endif
