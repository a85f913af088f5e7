//! The logger on cust. It uses only what cust's published and git versions share.

use std::borrow::Cow;
use std::ffi::{CString, c_void};

use cust::error::{CudaError, CudaResult};
use cust::function::{BlockSize, Function, FunctionAttribute, GridSize};
use cust::memory::DeviceCopy;
use cust::module::{Module, ModuleJitOption};
use cust::stream::Stream;
use gprint_wire::ring::{HANDLE_SYMBOL, handle};

use super::state::Logger;
use crate::cuda::{Context, StreamRef};
use crate::model::{Dim, Error, dim};

impl<'a> From<&'a Stream> for StreamRef<'a> {
    fn from(stream: &'a Stream) -> Self {
        // SAFETY: the result borrows the stream.
        unsafe { Self::from_raw(stream.as_inner().cast()) }
    }
}

fn failed(call: &'static str) -> impl FnOnce(CudaError) -> Error {
    move |error| Error::Cuda {
        call,
        name: format!("{error:?}"),
    }
}

impl Logger {
    /// Loads PTX into the current context, and attaches it.
    ///
    /// ```no_run
    /// # const PTX: &str = "";
    /// # fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let _context = cust::quick_init()?;
    /// let stream = cust::stream::Stream::new(cust::stream::StreamFlags::DEFAULT, None)?;
    /// let logger = gprint::Logger::new()?;
    /// let module = logger.load_ptx(PTX, &[])?;
    /// unsafe { gprint::launch!(logger, module.hello<<<2, 64, 0, stream>>>())? };
    /// # Ok(()) }
    /// ```
    pub fn load_ptx(
        &self,
        ptx: impl AsRef<str>,
        options: &[ModuleJitOption],
    ) -> Result<Module, Error> {
        self.note_use()?;
        let ptx = ptx.as_ref().trim_end_matches('\0');
        let text = CString::new(ptx).ok().filter(|_| ptx.contains(".target"));
        let text = text.ok_or(Error::Image {
            reason: "it is not PTX; pass the text of the PTX, not a path",
        })?;
        let context = Context::current()?;
        // cust drops the compiler's log and some of its error codes, so on failure load the PTX again
        // through the driver to get them.
        let module = Module::from_ptx_cstr(&text, options).map_err(|error| {
            context
                .load(&text)
                .err()
                .unwrap_or_else(|| failed("cuModuleLoadDataEx")(error))
        })?;
        self.attach(&module, ptx)?;
        Ok(module)
    }

    /// Makes a module of the current context log here. `image` is the PTX or cubin that it was
    /// loaded from. A kernel that is already running may or may not log here.
    pub fn attach(&self, module: &Module, image: impl AsRef<[u8]>) -> Result<(), Error> {
        self.attach_with(image.as_ref(), |_| {
            match module.get_global::<[u64; handle::WORDS]>(HANDLE_SYMBOL) {
                // Parse the address from `{:p}`: published cust exposes neither it nor the `CUmodule`
                // in any other way.
                Ok(symbol) => {
                    match u64::from_str_radix(format!("{symbol:p}").trim_start_matches("0x"), 16) {
                        Ok(address) => Ok(Some(address)),
                        Err(_) => Err(Error::Image {
                            reason: "this cust hides its address; use `attach_raw`",
                        }),
                    }
                }
                Err(CudaError::NotFound) => Ok(None),
                Err(error) => Err(failed("cuModuleGetGlobal")(error)),
            }
        })
    }
}

#[doc(hidden)]
pub fn find_kernel<'a>(module: &'a Module, name: &'static str) -> Result<Function<'a>, Error> {
    module.get_function(name).map_err(|error| match error {
        CudaError::NotFound => Error::NoKernel { name },
        _ => failed("cuModuleGetFunction")(error),
    })
}

#[doc(hidden)]
pub fn argument<T: DeviceCopy>(value: &T) -> *mut c_void {
    std::ptr::from_ref(value).cast_mut().cast()
}

/// The report of an earlier launch's crash, if there was one, and else `error`.
#[doc(hidden)]
pub fn fault_or(logger: &Logger, error: Error) -> Error {
    logger.check_for_crash().err().unwrap_or(error)
}

/// Checks the launch's shape, and follows the `log` level.
#[doc(hidden)]
pub fn before_launch(
    logger: &Logger,
    function: &Function<'_>,
    grid: GridSize,
    block: BlockSize,
) -> Result<(), Error> {
    let max_threads = function
        .get_attribute(FunctionAttribute::MaxThreadsPerBlock)
        .map_or(dim::MAX_BLOCK_THREADS, |max| max as u32);
    let (grid, block) = ([grid.x, grid.y, grid.z], [block.x, block.y, block.z]);
    dim::check_launch(Dim(grid), Dim(block), max_threads)?;
    logger.follow_log_level()
}

/// `name` is the kernel's, if the macro was given it.
#[doc(hidden)]
pub fn launch_and_sync(
    logger: &Logger,
    (function, name): (&Function<'_>, Option<&str>),
    stream: &Stream,
    shared_bytes: u32,
    arguments: &[*mut c_void],
    launch: impl FnOnce(u32, &[*mut c_void]) -> CudaResult<()>,
) -> Result<(), Error> {
    let name = name.map(Cow::from).or_else(|| {
        let context = StreamRef::from(stream).context().ok()?;
        // SAFETY: the function borrows its module.
        unsafe { context.kernel_name(function.to_raw().cast()) }.map(Cow::from)
    });
    let launch = || launch(shared_bytes, arguments);
    let launched = match name {
        Some(name) => logger.launch_kernel(stream, &name, launch),
        None => launch(),
    };
    launched.map_err(|error| fault_or(logger, failed("cuLaunchKernel")(error)))?;
    match logger.sync(stream) {
        Err(Error::Capturing) => Ok(()),
        outcome => outcome,
    }
}

/// [`launch!`](crate::launch) with a stream.
#[doc(hidden)]
#[macro_export]
macro_rules! __launch_on_gpu {
    (@named $name:expr, $logger:expr, $function:ident, $grid:expr, $block:expr, $shared:expr, $stream:ident, ($($argument:expr),* $(,)?)) => {
        match (&$logger, ($grid).into(), ($block).into()) {
            (logger, grid, block) => match $crate::__private::before_launch(logger, &$function, grid, block) {
                Ok(()) => $crate::__private::launch_and_sync(
                    logger,
                    (&$function, $name),
                    &$stream,
                    $shared,
                    // The arguments are temporaries, which live until the launch has copied them.
                    &[$($crate::__private::argument(&$argument)),*],
                    |shared, arguments| $stream.launch(&$function, grid, block, shared, arguments),
                ),
                Err(error) => Err(error),
            },
        }
    };
    ($logger:expr, $module:ident . $kernel:ident <<<$grid:expr, $block:expr, $shared:expr, $stream:ident>>> $arguments:tt) => {
        match $crate::__private::find_kernel(&$module, stringify!($kernel)) {
            Ok(function) => $crate::__launch_on_gpu!(@named Some(stringify!($kernel)), $logger, function, $grid, $block, $shared, $stream, $arguments),
            Err(error) => Err($crate::__private::fault_or(&$logger, error)),
        }
    };
    ($logger:expr, $function:ident <<<$grid:expr, $block:expr, $shared:expr, $stream:ident>>> $arguments:tt) => {
        $crate::__launch_on_gpu!(@named None, $logger, $function, $grid, $block, $shared, $stream, $arguments)
    };
}
