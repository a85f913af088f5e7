//! Limits and the other filters, which reach a module through the driver's copies.

use gprint::LossCause;
use gprint_device::{gdebug, gwarn};
use log::LevelFilter;

use super::*;

#[test]
fn each_launch_has_its_own_limit() {
    for memory in PLACEMENTS {
        let rig = Rig::new(builder().memory(memory).limit(5));
        rig.start(2, 20, hi);
        rig.run(2, 10, hi).unwrap();
        assert_eq!(launches(&rig.out), [("".into(), 5), ("".into(), 5)]);
        let losses = rig.out.losses();
        assert_eq!(
            (losses[0].cause(), losses[0].is_exact(), lost(&rig.out)),
            (LossCause::Limit, true, 50)
        );
    }
}

#[test]
fn a_limit_can_be_set_and_lifted() {
    let rig = Rig::new(builder());
    for (limit, kept) in [(Some(3), 3), (None, 10), (Some(0), 0)] {
        rig.out.clear();
        rig.logger.set_limit(limit).unwrap();
        rig.run(1, 10, hi).unwrap();
        assert_eq!(
            (rig.out.records().len() as u64, lost(&rig.out)),
            (kept, 10 - kept)
        );
    }
}

#[test]
fn new_filters_reach_every_module() {
    let rig = Rig::new(builder());
    let second = rig.context.module();
    second.attach(&rig.logger).unwrap();
    rig.logger.set_level(LevelFilter::Warn).unwrap();
    rig.logger.set_focus("thread=1".parse().unwrap()).unwrap();
    for module in [&rig.module, &second] {
        rig.stream.launch(module, 1, 3, || {
            gdebug!("hidden");
            gwarn!("{}", thread::index_1d());
        });
    }
    rig.sync().unwrap();
    assert_eq!(rig.out.text(), "1\n1\n");
}

#[test]
fn sites_are_picked_by_file() {
    let rig = Rig::new(builder());
    rig.logger.set_sites("filters.rs".parse().unwrap()).unwrap();
    rig.start(1, 1, hi);
    rig.run(1, 1, || gprintln!("picked")).unwrap();
    assert_eq!(rig.out.text(), "picked\n");
}

#[test]
fn new_filters_pass_over_a_module_that_is_unloaded() {
    let rig = Rig::new(builder());
    rig.context.module().attach(&rig.logger).unwrap();
    rig.logger.set_focus("thread=1".parse().unwrap()).unwrap();
    rig.run(1, 3, numbered).unwrap();
    assert_eq!(rig.out.text(), "1\n");
}
