//! What the emulator lacks of CUDA, and how a compile error says so.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use crate::tokens::Tokens;

/// The toolkit's headers that programs commonly include.
const HEADERS: &str = "cublas.h cublas_v2.h cublasLt.h cufft.h curand.h curand_kernel.h cusparse.h cusolverDn.h \
    cusolverSp.h cudnn.h cudnn_frontend.h nccl.h npp.h nvrtc.h nvml.h mma.h cuda_fp8.h cuda_fp4.h cuda_pipeline.h \
    cuda_gl_interop.h nvToolsExt.h nvtx3/nvToolsExt.h cub/cub.cuh cuda/atomic cuda/barrier cuda/pipeline \
    cuda/std/atomic cuda/std/array cuda/std/complex cuda/std/limits cuda/std/type_traits \
    cooperative_groups/memcpy_async.h thrust/device_vector.h thrust/host_vector.h thrust/device_ptr.h \
    thrust/execution_policy.h thrust/complex.h thrust/copy.h thrust/reduce.h thrust/scan.h thrust/sort.h \
    thrust/transform.h";

/// Writes a stand-in for each, which is an error.
pub fn write_headers(folder: &Path) -> io::Result<()> {
    HEADERS.split_whitespace().try_for_each(|name| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, format!("#line 1 \"{name}\"\n#error \"gprint's emulator lacks <{name}>; put what needs it under #ifndef GPRINT_EMULATOR\"\n"))
    })
}

/// The names in the compiler's errors that look like CUDA's, and that no header but the program's has.
pub fn names_in(errors: &str, tokens: &Tokens<'_>) -> BTreeSet<String> {
    let follows = |word: &str, start, next: fn(char) -> bool| {
        word.strip_prefix(start)
            .is_some_and(|rest: &str| rest.starts_with(next))
    };
    let is_like_cuda = |word: &&str| {
        ["cuda", "cu"]
            .iter()
            .any(|start| follows(word, *start, char::is_uppercase))
            || ["tex", "surf"]
                .iter()
                .any(|start| follows(word, *start, char::is_numeric))
            || ["CU", "__"]
                .iter()
                .any(|start| follows(word, *start, char::is_lowercase))
    };
    let is_provided = |word: &str| {
        let mut uses = tokens
            .all
            .iter()
            .filter(|token| token.text == word.as_bytes())
            .peekable();
        uses.peek().is_none() || uses.any(|token| token.is_system)
    };
    // A compiler may go on to suggest another name.
    let complaints = errors
        .lines()
        .filter_map(|line| line.split_once("error: ")?.1.split(';').next());
    let words = complaints
        .filter(|text| text.contains("declared") || text.contains("name"))
        .flat_map(|text| text.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    words
        .filter(is_like_cuda)
        .filter(|word| !is_provided(word))
        .map(String::from)
        .collect()
}
