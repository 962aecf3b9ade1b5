/* Checks a caller's configuration, and turns it into a product. */
#include "gemm/config.h"

#include "base/size.h"
#include "base/type.h"

#include <inttypes.h>

static const char *const NAMES[RYI_OPERANDS] = {"config.a", "config.b", "config.c", "config.d"};

static bool is_planar(ry_gemm_kind kind)
{
    return kind == RY_GEMM_PLANAR || kind == RY_GEMM_PLANAR_BATCHED;
}

static bool is_strided(ry_gemm_kind kind)
{
    return kind == RY_GEMM_BATCHED || kind == RY_GEMM_PLANAR_BATCHED;
}

static ry_status check_count(int64_t count, const char *owner, const char *field)
{
    RYI_REQUIRE(count >= 0, "%s.%s is %" PRId64 "; it must not be negative", owner, field, count);
    return RY_OK;
}

static ry_status check_type(ry_type type, const char *owner, const char *field)
{
    RYI_REQUIRE((unsigned)type < RYI_TYPE_COUNT, "%s.%s is %d, an unknown type", owner, field, (int)type);
    RYI_REQUIRE(type == RY_TYPE_INVALID || (RYI_GEMM_TYPES >> type & 1) != 0,
                "%s.%s is %s, which products do not take", owner, field, ryi_type(type)->name);
    return RY_OK;
}

static ry_status check_fields(const ry_gemm_config *config)
{
    RYI_REQUIRE((unsigned)config->kind < RY_GEMM_KIND_INVALID, "config.kind is %d, an unknown kind",
                (int)config->kind);
    RYI_TRY(check_type(config->type, "config", "type"));
    RYI_TRY(check_type(config->accumulator, "config", "accumulator"));
    RYI_TRY(check_type(config->scalar, "config", "scalar"));
    RYI_TRY(check_count(config->m, "config", "m"));
    RYI_TRY(check_count(config->n, "config", "n"));
    RYI_TRY(check_count(config->k, "config", "k"));
    RYI_TRY(check_count(config->batch, "config", "batch"));
    RYI_REQUIRE(config->batch <= 1 || is_strided(config->kind) || config->kind == RY_GEMM_ARRAY,
                "config.batch is %" PRId64 ", but config.kind has no batch", config->batch);
    RYI_REQUIRE((unsigned)config->split_k < RY_SPLIT_K_INVALID, "config.split_k is %d, an unknown mode",
                (int)config->split_k);
    RYI_TRY(check_count(config->split_k_slices, "config", "split_k_slices"));
    RYI_REQUIRE(config->split_k != RY_SPLIT_K_NONE || config->split_k_slices <= 1,
                "config.split_k_slices is %d, but config.split_k is RY_SPLIT_K_NONE", config->split_k_slices);
    RYI_REQUIRE(config->space == RY_DEVICE || config->space == RY_HOST,
                "config.space is %d; use RY_DEVICE or RY_HOST", (int)config->space);
    RYI_REQUIRE(config->tune_seconds >= 0, "config.tune_seconds is %g; it must be 0 or more",
                config->tune_seconds);
    return RY_OK;
}

static ry_status check_matrix(const ry_gemm_config *config, const ry_matrix *given, int operand)
{
    const char *name = NAMES[operand];
    RYI_TRY(check_type(given->type, name, "type"));
    RYI_REQUIRE(given->type != RY_TYPE_INVALID || config->type != RY_TYPE_INVALID,
                "neither %s.type nor config.type is set", name);
    RYI_REQUIRE((unsigned)given->layout < RY_LAYOUT_INVALID, "%s.layout is %d, an unknown layout", name,
                (int)given->layout);
    RYI_REQUIRE(operand <= RYI_B || !given->transpose, "%s.transpose is set; only A and B have an op", name);
    RYI_REQUIRE(operand <= RYI_B || !given->conjugate, "%s.conjugate is set; only A and B have an op", name);
    RYI_TRY(check_count(given->ld, name, "ld"));
    RYI_TRY(check_count(given->batch_stride, name, "batch_stride"));
    RYI_TRY(check_count(given->imaginary_stride, name, "imaginary_stride"));
    RYI_REQUIRE(given->imaginary_stride == 0 || is_planar(config->kind),
                "%s.imaginary_stride is set, but config.kind is not planar", name);
    RYI_REQUIRE(!given->shared || config->kind != RY_GEMM_ARRAY,
                "%s.shared is set; with RY_GEMM_ARRAY, repeat the pointer", name);
    RYI_REQUIRE(!given->shared || operand != RYI_D || config->batch <= 1,
                "config.d.shared is set; every entry needs a D of its own");
    RYI_REQUIRE((given->reserved[0] | given->reserved[1] | given->reserved[2]) == 0,
                "%s.reserved must be zero", name);
    return RY_OK;
}

