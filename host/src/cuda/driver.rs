//! The driver's functions, loaded at run time so that a program starts on any machine. cust lacks
//! most of them, and turns many result codes into `UnknownError`.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use libloading::Library;

use crate::model::Error;

/// The driver's handle of a context, stream, module or function.
pub(super) type Raw = *mut c_void;

/// A `CUresult`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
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
    pub(super) const NOT_SUPPORTED: Self = Self(801);

    pub(super) fn name(self) -> String {
        // SAFETY: on success the driver stores a pointer to a static C string.
        unsafe {
            match get().map(|driver| driver.error_name(self)) {
                Ok(Ok(name)) => CStr::from_ptr(name).to_string_lossy().into_owned(),
                _ => format!("CUDA error {}", self.0),
            }
        }
    }
}

/// A driver call that failed: the function's name and its `CUresult`.
pub(super) struct Refusal(pub(super) &'static str, pub(super) Code);

impl From<Refusal> for Error {
    fn from(Refusal(call, code): Refusal) -> Self {
        match code {
            Code::NO_DEVICE => Self::NoGpu,
            Code::STUB_LIBRARY => Self::NoDriver {
                reason: "the library that was found is the toolkit's stub".into(),
            },
            _ => Self::Cuda {
                call,
                name: code.name(),
            },
        }
    }
}

/// Each row makes a method of [`Driver`] from a function of `cuda.h`, and turns its result code into a
/// `Result`. A type in brackets stands where the function takes a pointer to its answer.
///
/// A method is as unsafe as its function: handles must be alive, and addresses valid.
macro_rules! functions {
    ($($method:ident = $name:ident($($before:ident: $before_type:ty),* $([$answer:ty] $($after:ident: $after_type:ty),*)?);)*) => {
        pub(super) struct Driver {
            $($method: unsafe extern "system" fn($($before_type,)* $(*mut $answer, $($after_type),*)?) -> Code,)*
            library: Library,
        }

        #[allow(unused_parens, unused_mut, unused_unsafe, clippy::too_many_arguments)]
        impl Driver {$(
            pub(super) unsafe fn $method(&self, $($before: $before_type,)* $($($after: $after_type),*)?) -> Result<($($answer)?), Refusal> {
                // SAFETY: every answer is an integer or a pointer, and the rest is the caller's promise.
                unsafe {
                    let mut _answer = ($(std::mem::zeroed::<$answer>())?);
                    match (self.$method)($($before,)* $(&raw mut _answer as *mut $answer, $($after),*)?) {
                        Code::SUCCESS => Ok(_answer),
                        code => Err(Refusal(stringify!($name), code)),
                    }
                }
            }
        )*}

        fn load() -> Result<Driver, libloading::Error> {
            // SAFETY: this is NVIDIA's driver, the signatures are those of `cuda.h`, and the
            // library is never unloaded.
            unsafe {
                let library = Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" })?;
                Ok(Driver { $($method: *library.get(concat!(stringify!($name), "\0").as_bytes())?,)* library })
            }
        }
    };
}

functions! {
    init = cuInit(flags: c_uint);
    error_name = cuGetErrorName(code: Code [*const c_char]);
    current_context = cuCtxGetCurrent([Raw]);
    context_id = cuCtxGetId(context: Raw [u64]);
    current_device = cuCtxGetDevice([c_int]);
    limit = cuCtxGetLimit([usize] limit: c_int);
    set_limit = cuCtxSetLimit(limit: c_int, value: usize);
    device_attribute = cuDeviceGetAttribute([c_int] attribute: c_int, device: c_int);
    device_count = cuDeviceGetCount([c_int]);
    primary_is_active = cuDevicePrimaryCtxGetState(device: c_int, flags: &mut c_uint [c_int]);
    retain_primary = cuDevicePrimaryCtxRetain([Raw] device: c_int);
    release_primary = cuDevicePrimaryCtxRelease_v2(device: c_int);
    pointer_attribute = cuPointerGetAttribute([u64] attribute: c_int, address: u64);
    push_context = cuCtxPushCurrent_v2(context: Raw);
    pop_context = cuCtxPopCurrent_v2([Raw]);
    wait_for_context = cuCtxSynchronize();
    exchange_capture_mode = cuThreadExchangeStreamCaptureMode(mode: &mut c_int);
    create_stream = cuStreamCreate([Raw] flags: c_uint);
    destroy_stream = cuStreamDestroy_v2(stream: Raw);
    stream_context = cuStreamGetCtx(stream: Raw [Raw]);
    capture_status = cuStreamIsCapturing(stream: Raw [c_int]);
    query_stream = cuStreamQuery(stream: Raw);
    wait_for_stream = cuStreamSynchronize(stream: Raw);
    allocate = cuMemAlloc_v2([u64] bytes: usize);
    free = cuMemFree_v2(address: u64);
    fill = cuMemsetD8Async(address: u64, byte: u8, bytes: usize, stream: Raw);
    register = cuMemHostRegister_v2(host: *mut c_void, bytes: usize, flags: c_uint);
    unregister = cuMemHostUnregister(host: *mut c_void);
    mapped_address = cuMemHostGetDevicePointer_v2([u64] host: *mut c_void, flags: c_uint);
    copy_to_host = cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, bytes: usize, stream: Raw);
    copy_to_device = cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, bytes: usize, stream: Raw);
    load_module = cuModuleLoadDataEx([Raw] image: *const c_char, count: c_uint, options: *mut c_int, values: *mut *mut c_void);
    unload_module = cuModuleUnload(module: Raw);
    find_global = cuModuleGetGlobal_v2([u64] bytes: &mut usize, module: Raw, name: *const c_char);
    find_function = cuModuleGetFunction([Raw] module: Raw, name: *const c_char);
    function_module = cuFuncGetModule([Raw] function: Raw);
    launch = cuLaunchKernel(function: Raw, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint, stream: Raw, parameters: *mut *mut c_void, extra: *mut *mut c_void);
}

