//! The functions that gprint looks up in `libcuda.so.1`, with the signatures of `cuda.h`.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use super::call::{CAPTURE_MODE, CONTEXT_STACK, Call, current_context};
use super::code::{Code, Outcome};
use super::device::{Device, Handle, Misuse, StreamKind};
use super::memory::{self, Kind};
use super::queue::Job;

const ATTRIBUTE_KERNEL_EXEC_TIMEOUT: c_int = 17;
const STREAM_NON_BLOCKING: c_uint = 1;

/// Exports each function. Its body gives an [`Outcome`], may dereference the function's pointers,
/// and has the function's own name in `NAME`.
macro_rules! export {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, dead_code, clippy::redundant_closure_call)]
        pub unsafe extern "C" fn $name($($parameter: $type),*) -> c_int {
            const NAME: &str = stringify!($name);
            // SAFETY: the caller passes pointers that are valid as `cuda.h` asks.
            let outcome: Outcome = (|| unsafe { $body })();
            outcome.map_or_else(|code| code.0, |()| 0)
        }
    )*};
}

// The process and the thread.
export! {
    fn cuInit(_flags: c_uint) {
        Ok(())
    }

    fn cuGetErrorName(code: c_int, name: *mut *const c_char) {
        *name = Code(code).c_name().ok_or(Code::INVALID_VALUE)?.as_ptr().cast();
        Ok(())
    }

    fn cuThreadExchangeStreamCaptureMode(mode: *mut c_int) {
        *mode = CAPTURE_MODE.replace(*mode);
        Ok(())
    }
}

// Contexts.
export! {
    fn cuCtxGetCurrent(context: *mut Handle) {
        *context = current_context().unwrap_or(Handle::NULL);
        Ok(())
    }

    fn cuCtxGetId(context: Handle, id: *mut u64) {
        *id = Call::about(NAME, context)?.context_state().id;
        Ok(())
    }

    fn cuCtxGetDevice(device: *mut c_int) {
        *device = Call::about(NAME, Handle::NULL)?.context.ordinal() as c_int;
        Ok(())
    }

    fn cuDeviceGetAttribute(value: *mut c_int, attribute: c_int, device: c_int) {
        assert_eq!(attribute, ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
        *value = Device::get(device as usize).lock().has_watchdog.into();
        Ok(())
    }

    fn cuDeviceGetCount(count: *mut c_int) {
        *count = Device::count() as c_int;
        Ok(())
    }

    fn cuDevicePrimaryCtxGetState(device: c_int, flags: *mut c_uint, is_active: *mut c_int) {
        (*flags, *is_active) = (0, Device::get(device as usize).lock().primary.is_some().into());
        Ok(())
    }

    fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: c_int) {
        *context = Device::get(device as usize).lock().primary_context();
        Ok(())
    }

    // The program keeps its own hold on a primary context, so this never ends one.
    fn cuDevicePrimaryCtxRelease_v2(device: c_int) {
        Device::get(device as usize).lock().primary.map(drop).ok_or(Code::INVALID_CONTEXT)
    }

    fn cuCtxPushCurrent_v2(context: Handle) {
        Call::about(NAME, context)?;
        CONTEXT_STACK.with_borrow_mut(|stack| stack.push(context));
        Ok(())
    }

    fn cuCtxPopCurrent_v2(context: *mut Handle) {
        let popped = CONTEXT_STACK.with_borrow_mut(Vec::pop).ok_or(Code::INVALID_CONTEXT)?;
        if !context.is_null() {
            *context = popped;
        }
        Ok(())
    }

    fn cuCtxGetLimit(value: *mut usize, _limit: c_int) {
        *value = Call::current(NAME)?.context_state().stack_bytes;
        Ok(())
    }

    fn cuCtxSetLimit(_limit: c_int, value: usize) {
        Call::current(NAME)?.idle()?.context_state().stack_bytes = value;
        Ok(())
    }

    fn cuCtxSynchronize() {
        let mut call = Call::current(NAME)?;
        let current = call.context;
        call.spoil_captures(|_, context| context == current)?;
        call.finish(None).map(drop)
    }
}

