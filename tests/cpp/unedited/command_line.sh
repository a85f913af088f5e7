#!/bin/sh
# gprint-emucc, as a Makefile for nvcc calls it. It and the viewer must be on the PATH.
set -eu
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cd "$folder"

# has TEXT COMMAND... checks what the command prints.
has() {
    wanted=$1 && shift
    "$@" >printed 2>&1 || true
    grep -qF -- "$wanted" printed || { echo "no \`$wanted\` from $*:" && cat printed && exit 1; }
}

mkdir 'a folder'
echo '__device__ int twice(int n) { return SCALE * n; }' >'a folder/twice.cu'
echo '__device__ int twice(int);' >'a folder/twice.cuh'
cat >kernel.cu <<'END'
#include "twice.cuh"
__global__ void kernel(int* n) {
  *n += 1 + threadIdx.x;
#if __CUDA_ARCH__ == 860
  if (threadIdx.x == 0) printf("%d\n", twice(21));
#endif
}
extern "C" void launch(int* n) { kernel << < 1, 2 >> > (n); }
END
cat >main.cpp <<'END'
#include <cuda_runtime.h>
extern "C" void launch(int*);
int main() { int* n; cudaMallocManaged(&n, 4); launch(n); return cudaDeviceSynchronize(); }
END

gprint-emucc -dc -O3 -std=c++11 -lineinfo --use_fast_math -Xptxas -v -Xcompiler -fPIC,-Wall -MMD \
    -gencode arch=compute_90,code=sm_90 -gencode=arch=compute_86,code=sm_86 -I 'a folder' kernel.cu
has 'twice.cuh' cat kernel.d
gprint-emucc -lib -D SCALE=2 'a folder/twice.cu' -o libtwice.a
gprint-emucc -dlink kernel.o -o link.o
gprint-emucc main.cpp kernel.o link.o -L. -ltwice -lcudart -o program
has 42 ./program
has 'wrote it at kernel.cu:3' ./program
test "$(gprint-emucc --no-check -arch=sm_86 -DSCALE=2 -I'a folder' main.cpp kernel.cu a*/twice.cu -run 2>&1)" = 42

# A race is the same fault, whichever of its threads comes first.
GPRINT_DUMP=forward.gplog ./program >printed 2>&1
GPRINT_DUMP=reverse.gplog GPRINT_SCHEDULE=reverse ./program >printed 2>&1
gprint diff forward.gplog reverse.gplog

refuses() { printf '\n%s\n' "$2" >wrong.cu && has "$1" gprint-emucc -c wrong.cu && test ! -e wrong.o; }
refuses 'emulator lacks <cublas_v2.h>' '#include <cublas_v2.h>'
refuses 'no inline PTX' '__global__ void k() { asm volatile("trap;"); }'
refuses "if \`cudaGraphCreate\` is CUDA's" 'void f() { cudaGraphCreate(0, 0); }'
refuses 'wrong.cu:2: this launch' 'void f() { k<<<1, 1>>(); }'
refuses 'wrong.cu:2:' '__global__ void k(int*) {} void f() { k<<<1, 1>>>(1.5); }'
has "lacks \`-lcufft\`" gprint-emucc main.cpp -lcufft
has 'use nvcc' gprint-emucc -ptx kernel.cu
has 'no option of nvcc' gprint-emucc --bogus kernel.cu
