/* The table of element types. */
#include "base/type.h"

#include "base/size.h"

static const ryi_type_info types[] = {
    [RY_F32] = {"f32", 4, false, RY_F32},
    [RY_F64] = {"f64", 8, false, RY_F64},
    [RY_CF32] = {"cf32", 8, true, RY_F32},
    [RY_CF64] = {"cf64", 16, true, RY_F64},
};

ry_status ryi_type_check(ry_type type, const char *argument)
{
    RYI_REQUIRE((unsigned)type < RYI_COUNT(types) && types[type].name != NULL,
                "%s is %d, an unknown type; use RY_F32, RY_F64, RY_CF32 or RY_CF64", argument, (int)type);
    return RY_OK;
}

const ryi_type_info *ryi_type(ry_type type)
{
    return &types[type];
}