// Streams.
export! {
    fn cuStreamCreate(stream: *mut Handle, flags: c_uint) {
        let mut call = Call::current(NAME)?;
        let kind = match flags {
            STREAM_NON_BLOCKING => StreamKind::NonBlocking,
            _ => StreamKind::Blocking,
        };
        *stream = call.state.create_stream(call.context, kind);
        Ok(())
    }

    fn cuStreamDestroy_v2(stream: Handle) {
        let (mut call, stream) = Call::on_stream(NAME, stream)?;
        call.state.streams.remove(&stream);
        Ok(())
    }

    fn cuStreamGetCtx(stream: Handle, context: *mut Handle) {
        *context = Call::look_up_stream(NAME, stream)?.0.context;
        Ok(())
    }

    fn cuStreamIsCapturing(stream: Handle, status: *mut c_int) {
        let (call, stream) = Call::look_up_stream(NAME, stream)?;
        let (streams, context) = (&call.state.streams, call.context);
        let blocking_one_captures = streams.values().any(|other| {
            (other.context, other.kind) == (context, StreamKind::Blocking) && other.capture.is_some()
        });
        if streams[&stream].kind == StreamKind::Default && blocking_one_captures {
            return Err(Code::STREAM_CAPTURE_IMPLICIT);
        }
        *status = match streams[&stream].capture {
            None => 0,
            Some(Ok(_)) => 1,
            Some(Err(_)) => 2,
        };
        Ok(())
    }

    fn cuStreamQuery(stream: Handle) {
        let (mut call, stream) = Call::on_stream(NAME, stream)?;
        call.spoil_captures(|capturing, _| capturing == stream)?;
        if call.unsafe_during_capture()?.is_finished(stream) {
            return Ok(());
        }
        // The kernels need the cores on which the caller spins.
        std::thread::yield_now();
        Err(Code::NOT_READY)
    }

    fn cuStreamSynchronize(stream: Handle) {
        let (mut call, stream) = Call::on_stream(NAME, stream)?;
        call.spoil_captures(|capturing, _| capturing == stream)?;
        call.unsafe_during_capture()?.finish(Some(stream)).map(drop)
    }
}

// Memory.
export! {
    fn cuMemAlloc_v2(address: *mut u64, bytes: usize) {
        let mut call = Call::current(NAME)?.unsafe_during_capture()?;
        if bytes == 0 {
            return Err(Code::INVALID_VALUE);
        }
        *address = call.state.memory.allocate(call.context, Kind::Device, bytes);
        Ok(())
    }

    fn cuPointerGetAttribute(value: *mut c_uint, attribute: c_int, address: u64) {
        const MEMORY_TYPE: c_int = 2;
        assert_eq!(attribute, MEMORY_TYPE);
        let kind_on = |ordinal| Some(Device::get(ordinal).lock().memory.find(address, 1)?.kind);
        let kind = (0..Device::count()).find_map(kind_on).ok_or(Code::INVALID_VALUE)?;
        *value = if kind == Kind::Registered { 1 } else { 2 };
        Ok(())
    }

    fn cuMemFree_v2(address: u64) {
        release(NAME, address, Kind::Device, Code::INVALID_VALUE)
    }

    fn cuMemHostRegister_v2(start: *mut c_void, bytes: usize, _flags: c_uint) {
        let mut call = Call::current(NAME)?.unsafe_during_capture()?;
        let start = start.expose_provenance() as u64;
        let overlaps = |live: &memory::Allocation| {
            live.context == call.context && live.range.start < start + bytes as u64 && start < live.range.end
        };
        if call.state.memory.live().iter().any(overlaps) {
            return Err(Code::HOST_MEMORY_ALREADY_REGISTERED);
        }
        call.state.memory.register(call.context, start, bytes);
        Ok(())
    }

    fn cuMemHostUnregister(start: *mut c_void) {
        release(NAME, start.addr() as u64, Kind::Registered, Code::HOST_MEMORY_NOT_REGISTERED)
    }

    fn cuMemHostGetDevicePointer_v2(address: *mut u64, host: *mut c_void, _flags: c_uint) {
        Call::current(NAME)?.check_range(host.addr() as u64, 1)?;
        *address = host.addr() as u64;
        Ok(())
    }

    fn cuMemsetD8Async(to: u64, value: u8, bytes: usize, stream: Handle) {
        let (mut call, stream) = Call::on_stream(NAME, stream)?;
        call.check_range(to, bytes)?;
        call.submit(stream, Job::Fill { to, value, bytes })
    }

    fn cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, bytes: usize, stream: Handle) {
        let (mut call, stream) = Call::on_stream(NAME, stream)?;
        let to = to.expose_provenance() as u64;
        let is_pinned = call.state.memory.find(to, bytes).is_some_and(|pinned| pinned.context == call.context);
        call.check_range(from, bytes)?;
        // A copy to pageable memory is over when the call returns, so it can't be captured.
        call.spoil_captures(|capturing, _| !is_pinned && capturing == stream)?;
        call.submit(stream, Job::ToHost { to, from, bytes, is_pinned })?;
        if is_pinned { Ok(()) } else { call.finish(Some(stream)).map(drop) }
    }

    fn cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, bytes: usize, stream: Handle) {
        let (mut call, stream) = Call::on_stream(NAME, stream)?;
        call.check_range(to, bytes)?;
        let mut staged = vec![0u64; bytes.div_ceil(8)];
        from.cast::<u8>().copy_to(staged.as_mut_ptr().cast(), bytes);
        call.submit(stream, Job::ToDevice { to, staged: staged.into(), bytes })
    }
}