/* Sets the axes of a stored rows x columns matrix, and the elements from it to a packed neighbour. */
static ry_status lay_out_images(const ry_matrix *given, const char *name, int64_t rows, int64_t columns,
                                ryi_matrix *matrix, int64_t *storage)
{
    const int64_t pixels = given->ld != 0 && rows != 0 ? given->ld : ryi_max(rows, 1);
    RYI_REQUIRE(rows % pixels == 0,
                "%s.ld is %" PRId64 "; in NCHW it is H W, and must divide the %" PRId64 " rows", name, pixels,
                rows);
    RYI_TRY(ryi_size_multiply(rows, columns, name, storage));
    matrix->rows = pixels >= rows ? (ryi_axis){1, 1} : (ryi_axis){pixels, pixels * columns};
    matrix->columns = (ryi_axis){1, pixels};
    return RY_OK;
}

/* The same for the layouts whose lines, or groups of lines, are ld apart. */
static ry_status lay_out_lines(const ry_matrix *given, const char *name, int64_t rows, int64_t columns,
                               ryi_matrix *matrix, int64_t *storage)
{
    static const struct {
        bool by_rows;
        int group;
    } layouts[RY_LAYOUT_INVALID] = {[RY_COLUMN_MAJOR] = {false, 1},
                                    [RY_ROW_MAJOR] = {true, 1},
                                    [RY_COLUMN_INTERLEAVED_4] = {false, 4},
                                    [RY_COLUMN_INTERLEAVED_16] = {false, 16},
                                    [RY_ROW_INTERLEAVED_4] = {true, 4},
                                    [RY_ROW_INTERLEAVED_16] = {true, 16},
                                    [RY_NHWC] = {true, 1}};
    const bool by_rows = layouts[given->layout].by_rows;
    const int group = layouts[given->layout].group;
    int64_t packed;
    RYI_TRY(ryi_size_multiply(by_rows ? columns : rows, group, name, &packed));
    const int64_t ld = given->ld != 0 ? given->ld : ryi_max(packed, 1);
    RYI_REQUIRE(ld >= packed,
                "%s.ld is %" PRId64 "; it must be at least %" PRId64 ", as the matrix is stored %" PRId64
                " x %" PRId64,
                name, ld, packed, rows, columns);
    RYI_REQUIRE(given->layout != RY_NHWC || ld == packed || packed == 0,
                "%s.ld is %" PRId64 "; NHWC is packed, so it must be 0 or %" PRId64, name, ld, packed);
    const int64_t lines = ryi_ceil_div(by_rows ? rows : columns, group);
    /* A stride that is never stepped may be any number, which methods would overflow in scaling it. */
    const ryi_axis along = {1, group}, across = {group, lines > 1 && packed != 0 ? ld : ryi_max(packed, 1)};
    matrix->rows = by_rows ? across : along;
    matrix->columns = by_rows ? along : across;
    return ryi_size_multiply(lines, ld, name, storage);
}

