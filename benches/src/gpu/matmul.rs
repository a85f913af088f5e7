//! gprint in the inner loop of a tiled matrix product.

use anyhow::{Result, ensure};
use bench_kernels::matmul::TILE;
use cust::function::Function;
use cust::memory::DeviceBuffer;
use cust::module::Module;
use cust::stream::Stream;

use super::attached::switched_off;
use super::card::new_stream;
use super::images;
use super::timing::compare;
use crate::text::Digest;
use crate::work::input;

const PAIRS: usize = 200;
const BLOCK: u32 = TILE * TILE;

/// A matrix to be squared. Its elements are small integers, so every sum is exact.
struct Square {
    n: u32,
    input: Vec<f32>,
    a: DeviceBuffer<f32>,
    c: DeviceBuffer<f32>,
    stream: Stream,
}

impl Square {
    fn new(n: u32) -> Result<Self> {
        let stream = new_stream()?;
        let input: Vec<_> = input(n * n).iter().map(|x| (8.0 * x).floor()).collect();
        Ok(Self {
            n,
            a: DeviceBuffer::from_slice(&input)?,
            c: DeviceBuffer::zeroed(input.len())?,
            input,
            stream,
        })
    }

    fn launch(&self, kernel: &Function<'_>) -> Result<()> {
        let (n, stream) = (self.n, &self.stream);
        let (a, c) = (self.a.as_device_ptr(), self.c.as_device_ptr());
        // SAFETY: the matrices are `n` by `n`, and each element has a thread.
        Ok(unsafe { cust::launch!(kernel<<<n * n / BLOCK, BLOCK, 0, stream>>>(a, a, c, n)) }?)
    }

    fn check_result(&self) -> Result<()> {
        let n = self.n as usize;
        for (left, found) in self.input.chunks(n).zip(self.c.as_host_vec()?.chunks(n)) {
            let mut row = vec![0.0; n];
            for (a, right) in left.iter().zip(self.input.chunks(n)) {
                row.iter_mut().zip(right).for_each(|(sum, b)| *sum += a * b);
            }
            ensure!(row == found, "the product is wrong");
        }
        Ok(())
    }
}

pub fn off() -> Result<()> {
    let (mut square, (ours, text)) = (Square::new(1024)?, switched_off()?);
    let peer = Module::from_ptx(images::PEER_LOOPS, &[])?;
    let cpp = ours.logger.load_ptx(images::CPP_LOOPS, &[])?;
    for (row, module, kernel) in [
        ("matmul-off", &ours.module, "matmul_debug"),
        ("matmul-helper", &ours.module, "matmul_helper"),
        ("printf-matmul-off", &peer, "matmul_debug"),
        ("cpp-matmul-off", &cpp, "matmul_debug"),
    ] {
        let bare = module.get_function("matmul")?;
        let with_call = module.get_function(kernel)?;
        square.c.set_zero()?;
        square.launch(&with_call)?;
        square.check_result()?;
        let (bare, with_call) = (|| square.launch(&bare), || square.launch(&with_call));
        compare(row, &square.stream, PAIRS, &bare, &with_call)?;
    }
    ours.logger.sync(&square.stream)?;
    text.take().check(Digest::default())
}
