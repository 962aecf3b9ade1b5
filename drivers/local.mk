include drivers/info/local.mk
include drivers/run/local.mk
include drivers/bench/local.mk
include drivers/examples/local.mk
