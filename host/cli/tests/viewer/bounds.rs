//! Small dumps that ask for a great deal of memory are handled, or refused with the cure.

use crate::Desk;

const UNIT: [u8; 3] = [35, 0, 0];

#[test]
fn too_many_fields_are_refused() {
    let desk = Desk::new();
    // A tuple of 50 tuples of 50 `()`, which takes no bytes in a record.
    let tuple = |member: &[u8]| [&[35, 50, 0], &member.repeat(50)[..]].concat();
    desk.crafted("run", 40, &tuple(&tuple(&UNIT)));
    for command in ["stats", "export --format csv"] {
        let arguments = format!("{command} run");
        desk.refuses(&arguments, "more than 100,000 different arguments");
    }
    desk.stdout("stats run --site k.rs:1");
}

#[test]
fn a_row_that_repeats_a_long_name_too_often_is_refused() {
    let desk = Desk::new();
    // An array of 1,000 structs that have no fields and a name of 40,000 bytes.
    let (array, name) = (1000u64.to_le_bytes(), 40_000u16.to_le_bytes());
    let long = [&[33], &array[..], &[36], &name, &[b'A'; 40_000], &[0, 0, 0]];
    desk.crafted("run", 1, &long.concat());
    desk.refuses("export run -o out.csv", "leave its site out with --site");
}

#[test]
fn diff_takes_more_fields_than_the_tables_do() {
    let desk = Desk::new();
    desk.crafted("a", 1100, &[&[35, 100, 0], &UNIT.repeat(100)[..]].concat());
    desk.stdout("diff a a");
}

#[test]
fn an_extra_launch_shifts_none_of_more_than_can_be_kept() {
    let desk = Desk::new();
    let steps = (0..530_000).map(|number| ("step", number));
    let launches = Vec::from_iter([("setup", 0)].into_iter().chain(steps));
    desk.crafted_launches("a", &launches[1..]);
    desk.crafted_launches("b", &launches);
    let ran = desk.run("diff a b");
    assert!(ran.stdout.contains("part in setup#0"), "{ran:?}");
    assert!(ran.stdout.contains("differ in 1 record "), "{ran:?}");
}
