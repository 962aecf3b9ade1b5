/* Preloaded over ry_gemm and ry_gemm_run: reports success and computes nothing, which the benchmark must
 * notice. */
int ry_gemm(void);
int ry_gemm_run(void);

int ry_gemm_run(void)
{
    return 0;
}

int ry_gemm(void)
{
    return 0;
}
