//! The functions that cuda-oxide's compiler replaces with GPU code, as gprint calls them.
//!
//! That compiler knows them by their paths, which start with `cuda_device`, and never reads their bodies.
//! NVIDIA's crate of that name is in no registry, so a published crate can't depend on it. And its bodies
//! panic, where these let the same code run on a CPU.
#![no_std]

/// On a GPU, `%ntid.x`, which LLVM knows is never zero. On a CPU it is zero.
#[allow(non_snake_case, reason = "the compiler's name for it")]
#[inline(never)]
pub fn blockDim_x() -> u32 {
    0
}

/// What makes calls to CUDA's own device functions.
pub mod debug {
    /// On a GPU, CUDA's `vprintf`. On a CPU it does nothing.
    #[inline(never)]
    pub fn __gpu_vprintf(_format: *const u8, _arguments: *const u8) -> i32 {
        0
    }
}

/// Inline PTX. Each function takes LLVM's template and constraints, options, and as many operands as its
/// name says.
pub mod ptx {
    /// What a CPU does in place of the PTX.
    pub trait OnCpu<Operands, Output> {
        /// # Safety
        /// As for the PTX.
        unsafe fn run(operands: Operands) -> Output;
    }

    /// For PTX that a CPU never reaches.
    pub struct OnlyGpu;

    impl<Operands, Output> OnCpu<Operands, Output> for OnlyGpu {
        unsafe fn run(_: Operands) -> Output {
            unreachable!("gprint ran PTX on a CPU")
        }
    }

    macro_rules! statements {
        ($($name:ident($($operand:ident: $type:ident),*);)*) => {$(
            /// # Safety
            /// The PTX is sound with these operands.
            #[inline(never)]
            #[allow(clippy::too_many_arguments)]
            pub unsafe fn $name<Cpu, Output, $($type,)* const T: usize, const C: usize, const O: usize>(
                _template: &'static [u8; T],
                _constraints: &'static [u8; C],
                _options: &'static [u8; O],
                $($operand: $type),*
            ) -> Output
            where
                Cpu: OnCpu<($($type,)*), Output>,
            {
                // SAFETY: the caller's promise.
                unsafe { Cpu::run(($($operand,)*)) }
            }
        )*};
    }

    statements! {
        __ptx_asm_out_1(a: A);
        __ptx_asm_out_2(a: A, b: B);
        __ptx_asm_out_8(a: A, b: B, c: D, d: E, e: F, f: G, g: H, h: I);
    }
}
