fn main() -> Result<(), gprint_build::Error> {
    gprint_build::Builder::new("kernels").build()?;
    Ok(())
}
