/* What the signs of keyboards and books stand for. Each function takes a plain letter, and gives 0 for "none".
 */
#ifndef PFAFF_LANG_SIGNS_H
#define PFAFF_LANG_SIGNS_H

#include <stdint.h>

enum { SIGN_TWO_PRIMES = 512, SIGN_THREE_PRIMES, SIGN_ROOT };

/* A token's kind, one of the above, or '"' for any double quote. */
int pfaff__sign_of(uint32_t code);
int pfaff__pair_of(uint32_t first, uint32_t second);
/* The digit or sign of a superscript. */
char pfaff__lowered(uint32_t code);
double pfaff__fraction_of(uint32_t code);
/* What to write for a character that has no meaning. */
const char *pfaff__cure_for(uint32_t code);

#endif
