//! Links the shared library under the name that it is installed with.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libgprint.so.0");
        // It stays mapped after dlclose: a thread that waits for a hung kernel can't be joined.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
