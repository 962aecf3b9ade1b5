/*
 * A batch of small products, bound by memory. A block copies ENTRIES whole entries to shared memory, each
 * thread multiplies TILE_M by TILE_N outputs of one of them in registers, and D goes out through shared
 * memory too, so that every access to global memory is contiguous. Blocks overlap one another's phases.
 */
#include "backend/cuda/kernels/dmma.cu"
#include "backend/cuda/kernels/gemm_element.cu"

/* A block's share of an operand: `entries` of `outer` runs of `inner` contiguous elements. */
typedef struct operand {
    int inner, outer, entries;
    int pitch, entry_pitch; /* In shared memory. */
    int chunk;              /* Elements that move at once, where the address allows. */
    int64_t ld, batch_stride;
    bool by_rows; /* The contiguous index is the row. */
    bool flat;    /* The whole share is one run, in both memories. */
    bool shared;  /* Every block reads the same matrix, which should stay in the first-level cache. */
} operand;

static inline void move_bytes(bool loading, void *shared, void *global, int bytes, bool reused)
{
#if __CUDA_ARCH__ >= 800
    const unsigned to = (unsigned)__cvta_generic_to_shared(shared);
    if (loading && bytes == 16 && reused)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global));
    else if (loading && bytes == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global));
    else if (loading && bytes == 8)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(to), "l"(global));
    else if (loading)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(global));
    if (loading)
        return;
#endif
    if (bytes == 16)
        *(int4 *)(loading ? shared : global) = *(const int4 *)(loading ? global : shared);
    else if (bytes == 8)
        *(int2 *)(loading ? shared : global) = *(const int2 *)(loading ? global : shared);
    else
        *(int *)(loading ? shared : global) = *(const int *)(loading ? global : shared);
}

static inline void finish_loads(void)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}

/* Each thread keeps its place in a pattern that steps through the share, so every offset is a constant. */
static __forceinline__ void move_runs(bool loading, operand x, element *shared, const void *global,
                                      int64_t first, int entries)
{
    const int chunks = x.inner / x.chunk, across = min(chunks, THREADS),
              down = min(x.outer, THREADS / across);
    const int deep = min(x.entries, THREADS / (across * down)), bytes = x.chunk * (int)sizeof(element);
    const int i0 = threadIdx.x % across, o0 = threadIdx.x / across % down, e0 = threadIdx.x / (across * down);
    if (e0 >= deep)
        return;
    UNROLLED
        for (int e = 0; e < x.entries; e += deep) {
            if (e + e0 >= entries)
                return;
            element *entry = POINTERS
                                 ? ((element *const *)global)[e0 + e]
                                 : (element *)global + (first + e0) * x.batch_stride + e * x.batch_stride;
            element *from = entry + o0 * x.ld + i0 * x.chunk;
            element *to = shared + (e0 + e) * x.entry_pitch + o0 * x.pitch + i0 * x.chunk;
            if ((uint64_t)entry % bytes == 0) {
                UNROLLED
                    for (int o = 0; o < x.outer; o += down) {
                        UNROLLED
                            for (int i = 0; i < chunks; i += across)
                                if ((o + down <= x.outer || o + o0 < x.outer) &&
                                    (i + across <= chunks || i + i0 < chunks))
                                    move_bytes(loading, to + o * x.pitch + i * x.chunk,
                                               from + o * x.ld + i * x.chunk, bytes, x.shared);
                    }
                continue;
            }
            ROLLED
            for (int o = 0; o + o0 < x.outer; o += down)
                ROLLED
            for (int i = 0; i + i0 < chunks; i += across)
                for (int p = 0; p < x.chunk * PARTS; p++)
                    move_bytes(loading, (PART *)(to + o * x.pitch + i * x.chunk) + p,
                               (PART *)(from + o * x.ld + i * x.chunk) + p, sizeof(PART), x.shared);
        }
}

static __forceinline__ void move(bool loading, operand x, element *shared, const void *global, int entries)
{
    const int64_t first = (int64_t)blockIdx.x * ENTRIES;
    const operand run = {x.entries * x.entry_pitch, 1, 1, 0, 0, 16 / sizeof(element)};
    if (x.flat && entries == ENTRIES)
        move_runs(loading, run, shared, (const element *)global + first * x.batch_stride, 0, 1);
    else
        move_runs(loading, x, shared, global, first, min(entries, x.entries));
}

static inline int place(operand x, int entry, int row, int column)
{
    return (x.entries > 1 ? entry * x.entry_pitch : 0) +
           (x.by_rows ? row + column * x.pitch : column + row * x.pitch);
}

#define EACH_OUTPUT                      \
    UNROLLED                             \
        for (int j = 0; j < TILE_N; j++) \
            UNROLLED                     \
                for (int i = 0; i < TILE_M; i++)

/* A worker is a thread, or with tensor cores a warp. */
#define WORKER (TENSOR ? threadIdx.x / 32 : threadIdx.x)
#define WORKER_M (WORKER % WORKERS_M)
#define WORKER_N (WORKER / WORKERS_M % WORKERS_N)

#if TENSOR
#define ROW(i) (8 * (WORKER_M * TILE_M + (i)) + LANE / 4)
#define FIRST_COLUMN(group) (8 * (WORKER_N * TILE_N / 2 + (group)))
#define COLUMN(j) (FIRST_COLUMN((j) / 2) + LANE % 4 * 2 + (j) % 2)

