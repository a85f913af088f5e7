//! Tests of gprint's public interface on a fake CUDA driver. See docs/testing.md.

#[cfg(target_os = "linux")]
mod cuda;
#[cfg(target_os = "linux")]
mod fake;
#[cfg(target_os = "linux")]
mod programs;

#[cfg(not(target_os = "linux"))]
#[test]
#[ignore = "the fake driver needs Linux's dynamic loader"]
fn on_the_fake_driver() {}
