#include "code/x86.h"
#include <string.h>

enum { TRUNCATE = 0x132C, COMPARE = 0x13C2, BLEND = 0x314B, BLEND_BY_MASK = 0x2965 };
/* Bases point this far into their arrays, so that one signed byte reaches further. */
enum { BIAS = 128, WINDOW = 32, LONGEST_INSTRUCTION = 16 };

static void make_room(pfaff__x86 *x, size_t count)
{
    if (x->bytes.count + count > x->bytes.room)
        PFAFF__RESERVE(x->heap, x->bytes, x->bytes.count + count + 4096);
}

static void put(pfaff__x86 *x, const void *bytes, size_t count)
{
    make_room(x, count + LONGEST_INSTRUCTION);
    memcpy(x->bytes.at + x->bytes.count, bytes, count);
    x->bytes.count += count;
}

/* There is room for it, since that was made for the whole instruction. */
static void byte(pfaff__x86 *x, unsigned value)
{
    x->bytes.at[x->bytes.count++] = (uint8_t)value;
}

size_t pfaff__x86_begin(pfaff__x86 *x, const double *constants, size_t count)
{
    static const uint8_t prologue[] = {
        0xF3, 0x0F, 0x1E, 0xFA,                   /* endbr64 */
        0x53, 0x55, 0x41, 0x56, 0x41, 0x57, 0x50, /* push rbx, rbp, r14, r15, and rax to align the stack */
        0x48, 0x8D, 0x9F, BIAS, 0,    0,    0,    /* lea rbx, [rdi + BIAS] */
        0x4C, 0x8D, 0xBE, BIAS, 0,    0,    0,    /* lea r15, [rsi + BIAS] */
        0x4C, 0x8D, 0xB2, BIAS, 0,    0,    0,    /* lea r14, [rdx + BIAS] */
        0x48, 0x8D, 0xA9, BIAS, 0,    0,    0,    /* lea rbp, [rcx + BIAS] */
    };
    for (size_t i = 0; i < count * x->lanes || x->bytes.count % 64; i++)
        put(x, &constants[i / x->lanes % count], sizeof *constants);
    size_t entry = x->bytes.count;
    put(x, prologue, sizeof prologue);
    return entry;
}

/* Code that was compiled without AVX is slow while the upper halves of the registers are in use. */
static void clear_upper_halves(pfaff__x86 *x)
{
    static const uint8_t vzeroupper[] = {0xC5, 0xF8, 0x77};
    if (x->lanes > 1)
        put(x, vzeroupper, sizeof vzeroupper);
}

void pfaff__x86_end(pfaff__x86 *x)
{
    static const uint8_t epilogue[] = {0x58, 0x41, 0x5F, 0x41, 0x5E, 0x5D, 0x5B, 0xC3};
    clear_upper_halves(x);
    put(x, epilogue, sizeof epilogue);
}

/* An operand as it is encoded: a register, or an offset from one or from the start of the code. */
typedef struct {
    enum { IN_REGISTER, IN_MEMORY, IN_POOL } kind;
    unsigned number;
    int32_t offset;
} place;

static place plainly(const pfaff__x86 *x, pfaff__x86_operand operand)
{
    int32_t offset = (int32_t)(8 * x->lanes * operand.index);
    return operand.base == X86_REGISTER ? (place){IN_REGISTER, operand.index, 0}
           : operand.base == X86_POOL   ? (place){IN_POOL, 0, offset}
                                        : (place){IN_MEMORY, operand.base, offset - BIAS};
}

/* A short offset counts in steps of 2^scale bytes. */
static void address(pfaff__x86 *x, unsigned to, place at, unsigned scale, unsigned bytes_after)
{
    unsigned field = (to & 7) << 3 | (at.number & 7);
    if (at.kind == IN_REGISTER) {
        byte(x, 0xC0 | field);
        return;
    }
    if (at.kind == IN_MEMORY && at.offset < 128 << scale) {
        byte(x, 0x40 | field);
        byte(x, (unsigned)at.offset >> scale);
        return;
    }
    byte(x, at.kind == IN_POOL ? field | 5 : 0x80 | field);
    if (at.kind == IN_POOL) /* from the end of the instruction */
        at.offset -= (int32_t)(x->bytes.count + 4 + bytes_after);
    memcpy(x->bytes.at + x->bytes.count, &at.offset, 4);
    x->bytes.count += 4;
}

static void load_address(pfaff__x86 *x, unsigned to, place at)
{
    make_room(x, LONGEST_INSTRUCTION);
    byte(x, 0x48 | (to & 8) >> 1 | at.number >> 3);
    byte(x, 0x8D);
    address(x, to, at, 0, 0);
}

/* A window that is needed only once is not worth a register. */
static bool was_missed(pfaff__x86 *x, uint32_t name)
{
    bool found = false;
    for (size_t k = 0; k < X86_MISSES; k++)
        found |= x->missed[k] == name;
    x->missed[x->misses++ % X86_MISSES] = name;
    return found;
}

