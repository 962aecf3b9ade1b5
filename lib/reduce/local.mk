reduce_headers = lib/backend/reduce/exact.h lib/backend/reduce/operators.h lib/backend/reduce/partial.h
lib_libcore_la_SOURCES += $(reduce_headers) lib/base/float_modes.h \
	lib/backend/reduce.h lib/backend/reduce/program.c lib/backend/reduce/program.h \
	lib/backend/cpu/reduce.c lib/backend/cpu/tile/avx2.c lib/backend/cpu/tile/avx512.c \
	lib/backend/cpu/tile/baseline.c lib/backend/cpu/tile/elements.inc lib/backend/cpu/tile/floats.inc lib/backend/cpu/tile/schedule.c \
	lib/backend/cpu/tile/foresight.h lib/backend/cpu/tile/steps.h lib/backend/cpu/tile/table.inc lib/backend/cpu/tile/totals.inc \
	lib/backend/cpu/tile/block.inc lib/backend/cpu/tile/maxima.inc lib/backend/cpu/tile/terms.inc \
	lib/backend/cpu/tile/pattern.c lib/backend/cpu/tile/pattern.h lib/backend/cpu/tile/linear.inc \
	lib/reduce/algebra.c lib/reduce/algebra.h lib/reduce/engine.c lib/reduce/engine.h lib/reduce/global.c \
	lib/reduce/global.h lib/reduce/graph.c lib/reduce/graph.h lib/reduce/lexer.c lib/reduce/lexer.h \
	lib/reduce/block_dot.c lib/reduce/tuning.c \
	lib/reduce/arguments.c lib/reduce/catalogue.c lib/reduce/one_line.c lib/reduce/plan.c lib/reduce/plan.h lib/reduce/run.c \
	lib/reduce/parser.c lib/reduce/parser.h
if HAVE_CUDA
lib_libcore_la_SOURCES += lib/backend/cuda/reduce.c lib/backend/cuda/reduce_source.c lib/backend/cuda/reduce_source.h \
	lib/backend/cuda/block_dot.c lib/backend/cuda/pair_tiling.c lib/backend/cuda/pair_tiling.h lib/backend/cuda/team.h
if HAVE_NCCL
lib_libcore_la_SOURCES += lib/backend/cuda/team.c
else
lib_libcore_la_SOURCES += lib/backend/cuda/team_absent.c
endif
endif
embedded_files += $(reduce_headers) lib/backend/cuda/kernels/reduce.cu lib/backend/cuda/kernels/reduce_launch.h \
	lib/backend/cuda/kernels/reduce_steps.cu lib/backend/cuda/kernels/warp_sum.cu \
	lib/backend/cuda/kernels/tall_dot.cu lib/backend/cuda/kernels/warp.cu lib/backend/cuda/kernels/dmma.cu \
	lib/backend/cuda/kernels/block_dot.cu lib/backend/cuda/kernels/block_dot_exact.cu \
	lib/backend/cuda/kernels/block_dot_fast.cu lib/backend/cuda/kernels/block_dot_launch.h
