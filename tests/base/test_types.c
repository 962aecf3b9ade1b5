/* The type utilities. Rounding is checked against MPFR, and facts about a type against its name. */
#include "base/half.h"
#include "tests/support/support.h"

#include <ctype.h>
#include <fenv.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include <mpfr.h>

static const struct format {
    ry_type type;
    int digits, largest_exponent;
} formats[] = {{RY_F16, 11, 16}, {RY_BF16, 8, 128}, {RY_F32, 24, 128}, {RY_F64, 53, 1024}};

/* `text` rounded once to the format, with its subnormals and its overflow. */
static double rounded_by_mpfr(const struct format *format, const char *text)
{
    const mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
    mpfr_set_emin(4 - format->largest_exponent - format->digits);
    mpfr_set_emax(format->largest_exponent);
    mpfr_t x;
    mpfr_init2(x, format->digits);
    mpfr_subnormalize(x, mpfr_strtofr(x, text, NULL, 0, MPFR_RNDN), MPFR_RNDN);
    const double value = mpfr_get_d(x, MPFR_RNDN);
    mpfr_clear(x);
    mpfr_set_emin(least);
    mpfr_set_emax(most);
    return value;
}

static double real_part(ry_type type, const void *value)
{
    double parts[2];
    assert_ok(ry_value_to_double(type, value, parts));
    return parts[0];
}

static void assert_same(double found, double expected, const char *text)
{
    if (found != expected || !signbit(found) != !signbit(expected))
        fail_msg("%s gave %a, not %a", text, found, expected);
}

/* `status` and `value` are what came of the nonzero, finite number that `text` spells. */
static void assert_rounded(const struct format *format, const char *text, ry_status status, const void *value)
{
    const double expected = rounded_by_mpfr(format, text);
    if (isinf(expected) || expected == 0) {
        assert_fails(status, RY_ERR_ARGUMENT, isinf(expected) ? "too large" : "too small");
        return;
    }
    assert_ok(status);
    assert_same(real_part(format->type, value), expected, text);
}

static void halves_round_once_at_every_value_and_every_tie(void **state)
{
    (void)state;
    for (const struct format *format = formats; format < formats + 2; format++) {
        const int fraction = format->digits - 1;
        for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
            const double value = ryi_half_value((uint16_t)bits, fraction);
            if (!isfinite(value)) {
                const double again = ryi_half_value(ryi_half_of(value, fraction), fraction);
                assert_true(isnan(value) ? isnan(again) : again == value);
                continue;
            }
            assert_int_equal(ryi_half_of(value, fraction), bits);
            const double next = ryi_half_value((uint16_t)(bits + 1), fraction);
            const double tie =
                (value + (isinf(next) ? copysign(ldexp(1, format->largest_exponent), value) : next)) / 2;
            const double cases[] = {tie, nextafter(tie, 0), nextafter(tie, 2 * tie), tie * 0x1p-40,
                                    tie * 0x1p40};
            for (size_t i = 0; i < COUNT(cases); i++) {
                char text[40];
                snprintf(text, sizeof text, "%a", cases[i]);
                assert_same(ryi_half_value(ryi_half_of(cases[i], fraction), fraction),
                            rounded_by_mpfr(format, text), text);
            }
        }
    }
}

