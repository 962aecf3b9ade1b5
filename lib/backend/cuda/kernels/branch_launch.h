/* The argument of the kernel in branch.cu. */
#ifndef RYI_CUDA_BRANCH_LAUNCH_H
#define RYI_CUDA_BRANCH_LAUNCH_H

typedef struct ryi_branch_launch {
    const int *flag;
    int *taken; /* In pinned memory. */
    unsigned long long conditions[2];
} ryi_branch_launch;

#endif
