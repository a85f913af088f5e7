use gprint::{Array, Class, Layout};
use gprint_device::{Complex, View, gprintln};

use crate::{rows, text};

#[test]
fn elements_come_back_as_their_own_type_only() {
    let a = rows(&[1u16, 2, 3, 4, 5, 6], &[2, 3]);
    assert_eq!((a.class(), a.shape()), (Class::U16, &[2, 3][..]));
    assert_eq!(a.as_slice::<u16>().unwrap(), [1, 2, 3, 4, 5, 6]);
    assert_eq!(a.as_slice::<i16>(), None);
    assert_eq!(a.as_slice::<Complex<u16>>(), None);
    assert_eq!(
        [[1, 0], [0, 3], [2, 0]].map(|at| a.get::<u16>(at)),
        [Some(4), None, None]
    );
    assert_eq!(a.get::<u16>([1]), None);
    assert!(
        a.iter_f64(Layout::ColumnMajor)
            .eq([1.0, 4.0, 2.0, 5.0, 3.0, 6.0])
    );

    let z = Array::from_slice(&[Complex { re: 3f32, im: 4.0 }]);
    assert_eq!(z.get([0]), Some(Complex { re: 3f32, im: 4.0 }));
    assert_eq!(z.as_slice::<f32>().unwrap(), [3.0, 4.0]);
    assert!(z.iter_f64(Layout::RowMajor).eq([5.0]));
}

#[test]
fn equality_ignores_the_layout() {
    let columns = Array::from_slice(&[1, 4, 2, 5, 3, 6])
        .reshape([2, 3], Layout::ColumnMajor)
        .unwrap();
    assert_eq!(columns, rows(&[1, 2, 3, 4, 5, 6], &[2, 3]));
    assert_ne!(columns, rows(&[1, 4, 2, 5, 3, 6], &[2, 3]));
    assert_ne!(columns, rows(&[1u32, 2, 3, 4, 5, 6], &[2, 3]));
}

#[test]
fn tiles_and_shapes_are_checked() {
    let a = rows(&Vec::from_iter(0..12), &[3, 4]);
    assert_eq!(
        a.tile([1, 2], [2, 2]).unwrap(),
        rows(&[6, 7, 10, 11], &[2, 2])
    );
    assert_eq!(a.tile([3, 0], [0, 4]).unwrap().shape(), [0, 4]);
    assert_eq!(a.tile([1, 1], [2, 0]).unwrap().shape(), [2, 0]);
    assert!(a.tile([usize::MAX, 0], [2, 2]).is_err());
    assert!(a.tile([0], [2]).is_err());
    assert_eq!(
        a.tile([2, 2], [2, 2]).unwrap_err().to_string(),
        "a tile of shape [2, 2] at [2, 2] does not lie within an array of shape [3, 4]"
    );
    let error = a.reshape([5, 2], Layout::RowMajor).unwrap_err().to_string();
    assert!(error.starts_with("the shape [5, 2] does not hold exactly 12 elements"));
}

#[test]
fn a_view_debugs_as_nested_arrays_do() {
    let nested = [[1.0f32, 2.5, 3.0], [4.0, -5.0, 6.125]];
    let printed = text(1, || {
        let view = View::col_major(&[1.0f32, 4.0, 2.5, -5.0, 3.0, 6.125], [2, 3]);
        gprintln!("{view:?} {view:+6.1?} {view:#?}");
    });
    assert_eq!(printed, format!("{nested:?} {nested:+6.1?} {nested:#?}"));
}
