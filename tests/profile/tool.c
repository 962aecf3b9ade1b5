/* An NVTX tool, for NVTX_INJECTION64_PATH. It prints each range to stdout, as "DOMAIN:NAME[" and "]". */
#include <stdio.h>

#if __has_include(<nvtx3/nvToolsExt.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

static nvtxDomainHandle_t create_domain(const char *name)
{
    return (nvtxDomainHandle_t)name;
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range)
{
    const int is_text = range->size == sizeof *range && range->messageType == NVTX_MESSAGE_TYPE_ASCII;
    printf("%s:%s[", (const char *)domain, is_text ? range->message.ascii : "?");
    return 0;
}

static int pop(nvtxDomainHandle_t domain)
{
    (void)domain;
    printf("]");
    return 0;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable calls;
    unsigned count;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &calls, &count))
        return 0;
    *calls[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *calls[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
    *calls[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
#endif
