#include "code/x86.h"
#include <string.h>

static void put(pfaff__x86 *x, const void *bytes, size_t count)
{
    if (x->bytes.count + count > x->bytes.room)
        PFAFF__RESERVE(x->heap, x->bytes, x->bytes.count + count + 4096);
    memcpy(x->bytes.at + x->bytes.count, bytes, count);
    x->bytes.count += count;
}

void pfaff__x86_byte(pfaff__x86 *x, unsigned byte)
{
    uint8_t value = (uint8_t)byte;
    put(x, &value, 1);
}

/* Bases point this far into their arrays, so that one signed byte reaches 32 doubles and not 16. */
enum { BIAS = 128 };

void pfaff__x86_begin(pfaff__x86 *x)
{
    static const uint64_t pool[X86_ENTRY / 8] = {
        [X86_SIGN_BIT] = 0x8000000000000000U, [X86_OTHER_BITS] = INT64_MAX, [X86_ONE] = 0x3FF0000000000000U};
    static const uint8_t prologue[] = {
        0xF3, 0x0F, 0x1E, 0xFA,                   /* endbr64 */
        0x53, 0x55, 0x41, 0x56, 0x41, 0x57, 0x50, /* push rbx, rbp, r14, r15, and rax to align the stack */
        0x48, 0x8D, 0x9F, BIAS, 0,    0,    0,    /* lea rbx, [rdi + BIAS] */
        0x4C, 0x8D, 0xBE, BIAS, 0,    0,    0,    /* lea r15, [rsi + BIAS] */
        0x4C, 0x8D, 0xB2, BIAS, 0,    0,    0,    /* lea r14, [rdx + BIAS] */
        0x48, 0x8D, 0xA9, BIAS, 0,    0,    0,    /* lea rbp, [rcx + BIAS] */
    };
    put(x, pool, sizeof pool);
    put(x, prologue, sizeof prologue);
}

void pfaff__x86_end(pfaff__x86 *x)
{
    static const uint8_t epilogue[] = {0x58, 0x41, 0x5F, 0x41, 0x5E, 0x5D, 0x5B, 0xC3};
    put(x, epilogue, sizeof epilogue);
}

static void address(pfaff__x86 *x, unsigned to, pfaff__x86_operand operand, unsigned bytes_after)
{
    unsigned field = (to & 7) << 3;
    int32_t offset = (int32_t)(8 * operand.index) - BIAS;
    if (operand.base == X86_REGISTER) {
        pfaff__x86_byte(x, 0xC0 | field | (operand.index & 7));
    } else if (operand.base == X86_POOL) {
        pfaff__x86_byte(x, field | 5); /* from the end of the instruction */
        offset = (int32_t)(8 * operand.index) - (int32_t)(x->bytes.count + 4 + bytes_after);
        put(x, &offset, 4);
    } else {
        bool near = offset <= INT8_MAX;
        pfaff__x86_byte(x, (near ? 0x40 : 0x80) | field | (operand.base & 7));
        put(x, &offset, near ? 1 : 4);
    }
}

void pfaff__x86_vex(pfaff__x86 *x, unsigned opcode, unsigned to, unsigned first, pfaff__x86_operand last)
{
    unsigned map = opcode >> 12, wide = opcode >> 11 & 1, prefix = opcode >> 8 & 3;
    unsigned low_to = to < 8, tail = (~first & 15) << 3 | prefix;
    unsigned low_last = !((last.base == X86_REGISTER ? last.index : last.base) & 8);
    if (map == 1 && low_last) {
        pfaff__x86_byte(x, 0xC5);
        pfaff__x86_byte(x, low_to << 7 | tail);
    } else {
        pfaff__x86_byte(x, 0xC4);
        pfaff__x86_byte(x, low_to << 7 | 1U << 6 | low_last << 5 | map);
        pfaff__x86_byte(x, wide << 7 | tail);
    }
    pfaff__x86_byte(x, opcode & 0xFF);
    address(x, to, last, opcode == X86_COMPARE || opcode == X86_BLEND);
}

void pfaff__x86_call(pfaff__x86 *x, uintptr_t function)
{
    static const uint8_t load_rax[] = {0x48, 0xB8}, call_rax[] = {0xFF, 0xD0};
    uint64_t target = function;
    put(x, load_rax, sizeof load_rax);
    put(x, &target, sizeof target);
    put(x, call_rax, sizeof call_rax);
}

void pfaff__x86_load_entry(pfaff__x86 *x, unsigned to, const double *entries, unsigned index)
{
    static const uint8_t load_rcx[] = {0x48, 0xB9};
    /* vmovsd to, [rcx + 8 rax] */
    const uint8_t load[] = {0xC5, (uint8_t)((to < 8) << 7 | 0x7B), 0x10, (uint8_t)((to & 7) << 3 | 4), 0xC1};
    uint64_t target = (uintptr_t)entries;
    pfaff__x86_vex(x, X86_TRUNCATE, 0, 0, pfaff__xmm(index)); /* to eax */
    put(x, load_rcx, sizeof load_rcx);
    put(x, &target, sizeof target);
    put(x, load, sizeof load);
}

void pfaff__x86_pass_slots(pfaff__x86 *x, uint32_t first, uint32_t second)
{
    enum { RSI = 6, RDI = 7 };
    static const uint8_t lea[] = {0x48, 0x8D};
    put(x, lea, sizeof lea);
    address(x, RDI, (pfaff__x86_operand){X86_WORK, first}, 0);
    put(x, lea, sizeof lea);
    address(x, RSI, (pfaff__x86_operand){X86_WORK, second}, 0);
}
