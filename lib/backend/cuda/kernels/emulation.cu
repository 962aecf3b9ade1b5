/*
 * The passes round the 8-bit products of an emulated one, each bound by memory. The prelude gives PART,
 * PARTS, DEVICE_SCALARS and MODULI.
 *
 * Rounding moves an element of line a by at most d(a), so it moves a . b by at most d(a) |b|_1 + d(b) |a|_1.
 * The guard accepts if d(a) |b|_2 + d(b) |a|_2 <= TOLERANCE u |a| . |b|, where u is the unit roundoff. That
 * bounds the error by TOLERANCE sqrt(k) u |a| . |b|. The tolerance is well below 1 because a native sum whose
 * terms cancel as they come, as in a Fourier basis, is far more accurate than its own bound.
 */
#include "backend/cuda/kernels/emulation_launch.h"
#include "backend/cuda/kernels/gemm_element.cu"
#include "backend/cuda/kernels/warp.cu"

#define SINGLE (sizeof(PART) == sizeof(float))
#define ROUNDOFF (SINGLE ? 0x1p-24 : 0x1p-53)
#define TOLERANCE (SINGLE ? 0x1p-2 : 0x1p-5)
/* The bound is on an entry's magnitude. It says enough of both parts only if one of its lines mixes them. */
#define LEAST_MIX 0.2f
/* The guard's byte for an element of its line's typical size. Larger ones stop at 127. */
#define TYPICAL_BYTE 32

#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#define LAUNCH const __grid_constant__ ryi_emulation_launch launch

static inline element element_at(const ryi_lines *panel, int line, int term)
{
    return read_element((const PART *)panel->start +
                        (line * panel->line_stride + term * panel->term_stride) * PARTS);
}

/* Within this range of norms, no scale and no product of two overflows or underflows. */
static ryi_line describe_line(double squares, double cross, unsigned parts, int terms, double radius)
{
    if (parts == 0)
        return {1, 0, -__int_as_float(0x7f800000), 1};
    if (!(squares > 0x1p-800 && squares < 0x1p800))
        return {1, 0, __int_as_float(0x7fffffff)};
    const double norm = sqrt(squares), scale = ldexp(1.0, ilogb(radius / norm));
    const double rounding = sqrt(0.25 * PARTS) / scale, gain = TYPICAL_BYTE * sqrt((double)terms) / norm;
    /* The gain is a little less than the need assumes, which covers the roundings of both. */
    return {scale, gain * 0.9999, (float)(rounding * norm * gain * gain / (TOLERANCE * ROUNDOFF)),
            parts == 3 ? fmaxf((float)(cross / squares), 1e-30f) : 0};
}

/* Lanes follow whichever way the panel is contiguous. The sums' order is fixed, so that results repeat. */
KERNEL(32 * RYI_MEASURED_LINES) measure(LAUNCH)
{
    __shared__ double squares[RYI_MEASURED_LINES][33], crosses[RYI_MEASURED_LINES][33];
    __shared__ uint8_t seen[RYI_MEASURED_LINES][36];
    const ryi_lines *panel = launch.panels;
    const bool across = panel->line_stride < panel->term_stride;
    const int warp = threadIdx.x / 32, mine = across ? LANE : warp, slice = across ? warp : LANE;
    const int first = blockIdx.x * RYI_MEASURED_LINES, terms = first + mine < panel->count ? panel->terms : 0;
    double sum = 0, cross = 0;
    unsigned parts = 0; /* A bit for each that is not all zeros. */
#pragma unroll 8
    for (int term = slice; term < terms; term += 32) {
        const element x = element_at(panel, first + mine, term);
        for (int part = 0; part < PARTS; part++) {
            parts |= (x.at[part] != 0) << part;
            sum = fma((double)x.at[part], (double)x.at[part], sum);
        }
        if (PARTS == 2)
            cross += fabs((double)x.at[0] * (double)x.at[PARTS - 1]);
    }
    squares[mine][slice] = sum;
    crosses[mine][slice] = cross;
    seen[mine][slice] = parts;
    __syncthreads();
    sum = warp_add_double(squares[warp][LANE]);
    cross = warp_add_double(crosses[warp][LANE]);
    parts = warp_max(seen[warp][LANE] & 1) | warp_max(seen[warp][LANE] & 2);
    if (LANE == 0 && first + warp < panel->count)
        panel->lines[first + warp] = describe_line(sum, cross, parts, panel->terms, launch.moduli.radius);
}

