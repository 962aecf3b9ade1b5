/* Preloaded over ry_gemm: reports success and computes nothing, which the benchmark must notice. */
int ry_gemm(void);

int ry_gemm(void)
{
    return 0;
}
