use gprint_device::{gprintln, gwarn};

fn main() {
    let x = 1;
    gprintln!("{", x);
    gprintln!("}");
    gprintln!("{:d}", x);
    gprintln!("{x + 1}");
    gprintln!("{:70000}", x);
    gwarn!("{_}");
    gprintln!(x);
    gprintln!(concat!(format!("a")));
    gprintln!(env!("GPRINT_UNSET"));
    gprintln!("{:x}", format_args!("{x}"));
}
