/* The table of element types. */
#include "base/type.h"

#include "base/error.h"

/* A real type and its complex twin. */
#define TWINS(ID, name, number, bits, steps)                                  \
    [RY_##ID] = {name, #ID, number, bits, (bits) / 8, false, RY_##ID, steps}, \
    [RY_C##ID] = {"c" name, "C" #ID, number, 2 * (bits), (bits) / 4, true, RY_##ID, steps}

const ryi_type_info ryi_types[RYI_TYPE_COUNT] = {
    [RY_TYPE_INVALID] = {"invalid", "Invalid", RYI_NO_NUMBER, 0, 0, false, RY_TYPE_INVALID, 0},
    [RY_VOID] = {"void", "Void", RYI_NO_NUMBER, 0, 0, false, RY_VOID, 0},
    [RY_B1] = {"b1", "B1", RYI_UNSIGNED, 1, 0, false, RY_B1, 0},
    TWINS(U4, "u4", RYI_UNSIGNED, 4, 0),
    TWINS(U8, "u8", RYI_UNSIGNED, 8, 0),
    TWINS(U16, "u16", RYI_UNSIGNED, 16, 0),
    TWINS(U32, "u32", RYI_UNSIGNED, 32, 0),
    TWINS(U64, "u64", RYI_UNSIGNED, 64, 0),
    TWINS(S4, "s4", RYI_SIGNED, 4, 0),
    TWINS(S8, "s8", RYI_SIGNED, 8, 0),
    TWINS(S16, "s16", RYI_SIGNED, 16, 0),
    TWINS(S32, "s32", RYI_SIGNED, 32, 0),
    TWINS(S64, "s64", RYI_SIGNED, 64, 0),
    TWINS(F16, "f16", RYI_FLOAT, 16, 0),
    TWINS(BF16, "bf16", RYI_FLOAT, 16, 0),
    TWINS(F32, "f32", RYI_FLOAT, 32, 0),
    TWINS(F64, "f64", RYI_FLOAT, 64, 0),
    TWINS(FIX8, "fix8", RYI_FIXED, 8, INT8_MAX),
    TWINS(FIX16, "fix16", RYI_FIXED, 16, INT16_MAX),
};

ry_status ryi_storage_check(ry_type type, const char *argument)
{
    const ryi_type_info *info = ryi_type(type);
    RYI_REQUIRE(info->real != RY_TYPE_INVALID,
                "%s is %d, an unknown type; use RY_F32, RY_F64, RY_CF32 or RY_CF64", argument, (int)type);
    RYI_REQUIRE(info->real == RY_F32 || info->real == RY_F64 || info->number == RYI_FIXED,
                "%s is %s, which only GEMM plans take; use RY_F32, RY_F64, RY_CF32 or RY_CF64", argument,
                info->name);
    return RY_OK;
}

ry_status ryi_type_check(ry_type type, const char *argument)
{
    RYI_TRY(ryi_storage_check(type, argument));
    RYI_REQUIRE(ryi_types[type].steps == 0, "%s is %s, which only reduction plans take", argument,
                ryi_types[type].name);
    return RY_OK;
}
