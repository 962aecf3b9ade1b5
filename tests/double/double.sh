# shellcheck shell=bash
# For shell tests that use the double of libcuda.so.1 (see double.h). Source it after cases.sh.
# shellcheck disable=SC2034
probe=$TEST_BUILD_DIR/tests/double/probe

# Puts the double in the real driver's place, for this shell and what it starts.
use_double() {
    local folder=$TEST_BUILD_DIR/tests/double/.libs
    [[ -e $folder/libcuda.so.1 ]] || skip "the test double needs a build with CUDA"
    export LD_LIBRARY_PATH=$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    unset CUDA_VISIBLE_DEVICES
    # A CUDA-aware MPI would ask more of the double than it has.
    export OMPI_MCA_opal_cuda_support=0 OMPI_MCA_accelerator=null MPIR_CVAR_ENABLE_GPU=0
}

# Usage: fields LIST COMMAND... Prints those fields of the lines that the probes print, in rank order.
fields() {
    "${@:2}" </dev/null >probed || echo "exit status $?"
    sort -n probed | cut -d ' ' -f "$1" | paste -s -d ,
}

# Usage: on_double_machine COMMAND... Runs it where hwloc and sysfs show machine.xml's CPUs and GPUs.
on_double_machine() {
    local gpu device pci=$PWD/pci
    mkdir -p "$pci"/{devices,drivers/nvidia}
    for gpu in 0 1 2 3; do
        device=00db:a$gpu:00.0
        mkdir -p "$pci"/{devices,drivers/nvidia}/"$device"
        echo $((gpu < 2)) >"$pci/devices/$device/local_cpulist"
    done
    # shellcheck disable=SC2016
    HWLOC_XMLFILE=$TEST_SOURCE_DIR/tests/double/machine.xml \
        unshare --map-root-user --mount sh -c 'mount --bind "$0" /sys/bus/pci && exec "$@"' "$pci" "$@"
}

require_double_machine() {
    local reason
    reason=$(on_double_machine taskset -c 0 taskset -c 1 true 2>&1) ||
        skip "the double's machine needs a mount namespace and CPUs 0 and 1: $reason"
}
