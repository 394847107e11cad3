/* A compiler's time grows faster than the length of a function, and so does the stack. So a tape is cut into
 * short functions, and what passes between them goes through x. A very long tape becomes a constant list of
 * instructions and a loop, which compiles at once. */
#include "code/source.h"
#include "base/number.h"
#include "expr/spline.h"
#include <stdio.h>

enum { PART = 160, LONGEST_CODE = 12000, OP_COPY = OP_COUNT };

_Static_assert(OP_COPY < 64, "a set of operations is one word");

/* As pfaff__compute, with #0, #1 and #2 for the operands. */
/* clang-format off */
static const char *const forms[OP_COPY + 1] = {
    [OP_NEG] = "-#0", [OP_ABS] = "fabs(#0)", [OP_SIGN] = "sign(#0)", [OP_SQRT] = "sqrt(#0)",
    [OP_SIN] = "sin(#0)", [OP_COS] = "cos(#0)", [OP_TAN] = "tan(#0)",
    [OP_ASIN] = "asin(#0)", [OP_ACOS] = "acos(#0)", [OP_ATAN] = "atan(#0)",
    [OP_SINH] = "sinh(#0)", [OP_COSH] = "cosh(#0)", [OP_TANH] = "tanh(#0)",
    [OP_EXP] = "exp(#0)", [OP_LOG] = "log(#0)",
    [OP_ADD] = "#0 + #1", [OP_SUB] = "#0 - #1", [OP_MUL] = "#0 * #1", [OP_DIV] = "#0 / #1",
    [OP_MIN] = "least(#0, #1)", [OP_MAX] = "most(#0, #1)", [OP_LESS] = "#0 < #1", [OP_AT_MOST] = "#0 <= #1",
    [OP_POW] = "pow(#0, #1)", [OP_ATAN2] = "atan2(#0 + 0.0, #1 + 0.0)",
    [OP_SELECT] = "#0 != 0 ? #1 : #2", [OP_FENCE] = "#0 != 0 ? 0.0 : (double)NAN",
    [OP_SHIFT] = "periods(#0, pieces + (long)#1)", [OP_PIECE] = "piece(#0, pieces + (long)#1)",
    [OP_ENTRY] = "pieces[(long)#0 + (long)#1 + (long)#2]", [OP_COPY] = "#0",
};
/* clang-format on */

/* A table is its count, first, last, slack and period, and then its pieces. */
enum { TABLE_HEAD = 5 };
_Static_assert(PFAFF__PIECE_LENGTH == 7, "the helper that finds a piece has their length written in");

static const char periods[] = "static double periods(double a, const double *table)\n"
                              "{\n"
                              "    return table[4] * floor((a - table[1]) / table[4]);\n"
                              "}\n\n";

static const char piece[] =
    "/* After those of the range come one piece for below it, one for above, and one of NaNs. */\n"
    "static double piece(double a, const double *table)\n"
    "{\n"
    "    long low = 0, count = (long)table[0];\n"
    "    if (!(a >= table[1] - table[3] && a <= table[2] + table[3]))\n"
    "        return (double)(5 + 7 * (count + (isnan(a) ? 2 : a > table[1])));\n"
    "    while (count > 1) {\n"
    "        const long half = count / 2;\n"
    "        low += table[5 + 7 * (low + half)] <= a ? half : 0;\n"
    "        count -= half;\n"
    "    }\n"
    "    return (double)(5 + 7 * low);\n"
    "}\n\n";

static const char *const helpers[OP_COPY + 1] = {
    [OP_SIGN] = "static double sign(double a)\n{\n    return a > 0 ? 1.0 : a < 0 ? -1.0 : a;\n}\n\n",
    [OP_MIN] = "static double least(double a, double b)\n{\n    return a < b || isnan(a) ? a : b;\n}\n\n",
    [OP_MAX] = "static double most(double a, double b)\n{\n    return a > b || isnan(a) ? a : b;\n}\n\n",
    [OP_SHIFT] = periods,
    [OP_PIECE] = piece,
};

void pfaff__script_add(pfaff__script *script, const char *format, ...)
{
    for (size_t needed = 128;;) {
        PFAFF__RESERVE(script->heap, script->letters, script->letters.count + needed);
        size_t room = script->letters.room - script->letters.count;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(script->letters.at + script->letters.count, room, format, arguments);
        va_end(arguments);
        if (length < 0)
            pfaff__throw(script->heap->job, PFAFF_E_LIMIT, "a piece of the source is too long to write");
        if ((needed = (size_t)length + 1) <= room) {
            script->letters.count += (size_t)length;
            return;
        }
    }
}

