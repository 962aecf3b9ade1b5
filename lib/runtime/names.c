/* The names of the public enumerations, and what each type and layout is. */
#include <rankyard/type_utils.h>

#include "base/size.h"
#include "base/text.h"
#include "base/type.h"
#include "runtime/call.h"

#include <stdio.h>

/* `aliases` are read and never written: a list with commas, or NULL. */
typedef struct spelling {
    const char *name, *pretty_name, *aliases;
} spelling;

typedef struct enumeration {
    const char *what;
    int count;
    const spelling *members; /* NULL for ry_type, whose names are in the table of types. */
} enumeration;

#define INVALID                    \
    {                              \
        "invalid", "Invalid", NULL \
    }

static const spelling space_members[] = {
    [RY_DEVICE] = {"device", "Device", NULL},
    [RY_HOST] = {"host", "Host", NULL},
};

static const spelling layout_members[] = {
    [RY_COLUMN_MAJOR] = {"column", "ColumnMajor", "col,n"},
    [RY_ROW_MAJOR] = {"row", "RowMajor", "t"},
    [RY_COLUMN_INTERLEAVED_4] = {"column_k4", "ColumnMajorInterleavedK4", NULL},
    [RY_COLUMN_INTERLEAVED_16] = {"column_k16", "ColumnMajorInterleavedK16", NULL},
    [RY_ROW_INTERLEAVED_4] = {"row_k4", "RowMajorInterleavedK4", NULL},
    [RY_ROW_INTERLEAVED_16] = {"row_k16", "RowMajorInterleavedK16", NULL},
    [RY_NCHW] = {"nchw", "TensorNCHW", NULL},
    [RY_NHWC] = {"nhwc", "TensorNHWC", NULL},
    [RY_LAYOUT_INVALID] = INVALID,
};

static const spelling kind_members[] = {
    [RY_GEMM_PLAIN] = {"plain", "Plain", "gemm"},
    [RY_GEMM_BATCHED] = {"batched", "Batched", NULL},
    [RY_GEMM_ARRAY] = {"array", "Array", NULL},
    [RY_GEMM_PLANAR] = {"planar", "PlanarComplex", NULL},
    [RY_GEMM_PLANAR_BATCHED] = {"planar_batched", "PlanarComplexBatched", NULL},
    [RY_GEMM_KIND_INVALID] = INVALID,
};

static const spelling split_members[] = {
    [RY_SPLIT_K_AUTO] = {"auto", "Auto", NULL},
    [RY_SPLIT_K_NONE] = {"none", "None", NULL},
    [RY_SPLIT_K_SERIAL] = {"serial", "Serial", NULL},
    [RY_SPLIT_K_PARALLEL] = {"parallel", "Parallel", NULL},
    [RY_SPLIT_K_PARALLEL_SERIAL] = {"parallel_serial", "ParallelSerial", NULL},
    [RY_SPLIT_K_INVALID] = INVALID,
};

static const spelling opcode_members[] = {
    [RY_SIMT] = {"simt", "Simt", NULL},
    [RY_TENSOR_OP] = {"tensor_op", "TensorOp", NULL},
    [RY_WMMA_TENSOR_OP] = {"wmma_tensor_op", "WmmaTensorOp", NULL},
    [RY_OPCODE_CLASS_INVALID] = INVALID,
};

static const enumeration types = {"type", RYI_TYPE_COUNT, NULL};
static const enumeration spaces = {"space", RYI_COUNT(space_members), space_members};
static const enumeration layouts = {"layout", RYI_COUNT(layout_members), layout_members};
static const enumeration kinds = {"kind of GEMM", RYI_COUNT(kind_members), kind_members};
static const enumeration splits = {"split-K mode", RYI_COUNT(split_members), split_members};
static const enumeration opcodes = {"opcode class", RYI_COUNT(opcode_members), opcode_members};

