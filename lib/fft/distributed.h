/* A distributed plan: local transforms at each stop of a route, and an exchange between stops. */
#ifndef RYI_FFT_DISTRIBUTED_H
#define RYI_FFT_DISTRIBUTED_H

#include "comm/exchange.h"
#include "fft/local.h"
#include "fft/route.h"
#include "runtime/runtime.h"

#include <rankyard/fft.h>

/* Neighbouring axes share a transform, so only axes 0 and 2 without axis 1 take two. */
enum { RYI_STOP_TRANSFORMS = 2 };

typedef struct ryi_stop {
    size_t bytes; /* Of this rank's box. */
    int transform_count;
    ryi_fft_plan *transforms[RYI_STOP_TRANSFORMS][2]; /* Forward, then backward. */
    ryi_exchange *onward[2];
    ry_box box; /* To the next stop, and back from it. */
} ryi_stop;

struct ry_dist_fft {
    ry_runtime *rt;
    ryi_device *device;
    ryi_comm comm;
    ryi_transport *transport;
    int stop_count;
    ryi_stop stops[RYI_MOST_STOPS];
    void *scratch; /* For the local transforms. */
    char description[576];
};

#endif
