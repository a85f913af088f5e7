use gprint_device::gprintln;

fn main() {
    let x = 1;
    gprintln!("{} {}", x);
    gprintln!("{:.*}", x);
    gprintln!("%d", x);
    gprintln!("{a}", a = 1, a = 2);
    gprintln!("{a} {}", a = 1, 2);
    gprintln!("{nowhere}");
}
