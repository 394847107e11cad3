/* Register allocation for straight code: when none is free, the value needed latest gives way (Belady's rule).
 */
#ifndef PFAFF_CODE_REGISTERS_H
#define PFAFF_CODE_REGISTERS_H

#include "code/tape.h"
#include "code/x86.h"

enum { PFAFF__REGISTERS = 15, PFAFF__SPARE_REGISTER = 15 }; /* the spare serves within one instruction */

typedef struct {
    uint32_t next_use;       /* an instruction, or PFAFF__NONE once the value is dead */
    int8_t in_register;      /* or -1 */
    bool in_memory, spilled; /* a spilled value's slot is handed on when it dies */
    pfaff__x86_operand home;
} pfaff__residence;

typedef struct {
    pfaff__x86 *x;
    pfaff__residence *value; /* by tape slot */
    uint32_t holds[PFAFF__REGISTERS];
    unsigned locked; /* registers that the present instruction reads */
    PFAFF__LIST(uint32_t) free_slots;
    uint32_t next_slot;
} pfaff__registers;

void pfaff__registers_init(pfaff__registers *r, pfaff__x86 *x, const pfaff__tape *tape);
/* Where a value is now; a register is locked until the next pfaff__registers_bind. */
pfaff__x86_operand pfaff__registers_find(pfaff__registers *r, uint32_t value);
/* The same, loaded into a register if it was not in one. */
unsigned pfaff__registers_load(pfaff__registers *r, uint32_t value);
/* A register that holds nothing and is not locked. */
unsigned pfaff__registers_take(pfaff__registers *r);
/* Gives a value a slot in memory, without storing it there. */
uint32_t pfaff__registers_slot(pfaff__registers *r, uint32_t value);
void pfaff__registers_bind(pfaff__registers *r, uint32_t value, unsigned number);
/* Frees what a value holds, if it has no next use. */
void pfaff__registers_retire(pfaff__registers *r, uint32_t value);
/* Ahead of a call: stores every live value. They can still be read from their registers until the forgetting.
 */
void pfaff__registers_save(pfaff__registers *r);
void pfaff__registers_forget(pfaff__registers *r);

#endif
