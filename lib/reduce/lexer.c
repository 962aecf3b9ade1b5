/* Splits a program or a list of names into tokens, the same way in every locale. */
#include "reduce/lexer.h"

#include "base/float_modes.h"

#include <rankyard/reduce.h>

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static const char *skip_blanks(ryi_lexer *lexer, const char *at)
{
    for (;;) {
        at += strspn(at, " \t\f\v");
        if (*at == '#')
            at += strcspn(at, "\r\n");
        if (*at != '\n' && *at != '\r')
            return at;
        at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
        lexer->line_start = at;
        lexer->token.line++;
        lexer->token.starts_line = true;
    }
}

static size_t read_number(const char *at, double *number)
{
    char *end;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const ryi_float_modes found = ryi_float_modes_reset();
    *number = strtod_l(at, &end, plain);
    ryi_float_modes_restore(found);
    freelocale(plain);
    return (size_t)(end - at);
}

static size_t read_token(const char *at, ryi_token *token)
{
    token->kind = RYI_END;
    if (*at == '\0')
        return 0;
    token->kind = RYI_NAME;
    if (strchr(LETTERS, *at) != NULL)
        return strspn(at, LETTERS DIGITS);
    token->kind = RYI_NUMBER;
    if (strspn(at + (*at == '.'), DIGITS) != 0)
        return read_number(at, &token->number);
    token->kind = RYI_SYMBOL;
    return strchr("+-*/<>=!", *at) != NULL && at[1] == '=' ? 2 : 1;
}

ryi_token ryi_lexer_take(ryi_lexer *lexer)
{
    const ryi_token taken = lexer->token;
    lexer->token.starts_line = false;
    const char *at = skip_blanks(lexer, taken.text.start + taken.text.length);
    lexer->token.column = (int)(at - lexer->line_start) + 1;
    lexer->token.text = (ryi_text){at, (int)read_token(at, &lexer->token)};
    return taken;
}

ry_status ryi_lexer_start(ryi_lexer *lexer, const char *field, const char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    RYI_REQUIRE(text != NULL, "%s is NULL", field);
    RYI_REQUIRE(strnlen(text, RY_REDUCE_LONGEST_TEXT + 1) <= RY_REDUCE_LONGEST_TEXT,
                "%s is longer than %d characters", field, RY_REDUCE_LONGEST_TEXT);
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    *lexer = (ryi_lexer){field, text, {.text = {text, 0}, .line = 1}};
    ryi_lexer_take(lexer);
    return RY_OK;
}

bool ryi_lexer_accept(ryi_lexer *lexer, const char *word)
{
    const bool found = ryi_text_equals(lexer->token.text, ryi_text_of(word));
    if (found)
        ryi_lexer_take(lexer);
    return found;
}

void ryi_lexer_locate(const ryi_lexer *lexer, const ryi_token *token)
{
    ryi_error_set("%s, line %d, column %d: %s", lexer->field, token->line, token->column, ry_error_message());
}

void ryi_lexer_report(const ryi_lexer *lexer, const char *expected)
{
    const ryi_token *token = &lexer->token;
    const unsigned char first = (unsigned char)*token->text.start;
    if (token->kind == RYI_END)
        ryi_error_set("expected %s, found the end", expected);
    else if (first < ' ' || first > '~')
        ryi_error_set("expected %s, found the byte 0x%02x", expected, first);
    else
        ryi_error_set("expected %s, found '%.*s'", expected, token->text.length, token->text.start);
    ryi_lexer_locate(lexer, token);
}
