/* Encodings of the few x86-64 instructions that the native engine uses (Intel SDM, volume 2). */
#ifndef PFAFF_CODE_X86_H
#define PFAFF_CODE_X86_H

#include "base/job.h"
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    pfaff__heap *heap;
    PFAFF__LIST(uint8_t) bytes;
} pfaff__x86;

/* The four arguments of generated code, kept in registers that calls preserve, and the constants below. */
typedef enum {
    X86_Y = 3,
    X86_SETTING = 14,
    X86_OUT = 15,
    X86_WORK = 5,
    X86_POOL = 16,
    X86_REGISTER
} pfaff__x86_base;
enum { X86_SIGN_BIT = 0, X86_OTHER_BITS = 2, X86_ONE = 4, X86_ZERO = 6 };
enum { X86_ENTRY = 64 }; /* the code follows the constants */

/* The double at base[index], or register xmm`index`. */
typedef struct {
    pfaff__x86_base base;
    uint32_t index;
} pfaff__x86_operand;

/* 0xMPOO: opcode map, W and prefix bits, opcode. */
typedef enum {
    X86_LOAD = 0x1310,
    X86_STORE = 0x1311,
    X86_MOVE = 0x1128,
    X86_TRUNCATE = 0x132C, /* to a general register */
    X86_SQRT = 0x1351,
    X86_AND = 0x1154,
    X86_OR = 0x1156,
    X86_XOR = 0x1157,
    X86_ADD = 0x1358,
    X86_MUL = 0x1359,
    X86_SUB = 0x135C,
    X86_MIN = 0x135D,
    X86_DIV = 0x135E,
    X86_MAX = 0x135F,
    X86_COMPARE = 0x13C2, /* then a byte: the predicate */
    X86_BLEND = 0x314B,   /* then a byte: the mask's register times 16 */
    X86_FMA_213 = 0x29A9, /* to = first * to + last */
    X86_FMA_231 = 0x29B9, /* to = first * last + to */
} pfaff__x86_opcode;

enum { X86_MINUS_ADDEND = 2, X86_MINUS_PRODUCT = 4 }; /* added to a fused opcode */
enum { X86_IF_EQUAL, X86_IF_LESS, X86_IF_AT_MOST, X86_IF_UNORDERED, X86_IF_UNEQUAL };

static inline pfaff__x86_operand pfaff__xmm(unsigned number)
{
    return (pfaff__x86_operand){X86_REGISTER, number};
}

void pfaff__x86_begin(pfaff__x86 *x);
void pfaff__x86_end(pfaff__x86 *x);
void pfaff__x86_byte(pfaff__x86 *x, unsigned byte);
/* `first` is 0 for loads, stores and moves. */
void pfaff__x86_vex(pfaff__x86 *x, unsigned opcode, unsigned to, unsigned first, pfaff__x86_operand last);
void pfaff__x86_call(pfaff__x86 *x, uintptr_t function);
/* Loads entries[i], where register `index` holds i as a double. */
void pfaff__x86_load_entry(pfaff__x86 *x, unsigned to, const double *entries, unsigned index);
/* Passes the addresses of two work slots as the first two pointer arguments. */
void pfaff__x86_pass_slots(pfaff__x86 *x, uint32_t first, uint32_t second);

#endif
