/*
 * A value's text agrees with the C library and survives a round trip, and a name is found only if it is one.
 */
#include "base/text.h"
#include "base/type.h"
#include "tests/fuzz/fuzz.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const int fuzz_seeded_runs = 1000;
const char *const fuzz_seeds[] = {"1",
                                  "-0.5e3",
                                  "1-2i",
                                  " (7, -8) ",
                                  "0x1.8p-149",
                                  "65519.9",
                                  "-inf+nanj",
                                  "4.9e-324",
                                  "1.7976931348623158e308",
                                  "-9223372036854775808",
                                  "18446744073709551615",
                                  "CBF16",
                                  NULL};

enum { UNTOUCHED = 0xa5 };

static bool same(double a, double b)
{
    return (isnan(a) && isnan(b)) || (a == b && signbit(a) == signbit(b));
}

static void check_round_trip(ry_type type, const unsigned char *value)
{
    char text[RY_VALUE_TEXT_BYTES];
    unsigned char again[RY_VALUE_BYTES];
    double parts[2], parts_again[2];
    RY_CHECK(ry_value_to_text(type, value, text, sizeof text));
    FUZZ_CHECK(ry_value_from_text(type, text, again) == RY_OK);
    RY_CHECK(ry_value_to_double(type, value, parts));
    RY_CHECK(ry_value_to_double(type, again, parts_again));
    FUZZ_CHECK(same(parts[0], parts_again[0]) && same(parts[1], parts_again[1]));
    FUZZ_CHECK(ry_type_is_float(type) || memcmp(value, again, (size_t)(ry_type_bits(type) + 7) / 8) == 0);
}

/* `value` is NULL after a refusal. */
static void compare_with_libc(ry_type type, const char *text, const void *value)
{
    char *end;
    errno = 0;
    const double expected = type == RY_F64 ? strtod(text, &end) : strtof(text, &end);
    if (end == text || *end != '\0')
        return;
    const bool fits = errno != ERANGE || (isfinite(expected) && expected != 0);
    double parts[2];
    FUZZ_CHECK(fits == (value != NULL));
    FUZZ_CHECK(!fits || (ry_value_to_double(type, value, parts) == RY_OK && same(parts[0], expected)));
}

static void check_value(ry_type type, const char *text)
{
    unsigned char value[RY_VALUE_BYTES + 1];
    memset(value, UNTOUCHED, sizeof value);
    const bool accepted = FUZZ_ACCEPTS(ry_value_from_text(type, text, value));
    for (int i = accepted ? (ry_type_bits(type) + 7) / 8 : 0; i <= RY_VALUE_BYTES; i++)
        FUZZ_CHECK(value[i] == UNTOUCHED);
    if (accepted)
        check_round_trip(type, value);
    if (type == RY_F64 || type == RY_F32)
        compare_with_libc(type, text, accepted ? value : NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    for (int type = 0; type < RYI_TYPE_COUNT; type++)
        check_value((ry_type)type, text);
    ry_type named;
    if (FUZZ_ACCEPTS(ry_type_from_name(text, &named)))
        FUZZ_CHECK(ryi_text_equals(ryi_text_of(text), ryi_text_of(ry_type_name(named, false))));
    free(text);
    return 0;
}