static void values_have_their_standard_bits(void **state)
{
    (void)state;
    static const struct {
        ry_type type;
        const char *text, *printed;
        uint64_t bits;
    } cases[] = {
        {RY_F16, "1", "1", 0x3c00},
        {RY_F16, "-65504", "-65504", 0xfbff},
        {RY_F16, "0x1p-24", "6e-08", 1},
        {RY_F16, " INF\r\n", "inf", 0x7c00},
        {RY_BF16, "-2", "-2", 0xc000},
        {RY_BF16, "3.14", "3.14", 0x4049},
        {RY_F32, "0.1", "0.1", 0x3dcccccd},
        {RY_F64, "-0", "-0", 1ULL << 63},
        {RY_F32, "NaN", "nan", 0x7fc00000},
        {RY_S8, "5", "5", 5},
        {RY_U8, "+0xff", "255", 255},
        {RY_S4, "-8", "-8", 8},
        {RY_B1, "1", "1", 1},
        {RY_S32, "1e3", "1000", 1000},
        {RY_FIX16, "-2.0", "-2", 0xfffe},
        {RY_U16, "7+0i", "7", 7},
        {RY_U64, "18446744073709551615", "18446744073709551615", UINT64_MAX},
        {RY_CS4, "( -1 , 2 )", "-1+2i", 0x2f},
        {RY_CU8, "3", "3+0i", 3},
        {RY_CS16, "-2J", "0-2i", 0xfffe0000},
        {RY_CF16, "1 - 2 i", "1-2i", 0xc0003c00},
        {RY_CF32, "(1)", "1+0i", 0x3f800000},
        {RY_CBF16, "1e+0+infi", "1+infi", 0x7f803f80},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        const size_t bytes = (size_t)(ry_type_bits(cases[i].type) + 7) / 8;
        unsigned char guarded[RY_VALUE_BYTES];
        memset(guarded, 0xa5, sizeof guarded);
        assert_ok(ry_value_from_text(cases[i].type, cases[i].text, guarded + 1));
        assert_memory_equal(guarded + 1, &cases[i].bits, bytes);
        assert_true(guarded[0] == 0xa5 && guarded[bytes + 1] == 0xa5);
        char text[RY_VALUE_TEXT_BYTES];
        assert_ok(ry_value_to_text(cases[i].type, guarded + 1, text, sizeof text));
        assert_string_equal(text, cases[i].printed);
    }
}

/* Just past a tie, by less than any machine number can show: a second rounding would go the wrong way. */
static void text_is_rounded_once(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        const struct format *format = &formats[round % 4];
        const uint64_t tie = test_random(&seed) >> (63 - format->digits) | 1;
        const int exponent = (int)(1.2 * test_random_real(&seed) * format->largest_exponent) - format->digits;
        const char *sign = test_random(&seed) % 2 ? "-" : "";
        char texts[4][80];
        snprintf(texts[0], sizeof *texts, "%s0x%" PRIx64 "p%d", sign, tie, exponent);
        snprintf(texts[1], sizeof *texts, "%s0x%" PRIx64 ".000000000000000000000000000001p%d", sign, tie,
                 exponent);
        snprintf(texts[2], sizeof *texts, "%s0x%" PRIx64 ".ffffffffffffffffffffffffffffffp%d", sign, tie - 1,
                 exponent);
        snprintf(texts[3], sizeof *texts, "%s%" PRIu64 ".%" PRIu64 "e%d", sign, tie % 100, test_random(&seed),
                 exponent * 3 / 10);
        for (size_t i = 0; i < COUNT(texts); i++) {
            unsigned char value[RY_VALUE_BYTES];
            assert_rounded(format, texts[i], ry_value_from_text(format->type, texts[i], value), value);
        }
    }
}

static void casts_to_floats_are_rounded_once(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        const struct format *format = &formats[round % 4];
        const uint64_t tie = (test_random(&seed) >> (63 - format->digits) | 1)
                             << test_random_below(&seed, 64 - format->digits);
        const uint64_t number = tie + (uint64_t)test_random_below(&seed, 2);
        const double real = ldexp(test_random_real(&seed), (int)(test_random_real(&seed) *
                                                                 fmin(1000, 1.5 * format->largest_exponent)));
        unsigned char value[RY_VALUE_BYTES];
        char text[40];
        snprintf(text, sizeof text, "%" PRIu64, number);
        assert_rounded(format, text, ry_value_from_uint64(format->type, number, value), value);
        snprintf(text, sizeof text, "%" PRId64, (int64_t)number);
        assert_rounded(format, text, ry_value_from_int64(format->type, (int64_t)number, value), value);
        snprintf(text, sizeof text, "%a", real);
        assert_rounded(format, text, ry_value_from_double(format->type, real, value), value);
    }
}

