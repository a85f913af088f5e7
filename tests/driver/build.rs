//! Makes the test program pass for NVIDIA's driver.
//!
//! `dlopen` looks among the objects that are loaded before it looks on disk. So gprint's request for
//! `libcuda.so.1` finds the program itself, also on a machine that has a real driver.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-tests=-Wl,-soname,libcuda.so.1");
        println!("cargo::rustc-link-arg-tests=-Wl,--export-dynamic-symbol=cu[A-Z]*");
    }
}