/* op(X) is rows x columns. */
static ry_status read_matrix(const ry_gemm_config *config, const ry_matrix *given, int operand, int64_t rows,
                             int64_t columns, ryi_matrix *matrix)
{
    const char *name = NAMES[operand];
    RYI_TRY(check_matrix(config, given, operand));
    matrix->type = given->type != RY_TYPE_INVALID ? given->type : config->type;
    const bool is_complex = ryi_type(matrix->type)->is_complex;
    matrix->conjugate = given->conjugate && is_complex;
    int64_t storage;
    RYI_TRY((given->layout == RY_NCHW ? lay_out_images : lay_out_lines)(
        given, name, given->transpose ? columns : rows, given->transpose ? rows : columns, matrix, &storage));
    if (given->transpose) {
        const ryi_axis stored_rows = matrix->rows;
        matrix->rows = matrix->columns;
        matrix->columns = stored_rows;
    }
    if (is_planar(config->kind) && is_complex) {
        matrix->imaginary_stride =
            given->imaginary_stride != 0 ? given->imaginary_stride : ryi_max(storage, 1);
        RYI_REQUIRE(!__builtin_add_overflow(storage, matrix->imaginary_stride, &storage),
                    "%s.imaginary_stride is too large: it overflows 64 bits", name);
    }
    if (is_strided(config->kind) && !given->shared && config->batch > 1 && rows != 0 && columns != 0)
        matrix->batch_stride = given->batch_stride != 0 ? given->batch_stride : storage;
    return RY_OK;
}

static bool is_zeroed(const ry_matrix *m)
{
    return m->type == RY_TYPE_INVALID && m->layout == RY_COLUMN_MAJOR && !m->transpose && !m->conjugate &&
           !m->shared &&
           (m->ld | m->batch_stride | m->imaginary_stride | m->reserved[0] | m->reserved[1] |
            m->reserved[2]) == 0;
}

static ry_status read_matrices(const ry_gemm_config *config, ryi_product *p)
{
    ry_matrix d = config->d;
    if (is_zeroed(&d)) {
        d = config->c;
        d.shared = false;
    }
    RYI_TRY(read_matrix(config, &config->a, RYI_A, p->m, p->k, &p->a));
    RYI_TRY(read_matrix(config, &config->b, RYI_B, p->k, p->n, &p->b));
    RYI_TRY(read_matrix(config, &config->c, RYI_C, p->m, p->n, &p->c));
    return read_matrix(config, &d, RYI_D, p->m, p->n, &p->d);
}

static ry_type default_accumulator(const ryi_product *p)
{
    const ryi_type_info *d = ryi_type(ryi_type(p->d.type)->real);
    const ryi_type_info *inputs[] = {ryi_type(ryi_type(p->a.type)->real),
                                     ryi_type(ryi_type(p->b.type)->real)};
    const bool floating = inputs[0]->number == RYI_FLOAT || inputs[1]->number == RYI_FLOAT;
    bool wide = d->bits == 64, all_unsigned = d->number == RYI_UNSIGNED;
    for (int i = 0; i < 2; i++) {
        wide |= inputs[i]->bits > (!floating ? 8 : (inputs[i]->number == RYI_FLOAT ? 32 : 16));
        all_unsigned &= inputs[i]->number == RYI_UNSIGNED;
    }
    static const ry_type choices[3][2][2] = {{{RY_F32, RY_CF32}, {RY_F64, RY_CF64}},
                                             {{RY_U32, RY_CU32}, {RY_U64, RY_CU64}},
                                             {{RY_S32, RY_CS32}, {RY_S64, RY_CS64}}};
    return choices[floating ? 0 : (all_unsigned ? 1 : 2)][wide][ryi_type(p->d.type)->is_complex];
}

static ry_status check_keeps_imaginary(ry_type from, const char *from_name, ry_type to, const char *to_name)
{
    RYI_REQUIRE(ryi_type(to)->is_complex || !ryi_type(from)->is_complex,
                "config.%s is %s, but config.%s is %s; the imaginary parts would be lost", to_name,
                ryi_type(to)->name, from_name, ryi_type(from)->name);
    return RY_OK;
}

