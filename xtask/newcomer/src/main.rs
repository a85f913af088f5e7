const PTX: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.ptx"));

fn main() -> Result<(), Box<dyn std::error::Error>> {
    assert!(PTX.contains(".entry square("));
    let logger = gprint::Logger::new()?;
    unsafe { logger.emulate(1, 2, || kernels::square(&[1.5, 3.0]))? };
    Ok(())
}
