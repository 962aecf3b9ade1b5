/* The double's streams: one timeline, on which a copy takes a second and nothing ends until it is awaited. */
#include "backend/cuda/driver.h"
#include "tests/double/double.h"

#include <stdlib.h>

struct CUevent_st {
    int second;
    bool has_time;
};

static int queued_seconds, finished_seconds;
static CUstreamCaptureMode capture_mode;

/* Every pointer is taken to be on the current device. */
/* NOLINTNEXTLINE(readability-non-const-parameter): CUDA fixes the signature. */
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes, void **data,
                                CUdeviceptr ptr)
{
    (void)ptr;
    for (unsigned i = 0; i < numAttributes; i++)
        if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)data[i] = CU_MEMORYTYPE_DEVICE;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            cuCtxGetDevice(data[i]);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream)
{
    (void)dst, (void)src, (void)ByteCount;
    queued_seconds += hStream != DOUBLE_CAPTURING_STREAM;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
    *captureStatus =
        hStream == DOUBLE_CAPTURING_STREAM ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    const CUstreamCaptureMode found = capture_mode;
    capture_mode = *mode;
    *mode = found;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    (void)hStream;
    cuda_double_record.waits++;
    finished_seconds = queued_seconds;
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    *phEvent = malloc(sizeof **phEvent);
    if (*phEvent == NULL)
        return CUDA_ERROR_OUT_OF_MEMORY;
    **phEvent = (struct CUevent_st){.has_time = (Flags & CU_EVENT_DISABLE_TIMING) == 0};
    cuda_double_record.events++;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    cuda_double_record.events--;
    free(hEvent);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    (void)hStream;
    hEvent->second = queued_seconds;
    return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    (void)hEvent;
    return cuStreamSynchronize(NULL);
}

/* A capture is always under way, so only a thread in the relaxed mode may ask. */
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    if (capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (!start->has_time || !end->has_time)
        return CUDA_ERROR_INVALID_HANDLE;
    *milliseconds = 1000.0F * (float)(end->second - start->second);
    return end->second <= finished_seconds ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}
