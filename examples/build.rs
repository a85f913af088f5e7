//! With the feature `gpu` or `cudarc`, compiles the examples' kernels to PTX.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(any(feature = "gpu", feature = "cudarc"))]
    gprint_build::Builder::new("../kernels/examples")
        // The oldest GPU that gprint supports. Its PTX runs on all later ones.
        .arch("sm_70")
        .line_info(true)
        .output("kernels.ptx")
        .build()?;
    Ok(())
}
