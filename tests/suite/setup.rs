//! Launches and loggers that are set up wrongly.

use gprint::Error;

use crate::harness::*;

#[cfg(feature = "gpu")]
mod modules;
#[cfg(not(feature = "gpu"))]
skipped!("needs a GPU": modules);

fn checked_launch(rig: &Rig, grid: (u32, u32, u32), block: (u32, u32, u32)) -> Result<(), Error> {
    #[cfg(feature = "gpu")]
    {
        let (module, stream) = (&rig.module, &rig.stream);
        // SAFETY: the kernel takes one `u32`.
        unsafe { gprint::launch!(rig.logger, module.tagged<<<grid, block, 0, stream>>>(7u32)) }
    }
    #[cfg(not(feature = "gpu"))]
    rig.run(grid, block, &kernel!(lines::tagged(7)))
}

#[test]
fn a_bad_launch_names_its_dimension() {
    shared(|| {
        let (rig, out) = Rig::capturing(builder());
        let one = (1, 1, 1);
        for (grid, block, complaint) in [
            ((10 / 16, 1, 1), (16, 1, 1), "the grid's x is 0"),
            ((1, 1, 0), one, "the grid's z is 0"),
            ((1, 65_536, 1), one, "the grid's y is 65536"),
            ((1 << 31, 1, 1), one, "the grid's x is 2147483648"),
            (one, (1, 0, 1), "the block's y is 0"),
            (one, (1025, 1, 1), "the block's x is 1025"),
            (one, (1, 1, 65), "the block's z is 65"),
            (one, (32, 33, 1), "the block's x * y * z is 1056"),
        ] {
            let error = checked_launch(&rig, grid, block).expect_err(complaint);
            assert!(matches!(error, Error::Dimension { .. }), "{error}");
            assert_contains(error, &["no thread ran", complaint]);
        }
        checked_launch(&rig, one, one).unwrap();
        assert_eq!(out.text(), tagged_text(7, 1));
    });
}

#[test]
fn a_logger_that_was_never_used_says_so() {
    let outputs = Children::one().run(|_| drop(gprint::Logger::new().unwrap()));
    assert_contains(&outputs[0].stderr, &["never attached", "load_ptx"]);
}
