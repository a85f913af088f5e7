//! The modules that the build script has compiled.

macro_rules! ptx {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, ".ptx"))
    };
}

macro_rules! cubin_bytes {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".cubin")).len()
    };
}

/// What compiled [`KERNELS`] and [`MANY_CALLS`].
pub const COMPILER: &str = env!("KERNEL_COMPILER");

pub const KERNELS: &str = ptx!("kernels");
pub const MANY_CALLS: &str = ptx!("many_calls");
pub const MANY_CALLS_CUBIN_BYTES: usize = cubin_bytes!("many_calls");

pub const PEER_SCALE: &str = ptx!("peer_scale");
pub const PEER_LOOPS: &str = ptx!("peer_loops");
pub const PEER_ORDINARY: &str = ptx!("peer_ordinary");
pub const PEER_MANY_CALLS: &str = ptx!("peer_many_calls");
pub const PEER_MANY_CALLS_CUBIN_BYTES: usize = cubin_bytes!("peer_many_calls");

pub const CPP_SCALE: &str = ptx!("cpp_scale");
pub const CPP_LOOPS: &str = ptx!("cpp_loops");
pub const CPP_ORDINARY: &str = ptx!("cpp_ordinary");
pub const CPP_MANY_CALLS: &str = ptx!("cpp_many_calls");
pub const CPP_MANY_CALLS_CUBIN_BYTES: usize = cubin_bytes!("cpp_many_calls");
