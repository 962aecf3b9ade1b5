/* Single values of any type, to and from text and C's numbers. */
#include <rankyard/type_utils.h>

#include "base/half.h"
#include "base/type.h"
#include "runtime/call.h"

#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every value of every type");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a part is the first bytes of a 64-bit word");

static const char SPACES[] = " \t\n\v\f\r";

/* One part. If not exact it was rounded to odd, so that rounding it again equals rounding the original. */
typedef struct part {
    long double value;
    bool inexact;
} part;

/* The caller's locale and floating-point modes, while the defaults stand in for them. */
typedef struct surroundings {
    ryi_call call;
    fenv_t modes;
    locale_t plain, locale;
} surroundings;

static ry_status enter(surroundings *found, const char *name, ry_type type, const void *value)
{
    found->call = ryi_call_begin(NULL, name);
    fegetenv(&found->modes);
    fesetenv(FE_DFL_ENV);
    found->plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    found->locale = uselocale(found->plain);
    if (found->plain == (locale_t)0)
        return RYI_FAIL(RY_ERR_MEMORY, "cannot make the C locale");
    RYI_REQUIRE(ryi_type(type)->bits > 0, "type is %s, which has no values", ryi_type(type)->name);
    RYI_REQUIRE_POINTER(value);
    return RY_OK;
}

static ry_status leave(const surroundings *found, ry_status status)
{
    uselocale(found->locale);
    if (found->plain != (locale_t)0)
        freelocale(found->plain);
    fesetenv(&found->modes);
    return ryi_call_end(&found->call, status);
}

/* The body of a public function that has a `type` and a `value`. */
#define RETURN_IN_DEFAULTS(work)                                        \
    do {                                                                \
        surroundings found;                                             \
        const ry_status entered = enter(&found, __func__, type, value); \
        return leave(&found, entered == RY_OK ? (work) : entered);      \
    } while (0)

static uint64_t low_bits(int count)
{
    return UINT64_MAX >> (64 - count);
}

static int fraction_bits(ry_type half)
{
    return half == RY_F16 ? RYI_F16_FRACTION : RYI_BF16_FRACTION;
}

static long double decode(ry_type real, uint64_t bits)
{
    const union {
        uint64_t bits;
        double wide;
        float single;
    } word = {bits};
    const ryi_type_info *type = ryi_type(real);
    if (real == RY_F64 || real == RY_F32)
        return real == RY_F64 ? word.wide : word.single;
    if (type->number == RYI_FLOAT)
        return ryi_half_value((uint16_t)bits, fraction_bits(real));
    const bool negative = type->number != RYI_UNSIGNED && bits >> (type->bits - 1);
    return (long double)bits - (negative ? ldexpl(1, type->bits) : 0);
}

static uint64_t round_to_float(ry_type real, long double value)
{
    union {
        uint64_t bits;
        double wide;
        float single;
    } word = {0};
    if (real == RY_F32) {
        word.single = (float)value;
        return word.bits;
    }
    word.wide = (double)value;
    if (real == RY_F64)
        return word.bits;
    /* The double on the way to a half is rounded to odd. */
    if (isfinite(word.wide) && word.wide != value && word.bits % 2 == 0)
        word.bits = fabsl(value) > fabs(word.wide) ? word.bits + 1 : word.bits - 1;
    return ryi_half_of(word.wide, fraction_bits(real));
}

/* Returns NULL, or why the number does not fit. */
static const char *encode(ry_type real, part number, uint64_t *bits)
{
    const ryi_type_info *type = ryi_type(real);
    const long double value = number.value;
    if (type->number == RYI_FLOAT) {
        *bits = round_to_float(real, value);
        const long double rounded = decode(real, *bits);
        if (isinf(rounded) && !isinf(value))
            return "it is too large";
        return rounded == 0 && value != 0 ? "it is too small" : NULL;
    }
    const bool is_unsigned = type->number == RYI_UNSIGNED;
    const long double end = ldexpl(1, is_unsigned ? type->bits : type->bits - 1);
    if (value >= end || value < (is_unsigned ? 0 : -end))
        return "it is out of range";
    if (number.inexact || value != truncl(value))
        return "it is not a whole number";
    *bits = (value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value) & low_bits(type->bits);
    return NULL;
}

static ry_status store(ry_type type, const part parts[2], void *value)
{
    const ryi_type_info *whole = ryi_type(type);
    const int width = ryi_type(whole->real)->bits;
    uint64_t words[2] = {0};
    RYI_REQUIRE(whole->is_complex || parts[1].value == 0, "an imaginary part does not fit in %s",
                whole->name);
    for (int i = 0; i < (whole->is_complex ? 2 : 1); i++) {
        uint64_t bits = 0;
        const char *problem = encode(whole->real, parts[i], &bits);
        RYI_REQUIRE(problem == NULL, "%.20Lg does not fit in %s: %s", parts[i].value, whole->name, problem);
        words[i * width / 64] |= bits << i * width % 64;
    }
    memcpy(value, words, (size_t)(whole->bits + 7) / 8);
    return RY_OK;
}

/* Part 1 of a real value is 0. */
static uint64_t bits_of_part(ry_type type, const void *value, int index)
{
    const ryi_type_info *whole = ryi_type(type);
    const int width = ryi_type(whole->real)->bits;
    uint64_t words[2] = {0};
    memcpy(words, value, (size_t)(whole->bits + 7) / 8);
    return index == 0 || whole->is_complex ? words[index * width / 64] >> index * width % 64 & low_bits(width)
                                           : 0;
}