static place place_of(pfaff__x86 *x, pfaff__x86_operand operand)
{
    static const unsigned registers[X86_WINDOWS] = {0, 1, 2, 6, 7, 8, 9, 10, 11};
    place at = plainly(x, operand);
    if (!x->has_windows || at.kind == IN_REGISTER || (at.kind == IN_MEMORY && at.offset < BIAS))
        return at;
    uint32_t name = operand.index / WINDOW << 5 | operand.base;
    int32_t within = (int32_t)(8 * (operand.index % WINDOW)) - BIAS;
    size_t k = 0;
    while (k < X86_WINDOWS && x->window[k] != name)
        k++;
    if (k == X86_WINDOWS) {
        if (!was_missed(x, name))
            return at;
        for (size_t other = k = 0; other < X86_WINDOWS; other++)
            k = x->used_at[other] < x->used_at[k] ? other : k;
        x->window[k] = name;
        load_address(x, registers[k], (place){at.kind, at.number, at.offset - within});
    }
    x->used_at[k] = x->bytes.count;
    return (place){IN_MEMORY, registers[k], within};
}

static unsigned widened(const pfaff__x86 *x, unsigned opcode)
{
    if (x->lanes == 1)
        return opcode;
    return opcode >> 12 == 1                              ? opcode & ~0x200U
           : opcode >> 12 == 2 && opcode != BLEND_BY_MASK ? opcode - 1
                                                          : opcode;
}

static void vex(pfaff__x86 *x, unsigned opcode, unsigned to, unsigned first, place last)
{
    unsigned code = widened(x, opcode), map = code >> 12, low_last = !(last.number & 8);
    unsigned tail = (~first & 15) << 3 | (x->lanes == 4) << 2 | (code >> 8 & 3);
    make_room(x, LONGEST_INSTRUCTION);
    if (map == 1 && low_last) {
        byte(x, 0xC5);
        byte(x, (to < 8) << 7 | tail);
    } else {
        byte(x, 0xC4);
        byte(x, (to < 8) << 7 | 1U << 6 | low_last << 5 | map);
        byte(x, (code >> 11 & 1) << 7 | tail);
    }
    byte(x, code);
    address(x, to, last, 0, opcode == COMPARE || opcode == BLEND);
}

/* The only mask register in use is k1. */
static void evex(pfaff__x86 *x, unsigned opcode, unsigned to, unsigned first, place last)
{
    unsigned code = widened(x, opcode), other = last.number, length = x->lanes / 4;
    make_room(x, LONGEST_INSTRUCTION);
    byte(x, 0x62);
    byte(x, (~to & 8) << 4 | (~other & 16) << 2 | (~other & 8) << 2 | (~to & 16) | code >> 12);
    byte(x, 0x84 | (~first & 15) << 3 | (code >> 8 & 3));
    byte(x, length << 5 | (~first & 16) >> 1 | (opcode == BLEND_BY_MASK));
    byte(x, code);
    address(x, to, last, length ? 4 + length : 3, opcode == COMPARE);
}

void pfaff__x86_vector(pfaff__x86 *x, unsigned opcode, unsigned to, unsigned first, pfaff__x86_operand last)
{
    place at = place_of(x, last);
    bool is_shorter = at.kind == IN_MEMORY && at.offset >= 128 && at.offset < 1024 * (int32_t)x->lanes;
    bool is_needed = x->lanes == 8 || (to | first | at.number) & 16;
    (x->has_avx512 && (is_needed || is_shorter) ? evex : vex)(x, opcode, to, first, at);
}

void pfaff__x86_compare(pfaff__x86 *x, unsigned predicate, unsigned first, pfaff__x86_operand last)
{
    (x->has_avx512 ? evex : vex)(x, COMPARE, x->has_avx512 ? 1 : X86_SPARE, first, place_of(x, last));
    byte(x, predicate);
}

void pfaff__x86_choose(pfaff__x86 *x, unsigned to, unsigned then, unsigned otherwise)
{
    (x->has_avx512 ? evex : vex)(x, x->has_avx512 ? BLEND_BY_MASK : BLEND, to, otherwise,
                                 plainly(x, pfaff__xmm(then)));
    if (!x->has_avx512)
        byte(x, X86_SPARE << 4);
}

static void put_with_value(pfaff__x86 *x, unsigned first, unsigned second, uint64_t value, size_t size)
{
    put(x, (const uint8_t[]){(uint8_t)first, (uint8_t)second}, 2);
    put(x, &value, size);
}

void pfaff__x86_call(pfaff__x86 *x, uintptr_t function, const pfaff__x86_operand *places, uint32_t number)
{
    static const unsigned arguments[] = {7, 6, 2, 1}; /* rdi, rsi, rdx, rcx */
    for (size_t k = 0; k < 4; k++)
        load_address(x, arguments[k], plainly(x, places[k]));
    memset(x->window, 0, sizeof x->window);
    put_with_value(x, 0x41, 0xB8, number, 4); /* mov r8d */
    clear_upper_halves(x);
    put_with_value(x, 0x48, 0xB8, function, 8); /* mov rax */
    put_with_value(x, 0xFF, 0xD0, 0, 0);        /* call rax */
}

void pfaff__x86_load_entry(pfaff__x86 *x, unsigned to, const double *entries, unsigned index)
{
    static const uint8_t load[] = {0xC5, 0x7B, 0x10, 0x3C, 0xC1}; /* vmovsd xmm15, [rcx + 8 rax] */
    pfaff__x86_vector(x, TRUNCATE, 0, 0, pfaff__xmm(index));      /* to eax or rax */
    put_with_value(x, 0x48, 0xB9, (uintptr_t)entries, 8);         /* mov rcx */
    put(x, load, sizeof load);
    x->window[0] = x->window[1] = 0;
    pfaff__x86_vector(x, X86_MOVE, to, 0, pfaff__xmm(X86_SPARE));
}
