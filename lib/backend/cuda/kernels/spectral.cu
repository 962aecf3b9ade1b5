/*
 * One sweep of a transform or convolution: a block takes a tile through the steps that the prelude holds.
 * The first step reads global memory and the last writes it, so a sweep is bound by one pass over the array.
 */
extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS) sweep(const ryi_spectral_launch launch)
{
    extern __shared__ value tile[];
    const unsigned block = REVERSED ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
#if __CUDA_ARCH__ >= 900
    /* The next sweep's blocks may take their places while the last of these finish. */
    asm volatile("griddepcontrol.launch_dependents;\n griddepcontrol.wait;" ::: "memory");
#endif
#if AHEAD
    if (blockIdx.x + AHEAD < gridDim.x)
        prefetch_tile(launch, REVERSED ? block - AHEAD : block + AHEAD);
#endif
    run_tile(launch, block, tile);
}

#if CONVOLVES
extern "C" __global__ void __launch_bounds__(THREADS) arrange(const ryi_spectral_launch launch)
{
    arrange_tile(launch, blockIdx.x);
}
#endif
