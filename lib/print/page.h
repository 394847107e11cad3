/* Formulas as text: in the model language, or in LaTeX. */
#ifndef PFAFF_PRINT_PAGE_H
#define PFAFF_PRINT_PAGE_H

#include "print/terms.h"
#include "system/system.h"

typedef PFAFF__LIST(char) pfaff__text;

/* How an atom is written wherever it is used. */
typedef struct {
    const char *text;
    uint32_t users;
    uint32_t power_at; /* where a power goes, as in sin^2 x; or 0 for the end */
    enum { FORM_NAME, FORM_CALL, FORM_POWER, FORM_SUM, FORM_CONDITION } form;
} pfaff__spelling;

typedef struct {
    const char *name, *formula;
} pfaff__definition;

typedef struct {
    const pfaff_system *system;
    pfaff__heap *heap;
    pfaff__graph graph;
    bool latex;
    PFAFF__LIST(const char *) unknowns; /* names for what callbacks give; they count on from the signals */
    pfaff__spelling *spellings;         /* by node */
    PFAFF__LIST(pfaff__definition) pieces;
    const char *stem;    /* of the names of pieces */
    pfaff__names owners; /* of typeset symbols, as places in `owner_names` */
    PFAFF__LIST(const char *) owner_names;
} pfaff__page;

/* symbol.c */
void pfaff__put(pfaff__page *p, pfaff__text *text, const char *more);
/* Empties the text, and returns what it held. */
const char *pfaff__take_text(pfaff__page *p, pfaff__text *text);
/* About how many letters wide it is in print. */
size_t pfaff__width(const pfaff__page *p, const char *text);
/* A name, with a prime or a dot for each order of derivative. */
const char *pfaff__spell_name(pfaff__page *p, const char *name, size_t order);
/* A name that stays a word. */
const char *pfaff__spell_word(pfaff__page *p, const char *name);
/* The name of the variable or table in a cell, as the model has it; else "". */
const char *pfaff__name_of_leaf(const pfaff__page *p, pfaff__cell cell);
const char *pfaff__spell_variable(pfaff__page *p, pfaff__cell cell);
const char *pfaff__spell_row(pfaff__page *p, size_t row);
/* Of a number that is not negative. */
const char *pfaff__spell_number(pfaff__page *p, double number);

/* formula.c */
/* Decides how the atoms below these sums are written, and names the long ones. */
void pfaff__spell_atoms(pfaff__page *p, const pfaff__node *sums, size_t count);
/* `before` is a relation, or "". With a column, it breaks its lines and keeps that up to date. */
void pfaff__put_sum(pfaff__page *p, pfaff__text *text, const char *before, pfaff__node sum, size_t *column);
const char *pfaff__spell_condition(pfaff__page *p, pfaff__node sum);

#endif
