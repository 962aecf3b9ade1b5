/*
 * Double-precision products of 8 by 4 and 4 by 8 on the tensor cores. Lane 4g + t gives a(g, t) and b(t, g),
 * and holds columns 2t and 2t + 1 of row g of the sums.
 */
#include "backend/cuda/kernels/warp.cu"

static inline void dmma(double sums[2], double a, double b)
{
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sums[0]), "+d"(sums[1])
        : "d"(a), "d"(b));
#else
    for (int k = 0; k < 4; k++)
        for (int c = 0; c < 2; c++)
            sums[c] = fma(__shfl_sync(WHOLE_WARP, a, LANE / 4 * 4 + k),
                          __shfl_sync(WHOLE_WARP, b, (LANE % 4 * 2 + c) * 4 + k), sums[c]);
#endif
}

/* Hopper reaches its full rate only with two of these at once. */
static inline void dmma_pair(double first[2], double second[2], double a_first, double a_second, double b)
{
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(first[0]), "+d"(first[1]), "+d"(second[0]), "+d"(second[1])
        : "d"(a_first), "d"(a_second), "d"(b));
#else
    dmma(first, a_first, b);
    dmma(second, a_second, b);
#endif
}

/*
 * `rows` groups of rows times one group of columns. a[r] holds a real, or both parts of a complex number, and
 * b is part `part` of its own. A complex group's two parts make a pair, and so do two real groups.
 */
static inline void dmma_column(int rows, double sums[][PARTS][2], const double a[][PARTS], double b, int part)
{
    enum { IM = PARTS - 1 };
    UNROLLED
        for (int r = 0; r < rows; r += 3 - PARTS) {
            if (PARTS == 2)
                dmma_pair(sums[r][0], sums[r][IM], part == 0 ? a[r][0] : -a[r][IM],
                          part == 0 ? a[r][IM] : a[r][0], b);
            else if (r + 1 < rows)
                dmma_pair(sums[r][0], sums[r + 1][0], a[r][0], a[r + 1][0], b);
            else
                dmma(sums[r][0], a[r][0], b);
        }
}
