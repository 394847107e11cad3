/* A tape in the operations that the processor has, on its way to machine code. */
#ifndef PFAFF_CODE_PROGRAM_H
#define PFAFF_CODE_PROGRAM_H

#include "code/native.h"
#include "code/x86.h"

typedef enum {
    DO_NOTHING, /* a value that lies in memory from the start */
    DO_ADD,
    DO_SUB,
    DO_MUL,
    DO_DIV,
    DO_MIN, /* these two give their second operand if either is NaN */
    DO_MAX,
    DO_AND, /* these two have a constant for their second operand */
    DO_XOR,
    DO_SQRT,
    DO_FUSED,  /* a b + c, with the signs in `detail` */
    DO_CHOOSE, /* c where the predicate in `detail` holds for a and b, else d */
    DO_ENTRY,  /* OP_ENTRY, of the tape's instruction `index` */
    DO_CALL,   /* the tape's operation in `detail`, by the interpreter */
    DO_STORE
} pfaff__action;

/* Operands are earlier instructions. A store, and a value in memory, have their place in `detail` and `index`.
 */
typedef struct {
    uint8_t action, detail, arity;
    uint32_t index, operand[4];
} pfaff__instruction;

typedef struct {
    pfaff__heap *heap;
    PFAFF__LIST(pfaff__instruction) code;
    PFAFF__LIST(double) constants;
    uint32_t sine_constants; /* the first of their instructions, or 0 */
} pfaff__program_text;

static inline uint32_t pfaff__instruct(pfaff__program_text *p, pfaff__instruction instruction)
{
    PFAFF__PUSH(p->heap, p->code, instruction);
    return (uint32_t)(p->code.count - 1);
}

static inline uint32_t pfaff__constant(pfaff__program_text *p, double value)
{
    PFAFF__PUSH(p->heap, p->constants, value);
    return pfaff__instruct(p,
                           (pfaff__instruction){.detail = X86_POOL, .index = (uint32_t)p->constants.count - 1});
}

static inline uint32_t pfaff__binary(pfaff__program_text *p, pfaff__action action, uint32_t a, uint32_t b)
{
    return pfaff__instruct(p, (pfaff__instruction){.action = (uint8_t)action, .arity = 2, .operand = {a, b}});
}

static inline uint32_t pfaff__fused(pfaff__program_text *p, unsigned signs, uint32_t a, uint32_t b, uint32_t c)
{
    return pfaff__instruct(p, (pfaff__instruction){DO_FUSED, (uint8_t)signs, 3, .operand = {a, b, c}});
}

/* The first instructions of every program. */
enum { CONSTANT_ZERO, CONSTANT_ONE, CONSTANT_MINUS_ONE, CONSTANT_NAN, CONSTANT_SIGN_BIT, CONSTANT_OTHER_BITS };

/* lower.c */
pfaff__program_text pfaff__lower(pfaff__heap *heap, const pfaff__tape *tape, pfaff__target target);
/* sine.c: returns the sine. The cosine is the instruction after it. */
uint32_t pfaff__sine_and_cosine(pfaff__program_text *p, uint32_t angle);
/* schedule.c: lists the instructions that are needed, in the order in which to carry them out. */
pfaff__nodes pfaff__schedule(const pfaff__program_text *p);

#endif
