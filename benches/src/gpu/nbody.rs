//! Checks that never fail, in the inner loop of an n-body kernel.

use anyhow::{Result, ensure};
use bench_kernels::nbody::{Body, SOFTENING};
use cust::function::Function;
use cust::memory::DeviceBuffer;
use cust::module::Module;
use cust::stream::Stream;
use gprint::Memory;

use super::attached::Attached;
use super::card::new_stream;
use super::images;
use super::timing::compare;
use crate::text::Digest;
use crate::work::{BLOCK, input};

const PAIRS: usize = 200;
const BODIES: u32 = 1 << 19;
const NEIGHBOURS: u32 = 512;

struct Swarm {
    bodies: Vec<Body>,
    neighbours: Vec<u32>,
    on_device: (DeviceBuffer<Body>, DeviceBuffer<u32>),
    pulls: DeviceBuffer<[f32; 2]>,
    stream: Stream,
}

impl Swarm {
    fn new() -> Result<Self> {
        let stream = new_stream()?;
        let bodies = input(3 * BODIES).as_chunks().0.to_vec();
        let pick = |x: &f32| (x * BODIES as f32) as u32;
        let neighbours: Vec<_> = input(NEIGHBOURS).iter().map(pick).collect();
        Ok(Self {
            on_device: (
                DeviceBuffer::from_slice(&bodies)?,
                DeviceBuffer::from_slice(&neighbours)?,
            ),
            pulls: DeviceBuffer::zeroed(bodies.len())?,
            bodies,
            neighbours,
            stream,
        })
    }

    fn launch(&self, kernel: &Function<'_>) -> Result<()> {
        let ((bodies, neighbours), stream) = (&self.on_device, &self.stream);
        // SAFETY: each neighbour is below `BODIES`, and each body has a pull.
        Ok(unsafe {
            cust::launch!(kernel<<<BODIES / BLOCK, BLOCK, 0, stream>>>(
                bodies.as_device_ptr(), bodies.len(),
                neighbours.as_device_ptr(), neighbours.len(),
                self.pulls.as_device_ptr()
            ))
        }?)
    }

    /// Checks one pull in 97, and clears them all. rust-cuda fuses products, so it rounds otherwise.
    fn check_result(&mut self) -> Result<()> {
        let pulls = self.pulls.as_host_vec()?;
        for ([x, y, _], mut error) in self.bodies.iter().zip(pulls).step_by(97) {
            for &j in &self.neighbours {
                let [other_x, other_y, mass] = self.bodies[j as usize];
                let (dx, dy) = (other_x - x, other_y - y);
                let f = mass / (dx * dx + dy * dy + SOFTENING);
                error = [error[0] - f * dx, error[1] - f * dy];
            }
            ensure!(error[0].hypot(error[1]) < 0.01, "a pull is wrong");
        }
        Ok(self.pulls.set_zero()?)
    }
}

/// Compares the kernel `nbody_<check>` with the one that has no check, in each module.
pub fn measure(check: &str) -> Result<()> {
    let (mut swarm, (ours, text)) = (Swarm::new()?, Attached::digested(Memory::Mapped)?);
    let peer = Module::from_ptx(images::PEER_LOOPS, &[])?;
    let cpp = ours.logger.load_ptx(images::CPP_LOOPS, &[])?;
    for (prefix, module) in [("", &ours.module), ("cuda-", &peer), ("cpp-", &cpp)] {
        let bare = module.get_function("nbody")?;
        let checked = module.get_function(format!("nbody_{check}"))?;
        swarm.launch(&checked)?;
        swarm.check_result()?;
        let (bare, checked) = (|| swarm.launch(&bare), || swarm.launch(&checked));
        compare(
            &format!("{prefix}{check}"),
            &swarm.stream,
            PAIRS,
            &bare,
            &checked,
        )?;
    }
    ours.logger.sync(&swarm.stream)?;
    text.take().check(Digest::default())
}
