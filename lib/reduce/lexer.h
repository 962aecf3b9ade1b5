/* Splits a program or a list of names into tokens. */
#ifndef RYI_REDUCE_LEXER_H
#define RYI_REDUCE_LEXER_H

#include "base/error.h"
#include "base/text.h"

typedef enum ryi_token_kind { RYI_END, RYI_NAME, RYI_NUMBER, RYI_SYMBOL } ryi_token_kind;

typedef struct ryi_token {
    ryi_token_kind kind;
    ryi_text text;
    int line, column; /* From 1. */
    bool starts_line;
    double number;
} ryi_token;

typedef struct ryi_lexer {
    const char *field; /* Whose text this is, for messages. */
    const char *line_start;
    ryi_token token; /* The next one to be taken. */
} ryi_lexer;

/* Refuses a text that is too long. */
ry_status ryi_lexer_start(ryi_lexer *lexer, const char *field, const char *text);

/* Returns the token and moves on. */
ryi_token ryi_lexer_take(ryi_lexer *lexer);

/* Takes the token if it is `word`, in any letter case. */
bool ryi_lexer_accept(ryi_lexer *lexer, const char *word);

/* Puts the token's position before the error message. */
void ryi_lexer_locate(const ryi_lexer *lexer, const ryi_token *token);

#define RYI_FAIL_AT(lexer, token, ...) \
    (ryi_error_set(__VA_ARGS__), ryi_lexer_locate((lexer), (token)), RY_ERR_ARGUMENT)

/* Sets the error message: `expected` should have come in place of the next token. */
void ryi_lexer_report(const ryi_lexer *lexer, const char *expected);

#define RYI_FAIL_EXPECTED(lexer, expected) (ryi_lexer_report((lexer), (expected)), RY_ERR_ARGUMENT)

#endif