typedef element packing_tile[RYI_PACKED_LINES][RYI_PACKED_TERMS + 1];

/* Blocks go along the panel's contiguous direction first. */
static inline void load_tile(const ryi_lines *panel, packing_tile tile, int *first_line, int *first_term)
{
    const bool across = panel->line_stride < panel->term_stride;
    const unsigned along = across ? (panel->count + RYI_PACKED_LINES - 1) / RYI_PACKED_LINES
                                  : (unsigned)panel->pitch / RYI_PACKED_TERMS;
    *first_line = (across ? blockIdx.x % along : blockIdx.x / along) * RYI_PACKED_LINES;
    *first_term = (across ? blockIdx.x / along : blockIdx.x % along) * RYI_PACKED_TERMS;
    UNROLLED
        for (unsigned turn = 0; turn < RYI_PACKED_LINES * RYI_PACKED_TERMS / RYI_EMULATION_THREADS; turn++) {
            const unsigned i = turn * RYI_EMULATION_THREADS + threadIdx.x;
            const int line = across ? i % RYI_PACKED_LINES : i / RYI_PACKED_TERMS;
            const int term = across ? i / RYI_PACKED_LINES : i % RYI_PACKED_TERMS;
            const bool inside = *first_line + line < panel->count && *first_term + term < panel->terms;
            tile[line][term] = inside ? element_at(panel, *first_line + line, *first_term + term) : element{};
        }
    __syncthreads();
}

static inline uint32_t low_bytes(const uint32_t words[4])
{
    return __byte_perm(__byte_perm(words[0], words[1], 0x40), __byte_perm(words[2], words[3], 0x40), 0x5410);
}

static inline void pack_magnitudes(const ryi_emulation_launch *launch, ryi_line line, const element *x,
                                   int8_t *to)
{
    uint32_t bytes[4];
    UNROLLED
        for (int i = 0; i < 4; i++) {
            const float re = x[32 * i].at[0] * line.gain, im = x[32 * i].at[PARTS - 1] * line.gain;
            bytes[i] = (uint32_t)fminf(PARTS == 2 ? __fsqrt_rd(re * re + im * im) : fabsf(re), 127);
        }
    *(uint32_t *)to = low_bytes(bytes);
}

static inline void pack_residues(const ryi_emulation_launch *launch, ryi_line line, const element *x,
                                 int8_t *to)
{
    const ryi_lines *panel = launch->panels;
    uint64_t parts[4][PARTS];
    UNROLLED
        for (int i = 0; i < 4; i++)
            for (int part = 0; part < PARTS; part++)
                parts[i][part] = llrint(conjugated_if(panel->conjugate, x[32 * i]).at[part] * line.scale) +
                                 ryi_residue_offset(SINGLE);
    UNROLLED
        for (const ryi_modulus *modulus = launch->moduli.list; modulus < launch->moduli.list + MODULI;
             modulus++) {
            uint32_t residues[PARTS][4];
            UNROLLED
                for (int i = 0; i < 4; i++) {
                    const int32_t re = ryi_fold(modulus, SINGLE, 0, parts[i][0]);
                    const int32_t im = PARTS == 2 ? ryi_fold(modulus, SINGLE, 1, parts[i][PARTS - 1]) : 0;
                    residues[0][i] = ryi_residue(modulus, re + im);
                    residues[PARTS - 1][i] = ryi_residue(modulus, re - im);
                }
            for (int part = 0; part < PARTS; part++, to += panel->channel_bytes)
                *(uint32_t *)to = low_bytes(residues[part]);
        }
}

