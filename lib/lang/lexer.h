/* A model's text as tokens. Line ends that do not end a statement are dropped here. */
#ifndef PFAFF_LANG_LEXER_H
#define PFAFF_LANG_LEXER_H

#include "base/job.h"
#include <stdbool.h>
#include <stdint.h>

/* A sign of one character is its own kind. */
enum {
    TOKEN_END = 0,
    TOKEN_LINE = '\n',
    TOKEN_NAME = 256,
    TOKEN_NUMBER,
    TOKEN_DEGREE,
    TOKEN_POWER,  /* a raised number */
    TOKEN_STRING, /* its place and length leave out the quotes */
    TOKEN_RANGE,
    TOKEN_AT_MOST,
    TOKEN_AT_LEAST,
    TOKEN_EQUAL,
    TOKEN_UNEQUAL,
};

typedef struct {
    int kind;
    uint32_t length;
    pfaff__place place;
    union {
        double value;
        const char *name; /* in its one spelling, whose length the token has */
        bool is_cross;    /* a '*' that was typed as × */
    };
} pfaff__token;

/* The text is decoded, and lasts like its name. The last two tokens are always a line end and the end. */
const pfaff__token *pfaff__tokenize(pfaff__heap *heap, const char *name, const char *text);

static inline const char *pfaff__token_text(const pfaff__token *token)
{
    return token->kind == TOKEN_NAME ? token->name : token->place.source->text + token->place.offset;
}

/* Case matters in a name, but not in the word of a statement or an option. */
bool pfaff__is_name(const pfaff__token *token, const char *name);
bool pfaff__is_word(const pfaff__token *token, const char *word);
bool pfaff__same_word(const pfaff__token *a, const pfaff__token *b);

#endif