/* Past the edge, rows and columns read whatever is there and are dropped later, and k reads zeros. */
static inline void multiply(const element *a, const element *b, int entry, element sums[TILE_N][TILE_M])
{
    double held[TILE_N / 2][TILE_M][PARTS][2] = {};
#pragma unroll 8
    for (int first = 0; first < K; first += 4) {
        const int k = first + LANE % 4;
        const bool present = K % 4 == 0 || k < K;
        double left[TILE_M][PARTS];
        element right[TILE_N / 2];
        UNROLLED
            for (int i = 0; i < TILE_M; i++) {
                const element value =
                    conjugated_if(CONJUGATE_A, present ? a[place(A, entry, ROW(i), k)] : element{});
                for (int p = 0; p < PARTS; p++)
                    left[i][p] = value.at[p];
            }
        UNROLLED
            for (int c = 0; c < TILE_N / 2; c++)
                right[c] = conjugated_if(
                    CONJUGATE_B, present ? b[place(B, entry, k, FIRST_COLUMN(c) + LANE / 4)] : element{});
        UNROLLED
            for (int c = 0; c < PARTS * TILE_N / 2; c++)
                dmma_column(TILE_M, held[c % (TILE_N / 2)], left,
                            right[c % (TILE_N / 2)].at[c / (TILE_N / 2)], c / (TILE_N / 2));
    }
    EACH_OUTPUT
    for (int p = 0; p < PARTS; p++)
        sums[j][i].at[p] = (PART)held[j / 2][i][p][j % 2];
}
#else
/* A thread's rows, or columns, come in groups that one load fetches; its neighbours have the next groups. */
static inline int own_index(int worker, int workers, int group, int i)
{
    return (i / group * workers + worker) * group + i % group;
}

#define ROW(i) own_index(WORKER_M, WORKERS_M, GROUP_M, i)
#define COLUMN(j) own_index(WORKER_N, WORKERS_N, GROUP_N, j)

/* Rows and columns past the edge read whatever is there, and are dropped later. */
static inline void multiply(const element *a, const element *b, int entry, element sums[TILE_N][TILE_M])
{
    enum { STEP = 16 / sizeof(element), LOOPS = K * TILE_M * TILE_N * PARTS * PARTS > 1024 ? 2 : K };
#pragma unroll LOOPS
    for (int first = 0; first < K; first += STEP) {
        element left[TILE_M][STEP], right[TILE_N][STEP];
        UNROLLED
            for (int k = 0; k < STEP; k++) {
                UNROLLED
                    for (int i = 0; i < TILE_M; i++)
                        left[i][k] = conjugated_if(CONJUGATE_A, a[place(A, entry, ROW(i), first + k)]);
                UNROLLED
                    for (int j = 0; j < TILE_N; j++)
                        right[j][k] = conjugated_if(CONJUGATE_B, b[place(B, entry, first + k, COLUMN(j))]);
            }
        UNROLLED
            for (int k = 0; k < STEP; k++)
                if (K % STEP == 0 || first + k < K)
                    EACH_OUTPUT sums[j][i] = multiply_add(left[i][k], right[j][k], sums[j][i]);
    }
}
#endif

extern "C" __global__ void __launch_bounds__(THREADS) small(const __grid_constant__ ryi_gemm_launch launch)
{
    extern __shared__ __align__(16) element shared[];
    element *a = shared, *b = shared + B_OFFSET;
    element *d = (element *)__builtin_assume_aligned(shared + launch.d_offset, 16);
    const element alpha = read_scalar(&launch, ALPHA), beta = read_scalar(&launch, BETA);
    const int entries = (int)min(launch.count - (int64_t)blockIdx.x * ENTRIES, (int64_t)ENTRIES);
    const int entry = WORKER / (WORKERS_M * WORKERS_N);
    const void *operands[] = {launch.a, launch.b, launch.c, launch.d};
#if POINTERS
    /* All at once, so that no copy waits for its own address. */
    static __shared__ uint64_t addresses[4][ENTRIES];
    UNROLLED
        for (int x = 0; x < 4; x++) {
            if ((int)threadIdx.x < entries && (x == 3 || !is_zero(x == 2 ? beta : alpha)))
                addresses[x][threadIdx.x] =
                    __ldg((const uint64_t *)operands[x] + (int64_t)blockIdx.x * ENTRIES + threadIdx.x);
            operands[x] = addresses[x];
        }
    __syncthreads();
#endif
    if (!is_zero(alpha)) {
        move(true, A, a, operands[0], entries);
        move(true, B, b, operands[1], entries);
    }
    if (!is_zero(beta) && !LATE_C)
        move(true, C, d, operands[2], entries);
    finish_loads();
    element sums[TILE_N][TILE_M] = {};
    if (!is_zero(alpha) && entry < entries)
        multiply(a, b, entry, sums);
    if (launch.d_offset == 0)
        __syncthreads();
    if (!is_zero(beta) && LATE_C) {
        move(true, C, d, operands[2], entries);
        finish_loads();
    }
#define PRESENT                                                                       \
    (entry < entries && (M == WORKERS_M * TILE_M * (TENSOR ? 8 : 1) || ROW(i) < M) && \
     (N == WORKERS_N * TILE_N * (TENSOR ? 4 : 1) || COLUMN(j) < N))
    EACH_OUTPUT sums[j][i] = multiply_add(alpha, sums[j][i], element{});
    if (!is_zero(beta))
        EACH_OUTPUT if (PRESENT) sums[j][i] =
            multiply_add(beta, d[place(D, entry, ROW(i), COLUMN(j))], sums[j][i]);
    EACH_OUTPUT if (PRESENT) d[place(D, entry, ROW(i), COLUMN(j))] = sums[j][i];
    __syncthreads();
    move(false, D, d, operands[3], entries);
}
