use gprint_device::Format;

struct Foreign;

#[derive(Format)]
struct Holder {
    count: u32,
    foreign: Foreign,
}

#[derive(Format)]
union Bits {
    integer: u32,
    float: f32,
}

#[derive(Format)]
struct Misspelt(#[gprint(skipped)] u8);

#[derive(Format)]
struct HalfConverted(#[gprint(with = u8::clone)] u8);

#[derive(Format)]
enum Misplaced {
    #[gprint(skip)]
    Hidden(u8),
}

#[derive(Format)]
#[gprint(format = "{hidden}")]
struct NotSent {
    shown: u8,
    #[gprint(skip)]
    hidden: u8,
}

#[derive(Format)]
#[gprint(format = "{0:x}")]
struct NoRadix(f32);

#[derive(Format)]
enum PartlyFormatted {
    #[gprint(format = "{0}")]
    With(u8),
    Without(u8),
}

fn main() {}