fn release(name: &'static str, start: u64, kind: Kind, error: Code) -> Outcome {
    let mut call = Call::current(name)?.unsafe_during_capture()?.idle()?;
    let wanted = (call.context, start, kind);
    match call
        .state
        .memory
        .release(|live| (live.context, live.range.start, live.kind) == wanted)
    {
        0 => call.state.refuse(Misuse::DeadMemory(name), error),
        _ => Ok(()),
    }
}

// Modules. The only PTX that the fake can run is gprint's own, which it knows by name.
export! {
    fn cuModuleLoadDataEx(
        module: *mut Handle,
        ptx: *const c_char,
        _options: c_uint,
        _names: *mut c_int,
        _values: *mut *mut c_void,
    ) {
        let mut call = Call::current(NAME)?.unsafe_during_capture()?.idle()?;
        let ptx = CStr::from_ptr(ptx).to_str().map_err(|_| Code::INVALID_PTX)?;
        *module = call.state.load_module(call.context, &[], ptx.to_owned());
        Ok(())
    }

    fn cuModuleUnload(module: Handle) {
        Call::on_module(NAME, module)?.unsafe_during_capture()?.idle()?.state.unload_module(module);
        Ok(())
    }

    fn cuModuleGetGlobal_v2(address: *mut u64, bytes: *mut usize, module: Handle, name: *const c_char) {
        let call = Call::on_module(NAME, module)?;
        let variables = &call.state.modules[&module].variables;
        let found = variables.get(CStr::from_ptr(name)).ok_or(Code::NOT_FOUND)?;
        if !address.is_null() {
            *address = found.0;
        }
        if !bytes.is_null() {
            *bytes = found.1;
        }
        Ok(())
    }

    fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char) {
        let mut call = Call::on_module(NAME, module)?;
        let name = CStr::from_ptr(name).to_string_lossy().into_owned();
        if !call.state.modules[&module].ptx.contains(&format!(".entry {name}(")) {
            return Err(Code::NOT_FOUND);
        }
        *function = call.state.new_handle();
        call.state.functions.insert(*function, (module, name));
        Ok(())
    }



    fn cuFuncGetModule(module: *mut Handle, function: Handle) {
        let state = Device::get(function.ordinal()).lock();
        *module = state.functions.get(&function).ok_or(Code::INVALID_HANDLE)?.0;
        Ok(())
    }

    fn cuLaunchKernel(
        function: Handle,
        _grid_x: c_uint,
        _grid_y: c_uint,
        _grid_z: c_uint,
        _block_x: c_uint,
        _block_y: c_uint,
        _block_z: c_uint,
        _shared_bytes: c_uint,
        stream: Handle,
        parameters: *mut *mut c_void,
        _extra: *mut *mut c_void,
    ) {
        let (mut call, stream) = Call::on_stream(NAME, stream)?;
        let found = call.state.functions.get(&function).cloned();
        let found = found.filter(|(module, _)| call.state.modules.contains_key(module));
        let (module, name) = call.live(found)?;
        if call.state.modules[&module].context != call.context {
            return Err(Code::INVALID_HANDLE);
        }
        let next_grid_id = &mut call.context_state().next_grid_id;
        *next_grid_id += 1;
        let job = match name.as_str() {
            "gprint_tag" => Job::Tag {
                target: *(*parameters).cast(),
                grid: *next_grid_id as u32,
                ticket: *(*parameters.add(1)).cast(),
                is_picked: *(*parameters.add(2)).cast(),
            },
            "gprint_mark" => Job::Mark {
                module,
                target: *(*parameters).cast(),
                name: *(*parameters.add(1)).cast(),
            },
            _ => unreachable!("the fake driver has no code for the kernel {name}"),
        };
        call.submit(stream, job)
    }
}
