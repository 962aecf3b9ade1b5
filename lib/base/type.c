/* The table of element types. */
#include "base/type.h"

#include "base/size.h"

static const ryi_type_info types[] = {
    [RY_F32] = {"f32", 4, false, RY_F32, 0},
    [RY_F64] = {"f64", 8, false, RY_F64, 0},
    [RY_CF32] = {"cf32", 8, true, RY_F32, 0},
    [RY_CF64] = {"cf64", 16, true, RY_F64, 0},
    [RY_FIX16] = {"fix16", 2, false, RY_FIX16, INT16_MAX},
    [RY_CFIX16] = {"cfix16", 4, true, RY_FIX16, INT16_MAX},
    [RY_FIX8] = {"fix8", 1, false, RY_FIX8, INT8_MAX},
    [RY_CFIX8] = {"cfix8", 2, true, RY_FIX8, INT8_MAX},
};

ry_status ryi_storage_check(ry_type type, const char *argument)
{
    RYI_REQUIRE((unsigned)type < RYI_COUNT(types) && types[type].name != NULL,
                "%s is %d, an unknown type; use RY_F32, RY_F64, RY_CF32 or RY_CF64", argument, (int)type);
    return RY_OK;
}

ry_status ryi_type_check(ry_type type, const char *argument)
{
    RYI_TRY(ryi_storage_check(type, argument));
    RYI_REQUIRE(types[type].steps == 0, "%s is %s, which only reduction plans take", argument,
                types[type].name);
    return RY_OK;
}

const ryi_type_info *ryi_type(ry_type type)
{
    return &types[type];
}