impl Driver {
    /// The primary context of which the current one is a part, if that is a green context. `None` for
    /// any other, and where the driver is older than CUDA 12.5 and can't say.
    pub(super) fn green_parent(&self) -> Option<Raw> {
        type GetContexts = unsafe extern "system" fn(Raw, *mut Raw, *mut Raw) -> Code;
        const PER_THREAD_STREAM: Raw = std::ptr::without_provenance_mut(2);
        let [legacy_stream, mut context, mut green] = [std::ptr::null_mut(); 3];
        // SAFETY: the signature is that of `cuda.h`, and the pointers are to locals.
        let code = unsafe {
            let get = self
                .library
                .get::<GetContexts>(b"cuStreamGetCtx_v2\0")
                .ok()?;
            // Asking about the legacy stream would invalidate a blocking stream's capture. Asking for
            // its capture status only fails then.
            let status = self.capture_status(legacy_stream);
            let stream = status.map_or(PER_THREAD_STREAM, |_| legacy_stream);
            get(stream, &mut context, &mut green)
        };
        (code == Code::SUCCESS && !green.is_null()).then_some(context)
    }

    /// The bytes of the largest stack frame among a module's kernels. `None` where the driver is older than
    /// CUDA 12.4 and can't list them.
    ///
    /// # Safety
    /// `module` is loaded.
    pub(super) unsafe fn largest_frame(&self, module: Raw) -> Option<usize> {
        type Count = unsafe extern "system" fn(*mut c_uint, Raw) -> Code;
        type List = unsafe extern "system" fn(*mut Raw, c_uint, Raw) -> Code;
        type Load = unsafe extern "system" fn(Raw) -> Code;
        type Attribute = unsafe extern "system" fn(*mut c_int, c_int, Raw) -> Code;
        const LOCAL_SIZE_BYTES: c_int = 3;
        let (library, mut count, mut largest) = (&self.library, 0, 0);
        // SAFETY: the caller's promise. The signatures are those of `cuda.h`, and `kernels` has that room.
        // A call that fails leaves its answer at zero.
        unsafe {
            library.get::<Count>(b"cuModuleGetFunctionCount\0").ok()?(&mut count, module);
            let mut kernels = vec![std::ptr::null_mut(); count as usize];
            library.get::<List>(b"cuModuleEnumerateFunctions\0").ok()?(
                kernels.as_mut_ptr(),
                count,
                module,
            );
            for kernel in kernels {
                let mut bytes = 0;
                library.get::<Load>(b"cuFuncLoad\0").ok()?(kernel);
                library.get::<Attribute>(b"cuFuncGetAttribute\0").ok()?(
                    &mut bytes,
                    LOCAL_SIZE_BYTES,
                    kernel,
                );
                largest = largest.max(bytes as usize);
            }
        }
        Some(largest)
    }

    /// A kernel's name. `None` where the driver is older than CUDA 12.3 and can't say.
    ///
    /// # Safety
    /// `function` is of a loaded module.
    pub(super) unsafe fn function_name(&self, function: Raw) -> Option<String> {
        type GetName = unsafe extern "system" fn(*mut *const c_char, Raw) -> Code;
        let mut name = std::ptr::null();
        // SAFETY: the caller's promise. The signature is that of `cuda.h`, and on success the name is a
        // C string that lives as long as the module.
        unsafe {
            let code = self.library.get::<GetName>(b"cuFuncGetName\0").ok()?(&mut name, function);
            (code == Code::SUCCESS).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }
}

pub(super) fn get() -> Result<&'static Driver, Error> {
    static DRIVER: LazyLock<Result<Driver, libloading::Error>> = LazyLock::new(load);
    DRIVER.as_ref().map_err(|error| Error::NoDriver {
        reason: error.to_string(),
    })
}
