/* QUDA's reductions, under its names, as programs. */
#include "base/size.h"
#include "base/text.h"
#include "runtime/call.h"

#include <rankyard/reduce.h>

#define N(x) "sum(abs2(" x "))"
#define DOT(x, y) "sum(conj(" x ")*" y ")"
#define RE_DOT(x, y) "sum(re(conj(" x ")*" y "))"
#define HEAVY_QUARK(x)                                                                 \
    "let sx = site(abs2(" x ")); let sr = site(abs2(r)); xx = sum(sx); rr = sum(sr); " \
    "h = mean(sx > 0 ? sr/sx : 1)"

static const struct {
    const char *name, *vectors, *scalars, *program;
} ENTRIES[] = {
    {"norm1", "x", "", "s = sum(abs(x))"},
    {"norm2", "x", "", "xx = " N("x")},
    {"max", "x", "", "m = max(max(maxpart(x)), 0)"},
    {"max_deviation", "x, y", "",
     "let d = x - y; m = max(max(maxpart(d)), 0); "
     "at = atmax(maxpart(d), abs(abs(im(d)) > abs(re(d)) ? im(y) : re(y)))"},
    {"reDotProduct", "x, y", "", "xy = " RE_DOT("x", "y")},
    {"reDotProductNormA", "x, y", "", "xy = " RE_DOT("x", "y") "; xx = " N("x")},
    {"cDotProduct", "x, y", "", "xy = " DOT("x", "y")},
    {"cDotProductNormA", "x, y", "", "xy = " DOT("x", "y") "; xx = " N("x")},
    {"cDotProductNormB", "x, y", "", "xy = " DOT("x", "y") "; yy = " N("y")},
    {"cDotProductNormAB", "x, y", "", "xy = " DOT("x", "y") "; xx = " N("x") "; yy = " N("y")},
    {"axpyNorm", "x, y", "a", "y += a*x; yy = " N("y")},
    {"axpbyzNorm", "x, y, z", "a, b", "z = a*x + b*y; zz = " N("z")},
    {"xmyNorm", "x, y", "", "y = x - y; yy = " N("y")},
    {"caxpyNorm", "x, y", "complex a", "y += a*x; yy = " N("y")},
    {"caxpbyNorm", "x, y", "complex a, complex b", "y = a*x + b*y; yy = " N("y")},
    {"axpyReDot", "x, y", "a", "y += a*x; xy = " RE_DOT("x", "y")},
    {"caxpyXmazNormX", "x, y, z", "complex a", "y += a*x; x -= a*z; xx = " N("x")},
    {"cabxpyAxNorm", "x, y", "a, complex b", "x *= a; y += b*x; yy = " N("y")},
    {"cabxpyzAxNorm", "x, y, z", "a, complex b", "x *= a; z = y + b*x; zz = " N("z")},
    {"xpaycDotzy", "x, y, z", "a", "y = x + a*y; zy = " DOT("z", "y")},
    {"caxpyDotzy", "x, y, z", "complex a", "y += a*x; zy = " DOT("z", "y")},
    {"caxpbypzYmbwcDotProductUYNormY", "x, y, z, w, u", "complex a, complex b",
     "z += a*x + b*y; y -= b*w; uy = " DOT("u", "y") "; yy = " N("y")},
    {"axpyCGNorm", "x, y", "a", "let old = y; y += a*x; yy = " N("y") "; yd = " RE_DOT("y", "(y - old)")},
    {"HeavyQuarkResidualNorm", "x, r", "", HEAVY_QUARK("x")},
    {"xpyHeavyQuarkResidualNorm", "x, y, r", "", HEAVY_QUARK("x + y")},
    {"tripleCGReduction", "x, y, z", "", "xx = " N("x") "; yy = " N("y") "; yz = " RE_DOT("y", "z")},
    {"quadrupleCGReduction", "x, y, z, w", "",
     "xx = " N("x") "; yy = " N("y") "; yz = " RE_DOT("y", "z") "; ww = " N("w")},
    {"quadrupleCG3InitNorm", "x, y, z, w, v", "a", "z = x; w = y; x += a*y; y -= a*v; yy = " N("y")},
    {"quadrupleCG3UpdateNorm", "x, y, z, w, v", "a, b",
     "let x0 = x; let y0 = y; x = b*(x0 + a*y0) + (1 - b)*z; y = b*(y0 - a*v) + (1 - b)*w; z = x0; w = y0; "
     "yy = " N("y")},
};

const char *ry_reduce_catalogue(int index)
{
    return (size_t)index < RYI_COUNT(ENTRIES) ? ENTRIES[index].name : NULL;
}

static ry_status lookup(const char *name, ry_reduce_config *config)
{
    ry_reduce_config ours;
    RYI_REQUIRE_POINTER(name);
    RYI_TRY(ryi_struct_read(&ours, sizeof ours, config, "config"));
    for (size_t i = 0; i < RYI_COUNT(ENTRIES); i++)
        if (ryi_text_equals(ryi_text_of(name), ryi_text_of(ENTRIES[i].name))) {
            ours.program = ENTRIES[i].program;
            ours.vectors = ENTRIES[i].vectors;
            ours.scalars = ENTRIES[i].scalars;
            return ryi_struct_write(config, &ours, sizeof ours, "config");
        }
    return RYI_FAIL(RY_ERR_ARGUMENT, "name is '%.64s', which ry_reduce_catalogue does not list", name);
}

ry_status ry_reduce_lookup(const char *name, ry_reduce_config *config)
{
    const ryi_call call = ryi_call_begin(NULL, __func__);
    return ryi_call_end(&call, lookup(name, config));
}