static spelling spelling_of(const enumeration *all, int member)
{
    if (member < 0 || member >= all->count)
        return (spelling)INVALID;
    if (all->members != NULL)
        return all->members[member];
    const ryi_type_info *type = ryi_type((ry_type)member);
    return (spelling){type->name, type->pretty_name, NULL};
}

static bool spells(ryi_text text, spelling member)
{
    bool found = ryi_text_equals(text, ryi_text_of(member.name)) ||
                 ryi_text_equals(text, ryi_text_of(member.pretty_name));
    if (member.aliases != NULL)
        for (ryi_text rest = ryi_text_of(member.aliases), alias; ryi_text_split(&rest, ',', &alias);)
            found |= ryi_text_equals(text, alias);
    return found;
}

static ry_status find(const enumeration *all, const char *text, int *member)
{
    RYI_REQUIRE_POINTER(text);
    char names[RYI_MESSAGE_BYTES] = "";
    size_t length = 0;
    for (*member = 0; *member < all->count; ++*member) {
        const spelling candidate = spelling_of(all, *member);
        if (spells(ryi_text_of(text), candidate))
            return RY_OK;
        length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", length > 0 ? ", " : "",
                                   candidate.name);
    }
    return RYI_FAIL(RY_ERR_ARGUMENT, "'%.80s' is no %s; the names are %s", text, all->what, names);
}

/* Defines an enumeration's _name and _from_name. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot have them. */
#define DEFINE_NAMES(enum_type, member, all)                                                               \
    const char *enum_type##_name(enum_type member, bool pretty)                                            \
    {                                                                                                      \
        const spelling found = spelling_of(&(all), (int)(member));                                         \
        return pretty ? found.pretty_name : found.name;                                                    \
    }                                                                                                      \
    ry_status enum_type##_from_name(const char *text, enum_type *member)                                   \
    {                                                                                                      \
        const ryi_call call = ryi_call_begin(NULL, __func__);                                              \
        int found = 0;                                                                                     \
        const ry_status status =                                                                           \
            (member) != NULL ? find(&(all), text, &found) : RYI_FAIL(RY_ERR_ARGUMENT, #member " is NULL"); \
        if (status == RY_OK)                                                                               \
            *(member) = (enum_type)found;                                                                  \
        return ryi_call_end(&call, status);                                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_NAMES(ry_type, type, types)
DEFINE_NAMES(ry_space, space, spaces)
DEFINE_NAMES(ry_layout, layout, layouts)
DEFINE_NAMES(ry_gemm_kind, kind, kinds)
DEFINE_NAMES(ry_split_k, split_k, splits)
DEFINE_NAMES(ry_opcode_class, opcode_class, opcodes)

int ry_type_bits(ry_type type)
{
    return ryi_type(type)->bits;
}

ry_type ry_type_real(ry_type type)
{
    return ryi_type(type)->real;
}

bool ry_type_is_complex(ry_type type)
{
    return ryi_type(type)->is_complex;
}

bool ry_type_is_integer(ry_type type)
{
    return ry_type_is_signed_integer(type) || ry_type_is_unsigned_integer(type);
}

bool ry_type_is_signed(ry_type type)
{
    return ryi_type(type)->number != RYI_NO_NUMBER && !ry_type_is_unsigned_integer(type);
}

bool ry_type_is_signed_integer(ry_type type)
{
    return ryi_type(type)->number == RYI_SIGNED;
}

bool ry_type_is_unsigned_integer(ry_type type)
{
    return ryi_type(type)->number == RYI_UNSIGNED;
}

bool ry_type_is_float(ry_type type)
{
    return ryi_type(type)->number == RYI_FLOAT;
}

int ry_layout_stride_rank(ry_layout layout)
{
    if ((unsigned)layout >= RY_LAYOUT_INVALID)
        return 0;
    return layout == RY_NCHW || layout == RY_NHWC ? 3 : 1;
}
