#!/usr/bin/env bash
# rankyard-info as a user runs it: on a saved machine, under a launcher, and with bad input.
set -euo pipefail
info=$TEST_BUILD_DIR/drivers/info/rankyard-info
crossed=$TEST_SOURCE_DIR/tests/binding/crossed.xml
read -ra mpirun <<<"${MPIRUN:?}"

# Usage: expect STATUS PATTERN COMMAND...; the pattern is matched against all that the command prints.
expect() {
    local status=0 output
    output=$("${@:3}" 2>&1) || status=$?
    # shellcheck disable=SC2053
    [[ $status == "$1" && $output == *$2* ]] && return
    printf '%s\n' "${*:3}" "exited with $status and printed:" "$output" "expected $1 and: $2"
    exit 1
}

expect 0 '{"rank": 0, "size": 2, "local_rank": 0, "local_size": 2, "launcher": "none", "backend": "cuda", "gpu": "0000:80:00.0", "cpus": "0-1,4-5", "numa": 0, "nic": "mlx5_1", "device": 1,*
{"rank": 1,*"gpu": "0000:10:00.0", "cpus": "2-3,6-7", "numa": 8, "nic": "mlx5_0", "device": 0,' \
    "$info" --json --topology "$crossed" --ranks 2
expect 0 'rank*gpu*cpus*0000:10:00.0*2-3,6-7*0000:80:00.0*0-1,4-5' \
    env RANKYARD_DEVICE_MAP=' 0, 1' "$info" --topology "$crossed" --ranks 2
expect 1 'names device 2, but this rank sees 2 GPUs' env RANKYARD_DEVICE_MAP=0,2 "$info" --topology "$crossed" --ranks 2
expect 1 'RANKYARD_DEVICE_MAP is "0,x"' env RANKYARD_DEVICE=1 RANKYARD_DEVICE_MAP=0,x "$info" --topology "$crossed" --ranks 2

expect 0 '"rank": 0, "size": 3,*"rank": 1, "size": 3,*"rank": 2, "size": 3,*"local_size": 3' \
    "${mpirun[@]}" -n 3 "$info" --json
expect 0 '"local_size": 2, "launcher": "mpi"*"local_rank": 1' \
    "${mpirun[@]}" -n 2 env RANKYARD_LAUNCHER=none "$info" --json
expect 0 '"local_rank": 1, "local_size": 2' "${mpirun[@]}" -n 2 "$info" --json --no-mpi
expect 0 'rankyard: warning: the launcher (jsrun) does not number' \
    "${mpirun[@]}" -n 2 env RANKYARD_LAUNCHER=jsrun JSM_NAMESPACE_LOCAL_RANK=0 "$info"
expect 0 '"rank": 5, "size": null, "local_rank": 1, "local_size": null, "launcher": "pals", "backend": "cpu", "gpu": null' \
    env RANKYARD_BACKEND=cpu RANKYARD_LAUNCHER=pals PALS_RANKID=5 PALS_LOCAL_RANKID=1 "$info" --json --no-mpi
expect 0 '"rank": 5, "size": 8, "local_rank": 1' env RANKYARD_LAUNCHER=pals PMI_RANK=5 PMI_SIZE=8 PMI_LOCAL_RANK=1 "$info" --json --no-mpi
expect 1 'PALS_LOCAL_RANKID is "-1"' env RANKYARD_LAUNCHER=pals PALS_LOCAL_RANKID=-1 "$info" --no-mpi
expect 1 'on rank 5: RANKYARD_DEVICE names device 999' \
    env RANKYARD_LAUNCHER=pals PALS_RANKID=5 RANKYARD_DEVICE=999 "$info" --no-mpi
expect 0 'RANKYARD_BAKEND is not an option' env RANKYARD_BAKEND=cpu "$info" --no-mpi

expect 0 '--topology*RANKYARD_BACKEND: auto|cpu|cuda' "$info" --help
expect 0 'rankyard-info [0-9]' "$info" --version
expect 2 'frob' "$info" --frob
expect 2 'not 2x' "$info" --topology "$crossed" --ranks 2x
expect 2 'go together' "$info" --ranks 2
expect 1 'from 1 to 2048' "$info" --topology "$crossed" --ranks 100000
expect 1 'missing.xml' "$info" --topology missing.xml --ranks 2
expect 0 '0000:80:00.0' "$info" --topology <(sed -e '1s/^/\xef\xbb\xbf/' -e 's/$/\r/' "$crossed") --ranks 2
for damage in 's/ complete_cpuset="[^"]*"//' 's/ complete_nodeset="[^"]*"//' '/<topology/{s/>//;q}'; do
    expect 1 'is not a topology' "$info" --topology <(sed "$damage" "$crossed") --ranks 2
done

for variable in $("$info" --help | grep -o 'RANKYARD_[A-Z_]*'); do
    expect 0 "$variable" grep -w "$variable" "$TEST_SOURCE_DIR/doc/options.md"
done