__extension__ typedef __int128 wide;

static void assert_integer(ry_type type, wide number, bool fits, ry_status status, const uint64_t *value)
{
    const int width = ry_type_bits(ry_type_real(type));
    assert_fails(status, fits ? RY_OK : RY_ERR_ARGUMENT, fits ? "" : "out of range");
    assert_int_equal(value[0], fits ? (uint64_t)number & UINT64_MAX >> (64 - width) : 0);
    assert_int_equal(value[1], 0);
}

static void integers_fit_up_to_their_limits_and_no_further(void **state)
{
    (void)state;
    for (ry_type type = RY_B1; type <= RY_CBF16; type++) {
        if (!ry_type_is_integer(type))
            continue;
        const wide count = (wide)1 << ry_type_bits(ry_type_real(type)),
                   least = ry_type_is_signed(type) ? -count / 2 : 0;
        const wide numbers[] = {least - 1, least, 0, 1, least + count - 1, least + count};
        for (size_t i = 0; i < COUNT(numbers); i++) {
            const wide number = numbers[i], size = number < 0 ? -number : number;
            const bool fits = number >= least && number < least + count;
            uint64_t values[4][2] = {{0}};
            char text[40];
            snprintf(text, sizeof text, "%s%" PRIu64 "%d", number < 0 ? "-" : "", (uint64_t)(size / 10),
                     (int)(size % 10));
            assert_integer(type, number, fits, ry_value_from_text(type, text, values[0]), values[0]);
            if (number == (int64_t)number)
                assert_integer(type, number, fits, ry_value_from_int64(type, (int64_t)number, values[1]),
                               values[1]);
            if (number == (uint64_t)number)
                assert_integer(type, number, fits, ry_value_from_uint64(type, (uint64_t)number, values[2]),
                               values[2]);
            if (number == (wide)(double)number)
                assert_integer(type, number, fits, ry_value_from_double(type, (double)number, values[3]),
                               values[3]);
        }
    }
}

static void any_value_reads_back_from_its_text(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 10000; round++) {
        const ry_type type = (ry_type)(1 + round % RY_CBF16);
        const int bits = ry_type_bits(type);
        if (type == RY_VOID)
            continue;
        uint64_t value[2] = {test_random(&seed), test_random(&seed)}, again[2];
        char text[RY_VALUE_TEXT_BYTES];
        assert_ok(ry_value_to_text(type, value, text, sizeof text));
        assert_ok(ry_value_from_text(type, text, again));
        value[0] &= bits < 8 ? (1U << bits) - 1 : UINT64_MAX;
        if (strstr(text, "nan") == NULL)
            assert_memory_equal(value, again, (size_t)(bits + 7) / 8);
    }
}