/* A constant of type double that reads back exactly. */
static void write_number(pfaff__script *script, double value)
{
    pfaff__numeral numeral = pfaff__show_exact(value);
    if (isfinite(value))
        pfaff__script_add(script, "%s%s", numeral.text, strpbrk(numeral.text, ".e") ? "" : ".0");
    else
        pfaff__script_add(script, "%s(double)%s", value < 0 ? "-" : "", isnan(value) ? "NAN" : "INFINITY");
}

void pfaff__script_numbers(pfaff__script *script, const double *values, size_t count)
{
    pfaff__script_add(script, count ? "{" : "{0");
    for (size_t i = 0; i < count; i++) {
        pfaff__script_add(script, "%s%s", i ? "," : "", i % 4 ? " " : "\n    ");
        write_number(script, values[i]);
    }
    pfaff__script_add(script, "};\n");
}

/* One of the tape's instructions, or the copying of an output. */
typedef struct {
    pfaff__cell cell;
    uint32_t place;     /* in x, or PFAFF__NONE */
    uint32_t turn;      /* among the statements */
    uint32_t last_turn; /* of those that use it */
    uint32_t output, next_output;
    bool is_needed, is_borrowed;
} instruction;

typedef struct {
    pfaff__translation *t;
    pfaff__script *out;
    instruction *code;
    PFAFF__LIST(uint32_t) turns;
    size_t fixed_turns;
    bool is_list;
} writer;

static unsigned operand_count(pfaff__cell cell)
{
    return cell.op == OP_COPY || cell.op == OP_FENCE ? 1 : pfaff__arity(cell.op);
}

static instruction *operand_of(const writer *w, const instruction *user, unsigned which)
{
    return &w->code[pfaff__operand(user->cell, which)];
}

static double place_table(pfaff__translation *t, const pfaff__spline *s)
{
    for (size_t i = 0; i < t->tables.count; i++) {
        if (t->tables.at[i].spline == s)
            return (double)t->tables.at[i].at;
    }
    size_t at = t->pieces.count, length = (s->count + 3) * PFAFF__PIECE_LENGTH;
    const double head[TABLE_HEAD] = {(double)s->count, s->first, s->last, s->slack, s->period};
    PFAFF__PUSH(t->functions.heap, t->tables, (pfaff__placed_table){s, at});
    PFAFF__RESERVE(t->functions.heap, t->pieces, t->pieces.count = at + TABLE_HEAD + length);
    memcpy(t->pieces.at + at, head, sizeof head);
    memcpy(t->pieces.at + at + TABLE_HEAD, s->piece, length * sizeof(double));
    return (double)at;
}

/* A compiler warns of what is never read, such as the argument that a fence would blame. */
static void find_needed(writer *w, const pfaff__tape *tape)
{
    for (size_t k = tape->outputs; k-- > 0;) {
        instruction *source = &w->code[tape->output[k]];
        w->code[tape->length + k] = (instruction){.cell = {.op = OP_COPY, .a = tape->output[k]},
                                                  .place = (uint32_t)(w->t->results + k),
                                                  .next_output = source->output};
        source->output = (uint32_t)(tape->length + k);
        source->is_needed = true;
    }
    for (size_t i = tape->length; i-- > 0;) {
        instruction *own = &w->code[i];
        own->cell = tape->code[i];
        own->place = own->cell.op == OP_VARIABLE ? own->cell.b : PFAFF__NONE;
        if (own->is_needed && own->cell.op == OP_TABLE)
            own->cell =
                (pfaff__cell){.op = OP_NUMBER, .value = place_table(w->t, pfaff__spline_of(own->cell.value))};
        for (unsigned k = 0; k < operand_count(own->cell) && own->is_needed; k++)
            operand_of(w, own, k)->is_needed = true;
    }
}

static void give_turn(writer *w, size_t index)
{
    instruction *own = &w->code[index];
    if (own->cell.op == OP_VARIABLE || (own->cell.op == OP_NUMBER && !w->is_list))
        return;
    own->turn = (uint32_t)w->turns.count;
    for (unsigned k = 0; k < operand_count(own->cell); k++)
        operand_of(w, own, k)->last_turn = own->turn;
    *(w->is_list ? &w->t->listed : &w->t->written) |= UINT64_C(1) << own->cell.op;
    PFAFF__PUSH(w->out->heap, w->turns, (uint32_t)index);
}

