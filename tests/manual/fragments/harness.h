/* What the manual's fragments take for granted, and the means to check what they compute. */
#ifndef MANUAL_HARNESS_H
#define MANUAL_HARNESS_H

#include <rankyard.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern ry_runtime *rt;
extern int rank, ranks;

/* These make copies that last as long as the program, so that a check can be one expression. */
void *on_device(const void *values, size_t bytes);
void *on_host(const void *values, size_t bytes);

/* `count` doubles on the device, all equal to `value`. */
double *filled(int64_t count, double value);

double value_at(const void *doubles, int64_t index);

void expect(int holds, const char *condition, const char *function);
#define EXPECT(condition) expect(condition, #condition, __func__)
#define EXPECT_NEAR(found, expected) EXPECT(fabs((found) - (expected)) < 1e-5)

void run_runtime_fragments(void);
void run_service_fragments(void);

#endif
