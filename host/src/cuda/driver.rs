//! The driver's functions, loaded at run time so that a program starts on any machine. cust lacks
//! most of them, and turns many result codes into `UnknownError`.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use libloading::Library;

use crate::model::Error;

/// A context, stream, module or function.
pub(super) type Handle = *mut c_void;

/// A `CUresult`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
#[must_use]
pub(super) struct Code(c_int);

impl Code {
    pub(super) const SUCCESS: Self = Self(0);
    pub(super) const INVALID_VALUE: Self = Self(1);
    pub(super) const DEINITIALIZED: Self = Self(4);
    pub(super) const STUB_LIBRARY: Self = Self(34);
    pub(super) const NO_DEVICE: Self = Self(100);
    pub(super) const INVALID_CONTEXT: Self = Self(201);
    pub(super) const NOT_FOUND: Self = Self(500);
    pub(super) const NOT_READY: Self = Self(600);
    pub(super) const CONTEXT_IS_DESTROYED: Self = Self(709);

    pub(super) fn name(self) -> String {
        let mut name = std::ptr::null();
        // SAFETY: on success the driver stores a pointer to a static C string.
        unsafe {
            match get().map(|driver| (driver.cuGetErrorName)(self, &mut name)) {
                Ok(Self::SUCCESS) => CStr::from_ptr(name).to_string_lossy().into_owned(),
                _ => format!("CUDA error {}", self.0),
            }
        }
    }

    pub(super) fn check(self, call: &'static str) -> Result<(), Error> {
        match self {
            Self::SUCCESS => Ok(()),
            Self::NO_DEVICE => Err(Error::NoGpu),
            Self::STUB_LIBRARY => Err(Error::NoDriver {
                reason: "the library that was found is the toolkit's stub".into(),
            }),
            _ => Err(Error::Cuda {
                call,
                name: self.name(),
            }),
        }
    }
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Driver {
            $(pub(super) $name: unsafe extern "system" fn($($parameter),*) -> Code,)*
            _library: Library,
        }

        fn load() -> Result<Driver, libloading::Error> {
            // SAFETY: this is NVIDIA's driver, the signatures are those of `cuda.h`, and the
            // library is never unloaded.
            unsafe {
                let library = Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" })?;
                Ok(Driver { $($name: *library.get(concat!(stringify!($name), "\0").as_bytes())?,)* _library: library })
            }
        }
    };
}

functions! {
    cuInit(c_uint);
    cuGetErrorName(Code, *mut *const c_char);
    cuCtxGetCurrent(*mut Handle);
    cuCtxGetId(Handle, *mut u64);
    cuCtxGetDevice(*mut c_int);
    cuCtxPushCurrent_v2(Handle);
    cuCtxPopCurrent_v2(*mut Handle);
    cuCtxSynchronize();
    cuThreadExchangeStreamCaptureMode(*mut c_int);
    cuStreamCreate(*mut Handle, c_uint);
    cuStreamDestroy_v2(Handle);
    cuStreamGetCtx(Handle, *mut Handle);
    cuStreamIsCapturing(Handle, *mut c_int);
    cuStreamQuery(Handle);
    cuStreamSynchronize(Handle);
    cuMemAlloc_v2(*mut u64, usize);
    cuMemFree_v2(u64);
    cuMemsetD8Async(u64, u8, usize, Handle);
    cuMemHostRegister_v2(*mut c_void, usize, c_uint);
    cuMemHostUnregister(*mut c_void);
    cuMemHostGetDevicePointer_v2(*mut u64, *mut c_void, c_uint);
    cuMemcpyDtoHAsync_v2(*mut c_void, u64, usize, Handle);
    cuMemcpyHtoDAsync_v2(u64, *const c_void, usize, Handle);
    cuModuleLoadDataEx(*mut Handle, *const c_void, c_uint, *mut c_int, *mut *mut c_void);
    cuModuleUnload(Handle);
    cuModuleGetGlobal_v2(*mut u64, *mut usize, Handle, *const c_char);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void, *mut *mut c_void);
}

pub(super) fn get() -> Result<&'static Driver, Error> {
    static DRIVER: LazyLock<Result<Driver, libloading::Error>> = LazyLock::new(load);
    DRIVER.as_ref().map_err(|error| Error::NoDriver {
        reason: error.to_string(),
    })
}

/// Calls a driver function, and names it in the error. It needs an `unsafe` block.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        ($driver.$name)($($argument),*).check(stringify!($name))
    };
}
pub(super) use call;