/* A lane packs terms that are 32 apart into one word. A and B agree on that order, so no sum changes. */
static inline void pack(const ryi_emulation_launch *launch, bool for_guard)
{
    __shared__ packing_tile tile;
    const ryi_lines *panel = launch->panels;
    int first_line, first_term;
    load_tile(panel, tile, &first_line, &first_term);
    ROLLED
    for (int i = threadIdx.x / 32; i < RYI_PACKED_LINES; i += RYI_EMULATION_THREADS / 32) {
        const ryi_line line = panel->lines[min(first_line + i, panel->count - 1)];
        int8_t *to = panel->packed + (first_line + i) * panel->pitch + first_term + 4 * LANE;
        if (for_guard)
            pack_magnitudes(launch, line, &tile[i][LANE], to);
        else
            pack_residues(launch, line, &tile[i][LANE], to);
    }
}

KERNEL(RYI_EMULATION_THREADS) pack_for_guard(LAUNCH)
{
    pack(&launch, true);
}

KERNEL(RYI_EMULATION_THREADS) pack_for_product(LAUNCH)
{
    pack(&launch, false);
}

/* A thread's row of the tile, and its block's place along the columns. */
static inline bool find_entry(const ryi_emulation_launch *launch, int *row, int *column)
{
    const unsigned down = (launch->panels[0].count + RYI_EMULATION_THREADS - 1) / RYI_EMULATION_THREADS;
    *row = blockIdx.x % down * RYI_EMULATION_THREADS + threadIdx.x;
    *column = blockIdx.x / down;
    return *row < launch->panels[0].count;
}

/* A line of zeros needs minus infinity, and one that cannot be emulated needs a NaN. */
KERNEL(RYI_EMULATION_THREADS) check(LAUNCH)
{
    int row, group;
    if (!find_entry(&launch, &row, &group))
        return;
    const ryi_line a = launch.panels[0].lines[row];
    bool accepted = true;
    UNROLLED
        for (int i = 0; i < RYI_CHECKED_COLUMNS; i++) {
            const int column = min(group * RYI_CHECKED_COLUMNS + i, launch.panels[1].count - 1);
            const ryi_line *b = &launch.panels[1].lines[column];
            accepted &= a.need + b->need <= (float)launch.sums[column * launch.sums_ld + row];
            if (PARTS == 2)
                accepted &= a.mix + b->mix == 0 || a.mix + b->mix >= LEAST_MIX;
        }
    if (!accepted)
        *launch.refused = 1;
}

static inline element rebuild(const ryi_emulation_launch *launch, int row, int column)
{
    const int32_t *sums = launch->sums + column * launch->sums_ld + row;
    int32_t channels[MODULI][PARTS];
    UNROLLED
        for (int i = 0; i < MODULI * PARTS; i++)
            channels[i / PARTS][i % PARTS] = __ldcs(sums + i * launch->sums_stride);
    const double scale = launch->panels[0].lines[row].scale * launch->panels[1].lines[column].scale;
    element x;
    UNROLLED
        for (int part = 0; part < PARTS; part++) {
            ryi_rebuilt rebuilt = {};
            UNROLLED
                for (int i = 0; i < MODULI; i++) {
                    const int32_t first = channels[i][0], second = PARTS == 2 ? channels[i][PARTS - 1] : 0;
                    ryi_rebuild_add(&launch->moduli.list[i], part,
                                    part == 0 ? first + second : first - second, &rebuilt);
                }
            x.at[part] = (PART)(ryi_rebuild(&launch->moduli, SINGLE, rebuilt) * (1 / scale));
        }
    return x;
}

KERNEL(RYI_EMULATION_THREADS) finish(LAUNCH)
{
    int row, column;
    if (!find_entry(&launch, &row, &column))
        return;
    const element x = rebuild(&launch, row, column);
    const element alpha = read_scalar(&launch.gemm, ALPHA), beta = read_scalar(&launch.gemm, BETA);
    PART *d = (PART *)launch.gemm.d + (row * launch.d_strides[0] + column * launch.d_strides[1]) * PARTS;
    const PART *c =
        (const PART *)launch.gemm.c + (row * launch.c_strides[0] + column * launch.c_strides[1]) * PARTS;
    element sum = launch.adds     ? read_element(d)
                  : is_zero(beta) ? element{}
                                  : multiply_add(beta, read_element(c), element{});
    if (!is_zero(alpha))
        sum = multiply_add(alpha, x, sum);
    for (int part = 0; part < PARTS; part++)
        d[part] = sum.at[part];
}