static void what_is_refused_writes_nothing(void **state)
{
    (void)state;
    static const char *const malformed[] = {"",    " ",   "x",    "1x",   "1 2",  "1,5",     "--1", "1+-2i",
                                            "1+2", "1+i", "2i+1", "(1,2", "(1,)", "(1,2,3)", "1e"};
    uint64_t value[2] = {7, 7};
    for (size_t i = 0; i < COUNT(malformed); i++)
        assert_fails(ry_value_from_text(RY_CF64, malformed[i], value), RY_ERR_ARGUMENT, "is not a number");
    assert_fails(ry_value_from_text(RY_S32, "1.00000000000000000000000000000000000001", value),
                 RY_ERR_ARGUMENT, "whole");
    assert_fails(ry_value_from_text(RY_CS8, "1+128i", value), RY_ERR_ARGUMENT, "128 does not fit in cs8");
    assert_fails(ry_value_from_text(RY_F32, "1+2i", value), RY_ERR_ARGUMENT, "imaginary");
    assert_fails(ry_value_from_text(RY_F64, "-1e99999", value), RY_ERR_ARGUMENT, "too large");
    assert_fails(ry_value_from_text(RY_F64, "1e-99999", value), RY_ERR_ARGUMENT, "too small");
    assert_fails(ry_value_from_text(RY_F64, "-1e-99999", value), RY_ERR_ARGUMENT, "too small");
    assert_fails(ry_value_from_double(RY_U8, 0.5, value), RY_ERR_ARGUMENT, "whole");
    assert_fails(ry_value_from_double(RY_S64, NAN, value), RY_ERR_ARGUMENT, "whole");
    assert_fails(ry_value_from_double(RY_S64, INFINITY, value), RY_ERR_ARGUMENT, "out of range");
    assert_fails(ry_value_from_int64(RY_VOID, 0, value), RY_ERR_ARGUMENT, "void");
    assert_fails(ry_value_from_int64((ry_type)-1, 0, value), RY_ERR_ARGUMENT, "invalid");
    assert_fails(ry_value_from_text(RY_F64, NULL, value), RY_ERR_ARGUMENT, "text is NULL");
    assert_fails(ry_value_from_uint64(RY_F64, 1, NULL), RY_ERR_ARGUMENT, "value is NULL");
    assert_fails(ry_value_to_text(RY_S8, &(int8_t){-12}, (char *)value, 3), RY_ERR_ARGUMENT, "needs 4 bytes");
    assert_true(value[0] == 7 && value[1] == 7);
}

static void the_rounding_mode_is_ignored_and_kept(void **state)
{
    (void)state;
    float value;
    fesetround(FE_DOWNWARD);
    const ry_status status = ry_value_from_text(RY_F32, "0.1", &value);
    const int mode = fegetround();
    fesetround(FE_TONEAREST);
    assert_ok(status);
    assert_true(mode == FE_DOWNWARD && value == 0.1F);
}

/* Turkish has a decimal comma, and an I that is not the capital of i. */
static void the_locale_is_ignored_and_kept(void **state)
{
    (void)state;
    if (setlocale(LC_ALL, "tr_TR.UTF-8") == NULL)
        skip();
    double value;
    char text[RY_VALUE_TEXT_BYTES];
    ry_type type;
    assert_ok(ry_value_from_text(RY_F64, "1.5", &value));
    assert_ok(ry_value_to_text(RY_F64, &value, text, sizeof text));
    assert_string_equal(text, "1.5");
    assert_ok(ry_type_from_name("VOID", &type));
    snprintf(text, sizeof text, "%g", value);
    assert_string_equal(text, "1,5");
    assert_non_null(setlocale(LC_ALL, "C"));
}

static void each_type_is_what_its_name_says(void **state)
{
    (void)state;
    for (ry_type type = RY_TYPE_INVALID; type <= RY_CBF16; type++) {
        const char *name = ry_type_name(type, false), *part = name + (*name == 'c');
        const bool is_float = strncmp(part, "bf", 2) == 0 || (*part == 'f' && part[1] != 'i');
        const bool is_unsigned = *part == 'u' || strcmp(part, "b1") == 0;
        assert_int_equal(ry_type_bits(type),
                         strtol(part + strcspn(part, "123468"), NULL, 10) * (part == name ? 1 : 2));
        assert_string_equal(ry_type_name(ry_type_real(type), false), part);
        assert_int_equal(ry_type_is_complex(type), part != name);
        assert_int_equal(ry_type_is_float(type), is_float);
        assert_int_equal(ry_type_is_signed_integer(type), *part == 's');
        assert_int_equal(ry_type_is_unsigned_integer(type), is_unsigned);
        assert_int_equal(ry_type_is_integer(type), is_unsigned || *part == 's');
        assert_int_equal(ry_type_is_signed(type), is_float || *part == 's' || *part == 'f');
    }
    assert_int_equal(ry_type_bits((ry_type)1000), 0);
    static const int ranks[] = {1, 1, 1, 1, 1, 1, 3, 3, 0, 0};
    for (unsigned layout = 0; layout < COUNT(ranks); layout++)
        assert_int_equal(ry_layout_stride_rank((ry_layout)layout), ranks[layout]);
}

