//! The typed values that a program gets from a record.

use gprint::Value;
use gprint::emulator::capture;
use gprint_device::{Format, gprintln};

fn values(kernel: impl Fn()) -> Vec<Value> {
    // SAFETY: a single thread has nothing to race with.
    let output = unsafe { capture(1, 1, kernel) }.unwrap();
    output.records()[0].values()
}

#[test]
fn numbers_keep_their_width_and_convert_only_if_they_fit() {
    let found = values(|| gprintln!("{} {} {} {} {}", 4u8, -1i16, u128::MAX, 0.1f32, u64::MAX));
    assert_eq!(found[..2], [Value::U8(4), Value::I16(-1)]);
    assert_eq!((found[1].as_i64(), found[1].as_u64()), (Some(-1), None));
    assert_eq!(
        (found[2].as_i128(), found[2].as_f64()),
        (None, Some(2f64.powi(128)))
    );
    assert_eq!(
        (found[3].as_i64(), found[3].as_f64()),
        (None, Some(0.1f32.into()))
    );
    assert_eq!(
        (found[4].as_i64(), found[4].as_u64()),
        (None, Some(u64::MAX))
    );
}

#[test]
fn parts_can_be_reached() {
    #[derive(Format)]
    struct Hit {
        name: &'static str,
        at: [bool; 2],
    }
    let hit = Hit {
        name: "a",
        at: [false, true],
    };
    let found = values(|| gprintln!("{hit:?} {:?}", ..=3u8));
    let [Value::Struct(hit), Value::Range(range)] = &found[..] else {
        panic!("{found:?}");
    };
    assert_eq!(hit.name(), "Hit");
    assert_eq!(hit.field("name").unwrap().as_str(), Some("a"));
    assert_eq!(hit.values()[1].as_slice().unwrap()[1].as_bool(), Some(true));
    assert_eq!(hit.field("absent"), None);
    assert_eq!((range.start(), range.end()), (None, Some(&Value::U8(3))));
    assert!(range.is_inclusive());
}

#[test]
fn core_types_and_own_text_as_json() {
    use std::{cell::Cell, marker::PhantomData, net::Ipv4Addr, num::Wrapping, time::Duration};
    let found = values(|| {
        let plain = (Wrapping(3), Cell::new(0.5), PhantomData::<u8>);
        let styled = (Duration::from_millis(1500), Ipv4Addr::LOCALHOST);
        gprintln!("{plain:?} {styled:?} {}", gprint_device::ViaDebug(&"a"));
    });
    let json = found.iter().map(|value| value.json().to_string());
    let expected = [
        r#"[3,{"$name":"Cell","value":0.5},{"$name":"PhantomData<u8>"}]"#,
        r#"[{"$name":"Duration","nanos":1500000000},"127.0.0.1"]"#,
        r#""\"a\"""#,
    ];
    assert_eq!(Vec::from_iter(json), expected);
    assert_eq!(found[2].as_str(), Some("\"a\""));
}