static ry_status read_arithmetic(const ry_gemm_config *config, ryi_product *p)
{
    p->accumulator = config->accumulator != RY_TYPE_INVALID ? config->accumulator : default_accumulator(p);
    p->scalar = config->scalar != RY_TYPE_INVALID ? config->scalar : p->accumulator;
    const ry_type sources[] = {p->a.type, p->b.type, p->c.type, p->accumulator, p->scalar};
    static const char *const names[] = {"a.type", "b.type", "c.type", "accumulator", "scalar"};
    for (size_t i = 0; i < RYI_COUNT(sources); i++)
        RYI_TRY(check_keeps_imaginary(sources[i], names[i], p->d.type, "d.type"));
    for (int i = RYI_A; i <= RYI_B; i++) {
        RYI_TRY(check_keeps_imaginary(sources[i], names[i], p->accumulator, "accumulator"));
        RYI_REQUIRE(ryi_type(p->accumulator)->number == RYI_FLOAT ||
                        ryi_type(sources[i])->number != RYI_FLOAT,
                    "config.accumulator is %s, but config.%s is %s; it must be floating point too",
                    ryi_type(p->accumulator)->name, names[i], ryi_type(sources[i])->name);
        RYI_REQUIRE(!config->xor_form || sources[i] == RY_B1,
                    "config.xor_form is set, but config.%s is %s, not b1", names[i],
                    ryi_type(sources[i])->name);
    }
    RYI_REQUIRE(!is_planar(config->kind) || ryi_type(p->d.type)->is_complex,
                "config.kind is planar, but config.d.type is %s, which is not complex",
                ryi_type(p->d.type)->name);
    return RY_OK;
}

ry_status ryi_product_measure(const ryi_product *p, ryi_footprint footprints[RYI_OPERANDS])
{
    const ryi_matrix *matrices[] = {&p->a, &p->b, &p->c, &p->d};
    const int64_t batch = p->pointers ? ryi_min(p->batch, 1) : p->batch;
    for (int i = 0; i < RYI_OPERANDS; i++)
        RYI_TRY(ryi_footprint_measure(matrices[i], i == RYI_B ? p->k : p->m, i == RYI_A ? p->k : p->n, batch,
                                      NAMES[i], &footprints[i]));
    return RY_OK;
}

static ry_status measure(const ryi_product *p, ryi_footprint footprints[RYI_OPERANDS])
{
    RYI_TRY(ryi_product_measure(p, footprints));
    RYI_REQUIRE(ryi_footprint_is_nested(&footprints[RYI_D]),
                "the ld, batch_stride and imaginary_stride of config.d (or config.c, if d is zeroed) let D's "
                "entries or planes run into one another");
    int64_t elements;
    RYI_TRY(ryi_size_multiply(p->m, p->n, "config.m times config.n", &elements));
    RYI_TRY(ryi_size_multiply(elements, p->batch, "config.batch", &elements));
    const ryi_matrix addresses = {RY_U64, .rows = {1, 1}, .columns = {1, 1}};
    for (int i = 0; i < RYI_OPERANDS && p->pointers; i++)
        RYI_TRY(ryi_footprint_measure(&addresses, p->batch, footprints[i].bytes != 0, 1, "config.batch",
                                      &footprints[i]));
    return RY_OK;
}

ry_status ryi_gemm_describe(const ry_gemm_config *config, ryi_gemm_description *description)
{
    RYI_TRY(check_fields(config));
    const bool pointers = config->kind == RY_GEMM_ARRAY;
    ryi_product *p = &description->product;
    *p = (ryi_product){.m = config->m,
                       .n = config->n,
                       .k = config->k,
                       .batch = is_strided(config->kind) || pointers ? config->batch : 1,
                       .pointers = pointers,
                       .device_scalars = config->device_scalars,
                       .split_k = config->split_k,
                       .split_k_slices = config->split_k_slices,
                       .workspace_limit = config->workspace_limit != 0 ? config->workspace_limit
                                                                       : RYI_DEFAULT_WORKSPACE_LIMIT,
                       .xor_form = config->xor_form};
    RYI_TRY(read_matrices(config, p));
    RYI_TRY(read_arithmetic(config, p));
    return measure(p, description->footprints);
}
