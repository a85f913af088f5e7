use gprint_device::{Format, gprintln};

#[derive(Debug)]
struct OnlyDebug;

#[derive(Format)]
struct Derived;

fn unbounded<T: Format>(value: T) {
    gprintln!("{}", value);
}

fn main() {
    gprintln!("{:?}", OnlyDebug);
    gprintln!("{:?}", Some([OnlyDebug]));
    gprintln!("{}", Derived);
    gprintln!("{:x}", 1.5f32);
    gprintln!("{:e}", true);
    gprintln!("{:p}", 1u64);
    gprintln!("{:1$}", 1u8, 4u32);
    gprintln!(
        "a call of several lines is blamed at the argument: {} {} {}",
        1,
        [2],
        3
    );
    gprintln!("{} {0:?}", OnlyDebug);
    gprint_device::gdisp!(OnlyDebug);
    let pair = (1u8, 2u8);
    gprintln!("{pair}");
}