/* The scanners move `*text` past what they find, and the spaces after it. */
static bool scan_one_of(const char **text, const char *characters)
{
    if (**text == '\0' || strchr(characters, **text) == NULL)
        return false;
    *text += 1 + strspn(*text + 1, SPACES);
    return true;
}

static bool scan_part(const char **text, part *number)
{
    char *end;
    fesetround(FE_DOWNWARD);
    const long double below = strtold(*text, &end);
    fesetround(FE_UPWARD);
    const long double above = strtold(*text, &end);
    fesetround(FE_TONEAREST);
    if (end == *text)
        return false;
    *text = end + strspn(end, SPACES);
    *number = (part){below, below < above};
    /* Of two neighbours, the odd one is an odd multiple of the gap between them. */
    if (number->inexact && (isinf(below) || (!isinf(above) && fmodl(below / (above - below), 2) == 0)))
        number->value = above;
    return true;
}

static bool scan_number(const char **text, part parts[2])
{
    if (scan_one_of(text, "("))
        return scan_part(text, &parts[0]) && (!scan_one_of(text, ",") || scan_part(text, &parts[1])) &&
               scan_one_of(text, ")");
    if (!scan_part(text, &parts[0]))
        return false;
    if (scan_one_of(text, "iIjJ")) {
        parts[1] = parts[0];
        parts[0] = (part){0};
        return true;
    }
    const bool minus = **text == '-';
    if (!scan_one_of(text, "+-"))
        return true;
    if (scan_one_of(text, "+-") || !scan_part(text, &parts[1]))
        return false;
    parts[1].value = minus ? -parts[1].value : parts[1].value;
    return scan_one_of(text, "iIjJ");
}

static ry_status from_text(ry_type type, const char *text, void *value)
{
    RYI_REQUIRE_POINTER(text);
    part parts[2] = {{0}};
    const char *rest = text + strspn(text, SPACES);
    RYI_REQUIRE(scan_number(&rest, parts) && *rest == '\0',
                "'%.80s' is not a number such as 2, -0.5e3, 1-2i or (1,-2)", text);
    return store(type, parts, value);
}

enum { PART_TEXT_BYTES = RY_VALUE_TEXT_BYTES / 2 - 1 };

/* With the fewest digits that read back the same; whole numbers are in full unless they are long floats. */
static void print_part(ry_type real, uint64_t bits, char text[PART_TEXT_BYTES])
{
    const long double value = decode(real, bits);
    if (ryi_type(real)->number != RYI_FLOAT || !isfinite(value) ||
        (value == truncl(value) && fabsl(value) < 1e6L)) {
        snprintf(text, PART_TEXT_BYTES, "%.20Lg", value);
        return;
    }
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, PART_TEXT_BYTES, "%.*Lg", digits, value);
        const char *rest = text;
        part again;
        if (scan_part(&rest, &again) && round_to_float(real, again.value) == bits)
            return;
    }
}

static ry_status to_text(ry_type type, const void *value, char *text, size_t size)
{
    RYI_REQUIRE_POINTER(text);
    char parts[2][PART_TEXT_BYTES], whole[RY_VALUE_TEXT_BYTES];
    for (int i = 0; i < 2; i++)
        print_part(ryi_type(type)->real, bits_of_part(type, value, i), parts[i]);
    if (ryi_type(type)->is_complex)
        snprintf(whole, sizeof whole, "%s%s%si", parts[0], parts[1][0] == '-' ? "" : "+", parts[1]);
    else
        snprintf(whole, sizeof whole, "%s", parts[0]);
    const size_t needed = strlen(whole) + 1;
    RYI_REQUIRE(size >= needed, "size is %zu, but the text needs %zu bytes", size, needed);
    memcpy(text, whole, needed);
    return RY_OK;
}

static ry_status from_real(ry_type type, long double number, void *value)
{
    return store(type, (const part[2]){{number, false}}, value);
}

static ry_status to_double(ry_type type, const void *value, double *parts)
{
    RYI_REQUIRE_POINTER(parts);
    const uint64_t bits[] = {bits_of_part(type, value, 0), bits_of_part(type, value, 1)};
    for (int i = 0; i < 2; i++)
        parts[i] = (double)decode(ryi_type(type)->real, bits[i]);
    return RY_OK;
}

ry_status ry_value_from_text(ry_type type, const char *text, void *value)
{
    RETURN_IN_DEFAULTS(from_text(type, text, value));
}

ry_status ry_value_to_text(ry_type type, const void *value, char *text, size_t size)
{
    RETURN_IN_DEFAULTS(to_text(type, value, text, size));
}

ry_status ry_value_from_int64(ry_type type, int64_t number, void *value)
{
    RETURN_IN_DEFAULTS(from_real(type, (long double)number, value));
}

ry_status ry_value_from_uint64(ry_type type, uint64_t number, void *value)
{
    RETURN_IN_DEFAULTS(from_real(type, (long double)number, value));
}

ry_status ry_value_from_double(ry_type type, double number, void *value)
{
    RETURN_IN_DEFAULTS(from_real(type, number, value));
}

ry_status ry_value_to_double(ry_type type, const void *value, double parts[2])
{
    RETURN_IN_DEFAULTS(to_double(type, value, parts));
}