static const char *as_typed(const char *name)
{
    static char typed[64];
    snprintf(typed, sizeof typed, " %s\r\n", name);
    for (char *letter = typed; *letter != '\0'; letter++)
        *letter = (char)toupper(*letter);
    return typed;
}

/* `expected` lists the short names in the enumeration's order. */
#define ASSERT_NAMES(enum_type, expected)                                                               \
    do {                                                                                                \
        char names[] = expected;                                                                        \
        enum_type member = 0, found;                                                                    \
        for (const char *name = strtok(names, " "); name != NULL; name = strtok(NULL, " "), member++) { \
            assert_string_equal(enum_type##_name(member, false), name);                                 \
            assert_string_not_equal(enum_type##_name(member, true), name);                              \
            for (int pretty = 0; pretty <= 1; pretty++) {                                               \
                assert_ok(enum_type##_from_name(as_typed(enum_type##_name(member, pretty)), &found));   \
                assert_int_equal(found, member);                                                        \
            }                                                                                           \
        }                                                                                               \
        assert_string_equal(enum_type##_name(member, false), "invalid");                                \
        assert_string_equal(enum_type##_name((enum_type)-1, true), "Invalid");                          \
        assert_fails(enum_type##_from_name("", &found), RY_ERR_ARGUMENT, enum_type##_name(1, false));   \
        assert_fails(enum_type##_from_name(NULL, &found), RY_ERR_ARGUMENT, "text is NULL");             \
        assert_fails(enum_type##_from_name(names, NULL), RY_ERR_ARGUMENT, "is NULL");                   \
        assert_int_equal(found, member - 1);                                                            \
    } while (0)

static void every_name_reads_back(void **state)
{
    (void)state;
    ASSERT_NAMES(
        ry_type,
        "invalid f32 f64 cf32 cf64 fix16 cfix16 fix8 cfix8 void b1 u4 u8 u16 u32 u64 s4 s8 s16 s32 s64 "
        "f16 bf16 cu4 cu8 cu16 cu32 cu64 cs4 cs8 cs16 cs32 cs64 cf16 cbf16");
    ASSERT_NAMES(ry_space, "device host");
    ASSERT_NAMES(ry_layout, "column row column_k4 column_k16 row_k4 row_k16 nchw nhwc invalid");
    ASSERT_NAMES(ry_gemm_kind, "plain batched array planar planar_batched invalid");
    ASSERT_NAMES(ry_split_k, "auto none serial parallel parallel_serial invalid");
    ASSERT_NAMES(ry_opcode_class, "simt tensor_op wmma_tensor_op invalid");
    ry_layout layout;
    assert_ok(ry_layout_from_name("T", &layout));
    assert_int_equal(layout, RY_ROW_MAJOR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(halves_round_once_at_every_value_and_every_tie),
        cmocka_unit_test(values_have_their_standard_bits),
        cmocka_unit_test(text_is_rounded_once),
        cmocka_unit_test(casts_to_floats_are_rounded_once),
        cmocka_unit_test(integers_fit_up_to_their_limits_and_no_further),
        cmocka_unit_test(any_value_reads_back_from_its_text),
        cmocka_unit_test(what_is_refused_writes_nothing),
        cmocka_unit_test(the_rounding_mode_is_ignored_and_kept),
        cmocka_unit_test(the_locale_is_ignored_and_kept),
        cmocka_unit_test(each_type_is_what_its_name_says),
        cmocka_unit_test(every_name_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