/* An output is copied as soon as it is known, but never by the fixed part, since all tapes share its place. */
static void order_turns(writer *w, const pfaff__tape *tape)
{
    for (size_t i = 0; i < tape->fixed; i++) {
        if (w->code[i].is_needed)
            give_turn(w, i);
    }
    w->fixed_turns = w->turns.count;
    for (size_t i = 0; i < tape->length; i++) {
        if (i >= tape->fixed && w->code[i].is_needed)
            give_turn(w, i);
        for (uint32_t copy = w->code[i].output; copy; copy = w->code[copy].next_output)
            give_turn(w, copy);
    }
}

/* Finds a place for a result that is used from `end` on, and takes back those of operands that are spent. */
static void find_place(writer *w, instruction *own, size_t end)
{
    pfaff__translation *t = w->t;
    for (unsigned k = 0; k < operand_count(own->cell); k++) {
        instruction *operand = operand_of(w, own, k);
        if (operand->is_borrowed && operand->last_turn == own->turn) {
            PFAFF__PUSH(w->out->heap, t->vacant, operand->place);
            operand->is_borrowed = false;
        }
    }
    if (own->cell.op == OP_COPY || own->last_turn < end)
        return;
    own->is_borrowed = own->turn >= w->fixed_turns || own->last_turn < w->fixed_turns;
    own->place = own->is_borrowed && t->vacant.count ? t->vacant.at[--t->vacant.count] : (uint32_t)t->length++;
}

static void write_operand(writer *w, const instruction *operand)
{
    if (operand->place != PFAFF__NONE) {
        pfaff__script_add(w->out, "x[%u]", operand->place);
    } else if (operand->cell.op == OP_NUMBER) {
        pfaff__script_add(w->out, "%s", operand->cell.value < 0 ? "(" : "");
        write_number(w->out, operand->cell.value);
        pfaff__script_add(w->out, "%s", operand->cell.value < 0 ? ")" : "");
    } else {
        pfaff__script_add(w->out, "e%u", operand->turn);
    }
}

static const char *form_of(const pfaff__script *out, unsigned op)
{
    const char *form = forms[op];
    if (!form)
        pfaff__throw(out->heap->job, PFAFF_E_MODEL, "the equations have an operation that C cannot express");
    return form;
}

/* Writes a form up to its next operand, and returns which that is; or -1 at its end. */
static int write_form(pfaff__script *out, const char **form)
{
    size_t plain = strcspn(*form, "#");
    pfaff__script_add(out, "%.*s", (int)plain, *form);
    if (!(*form)[plain])
        return -1;
    *form += plain + 2;
    return (*form)[-1] - '0';
}

static void write_part(writer *w, size_t from, size_t to)
{
    pfaff__script_add(w->out, "(double *x)\n{\n%s", from == to ? "    (void)x;\n" : "");
    for (size_t turn = from; turn < to; turn++) {
        instruction *own = &w->code[w->turns.at[turn]];
        find_place(w, own, to);
        pfaff__script_add(w->out, own->place == PFAFF__NONE ? "    const double " : "    ");
        write_operand(w, own);
        pfaff__script_add(w->out, " = ");
        const char *form = form_of(w->out, own->cell.op);
        for (int which; (which = write_form(w->out, &form)) >= 0;)
            write_operand(w, operand_of(w, own, (unsigned)which));
        pfaff__script_add(w->out, ";\n");
    }
    pfaff__script_add(w->out, "}\n\n");
    w->t->locals = to - from > w->t->locals ? to - from : w->t->locals;
}

static void write_code(writer *w, const char *name, size_t from, size_t to)
{
    size_t parts = to - from > PART ? (to - from + PART - 1) / PART : 0;
    for (size_t k = 0; k < parts; k++) {
        pfaff__script_add(w->out, "static APART void %s_%zu", name, k + 1);
        write_part(w, from + k * PART, k + 1 < parts ? from + (k + 1) * PART : to);
    }
    pfaff__script_add(w->out, "static APART void %s", name);
    if (parts == 0) {
        write_part(w, from, to);
        return;
    }
    pfaff__script_add(w->out, "(double *x)\n{\n");
    for (size_t k = 0; k < parts; k++)
        pfaff__script_add(w->out, "    %s_%zu(x);\n", name, k + 1);
    pfaff__script_add(w->out, "}\n\n");
}

