/* A distributed plan: in each direction, a stage at each stop of a route, with an exchange between stages. */
#ifndef RYI_FFT_DISTRIBUTED_H
#define RYI_FFT_DISTRIBUTED_H

#include "fft/distributed_stage.h"
#include "fft/route.h"

#include <rankyard/fft.h>

/* The first exchange is into buffer 0, and the others alternate. */
enum { RYI_SPARE_BUFFER = 1 };

struct ry_dist_fft {
    ry_runtime *rt;
    ryi_device *device;
    ryi_comm comm;
    ryi_transport *transport; /* NULL if there is only one stop. */
    int stops;
    ryi_stage stages[2][RYI_MOST_STOPS]; /* Forward, then backward, each in the order that they run. */
    size_t part_bytes;
    void *part;
    void *scratch; /* For the local transforms. */
    char description[576];
};

#endif
