/* Encodings of the few x86-64 instructions that the native engine uses (Intel SDM, volume 2). */
#ifndef PFAFF_CODE_X86_H
#define PFAFF_CODE_X86_H

#include "base/job.h"
#include <stdbool.h>
#include <stdint.h>

enum { X86_WINDOWS = 9, X86_MISSES = 16 };

typedef struct {
    pfaff__heap *heap;
    unsigned lanes;
    bool has_avx512;
    PFAFF__LIST(uint8_t) bytes;

    /* Long code runs as fast as it can be fetched. There, spare general registers point to the windows of
     * memory in use, which shortens the offsets. A window is named by its base and its number. */
    bool has_windows;
    uint32_t window[X86_WINDOWS], missed[X86_MISSES];
    size_t used_at[X86_WINDOWS], misses;
} pfaff__x86;

/* The four arguments of generated code, kept in registers that calls preserve, and the constants before it. */
typedef enum {
    X86_Y = 3,
    X86_SETTING = 14,
    X86_OUT = 15,
    X86_WORK = 5,
    X86_POOL = 16,
    X86_REGISTER
} pfaff__x86_base;

/* The lanes at base[index], or a vector register. */
typedef struct {
    pfaff__x86_base base;
    uint32_t index;
} pfaff__x86_operand;

/* 0xMPOO: opcode map, W and prefix bits, opcode. Those for one lane are given, and the others follow. */
typedef enum {
    X86_LOAD = 0x1310,
    X86_STORE = 0x1311,
    X86_MOVE = 0x1128,
    X86_SQRT = 0x1351,
    X86_AND = 0x1154,
    X86_XOR = 0x1157,
    X86_ADD = 0x1358,
    X86_MUL = 0x1359,
    X86_SUB = 0x135C,
    X86_MIN = 0x135D,
    X86_DIV = 0x135E,
    X86_MAX = 0x135F,
    X86_FMA_132 = 0x2999, /* to = to * last + first */
    X86_FMA_213 = 0x29A9, /* to = first * to + last */
    X86_FMA_231 = 0x29B9, /* to = first * last + to */
} pfaff__x86_opcode;

enum { X86_MINUS_ADDEND = 2, X86_MINUS_PRODUCT = 4 }; /* added to a fused opcode */
enum { X86_IF_EQUAL, X86_IF_LESS, X86_IF_AT_MOST, X86_IF_UNORDERED, X86_IF_UNEQUAL };
enum { X86_SPARE = 15 }; /* this register serves within one instruction */

static inline pfaff__x86_operand pfaff__xmm(unsigned number)
{
    return (pfaff__x86_operand){X86_REGISTER, number};
}

/* Returns where the code is entered. */
size_t pfaff__x86_begin(pfaff__x86 *x, const double *constants, size_t count);
void pfaff__x86_end(pfaff__x86 *x);
/* `first` is 0 for loads, stores and moves. */
void pfaff__x86_vector(pfaff__x86 *x, unsigned opcode, unsigned to, unsigned first, pfaff__x86_operand last);
/* Compares two values; and then takes one register where that held, and another elsewhere. */
void pfaff__x86_compare(pfaff__x86 *x, unsigned predicate, unsigned first, pfaff__x86_operand last);
void pfaff__x86_choose(pfaff__x86 *x, unsigned to, unsigned then, unsigned otherwise);
/* Calls a function with the addresses of four values in memory, and then a number. */
void pfaff__x86_call(pfaff__x86 *x, uintptr_t function, const pfaff__x86_operand *places, uint32_t number);
/* Loads entries[i], where register `index` holds i as a double. For one lane only. */
void pfaff__x86_load_entry(pfaff__x86 *x, unsigned to, const double *entries, unsigned index);

#endif