static void write_list(writer *w, const char *name, size_t from, size_t to)
{
    pfaff__script_add(w->out, "static const place %s_list[][5] = {", name);
    for (size_t turn = from; turn < to; turn++) {
        instruction *own = &w->code[w->turns.at[turn]];
        size_t at[3] = {0};
        for (unsigned k = 0; k < operand_count(own->cell); k++)
            at[k] = operand_of(w, own, k)->place;
        if (own->cell.op == OP_NUMBER) {
            at[0] = w->t->numbers.count;
            PFAFF__PUSH(w->out->heap, w->t->numbers, own->cell.value);
        }
        find_place(w, own, 0);
        pfaff__script_add(w->out, "%s{%u,%u,%zu,%zu,%zu},", (turn - from) % 4 ? " " : "\n    ", own->cell.op,
                          own->place, at[0], at[1], at[2]);
    }
    pfaff__script_add(w->out, "\n};\n\nstatic void %s(double *x)\n{\n    interpret(x, %s_list, %zu);\n}\n\n",
                      name, name, to - from);
}

static void write_function(writer *w, const char *name, size_t from, size_t to)
{
    (w->is_list && from < to ? write_list : write_code)(w, name, from, to);
}

void pfaff__translate(pfaff__translation *t, const pfaff__tape *tape, const char *name)
{
    pfaff__heap *heap = t->functions.heap;
    size_t count = tape->length + tape->outputs;
    writer w = {.t = t, .out = &t->functions, .is_list = count > LONGEST_CODE};
    w.code = memset(pfaff__take_raw(heap, count, sizeof *w.code), 0, count * sizeof *w.code);
    find_needed(&w, tape);
    order_turns(&w, tape);
    write_function(&w, pfaff__print(heap, "%s_fixed", name), 0, w.fixed_turns);
    write_function(&w, name, w.fixed_turns, w.turns.count);
    pfaff__give_back(heap, w.turns.at);
    pfaff__give_back(heap, w.code);
}

static void write_interpreter(const pfaff__translation *t, pfaff__script *out)
{
    pfaff__script_add(out, "static const double numbers[] = ");
    pfaff__script_numbers(out, t->numbers.at, t->numbers.count);
    pfaff__script_add(
        out,
        "\ntypedef uint_least%d_t place;\n\n"
        "/* An instruction is an operation, the place of its result, and those of its operands. */\n"
        "static APART void interpret(double *x, const place (*list)[5], long count)\n{\n"
        "    for (long i = 0; i < count; i++) {\n"
        "        const place *at = list[i];\n"
        "        switch (at[0]) {\n"
        "        case %d: x[at[1]] = numbers[at[2]]; break;\n",
        t->length + t->numbers.count > UINT16_MAX ? 32 : 16, OP_NUMBER);
    for (unsigned op = OP_NEG; op <= OP_COPY; op++) {
        if (!(t->listed >> op & 1))
            continue;
        pfaff__script_add(out, "        case %u: x[at[1]] = ", op);
        const char *form = form_of(out, op);
        for (int which; (which = write_form(out, &form)) >= 0;)
            pfaff__script_add(out, "x[at[%d]]", 2 + which);
        pfaff__script_add(out, "; break;\n");
    }
    pfaff__script_add(out, "        default: break;\n        }\n    }\n}\n\n");
}

void pfaff__finish_translation(const pfaff__translation *t, pfaff__script *out)
{
    pfaff__script_add(
        out, "/* Joined into one function, the parts would need more stack, and long to compile. */\n"
             "#ifdef __GNUC__\n#define APART __attribute__((noinline))\n#else\n#define APART\n#endif\n\n");
    if (t->pieces.count) {
        pfaff__script_add(
            out, "/* Each table: count, first, last, slack, period; then a knot and six terms to a piece. */\n"
                 "static const double pieces[] = ");
        pfaff__script_numbers(out, t->pieces.at, t->pieces.count);
        pfaff__script_add(out, "\n");
    }
    for (unsigned op = 0; op <= OP_COPY; op++) {
        if (helpers[op] && (t->written | t->listed) >> op & 1)
            pfaff__script_add(out, "%s", helpers[op]);
    }
    if (t->listed)
        write_interpreter(t, out);
    pfaff__script_add(out, "%s", t->functions.letters.at);
}
